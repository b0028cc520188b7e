package sample

import (
	"maps"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
)

// capacity is the most values that each half of a tally remembers. Up to that
// many, its counts are exact.
const capacity = 1 << 14

// tally counts how often values occur, by their hashes.
type tally struct {
	total float64

	// Every value whose hash ends in level zero bits is counted in full. They are
	// a fair sample of the different values, however common each is.
	fair  map[uint64]float64
	level int

	// The commonest are kept by dropping the rarer half whenever there is no
	// room. One that comes back may have lost up to floor of its count.
	common map[uint64]standing
	floor  float64
}

type standing struct{ count, lost float64 }

func (t *tally) add(value []byte) {
	if t.total++; t.fair == nil {
		t.fair, t.common = map[uint64]float64{}, map[uint64]standing{}
	}
	hash := uint64(types.Token(value))
	if t.isFair(hash) {
		if t.fair[hash]++; len(t.fair) > capacity {
			t.level++
			maps.DeleteFunc(t.fair, func(hash uint64, _ float64) bool { return !t.isFair(hash) })
		}
	}
	s, known := t.common[hash]
	if !known {
		s.lost = t.floor
	}
	s.count++
	if t.common[hash] = s; len(t.common) > capacity {
		t.dropRarer()
	}
}

func (t *tally) isFair(hash uint64) bool { return hash&(1<<t.level-1) == 0 }

func (t *tally) dropRarer() {
	bounds := make([]float64, 0, len(t.common))
	for _, s := range t.common {
		bounds = append(bounds, s.count+s.lost)
	}
	slices.Sort(bounds)
	t.floor = bounds[len(bounds)/2]
	maps.DeleteFunc(t.common, func(_ uint64, s standing) bool { return s.count+s.lost <= t.floor })
}

// spread is how the values of a sample are distributed.
type spread struct {
	total, distinct float64
	once, twice     float64 // values seen so often
	largest         float64 // occurrences of the commonest
}

func (t *tally) spread() spread {
	s, weight := spread{total: t.total}, math.Exp2(float64(t.level))
	for _, count := range t.fair {
		s.distinct, s.largest = s.distinct+weight, max(s.largest, count)
		switch count {
		case 1:
			s.once += weight
		case 2:
			s.twice += weight
		}
	}
	for _, common := range t.common {
		s.largest = max(s.largest, common.count)
	}
	s.distinct = min(s.distinct, s.total)
	return s
}

// distinctAmong estimates the different values in the whole that the sample is a
// share of. Those seen once and twice tell how many were missed (Chao and Lin's
// estimator for sampling without replacement, which errs low under skew).
func (s spread) distinctAmong(share float64) float64 {
	if share == 1 || s.once == 0 {
		return s.distinct
	}
	return min(s.total/share, s.distinct+s.once*s.once/(2*s.twice+s.once*share/(1-share)))
}

// showsLargest reports whether the commonest value's count can be scaled up: it is
// large, or more than chance would give any of so many equally common values.
func (s spread) showsLargest(distinct float64) bool {
	const reliable, odds = 30, 20
	k, mean := s.largest, s.total/distinct
	return k >= reliable || k > mean && k*math.Log(k/mean)-k+mean > math.Log(distinct*odds) // Chernoff's bound
}
