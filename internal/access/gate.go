// Package access decides who may sign in, and what each role may then do.
//
// On the embedded database, Roles holds the roles, and a Gate stands before every
// other layer. The Gate works out what a statement needs when it is prepared, and
// tests that against the caller's rights each time that it runs. So it does not
// matter who prepared a statement, and a REVOKE holds from its reply on.
//
// The roles are one immutable roster, which a change replaces once it is durable.
// A role's rights are worked out once for each roster, and a statement remembers
// the last rights that sufficed, so the usual check compares two pointers.
//
// A cluster has roles of its own. There a Delegate signs each client in to the
// cluster, and leaves every judgement to it.
package access

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// Gate is a backend.Guarded that holds each request to its caller's rights.
type Gate struct {
	backend.Backend
	roles   *Roles
	designs func() []*layout.Layout
}

// NewGate guards b, which runs the given designs. It forgets the grants on
// whatever b no longer holds.
func NewGate(b backend.Backend, roles *Roles, designs func() []*layout.Layout) (*Gate, error) {
	g := &Gate{b, roles, designs}
	return g, roles.change(func(d *draft) error {
		d.forgetMissing(g.objects())
		return nil
	})
}

// Owner returns the database as the process that opened it uses it: as a
// superuser, since it could as well read and write the files.
func (g *Gate) Owner() backend.Backend { return owned{g.Backend, g} }

type owned struct {
	backend.Backend
	gate *Gate
}

func (o owned) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	return o.gate.Prepare(owner.Attach(ctx), keyspace, parsed)
}

func (o owned) Run(ctx context.Context, requests []backend.Request) {
	o.gate.Run(owner.Attach(ctx), requests)
}

// statement is one that a Gate has prepared.
type statement struct {
	inner    backend.Statement // nil for a syntax.Access
	needs    []need
	sufficed atomic.Pointer[rights]
	// alone, if set, runs the statement, and judges it under the lock on changes.
	alone func(context.Context, *backend.Request) error
}

var noMarkers backend.Signature

func (s *statement) Signature() *backend.Signature {
	if s.inner == nil {
		return &noMarkers
	}
	return s.inner.Signature()
}

// Prepare implements backend.Backend. As in Cassandra, it needs no permission.
func (g *Gate) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	rights, err := g.roles.current.Load().rightsIn(ctx)
	if err != nil {
		return nil, err
	}
	if node, ok := parsed.Statement.(syntax.Access); ok {
		return &statement{alone: func(ctx context.Context, r *backend.Request) error {
			return diag.Locate(g.manage(ctx, keyspace, node, r), node)
		}}, nil
	}
	inner, err := g.Backend.Prepare(ctx, keyspace, parsed)
	if _, truncates := parsed.Statement.(*syntax.Truncate); truncates && err != nil {
		// Cassandra asks for the permission before it looks for this statement's table.
		needs, unnamed := g.objects().needsOf(keyspace, parsed.Statement)
		return nil, cmp.Or(unnamed, rights.demand(needs...), err)
	} else if err != nil {
		return nil, err
	}
	if ddl, ok := parsed.Statement.(syntax.DDL); ok {
		return &statement{inner: inner, alone: func(ctx context.Context, r *backend.Request) error {
			return g.changeSchema(ctx, keyspace, ddl, inner, r)
		}}, nil
	}
	needs, err := g.objects().needsOf(keyspace, parsed.Statement)
	if err != nil {
		return nil, err
	}
	return &statement{inner: inner, needs: needs}, nil
}

// Run hands each unbroken run of allowed requests to the database whole, so that
// they still share a commit.
func (g *Gate) Run(ctx context.Context, requests []backend.Request) {
	for len(requests) > 0 {
		rights, err := g.roles.current.Load().rightsIn(ctx)
		var alone *statement
		n := 0
		for ; err == nil && n < len(requests); n++ {
			if alone, err = judge(rights, &requests[n]); alone != nil || err != nil {
				break
			}
		}
		if n > 0 {
			g.pass(ctx, requests[:n])
			hideValues(rights, requests[:n])
		}
		if n == len(requests) {
			return
		}
		r := &requests[n]
		if r.Result, r.Err = (backend.Result{}), err; err == nil {
			r.Err = alone.alone(ctx, r)
		}
		requests = requests[n+1:]
	}
}

// judge refuses a request, or returns its statement if that runs alone.
func judge(rights *rights, r *backend.Request) (alone *statement, err error) {
	for bound := range boundIn(r) {
		switch s, ok := bound.Statement.(*statement); {
		case !ok:
			return nil, errors.New("the statement was prepared by another backend")
		case s.alone != nil && r.Batch != nil:
			return nil, backend.ErrNotInBatch()
		case s.alone != nil:
			return s, bound.Check()
		case s.sufficed.Load() != rights:
			if err := rights.demand(s.needs...); err != nil {
				return nil, err
			}
			s.sufficed.Store(rights)
		}
	}
	return nil, nil
}

func boundIn(r *backend.Request) iter.Seq[*backend.Bound] {
	return func(yield func(*backend.Bound) bool) {
		if r.Batch == nil {
			yield(&r.Bound)
			return
		}
		for i := range r.Batch.Statements {
			if !yield(&r.Batch.Statements[i]) {
				return
			}
		}
	}
}

// swap is a statement that stands aside while its request runs.
type swap struct {
	at    *backend.Bound
	outer *statement
}

var swapLists = sync.Pool{New: func() any { return new([]swap) }}

// pass runs requests with the database's own statements in place of the Gate's.
// It cannot copy them, since a sink may look at its request.
func (g *Gate) pass(ctx context.Context, requests []backend.Request) {
	swaps := swapLists.Get().(*[]swap)
	defer func() {
		for _, s := range *swaps {
			s.at.Statement = s.outer
		}
		clear(*swaps)
		*swaps = (*swaps)[:0]
		swapLists.Put(swaps)
	}()
	for i := range requests {
		for bound := range boundIn(&requests[i]) {
			if s, ok := bound.Statement.(*statement); ok { // unless two requests share a batch
				*swaps, bound.Statement = append(*swaps, swap{bound, s}), s.inner
			}
		}
	}
	g.Backend.Run(ctx, requests)
}

// hideValues rewords a refusal under a UNIQUE rule for a role that may not read,
// since it quotes the rule's values, and some of those may be stored ones.
func hideValues(rights *rights, requests []backend.Request) {
	for i := range requests {
		if r := &requests[i]; errors.Is(r.Err, diag.ErrNotUnique) && !rights.mayRead(r) {
			r.Err = &diag.Error{Code: diag.Invalid, Message: "another row already has the values of a UNIQUE rule", Cause: diag.ErrNotUnique}
		}
	}
}

// mayRead reports whether the role may read every table that a request uses.
func (r *rights) mayRead(request *backend.Request) bool {
	for bound := range boundIn(request) {
		for _, n := range bound.Statement.(*statement).needs {
			if !r.has(syntax.MaySelect, n.on) {
				return false
			}
		}
	}
	return true
}

// changeSchema runs DDL, with no other DDL and no change of roles beside it. What
// it creates is granted to its caller, and the grants on what it drops are revoked.
func (g *Gate) changeSchema(ctx context.Context, keyspace string, ddl syntax.DDL, inner backend.Statement, r *backend.Request) error {
	g.roles.changing.Lock()
	defer g.roles.changing.Unlock()
	var by *rights
	err := g.roles.changeLocked(func(d *draft) (err error) {
		objects := g.objects()
		d.forgetMissing(objects) // in case that failed after the last DROP
		if by, err = d.before.rightsIn(ctx); err != nil {
			return err
		}
		needs, err := objects.needsOf(keyspace, ddl)
		if err != nil {
			return err
		}
		return by.demand(needs...)
	})
	if err != nil {
		return diag.Locate(err, ddl)
	}
	one := []backend.Request{*r}
	one[0].Statement = inner
	g.Backend.Run(ctx, one)
	if r.Result = one[0].Result; one[0].Err != nil || r.Result.Kind != backend.SchemaChanged {
		return one[0].Err
	}
	return g.roles.changeLocked(func(d *draft) error {
		d.forgetMissing(g.objects())
		d.reward(by, createdBy(r.Result.Change)...)
		return nil
	})
}
