package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// reconcile makes next share with old each table that has not changed, as the
// catalogs that DDL gives do, and lists what has.
func reconcile(old, next *schema.Catalog) (*schema.Catalog, []schema.Change) {
	var changes []schema.Change
	report := func(kind syntax.ObjectKind, keyspace string) func(schema.Action, string) {
		return func(action schema.Action, name string) {
			if kind == syntax.KeyspaceObject {
				keyspace, name = name, ""
			}
			changes = append(changes, schema.Change{Action: action, Kind: kind, Keyspace: keyspace, Name: name})
		}
	}
	compare(old.Keyspaces, next.Keyspaces, (*schema.Keyspace).CQL, report(syntax.KeyspaceObject, ""))
	for _, name := range slices.Sorted(maps.Keys(next.Keyspaces)) {
		before, ks := cmp.Or(old.Keyspaces[name], &schema.Keyspace{}), next.Keyspaces[name]
		compare(before.Types, ks.Types, schema.TypeCQL, report(syntax.TypeObject, name))
		for _, table := range compare(before.Tables, ks.Tables, definition, report(syntax.TableObject, name)) {
			ks.Tables[table] = before.Tables[table]
		}
	}
	return next, changes
}

// compare reports the objects that differ, and returns the names of the rest.
func compare[T any](old, next map[string]*T, define func(*T) string, report func(schema.Action, string)) (same []string) {
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if next[name] == nil {
			report(schema.Dropped, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(next)) {
		switch {
		case old[name] == nil:
			report(schema.Created, name)
		case define(old[name]) != define(next[name]):
			report(schema.Updated, name)
		default:
			same = append(same, name)
		}
	}
	return same
}

// definition spells out all of a table, with its indexes and its user types.
func definition(t *schema.Table) string {
	text := t.InternalCQL()
	for _, index := range t.Indexes {
		text += index.CQL(t)
	}
	for _, c := range t.Columns {
		text += fieldsWithin(c.Type)
	}
	return text
}

func fieldsWithin(t *types.Type) string {
	text := strings.Join(t.Fields, ",")
	for _, elem := range t.Elems {
		text += fieldsWithin(elem)
	}
	return text
}

// changeOf says what a DDL statement is about. For DROP INDEX, which does not
// name its table, that is the whole keyspace.
func changeOf(s *statement) schema.Change {
	change := schema.Change{Action: schema.Updated, Kind: syntax.TableObject, Keyspace: s.keyspace}
	if names := namesIn(s.ddl); len(names) > 0 {
		change.Keyspace, change.Name = cmp.Or(names[0].Keyspace, s.keyspace), names[0].Name
	}
	switch ddl := s.ddl.(type) {
	case *syntax.CreateKeyspace:
		change = schema.Change{Action: schema.Created, Kind: syntax.KeyspaceObject, Keyspace: ddl.Name.Name}
	case *syntax.AlterKeyspace:
		change.Kind, change.Keyspace = syntax.KeyspaceObject, ddl.Name.Name
	case *syntax.CreateTable:
		change.Action = schema.Created
	case *syntax.CreateType:
		change.Action, change.Kind = schema.Created, syntax.TypeObject
	case *syntax.AlterType:
		change.Kind = syntax.TypeObject
	case *syntax.Drop:
		switch change.Action, change.Kind = schema.Dropped, ddl.Kind; ddl.Kind {
		case syntax.KeyspaceObject:
			change.Keyspace = ddl.Name.Name
		case syntax.IndexObject:
			change.Action, change.Kind, change.Name = schema.Updated, syntax.KeyspaceObject, ""
		}
	}
	return change
}
