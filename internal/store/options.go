package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

// Options adjust a store. The zero value is right for most. All but Clock and
// MigrateCommand concern only a cluster.
type Options struct {
	// Clock, if set, tells the time in place of the machine's clock.
	Clock func() time.Time
	// Consistency is the level of every step of a write to an entity, whatever
	// its request asks for. It is LOCAL_QUORUM unless set, and can be no weaker.
	Consistency backend.Consistency
	// SerialConsistency is that of their compare-and-sets. Unless set, it is
	// LOCAL_SERIAL with LOCAL_QUORUM, and otherwise SERIAL.
	SerialConsistency backend.Consistency
	// Concurrency is how many rows one write or sweep touches at a time; 32
	// unless set.
	Concurrency int
	// SweepInterval is the least pause between two readings of the journal; 5 s unless
	// set. If it is negative, the store leaves sweeping to others.
	SweepInterval time.Duration
	// MigrateCommand, if set, is the command line to advise when the model needs
	// other tables than those deployed.
	MigrateCommand string

	// The rest are for tests to change.
	lease   time.Duration // for which a process holds a design or a permit
	settle  time.Duration // within which a write that succeeds has reached all its tables
	fixed   bool          // the design never changes, and nothing runs in the background
	sleep   func(context.Context, time.Duration)
	backOff func(ctx context.Context, failures int)
}

func (o *Options) complete() error {
	if o.Clock == nil {
		o.Clock = time.Now
	}
	if o.sleep == nil {
		o.sleep, o.backOff = sleep, backOff
	}
	o.Concurrency, o.SweepInterval = cmp.Or(max(o.Concurrency, 0), 32), cmp.Or(o.SweepInterval, 5*time.Second)
	o.lease, o.settle = cmp.Or(o.lease, 10*time.Second), cmp.Or(o.settle, 3*time.Second)
	o.Consistency = cmp.Or(o.Consistency, backend.LocalQuorum)
	if o.Consistency == backend.LocalQuorum {
		o.SerialConsistency = cmp.Or(o.SerialConsistency, backend.LocalSerial)
	}
	o.SerialConsistency = cmp.Or(o.SerialConsistency, backend.Serial)
	if !slices.Contains([]backend.Consistency{backend.LocalQuorum, backend.Quorum, backend.EachQuorum, backend.All}, o.Consistency) {
		return diag.Errorf(diag.Config, "writes to entities need a quorum to keep their copies in step").
			Hintf("Use LOCAL_QUORUM, QUORUM, EACH_QUORUM or ALL. Reads may use any level.")
	}
	if o.SerialConsistency != backend.Serial && o.SerialConsistency != backend.LocalSerial {
		return diag.Errorf(diag.Config, "the serial consistency must be SERIAL or LOCAL_SERIAL")
	}
	return nil
}

// readConsistency returns the lowest level that sees all that a write has done.
func (o *Options) readConsistency() backend.Consistency {
	if o.Consistency == backend.EachQuorum || o.Consistency == backend.All {
		return backend.Quorum
	}
	return o.Consistency
}
