package store

import (
	"context"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// batch is a prepared BEGIN BATCH that writes to some entity. Each of its
// statements takes the values of the whole.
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
	b, params := &batch{kind: stmt.Kind}, make([]schema.ColumnSpec, len(parsed.Markers))
	for _, part := range stmt.Statements {
		one := *parsed
		one.Statement = part
		prepared, err := s.Prepare(ctx, keyspace, &one)
		if err != nil {
			return nil, err
		}
		for i, param := range prepared.Signature().Params {
			if param.Type != nil {
				params[i] = param
			}
		}
		b.statements = append(b.statements, prepared)
	}
	b.signature.signature.Params = params
	return b, nil
}

func (b *batch) run(ctx context.Context, session backend.Session, r *backend.Request) error {
	bound := &backend.Batch{Kind: b.kind, Statements: make([]backend.Bound, len(b.statements))}
	for i, stmt := range b.statements {
		bound.Statements[i] = backend.Bound{Statement: stmt, Values: r.Values}
	}
	return runBatch(ctx, session, r, bound)
}

// runBatch commits a batch's writes to entities, in order, together with its
// writes to plain tables.
func runBatch(ctx context.Context, session backend.Session, r *backend.Request, b *backend.Batch) error {
	if b.Kind == syntax.CounterBatch {
		return diag.Invalidf("Cannot include non-counter statement in a counter batch")
	}
	t := newTxn(ctx, session)
	defer t.release()
	plain := &backend.Batch{Kind: b.Kind}
	for _, part := range b.Statements {
		if err := part.Check(); err != nil {
			return err
		}
		switch stmt := part.Statement.(type) {
		case *write:
			t.writes = append(t.writes, boundWrite{write: stmt, env: eval.Env{Values: part.Values}})
		case statement:
			return backend.ErrNotInBatch()
		default:
			plain.Statements = append(plain.Statements, part)
		}
	}
	var out outcome
	err := t.atomically(t.writes[0].entity.home, r, func() (err error) {
		if out, err = t.apply(); err != nil || len(plain.Statements) == 0 {
			return err
		}
		requests := []backend.Request{{Batch: plain, Consistency: r.Consistency, Timestamp: r.Timestamp, NowSeconds: r.NowSeconds}}
		session.Run(ctx, requests)
		if out.conditional || requests[0].Result.Kind == backend.Rows {
			return errConditionsSpanTables()
		}
		return requests[0].Err
	})
	if err != nil {
		return err
	}
	return out.report(r, t.writes, true)
}
