package layout

import (
	"slices"

	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// WritePath is how an entity's writes are committed on a cluster. On the
// embedded engine every write is simply atomic.
type WritePath string

// The write paths.
const (
	// Plain writes every copy at one timestamp, without reading.
	Plain WritePath = "plain"
	// Generated journals an INSERT whose key is generated, and writes it without
	// reading. The entity's other writes are Versioned.
	Generated WritePath = "generated key"
	// Versioned reads the source row, and replaces it by compare-and-set.
	Versioned WritePath = "versioned"
)

// The most that one request holds of writes to several partitions. Cassandra warns
// of an unlogged batch of over ten partitions or 5 KiB.
const PackedRows, PackedBytes = 10, 4 << 10

// Upkeep is what it takes to keep one entity's tables in step.
//
// A source row carries every value of its ancestors that any of its copies
// holds, so the copies are a function of that row alone. It takes them from its
// parents' source rows, which therefore carry what it needs of theirs. A change
// thus descends one reference at a time, through the links of each.
type Upkeep struct {
	Path WritePath
	// Ancestors are the paths that the source row follows, each after its
	// prefixes, and Carried the fields that it holds of them.
	Ancestors []model.Path
	Carried   []model.Field
	// Parents are the entity's references that start those paths. Children are
	// the references to it that are among some other entity's Parents. Each of
	// either has a table of links.
	Parents, Children []*model.Reference
}

// Upkeeps derives the upkeep of each entity that the data tables concern. The
// tables need not have been through New.
func Upkeeps(m *model.Model, tables []*Table) map[*model.Entity]*Upkeep {
	all := upkeeps{}
	for _, t := range tables {
		all.of(t.Entity)
		for _, p := range t.Ancestors() {
			all.carry(model.Field{Path: p})
		}
		for _, columns := range [...][]Column{t.Partition, t.Clustering, t.Columns} {
			for i := range columns {
				all.carry(columns[i].Field)
			}
		}
	}
	for e, u := range all {
		moves := slices.ContainsFunc(tables, func(t *Table) bool { return t.Entity == e && t.Moves() })
		u.Path = PathOf(m, e, len(u.Parents) > 0, len(u.Children) > 0, moves)
	}
	return all
}

// PathOf returns an entity's cheapest safe write path, given whether it carries
// values of its parents, whether its children carry its own, and whether any of
// its tables Moves.
func PathOf(m *model.Model, e *model.Entity, hasParents, hasChildren, moves bool) WritePath {
	switch {
	case hasParents || len(e.Uniques) > 0:
		return Versioned
	case !hasChildren && !moves && !readsToWrite(m, e):
		return Plain
	case slices.ContainsFunc(e.Key, (*model.Column).Generated):
		return Generated
	}
	return Versioned
}

type upkeeps map[*model.Entity]*Upkeep

func (all upkeeps) of(e *model.Entity) *Upkeep {
	if all[e] == nil {
		all[e] = &Upkeep{}
	}
	return all[e]
}

// carry has each entity along a field's path carry the field or, if it has no
// column, follow the path.
func (all upkeeps) carry(f model.Field) {
	for !f.Path.IsRoot() {
		first, rest := SplitPath(f.Path)
		child, parent := all.of(first.Child), all.of(first.Parent)
		child.Ancestors = addPath(child.Ancestors, f.Path)
		if f.Column != nil {
			child.Carried = lists.AppendNew(child.Carried, f)
		}
		child.Parents = lists.AppendNew(child.Parents, first)
		parent.Children = lists.AppendNew(parent.Children, first)
		f.Path = rest
	}
}

// readsToWrite reports whether a rule or a declared write depends on the row as
// it was. An UPDATE that renews a row's expiry must rewrite what it leaves alone.
func readsToWrite(m *model.Model, e *model.Entity) bool {
	ruled := func(c *model.Column) bool { return !c.IsKey() && (c.NotNull || c.Immutable || c.Default != nil) }
	reads := func(q *model.Query) bool {
		w := q.Write
		return w != nil && w.Entity == e &&
			(w.Conditional || w.ReadsRow || w.Kind == model.Update && e.TTL > 0 && len(w.Sets) < len(e.Columns)-len(e.Key))
	}
	return slices.ContainsFunc(e.Columns, ruled) || slices.ContainsFunc(m.Queries, reads)
}
