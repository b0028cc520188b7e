package types_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

// typeFrom builds a type from a recipe, a byte for each of its nodes.
func typeFrom(recipe []byte) (typ *types.Type, rest []byte) {
	if len(recipe) == 0 {
		return types.Int, nil
	}
	const containers = 6
	choice := int(recipe[0]) % (containers + len(types.Natives))
	if choice >= containers {
		return types.Natives[choice-containers], recipe[1:]
	}
	a, rest := typeFrom(recipe[1:])
	if choice < 3 {
		return []*types.Type{types.ListOf(a), types.SetOf(a), types.VectorOf(a, 2)}[choice], rest
	}
	b, rest := typeFrom(rest)
	return []*types.Type{types.MapOf(a, b), types.TupleOf(a, b), user(a, b)}[choice-3], rest
}

// FuzzValues reads two inputs as wire bytes, as text and as JSON.
func FuzzValues(f *testing.F) {
	texts := []string{
		"-12", "1.5E+300", "true", "0xcafe", "::1", "2024-02-29", "23:59:59.5", "2024-02-29 10:00+01", "1y2mo3h", "P1DT2H",
		"50554d6e-29bb-11e5-b345-feff819cdc9f", `"é"`, `[1, 2]`, `{"a": 1, "\"B\"": null}`, "\x00\x00\x00\x01\x00\x00\x00\x04abcd",
	}
	for kind := range byte(6 + len(types.Natives)) {
		for i, text := range texts {
			f.Add([]byte{kind}, []byte(text), make([]byte, 1<<(i%5)))
		}
	}
	f.Fuzz(func(t *testing.T, recipe, a, b []byte) {
		typ, _ := typeFrom(recipe[:min(len(recipe), 8)])
		x, y := readEveryWay(t, typ, a), readEveryWay(t, typ, b)
		for _, v := range x {
			for _, w := range y {
				order := typ.Compare(v, w)
				if keys := bytes.Compare(typ.AppendKey(nil, v), typ.AppendKey(nil, w)); keys != order || typ.Compare(w, v) != -order {
					t.Errorf("%s: %x and %x compare as %d, their keys as %d", typ, v, w, order, keys)
				}
			}
		}
		typ.DecodeKey(nil, a, 0) // paging state brings keys from clients
	})
}

// readEveryWay returns the values that the input stands for, having checked each.
func readEveryWay(t *testing.T, typ *types.Type, input []byte) (values [][]byte) {
	keep := func(v []byte, err error) {
		if err == nil {
			checkValue(t, typ, v)
			values = append(values, v)
		} else if e, ok := errors.AsType[*diag.Error](err); !ok || e.Code != diag.Invalid {
			t.Errorf("%s %q: %v is not a refusal", typ, input, err)
		}
	}
	keep(typ.Canonical(input))
	keep(typ.ParseJSON(input))
	if typ.IsNative() {
		keep(typ.Parse(string(input)))
	}
	return values
}

func checkValue(t *testing.T, typ *types.Type, v []byte) {
	canonical, err := typ.Canonical(v)
	if err != nil || typ.Compare(canonical, v) != 0 {
		t.Fatalf("%s: accepted %x, which becomes %x, %v", typ, v, canonical, err)
	}
	if text := typ.AppendJSON(nil, v); !json.Valid(text) || len(typ.AppendLiteral(nil, v)) == 0 {
		t.Errorf("%s: %x has the JSON %s, or no literal", typ, v, text)
	}
	if len(v) == 0 {
		return
	}
	if typ.KeyIsLossless() {
		if back, rest, ok := typ.DecodeKey(nil, typ.AppendKey(nil, v), 0); !ok || len(rest) > 0 || !bytes.Equal(back, v) {
			t.Errorf("%s: the key of %x decodes as %x", typ, v, back)
		}
	}
	if hasExactText(typ, v) {
		text := string(typ.AppendText(nil, v))
		if back, err := typ.Parse(text); err != nil || string(typ.AppendText(nil, back)) != text {
			t.Errorf("%s: %x is written %q, and read as %x, %v", typ, v, text, back, err)
		}
	}
}

// hasExactText is false where Cassandra too takes a value whose text it refuses.
func hasExactText(typ *types.Type, v []byte) bool {
	switch typ.Kind {
	case types.KindTimestamp:
		return typ.AppendLiteral(nil, v)[0] == '\''
	case types.KindTime:
		return uint64(types.AsInt(v)) < 86400e9
	case types.KindDecimal: // the exponent must fit in 32 bits
		return types.AsInt(v[:4]) > -1<<30
	}
	return typ.IsNative()
}
