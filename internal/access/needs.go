package access

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// need is a permission that a statement takes. Its zero value is met only by a
// superuser.
type need struct {
	permission syntax.Permissions
	on         resource
}

// objects are the things that a database holds at one moment.
type objects struct {
	catalog *schema.Catalog
	designs []*layout.Layout
}

func (g *Gate) objects() objects { return objects{g.Catalog(), g.designs()} }

// needsOf returns all that a statement needs. A kind of statement that is not
// known here needs a superuser.
func (o objects) needsOf(keyspace string, statement syntax.Statement) ([]need, error) {
	needs := o.list(keyspace, statement)
	for _, n := range needs {
		if err := o.checkNamed(n.on); err != nil {
			return nil, err
		}
	}
	return needs, nil
}

// checkNamed refuses a resource whose keyspace is neither given nor in use.
func (o objects) checkNamed(r resource) (err error) {
	if r.Keyspace == "" && (r.Kind == syntax.OneTable || r.Kind == syntax.AllTables) {
		_, err = o.catalog.Keyspace("")
	}
	return err
}

func (o objects) list(keyspace string, statement syntax.Statement) (needs []need) {
	switch s := statement.(type) {
	case *syntax.Use, *syntax.Describe, *syntax.Unsupported:
		return nil
	case *syntax.Select:
		needs = o.toRead(tableAt(keyspace, s.From))
		for _, join := range s.Joins { // which are all in the keyspace of the first entity
			needs = append(needs, o.toRead(tableAt(cmp.Or(s.From.Keyspace, keyspace), join.Table))...)
		}
		return needs
	case *syntax.Insert, *syntax.Update, *syntax.Delete:
		name, _ := query.WrittenTable(s)
		if needs = toWrite(tableAt(keyspace, name)); syntax.ConditionsOf(s).Any() {
			needs = append(needs, o.toRead(tableAt(keyspace, name))...)
		}
		return needs
	case *syntax.Batch:
		for _, write := range s.Statements {
			needs = append(needs, o.list(keyspace, write)...)
		}
		return slices.Compact(needs)
	case *syntax.Truncate:
		return toWrite(tableAt(keyspace, s.Table))
	case syntax.DDL:
		return o.toDefine(keyspace, s)
	}
	return []need{{}}
}

// toRead follows Cassandra's rule for a materialized view: a designed table is
// read by the right to read its sources.
func (o objects) toRead(t resource) (needs []need) {
	if isPublic(t) {
		return nil
	}
	designed, owned := o.designed(t)
	if !owned {
		return []need{{syntax.MaySelect, t}}
	}
	if designed == nil || designed.Entity == nil || o.hasOtherColumns(t, designed) { // it may hold something of any entity
		return []need{{syntax.MaySelect, tablesIn(t.Keyspace)}}
	}
	designed = cmp.Or(designed.Of, designed)
	needs = []need{{syntax.MaySelect, table(t.Keyspace, designed.Entity.Name)}}
	for _, path := range designed.Ancestors() {
		needs = append(needs, need{syntax.MaySelect, table(t.Keyspace, layout.EntityAt(designed.Entity, path).Name)})
	}
	return needs
}

// hasOtherColumns reports whether a table holds more than its design tells of, as
// it does while a migration adds a parent's columns to it.
func (o objects) hasOtherColumns(t resource, designed *layout.Table) bool {
	stored, err := o.catalog.Table(t.Keyspace, syntax.QualifiedName{Name: t.Name})
	known := designed.All()
	return err != nil || slices.ContainsFunc(stored.Columns, func(c *schema.Column) bool {
		return !slices.ContainsFunc(known, func(k layout.Column) bool { return k.Name == c.Name })
	})
}

// isPublic reports whether a table is one that drivers must be able to read.
func isPublic(t resource) bool {
	switch t.Keyspace {
	case "system_schema", "system_virtual_schema", "system_traces":
		return true
	case "system":
		return slices.Contains([]string{"local", "peers", "peers_v2", "size_estimates", "table_estimates"}, t.Name)
	}
	return false
}

// designed reports whether a table belongs to a design, and returns it unless it
// is one of the store's own.
func (o objects) designed(t resource) (_ *layout.Table, owned bool) {
	for _, l := range o.designs {
		if l.Model.Keyspace == t.Keyspace {
			designed := l.Table(t.Name)
			return designed, designed != nil || layout.IsReserved(t.Name)
		}
	}
	return nil, false
}

// toWrite keeps the table of designs to superusers, in any keyspace. The next start
// would run whatever design it holds, and a design can show any table as an entity.
func toWrite(t resource) []need {
	if t.Name == layout.DesignTable {
		return []need{{}}
	}
	return []need{{syntax.MayModify, t}}
}

func (o objects) toDefine(keyspace string, ddl syntax.DDL) []need {
	// onTable is as wary as toWrite of the tables that make a keyspace a model's.
	onTable := func(name syntax.QualifiedName, n need) []need {
		if layout.IsReserved(name.Name) {
			return []need{{}}
		}
		return []need{n}
	}
	around := func(name syntax.QualifiedName) resource { return tablesIn(cmp.Or(name.Keyspace, keyspace)) }
	switch s := ddl.(type) {
	case *syntax.CreateKeyspace:
		return []need{{syntax.MayCreate, allKeyspaces}}
	case *syntax.AlterKeyspace:
		return []need{{syntax.MayAlter, keyspaceOf(s.Name.Name)}}
	case *syntax.CreateTable:
		return onTable(s.Name, need{syntax.MayCreate, around(s.Name)})
	case *syntax.AlterTable:
		return onTable(s.Name, need{syntax.MayAlter, tableAt(keyspace, s.Name)})
	case *syntax.CreateIndex:
		return onTable(s.Table, need{syntax.MayAlter, tableAt(keyspace, s.Table)})
	case *syntax.CreateType:
		return []need{{syntax.MayCreate, around(s.Name)}}
	case *syntax.AlterType:
		return []need{{syntax.MayAlter, around(s.Name)}}
	case *syntax.Drop:
		switch s.Kind {
		case syntax.KeyspaceObject:
			return []need{{syntax.MayDrop, keyspaceOf(s.Name.Name)}}
		case syntax.TableObject:
			return onTable(s.Name, need{syntax.MayDrop, tableAt(keyspace, s.Name)})
		case syntax.TypeObject:
			return []need{{syntax.MayDrop, around(s.Name)}}
		case syntax.IndexObject:
			return o.toDropIndex(around(s.Name).Keyspace, s.Name.Name)
		}
	}
	return []need{{}}
}

func (o objects) toDropIndex(keyspace, name string) []need {
	if k := o.catalog.Keyspaces[keyspace]; k != nil {
		for _, t := range k.Tables {
			if slices.ContainsFunc(t.Indexes, func(x *schema.Index) bool { return x.Name == name }) {
				return []need{{syntax.MayAlter, table(keyspace, t.Name)}}
			}
		}
	}
	return nil
}

// holds reports whether a resource other than a role exists.
func (o objects) holds(r resource) bool {
	k := o.catalog.Keyspaces[r.Keyspace]
	switch r.Kind {
	case syntax.OneKeyspace, syntax.AllTables, syntax.KeyspaceFunctions:
		return k != nil || system.Has(r.Keyspace, "")
	case syntax.OneTable:
		return k != nil && k.Tables[r.Name] != nil || system.Has(r.Keyspace, r.Name)
	case syntax.OneFunction, syntax.OneMBean:
		return false
	}
	return true
}
