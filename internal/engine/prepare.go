package engine

import (
	"context"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/read"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

type selectStatement struct {
	*read.Statement
	loader *loader
}

// writeStatement is a batch, or a single write as a batch of one.
type writeStatement struct {
	signature backend.Signature
	batch     query.Batch
	single    bool
}

// schemaStatement is DDL or TRUNCATE, which is checked when it runs.
type schemaStatement struct {
	signature backend.Signature
	keyspace  string
	node      syntax.Statement
}

func (s *writeStatement) Signature() *backend.Signature  { return &s.signature }
func (s *schemaStatement) Signature() *backend.Signature { return &s.signature }

// Prepare implements backend.Backend. USE and DESCRIBE are for package system.
func (e *Engine) Prepare(_ context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	if parsed.NotCQL != nil {
		return nil, parsed.NotCQL
	}
	switch stmt := parsed.Statement.(type) {
	case *syntax.Select:
		prepared, err := read.Prepare(e.Catalog(), keyspace, parsed)
		if err != nil {
			return nil, err
		}
		plan := prepared.Plan()
		return &selectStatement{prepared, newLoader(plan.Table, plan.Reads, plan.Selection.Stamped)}, nil
	case *syntax.Insert, *syntax.Update, *syntax.Delete, *syntax.Batch:
		return prepareWrite(e.Catalog(), keyspace, parsed)
	case syntax.DDL:
		if err := schema.Check(stmt); err != nil {
			return nil, err
		}
		return &schemaStatement{keyspace: keyspace, node: stmt}, nil
	case *syntax.Truncate:
		if _, err := e.Catalog().Table(keyspace, stmt.Table); err != nil {
			return nil, err
		}
		return &schemaStatement{keyspace: keyspace, node: stmt}, nil
	case syntax.Access:
		return nil, syntax.RefuseAnonymous(stmt)
	case *syntax.Unsupported:
		if stmt.Subject == nil {
			return nil, stmt.Err()
		}
		if err := schema.CheckAbsent(keyspace, stmt); err != nil {
			return nil, err
		}
		return &writeStatement{}, nil // an empty batch
	}
	return nil, diag.Invalidf("this statement needs a connection; it cannot be run on the database itself").At(parsed.Statement)
}

func prepareWrite(catalog *schema.Catalog, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	scope := eval.NewScope(catalog, keyspace, len(parsed.Markers))
	batch, err := query.NewBatch(scope, catalog, keyspace, parsed.Statement)
	if err != nil {
		return nil, err
	}
	clauses := make([]*query.Where, len(batch.Writes))
	for i, w := range batch.Writes {
		clauses[i] = w.Where
	}
	_, isBatch := parsed.Statement.(*syntax.Batch)
	signature := backend.Signature{Params: scope.Params(), PartitionKey: query.KeyMarkers(clauses...)}
	return &writeStatement{signature, *batch, !isBatch}, nil
}
