package inputfile

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"aggsvc/column"
)

var columns = []column.Field{{Name: "shop_name", Type: column.Of(column.String)}, {Name: "amount", Type: column.DecimalOf(10, 2)}}

// read returns each row as "line data", with its fault if it has one.
func read(name, content string, columns []column.Field) (string, error) {
	file, err := Open(name, strings.NewReader(content), Options{Columns: columns})
	var out strings.Builder
	for err == nil {
		var row Row
		if row, err = file.Next(); err == nil && row.Fault != nil {
			fmt.Fprintf(&out, "%d %s: %v\n", row.Line, row.Data, row.Fault)
		} else if err == nil {
			fmt.Fprintf(&out, "%d %s\n", row.Line, row.Data)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return out.String(), err
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

func TestSavedForms(t *testing.T) {
	const first, second = `{"shop_name":"Zürich \"1\"","amount":"1.5"}`, `{"shop_name":"NA","amount":null}`
	const quoted = `"Zürich ""1"""`
	forms := map[string]struct {
		content string
		lines   [2]int
	}{
		"JSON Lines":  {first + "\n\n  " + second, [2]int{1, 3}},
		"array":       {"[\n " + first + ",\n\n " + second + "\n]\n", [2]int{2, 4}},
		"two arrays":  {"[" + first + "]\n[]\n[" + second + "]", [2]int{1, 3}},
		"indented":    {strings.ReplaceAll(first+"\n"+second, "{", "{\n  "), [2]int{1, 3}},
		"commas":      {"shop_name,amount\n" + quoted + ",1.5\nNA,NA\n", [2]int{2, 3}},
		"spaces":      {"Shop Name , AMOUNT\n" + quoted + ", 1.5 \n\n NA,\n", [2]int{2, 4}},
		"semicolons":  {"sep=;\nshop_name;amount\n" + quoted + ";1,5\n;\nNA;\n", [2]int{3, 5}},
		"tabs":        {"shop_name\tamount\nZürich \"1\"\t1.5\nNA\t\\N\n", [2]int{2, 3}},
		"title":       {"Sales, \"March\" report\n\nshop_name,amount,\n" + quoted + ",1.5,\nNA,,\n", [2]int{4, 5}},
		"two exports": {"shop_name,amount\n" + quoted + ",1.5\nshop_name,amount\nNA,\n", [2]int{2, 4}},
	}
	savings := map[string]func(string) string{
		"plain": func(s string) string { return s },
		"BOM":   func(s string) string { return "\ufeff" + s },
		"CRLF":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"gzip":  gzipped,
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	}
	for name, form := range forms {
		want := fmt.Sprintf("%d %s\n%d %s\n", form.lines[0], first, form.lines[1], second)
		for how, save := range savings {
			if got, err := read("standard input", save(form.content), columns); got != want || err != nil {
				t.Errorf("%s, %s: %v, got\n%swant\n%s", name, how, err, got, want)
			}
		}
	}
}

func TestHeaderWithoutColumns(t *testing.T) {
	for content, want := range map[string]string{
		"March report\nshop;amount;note\nOslo;1,5;a, b\n": `3 {"shop":"Oslo","amount":"1,5","note":"a, b"}`,
		"Place,Money,\nshop,net,tax\nOslo,4,1\n":          `3 {"shop":"Oslo","net":"4","tax":"1"}`,
		"Sales,2025,March\na,b,c,d\n1,2,3,4\n":            `3 {"a":"1","b":"2","c":"3","d":"4"}`,
		",net\n0,4\n":                                     `2 {"net":"4"}`,
		",shop,net\nx,Oslo,NA\ny,Bern,4\n":                `2 {"shop":"Oslo","net":"NA"}`,
		"net,2024\n4,1\n":                                 `2 {"net":"4","2024":"1"}`,
		"Oslo,1.50\nBern,2\n":                             `a.csv: read as CSV, it has no header that names a column: it starts "Oslo,1.50"`,
		"shop,gr\xf6\xdfe\nOslo,1\n":                      `a.csv: the header on line 1 has "gr\xf6\xdfe", which is not UTF-8; save the file as UTF-8`,
	} {
		got, err := read("a.csv", content, nil)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s", content, got)
		}
	}
}

// The reader refuses such text. Mended here, different names would become one.
func TestOtherEncodingsAreNotMended(t *testing.T) {
	for _, end := range []string{"\n", "\r"} {
		got, err := read("a.csv", "shop_name,amount,\xe9"+end+"\"Z\x9f\nrich\",1,"+end, columns)
		if want := "2 {\"shop_name\":\"Z\x9f\\u000arich\",\"amount\":\"1\",\"\xe9\":null}\n"; got != want || err != nil {
			t.Errorf("%q: got %q, %v", end, got, err)
		}
	}
}

func TestFaultyRows(t *testing.T) {
	got, err := read("a.csv", "shop_name,amount\nOslo,1,5\nBern\nRiga,\"1,234\"\n", columns)
	want := `2 Oslo,1,5: the header has 2 cells and this row has 3; put quotes around a value that holds ","
3 Bern: the header has 2 cells and this row has 1; give it a cell for each column, even an empty one, or delete it
4 {"shop_name":"Riga","amount":"1,234"}
`
	if got != want || err != nil {
		t.Errorf("%v, got\n%s", err, got)
	}
}

func TestFormattedNumbers(t *testing.T) {
	for cell, want := range map[string]string{
		"1,240.90": "1240.90", "1.240,90": "1240.90", "-1\u00a0240,9": "-1240.9", "1'240.90": "1240.90", "1,240,900": "1240900", "0,125": "0.125",
		"1,240": "1,240", "1.240": "1.240", "1,2,3": "1,2,3", "12 5": "12 5",
	} {
		if got := PlainNumber(cell); got != want {
			t.Errorf("%s is %s, want %s", cell, got, want)
		}
	}
	if got, _ := read("a.csv", "shop_name;amount\na;1.240\nb;7,50\n", columns); !strings.HasPrefix(got, `2 a;1.240: column amount: the point in "1.240" may mark thousands`) {
		t.Error(got)
	}
}

func TestRefusals(t *testing.T) {
	long, avro, zipped := strings.Repeat("x", MaxRowBytes+2*headBytes), avroFile(t, "deflate"), gzipped(strings.Repeat("{}\n", 200_000))
	for _, c := range [][2]string{
		{"Oslo,1.5\n", `f: read as CSV, it has no header that names a column: it starts "Oslo,1.5"; add a first line such as "shop_name,amount"`},
		{"amount,amount\n1,2\n", "f: the header on line 1 names column amount twice"},
		{"shop_name,amount\na,1\n\"b,2\nc,3\n", `f:3: extraneous or missing " in quoted-field`},
		{"[{},\n{\"a\" 1}]", "f:2: invalid JSON"},
		{"[{},\n{}", "f:2: the file ends in the middle"},
		{"[{}]\n{}", "more follows the array"},
		{"{}\n" + long, "f:2: the row is larger than 16 MiB"},
		{`[{"a":"` + long, "f:1: the row is larger than 16 MiB"},
		{"amount\n" + long, "f:2: the row is larger than 16 MiB"},
		{"PK\x03\x04", "save the sheet as CSV"},
		{"PAR1\x15\x00", "this is not JSON, CSV or an Avro container file"},
		{avro[:len(avro)-20], "f, record 1: the Avro file is damaged or cut short"},
		{zipped[:len(zipped)-20], "it was cut short"},
	} {
		if _, err := read("f", c[0], columns); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.30q: got %v, want %s", c[0], err, c[1])
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, seed := range []string{"amount;x\n1,5;\"a\nb\"\n", "[{},{}]", "{\n\"a\":1}", gzipped("{}"), avroFile(f, "null"), avroFile(f, "snappy")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file, err := Open("f", strings.NewReader(content), Options{Columns: columns})
		for line := 0; err == nil; {
			var row Row
			if row, err = file.Next(); err != nil {
				return
			}
			if row.Line < max(line, 1) || file.Format != JSON && row.Fault == nil && !json.Valid(row.Data) {
				t.Fatalf("line %d, after %d: %q", row.Line, line, row.Data)
			}
			line = row.Line
		}
	})
}
