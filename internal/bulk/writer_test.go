package bulk_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/types"
)

var awkward = []string{
	"", " ", "\t", "\n", "\r\n", "\r", `\`, `\\n`, `\"`, `"`, "'", "''", ",", ";", "|", "=1+1", "-", "+", "@", "＝", "null", `\N`, "total", "```",
	"é車", ": ", "{", "]", "(", "blob_as_text(0x)", "\x00", "\u00a0", "\uFEFF", "1,234", "c0",
}

// randomValue favours the corners of each type.
func randomValue(r *rand.Rand, t *types.Type) []byte {
	noise := func(n int) []byte {
		v := make([]byte, n)
		for i := range v {
			v[i] = byte([]int{0, 0, 0xFF, 0x80, r.Int()}[r.IntN(5)])
		}
		return v
	}
	parse := func(texts ...string) []byte {
		v, _ := t.Parse(texts[r.IntN(len(texts))])
		return v
	}
	switch t.Kind {
	case types.KindText:
		return []byte(awkward[r.IntN(len(awkward))] + awkward[r.IntN(len(awkward))*r.IntN(2)])
	case types.KindASCII:
		return parse("", "a b", "=x")
	case types.KindBlob:
		return noise(r.IntN(3))
	case types.KindBoolean:
		return parse("true", "false")
	case types.KindVarint:
		return parse("0", "-1", "123456789012345678901234567890")
	case types.KindDecimal:
		return parse("0.000", "1.234", "-12.50", "1E+3", "1.5E-20", "100.000")
	case types.KindDuration:
		return parse("0s", "-1y2mo3d4h", "1ns")
	case types.KindTimeUUID:
		return types.MinTimeUUID(r.Int64N(1e12))
	case types.KindInet:
		return noise([]int{4, 16}[r.IntN(2)])
	case types.KindTime:
		return types.Int64(r.Int64N(86400e9))
	case types.KindFloat, types.KindDouble:
		if v := noise(t.Width()); r.IntN(2) == 0 && !math.IsNaN(types.AsFloat(v)) {
			return v
		}
		return parse("NaN", "-Infinity", "Infinity", "-0.0", "1.234", "1e22")
	case types.KindDate:
		return [][]byte{noise(4), types.Days(r.Int32N(1e5))}[r.IntN(2)]
	case types.KindTimestamp:
		return [][]byte{noise(8), types.Int64(r.Int64N(1e13) - 5e12), {}}[r.IntN(3)]
	}
	if t.IsNative() {
		return noise(t.Width())
	}
	n := max(len(t.Elems), t.Dimension)
	if t.IsCollection() {
		n *= r.IntN(3)
	}
	parts := make([][]byte, n)
	for i := range parts {
		if t.IsCollection() || t.Kind == types.KindVector || r.IntN(4) > 0 {
			parts[i] = randomValue(r, t.Part(i))
		}
	}
	return t.Join(nil, t.Sort(parts))
}

func everyType() (columns []bulk.Column) {
	all := []*types.Type{types.Text}
	for name := range strings.FieldsSeq("ascii bigint blob boolean date decimal double duration float inet int smallint text time timestamp timeuuid tinyint uuid varint") {
		t := types.Native(name)
		user := &types.Type{Kind: types.KindUser, Name: "u", Fields: []string{"a", `It's "b": \`}, Elems: []*types.Type{t, types.ListOf(t).Freeze()}}
		if all = append(all, t, types.TupleOf(t, t), user); t != types.Duration {
			all = append(all, types.MapOf(t, types.SetOf(t)), types.MapOf(types.TupleOf(t, types.Text), t))
		}
	}
	for i, t := range append(all, types.VectorOf(types.Float, 2), types.VectorOf(types.Text, 2)) {
		columns = append(columns, bulk.Column{Name: "c" + strconv.Itoa(i), Type: t})
	}
	return columns
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 240 {
		// One or two columns alone give the reader the least to go by.
		w, rows := bulk.Writer{Format: []bulk.Format{bulk.CSV, bulk.JSONLines}[round%2], Columns: everyType()}, [][][]byte{}
		w.Columns = w.Columns[:[]int{1, 2, len(w.Columns)}[round%3]]
		file := w.AppendHeader(nil)
		for range 1 + r.IntN(3) {
			row := make([][]byte, len(w.Columns))
			for i, c := range w.Columns {
				if i == 0 || r.IntN(5) > 0 {
					row[i] = randomValue(r, c.Type)
				}
			}
			file, rows = w.AppendRow(file, row), append(rows, row)
		}
		reader, err := bulk.NewReader("f", bytes.NewReader(file), w.Columns, bulk.Options{Strict: true})
		if err != nil {
			t.Fatalf("%v\n%s", err, file)
		}
		for _, want := range rows {
			got, err := reader.Next()
			if err != nil {
				t.Fatalf("%v in %.200q", err, file)
			}
			for i, c := range w.Columns {
				if !bytes.Equal(got[i], want[i]) || (got[i] == nil) != (want[i] == nil) {
					t.Fatalf("%s in %s: wrote %s, read %s", c.Type, w.Format, c.Type.AppendLiteral(nil, want[i]), c.Type.AppendLiteral(nil, got[i]))
				}
			}
		}
		if notes := reader.Notes(); len(notes) > 0 {
			t.Fatal(notes)
		}
		if w.Format == bulk.CSV {
			checkNoFormula(t, file)
		}
	}
}

func checkNoFormula(t *testing.T, file []byte) {
	records, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		for _, cell := range record {
			_, notDigits := strconv.ParseFloat(strings.ReplaceAll(cell, "Inf", "x"), 64)
			if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r＝") == 0 && notDigits != nil {
				t.Fatalf("a spreadsheet would run %q", cell)
			}
		}
	}
}
