package serde_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"aggsvc/column"
	"aggsvc/serde"
	"aggsvc/serde/internal/jsonfmt"
)

func TestRegistryJSONSchema(t *testing.T) {
	fake, registry := newRegistry(t)
	fake.SeedSchema("place", 1, 9, sr.Schema{Type: sr.TypeJSON, Schema: `{"type":"object","properties":{"city":{"type":"string"}}}`})
	fake.SeedSchema("t-value", 1, 1, sr.Schema{
		Type: sr.TypeJSON, References: []sr.SchemaReference{{Name: "place.json", Subject: "place", Version: 1}},
		Schema: `{"type":"object","definitions":{"id":{"type":["null","integer"]}},"properties":{
			"z":{"$ref":"#/definitions/id"},"at":{"type":"string","format":"date-time"},"n":{"oneOf":[{"type":"null"},{"type":"number"}]},
			"places":{"type":"array","items":{"$ref":"place.json"}},"flags":{"type":"object","additionalProperties":{"type":"boolean"}},
			"self":{"$ref":"#"},"any":true}}`,
	})
	described := must(registry.DescribeRecord(t.Context(), framed(1, nil)))
	expect(t, fmt.Sprint(described.Format, " ", column.RowOf(described.Columns...)),
		"json ROW<z BIGINT, at TIMESTAMP_LTZ(3), n DOUBLE, places ARRAY<ROW<city STRING>>, flags MAP<STRING, BOOLEAN>, self STRING, any STRING>")
}

func TestJSONSchemaConstraintsKeepTheType(t *testing.T) {
	columns, err := jsonfmt.Columns(`{"type":"object","anyOf":[{"required":["a"]},{"required":["b"]}],"properties":{
		"a":{"type":"integer","oneOf":[{"const":1},{"const":2}]},"b":{"allOf":[{"$ref":"#/properties/a"},{"description":"x"}]},
		"c":{"oneOf":[{"type":"integer"},{"const":"none"}]},"d":{"allOf":[{"minimum":1}]}}}`, nil)
	expect(t, fmt.Sprint(column.RowOf(columns...), err), "ROW<a BIGINT, b BIGINT, c STRING, d STRING> <nil>")
}

// FuzzJSONSchema checks that any schema gives an error, or columns that can be read.
func FuzzJSONSchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/a"},"b":{"type":["array","null"],"items":{"$ref":"#"}}},"$defs":{"a":{"anyOf":[{"type":"object"}]}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if columns, err := jsonfmt.Columns(schema, nil); err == nil {
			if err := newProbe(serde.ReaderConfig{Format: serde.JSON, Fields: columns}).decode([]byte(`{}`)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
