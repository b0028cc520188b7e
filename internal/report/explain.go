package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// purpose says what a table is for.
func purpose(t *design.Table) string {
	switch {
	case t.Role == layout.Source:
		return fmt.Sprintf("The source of %s: each row under its identity.", t.Entity.Name)
	case t.Role == layout.Copy:
		return fmt.Sprintf("A copy of %s under another key.", t.Entity.Name)
	case t.Role == layout.Lookup:
		return fmt.Sprintf("A lookup table: its keys lead to the rows of %s.", t.Entity.Name)
	case t.Purpose == layout.Claims:
		return fmt.Sprintf("Which row of %s holds each unique %s.", t.Entity.Name, listColumns(t.Partition))
	case t.Purpose == layout.Links:
		return fmt.Sprintf("Which rows of %s copy from each row of %s, so that a change can reach them.", t.Entity.Name, t.Reference.Parent.Name)
	case t.Purpose == layout.Directory:
		return fmt.Sprintf("Which time buckets of %s hold rows, so that gaps cost nothing.", t.Of.Name)
	}
	return "The writes under way, so that another process can finish one that was interrupted."
}

func readers(t *design.Table) string {
	if len(t.Queries) == 0 {
		return ""
	}
	return " Read by " + prose.List(lists.Map(t.Queries, func(q *model.Query) string { return q.Name })) + "."
}

// origin says where a column's values come from, unless they are simply those of
// the entity's column of that name.
func origin(c layout.Column) string {
	switch c.Kind {
	case layout.Value:
		if !c.Field.Path.IsRoot() {
			return "from " + c.Field.String()
		}
	case layout.Element:
		return "each element of " + c.Field.Column.Name
	case layout.MapKey:
		return "each key of " + c.Field.Column.Name
	case layout.TimeBucket:
		if c.Width > 0 {
			return fmt.Sprintf("%s rounded down to a multiple of %s", c.Field.Column.Name, prose.Number(float64(c.Width)))
		}
		return fmt.Sprintf("the %s of %s", c.Period, c.Field.Column.Name)
	case layout.HashBucket:
		return fmt.Sprintf("one of %d hash buckets", c.Buckets)
	case layout.Constant:
		return "always 0"
	}
	return ""
}

func listColumns(columns []layout.Column) string {
	return prose.List(lists.Map(columns, func(c layout.Column) string { return c.Name }))
}

// paragraph gathers sentences.
type paragraph []string

func (p *paragraph) say(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

// whyKey says how each part of a table's key serves a query, and what is left
// for the store to do.
func whyKey(plan *layout.Plan) string {
	var p paragraph
	for i, r := range plan.Reads {
		if r.Scan {
			p.say("The query fixes no key, and its rows are too many for one list, so it scans the source.")
			continue
		}
		if i > 0 {
			p.say("For each row found, it then reads %s by %s.", r.Table.Name, listColumns(bound(r, func(b layout.Binding) bool { return b >= 0 || b == layout.Joined })))
		} else {
			p.partitionKey(plan.Query, r)
		}
		p.buckets(r)
		p.clustering(plan, r)
		p.copied(plan.Query, r)
	}
	for _, f := range plan.Fetches {
		entity := layout.EntityAt(plan.Query.Root, f.At).Name
		if len(f.Fields) == 0 {
			p.say("It then checks that each row's parent in %s exists.", entity)
		} else {
			p.say("It then fetches each row's %s from %s.", listFields(f.Fields), entity)
		}
	}
	var filtered []model.Field
	for _, i := range plan.Filters {
		filtered = append(filtered, plan.Query.Where[i].Field)
	}
	if len(filtered) > 0 {
		p.say("The rows are then filtered by %s.", listFields(slices.Compact(filtered)))
	}
	if plan.Sort && plan.ScansAtOnce() {
		p.say("The groups are gathered in memory, and each page of them scans again.")
	} else if plan.Sort {
		p.say("They are sorted in memory.")
	}
	return strings.Join(p, " ")
}

// listFields names a few fields, and counts many.
func listFields(fields []model.Field) string {
	if len(fields) > 4 {
		return prose.Count(float64(len(fields)), "other column")
	}
	return prose.List(lists.Map(fields, func(f model.Field) string { return f.Column.Name }))
}

// bound returns the key columns that a read binds in some way.
func bound(r layout.Read, is func(layout.Binding) bool) []layout.Column {
	var columns []layout.Column
	for i, b := range r.Key {
		if is(b) {
			columns = append(columns, r.Table.Key()[i])
		}
	}
	return columns
}

func (p *paragraph) partitionKey(q *model.Select, r layout.Read) {
	var fixed []layout.Column
	var more paragraph
	for i, c := range r.Table.Partition {
		if r.Key[i] < 0 {
			continue
		}
		fixed = append(fixed, c)
		if q.Where[r.Key[i]].Op == syntax.In {
			more.say("It reads one partition for each %s that IN lists.", c.Name)
		} else if c.Kind != layout.Value {
			more.say("For CONTAINS, the table has a row for %s.", origin(c))
		}
	}
	switch {
	case len(fixed) == 0:
		p.say("The query fixes no part of the partition key, so the rows are kept together as one list.")
	case r.Single && r.Table.Role == layout.Source:
		p.say("The query gives the whole identity, %s, which is the source's own key.", listColumns(bound(r, func(b layout.Binding) bool { return b >= 0 })))
	default:
		p.say("The query fixes %s, so that is what the rows are partitioned by.", listColumns(fixed))
	}
	*p = append(*p, more...)
}

func (p *paragraph) buckets(r layout.Read) {
	for i, c := range r.Table.Partition {
		switch {
		case c.Kind != layout.TimeBucket && c.Kind != layout.HashBucket:
		case r.Key[i] != layout.Every:
			p.say("The rest of the key tells which bucket to read.")
		case c.Kind == layout.HashBucket:
			p.say("Its %d hash buckets are read concurrently and merged.", c.Buckets)
		default:
			p.say("Each %s of %s has a partition, and they are read in turn only as far as the query needs.", c.Period, c.Field.Column.Name)
		}
	}
}

func (p *paragraph) clustering(plan *layout.Plan, r layout.Read) {
	t := r.Table
	fixed := len(r.Key) - len(t.Partition)
	if fixed > 0 && (!r.Single || t.Role != layout.Source) {
		p.say("Sorting first by %s keeps the wanted rows together.", listColumns(t.Clustering[:fixed]))
	}
	free := t.Clustering[fixed:]
	used := 0
	if !plan.Sort && !r.Single {
		for used < len(free) && slices.Contains(plan.Query.SortFields(), free[used].Field) {
			used++
		}
	}
	if used > 0 && len(plan.Query.OrderBy) == 0 {
		p.say("Rows are stored by %s, which keeps each group together.", listColumns(free[:used]))
	} else if used > 0 {
		p.say("Rows are stored by %s, %s.", listColumns(free[:used]),
			map[bool]string{false: "in the order asked for", true: "and read backwards for the order asked for"}[r.Reversed])
	}
	if plan.Query.Ranking != nil && r.At.IsRoot() {
		p.say("No key can sort by an aggregate, so each page folds every group.")
	}
	if r.Lower >= 0 || r.Upper >= 0 {
		p.say("The range of %s is one slice of the sorted rows.", free[0].Name)
		used = max(used, 1)
	}
	identity := slices.DeleteFunc(slices.Clone(free[used:]), func(c layout.Column) bool {
		return !c.Field.Path.IsRoot() || !c.Field.Column.IsKey()
	})
	if len(identity) > 0 && t.Role != layout.Source {
		p.say("The key also holds %s, so that no row overwrites another.", listColumns(identity))
	}
}

// copied tells of the joined columns that a read finds in its own table.
func (p *paragraph) copied(q *model.Select, r layout.Read) {
	var parents []string
	fields := map[string][]model.Field{}
	for _, c := range r.Table.All() {
		if c.Kind != layout.Value || c.Field.Path.IsRoot() || !slices.Contains(q.Fields, layout.Rebase(r.At, c.Field)) {
			continue
		}
		parent := c.Field.Column.Entity.Name
		if fields[parent] == nil {
			parents = append(parents, parent)
		}
		fields[parent] = append(fields[parent], c.Field)
	}
	for _, parent := range parents {
		p.say("Each row carries %s from %s, so that join takes no read.", listFields(fields[parent]), parent)
	}
}

func readCost(q *design.Query) string {
	r := q.Reading
	return fmt.Sprintf("%s and %s: it reads %s in %s, and returns %s.", prose.Count(q.Requests, "request"), cpuTime(q.Cost),
		prose.Count(r.Rows, "row"), prose.Count(r.Partitions, "partition"), prose.Number(r.Returned))
}

func cpuTime(microseconds float64) string {
	if microseconds < 1000 {
		return prose.Number(microseconds) + " µs of CPU"
	}
	return prose.Number(microseconds/1000) + " ms of CPU"
}

func fanOut(w *design.Write) string {
	if w.LargestFanOut == 0 {
		return ""
	}
	return fmt.Sprintf("It also rewrites the rows that copy what it changes: %s on average, and %s at worst.",
		prose.Number(w.MeanFanOut), prose.Number(w.LargestFanOut))
}

func describeSize(s design.Size) string {
	return fmt.Sprintf("%s, %s, %s", prose.Count(s.Rows, "row"), prose.Count(s.Cells, "cell"), prose.Bytes(s.Bytes))
}
