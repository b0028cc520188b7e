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
	path layout.WritePath
	// slots places each field in a row. A field without a column stands for the
	// expiry of the ancestor at its path, which is null if there is none.
	slots    map[model.Field]int
	columns  []*model.Column // by slot
	defaults []eval.Term     // by slot; nil for none

	source *table
	tables []*table // each that is computed from the rows, the source included

	read backend.Statement // of one row, by the source's key
	// stored is what read selects: the slots, any Expiry and, on a cluster, any
	// Live and the versioningColumns.
	stored            []*layout.Column
	expiryAt, liveAt  int               // in stored, or -1
	create, set, swap backend.Statement // of a versioned source row

	parents, children []*link
	gate              *gate // of a plain entity on a cluster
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
	p := &preparer{ctx: ctx, home: k}
	for _, declared := range k.layout.Model.Entities {
		e := k.entities[declared.Name]
		if err := e.prepareDefaults(); err != nil {
			return err
		}
		e.prepareTables(p)
		e.prepareRead(p)
		e.prepareLinks(p)
	}
	if k.protocol != nil {
		k.prepareProtocol(p)
	}
	return p.err
}

func newEntity(k *keyspace, declared *model.Entity) *entity {
	e := &entity{Entity: declared, home: k, slots: map[model.Field]int{}}
	for _, c := range declared.Table.Columns {
		e.columns = append(e.columns, declared.Column(c.Name))
	}
	upkeep := k.layout.Upkeeps[declared]
	e.path = upkeep.Path
	for _, f := range slices.Concat(model.Fields(e.columns), upkeep.Carried) {
		e.slots[f] = len(e.slots)
	}
	for _, p := range upkeep.Ancestors {
		e.slots[model.Field{Path: p}] = len(e.slots)
	}
	return e
}

func (e *entity) prepareDefaults() (err error) {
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

func (e *entity) prepareTables(p *preparer) {
	for _, designed := range e.home.layout.Tables {
		if designed.Entity != e.Entity {
			continue
		}
		t := prepareTable(p, e, designed)
		if e.tables = append(e.tables, t); t.Role == layout.Source {
			e.source = t
		}
	}
}

func (e *entity) prepareRead(p *preparer) {
	e.stored, e.expiryAt, e.liveAt = make([]*layout.Column, len(e.slots)), -1, -1
	for _, c := range e.source.columns {
		if c.Kind == layout.Value || c.Kind == layout.Presence {
			e.stored[c.slot] = c.Column // an exact value follows its normalized key
		}
	}
	if c := e.source.Regular(layout.Expiry); c != nil && !e.gainsExpiry() {
		e.expiryAt, e.stored = len(e.stored), append(e.stored, c)
	}
	if live := e.home.liveness(e.source.Table); live != nil {
		e.liveAt, e.stored = len(e.stored), append(e.stored, live...)
		for _, name := range versioningColumns {
			e.stored = append(e.stored, &layout.Column{Name: name})
		}
	}
	e.read = p.prepare(selectText(e.source.Table, e.stored, equalities(e.source.Key())))
}

func (e *entity) prepareLinks(p *preparer) {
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
		l.list = p.prepare(selectText(t.Table, t.identity(), equalities(t.Partition)))
		e.parents, l.parent.children = append(e.parents, l), append(l.parent.children, l)
	}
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
	if !before.exists() || !after.exists() {
		return before.exists() || after.exists()
	}
	return before.expires != after.expires || slices.ContainsFunc(l.carries, func(c carry) bool {
		return c.from >= 0 && !same(before.values[c.from], after.values[c.from])
	})
}

// needsParent reports whether a write leaves a child without its parent's values:
// it makes the child, or points it elsewhere, or deletes it and makes it again.
func (l *link) needsParent(before, after row) bool {
	return after.exists() && (!before.exists() ||
		slices.ContainsFunc(l.key, func(slot int) bool { return !same(before.values[slot], after.values[slot]) }) ||
		slices.ContainsFunc(l.carries, func(c carry) bool { return !same(before.values[c.to], after.values[c.to]) }))
}

// dropExpiredAncestors clears what a row carries of ancestors whose time is up.
func (e *entity) dropExpiredAncestors(r row, now int64) {
	for _, c := range e.source.columns {
		if c.Kind != layout.Presence || r.values[c.slot] == nil || expiryOf(r.values[c.slot]) > now {
			continue
		}
		for f, slot := range e.slots {
			if f.Path == c.Field.Path {
				r.values[slot] = nil
			}
		}
	}
}

// same reports whether two values have the same bytes, telling null from empty.
func same(a, b []byte) bool { return string(a) == string(b) && (a == nil) == (b == nil) }
