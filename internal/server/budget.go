package server

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/partita-db/partita/internal/cql/diag"
)

// budget is memory that all connections share. Requests and replies of the usual
// size never touch one; a large one takes its part first, or waits in line.
//
// There are three: for frames as they arrive, for the work of running them, and
// for rows until they have left. A connection takes from them in that order, and
// holds nothing of one while it waits for it, so waits cannot form a ring. Only a
// client can hold up the line, and then the patrol drops it. So that a modest
// request need not wait for that, some spare memory is lent without a line.
type budget struct {
	purpose       string
	size          int64
	free          *semaphore.Weighted
	used, waiting atomic.Int64
	spareUsed     atomic.Int64
}

func newBudget(purpose string, size int64) *budget {
	return &budget{purpose: purpose, size: size, free: semaphore.NewWeighted(size)}
}

// share is one connection's part of a budget.
type share struct {
	*budget
	held  atomic.Int64
	spare int64 // of held
}

// The spare memory, and the most that a modest share holds, as parts of a budget.
const sparePart, modestPart = 8, 32

// grow takes more if it can be had at once.
func (s *share) grow(bytes int) bool {
	n := int64(bytes)
	if !s.free.TryAcquire(n) && !s.borrowSpare(n) {
		return false
	}
	s.count(n)
	return true
}

func (s *share) borrowSpare(n int64) bool {
	if s.held.Load()+n > s.size/modestPart {
		return false
	}
	if s.spareUsed.Add(n) > s.size/sparePart {
		s.spareUsed.Add(-n)
		return false
	}
	s.spare += n
	return true
}

// await hands back what is held, and then takes its turn.
func (s *share) await(ctx context.Context, bytes int) error {
	s.release()
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	ctx, cancel := context.WithTimeout(ctx, memoryTimeout)
	defer cancel()
	n := min(int64(bytes), s.size)
	if s.free.Acquire(ctx, n) != nil {
		return s.exhausted()
	}
	s.count(n)
	return nil
}

func (s *share) release() {
	if n := s.held.Load(); n > 0 {
		s.count(-n)
		s.free.Release(n - s.spare)
		s.spareUsed.Add(-s.spare)
		s.spare = 0
	}
}

func (s *share) count(n int64) {
	s.held.Add(n)
	s.used.Add(n)
}

// isWanted reports whether another connection waits for what this one holds.
func (s *share) isWanted() bool { return s.held.Load() > 0 && s.waiting.Load() > 0 }

func (b *budget) exhausted() error {
	return diag.Errorf(diag.Overloaded, "Server is in overloaded state: other requests are using the %d MiB that it keeps for large %s", b.size>>20, b.purpose).
		Hintf("Try again, with fewer large requests at once or with smaller ones")
}

// take gets memory for a request that is not yet in the round. If it must wait,
// those before it are answered first.
func (c *conn) take(s *share, bytes int) error {
	if s.grow(bytes) {
		return nil
	}
	c.finish()
	return s.await(c.ctx, bytes)
}

// frameMemory is a connection as its reader's protocol.Memory.
type frameMemory struct{ *conn }

func (m frameMemory) Take(bytes int) error { return m.take(&m.frames, bytes) }
func (m frameMemory) Release()             { m.frames.release() }
