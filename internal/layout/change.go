package layout

import (
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/lists"
)

// Change is what one step of a migration does to a table.
type Change struct {
	*Table          // as it will be
	New    bool     // it must be created
	Added  []Column // or else it gains these
	// Fill is set if the rows that are already stored must be written to it.
	Fill bool
}

// Changes lists what must be done to the layout's tables to have those of next.
func (l *Layout) Changes(next *Layout) (changes []Change) {
	for _, t := range next.Tables {
		old := l.Table(t.Name)
		c := Change{Table: t, New: old == nil}
		if old != nil {
			c.Added = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return old.hasColumn(c.Name) })
		}
		if c.Fill = l.mustFill(next, c); c.New || c.Fill || len(c.Added) > 0 {
			changes = append(changes, c)
		}
	}
	return changes
}

func (l *Layout) mustFill(next *Layout, c Change) bool {
	if c.Entity == nil || l.Model.Entity(c.Entity.Name) == nil {
		return false
	}
	was := l.Model.Entity(c.Entity.Name)
	allNull := func(c Column) bool {
		return c.Field.Column != nil && c.Field.Path.IsRoot() && was.Column(c.Field.Column.Name) == nil
	}
	if c.New {
		return !slices.ContainsFunc(c.Partition, allNull) // which leaves a row out
	}
	leavesPlain := c.Role == Source && l.Upkeeps[was].Path == Plain && next.Upkeeps[c.Entity].Path != Plain
	return leavesPlain || slices.ContainsFunc(c.Added, func(c Column) bool { return !allNull(c) })
}

// AddCQL returns the statement that gives the table one of its columns.
func (t *Table) AddCQL(keyspace string, c Column) string {
	return fmt.Sprintf("ALTER TABLE %s.%s ADD %s %s;", syntax.QuoteName(keyspace), syntax.QuoteName(t.Name), syntax.QuoteName(c.Name), c.Type)
}

// Toward returns the layout as it is stored while a migration builds next.
func (l *Layout) Toward(next *Layout) *Layout {
	under := *l
	under.Next = next
	return &under
}

// During returns what to read and what to write while Next is being built: the
// old tables, and all the tables. Every entity still has its old source, but is
// written by its new path. The layout to write has no plans.
func (l *Layout) During() (reads, writes *Layout) {
	reads, writes = l.rebind(), l.Next.rebind()
	writes.Plans = nil
	for _, e := range l.Model.Entities {
		same := writes.Model.Entity(e.Name)
		writes.Source(same).Role = Copy
		writes.Table(l.Source(e).Name).Role = Source
		reads.Upkeeps[e].Path = writes.Upkeeps[same].Path
	}
	return reads, writes
}

// Unused returns the tables that no query reads and no write needs.
func (l *Layout) Unused() []*Table {
	var read []*Table
	for _, p := range l.Plans {
		read = append(read, l.TablesOf(p)...)
	}
	return slices.DeleteFunc(slices.Clone(l.Tables), func(t *Table) bool {
		if t.Purpose == Directory {
			t = t.Of
		}
		return t.Role == Source || t.Role == Support || slices.Contains(read, t)
	})
}

// Pruned returns the layout with its Unused tables moved to Dropping.
func (l *Layout) Pruned() *Layout {
	pruned, unused := *l, l.Unused()
	pruned.Tables = lists.Without(l.Tables, unused)
	pruned.Dropping = slices.Concat(l.Dropping, lists.Map(unused, func(t *Table) string { return t.Name }))
	return &pruned
}
