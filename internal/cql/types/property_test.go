package types_test

import (
	"bytes"
	"cmp"
	"flag"
	"math"
	"math/big"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/partita-db/partita/internal/cql/types"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawType(t *rapid.T, depth int) *types.Type {
	if depth == 0 || rapid.Bool().Draw(t, "native") {
		return rapid.SampledFrom(types.Natives).Draw(t, "type")
	}
	a, b := drawType(t, depth-1), drawType(t, depth-1)
	return rapid.SampledFrom([]*types.Type{
		types.ListOf(a), types.SetOf(a), types.MapOf(a, b), types.TupleOf(a, b), types.VectorOf(a, 2), user(a, b),
	}).Draw(t, "container")
}

func user(fields ...*types.Type) *types.Type {
	return &types.Type{Kind: types.KindUser, Name: "u", Fields: []string{"a", "B", "c"}[:len(fields)], Elems: fields}
}

func drawBytes(t *rapid.T, fewest, most int) []byte {
	edge := rapid.SampledFrom([]byte{0, 0, 1, 2, 0x7F, 0x80, 0xF8, 0xFE, 0xFF, 0xFF})
	return append([]byte{}, rapid.SliceOfN(rapid.OneOf(edge, rapid.Byte()), fewest, most).Draw(t, "bytes")...)
}

// drawValue draws a valid value that is neither null nor empty.
func drawValue(t *rapid.T, typ *types.Type) []byte {
	switch typ.Kind {
	case types.KindText:
		return []byte(rapid.StringOfN(rapid.RuneFrom([]rune("\x00\x01\x02a'\"\\\né😀")), 1, 4, -1).Draw(t, "text"))
	case types.KindASCII:
		return []byte(rapid.StringOfN(rapid.RuneFrom([]rune("\x00\x01ab")), 1, 4, -1).Draw(t, "ascii"))
	case types.KindBlob, types.KindVarint:
		return drawBytes(t, 1, 12)
	case types.KindDecimal:
		return append(types.Int32(rapid.Int32Range(-30, 30).Draw(t, "scale")), drawBytes(t, 1, 10)...)
	case types.KindInet:
		return append([]byte{1}, drawBytes(t, 15, 15)...)[:rapid.SampledFrom([]int{4, 16}).Draw(t, "size")]
	case types.KindTime:
		return types.Int64(rapid.Int64Range(0, 86400e9-1).Draw(t, "nanos"))
	case types.KindTimeUUID:
		v := drawBytes(t, 16, 16)
		v[6] = v[6]&0x0F | 0x10
		return v
	case types.KindDuration:
		sign, part := rapid.SampledFrom([]int32{1, -1}).Draw(t, "sign"), rapid.Int32Min(0)
		nanos := int64(sign) * rapid.Int64Min(1).Draw(t, "nanos")
		return types.Interval{Months: sign * part.Draw(t, "months"), Days: sign * part.Draw(t, "days"), Nanos: nanos}.Bytes()
	}
	if typ.IsNative() {
		return drawBytes(t, typ.Width(), typ.Width())
	}
	n := rapid.IntRange(1, 2).Draw(t, "parts")
	if typ.IsCollection() {
		n = rapid.IntRange(0, 3).Draw(t, "elements") * len(typ.Elems)
	}
	parts := make([][]byte, max(n, typ.Dimension))
	for i := range parts {
		if typ.IsCollection() || typ.Kind == types.KindVector || rapid.IntRange(0, 3).Draw(t, "present") > 0 {
			parts[i] = drawValue(t, typ.Part(i))
		}
	}
	return typ.Join(nil, parts)
}

func drawAny(t *rapid.T, typ *types.Type) []byte {
	switch rapid.IntRange(0, 19).Draw(t, "special") {
	case 9:
		return nil
	case 10:
		return []byte{}
	}
	return drawValue(t, typ)
}

func TestKeysSortAsValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := drawType(t, 2)
		a, b := drawAny(t, typ), drawAny(t, typ)
		x, y := typ.AppendKey(nil, a), typ.AppendKey(nil, b)
		want := typ.Compare(a, b)
		if got := bytes.Compare(x, y); got != want || typ.Compare(b, a) != -want {
			t.Fatalf("%s: %x and %x compare as %d, their keys as %d", typ, a, b, want, got)
		}
		if want != 0 && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) || x[0] == 0 || x[0] == 0xFF {
			t.Fatalf("%s: keys %x and %x cannot be joined", typ, x, y)
		}
	})
}

func TestLosslessKeysDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := rapid.SampledFrom(types.Natives).Filter((*types.Type).KeyIsLossless).Draw(t, "type")
		v, flip := drawAny(t, typ), rapid.SampledFrom([]byte{0, 0xFF}).Draw(t, "flip")
		key := typ.AppendKey(nil, v)
		for i := range key {
			key[i] ^= flip
		}
		out, rest, ok := typ.DecodeKey([]byte("<"), append(key, 0, 1), flip)
		if ok != (v != nil) || string(out) != "<"+string(v) || string(rest) != "\x00\x01" {
			t.Fatalf("%s %x: got %x, %x, %v", typ, v, out, rest, ok)
		}
		if _, _, ok := typ.DecodeKey(nil, key[:len(key)-1], flip); ok {
			t.Fatalf("%s: decoded the cut key %x", typ, key)
		}
	})
}

func TestNumbersSortByValue(t *testing.T) {
	exact := func(v []byte) *big.Rat {
		r, _ := new(big.Rat).SetString(string(types.Decimal.AppendText(nil, v)))
		return r
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawValue(t, types.Decimal), drawValue(t, types.Decimal)
		if got, want := types.Decimal.Compare(a, b), exact(a).Cmp(exact(b)); got != want {
			t.Fatalf("decimals %x and %x: %d, want %d", a, b, got, want)
		}
		a, b = a[4:], b[4:]
		if got, want := types.Varint.Compare(a, b), types.AsBigInt(a).Cmp(types.AsBigInt(b)); got != want {
			t.Fatalf("varints %x and %x: %d, want %d", a, b, got, want)
		}
		x, y := rapid.Float64().Draw(t, "x"), rapid.Float64().Draw(t, "y")
		if got := types.Double.Compare(types.Float64(x), types.Float64(y)); x != y && got != cmp.Compare(x, y) {
			t.Fatalf("doubles %v and %v: %d", x, y, got)
		}
	})
}

func TestTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := drawType(t, 0)
		v := drawValue(t, typ)
		if typ == types.Timestamp {
			v = types.Int64(rapid.Int64Range(-62135596800000, 253402300799999).Draw(t, "millis"))
		}
		text := string(typ.AppendText(nil, v))
		if back, err := typ.Parse(text); err != nil || typ.Compare(back, v) != 0 {
			t.Fatalf("%s %x is written %q, and read as %x, %v", typ, v, text, back, err)
		}
	})
}

// survivesJSON is false for types with values that Cassandra's JSON loses.
func survivesJSON(typ *types.Type) bool {
	for _, e := range typ.Elems {
		if !survivesJSON(e) {
			return false
		}
	}
	return typ != types.Float && typ != types.Double && typ != types.Decimal && typ != types.Timestamp
}

func TestJSONReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := types.ListOf(drawType(t, 1))
		if !survivesJSON(typ) {
			return
		}
		v, err := typ.Canonical(drawValue(t, typ))
		if err != nil {
			t.Fatal(err)
		}
		text := typ.AppendJSON(nil, v)
		if back, err := typ.ParseJSON(text); err != nil || typ.Compare(back, v) != 0 {
			t.Fatalf("%s %x is written %s, and read as %x, %v", typ, v, text, back, err)
		}
	})
}

func TestDamagedValuesAreRefusedOrUsable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := drawType(t, 2)
		v := drawValue(t, typ)
		at := rapid.IntRange(0, len(v)-1).Draw(t, "at")
		v = append(append(v[:at:at], drawBytes(t, 0, 2)...), v[at+1:]...)
		v, err := typ.Canonical(v)
		if err != nil {
			return
		}
		again, err := typ.Canonical(v)
		if err != nil || !bytes.Equal(again, v) || typ.Compare(v, v) != 0 {
			t.Fatalf("%s: canonical %x becomes %x, %v", typ, v, again, err)
		}
		if len(typ.AppendKey(nil, v)) == 0 || len(typ.AppendLiteral(nil, v)) == 0 || len(typ.AppendJSON(nil, v)) == 0 {
			t.Fatalf("%s: %x has no key or no text", typ, v)
		}
	})
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	set := types.SetOf(types.Text)
	values := map[*types.Type][]byte{
		types.Int: types.Int32(7), types.Text: []byte("a\x00b"), types.TimeUUID: types.MinTimeUUID(1),
		types.Double: types.Float64(math.Pi), types.Decimal: types.BigDecimal(big.NewInt(1250), 2),
		types.Varint: {1, 2}, types.Duration: types.Interval{Days: 1}.Bytes(),
		set: set.Join(nil, [][]byte{[]byte("a"), []byte("b")}),
	}
	key, out := make([]byte, 0, 64), make([]byte, 0, 64)
	for typ, v := range values {
		allocations := testing.AllocsPerRun(10, func() {
			_, _ = typ.Canonical(v)
			typ.Compare(v, v)
			typ.DecodeKey(out, typ.AppendKey(key, v), 0)
			types.Token(v)
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", typ, allocations)
		}
	}
}
