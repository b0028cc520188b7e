package query

import (
	"bytes"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// bindSlices sets the target's Slices and Rows: each combination of the leading
// values is a prefix, within which a final range may mark out some rows.
func (w *Where) bindSlices(env *eval.Env, t *Target) error {
	leading, last := w.slicing, w.slicing.find(between)
	if last != nil {
		leading = leading[:len(leading)-1]
	}
	prefixes, err := t.combine(env, leading, t.Rows)
	if err != nil {
		return err
	}
	prefixes = t.sortKeys(prefixes, w.table.Clustering, rowkey.RowMark)
	t.Rows = prefixes[:0]
	if w.exact {
		t.Rows = prefixes
	}
	if last == nil {
		for _, prefix := range prefixes {
			t.Slices = append(t.Slices, rowkey.Range{Lo: prefix.Bytes, Hi: t.successor(prefix.Bytes)})
		}
		return nil
	}
	if len(prefixes) == 0 {
		return nil
	}
	lower, err := t.boundValues(env, last, last.lower)
	if err != nil {
		return err
	}
	upper, err := t.boundValues(env, last, last.upper)
	if err != nil {
		return err
	}
	for _, prefix := range prefixes {
		var room [2][4]rowkey.Range
		above := t.side(room[0][:0], prefix.Bytes, last, last.lower, lower)
		below := t.side(room[1][:0], prefix.Bytes, last, last.upper, upper)
		for _, a := range above {
			for _, b := range below {
				t.addSlice(a.Intersect(b))
			}
		}
	}
	return nil
}

// addSlice adds a slice that lies above all earlier ones.
func (t *Target) addSlice(slice rowkey.Range) {
	switch n := len(t.Slices); {
	case slice.Empty():
	case n > 0 && bytes.Equal(t.Slices[n-1].Hi, slice.Lo):
		t.Slices[n-1].Hi = slice.Hi
	default:
		t.Slices = append(t.Slices, slice)
	}
}

func (t *Target) boundValues(env *eval.Env, r *restriction, b *bound) ([][]byte, error) {
	if b == nil {
		return nil, nil
	}
	start := len(t.values)
	if err := t.appendOperand(env, r, &b.operand); err != nil {
		return nil, err
	}
	for i, v := range t.values[start:] {
		// Cassandra lets a single column's bound be null.
		if r.tuple != nil || types.IsUnset(v) {
			if err := r.checkKeyValue(i, v); err != nil {
				return nil, diag.Locate(err, r)
			}
		}
	}
	return t.values[start:], nil
}

// side appends, in order, the ranges under prefix whose rows satisfy one bound.
//
// (a, b) > (x, y) means a > x, or a = x and b > y. Each of these terms is one
// range, at the start or the end of what its equalities select, according to
// its column's direction. So mixed clustering orders need no special case.
func (t *Target) side(ranges []rowkey.Range, prefix []byte, r *restriction, b *bound, values [][]byte) []rowkey.Range {
	within := rowkey.Range{Lo: prefix, Hi: t.successor(prefix)}
	for i, v := range values {
		c, start := r.columns[i], len(t.bytes)
		t.bytes = rowkey.AppendValue(append(t.bytes, within.Lo...), c, v)
		if v == nil { // no row has this key, which is before all others in either direction
			t.bytes = append(t.bytes[:start+len(within.Lo)], 0)
		}
		// No value's key starts with 0xFF. Unlike the successor, this end leaves room
		// between neighbours, so c > 1 AND c < 2 is a slice, as it is for Cassandra.
		same := rowkey.Range{Lo: t.since(start)}
		t.bytes = append(t.bytes, 0xFF)
		same.Hi = t.since(start)
		if above := b.op == syntax.Greater || b.op == syntax.GreaterEq; above != c.Descending {
			ranges = append(ranges, rowkey.Range{Lo: same.Hi, Hi: within.Hi})
		} else {
			ranges = append(ranges, rowkey.Range{Lo: within.Lo, Hi: same.Lo})
		}
		within = same
	}
	if b == nil || b.inclusive() {
		ranges = append(ranges, within)
	}
	slices.SortFunc(ranges, func(a, b rowkey.Range) int { return bytes.Compare(a.Lo, b.Lo) })
	return ranges
}
