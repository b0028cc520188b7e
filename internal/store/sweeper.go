package store

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

// sweeper finishes the writes that have stalled. It takes an intent only if two
// passes over the journal see it just the same, which needs no trust in its writer's
// clock.
//
// A pass reads the tombstone of every recent write, which on a busy cluster would
// cost more than the writes did. So passes are made when there is cause: at the
// start, when a write of this process is cut short, and when another process stops
// renewing its lease. Routine ones find what lands later than that.
type sweeper struct {
	store *Store
	owed  atomic.Int32     // passes
	seen  map[string]int64 // by the last pass: when each intent was renewed

	open, stalled atomic.Int64 // intents, in the last pass
}

// routine is after how many intervals without cause the journal is swept anyway.
const routine = 60

// alert has the sweeper finish whatever is stalled now.
func (w *sweeper) alert() { w.owed.Store(2) }

func (w *sweeper) run(ctx context.Context) {
	interval := w.store.options.SweepInterval
	w.alert()
	for last := time.Now(); ctx.Err() == nil; {
		if time.Since(last) > routine*interval {
			w.alert()
		}
		if w.owed.Load() == 0 {
			sleep(ctx, interval/10)
			continue
		}
		w.owed.Add(-1)
		scanning := w.pass(ctx)
		last = time.Now()
		sleep(ctx, max(interval, 2*scanning)) // a busy journal should not be read back to back
	}
}

// pass sweeps every keyspace once, and returns how long it took to find its intents.
func (w *sweeper) pass(ctx context.Context) (scanning time.Duration) {
	start, seeing, stalled := time.Now(), map[string]int64{}, int64(0)
	for _, d := range w.store.keyspaces {
		k := d.current.Load()
		err := k.sweep(ctx, func(in entry) bool {
			scanning, seeing[string(in.id)] = time.Since(start), in.renewed
			if w.seen[string(in.id)] != in.renewed {
				return false
			}
			stalled++
			return true
		})
		if err != nil {
			if w.alert(); ctx.Err() == nil && !k.replaced.Load() {
				slog.Warn("unfinished writes could not be swept, and will be tried again", "keyspace", k.name, "error", err)
			}
		}
	}
	if w.seen = seeing; stalled > 0 {
		w.owed.CompareAndSwap(0, 1) // to count what is left
	}
	w.open.Store(int64(len(seeing)))
	w.stalled.Store(stalled)
	return scanning
}

// watch alerts the sweeper while any process may have died or been cut off.
func (w *sweeper) watch(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, w.store.options.lease/10) {
		for _, d := range w.store.keyspaces {
			if _, silent, err := d.current.Load().otherProcesses(ctx); err != nil || silent > 0 {
				w.alert()
			}
		}
	}
}

// leaveIntent notes that a write of this process may stay in the journal.
func (d *deployment) leaveIntent() {
	d.leftIntent.Store(true)
	d.store.sweeper.alert()
}

// Intents returns how many writes the journals held when they were last swept, and
// how many of those had stalled.
func (s *Store) Intents() (open, stalled int) {
	return int(s.sweeper.open.Load()), int(s.sweeper.stalled.Load())
}
