package eval

import (
	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Matches reports whether have, a whole value of type t, stands to want as op
// says. Neither is null. For CONTAINS [KEY], want is an element or a key.
func Matches(t *types.Type, op syntax.Operator, have, want []byte) bool {
	switch op {
	case syntax.Contains:
		return contains(t, have, len(t.Elems)-1, want)
	case syntax.ContainsKey:
		return contains(t, have, 0, want)
	}
	order := t.Compare(have, want)
	switch op {
	case syntax.Eq:
		return order == 0
	case syntax.NotEq:
		return order != 0
	case syntax.Less:
		return order < 0
	case syntax.LessEq:
		return order <= 0
	case syntax.Greater:
		return order > 0
	case syntax.GreaterEq:
		return order >= 0
	}
	return false
}

// fewParts is how many parts of a value are split without allocating.
const fewParts = 32

// contains looks for want at one offset within each entry of a collection.
func contains(t *types.Type, collection []byte, offset int, want []byte) bool {
	parts, _ := t.Split(make([][]byte, 0, fewParts), collection) // stored values are valid
	for i := offset; i < len(parts); i += len(t.Elems) {
		if t.Elems[offset].Compare(parts[i], want) == 0 {
			return true
		}
	}
	return false
}

// Element returns a map's value under key, or nil. It is part of collection.
func Element(t *types.Type, collection, key []byte) []byte {
	parts, _ := t.Split(make([][]byte, 0, fewParts), collection) // stored values are valid
	if start, end := entryRange(t, parts, key, key); start < end {
		return parts[(start+1)*len(t.Elems)-1]
	}
	return nil
}

// Similarity scores two values of one type vector<float, n>, by the measure
// named cosine, euclidean or dot_product. A higher score is nearer.
func Similarity(name string, a, b []byte) (float32, error) { return function.Similarity(name, a, b) }

// Arithmetic returns a op b, all three of type t; it is null if either is.
func Arithmetic(op byte, t *types.Type, a, b []byte) ([]byte, error) {
	return function.Arithmetic(op, t, a, b)
}
