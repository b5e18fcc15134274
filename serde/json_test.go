package serde_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"aggsvc/column"
	"aggsvc/serde"
)

func jsonProbe(pairs ...any) *probe {
	return newProbe(serde.ReaderConfig{Format: serde.JSON, Fields: fields(pairs...)})
}

func TestJSONValues(t *testing.T) {
	money, boolean, date := column.DecimalOf(5, 2), column.Of(column.Boolean), column.Of(column.Date)
	for _, c := range []struct {
		t        column.Type
		in, want string
	}{
		{integer, `-2147483648`, `-2147483648`},
		{integer, `2147483648`, `error: column v ... out of range for INT ... BIGINT`},
		{integer, `1e3`, `1000`},
		{integer, `3.0`, `3`},
		{integer, `-0`, `0`},
		{integer, `" 42 "`, `42`},
		{integer, `3.5`, `error: column v: "3.5" has a fraction ... DECIMAL or DOUBLE`},
		{integer, `"1,000"`, `error: not a number`},
		{integer, `""`, `error: not a number`},
		{integer, `1e999999999999`, `error: out of range`},
		{integer, `true`, `error: BOOLEAN`},
		{integer, `[1]`, `error: ARRAY`},
		{column.Of(column.TinyInt), `128`, `error: out of range`},
		{bigint, `-9223372036854775808`, `-9223372036854775808`},
		{bigint, `9223372036854775808`, `error: DECIMAL(38, 0)`},
		{bigint, `18446744073709551617`, `error: out of range`},
		{double, `0.1`, `0.1`},
		{double, `-0.0`, `-0.0`},
		{double, `1e10`, `1.0E10`},
		{double, `"NaN"`, `"NaN"`},
		{double, `"-Infinity"`, `"-Infinity"`},
		{double, `1e999`, `error: out of range`},
		{column.Of(column.Float), `0.1`, `0.1`},
		{money, `1.005`, `1.01`},
		{money, `-1.005`, `-1.01`},
		{money, `"12"`, `12.00`},
		{money, `1.5e2`, `150.00`},
		{money, `999.995`, `error: out of range for DECIMAL(5, 2) ... more digits`},
		{column.DecimalOf(38, 8), `0.00000001`, `0.00000001`},
		{boolean, `"TRUE"`, `true`},
		{boolean, `0`, `false`},
		{boolean, `"yes"`, `error: neither true nor false`},
		{text, `"a\"\\\/\n\u00e9\ud83d\ude00\u0001"`, `"a\"\\/\né😀\u0001"`},
		{text, `"\ud83d!"`, "\"\ufffd!\""},
		{text, "\"caf\xe9\"", `error: not UTF-8`},
		{text, `1.50`, `"1.50"`},
		{text, `{"a": [1]}`, `"{\"a\": [1]}"`},
		{column.Of(column.Bytes), `"AP8"`, `"AP8="`},
		{column.Of(column.Bytes), `"?"`, `error: base64`},
		{date, `"2024-02-29"`, `"2024-02-29"`},
		{date, `19782`, `"2024-02-29"`},
		{date, `20240229`, `error: days since 1970`},
		{date, `"03/04/2025"`, `error: column v ... 2025-04-03 ... computed column`},
		{column.Of(column.Time), `"10:20:30"`, `"10:20:30"`},
		{column.Of(column.Time), `"10:20:30.5"`, `"10:20:30.500"`},
		{column.Of(column.IntervalDay), `90`, `90`},
		{column.Of(column.IntervalDay), `-0.5`, `-0.5`},
		{millis, `"2024-05-01T10:00:00"`, `"2024-05-01 10:00:00.000"`},
		{millis, `"2024-05-01 10:00:00.123456789+0200"`, `"2024-05-01 08:00:00.123"`},
		{millis, `"2024-02-30 10:00:00"`, `error: not a valid TIMESTAMP`},
		{millis, `"20240501"`, `error: not a valid TIMESTAMP`},
		{millis, `5000`, `"1970-01-01 00:00:05.000"`},
		{instant, `1714557600123`, `"2024-05-01 10:00:00.123Z"`},
		{instant, `"1714557600123"`, `"2024-05-01 10:00:00.123Z"`},
		{instant, `1714557600`, `error: column v ... looks like epoch seconds ... TIMESTAMP_LTZ(0)`},
		{instant, `1714557600123456`, `error: epoch microseconds ... TIMESTAMP_LTZ(6)`},
		{instant, `1714557600.5`, `error: has a fraction`},
		{column.TimestampLTZOf(0), `1714557600`, `"2024-05-01 10:00:00.000Z"`},
		{column.TimestampLTZOf(0), `1714557600123`, `error: epoch milliseconds`},
		{column.TimestampLTZOf(6), `1714557600123`, `error: epoch milliseconds`},
		{column.TimestampLTZOf(6), `1714557600123456`, `"2024-05-01 10:00:00.123456Z"`},
		{column.TimestampLTZOf(9), `1714557600123456789`, `"2024-05-01 10:00:00.123456789Z"`},
		{column.TimestampOf(9), `"2500-01-01 00:00:00"`, `error: 1678 to 2261`},
		{row("a", integer, "b", row("c", text)), `{"x":[{}],"b":{"y":1}}`, `{"a":null,"b":{"c":null}}`},
		{row("b", row("c", integer)), `{"b":{"c":"x"}}`, `error: column v.b.c`},
		{column.ArrayOf(row("a", integer)), `[ {"a":1} , null,{} ]`, `[{"a":1},null,{"a":null}]`},
		{column.MapOf(integer, text), `{"1":"a","2":null,"1":"b"}`, `{"1":"b","2":null}`},
	} {
		t.Run(c.t.String()+" "+c.in, func(t *testing.T) {
			if !strings.HasPrefix(c.want, "error") {
				c.want = `{"v":` + c.want + `}`
			}
			expect(t, jsonProbe("v", c.t).show([]byte(`{"v":`+c.in+`}`)), c.want)
		})
	}
}

func TestJSONRecords(t *testing.T) {
	p := jsonProbe("a", integer, "a_rather_long_column_name", text)
	const both = `{"a":1,"a_rather_long_column_name":"x"}`
	for _, c := range [][2]string{
		{both, both},
		{`{"a":1,"a_rather_long_column_same":"x"}`, `{"a":1,"a_rather_long_column_name":null}`},
		{"\ufeff {\r\n\t\"a_rather_long_column_name\" : \"x\" , \"\\u0061\":  1 }\n", both},
		{"\x00\x00\x00\x00\x07" + both, both},
		{`{"a":2,"a_rather_long_column_name":"x","a":1}`, both},
		{`{}`, `{"a":null,"a_rather_long_column_name":null}`},
		{``, `error: not a JSON object`},
		{`[` + both + `]`, `error: not a JSON object`},
		{both + both, `error: expected the end of the record at byte 40`},
		{`{"a":1,"unused":[1,]}`, `error: expected a value at byte 20`},
		{`{"a":1,}`, `error: a key in double quotes`},
		{`{"a":1`, `error: found the end of the record`},
		{both, both},
	} {
		expect(t, p.show([]byte(c[0])), c[1])
	}
	if message := p.show([]byte(`{"a":"` + strings.Repeat("x", 5000) + `"}`)); len(message) > 250 {
		t.Errorf("the message quotes too much: %d bytes", len(message))
	}
}

var newYork = must(time.LoadLocation("America/New_York"))

func TestTimeZone(t *testing.T) {
	p := newProbe(serde.ReaderConfig{
		Format: serde.JSON, Fields: fields("clock", millis, "at", instant), Zone: newYork,
	})
	for _, value := range []string{`"2024-05-01 06:00:00"`, `"2024-05-01T12:00:00+02:00"`, `1714557600000`} {
		expect(t, p.show(fmt.Appendf(nil, `{"clock":%s,"at":%[1]s}`, value)), `{"clock":"2024-05-01 06:00:00.000","at":"2024-05-01 10:00:00.000Z"}`)
	}
}

func TestUnseen(t *testing.T) {
	p := jsonProbe("userid", integer, "device", row("os", text), "rare", text)
	expect(t, fmt.Sprint(p.Unseen()), `[]`)
	p.show([]byte(`{"userId":1,"url":"","device":{"OS":"x"}}`))
	for i := range 3000 {
		p.show(fmt.Appendf(nil, `{"key%d":1}`, i))
	}
	expect(t, p.show([]byte(`{"key2999":0,"rare":"x"}`)), `{"userid":null,"device":null,"rare":"x"}`)
	expect(t, strings.Join(p.Unseen(), "\n"),
		`column userid: no record has had a field "userid", so it is always NULL; did you mean "userId"?`+"\n"+
			`column device.os: no record has had a field "os", so it is always NULL; did you mean "OS"?`)
}
