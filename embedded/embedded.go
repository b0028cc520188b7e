// Package embedded has the targets that keep rows in this process.
package embedded

import (
	"context"
	"errors"

	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/stack"
)

// Errors that [errors.Is] finds in those of a [Folder].
var (
	// ErrHeld means that the folder is open already, in this process or another.
	ErrHeld = engine.ErrHeld
	// ErrDamaged means that a file of the folder is missing, or is not as it was written.
	ErrDamaged = engine.ErrDamaged
)

var errNoPath = errors.New("embedded.Folder has no Path; for a database that is lost on exit, use embedded.Memory")

// Folder is a database on disk, the same that `partita serve --data` keeps. One
// process at a time may have it open.
type Folder struct {
	// Path is the folder, which is created if need be.
	Path string
	// PeriodicSync fsyncs every 100 ms rather than before each write returns. A crash
	// may then lose the latest writes.
	PeriodicSync bool
}

// Deploy implements partita.Target.
func (f Folder) Deploy(ctx context.Context, l *layout.Layout) (*stack.Database, error) {
	if f.Path == "" {
		return nil, errNoPath
	}
	options := engine.Options{Dir: f.Path}
	if f.PeriodicSync {
		options.Sync = engine.SyncPeriodic
	}
	return deploy(ctx, options, l)
}

// Backup copies the database, as it is at one moment, to a new or an empty folder,
// which can then be opened as a Folder. This process or another may have the
// database open, and go on writing.
func (f Folder) Backup(ctx context.Context, to string) error {
	if f.Path == "" {
		return errNoPath
	}
	return engine.Backup(ctx, f.Path, to)
}

// Memory is a database that is lost when it is closed. For tests, package
// partitatest has more to offer.
type Memory struct{}

// Deploy implements partita.Target.
func (Memory) Deploy(ctx context.Context, l *layout.Layout) (*stack.Database, error) {
	return deploy(ctx, engine.Options{}, l)
}

func deploy(ctx context.Context, options engine.Options, l *layout.Layout) (*stack.Database, error) {
	e, err := engine.Open(options)
	if err != nil {
		return nil, err
	}
	return stack.Open(ctx, e, stack.Options{Layout: l})
}
