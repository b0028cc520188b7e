package bulk_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/types"
)

// read returns a file's rows as literals and its errors, a line for each.
func read(columns []bulk.Column, text string, o bulk.Options) string {
	r, err := bulk.NewReader("f", strings.NewReader(text), columns, o)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for {
		values, err := r.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(lines, "\n")
		}
		if fault, ok := errors.AsType[*bulk.Error](err); err != nil && (!ok || fault.Fatal) {
			return strings.Join(append(lines, err.Error()), "\n")
		} else if ok {
			lines = append(lines, err.Error())
			continue
		}
		var cells [][]byte
		for i, v := range values {
			if !types.IsUnset(v) {
				cells = append(cells, columns[i].Type.AppendLiteral(nil, v))
			}
		}
		lines = append(lines, string(bytes.Join(cells, []byte("|"))))
	}
}

var people = []bulk.Column{{Name: "id", Type: types.Int}, {Name: "user_name", Type: types.Text}, {Name: "price", Type: types.Double}}

func TestFilesAsTheyAreSaved(t *testing.T) {
	const clean = "id,user_name,price\n1,\"é, b\",1234.5\n2,,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR, no last one": strings.ReplaceAll(strings.TrimSpace(clean), "\n", "\r"),
		"UTF-16":          utf16,
		"semicolons":      "sep=;\nid;user_name;price\n1;é, b;1.234,5\n2;;\n",
		"tabs":            "id\tuser_name\tprice\n1\té, b\t1,234.5\n2\t\t\n",
		"header spelling": "Price , User Name,ID,notes,\n$1234.50, \"é, b\" , 1.0,x,\n,,2,,\n",
		"title and gaps":  "Price list,,\n,,\nid,user_name,price\n1,\"é, b\",1.2345E+3\n  \n2,,\n,,\nTotal,,1234.5\n",
		"all quoted":      `"id","user_name","price"` + "\n" + `"1","é, b","1234.5"` + "\n" + `"2","",""`,
		"fenced":          "```csv\n" + clean + "```\n",
		"no header":       "1,\"é, b\",1234.5\n2,,\n",
		"JSON Lines":      `{"price": 1234.5, "id": 1, "userName": "\u00e9, b"}` + "\r\n\n" + `{"id": "2", "user_name": null, "price": null, "x": {}}`,
		"JSON array":      "// people\n[\n {\n  \"id\": 1, \"user_name\": \"é, b\", \"price\": 1234.5\n },\n {\"id\": 2.0, \"user_name\": null, \"price\": \"\"}\n]\n",
	} {
		got := read(people, text, bulk.Options{Orders: [][]string{{"id", "user_name", "price"}, {"id", "price", "user_name"}}})
		if want := "1|'é, b'|1234.5\n2|null|null"; got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestSpellings(t *testing.T) {
	address := &types.Type{Kind: types.KindUser, Name: "address", Fields: []string{"street", "Zip"}, Elems: []*types.Type{types.Text, types.Int}}
	for _, c := range []struct {
		t           *types.Type
		lines, want string // want is the first row, or part of its error
	}{
		{types.Int, `"1,200"`, "1200"},
		{types.Int, "(7)", "-7"},
		{types.Int, "7-", "-7"},
		{types.Int, "−７", "-7"},
		{types.Int, "1 200 000", "1200000"},
		{types.Int, "1.5", `f:2: column v: "1.5" is not a valid int`},
		{types.Int, "1.200", "not a valid int"},
		{types.Int, `"1,2,3"`, "not a valid int"},
		{types.Bigint, "1.23457E+15", "has lost digits"},
		{types.Decimal, "12.500", "12.500"},
		{types.Double, `"1,234"`, "is ambiguous: the comma may group thousands or start a fraction. Say which"},
		{types.Double, "\"1,234\"\n\"0,5\"", "1.234"},
		{types.Double, "\"1,234\"\n0.5", "1234.0"},
		{types.Double, "1.234\n\"0,5\"", "1234.0"},
		{types.Double, "30d", "not a valid double"},
		{types.Double, "12%", "not a valid double"},
		{types.Float, "1e40", "not a valid float"},
		{types.Double, "-inf", "-Infinity"},
		{types.Boolean, "YES", "true"},
		{types.Date, "01/02/2024", "is ambiguous: the day or the month may come first. Say which"},
		{types.Date, "01/02/2024\n13/02/2024", "'2024-02-01'"},
		{types.Date, "1/2/2024\n2/13/2024", "'2024-01-02'"},
		{types.Date, "1/2/2024\n2/13/2024\n13/2/2024", "is ambiguous"},
		{types.Date, "01.02.2024", "'2024-02-01'"},
		{types.Date, `"Monday, January 5, 2024"`, "'2024-01-05'"},
		{types.Date, "5-Jan-2024 00:00", "'2024-01-05'"},
		{types.Date, "20240105", "'2024-01-05'"},
		{types.Date, "13/1/24", "its year has two digits"},
		{types.Date, "45306", "serial number"},
		{types.Date, "2024-01-05 10:00", "more than a date"},
		{types.Timestamp, "2023-02-30 10:00", "not a valid timestamp"},
		{types.Timestamp, "now", "not a valid timestamp"},
		{types.Timestamp, "1/31/2024 12:05 AM", "'2024-01-31T00:05:00.000Z'"},
		{types.Timestamp, "2024/1/31 1:05:06 pm UTC", "'2024-01-31T13:05:06.000Z'"},
		{types.Timestamp, "2024-01-31T05:30:00.250+05:30", "'2024-01-31T00:00:00.250Z'"},
		{types.Timestamp, "1700000000", "'2023-11-14T22:13:20.000Z'"},
		{types.Timestamp, "-1000000000", "'1938-04-24T22:13:20.000Z'"},
		{types.Timestamp, "1700000000123", "'2023-11-14T22:13:20.123Z'"},
		{types.Time, "9:05 PM", "'21:05:00.000000000'"},
		{types.Text, "Z\xfcrich", "the text is not UTF-8"},
		{types.Text, `" a ""b"" "`, `' a "b" '`},
		{types.Text, `"Big" Al`, `'"Big" Al'`},
		{types.Text, `C:\new\`, `'C:\new\'`},
		{types.Text, `"C:\"`, `'C:\'`},
		{types.Text, `\\nas\share`, `'\\nas\share'`},
		{types.SetOf(types.Int), `"[3, 1, 3]"`, "{1, 3}"},
		{types.ListOf(types.Int), `"[1, null]"`, "cannot hold null"},
		{types.ListOf(types.Text), `"['a', 'b"`, "not a valid list<text>"},
		{types.MapOf(types.Text, types.Int), `"{""a:b"":1}"`, "{'a:b': 1}"},

		// As cqlsh's COPY TO writes them.
		{types.Text, `"say \"hi\", a\\\\b\\tc"`, "'say \"hi\", a\\b\tc'"},
		{types.Text, `\"q\" x`, `'"q" x'`},
		{types.Text, `C:\\\\new\\\\`, `'C:\new\'`},
		{types.Boolean, "True", "true"},
		{types.Float, "1e+20", "1.0E20"},
		{types.Timestamp, "2024-01-02 03:04:05.678+0000", "'2024-01-02T03:04:05.678Z'"},
		{types.ListOf(types.Text), `"['a,b', 'it''s', 'q\"q', '']"`, `['a,b', 'it''s', 'q"q', '']`},
		{types.SetOf(types.Date), "{2024-01-01}", "{'2024-01-01'}"},
		{types.MapOf(types.Time, types.Blob), "{01:02:03.000000000: 0x01}", "{'01:02:03.000000000': 0x01}"},
		{types.MapOf(types.Text, address), `"{'home': {street: '1 Main, St', Zip: }}"`, `{'home': {street: '1 Main, St', "Zip": null}}`},
		{types.TupleOf(types.Int, types.Duration), `"(1, 1h)"`, "(1, 1h)"},
		{types.VectorOf(types.Float, 2), `"[1.5, 2]"`, "[1.5, 2.0]"},
	} {
		got, _, _ := strings.Cut(read([]bulk.Column{{Name: "v", Type: c.t}}, "v\n"+c.lines+"\n", bulk.Options{}), "\n")
		if isError := strings.HasPrefix(got, "f:"); got != c.want && (!isError || !strings.Contains(got, c.want) || !strings.Contains(c.want, " ")) {
			t.Errorf("%s %s: got %s, want %s", c.t, c.lines, got, c.want)
		}
	}
}

func TestOptionsSettleWhatIsAmbiguous(t *testing.T) {
	columns := []bulk.Column{{Name: "d", Type: types.Date}, {Name: "n", Type: types.Double}, {Name: "s", Type: types.Text}}
	const text = "d;n;s\n01/02/2024;1,234;" + `a\\tb`
	for want, o := range map[string]bulk.Options{
		`'2024-02-01'|1.234|'a\\tb'`: {Dates: bulk.DayFirst, Decimal: bulk.Comma, Backslash: bulk.Literal},
		"'2024-01-02'|1234.0|'a\tb'": {Dates: bulk.MonthFirst, Decimal: bulk.Point, Backslash: bulk.Cqlsh},
	} {
		if got := read(columns, text, o); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFaultsNameTheirPlaceAndSpareOtherRows(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                   {"f: the file is empty"},
		"PK\x03\x04":                         {"f: the file is a workbook"},
		"a,b,c\n1,2,3":                       {"f: no header says which column is which. Start the file with a line of their names: id, user_name, price"},
		"id,ID\n1,2":                         {"f: the header names id twice"},
		"id,price\n,$\n1,2":                  {`f:2: column price: "$" is not a valid double. If this line gives units`, "1|2.0"},
		"id,user_name\n1,a,b\n2\n3,\"\"":     {"f:2: the row has 3 fields", "f:3: the row has only 1", "3|''"},
		"id,user_name\r\n1,\"a\r\nb\"\r\nx,": {"1|'a\r", "b'", "f:4: column id"},
		"id,user_name\n1,\"a\n2,b":           {"f:2: a quote is never closed"},
		"{\"id\": 1\n{\"id\": 2}\n7\n{\"id\": true}": {"f:1: the record is not valid JSON", "2", "f:3: the line is not a JSON object", "f:4: column id"},
	} {
		got := strings.Split(read(people, text, bulk.Options{}), "\n")
		for i := range max(len(got), len(want)) {
			if i >= min(len(got), len(want)) || !strings.HasPrefix(got[i], want[i]) {
				t.Errorf("%q: got %q, want %q", text, got, want)
				break
			}
		}
	}
}

func TestAJSONArrayOnOneLongLine(t *testing.T) {
	const rows = 1200
	row := `{"id": 1, "user_name": "` + strings.Repeat("x", 1000) + `"}`
	got := read(people, "["+strings.Repeat(row+",", rows-1)+row+"]", bulk.Options{})
	if n := strings.Count(got, "1|'x"); n != rows {
		t.Errorf("read %d rows: %.100s", n, got)
	}
}

func TestAnEndlessRecordIsRefused(t *testing.T) {
	if got := read(people, "id,user_name\n1,\""+strings.Repeat("x\n", 17<<20), bulk.Options{}); !strings.HasPrefix(got, "f:2: the record is larger") {
		t.Error(got[:100])
	}
}

func FuzzReader(f *testing.F) {
	f.Add("id,user_name,d,m\n1,\"a\\\"\",1/13/2024 1:00 pm,\"{'a': [1]}\"\n")
	f.Add(`{"id": 1e2, "m": {"a": [1]}, "d": "5 Jan 2024"}`)
	columns := append([]bulk.Column{
		{Name: "d", Type: types.Timestamp}, {Name: "m", Type: types.MapOf(types.Text, types.ListOf(types.Decimal))},
	}, people...)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := bulk.NewReader("f", strings.NewReader(text), columns, bulk.Options{})
		for rows := 0; r != nil && !errors.Is(err, io.EOF); rows++ {
			var values [][]byte
			values, err = r.Next()
			for i, v := range values {
				if err := columns[i].Type.Validate(v); err != nil {
					t.Fatal(err)
				}
			}
			if rows > len(text) {
				t.Fatal("the rows do not end")
			}
		}
	})
}
