package avrofmt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"

	"aggsvc/column"
)

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_]`)

// validName makes an Avro name of any other, such as EXPR$0.
func validName(name string) string {
	if name == "" || name[0]-'0' <= 9 {
		name = "_" + name
	}
	return notInNames.ReplaceAllString(name, "_")
}

// declaration is a schema or a field as JSON, with its keys in the usual order.
type declaration struct {
	Name        string          `json:"name,omitempty"`
	Type        any             `json:"type"`
	Namespace   string          `json:"namespace,omitempty"`
	Fields      any             `json:"fields,omitempty"`
	Items       any             `json:"items,omitempty"`
	Values      any             `json:"values,omitempty"`
	LogicalType string          `json:"logicalType,omitempty"`
	Precision   int             `json:"precision,omitempty"`
	Scale       *int            `json:"scale,omitempty"`
	AdjustToUTC *bool           `json:"adjust-to-utc,omitempty"` // localClock
	Default     json.RawMessage `json:"default,omitempty"`
}

// Derive returns the schema of rows with the given fields: nullable unions and logical types.
func Derive(name string, fields []column.Field) (string, error) {
	if err := checkNames(column.RowOf(fields...)); err != nil {
		return "", err
	}
	d := deriver{}
	record := d.record(validName(cmp.Or(name, "Row")), fields)
	record.Namespace = "aggsvc"
	text, err := json.Marshal(record)
	return string(text), err
}

// checkNames refuses fields of one ROW that validName makes alike.
func checkNames(t column.Type) error {
	taken := map[string]string{}
	for _, f := range t.Fields {
		name := validName(f.Name)
		if other, ok := taken[name]; ok && t.Kind == column.Row {
			return fmt.Errorf("columns %s and %s would both be the Avro field %s, whose name has only A-Z, a-z, 0-9 and _; rename one with AS",
				other, f.Name, name)
		}
		taken[name] = f.Name
		if err := checkNames(f.Type); err != nil {
			return err
		}
	}
	return nil
}

// deriver holds the record names that are taken.
type deriver map[string]bool

func (d deriver) record(name string, fields []column.Field) declaration {
	for base, n := name, 2; d[name]; n++ {
		name = fmt.Sprint(base, "_", n)
	}
	d[name] = true
	declared := []declaration{}
	for _, f := range fields {
		field := validName(f.Name)
		declared = append(declared, declaration{Name: field, Type: d.nullable(name+"_"+field, f.Type), Default: []byte("null")})
	}
	return declaration{Name: name, Type: "record", Fields: declared}
}

func (d deriver) nullable(name string, t column.Type) any { return []any{"null", d.schema(name, t)} }

var plainTypes = map[column.Kind]string{
	column.Null: "string", column.Boolean: "boolean", column.TinyInt: "int", column.SmallInt: "int", column.Int: "int",
	column.BigInt: "long", column.IntervalDay: "double", column.IntervalMonth: "int", column.Float: "float",
	column.Double: "double", column.String: "string", column.Bytes: "bytes",
}

var timestampTypes = map[int64]string{1: "timestamp-millis", 1e3: "timestamp-micros", 1e6: "timestamp-nanos"}

func (d deriver) schema(name string, t column.Type) any {
	switch t.Kind {
	case column.Date:
		return declaration{Type: "int", LogicalType: "date"}
	case column.Time:
		return declaration{Type: "int", LogicalType: "time-millis"}
	case column.Timestamp:
		return declaration{Type: "long", LogicalType: timestampTypes[t.TicksPerMilli()], AdjustToUTC: new(false)}
	case column.TimestampLTZ:
		return declaration{Type: "long", LogicalType: timestampTypes[t.TicksPerMilli()]}
	case column.Decimal:
		return declaration{Type: "bytes", LogicalType: "decimal", Precision: t.Precision, Scale: &t.Scale}
	case column.Row:
		return d.record(name, t.Fields)
	case column.Array:
		return declaration{Type: "array", Items: d.nullable(name, t.Fields[0].Type)}
	case column.Map:
		return declaration{Type: "map", Values: d.nullable(name, t.Fields[1].Type)}
	}
	return plainTypes[t.Kind]
}
