package store

import (
	"context"
	"time"
)

// Simulated has a store do nothing in the background or by the machine's own
// clock. It starts again at once where it would back off, and waits by calling wait.
func Simulated(o Options, wait func()) Options {
	o.sleep, o.backOff = func(context.Context, time.Duration) { wait() }, func(context.Context, int) {}
	o.lease, o.fixed = HurriedLease, true
	return o
}

// Poll does what a simulated store would do in the background.
func (s *Store) Poll(ctx context.Context) {
	for _, d := range s.keyspaces {
		d.eachPermit(ctx, (*gate).tend)
		d.withdrawFinished(ctx)
	}
}

const HurriedLease = 2 * time.Second

// Hurried shortens a store's leases, and the wait for writes to settle.
func Hurried(o Options) Options {
	o.lease, o.settle = HurriedLease, 150*time.Millisecond
	return o
}
