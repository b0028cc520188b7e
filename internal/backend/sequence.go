package backend

import "sync/atomic"

// Sequence hands out numbers that follow a clock, and never repeat or fall:
// the timestamps of writes, for one.
type Sequence struct{ last atomic.Int64 }

// Take returns the first of n numbers in a row, none below now.
func (s *Sequence) Take(now int64, n int) int64 {
	for {
		last := s.last.Load()
		if first := max(now, last+1); s.last.CompareAndSwap(last, first+int64(n)-1) {
			return first
		}
	}
}
