// Package store presents a model's entities as tables, over a database that
// holds the tables designed for them.
//
// A write reads the entity's row from its source table, works out the new row,
// and checks the rules. The source row carries all that its copies need, so the
// rows that must change in every other table follow from the old and the new
// row alone (change.go). Those are committed together, and with them the rows of
// any children that copy what changed (commit.go).
//
// A read follows a layout.Plan. One that maps onto a single slice of a single
// table is handed straight down (direct.go). Otherwise each partition becomes a
// stream, the streams are merged in order, and rows are pushed on through
// fetches and filters to the output, which groups, sorts, limits and pages.
//
// The store reaches the database only through prepared CQL statements.
package store

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// Store is a backend.Backend that adds entities to another's plain tables.
type Store struct {
	inner     backend.Local
	options   Options
	keyspaces map[string]*keyspace // those that hold a model
	catalog   atomic.Pointer[overlay]
}

// overlay is the catalog that clients see, and the one it was made from.
type overlay struct{ inner, outer *schema.Catalog }

// Options adjust a store. The zero value is right for most.
type Options struct {
	// Clock, if set, tells the time in place of the machine's clock.
	Clock func() time.Time
}

// Open returns a store for every design that the database holds. It first
// deploys l, unless that is nil; if l's keyspace already has a design, those
// tables stay and must answer l's model. Closing the store closes the database.
func Open(ctx context.Context, inner backend.Local, l *layout.Layout, o Options) (*Store, error) {
	if o.Clock == nil {
		o.Clock = time.Now
	}
	s := &Store{inner: inner, options: o, keyspaces: map[string]*keyspace{}}
	if l != nil {
		if err := s.open(ctx, l.Model.Keyspace, l); err != nil {
			return nil, err
		}
	}
	for name, k := range inner.Catalog().Keyspaces {
		if k.Tables[layout.DesignTable] != nil && s.keyspaces[name] == nil {
			if err := s.open(ctx, name, nil); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, name string, l *layout.Layout) error {
	k := &keyspace{inner: s.inner, options: s.options, name: name}
	if err := k.deploy(ctx, l); err != nil || k.layout == nil {
		return err
	}
	s.keyspaces[name] = k
	return k.prepareEntities(ctx)
}

// Layouts returns the designs in use, in the order of their keyspaces' names.
func (s *Store) Layouts() []*layout.Layout {
	var layouts []*layout.Layout
	for _, name := range slices.Sorted(maps.Keys(s.keyspaces)) {
		layouts = append(layouts, s.keyspaces[name].layout)
	}
	return layouts
}

// Catalog returns the database's schema, with a table for each entity.
func (s *Store) Catalog() *schema.Catalog {
	inner := s.inner.Catalog()
	if o := s.catalog.Load(); o != nil && o.inner == inner {
		return o.outer
	}
	outer := *inner
	outer.Keyspaces = maps.Clone(inner.Keyspaces)
	for name, k := range s.keyspaces {
		shown := *inner.Keyspaces[name]
		shown.Tables = maps.Clone(shown.Tables)
		for _, e := range k.entities {
			shown.Tables[e.Name] = e.Table
		}
		outer.Keyspaces[name] = &shown
	}
	s.catalog.Store(&overlay{inner, &outer})
	return &outer
}

// Watch implements backend.Backend.
func (s *Store) Watch(notify func(schema.Change)) (stop func()) { return s.inner.Watch(notify) }

// Close closes the database.
func (s *Store) Close() error { return s.inner.Close() }

// statement is a prepared statement that the store runs itself. Any other is
// the database's own.
type statement interface {
	backend.Statement
	run(ctx context.Context, session backend.Session, r *backend.Request) error
}

// signature is embedded in each statement.
type signature struct{ signature backend.Signature }

// Signature implements backend.Statement.
func (s *signature) Signature() *backend.Signature { return &s.signature }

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
		return s.inner.Prepare(ctx, keyspace, parsed)
	}
	switch parsed.Statement.(type) {
	case *syntax.Select:
		return prepareSelect(ctx, e.home, parsed)
	case *syntax.Truncate:
		return prepareTruncate(ctx, e)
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
	return s.keyspaces[keyspace]
}

// Run implements backend.Runner. All the requests share one session.
func (s *Store) Run(ctx context.Context, requests []backend.Request) {
	n := plainPrefix(requests)
	if n == len(requests) {
		s.inner.Run(ctx, requests)
		return
	}
	session := s.inner.Begin()
	for rest := requests; len(rest) > 0; n = plainPrefix(rest) {
		if n > 0 {
			session.Run(ctx, rest[:n])
		} else {
			run(ctx, session, &rest[0])
		}
		rest = rest[max(n, 1):]
	}
	if err := session.End(); err != nil {
		for i := range requests {
			requests[i].Result, requests[i].Err = backend.Result{}, err
		}
	}
}

// plainPrefix counts the leading requests that concern no entity.
func plainPrefix(requests []backend.Request) int {
	for i := range requests {
		if r := &requests[i]; isOurs(r.Bound) || r.Batch != nil && slices.ContainsFunc(r.Batch.Statements, isOurs) {
			return i
		}
	}
	return len(requests)
}

func isOurs(b backend.Bound) bool {
	_, ours := b.Statement.(statement)
	return ours
}

func run(ctx context.Context, session backend.Session, r *backend.Request) {
	defer func() {
		if problem := recover(); problem != nil {
			slog.Error("a request met a bug in the store", "panic", problem, "stack", string(debug.Stack()))
			r.Err = fmt.Errorf("a bug in Partita stopped this request: %v", problem)
		}
		if r.Err != nil {
			r.Result = backend.Result{}
		}
	}()
	r.Result = backend.Result{}
	if r.Batch != nil {
		r.Err = runBatch(ctx, session, r, r.Batch)
	} else if r.Err = r.Check(); r.Err == nil {
		r.Err = r.Statement.(statement).run(ctx, session, r)
	}
}

// send gives a request's sink one row.
func send(r *backend.Request, values [][]byte) error {
	if r.Sink == nil {
		return nil
	}
	return r.Sink.Row(values)
}
