// Package serde turns record keys and values into columns, and columns into them.
//
// Invariants:
//  1. Decoding never waits. A record whose schema has not arrived gets ErrUnavailable,
//     through any outage; only the registry's own "not found" fails it (TestRegistryOutage).
//  2. A decoded record adds exactly one row to each vector (FuzzJSON, FuzzAvro, FuzzProtobuf).
//  3. A record past a limit fails at once, without a large allocation (TestLimits).
//  4. Decoding, and encoding JSON, allocate nothing for a record (TestNoAllocation).
//  5. Schema files and type mappings are checked before any record is read (TestConfigErrors).
package serde

import (
	"errors"

	"aggsvc/serde/internal/cell"
)

// Format is the encoding of a record's key or value.
type Format string

// The formats. Protobuf is for input only.
const (
	JSON     Format = "json"
	Avro     Format = "avro"
	Protobuf Format = "protobuf"
	Raw      Format = "raw" // one column as text, for keys
)

// NeedsSchema says whether records cannot be read without a schema, from a file or a registry.
func (f Format) NeedsSchema() bool { return f == Avro || f == Protobuf }

// The limits on one record.
const (
	MaxDepth    = cell.MaxDepth    // levels of nesting
	MaxRowBytes = cell.MaxRowBytes // of a record, and of what it decodes to
)

// ErrUnavailable says that a record's schema has not come from the registry
// yet. The record is not bad: offer it again later.
var ErrUnavailable = errors.New("the schema is not available yet")
