package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/stack"
	"github.com/partita-db/partita/internal/store"
	"github.com/partita-db/partita/internal/transfer"
)

// This file opens a target for the commands that work on what it already holds.

// mustExist keeps a misspelt folder from being created, and found empty.
func (t *target) mustExist() error {
	if _, err := os.Stat(t.data); !t.memory && !t.cluster.chosen() && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no data folder %s: name the database with --data or --cluster", t.data)
	}
	return nil
}

// onDeployed makes a command of work on the design that its model's keyspace has.
// It deploys nothing.
func (t *target) onDeployed(work func(*cobra.Command, *model.Model, *store.Store) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if f, ok := cmd.Context().Value(forwardedKey{}).(forwarded); ok {
			m, err := compileFile(cmd, diag.File{Name: args[0], Text: f.model})
			if err != nil {
				return err
			}
			return work(cmd, m, f.store)
		}
		m, err := compileModel(cmd, args[0])
		if err != nil {
			return err
		}
		if err := t.mustExist(); err != nil {
			return err
		}
		defer catchSignals(cmd)()
		if held, err := t.server(cmd.Context(), nil); err != nil {
			return err
		} else if held != nil {
			return forward(cmd, held, args[0], m)
		}
		b, err := t.openBackend(cmd.Context())
		if err != nil {
			return err
		}
		s, err := store.OpenKeyspace(cmd.Context(), b, m.Keyspace, t.cluster.storeOptions())
		if err != nil {
			return errors.Join(err, b.Close())
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		return work(cmd, m, s)
	}
}

// openTable opens the target with any model that args name, and finds a table in it.
func (t *target) openTable(cmd *cobra.Command, args []string, name string) (*transfer.Table, io.Closer, error) {
	m, err := optionalModel(cmd, args)
	if err != nil {
		return nil, nil, err
	}
	keyspace := ""
	if m != nil {
		keyspace = m.Keyspace
	} else if err := t.mustExist(); err != nil {
		return nil, nil, fmt.Errorf("%w, or give a model", err)
	}
	switch {
	case os.Getenv("GOGC") != "":
	case t.cluster.chosen():
		// With only a few megabytes live, collecting would take much of the time.
		debug.SetGCPercent(400)
	default:
		// The heap is mostly the engine's cache, which garbage should not double.
		debug.SetGCPercent(15)
	}
	db, layouts, err := t.openOrReach(cmd.Context(), m)
	if err != nil {
		return nil, nil, err
	}
	table, err := transfer.Find(db, layouts, t.cluster.chosen(), keyspace, name)
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return table, db, nil
}

// openOrReach returns the target and its designs. If serve holds it, the database
// has no Store.
func (t *target) openOrReach(ctx context.Context, m *model.Model) (*stack.Database, []*layout.Layout, error) {
	if held, err := t.server(ctx, m); err != nil {
		return nil, nil, err
	} else if held != nil {
		return &stack.Database{Backend: held, Reads: backend.LocalQuorum, Writes: backend.LocalQuorum}, held.Layouts, nil
	}
	db, err := t.open(ctx, m, system.Node{})
	if err != nil {
		return nil, nil, err
	}
	return db, db.Store.Layouts(), nil
}
