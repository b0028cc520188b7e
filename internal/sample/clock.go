package sample

import (
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
)

// timeline keeps a random few of a column's times.
type timeline struct {
	kept   []int64
	seen   uint64
	random rand.PCG // unseeded, so that a file always gives the same figures
}

func (t *timeline) add(millis int64) {
	if t.seen++; len(t.kept) < capacity {
		t.kept = append(t.kept, millis)
	} else if i := t.random.Uint64() % t.seen; i < capacity {
		t.kept[i] = millis
	}
}

// days returns the stretch of time that a column's values cover. It is scaled up
// from the middle nine tenths, so that a stray 1970 does not count.
func (c *column) days() float64 {
	times := c.times.kept
	if len(times) < 2 {
		return 0
	}
	slices.Sort(times)
	first := len(times) / 20
	last := len(times) - 1 - first
	days := float64(times[last]-times[first]) / types.MillisPerDay * float64(len(times)) / float64(last-first)
	if c.Type.Kind == types.KindDate {
		return max(days, 1)
	}
	return days
}

var (
	creationName = regexp.MustCompile(`(?i)creat|join|add|insert|regist|sign|post|sent|taken|placed|occur|record|receiv|publish|^(ts|at|time|timestamp)$`)
	otherTime    = regexp.MustCompile(`(?i)birth|born|dob|expir|updat|modif|last|(^|_)(end|due|until|next)`)
)

// clock returns the column that tells when a row was made, or nil if none seems to.
func (s *Sample) clock() *column {
	for _, likely := range []func(*column) bool{
		func(c *column) bool { return c.IsKey() },
		func(c *column) bool { return c.Default != nil || creationName.MatchString(c.Name) },
		func(c *column) bool { return c.Type.Kind != types.KindDate },
	} {
		for _, c := range s.columns {
			if r, _ := c.Reference(); r == nil && c.days() > 0 && !otherTime.MatchString(c.Name) && likely(c) {
				return c
			}
		}
	}
	return nil
}
