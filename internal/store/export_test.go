package store

import (
	"context"
	"time"
)

// WithoutPauses has a store start again at once where it would back off.
func WithoutPauses(o Options) Options {
	o.sleep = func(context.Context, time.Duration) {}
	return o
}
