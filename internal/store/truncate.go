package store

import (
	"context"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// truncate is a prepared TRUNCATE of an entity.
type truncate struct {
	signature
	entity *entity
	tables []backend.Statement
	// children selects, for each of the entity's children, the keys of all that
	// are linked to any parent.
	children []backend.Statement
}

func prepareTruncate(ctx context.Context, e *entity) (backend.Statement, error) {
	s := &truncate{entity: e}
	for _, t := range e.tables {
		stmt, err := e.home.prepare(ctx, "TRUNCATE "+syntax.QuoteName(t.Name))
		if err != nil {
			return nil, err
		}
		s.tables = append(s.tables, stmt)
	}
	for _, l := range e.children {
		stmt, err := e.home.prepare(ctx, selectText(l.table.Table, l.table.identity(), nil))
		if err != nil {
			return nil, err
		}
		s.children = append(s.children, stmt)
	}
	return s, nil
}

// run empties the entity's tables, and takes its children out of their joins.
func (s *truncate) run(ctx context.Context, session backend.Session, r *backend.Request) error {
	t := newTxn(ctx, session)
	defer t.release()
	return t.atomically(s.entity.home, r, func() error {
		for i, l := range s.entity.children {
			orphan := func(key [][]byte) error { return t.refresh(l, key, row{}) }
			if err := t.eachKey(l.table, s.children[i], nil, orphan); err != nil {
				return err
			}
		}
		for _, stmt := range s.tables {
			t.add(stmt, nil)
		}
		return t.flush()
	})
}
