// Package stack puts together the layers that every client sees: sign-in if there
// is any, over the system keyspaces, over the store, over the embedded engine or a
// cluster.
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
	SignIn SignIn
}

// Database is a target with the layers over it.
type Database struct {
	// Backend is for this process, which may do all that the target lets it.
	backend.Backend
	// ForClients is what a server is given. It is a backend.Guarded if they must sign in.
	ForClients backend.Backend
	Store      *store.Store
	// Target is the embedded engine or the cluster, with no layer over it.
	Target backend.Backend
	// The levels for a client in this process, which has no driver to choose them.
	// Such a read sees every such write.
	Reads, Writes backend.Consistency
}

// Open takes the target over: closing the Database closes it, and so does a
// failure here.
func Open(ctx context.Context, target backend.Backend, o Options) (*Database, error) {
	roles, err := o.SignIn.rolesOf(target)
	if err != nil {
		return nil, errors.Join(err, target.Close())
	}
	if roles != nil {
		o.Node.Roles = roles.Rows
	}
	s, err := store.Open(ctx, target, o.Layout, o.Store)
	if err != nil {
		return nil, errors.Join(err, target.Close())
	}
	d := &Database{Backend: system.Wrap(s, o.Node), Store: s, Target: target, Reads: backend.LocalQuorum}
	if d.Writes = cmp.Or(o.Store.Consistency, backend.LocalQuorum); d.Writes == backend.Quorum {
		d.Reads = backend.Quorum
	}
	if err := d.guard(target, roles, o.SignIn); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return d, nil
}
