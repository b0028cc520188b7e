package design

import (
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// listAssumptions lists the assumed figures that the design rests on. How a
// column's values are spread matters only where rows are found or cut by it.
func (f *finisher) listAssumptions() {
	note := func(at diag.Span, subject, name string, figure model.Figure, value string) {
		if figure.Assumed {
			f.Assumptions = append(f.Assumptions, Assumption{at, subject, name, value})
		}
	}
	spread := f.spreadColumns()
	for _, e := range f.model.Entities {
		note(e.Span, e.Name, "rows", e.Rows, prose.Number(e.Rows.Value))
		note(e.Span, e.Name, "rows_per_day", e.RowsPerDay, prose.Number(e.RowsPerDay.Value))
		for _, c := range e.Columns {
			if r, _ := c.Reference(); r == nil { // or else it has the size of the parent's key
				note(c.Span, c.String(), "BYTES", c.Bytes, prose.Number(c.Bytes.Value))
			}
			if spread[c] {
				note(c.Span, c.String(), "DISTINCT", c.Distinct, prose.Number(c.Distinct.Value))
				note(c.Span, c.String(), "LARGEST", c.Largest, prose.Number(c.Largest.Value))
			}
		}
	}
	for _, q := range f.model.Queries {
		if q.Plain == nil {
			note(q.Span, q.Name, "per_second", q.PerSecond, prose.Number(q.PerSecond.Value))
		}
		if q.Width.Assumed {
			width := prose.Number(q.Width.Value)
			if field, _ := q.Select.Range(); field.Column.IsTime() {
				width = prose.Number(q.Width.Value/model.SecondsPerDay) + "d"
			}
			note(q.Span, q.Name, "span", q.Width, width)
		}
	}
}

// spreadColumns returns the columns whose DISTINCT and LARGEST were used.
func (f *finisher) spreadColumns() map[*model.Column]bool {
	used := map[*model.Column]bool{}
	mark := func(root *model.Entity, fields []model.Field) {
		if room(root, fields) <= 1 {
			return
		}
		for _, field := range fields {
			used[field.Column] = true
			for _, r := range field.Path.References() {
				for _, c := range r.Columns {
					used[c] = true
				}
			}
		}
	}
	for _, t := range f.Layout.Tables {
		if t.Entity != nil {
			mark(t.Entity, valueFields(t.Partition))
		}
	}
	for _, q := range f.queries {
		var fields []model.Field
		for _, p := range q.Select.Where {
			if !p.Op.IsRange() {
				fields = append(fields, p.Field)
			}
		}
		mark(q.Select.Root, fields)
	}
	return used
}

// Past these, a design comes with a warning.
const (
	largeFanOut = 100_000 // rows that one write touches
	busyScan    = 10_000  // rows a second, read by a query with no WHERE
	slowBuckets = 256     // hash buckets, asked for only the first few rows
)

// warn notes what is left wrong with the best design there is.
func (f *finisher) warn() {
	for _, e := range f.model.Entities {
		for _, c := range e.Columns {
			f.warnFigures(c)
		}
	}
	for _, t := range f.Tables {
		if t.Largest.Exceeds(Limits) {
			f.warnOversize(t)
		}
	}
	for _, q := range f.queries {
		f.warnRead(q)
	}
	for _, q := range f.Queries {
		if w := q.Writing; w != nil && w.LargestFanOut > largeFanOut {
			f.warnf(q, "one call of %s may rewrite %s rows that copy what it changes", q.Name, prose.Number(w.LargestFanOut)).
				advise("It will be slow. If that matters, pin the queries that join %s with layout = 'lookup'.", w.Entity.Name)
		}
	}
	slices.SortStableFunc(f.Warnings, func(a, b *diag.Error) int { return a.Span.Start - b.Span.Start })
}

func (f *finisher) warnf(at diag.Node, format string, args ...any) warning {
	e := diag.Invalidf(format, args...).At(at)
	f.Warnings = append(f.Warnings, e)
	return warning{e}
}

// warning is one that is already in the result.
type warning struct{ err *diag.Error }

func (w warning) advise(format string, args ...any) { w.err.Hint = fmt.Sprintf(format, args...) }

// warnFigures notes stated figures that cannot all be true.
func (f *finisher) warnFigures(c *model.Column) {
	stated := func(figure model.Figure) bool { return !figure.Assumed && !figure.Sampled }
	rows := c.Entity.Basis()
	if !stated(c.Entity.Rows) || !stated(c.Largest) || c.IsUnique() {
		return
	}
	if c.Largest.Value > rows {
		f.warnf(c, "the LARGEST of %s is more than the %s of %s", c.Name, prose.Count(rows, "row"), c.Entity.Name).
			advise("Both describe today's data, and the design takes rows to be right. Correct one of them.")
	} else if mean := rows / c.Distinct.Value; stated(c.Distinct) && c.NotNull && c.Largest.Value < mean*0.99 {
		f.warnf(c, "the LARGEST of %s is less than the mean, %s", c.Name, prose.Count(mean, "row")).
			advise("The design takes the mean for the largest. Correct LARGEST, DISTINCT or rows.")
	}
}

func (f *finisher) warnOversize(t *Table) {
	var at diag.Node = t.Entity
	if len(t.Queries) > 0 {
		at = t.Queries[0]
	}
	e := f.warnf(at, "the largest partition of %s will hold %s, which is past the limits", t.Name, describeSize(t.Largest))
	switch {
	case t.Largest.Rows <= 1:
		e.advise("One row is too large. Keep its large values elsewhere, or cut them into rows of another entity.")
	case t.Role != layout.Support && f.shapeOf(t.Table).isPinned():
		e.advise("Its buckets are pinned. Remove the pin, and Partita chooses enough.")
	default:
		e.advise("Buckets cannot cut it far enough. %s", wayToCut(t.Table))
	}
}

// wayToCut advises on a table that hash buckets serve badly.
func wayToCut(t *layout.Table) string {
	const restrict = "the query by one more column, or let rows expire."
	if len(t.Clustering) > 0 {
		if c := t.Clustering[0].Field.Column; c.CanCountTime() && !c.FollowsTime() {
			return fmt.Sprintf("If %s grows with time, state how much it rises in a day, as in PER_DAY 86400000 for milliseconds, "+
				"and it gets time buckets. Otherwise restrict %s", c.Name, restrict)
		}
	}
	return "Restrict " + restrict
}

func (f *finisher) warnRead(q *query) {
	plan := f.Layout.Plans[q.Query]
	e := f.effortOf(q)
	if !q.obeysLayoutPin(q.chosen) {
		f.warnf(q, "%s is not answered as its layout pin asks", q.Name).
			advise("A key alone answers it, so there is nothing to look up. Remove the pin.")
	}
	if q.wanted == 1 && len(q.Select.Where) == 0 && q.root.rows > Limits.Rows && q.root.rows*q.PerSecond.Value > busyScan {
		f.warnf(q, "%s reads all %s rows of %s", q.Name, prose.Number(q.root.rows), q.root.Name).
			advise("A query with no WHERE suits a short list, or one that is seldom run. Otherwise add a WHERE or a LIMIT.")
	}
	if r := plan.Reads[0]; r.Spreads(layout.HashBucket) && bucketsOf(r.Table).hash > slowBuckets && q.wanted < 1 && !f.shapeOf(r.Table).isPinned() {
		f.warnf(q, "each call of %s asks all %s hash buckets of %s", q.Name, prose.Number(float64(bucketsOf(r.Table).hash)), r.Table.Name).
			advise("%s", wayToCut(r.Table))
	}
	if t := plan.Reads[0].Table; len(naturalKey(t)) == 0 && len(q.Select.Where) == 0 && q.PerSecond.Value > hotRequests {
		f.warnf(q, "%s reads the same partition %s times a second", q.Name, prose.Number(q.PerSecond.Value)).
			advise("Every call asks the same few nodes for the same rows. Cache the answer in the application.")
	}
	if e.worstRows <= smallRows {
		return
	}
	if plan.Sort && !plan.Reads[0].Scan { // which holds only its groups
		f.warnf(q, "%s may sort %s rows in memory for each page", q.Name, prose.Number(e.worstRows)).
			advise("No key can give its order. Store the column that it sorts by in %s itself.", q.root.Name)
	} else if len(plan.Filters) > 0 {
		filtered := q.Select.Where[plan.Filters[0]]
		f.warnf(filtered, "%s may read %s rows to filter them by %s", q.Name, prose.Number(e.worstRows), filtered.Field.Column.Name).
			advise("A key serves one CONTAINS, and one range or order. Sort by the column of the range, or add an equality.")
	}
}
