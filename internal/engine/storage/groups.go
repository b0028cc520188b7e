package storage

import (
	"iter"
	"math"
	"math/bits"
)

// group stands for all the partitions, of any table, whose tokens start with the
// same 12 bits. What is too costly to know of each partition is known of its group.
type group uint16

const groups = 1 << 12

// groupOf takes a row key, a partition's or an index entry.
func groupOf(key []byte) group { return group(key[0])<<4 | group(key[1])>>4 }

// inOneGroup reports whether all the keys from lo to hi have the same group.
func inOneGroup(lo, hi []byte) bool { return len(lo) > 1 && len(hi) > 1 && groupOf(lo) == groupOf(hi) }

type groupSet [groups / 64]uint64

func (s *groupSet) add(g group)      { s[g/64] |= 1 << (g % 64) }
func (s *groupSet) has(g group) bool { return s[g/64]&(1<<(g%64)) != 0 }

func (s *groupSet) addAll() {
	for i := range s {
		s[i] = math.MaxUint64
	}
}

func (s *groupSet) all() iter.Seq[group] {
	return func(yield func(group) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(group(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
