package store

import (
	"context"
	"time"
)

// WithoutPauses has a store start again at once where it would back off, and
// do nothing by the machine's own clock.
func WithoutPauses(o Options) Options {
	o.sleep = func(context.Context, time.Duration) {}
	o.lease = -1
	return o
}

const HurriedLease = 2 * time.Second

// Hurried shortens a store's lease on its design, and the wait for writes to settle.
func Hurried(o Options) Options {
	o.lease, o.settle = HurriedLease, 150*time.Millisecond
	return o
}
