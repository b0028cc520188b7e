package store

import "slices"

// arena hands out memory that is all given back at once, so that rows can be
// kept for a while without an allocation for each.
type arena struct {
	bytes  []byte
	values [][]byte
}

// maxBlock is the most that an arena keeps for reuse, in bytes or in values.
const maxBlock = 1 << 16

// reset ends the life of all that the arena has handed out.
func (a *arena) reset() {
	if a.bytes, a.values = a.bytes[:0], a.values[:0]; cap(a.bytes) > maxBlock {
		a.bytes = nil
	}
}

// keep returns a copy of v, which may be null.
func (a *arena) keep(v []byte) []byte {
	if len(v) == 0 {
		return slices.Clone(v)
	}
	kept := take(&a.bytes, len(v))
	copy(kept, v)
	return kept
}

// row returns so many nulls.
func (a *arena) row(n int) [][]byte {
	values := take(&a.values, n)
	clear(values)
	return values
}

// keepRow returns a copy of a row and of its values.
func (a *arena) keepRow(values [][]byte) [][]byte {
	kept := take(&a.values, len(values))
	for i, v := range values {
		kept[i] = a.keep(v)
	}
	return kept
}

// take cuts n elements from a block. A full block is left to those who still
// point into it.
func take[T any](block *[]T, n int) []T {
	if cap(*block)-len(*block) < n {
		*block = make([]T, 0, max(n, min(2*cap(*block), maxBlock), 64))
	}
	start := len(*block)
	*block = (*block)[:start+n]
	return (*block)[start : start+n : start+n]
}
