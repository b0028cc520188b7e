// Package design chooses the tables for a model.
//
// Each query proposes the keys that would suit it, alone or together with
// another. A key is a shape: a table still without regular columns or buckets.
// An option is a way to answer one query from shapes, and says what they must
// hold for it; layout.Answer is the judge of whether it works. A design is one
// option for each query, and all else follows from that choice: a table holds
// what its readers need, its buckets are the fewest that keep those rows within
// the limits, and its entity takes the cheapest write path that is safe.
//
// The cost of a design is the CPU time of one second of the workload, with small
// charges for tables and storage. It does not add up query by query, because
// queries share tables and the upkeep of copied columns. So the search first
// improves a design by moves of one query or of all that share something, and
// then tries to prove it best by branch and bound, within a fixed number of
// steps. Nothing depends on a clock or on the order of a map.
package design

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// branchSteps is the effort that all parts of a model share for their proofs.
const branchSteps = 100_000

// Design designs a model's tables. An error means a bug, since every model that
// compiles has a design.
func Design(m *model.Model) (*Result, error) {
	w := newWorkload(m)
	proven := w.search()
	r, err := w.finish()
	if err != nil {
		return nil, err
	}
	r.Proven = proven
	return r, nil
}

// workload is a model with the options for all its queries.
type workload struct {
	model    *model.Model
	entities []*entity // beside the model's
	queries  []*query
	parts    []*search
}

func newWorkload(m *model.Model) *workload {
	w := &workload{model: m, entities: newEntities(m)}
	for _, declared := range m.Queries {
		if declared.Select == nil {
			continue
		}
		q := &query{selection: newSelection(declared), root: w.entity(declared.Select.Root)}
		w.queries, q.root.queries = append(w.queries, q), append(q.root.queries, q)
		q.findTimeline()
	}
	for _, e := range w.entities {
		e.plainSource = e.shapes(layout.Table{Partition: layout.Values(model.Fields(e.Key)...)}, model.Pins{})[0]
	}
	descents := make([][][]proposal, len(w.queries))
	for _, q := range w.queries {
		q.proposeKeys()
	}
	for i, q := range w.queries {
		q.proposeSharedKeys()
		q.proposeNarrowTwin()
		descents[i] = q.proposeDescents()
	}
	for i, q := range w.queries {
		q.proposeOptions(descents[i])
	}
	for _, e := range w.entities {
		e.prepare()
	}
	w.parts = split(w.entities)
	return w
}

func (w *workload) entity(e *model.Entity) *entity {
	return w.entities[slices.Index(w.model.Entities, e)]
}

// search chooses an option for each query, and reports whether the choice is
// proven best.
func (w *workload) search() bool {
	proven := true
	for _, part := range w.parts {
		share := branchSteps * len(part.queries) / max(1, len(w.queries))
		proven = part.run(max(1, share)) && proven
	}
	return proven
}

// tables returns the shapes of the design: for each entity its source, then its
// copies in the order of the first query that reads each.
func (w *workload) tables() []*shape {
	firstReader := func(s *shape) int {
		return slices.IndexFunc(w.queries, func(q *query) bool { return q.chosen.reads(s) })
	}
	var shapes []*shape
	for _, e := range w.entities {
		e.currentCost()
		copies := slices.Clone(e.copies)
		slices.SortFunc(copies, func(a, b *shape) int {
			return cmp.Or(firstReader(a)-firstReader(b), slices.Index(e.candidates, a)-slices.Index(e.candidates, b))
		})
		shapes = append(append(shapes, e.home()), copies...)
	}
	return shapes
}

// build makes the layout. What layout.New adds to a row can take a partition past
// a limit, so the buckets are fitted again to the finished rows until they stay.
func (w *workload) build(shapes []*shape) (*layout.Layout, error) {
	for first := true; ; first = false {
		l, err := layout.New(w.describe(shapes))
		if err != nil {
			return nil, err
		}
		settled := true
		for i, s := range shapes {
			s.width = widthOf(l.Tables[i])
			if b := s.fit(s.width, s.entity.path); b != s.buckets && (first || s.overflows()) {
				s.buckets, settled = b, false
			}
		}
		if settled {
			return l, nil
		}
	}
}

func (s *shape) overflows() bool { return s.width.size(s.spread.cut(s.buckets).worst).Exceeds(Limits) }

func (w *workload) describe(shapes []*shape) layout.Design {
	d := layout.Design{Model: w.model, Reads: map[*model.Query][]layout.Access{}, LinkBuckets: map[*model.Reference]int{}}
	for _, s := range shapes {
		d.Tables = append(d.Tables, s.table())
	}
	for _, q := range w.queries {
		for i, u := range q.chosen.uses {
			access := q.chosen.plan.Reads[i].Access
			access.Table = d.Tables[slices.Index(shapes, u.shape)]
			d.Reads[q.Query] = append(d.Reads[q.Query], access)
		}
	}
	for _, e := range w.entities {
		for _, l := range e.parents {
			d.LinkBuckets[l.Reference] = l.buckets
		}
	}
	return d
}

// table returns the shape with the columns that its readers need. An ancestor
// that all of them join is required, which spares a column for its existence.
func (s *shape) table() *layout.Table {
	t := bucketed(s.key, s.buckets)
	t.Name = s.name
	var fields []model.Field
	for i, f := range s.entity.fields {
		switch {
		case s.held[i] == 0:
		case f.Column == nil && s.held[i] == len(s.uses) && !s.isSource():
			t.Joins = append(t.Joins, f.Path)
		default:
			fields = append(fields, f)
		}
	}
	slices.SortStableFunc(fields, compareFields)
	t.Columns = columnsFor(fields)
	if !s.isSource() && !slices.ContainsFunc(s.uses, func(u *use) bool { return !u.fetchesRow() }) {
		t.Role = layout.Lookup
	}
	return t
}

// fetchesRow reports whether the use goes on to its own entity's source.
func (u *use) fetchesRow() bool {
	return slices.ContainsFunc(u.option.plan.Fetches, func(f layout.Fetch) bool { return f.At == u.at })
}

// compareFields orders fields as the model declares them, an entity's own first.
func compareFields(a, b model.Field) int {
	index := func(f model.Field) int {
		if f.Column == nil {
			return -1
		}
		return f.Column.Index
	}
	byPath := slices.CompareFunc(a.Path.References(), b.Path.References(), func(p, q *model.Reference) int { return p.Index - q.Index })
	return cmp.Or(byPath, index(a)-index(b))
}
