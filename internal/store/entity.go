package store

import (
	"context"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// row is an entity's row as its source table holds it. The zero row does not
// exist.
type row struct {
	// values has a slot for each of the entity's columns, in the order of its
	// table in the catalog and so with the key first. Then come the values that
	// it carries of its ancestors, and when each of those expires.
	values  [][]byte
	expires int64 // in seconds
}

func (r row) exists() bool { return r.values != nil }

const (
	// never is the expiry of what lasts: the end of the year 9999.
	never = 253402300799
	// unknown is the expiry of a row whose source table does not record it.
	unknown = -1
)

func expiryValue(seconds int64) []byte { return types.Int64(seconds * 1000) }

func expiryOf(v []byte) int64 { return types.AsInt(v) / 1000 }

// entity is an entity with all that its writes need, prepared.
type entity struct {
	*model.Entity
	home *keyspace
	// slots places each field in a row. A field without a column stands for the
	// expiry of the ancestor at its path, which is null if there is none.
	slots    map[model.Field]int
	columns  []*model.Column // by slot
	defaults []eval.Term     // by slot; nil for none

	source *table
	tables []*table // each that is computed from the rows, the source included

	read   backend.Statement // of one row, by the source's key
	stored []*layout.Column  // what read selects: the slots, then any Expiry

	parents, children []*link
}

// link is a reference along which a child carries its parent's values.
type link struct {
	child, parent *entity
	key           []int // the child's slots that hold the parent's key
	carries       []carry
	table         *table
	list          backend.Statement // of the children's keys in one partition of table
}

// carry fills one slot of a child from its parent's row.
type carry struct {
	to     int
	from   int  // -1 for the parent's own expiry
	expiry bool // the slot holds an expiry
}

func (k *keyspace) prepareEntities(ctx context.Context) error {
	k.entities = map[string]*entity{}
	for _, e := range k.layout.Model.Entities {
		k.entities[e.Name] = newEntity(k, e)
	}
	for _, declared := range k.layout.Model.Entities {
		e := k.entities[declared.Name]
		for _, step := range []func(context.Context) error{e.prepareDefaults, e.prepareTables, e.prepareRead, e.prepareLinks} {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func newEntity(k *keyspace, declared *model.Entity) *entity {
	e := &entity{Entity: declared, home: k, slots: map[model.Field]int{}}
	for _, c := range declared.Table.Columns {
		e.columns = append(e.columns, declared.Column(c.Name))
	}
	upkeep := k.layout.Upkeeps[declared]
	for _, f := range slices.Concat(model.Fields(e.columns), upkeep.Carried) {
		e.slots[f] = len(e.slots)
	}
	for _, p := range upkeep.Ancestors {
		e.slots[model.Field{Path: p}] = len(e.slots)
	}
	return e
}

func (e *entity) prepareDefaults(context.Context) (err error) {
	scope := eval.NewScope(e.home.layout.Model.Catalog, e.home.name, 0)
	e.defaults = make([]eval.Term, len(e.columns))
	for slot, c := range e.columns {
		if c.Default != nil && err == nil {
			e.defaults[slot], err = scope.Term(c.Default, e.spec(slot))
		}
	}
	return err
}

func (e *entity) spec(slot int) schema.ColumnSpec { return e.Table.Spec(e.Table.Columns[slot]) }

func (e *entity) prepareTables(ctx context.Context) error {
	for _, designed := range e.home.layout.Tables {
		if designed.Entity != e.Entity {
			continue
		}
		t, err := prepareTable(ctx, e, designed)
		if err != nil {
			return err
		}
		if e.tables = append(e.tables, t); t.Role == layout.Source {
			e.source = t
		}
	}
	return nil
}

func (e *entity) prepareRead(ctx context.Context) (err error) {
	e.stored = make([]*layout.Column, len(e.slots))
	for _, c := range e.source.columns {
		switch c.Kind {
		case layout.Value, layout.Presence:
			e.stored[c.slot] = c.Column // an exact value follows its normalized key
		case layout.Expiry:
			e.stored = append(e.stored, c.Column)
		default:
		}
	}
	e.read, err = e.home.prepare(ctx, selectText(e.source.Table, e.stored, equalities(e.source.Key())))
	return err
}

func (e *entity) prepareLinks(ctx context.Context) error {
	for _, t := range e.tables {
		if t.Purpose != layout.Links {
			continue
		}
		l := &link{child: e, parent: e.home.entities[t.Reference.Parent.Name], table: t}
		for _, c := range t.Reference.Columns {
			l.key = append(l.key, e.slots[model.Field{Column: c}])
		}
		for f, slot := range e.slots {
			l.addCarry(f, slot)
		}
		var err error
		if l.list, err = e.home.prepare(ctx, selectText(t.Table, t.identity(), equalities(t.Partition))); err != nil {
			return err
		}
		e.parents, l.parent.children = append(e.parents, l), append(l.parent.children, l)
	}
	return nil
}

// addCarry notes how one of the child's slots is filled, if that is by l.
func (l *link) addCarry(f model.Field, slot int) {
	if f.Path.IsRoot() {
		return
	}
	if first, rest := layout.SplitPath(f.Path); first == l.table.Reference {
		from, ok := l.parent.slots[model.Field{Path: rest, Column: f.Column}]
		if !ok {
			from = -1
		}
		l.carries = append(l.carries, carry{to: slot, from: from, expiry: f.Column == nil})
	}
}

// inherit sets the values that a child carries of its parent, which need not
// exist.
func (l *link) inherit(child, parent row) {
	for _, c := range l.carries {
		switch {
		case !parent.exists():
			child.values[c.to] = nil
		case c.from < 0:
			child.values[c.to] = expiryValue(parent.expires)
		case c.expiry && parent.values[c.from] != nil:
			child.values[c.to] = expiryValue(min(parent.expires, expiryOf(parent.values[c.from])))
		default:
			child.values[c.to] = parent.values[c.from]
		}
	}
}

// passesOn reports whether a change to a parent's row shows in its children.
func (l *link) passesOn(before, after row) bool {
	return !before.exists() || !after.exists() || before.expires != after.expires ||
		slices.ContainsFunc(l.carries, func(c carry) bool {
			return c.from >= 0 && !same(before.values[c.from], after.values[c.from])
		})
}

// same reports whether two values have the same bytes, telling null from empty.
func same(a, b []byte) bool { return string(a) == string(b) && (a == nil) == (b == nil) }
