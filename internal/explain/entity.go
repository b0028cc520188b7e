// Package explain says how a statement runs: its tables, partitions and steps.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// Explanation is for people to read.
type Explanation struct {
	Tables     []string
	Partitions string
	Steps      []string
}

func (e *Explanation) step(format string, args ...any) {
	e.Steps = append(e.Steps, fmt.Sprintf(format, args...))
}

const everyPartition = "all, by a scan"

func list[T any](items []T, name func(T) string) string {
	return prose.List(lists.AppendNew(nil, lists.Map(items, name)...))
}

func fieldNames(fields []model.Field) string {
	return list(fields, func(f model.Field) string {
		if f.Path.IsRoot() {
			return f.Column.Name
		}
		return f.String()
	})
}

func columnNames(columns []layout.Column) string {
	return list(columns, func(c layout.Column) string { return c.Name })
}

func tableName(t *layout.Table) string { return t.Name }

// OnEntities explains a SELECT or a write, or refuses it as the store would.
func OnEntities(l *layout.Layout, parsed *syntax.Parsed) (*Explanation, error) {
	e := &Explanation{}
	if _, reads := parsed.Statement.(*syntax.Select); !reads {
		w, err := l.Model.Write(parsed)
		if err != nil {
			return nil, err
		}
		e.write(l, w)
		return e, nil
	}
	q, err := l.Model.Select(parsed)
	if err != nil {
		return nil, err
	}
	plan, err := l.Route(q)
	if err != nil {
		return nil, err
	}
	e.plan(l, plan)
	return e, nil
}

func (e *Explanation) plan(l *layout.Layout, p *layout.Plan) {
	q := p.Query
	for _, t := range l.TablesOf(p) {
		e.Tables = append(e.Tables, t.Name)
	}
	var partitions []string
	for i := range p.Reads {
		partitions = append(partitions, e.read(l, p, i))
	}
	for _, f := range p.Fetches {
		source := l.Source(layout.EntityAt(q.Root, f.At)).Name
		if partitions = append(partitions, "1 for each row fetched from "+source); len(f.Fields) > 0 {
			e.step("Fetch each row's %s from %s.", fieldNames(f.Fields), source)
		} else {
			e.step("Drop the rows whose parent is not in %s.", source)
		}
	}
	e.Partitions = strings.Join(partitions, ", then ")
	if len(p.Filters) > 0 {
		e.step("Filter the rows by %s.", list(p.Filters, func(i int) string { return fieldNames([]model.Field{q.Where[i].Field}) }))
	}
	switch {
	case len(q.GroupBy) > 0 && p.Sort:
		e.step("Group by %s, in memory that holds the groups and not the rows.", fieldNames(q.GroupBy))
	case len(q.GroupBy) > 0:
		e.step("Group by %s, as the rows come.", fieldNames(q.GroupBy))
	case q.Aggregates:
		e.step("Fold the rows into one.")
	case p.Sort:
		e.step("Sort in memory. Each page of results reads all the rows again.")
	}
	e.limit(q.Limit)
}

func (e *Explanation) limit(limit syntax.Expr) {
	if limit != nil {
		e.step("Stop at LIMIT %s.", syntax.Format(limit))
	}
}

// read adds a read's steps, and returns how many partitions it visits.
func (e *Explanation) read(l *layout.Layout, p *layout.Plan, index int) string {
	r, q := &p.Reads[index], p.Query
	if r.Scan {
		if p.ScansAtOnce() {
			e.step("Scan %s, several ranges of tokens at a time.", r.Table.Name)
		} else {
			e.step("Scan %s, a page at a time.", r.Table.Name)
		}
		return everyPartition
	}
	var count partitionCount
	var fixed []layout.Column
	for i, b := range r.Key {
		c := r.Column(i)
		switch {
		case b == layout.Every && c.Kind == layout.HashBucket:
			count.times(c.Buckets)
		case b == layout.Every:
			count.per = append(count.per, fmt.Sprintf("%s that is read", c.Period))
			if directory := l.Directory(r.Table); directory != nil {
				e.Tables = append(e.Tables, directory.Name)
				e.step("Find the %ss that have rows, in %s.", c.Period, directory.Name)
			}
		case b >= 0 && i < len(r.Table.Partition):
			count.add(q.Where[b].Relation)
		}
		if b >= 0 || b == layout.Joined {
			fixed = append(fixed, *c)
		}
	}
	text := "Read " + r.Table.Name
	if index > 0 {
		text, count.per = "For each row found, read "+r.Table.Name, append(count.per, "row found")
	}
	if len(fixed) > 0 {
		text += " by " + columnNames(fixed)
	}
	if r.Lower >= 0 || r.Upper >= 0 {
		text += ", within a range of " + r.Free()[0].Name
	}
	if r.Reversed {
		text += ", backwards"
	}
	if r.Spreads(layout.HashBucket) {
		text += fmt.Sprintf(", in all %d hash buckets at once, and merge them", r.Table.Bucket(layout.HashBucket).Buckets)
	}
	e.step("%s.", text)
	return count.String()
}

// partitionCount is a number of partitions, for each of some things not yet known.
type partitionCount struct {
	factor *float64 // nil for 1
	per    []string
}

func (c *partitionCount) number() float64 {
	if c.factor == nil {
		return 1
	}
	return *c.factor
}

func (c *partitionCount) times(n int) { c.factor = new(c.number() * float64(n)) }

// add takes a restriction on the partition key.
func (c *partitionCount) add(r syntax.Relation) {
	switch {
	case r.Op != syntax.In:
	case r.Right != nil:
		c.per = append(c.per, "listed "+syntax.Format(r.Left))
	default:
		c.times(len(r.List))
	}
}

func (c partitionCount) String() string {
	return strings.Join(append([]string{prose.Number(c.number())}, c.per...), " for each ")
}

func (e *Explanation) write(l *layout.Layout, w *model.Write) {
	source, upkeep := l.Source(w.Entity), l.Upkeeps[w.Entity]
	var written []*layout.Table
	for _, t := range l.Tables {
		if t.Entity == w.Entity && t.Purpose != layout.Journal && (w.Kind != model.Delete || t.Purpose != layout.Directory) {
			written, e.Tables = append(written, t), append(e.Tables, t.Name)
		}
	}
	e.Partitions = "1 in each table that changes"
	if slices.ContainsFunc(written, (*layout.Table).Moves) && w.Kind != model.Delete && !w.GeneratesKey {
		e.Partitions += ", or 2 where the row moves"
	}
	if slices.ContainsFunc(written, func(t *layout.Table) bool {
		return slices.ContainsFunc(t.Key(), func(c layout.Column) bool { return c.Kind == layout.Element || c.Kind == layout.MapKey })
	}) {
		e.Partitions += "; 1 for each element where a table lists a collection"
	}
	blind := upkeep.Path == layout.Plain && !w.Conditional && !w.ReadsRow
	switch {
	case w.GeneratesKey:
		e.step("Generate the row's key.")
	case w.Conditional:
		e.step("Read the row from %s, and test the condition.", source.Name)
	case blind:
		e.step("Read the row from %s. A cluster skips this for a DELETE, or an INSERT of every column.", source.Name)
	default:
		e.step("Read the row from %s.", source.Name)
	}
	if len(upkeep.Parents) > 0 && w.Kind != model.Delete {
		e.step("Where it has a new parent, read what it copies from %s.", list(upkeep.Parents, func(r *model.Reference) string { return l.Source(r.Parent).Name }))
	}
	if len(w.Entity.Uniques) > 0 && w.Kind != model.Delete {
		e.step("Claim any new value of a UNIQUE rule, or fail if another row has it.")
	}
	e.step("Write what changes in %s.", list(written, tableName))
	for _, r := range upkeep.Children {
		e.step("If a value that %s copies has changed, rewrite each of its rows that %s lists.", r.Child.Name, l.Links(r).Name)
	}
	protocol := "a compare-and-set orders it, and the journal sees that it is finished"
	switch {
	case blind:
		protocol = "every table is written at one timestamp"
	case upkeep.Path == layout.Plain:
		protocol = "a compare-and-set orders it, and every table is written at one timestamp"
	case upkeep.Path == layout.Generated && w.GeneratesKey:
		protocol = "the journal sees that it is finished"
	}
	e.step("Commit. In the embedded database all this is atomic. On a cluster %s.", protocol)
}
