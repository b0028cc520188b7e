package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"math"
	"time"
)

// A sweep goes through the spaces in the order of their numbers, removing what no
// read can return, and then has storage rewrite the files that are mostly garbage.
//
// It works in turns, and the folder keeps its place and the time of the next one.
// A turn that is due starts when the database opens, and Close lets it finish. So
// sweeps get done even if no process lives for long.
const (
	sweepTurn = time.Second
	// The pause after a sweep is this many times its length, within these bounds.
	sweepRest     = 100
	minSweepPause = time.Minute
	maxSweepPause = time.Hour
	// reclaiming stands for a space's number while files are being rewritten.
	reclaiming = math.MaxUint32
)

// bookmark is how far sweeping has got.
type bookmark struct {
	Due   time.Time     `json:"due"`
	Space uint32        `json:"space"`
	Key   []byte        `json:"key"`
	Spent time.Duration `json:"spent"` // on this sweep so far
}

// Sweep removes what no read can return any more, and gives its disk space back:
// expired values, tombstones past gc_grace_seconds, dropped columns and stale
// index entries. It finds them without holding up writers, and looks again under
// the lock before it acts.
func (e *Engine) Sweep(ctx context.Context) error {
	_, err := e.sweepWhile(new(bookmark), func() bool { return ctx.Err() == nil })
	return cmp.Or(err, ctx.Err())
}

func (e *Engine) startSweeps() {
	var at bookmark
	pause := minSweepPause
	if len(e.state.Load().tables) > 0 {
		// Without a bookmark that can be read, a sweep starts afresh.
		if stored, err := e.db.Bookmark(); err != nil || json.Unmarshal(stored, &at) != nil {
			at = bookmark{}
		}
		if pause = at.Due.Sub(e.clock()); pause > maxSweepPause {
			pause = 0 // the clock has been put back
		}
	}
	e.background.Go(func() {
		if pause <= 0 {
			pause = e.takeTurn(&at)
		}
		for e.closing.Err() == nil {
			select {
			case <-e.closing.Done():
			case <-time.After(pause):
				pause = e.takeTurn(&at)
			}
		}
	})
}

// takeTurn sweeps for about sweepTurn, and returns the pause before the next turn.
func (e *Engine) takeTurn(at *bookmark) (pause time.Duration) {
	start := time.Now()
	done, err := e.sweepWhile(at, func() bool { return time.Since(start) < sweepTurn })
	if at.Spent += time.Since(start); done || err != nil {
		pause = min(max(sweepRest*at.Spent, minSweepPause), maxSweepPause)
		*at = bookmark{Due: e.clock().Add(pause)}
	}
	// A failure of the whole database has been logged already.
	if err = cmp.Or(err, e.mark(at)); err != nil && e.db.Err() == nil {
		slog.Error("sweeping expired and deleted data", "error", err)
	}
	return pause
}

func (e *Engine) mark(at *bookmark) error {
	note, err := json.Marshal(at)
	if err != nil {
		return err
	}
	return e.db.SetBookmark(note)
}

// sweepWhile moves a sweep on, and reports whether it has reached its end.
func (e *Engine) sweepWhile(at *bookmark, more func() bool) (done bool, err error) {
	s := e.begin()
	for err = s.err; !done && err == nil && more(); {
		if err = e.db.Err(); err == nil {
			done, err = s.sweepStep(at)
		}
	}
	return done, cmp.Or(e.db.Explain(err), s.End())
}

func (s *session) sweepStep(at *bookmark) (done bool, err error) {
	e := s.engine
	t, x, number := e.state.Load().spaceFrom(at.Space)
	if number != at.Space {
		at.Space, at.Key = number, nil
	}
	switch {
	case t == nil:
		at.Key, err = e.db.Reclaim(at.Key)
		return at.Key == nil, err
	case x == nil:
		at.Key, err = s.sweepRows(t, at.Key)
	default:
		at.Key, err = s.sweepIndex(t, x, at.Key)
	}
	if at.Key == nil {
		at.Space++
	}
	return false, err
}

// spaceFrom finds the table, or the index of one, whose space has the lowest number
// from first on. After the last, that number is reclaiming.
func (st *state) spaceFrom(first uint32) (t *table, x *index, number uint32) {
	number = reclaiming
	for _, candidate := range st.tables {
		if n := candidate.space.Number(); first <= n && n < number {
			t, x, number = candidate, nil, n
		}
		for _, index := range candidate.indexes {
			if n := index.space.Number(); first <= n && n < number {
				t, x, number = candidate, index, n
			}
		}
	}
	return t, x, number
}
