package design

import (
	"fmt"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// finisher turns the chosen options into a Result. Its figures come from the
// finished layout, whose plans may be a little better than the search knew.
type finisher struct {
	*workload
	*Result
	shapes []*shape // beside the layout's data tables
}

func (w *workload) finish() (*Result, error) {
	f := finisher{workload: w, Result: &Result{Model: w.model}, shapes: w.tables()}
	nameTables(w.model, f.shapes)
	rejected := map[*model.Query][]Rejection{}
	for _, part := range w.parts {
		for _, q := range part.queries {
			rejected[q.Query] = part.rejections(q)
		}
		f.Cost += part.cost()
	}
	var err error
	if f.Layout, err = w.build(f.shapes); err != nil {
		return nil, err
	}
	for _, t := range f.Layout.Tables {
		f.Tables = append(f.Tables, f.measure(t))
	}
	for _, q := range w.model.Queries {
		f.Queries = append(f.Queries, &Query{Query: q})
	}
	for _, q := range w.queries {
		f.addRead(q, rejected[q.Query])
	}
	f.addWrites()
	for _, q := range f.Queries {
		if q.Plain != nil {
			q.Tables, q.Requests = []string{q.Plain.Name}, 1
		}
		f.Requests += q.PerSecond.Value * q.Requests
	}
	f.listAssumptions()
	f.warn()
	return f.Result, nil
}

// shapeOf returns the shape of a data table, and tableOf the reverse.
func (f *finisher) shapeOf(t *layout.Table) *shape { return f.shapes[slices.Index(f.Layout.Tables, t)] }
func (f *finisher) tableOf(s *shape) *layout.Table { return f.Layout.Tables[slices.Index(f.shapes, s)] }

func (f *finisher) resultOf(q *model.Query) *Query {
	return f.Queries[slices.Index(f.model.Queries, q)]
}

func (f *finisher) measure(t *layout.Table) *Table {
	var s spread
	b := bucketsOf(t)
	switch {
	case t.Role != layout.Support:
		s = f.shapeOf(t).spread
	case t.Purpose == layout.Links:
		s = linkSpread(t.Reference)
	case t.Purpose == layout.Claims:
		s = spread{total: totalRows(t.Entity), rows: estimate{1, 1}}
	case t.Purpose == layout.Directory:
		of := f.shapeOf(t.Of)
		periods := math.Ceil(of.spread.days / of.buckets.period.Days())
		s.rows = estimate{min(periods, of.spread.rows.mean), min(periods, of.spread.rows.worst)}
		s.total = of.spread.total / of.spread.rows.mean * s.rows.mean
	default:
		return &Table{Table: t}
	}
	w, rows := widthOf(t), s.cut(b)
	sized := &Table{
		Table: t, Mean: w.size(rows.mean), Largest: w.size(rows.worst),
		Rows: s.total, Partitions: math.Ceil(s.total/rows.mean - 1e-6),
	}
	sized.Bytes = sized.Partitions*w.key + s.total*w.rowBytes()
	sized.Why = whyBuckets(s, w, b, t.Role != layout.Support && f.shapeOf(t).isPinned())
	return sized
}

func (f *finisher) effortOf(q *query) effort {
	return q.effortOf(f.Layout.Plans[q.Query], func(e *model.Entity) bool { return f.Layout.Source(e).FetchedInBatches() })
}

func (f *finisher) addRead(q *query, rejected []Rejection) {
	plan := f.Layout.Plans[q.Query]
	e := f.effortOf(q)
	total := e.fetches
	for i, r := range plan.Reads {
		s := f.shapeOf(r.Table)
		total = total.plus(e.demands[i].load(s.width, s.buckets))
	}
	result := f.resultOf(q.Query)
	result.Requests, result.Cost = total.requests, total.cost
	result.Reading = &Read{Plan: plan, Partitions: total.partitions, Rows: total.rows, Returned: q.returned, Rejected: rejected}
	for _, t := range f.Layout.TablesOf(plan) {
		result.Tables = append(result.Tables, t.Name)
		sized := f.Tables[slices.Index(f.Layout.Tables, t)]
		sized.Queries = append(sized.Queries, q.Query)
	}
}

// addWrites describes each operation, and then adds to it the touches that it
// sets off in other entities.
func (f *finisher) addWrites() {
	writes := map[*operation]*Write{}
	for _, e := range f.entities {
		for i, op := range e.operations {
			writes[op] = f.ownWrite(e, i)
		}
	}
	for _, e := range f.entities {
		for i := len(e.operations); i < len(e.changes); i++ {
			if c := &e.changes[i]; e.feels(c) {
				f.addTouches(writes[c.operation], e, i)
			}
		}
	}
	for _, e := range f.entities {
		for _, op := range e.operations {
			w := writes[op]
			if op.query == nil {
				f.Undeclared = append(f.Undeclared, w)
				f.Requests += w.PerSecond * w.Requests
				continue
			}
			result := f.resultOf(op.query)
			result.Writing, result.Requests, result.Cost = w, w.Requests, w.Cost
			for _, written := range w.Tables {
				result.Tables = append(result.Tables, written.Table.Name)
			}
		}
	}
}

func (f *finisher) ownWrite(e *entity, change int) *Write {
	c := &e.changes[change]
	t := tally{naming: true}
	e.commit(&t, change)
	w := &Write{
		Entity: e.Entity, Kind: c.operation.kind, PerSecond: c.operation.perSecond,
		Path: c.pathOf(e.path), Why: e.whyPath(c), Steps: t.steps, Requests: t.requests, Cost: t.cost,
	}
	if q := c.operation.query; q != nil {
		w.Kind = q.Write.Kind
	}
	f.addTables(w, e, change)
	return w
}

func (f *finisher) addTouches(w *Write, e *entity, change int) {
	c := &e.changes[change]
	var t tally
	e.commit(&t, change)
	touches := t.times(c.rows.mean)
	w.Steps = append(w.Steps,
		Step{"find the " + e.Name + " that copy it", c.finding.requests},
		Step{fmt.Sprintf("touch each of them, at %s requests", prose.Number(t.requests)), touches.requests})
	w.Requests += c.finding.requests + touches.requests
	w.Cost += c.finding.cost + touches.cost
	w.MeanFanOut += c.rows.mean
	w.LargestFanOut += c.rows.worst
	f.addTables(w, e, change)
}

func (f *finisher) addTables(w *Write, e *entity, change int) {
	for _, s := range f.shapes {
		if s.entity != e {
			continue
		}
		t := f.tableOf(s)
		i := slices.IndexFunc(w.Tables, func(written Written) bool { return written.Table == t })
		if i < 0 {
			i, w.Tables = len(w.Tables), append(w.Tables, Written{Table: t})
		}
		w.Tables[i].Rows += e.changes[change].rows.mean * s.rowsPerRow() * float64(1+bit(s.moves[change]))
	}
}
