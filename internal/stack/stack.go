// Package stack puts together the layers that every client sees: the system
// keyspaces, over the store, over the embedded engine or a cluster.
package stack

import (
	"cmp"
	"context"
	"errors"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/store"
)

// Options are the settings of the layers. The zero value will do.
type Options struct {
	// Layout is deployed first. The designs that the target already holds are
	// opened with or without it.
	Layout *layout.Layout
	Store  store.Options
	Node   system.Node
}

// Database is a target with the layers over it.
type Database struct {
	backend.Backend
	Store *store.Store
	// The levels for a client in this process, which has no driver to choose them.
	// Such a read sees every such write.
	Reads, Writes backend.Consistency
}

// Open takes the target over: closing the Database closes it, and so does a
// failure here.
func Open(ctx context.Context, target backend.Backend, o Options) (*Database, error) {
	s, err := store.Open(ctx, target, o.Layout, o.Store)
	if err != nil {
		return nil, errors.Join(err, target.Close())
	}
	d := &Database{Backend: system.Wrap(s, o.Node), Store: s, Reads: backend.LocalQuorum}
	if d.Writes = cmp.Or(o.Store.Consistency, backend.LocalQuorum); d.Writes == backend.Quorum {
		d.Reads = backend.Quorum
	}
	return d, nil
}
