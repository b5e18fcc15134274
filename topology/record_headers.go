package topology

import (
	"encoding/binary"

	"aggsvc/column"
)

// The headers that aggsvc writes.
const (
	// HeaderTiming is on windowed rows: "early", "on-time" or "correction".
	HeaderTiming = "aggsvc-timing"

	// The rest are on late records and dead letters.

	HeaderTopic     = "aggsvc-topic"
	HeaderPartition = "aggsvc-partition"
	HeaderOffset    = "aggsvc-offset"
	HeaderQuery     = "aggsvc-query" // absent when no query could use the record
	HeaderReason    = "aggsvc-reason"
	HeaderTruncated = "aggsvc-truncated" // the original size, on a record that was cut short
)

// Header is one header of a record.
type Header struct {
	Key   string
	Value []byte
}

// EachHeader visits the headers of a Record or an Output. A value may be nil.
func EachHeader(headers []byte, visit func(key, value []byte)) {
	r := column.NewReader(headers)
	for n := r.Varint(); n > 0; n-- {
		key, value := readNullable(&r), readNullable(&r)
		if r.Err() != nil {
			return
		}
		visit(key, value)
	}
}

// AppendHeaders appends headers in their wire form.
func AppendHeaders(dst []byte, headers ...Header) []byte {
	dst = binary.AppendVarint(dst, int64(len(headers)))
	for _, header := range headers {
		dst = appendNullable(appendNullable(dst, []byte(header.Key)), header.Value)
	}
	return dst
}
