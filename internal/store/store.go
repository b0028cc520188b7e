// Package store presents a model's entities as tables, over a database that
// holds the tables designed for them.
//
// A write reads the entity's row from its source table, works out the new row,
// and checks the rules. The source row carries all that its copies need, so the
// rows that must change in every other table follow from the old and the new
// row alone (change.go). On a local database those are committed as one, with the
// rows of any children that copy what changed (local.go). On a cluster they are
// committed by a protocol that survives races and killed processes (cluster.go).
//
// A read follows a layout.Plan. One that maps onto a single slice of a single
// table is handed straight down (direct.go). Otherwise each partition becomes a
// stream, the streams are merged in order, and rows are pushed on through
// fetches and filters to the output, which groups, sorts, limits and pages.
//
// A migration replaces a keyspace's design while it is in use (migrate.go), and a
// process that misses that is kept from writing by the old one (generation.go).
//
// The store reaches the database only through prepared CQL statements.
package store

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// Store is a backend.Backend that adds entities to another's plain tables.
type Store struct {
	inner     backend.Backend
	local     bool
	options   Options
	keyspaces map[string]*deployment // those that hold a model
	catalog   atomic.Pointer[overlay]
	swaps     atomic.Int64 // how often a design has been replaced
	watchers  schema.Watchers
	sweeper   sweeper

	background sync.WaitGroup
	running    context.Context // of the sweeper and the leases, until Close
	stop       context.CancelFunc
}

// overlay is the catalog that clients see, and what it was made from.
type overlay struct {
	inner, outer *schema.Catalog
	swaps        int64
}

// Open returns a store for the designs that a database holds. It first deploys l,
// unless that is nil; if l's keyspace already has a design, those tables stay and
// must answer l's model. Closing the store closes the database.
//
// Writes are atomic on a backend.Local. Any other database is taken to be a
// cluster, which other processes may be writing too. A cluster may also serve
// other applications, so there the store opens l's design alone, if it is given.
func Open(ctx context.Context, inner backend.Backend, l *layout.Layout, o Options) (*Store, error) {
	return openStore(ctx, inner, o, func(s *Store) error {
		if l != nil {
			if err := s.open(ctx, l.Model.Keyspace, l); err != nil || !s.local {
				return err
			}
		}
		return s.openStored(ctx)
	})
}

// OpenKeyspace is like Open, but opens only the design that one keyspace already
// has, if it has any.
func OpenKeyspace(ctx context.Context, inner backend.Backend, name string, o Options) (*Store, error) {
	return openStore(ctx, inner, o, func(s *Store) error { return s.open(ctx, name, nil) })
}

func openStore(ctx context.Context, inner backend.Backend, o Options, openDesigns func(*Store) error) (*Store, error) {
	if err := o.complete(); err != nil {
		return nil, err
	}
	s := &Store{inner: inner, options: o, keyspaces: map[string]*deployment{}}
	_, s.local = inner.(backend.Local)
	if err := openDesigns(s); err != nil {
		return nil, err
	}
	s.running, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if !s.local && o.SweepInterval > 0 && len(s.keyspaces) > 0 {
		s.sweeper.store = s
		s.background.Go(func() { s.sweeper.run(s.running) })
		s.background.Go(func() { s.sweeper.watch(s.running) })
	}
	for _, d := range s.keyspaces {
		if d.isShared() {
			d.everyPoll(d.follow, d.resign)
			d.everyPoll(d.withdrawFinished, d.withdrawFinished)
		}
	}
	return s, nil
}

// openStored opens the designs that nobody asked for by name.
func (s *Store) openStored(ctx context.Context) error {
	for name, k := range s.inner.Catalog().Keyspaces {
		if !hasDesign(k, s.local) || s.keyspaces[name] != nil {
			continue
		}
		if err := s.open(ctx, name, nil); err != nil && (s.local || ctx.Err() != nil) {
			return err
		} else if err != nil {
			slog.Warn("the design of a keyspace could not be opened, so its entities are not served", "keyspace", name, "error", err)
		}
	}
	return nil
}

// hasDesign reports whether a keyspace has a design for a store to open. To a
// local one, what a client deployed there by taking it for a cluster is only
// plain tables.
func hasDesign(k *schema.Keyspace, local bool) bool {
	t := k.Tables[layout.DesignTable]
	return t != nil && t.Column("name") != nil && t.Column("value") != nil && (!local || k.Tables[layout.TurnsTable] == nil)
}

func (s *Store) open(ctx context.Context, name string, l *layout.Layout) error {
	d := &deployment{store: s, name: name, wanted: l, process: types.NewUUID()}
	k := d.newKeyspace()
	if err := k.deploy(ctx, l); err != nil || k.layout == nil {
		return err
	}
	if err := k.prepareDesign(ctx); err != nil {
		return err
	}
	d.current.Store(k)
	s.keyspaces[name] = d
	return nil
}

// Layouts returns the designs in use, in the order of their keyspaces' names.
func (s *Store) Layouts() []*layout.Layout {
	var layouts []*layout.Layout
	for _, name := range slices.Sorted(maps.Keys(s.keyspaces)) {
		layouts = append(layouts, s.keyspaces[name].current.Load().reads.layout)
	}
	return layouts
}

// Catalog returns the database's schema, with a table for each entity.
func (s *Store) Catalog() *schema.Catalog {
	inner, swaps := s.inner.Catalog(), s.swaps.Load()
	if o := s.catalog.Load(); o != nil && o.inner == inner && o.swaps == swaps {
		return o.outer
	}
	outer := *inner
	outer.Keyspaces = maps.Clone(inner.Keyspaces)
	for name, d := range s.keyspaces {
		if inner.Keyspaces[name] == nil {
			continue // another client of the cluster dropped it
		}
		shown := *inner.Keyspaces[name]
		shown.Tables = maps.Clone(shown.Tables)
		for _, e := range d.current.Load().reads.entities {
			shown.Tables[e.Name] = e.Table
		}
		outer.Keyspaces[name] = &shown
	}
	s.catalog.Store(&overlay{inner, &outer, swaps})
	return &outer
}

// Watch implements backend.Backend.
func (s *Store) Watch(notify func(schema.Change)) (stop func()) {
	stopTables, stopEntities := s.inner.Watch(notify), s.watchers.Watch(notify)
	return func() {
		stopTables()
		stopEntities()
	}
}

// Close closes the database.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	return s.inner.Close()
}

// statement is a prepared statement that the store runs itself. Any other is
// the database's own.
type statement interface {
	backend.Statement
	run(ctx context.Context, runner backend.Runner, r *backend.Request) error
}

// signature is embedded in each statement.
type signature struct{ described backend.Signature }

// Signature implements backend.Statement.
func (s *signature) Signature() *backend.Signature { return &s.described }

// Prepare implements backend.Backend.
func (s *Store) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	switch stmt := parsed.Statement.(type) {
	case *syntax.Batch:
		return s.prepareBatch(ctx, keyspace, parsed, stmt)
	case syntax.DDL:
		return s.prepareDDL(ctx, keyspace, parsed, stmt)
	}
	e, err := s.target(keyspace, parsed.Statement)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return s.preparePlain(ctx, keyspace, parsed)
	}
	switch parsed.Statement.(type) {
	case *syntax.Select:
		return prepareSelect(ctx, e.home.reads, parsed)
	case *syntax.Truncate:
		return &truncate{entity: e}, nil
	}
	return prepareWrite(e, parsed)
}

// target returns the entity that a statement reads or writes, or nil if it is
// for the database. It refuses a write to a designed table.
func (s *Store) target(keyspace string, stmt syntax.Statement) (*entity, error) {
	name, writes := query.WrittenTable(stmt)
	switch stmt := stmt.(type) {
	case *syntax.Select:
		name = stmt.From
	case *syntax.Truncate:
		name, writes = stmt.Table, true
	}
	k := s.home(keyspace, name)
	if k == nil || name.Name == "" {
		return nil, nil
	}
	if e := k.entities[name.Name]; e != nil {
		return e, nil
	}
	if writes && k.owns(name.Name) {
		return nil, k.readOnly(name)
	}
	_, err := s.Catalog().Table(keyspace, name) // unlike the database, this can suggest an entity
	return nil, err
}

// home returns the model's keyspace that a name is in, or nil.
func (s *Store) home(keyspace string, name syntax.QualifiedName) *keyspace {
	if name.Keyspace != "" {
		keyspace = name.Keyspace
	}
	if d := s.keyspaces[keyspace]; d != nil {
		return d.current.Load()
	}
	return nil
}
