package store

import (
	"context"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// batch is a prepared BEGIN BATCH that writes to some entity.
type batch struct {
	signature
	kind       syntax.BatchKind
	statements []backend.Statement
}

func (s *Store) prepareBatch(ctx context.Context, keyspace string, parsed *syntax.Parsed, stmt *syntax.Batch) (backend.Statement, error) {
	plain := true
	for _, part := range stmt.Statements {
		e, err := s.target(keyspace, part)
		if err != nil {
			return nil, err
		}
		plain = plain && e == nil
	}
	switch {
	case plain:
		return s.inner.Prepare(ctx, keyspace, parsed)
	case stmt.Using.TTL != nil:
		return nil, diag.Invalidf("Global TTL on the BATCH statement is not supported.").At(stmt.Using.TTL)
	case stmt.Using.Timestamp != nil:
		return nil, diag.Invalidf("a batch that writes to an entity cannot have USING TIMESTAMP").At(stmt.Using.Timestamp).
			Hintf("Partita chooses the timestamps that keep a row's copies in step.")
	}
	b := &batch{kind: stmt.Kind}
	for _, part := range stmt.Statements {
		// Parsed alone, a statement numbers its markers from zero.
		alone, err := syntax.Parse(parsed.Source[part.Pos().Start:part.Pos().End])
		var prepared backend.Statement
		if err == nil {
			prepared, err = s.Prepare(ctx, keyspace, alone)
		}
		if err != nil {
			return nil, diag.Locate(unplaced(err), part)
		}
		b.statements, b.described.Params = append(b.statements, prepared), append(b.described.Params, prepared.Signature().Params...)
	}
	return b, nil
}

func (b *batch) run(ctx context.Context, runner backend.Runner, r *backend.Request) error {
	bound, values := &backend.Batch{Kind: b.kind, Statements: make([]backend.Bound, len(b.statements))}, r.Values
	for i, stmt := range b.statements {
		n := len(stmt.Signature().Params)
		bound.Statements[i], values = backend.Bound{Statement: stmt, Values: values[:n]}, values[n:]
	}
	return runBatch(ctx, runner, r, bound)
}

// runBatch commits a batch's writes to entities, in order, and then its writes to
// plain tables.
func runBatch(ctx context.Context, runner backend.Runner, r *backend.Request, b *backend.Batch) (err error) {
	var writes []boundWrite
	plain, conditional := &backend.Batch{Kind: b.Kind}, false
	for _, part := range b.Statements {
		if err := part.Check(); err != nil {
			return err
		}
		switch stmt := part.Statement.(type) {
		case *write:
			if writes, err = stmt.appendBound(writes, part.Values); err != nil {
				return err
			}
			conditional = conditional || stmt.conditional()
		case plainConditional:
			plain.Statements, conditional = append(plain.Statements, backend.Bound{Statement: stmt.Statement, Values: part.Values}), true
		case statement:
			return backend.ErrNotInBatch()
		default:
			plain.Statements = append(plain.Statements, part)
		}
	}
	rest := *r
	rest.Bound, rest.Batch = backend.Bound{}, plain
	switch {
	case len(writes) == 0:
		return forward(ctx, runner, r, rest)
	case b.Kind == syntax.CounterBatch:
		return diag.Invalidf("Cannot include non-counter statement in a counter batch")
	case conditional && len(plain.Statements) > 0:
		return errConditionsSpanTables()
	}
	t := writes[0].entity.home.newTxn(ctx, runner)
	defer t.release()
	t.writes = writes
	also := &rest
	if len(plain.Statements) == 0 {
		also = nil
	}
	out, err := t.apply(r, also)
	if err != nil {
		return err
	}
	return out.report(r, writes, true)
}

// plainConditional is a conditional write to a plain table. It is told apart so
// that a batch which mixes it with entities can be refused before it begins.
type plainConditional struct{ backend.Statement }

func (s *Store) preparePlain(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	stmt, err := s.inner.Prepare(ctx, keyspace, parsed)
	if err == nil && syntax.ConditionsOf(parsed.Statement).Any() && len(s.keyspaces) > 0 {
		stmt = plainConditional{stmt}
	}
	return stmt, err
}

func (p plainConditional) run(ctx context.Context, runner backend.Runner, r *backend.Request) error {
	unwrapped := *r
	unwrapped.Statement = p.Statement
	return forward(ctx, runner, r, unwrapped)
}

// forward runs one request in place of another.
func forward(ctx context.Context, runner backend.Runner, r *backend.Request, instead backend.Request) error {
	requests, rows := []backend.Request{instead}, &backend.Table{}
	requests[0].Sink = rows
	runner.Run(ctx, requests)
	return deliver(r, &requests[0], rows)
}
