package store

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// direct answers a query by one statement on one table, which also does the
// limiting and paging.
type direct struct {
	slicer
	statement backend.Statement
	columns   []*layout.Column
	slots     []int // of each column; nil if the table's rows are the result's as they are
	presences int   // how many more columns follow, which must not be null
}

func (k *keyspace) isDirect(p *layout.Plan) bool {
	q, read := p.Query, &p.Reads[0]
	several := func(b layout.Binding) bool { return b == layout.Every || b >= 0 && q.Where[b].Op == syntax.In }
	return len(p.Reads) == 1 && len(p.Fetches)+len(p.Filters) == 0 && !p.Sort && !q.Aggregates &&
		!slices.ContainsFunc(read.Key, several) && (read.Single || len(k.presences(q, read)) == 0) // or LIMIT and pages would count rows that are dropped
}

func prepareDirect(ctx context.Context, s *selectStatement) (d *direct, err error) {
	q := s.plan.Query
	d = &direct{slicer: newSlicer(q, &s.plan.Reads[0])}
	verbatim := !q.Flat.JSON
	for _, selector := range q.Flat.Selectors {
		if name, ok := selector.X.(*syntax.Column); ok {
			d.columns = append(d.columns, d.Holds(q.Fields[q.View.Column(name.Name).Position]))
		} else {
			verbatim = false
		}
	}
	if !verbatim || slices.ContainsFunc(d.columns, (*layout.Column).KeepsNull) {
		d.columns, d.slots = nil, []int{}
		for _, f := range q.Outputs {
			d.columns, d.slots = append(d.columns, d.Holds(f)), append(d.slots, s.slots[f])
		}
	}
	presences := s.home.presences(q, d.Read)
	text := d.text(slices.Concat(d.columns, presences), d.conditions())
	d.presences = len(presences)
	if q.Limit != nil {
		text += " LIMIT ?"
	}
	d.statement, err = s.home.prepare(ctx, text)
	return d, err
}

// passthrough is a run of a direct statement.
type passthrough struct {
	*selectRun
	key, arguments [][]byte
	limit          [4]byte
	requests       [1]backend.Request
}

func (p *passthrough) run(r *selectRun, limit int) error {
	d := r.direct
	p.selectRun, p.key = r, p.key[:0]
	for _, b := range d.Key {
		var v []byte
		if b >= 0 {
			v = r.values[b][0]
		}
		p.key = append(p.key, v)
	}
	p.arguments = d.appendBounds(d.appendKey(p.arguments[:0], p.key), d.bounds, r.values)
	if r.limit != nil {
		p.arguments = append(p.arguments, binary.BigEndian.AppendUint32(p.limit[:0], uint32(limit)))
	}
	sink := r.request.Sink
	if d.slots != nil || d.presences > 0 {
		sink = p
	}
	down := &p.requests[0]
	*down = r.subrequest(d.statement, p.arguments, sink)
	if down.PagingState = r.request.PagingState; !d.Single || down.PagingState != nil { // Cassandra reads faster without its pager
		down.PageSize = r.request.PageSize
	}
	err := runAll(r.ctx, r.runner, p.requests[:])
	r.request.Result.PagingState, r.request.Result.Warnings = down.Result.PagingState, down.Result.Warnings
	down.Sink = nil
	return err
}

// Row decodes and projects one of the table's rows.
func (p *passthrough) Row(values [][]byte) error {
	values, presences := values[:len(p.direct.columns)], values[len(p.direct.columns):][:p.direct.presences]
	switch {
	case slices.ContainsFunc(presences, isNull):
		return nil
	case p.direct.slots == nil:
		return send(p.request, values)
	}
	for i, slot := range p.direct.slots {
		p.row.Values[slot] = p.direct.columns[i].Decode(values[i])
	}
	result, err := p.projector.Project(&p.env, &p.row)
	if err != nil {
		return err
	}
	return send(p.request, result)
}
