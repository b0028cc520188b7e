// Package layout describes a deployed design: the physical tables that hold a
// model's entities, and how each query reads them.
//
// The designer proposes data tables, and asks Answer what each can do for a
// query and Upkeeps what they cost to write. New finishes the ones it chose:
// it names their columns, settles how null and empty values stand in their
// keys, and adds the bookkeeping columns and support tables that keep copies in
// step. The result is stored in the database by Encode, and from then on it is
// the stored form, not the rules here, that says what the tables mean.
package layout

import (
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// Layout is a finished design. Nothing in it changes.
type Layout struct {
	Model *model.Model
	// Tables holds the data tables, in the designer's order, and then the support
	// tables.
	Tables []*Table
	// Plans has a plan for each named SELECT on entities.
	Plans   map[*model.Query]*Plan
	Upkeeps map[*model.Entity]*Upkeep

	// Next is the layout that a migration is building, if one is under way.
	Next *Layout
	// Dropping names the tables that a migration took out, and has yet to drop.
	Dropping []string
}

// Design is what the designer decides.
type Design struct {
	Model *model.Model
	// Tables are the data tables, with one source for each entity. A name may be
	// any text: New makes it one that Cassandra accepts and nothing else has.
	Tables []*Table
	// Reads says which of Tables each named SELECT on entities reads.
	Reads map[*model.Query][]Access
	// LinkBuckets has the number of hash buckets for the links of each reference
	// that needs more than one.
	LinkBuckets map[*model.Reference]int
}

// New finishes a design, which it leaves unchanged: the layout's Tables[i] is
// made from the design's. An error means that the designer broke a rule.
func New(d Design) (*Layout, error) {
	l := &Layout{Model: d.Model, Plans: map[*model.Query]*Plan{}, Upkeeps: Upkeeps(d.Model, d.Tables)}
	finished := map[*Table]*Table{}
	for _, t := range d.Tables {
		if err := t.check(); err != nil {
			return nil, fmt.Errorf("designed table %s %w", t.Name, err)
		}
		finished[t] = t.finish(l.Upkeeps[t.Entity])
		l.add(finished[t])
	}
	for _, e := range d.Model.Entities {
		if l.Source(e) == nil {
			return nil, fmt.Errorf("entity %s has no source table", e.Name)
		}
		if l.descendsWithoutEnd(e, len(d.Model.Entities)) {
			return nil, fmt.Errorf("the children of %s copy along a cycle of references", e.Name)
		}
	}
	l.addSupport(d.LinkBuckets)
	for _, q := range d.Model.Queries {
		if q.Select == nil {
			continue
		}
		reads := slices.Clone(d.Reads[q])
		for i := range reads {
			if reads[i].Table = finished[reads[i].Table]; reads[i].Table == nil {
				return nil, fmt.Errorf("query %s reads a table that is not in the design", q.Name)
			}
		}
		if l.Plans[q] = Answer(q.Select, reads...); l.Plans[q] == nil {
			return nil, fmt.Errorf("query %s is not answered by the tables designed for it", q.Name)
		}
	}
	return l, nil
}

// descendsWithoutEnd reports whether a change to an entity could touch more
// generations than there is room for without a cycle.
func (l *Layout) descendsWithoutEnd(e *model.Entity, room int) bool {
	generation := []*model.Entity{e}
	for ; room > 0 && len(generation) > 0; room-- {
		var next []*model.Entity
		for _, parent := range generation {
			for _, r := range l.Upkeeps[parent].Children {
				next = lists.AppendNew(next, r.Child)
			}
		}
		generation = next
	}
	return len(generation) > 0
}

// Table returns the table of that name, or nil.
func (l *Layout) Table(name string) *Table {
	return lists.Find(l.Tables, func(t *Table) bool { return t.Name == name })
}

// Source returns an entity's source table.
func (l *Layout) Source(e *model.Entity) *Table {
	return lists.Find(l.Tables, func(t *Table) bool { return t.Entity == e && t.Role == Source })
}

// Links returns the table of a reference's links, or nil.
func (l *Layout) Links(r *model.Reference) *Table {
	return lists.Find(l.Tables, func(t *Table) bool { return t.Reference == r })
}

// Directory returns the directory of a table's time buckets, or nil.
func (l *Layout) Directory(of *Table) *Table {
	return lists.Find(l.Tables, func(t *Table) bool { return t.Of == of })
}

// Journal returns the journal, or nil if the model has no entity.
func (l *Layout) Journal() *Table {
	return lists.Find(l.Tables, func(t *Table) bool { return t.Purpose == Journal })
}

// TablesOf returns the tables that a plan reads, each once, directories aside.
func (l *Layout) TablesOf(p *Plan) []*Table {
	var tables []*Table
	for _, r := range p.Reads {
		tables = lists.AppendNew(tables, r.Table)
	}
	for _, f := range p.Fetches {
		tables = lists.AppendNew(tables, l.Source(EntityAt(p.Query.Root, f.At)))
	}
	return tables
}
