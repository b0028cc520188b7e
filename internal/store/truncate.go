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
}

func (s *truncate) run(ctx context.Context, runner backend.Runner, r *backend.Request) error {
	e := s.entity
	t := e.home.newTxn(ctx, runner)
	defer t.release()
	if e.home.protocol != nil {
		return t.deleteEachRow(e)
	}
	return t.atomically(e.home, r, func() error { return t.emptyTables(e) })
}

// eachStoredKey visits the keys of all the rows of a table.
func (t *txn) eachStoredKey(k *keyspace, table *table, visit func(keys [][][]byte) error) error {
	stmt, err := k.prepare(t.ctx, selectText(table.Table, table.identity(), nil))
	if err != nil {
		return err
	}
	return t.eachKey(table, stmt, nil, visit)
}

// emptyTables truncates an entity's tables, and takes its children out of their
// joins.
func (t *txn) emptyTables(e *entity) error {
	for _, l := range e.children {
		if err := t.eachStoredKey(e.home, l.table, func(keys [][][]byte) error { return t.refresh(l, keys, row{}) }); err != nil {
			return err
		}
	}
	p := &preparer{ctx: t.ctx, home: e.home}
	for _, table := range e.tables {
		t.add(p.prepare("TRUNCATE "+syntax.QuoteName(table.Name)), nil)
	}
	if p.err != nil {
		return p.err
	}
	return t.flush()
}

// deleteEachRow is TRUNCATE on a cluster, where emptying one table after another
// would leave them out of step with any write made meanwhile.
func (t *txn) deleteEachRow(e *entity) error {
	var where []string
	for _, c := range e.Key {
		where = append(where, syntax.QuoteName(c.Name)+" = ?")
	}
	parsed, err := syntax.Parse("DELETE FROM " + syntax.QuoteName(e.Name) + whereText(where))
	if err != nil {
		return err
	}
	remove, err := prepareWrite(e, parsed)
	if err != nil {
		return err
	}
	return t.eachStoredKey(e.home, e.source, func(keys [][][]byte) error {
		return inParallel(len(keys), t.options.Concurrency, func(i int) error {
			r := &backend.Request{Statement: remove, Values: keys[i]}
			run(t.ctx, t.runner, r)
			return r.Err
		})
	})
}
