package partitatest

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Failure is a way in which a cluster fails a request. The error comes at once, and a
// driver gets it under Cassandra's code.
type Failure uint8

const (
	// Unavailable fails reads and writes, as when too few replicas are up.
	Unavailable Failure = iota + 1
	// ReadTimeout fails reads.
	ReadTimeout
	// WriteTimeout fails writes, which are not applied.
	WriteTimeout
	// WriteTimeoutApplied gives the same error as WriteTimeout, after applying the
	// write. A client cannot tell the two apart, so test it with both.
	WriteTimeoutApplied
)

// Fault says which requests fail. Changes of schema and reads of the system tables
// never do, so drivers can still connect.
type Fault struct {
	Failure Failure
	// Table, if set, spares the requests that do not name this entity or table.
	Table string
	// After is how many requests to let through first. Each page of a list is one.
	After int
	// Times is how many requests then fail. With zero, all do until the fault is lifted.
	Times int
}

// Inject starts a fault, in process and for drivers, and returns the function that lifts it.
// Where several faults fit a request, the earliest that is due strikes.
func (d *Database) Inject(f Fault) (lift func()) {
	d.t.Helper()
	s := &d.saboteur
	switch {
	case f.Failure < Unavailable || f.Failure > WriteTimeoutApplied || f.After < 0 || f.Times < 0:
		d.t.Fatalf("partitatest: a Fault needs a Failure, and counts that are not negative: %+v", f)
	case f.Table != "" && !hasTable(s.Catalog(), f.Table):
		d.t.Fatalf("partitatest: the fault could never strike, since there is no entity or table %q", f.Table)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	active := &activeFault{Fault: f}
	s.faults = append(s.faults, active)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.faults = slices.DeleteFunc(s.faults, func(other *activeFault) bool { return other == active })
	}
}

func hasTable(c *schema.Catalog, name string) bool {
	for _, keyspace := range c.Keyspaces {
		if keyspace.Tables[name] != nil {
			return true
		}
	}
	return false
}

type activeFault struct {
	Fault
	seen int // requests that it fits
}

func (f *activeFault) fits(s *statement) bool {
	return len(s.tables) > 0 && (f.Table == "" || slices.Contains(s.tables, f.Table)) &&
		(f.Failure == Unavailable || s.reads == (f.Failure == ReadTimeout))
}

// saboteur is a Backend that fails the requests that its faults fit.
type saboteur struct {
	backend.Backend
	mu     sync.Mutex
	faults []*activeFault
}

// statement is a prepared statement with what a fault needs to know of it.
type statement struct {
	backend.Statement
	tables []string // none if it never fails
	reads  bool
}

func (s *saboteur) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	inner, err := s.Backend.Prepare(ctx, keyspace, parsed)
	if err != nil {
		return nil, err
	}
	prepared := &statement{Statement: inner}
	prepared.note(keyspace, parsed.Statement)
	return prepared, nil
}

func (s *statement) note(keyspace string, node syntax.Statement) {
	switch node := node.(type) {
	case *syntax.Batch:
		for _, write := range node.Statements {
			s.note(keyspace, write)
		}
	case *syntax.Select:
		if s.reads = true; !schema.IsSystemKeyspace(cmp.Or(node.From.Keyspace, keyspace)) {
			s.tables = append(s.tables, node.From.Name)
		}
		for _, join := range node.Joins {
			s.tables = append(s.tables, join.Table.Name)
		}
	default:
		if table, ok := query.WrittenTable(node); ok {
			s.tables = append(s.tables, table.Name)
		}
	}
}

// Run takes the requests one at a time, since memory has no commit for them to share.
func (s *saboteur) Run(ctx context.Context, requests []backend.Request) {
	for i := range requests {
		r := &requests[i]
		inner, about := unwrap(*r)
		failure := s.strike(about)
		if failure == WriteTimeoutApplied {
			inner.Sink = nil
		}
		if failure == 0 || failure == WriteTimeoutApplied {
			// The sink reads the columns from its own request, so that is the one to run.
			outer := *r
			*r = inner
			s.Backend.Run(ctx, requests[i:i+1])
			r.Bound, r.Batch, r.Sink = outer.Bound, outer.Batch, outer.Sink
			if failure == 0 || r.Err != nil {
				continue
			}
		}
		r.Result, r.Err = backend.Result{}, failure.err()
	}
}

// unwrap returns a request as the database knows it, and what it is about.
func unwrap(r backend.Request) (backend.Request, *statement) {
	if r.Batch == nil {
		about := r.Statement.(*statement)
		r.Statement = about.Statement
		return r, about
	}
	about := &statement{}
	r.Batch = &backend.Batch{Kind: r.Batch.Kind, Statements: slices.Clone(r.Batch.Statements)}
	for i, bound := range r.Batch.Statements {
		part := bound.Statement.(*statement)
		r.Batch.Statements[i].Statement, about.tables = part.Statement, append(about.tables, part.tables...)
	}
	return r, about
}

// strike counts a request, and returns how it fails, or zero.
func (s *saboteur) strike(about *statement) Failure {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		if !f.fits(about) {
			continue
		}
		if f.seen++; f.seen > f.After && (f.Times == 0 || f.seen-f.After <= f.Times) {
			return f.Failure
		}
	}
	return 0
}

func (f Failure) err() error {
	switch f {
	case Unavailable:
		return diag.Errorf(diag.Unavailable, "Cannot achieve consistency level (injected by partitatest)")
	case ReadTimeout:
		return diag.Errorf(diag.ReadTimeout, "Operation timed out (injected by partitatest)")
	}
	return diag.Errorf(diag.WriteTimeout, "Operation timed out (injected by partitatest)")
}
