package partitatest

import (
	"context"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
)

// clock is the machine's time with a lead.
type clock struct{ lead atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.lead.Load())) }

// remote is the database as drivers reach it.
type remote struct {
	backend.Backend
	clock   *clock
	address netip.AddrPort
}

// present is how near the machine's time a driver's timestamp is taken to be a
// reading of it, rather than a number that the test chose.
const present = time.Minute

// Run gives drivers' clocks the database's lead. Otherwise a driver's write would lose
// to an earlier one that the database stamped itself.
func (r remote) Run(ctx context.Context, requests []backend.Request) {
	lead := time.Duration(r.clock.lead.Load())
	for i := range requests {
		if stamp := &requests[i].Timestamp; stamp.Set && time.Since(time.UnixMicro(stamp.Value)).Abs() < present {
			stamp.Value += lead.Microseconds()
		}
	}
	r.Backend.Run(system.WithAddress(ctx, r.address), requests)
}
