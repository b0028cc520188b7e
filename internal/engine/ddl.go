package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// changeSchema runs DDL or TRUNCATE, with all writers held off.
func (s *session) changeSchema(ctx context.Context, stmt *schemaStatement, req *backend.Request) error {
	if truncate, ok := stmt.node.(*syntax.Truncate); ok {
		return s.exclusively(func() error { return s.truncate(stmt.keyspace, truncate.Table) })
	}
	if s.atomic {
		return diag.Invalidf("the schema cannot change within an atomic write")
	}
	return s.exclusively(func() error { return s.applyDDL(ctx, stmt, req) })
}

func (s *session) applyDDL(ctx context.Context, stmt *schemaStatement, req *backend.Request) error {
	old := s.state
	outcome, err := old.catalog.Apply(stmt.keyspace, stmt.node.(syntax.DDL))
	if req.Result.Warnings = outcome.Warnings; err != nil || outcome.Catalog == old.catalog {
		return err
	}
	next, err := s.follow(ctx, old, outcome.Catalog)
	if err != nil {
		return errors.Join(err, dropUnrecorded(s.store, old))
	}
	if err := s.switchTo(old, next); err != nil {
		return err
	}
	req.Result.Kind, req.Result.Change = backend.SchemaChanged, outcome.Change
	s.engine.watchers.Notify(outcome.Events...)
	return nil
}

// truncate gives a table and its indexes new spaces, so that no read has to step
// over what they held. An atomic write, which may yet be undone, empties the old.
func (s *session) truncate(keyspace string, name syntax.QualifiedName) error {
	old := s.state
	t, err := old.catalog.Table(keyspace, name)
	if err != nil {
		return err
	}
	if s.atomic {
		for _, number := range old.tables[t].spaces() {
			s.err = cmp.Or(s.err, s.store.DropSpaces(number, number))
		}
		return s.err
	}
	next := &state{old.catalog, maps.Clone(old.tables), old.nextSpace}
	empty := newTable(t, next.newSpace())
	for _, def := range t.Indexes {
		empty.indexes = append(empty.indexes, newIndex(t, def, next.newSpace()))
	}
	next.tables[t] = empty
	return s.switchTo(old, next)
}

// follow returns the state for a new catalog, having built its new indexes.
func (s *session) follow(ctx context.Context, old *state, catalog *schema.Catalog) (*state, error) {
	next := &state{catalog, make(map[*schema.Table]*table, len(old.tables)+1), old.nextSpace}
	for _, ks := range catalog.Keyspaces {
		for _, t := range ks.Tables {
			var before *table
			if ks := old.catalog.Keyspaces[t.Keyspace]; ks != nil {
				before = old.tables[ks.Tables[t.Name]]
			}
			switch {
			case before == nil:
				next.tables[t] = newTable(t, next.newSpace())
			case before.Table == t:
				next.tables[t] = before
			default:
				next.tables[t] = newTable(t, before.space)
				if err := s.followIndexes(ctx, next, before, next.tables[t]); err != nil {
					return nil, err
				}
			}
		}
	}
	return next, nil
}

func (s *session) followIndexes(ctx context.Context, next *state, before, t *table) error {
	for _, def := range t.Indexes {
		if kept := before.index(def); kept != nil {
			t.indexes = append(t.indexes, newIndex(t.Table, def, kept.space))
			continue
		}
		added := newIndex(t.Table, def, next.newSpace())
		t.indexes = append(t.indexes, added)
		if err := s.build(ctx, t, added); err != nil {
			return err
		}
	}
	return nil
}

// switchTo commits a new state together with the deletion of the spaces that
// it has given up.
func (s *session) switchTo(old, next *state) error {
	lost, gained := old.tablesNotIn(next), next.tablesNotIn(old)
	kept := map[uint32]bool{}
	for _, t := range gained {
		for _, number := range t.spaces() {
			kept[number] = true
		}
	}
	for _, t := range lost {
		for _, number := range slices.DeleteFunc(t.spaces(), func(number uint32) bool { return kept[number] }) {
			if err := s.store.DropSpaces(number, number); err != nil {
				return err
			}
		}
	}
	if s.engine.lasting {
		if err := next.record(s.store, lost, gained); err != nil {
			return err
		}
	}
	s.engine.switching.Lock()
	defer s.engine.switching.Unlock()
	// The catalog is read without a session, so it must be durable before it is shown.
	if err := cmp.Or(s.store.Checkpoint(), s.engine.db.Settle()); err != nil {
		return err
	}
	s.engine.state.Store(next)
	return nil
}
