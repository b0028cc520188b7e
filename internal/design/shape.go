package design

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// shape is a candidate table: a key, without regular columns or buckets. Those
// follow from the queries that come to use it.
type shape struct {
	key    layout.Table // its Role is Source or Copy
	pins   model.Pins
	entity *entity
	owner  *query // if only that one may read it
	spread spread
	bare   width  // of the key and, for a source, the entity's own columns
	moves  []bool // for each of the entity's changes, whether it moves the row

	// The rest changes during the search.
	uses      []*use
	held      []int // for each of the entity's fields, the uses that need it here
	stale     bool
	width     width
	buckets   buckets
	readCost  float64 // a second
	rewriting load    // of one row of the entity
	name      string  // once the search is over, if it is in the design
}

func (s *shape) isSource() bool { return s.key.Role == layout.Source }

func (s *shape) isPinned() bool { return s.pins.Period != "" || s.pins.Hash > 0 }

// fit returns the buckets for rows of the given width.
func (s *shape) fit(w width, path layout.WritePath) buckets {
	if s.isPinned() {
		return buckets{s.pins.Period, max(1, s.pins.Hash)}
	}
	return s.spread.fit(w, s.heat(path))
}

func (s *shape) heat(path layout.WritePath) float64 {
	heat := s.spread.heat(s.entity.writeRate*s.rowsPerRow(), hotRequests)
	if s.isSource() {
		heat = max(heat, s.spread.heat(s.entity.versionedRate(path), hotCompareAndSets))
	}
	return heat
}

// rowsPerRow is more than one for a table with a row for each element.
func (s *shape) rowsPerRow() float64 { return s.spread.total / s.entity.rows }

// holding returns the width of the shape with just some fields.
func (s *shape) holding(fields []model.Field) width {
	w := s.bare
	for _, f := range fields {
		if f.Column != nil && !s.has(f) {
			w = w.with(layout.Column{Kind: layout.Value, Field: f})
		}
	}
	return w
}

// probe returns the shape as a table that holds some fields, with every kind of
// bucket that it might come to have.
func (s *shape) probe(fields []model.Field) *layout.Table {
	b := buckets{hash: 2}
	if s.spread.days > 0 {
		b.period = model.Day
	}
	t := bucketed(s.key, b)
	t.Columns = columnsFor(fields)
	return t
}

// columnsFor returns regular columns for some fields. A field with no column
// stands for whether the ancestor at its path exists.
func columnsFor(fields []model.Field) []layout.Column {
	columns := layout.Values(fields...)
	for i, f := range fields {
		if f.Column == nil {
			columns[i].Kind = layout.Presence
		}
	}
	return columns
}

// shapes returns the entity's shapes for a key: a source, if the key can be
// one, and a copy. Each is made on first use.
func (e *entity) shapes(key layout.Table, pins model.Pins) []*shape {
	key.Entity = e.Entity
	for _, f := range model.Fields(e.Key) {
		if key.Find(f) == nil {
			key.Clustering = append(slices.Clip(key.Clustering), layout.Values(f)...)
		}
	}
	if pins.Period != "" && (len(key.Clustering) == 0 || !e.isTimeline(key.Clustering[0].Field)) {
		return nil
	}
	var found []*shape
	if !key.Moves() && !slices.ContainsFunc(key.Partition, func(c layout.Column) bool { return c.Kind != layout.Value }) {
		key.Role = layout.Source
		found = append(found, e.shape(key, model.Pins{Period: pins.Period, Hash: pins.Hash}))
		if len(key.Clustering) == 0 && pins.Hash == 0 {
			return found // whatever the source's key, it answers as well as this copy would
		}
	}
	key.Role = layout.Copy
	return append(found, e.shape(key, pins))
}

// coarseShapes is shapes for a key whose first clustering columns could as well
// be in its partition key. Clustering columns have no cells, but the search is not
// to take such a key just to fit more rows, so it counts them as if they had.
func (e *entity) coarseShapes(key layout.Table, pins model.Pins, moved int) []*shape {
	known := len(e.candidates)
	shapes := e.shapes(key, pins)
	for _, s := range e.candidates[known:] {
		s.bare.cells += movable(key.Clustering[:moved])
	}
	return shapes
}

// movable counts the key columns that are no part of the identity.
func movable(key []layout.Column) float64 {
	return float64(len(lists.Filter(key, func(c layout.Column) bool { return !isOwn(c.Field) || !c.Field.Column.IsKey() })))
}

func (e *entity) shape(key layout.Table, pins model.Pins) *shape {
	for _, s := range e.candidates {
		if s.key.Role == key.Role && s.pins == pins &&
			lists.SameSet(s.key.Partition, key.Partition) && slices.Equal(s.key.Clustering, key.Clustering) {
			return s
		}
	}
	s := &shape{key: key, pins: pins, entity: e, bare: widthOf(&key), stale: true}
	s.spread = spreadOver(&key, len(key.Clustering) > 0 && e.isTimeline(key.Clustering[0].Field))
	if s.isSource() {
		own := ownWidth(e.Entity)
		s.bare.bytes, s.bare.cells = own.bytes-s.bare.key, own.cells
	}
	// No column is to be sorted by just to save the bytes of its cell.
	s.bare.bytes += cellOverhead * movable(key.Clustering)
	e.candidates = append(e.candidates, s)
	return s
}

// isTimeline reports whether some query walks the entity's rows along f.
func (e *entity) isTimeline(f model.Field) bool { return slices.Contains(e.timelines, f) }

// terms are the parts of a query that a key can serve.
type terms struct {
	equal  []layout.Column // fixed by = or CONTAINS
	listed []layout.Column // fixed by IN
	sorted []layout.Column
	ranged []layout.Column // the one that span describes comes first
}

// termsOf collects a query's terms on the fields that pass.
func termsOf(q *model.Select, pass func(model.Field) bool) terms {
	var t terms
	var contains []layout.Column
	for _, p := range q.Where {
		switch c := keyColumn(p); {
		case !pass(p.Field):
		case c.Kind != layout.Value:
			contains = append(contains, c)
		case q.Fixes(p.Field):
			t.equal = lists.AppendNew(t.equal, c)
		case p.Op == syntax.In:
			t.listed = lists.AppendNew(t.listed, c)
		default:
			t.ranged = lists.AppendNew(t.ranged, c)
		}
	}
	if len(contains) > 0 { // a second would multiply the rows, so it is filtered
		t.equal = append(t.equal, slices.MaxFunc(contains, func(a, b layout.Column) int {
			return cmp.Compare(distinct(a.Field.Column), distinct(b.Field.Column))
		}))
	}
	if spanned, ok := q.Range(); ok {
		if i := slices.IndexFunc(t.ranged, func(c layout.Column) bool { return c.Field == spanned }); i > 0 {
			t.ranged[0], t.ranged[i] = t.ranged[i], t.ranged[0]
		}
	}
	for i, f := range q.SortFields() {
		if !pass(f) {
			break
		}
		t.sorted = append(t.sorted, layout.Column{Kind: layout.Value, Field: f, Descending: i < len(q.OrderBy) && q.OrderBy[i].Descending})
	}
	return t
}

// keys returns the keys that serve the terms best. There are several when they
// pull different ways: an IN may pick partitions or rows, and a sort and a range
// on different columns cannot both lead.
func (t terms) keys() []layout.Table {
	tails := [][]layout.Column{t.sorted}
	if len(t.sorted) == 0 && len(t.ranged) > 0 {
		tails = nil
	}
	for _, c := range t.ranged {
		if len(t.sorted) == 0 || t.sorted[0].Field != c.Field {
			tails = append(tails, []layout.Column{c})
		}
	}
	var keys []layout.Table
	for _, tail := range tails {
		keys = append(keys, newKey(slices.Concat(t.equal, t.listed), tail))
		if len(t.equal) > 0 && len(t.listed) > 0 {
			keys = append(keys, newKey(t.equal, slices.Concat(t.listed, tail)))
		}
	}
	return keys
}

func newKey(partition, clustering []layout.Column) layout.Table {
	key := layout.Table{Partition: partition}
	for _, c := range clustering {
		if key.Find(c.Field) == nil {
			key.Clustering = append(key.Clustering, c)
		}
	}
	return key
}

// coarsened returns a key with only some of its partition columns, and the rest
// leading its clustering columns, so that it can serve a wider query too. Those
// that more queries fix come first. It reports false if that cannot be done.
func (e *entity) coarsened(key layout.Table, partition []layout.Column) (layout.Table, bool) {
	rest := lists.Filter(key.Partition, func(c layout.Column) bool { return !slices.Contains(partition, c) })
	if len(rest) == 0 || len(rest)+len(partition) != len(key.Partition) || len(valueFields(rest)) < len(rest) {
		return key, false
	}
	popularity := func(c layout.Column) int {
		return len(lists.Filter(e.queries, func(q *query) bool { return q.Select.Fixes(c.Field) }))
	}
	slices.SortStableFunc(rest, func(a, b layout.Column) int { return popularity(b) - popularity(a) })
	return newKey(partition, slices.Concat(rest, key.Clustering)), true
}
