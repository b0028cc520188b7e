package storage

import (
	"cmp"
	"math"
	"slices"
)

// AppendRow appends the stored form of the cells that one statement writes to
// one row. It sorts them, and keeps the winner of any two that are the same.
func AppendRow(dst []byte, cells []Cell) []byte {
	for i := 1; i < len(cells); i++ {
		if compareCells(&cells[i-1], &cells[i]) > 0 {
			slices.SortFunc(cells, func(a, b Cell) int { return compareCells(&a, &b) })
			break
		}
	}
	out := encoder{buf: dst}
	for i := 0; i < len(cells); {
		best := &cells[i]
		for i++; i < len(cells) && compareCells(best, &cells[i]) == 0; i++ {
			if cells[i].beats(best) {
				best = &cells[i]
			}
		}
		out.add(best)
	}
	return out.buf
}

// shadows follows the tombstones of a row and of its multi-cell columns through
// a walk of its cells.
type shadows struct {
	row, column int64
	slot        Slot
}

var noShadows = shadows{row: math.MinInt64}

// hides reports whether an earlier tombstone covers c.
func (s *shadows) hides(c *Cell) bool {
	switch {
	case c.Slot == RowDeletion:
		s.row = c.Timestamp
		return false
	case c.Slot == Clustering:
		return false
	case c.Path == nil && c.Dead:
		s.slot, s.column = c.Slot, c.Timestamp
	case c.Path != nil && c.Slot == s.slot && c.Timestamp <= s.column:
		return true
	}
	// The tombstone under an overwrite may itself have the least timestamp.
	return c.Timestamp <= s.row
}

// Merge appends the row that two versions of it come to. It is commutative and
// associative, and leaves no cell that a tombstone covers.
func Merge(dst, older, newer []byte) ([]byte, error) {
	var a, b Cells
	a.Reset(older)
	b.Reset(newer)
	out, shadows := encoder{buf: dst}, noShadows
	for moreA, moreB := a.Next(), b.Next(); moreA || moreB; {
		order := -1
		if !moreA {
			order = 1
		} else if moreB {
			order = compareCells(&a.Cell, &b.Cell)
		}
		winner := &a.Cell
		if order > 0 || order == 0 && b.beats(winner) {
			winner = &b.Cell
		}
		if !shadows.hides(winner) {
			out.add(winner)
		}
		if order <= 0 {
			moreA = a.Next()
		}
		if order >= 0 {
			moreB = b.Next()
		}
	}
	return out.buf, cmp.Or(a.Err(), b.Err())
}

// rewrite appends the cells of row that keep accepts, which may change them.
// If none is left but its clustering values, it appends nothing.
func rewrite(dst, row []byte, keep func(*Cell) bool) ([]byte, error) {
	var cells Cells
	cells.Reset(row)
	out, left := encoder{buf: dst}, false
	for cells.Next() {
		if c := cells.Cell; c.Slot == Clustering || keep(&c) {
			out.add(&c)
			left = left || c.Slot != Clustering
		}
	}
	if !left {
		return dst, cells.Err()
	}
	return out.buf, cells.Err()
}
