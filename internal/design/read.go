package design

import (
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// What the figures of a model cannot say about a query.
const (
	assumedList  = 5  // values in IN ?
	assumedLimit = 20 // for LIMIT ?
	// assumedRangeRows keeps an assumed span from making a query look free.
	assumedRangeRows = 25
	// otherRange is the share of rows in a range that span does not describe.
	otherRange = 1.0 / 3
)

// selection estimates the rows that a query's predicates leave.
type selection struct {
	*model.Query
	ranges   map[model.Field]float64 // the share of rows within each range
	matched  float64                 // rows that meet every predicate
	wanted   float64                 // the share of those that LIMIT lets through
	returned float64
}

func newSelection(q *model.Query) *selection {
	s := &selection{Query: q, ranges: map[model.Field]float64{}, wanted: 1}
	var key []layout.Column
	combinations := 1.0
	for _, p := range q.Select.Where {
		if c := keyColumn(p); !p.Op.IsRange() && !slices.Contains(key, c) {
			key, combinations = append(key, c), combinations*listLength(p)
		}
	}
	all := rowsSharing(q.Select.Root, key).mean
	s.matched = all * combinations
	for _, p := range q.Select.Where {
		if _, seen := s.ranges[p.Field]; p.Op.IsRange() && !seen {
			s.ranges[p.Field] = s.rangeShare(p.Field, key, all)
			s.matched *= s.ranges[p.Field]
		}
	}
	s.returned = s.results(key)
	if q.Select.Limit != nil {
		if q.Select.Ranking == nil { // or else any group might be the first
			s.wanted = min(1, s.limit()/s.returned)
		}
		s.returned = min(s.returned, s.limit())
	}
	return s
}

func (s *selection) limit() float64 {
	if n, ok := s.Select.FixedLimit(); ok {
		return float64(n)
	}
	return assumedLimit
}

// results returns the rows of the answer, without LIMIT.
func (s *selection) results(key []layout.Column) float64 {
	if !s.Select.Aggregates {
		return s.matched
	}
	for _, c := range layout.Values(s.Select.GroupBy...) {
		key = lists.AppendNew(key, c)
	}
	return max(1, s.matched/rowsSharing(s.Select.Root, key).mean)
}

func (s *selection) rangeShare(f model.Field, key []layout.Column, rows float64) float64 {
	if spanned, _ := s.Select.Range(); f != spanned {
		return otherRange
	}
	part := s.Width.Value / distinct(f.Column)
	if f.Column.FollowsTime() {
		part = s.Width.Value / f.Column.DayWidth() / daysCovered(f, key)
	}
	if s.Width.Assumed {
		part = max(part, assumedRangeRows/rows)
	}
	return min(1, max(part, 1/rows))
}

// keyColumn returns the key column that a predicate could be applied to.
func keyColumn(p model.Predicate) layout.Column {
	c := layout.Column{Kind: layout.Value, Field: p.Field}
	switch p.Op {
	case syntax.Contains:
		c.Kind = layout.Element
	case syntax.ContainsKey:
		c.Kind = layout.MapKey
	}
	return c
}

func listLength(p model.Predicate) float64 {
	switch {
	case p.Op != syntax.In:
		return 1
	case p.Right != nil:
		return assumedList
	}
	return float64(max(1, len(p.List)))
}

// demand is what one call asks of one table, whatever its width and buckets.
type demand struct {
	slices   float64 // contiguous runs of rows, each a request or more
	rows     float64 // in one slice
	scanned  float64 // of those, before LIMIT is met
	pages    float64
	reversed bool
	// everyHash and everyPeriod are set when the key does not imply the bucket.
	everyHash, everyPeriod bool
	rowsPerDay             float64 // in a partition, if the table can have time buckets
	spanDays               float64 // of a range of time that has both its ends
	perPartition           float64 // the rows of a mean partition, if the table is scanned
}

// load returns the work of the demand on a table as it finally is.
func (d *demand) load(w width, b buckets) load {
	partitions, rows := 1.0, d.scanned
	if d.perPartition > 0 {
		return reading(d.pages, max(1, rows/d.perPartition), rows, w.rowBytes()).times(d.slices)
	}
	var directory load
	if b.period != "" && d.everyPeriod {
		period := b.period.Days()
		if spanned := 1 + d.spanDays/period; d.spanDays > 0 && spanned <= layout.DirectBuckets {
			partitions += (spanned - 1) * d.scanned / d.rows
		} else {
			// Empty buckets are not in the directory, so each visit finds a row.
			partitions += max(0, rows-1) / max(1, d.rowsPerDay*period)
			directory = reading(1, 1, partitions, cellOverhead)
		}
	}
	requests := partitions + d.pages - 1
	if b.hash > 1 && d.everyHash {
		// Any one bucket might hold all the rows that LIMIT wants.
		n := float64(b.hash)
		requests, partitions, rows = requests*n, partitions*n, min(d.rows, rows*n)
	}
	l := reading(requests, partitions, rows, w.rowBytes())
	if d.reversed {
		l.cost += rows * cpuRow * (reversedRows - 1)
	}
	return l.plus(directory).times(d.slices)
}

// effort is what one call of a plan takes.
type effort struct {
	demands []demand // beside the plan's reads
	fetches load
	// worstRows is the most rows that the last read can yield, and worstSlices the
	// most rows of an ancestor that are each followed by a read.
	worstRows, worstSlices float64
	stated                 bool // those two rest on the model's own figures
}

// effortOf estimates a plan, given which entities' rows can be fetched several to
// a request.
func (s *selection) effortOf(p *layout.Plan, inBatches func(*model.Entity) bool) effort {
	e := effort{stated: true}
	wanted := s.wanted
	if p.Sort {
		wanted = 1
	}
	var known []layout.Column
	calls := 1.0 // of the next read
	for i := range p.Reads {
		r := &p.Reads[i]
		d, worst := s.demandOf(r)
		d.slices *= calls
		calls = d.slices * d.rows
		if i == len(p.Reads)-1 {
			d.stopEarly(wanted)
		}
		if r.Scan && p.Sort { // each page of groups scans again
			d.slices = math.Ceil(s.returned / pageRows)
		}
		e.demands = append(e.demands, d)
		e.stated = e.stated && isStated(r.Table.Entity, boundColumns(r))

		for j, b := range r.Key {
			if c := *r.Column(j); b >= 0 {
				known = lists.AppendNew(known, layout.Column{Kind: c.Kind, Field: layout.Rebase(r.At, c.Field)})
			}
		}
		e.worstSlices, e.worstRows = e.worstRows, worst*d.slices
		if i > 0 { // the commonest ancestors do not all have the most children
			e.worstRows = max(e.worstSlices*d.rows, rowsSharing(s.Select.Root, known).worst*s.boundShare(r))
		}
	}
	for _, f := range p.Fetches {
		e.fetches = e.fetches.plus(s.fetching(f.At, max(1, calls*wanted), inBatches))
	}
	return e
}

// stopEarly has the demand yield only a share of its rows. Slices are merged, so
// each must offer as many rows as are wanted of them all.
func (d *demand) stopEarly(wanted float64) {
	d.scanned = min(d.rows, max(1, d.rows*wanted*d.slices))
	d.pages = math.Ceil(d.rows * wanted * d.slices / pageRows)
}

// boundColumns returns the key columns that a read fixes, buckets aside.
func boundColumns(r *layout.Read) []layout.Column {
	var key []layout.Column
	for i := range r.Key {
		if c := *r.Column(i); !isBucket(c) {
			key = append(key, c)
		}
	}
	return key
}

// boundShare returns the share of a slice that lies within a read's bounds.
func (s *selection) boundShare(r *layout.Read) float64 {
	if i := max(r.Lower, r.Upper); i >= 0 {
		return s.ranges[s.Select.Where[i].Field]
	}
	return 1
}

// demandOf returns the demand of a read that runs once and to its end, and the
// most rows that one of its slices can have. A range may be given any bounds, so
// it lowers the most only when the model states its span.
func (s *selection) demandOf(r *layout.Read) (d demand, worst float64) {
	key := boundColumns(r)
	rows := rowsSharing(r.Table.Entity, key)
	d = demand{
		slices: 1, pages: 1, reversed: r.Reversed,
		everyHash: r.Spreads(layout.HashBucket), everyPeriod: r.Spreads(layout.TimeBucket),
	}
	for _, b := range r.Key {
		if b >= 0 {
			d.slices *= listLength(s.Select.Where[b])
		}
	}
	if r.Scan {
		d.perPartition = rowsSharing(r.Table.Entity, naturalKey(r.Table)).mean
	}
	if d.everyPeriod {
		f := r.Table.Bucket(layout.TimeBucket).Field
		d.rowsPerDay = rows.mean / daysCovered(f, key)
		if r.Lower >= 0 && r.Upper >= 0 {
			d.spanDays = s.Width.Value / f.Column.DayWidth()
		}
	}
	within := rows.scaled(s.boundShare(r))
	d.rows, d.scanned = within.mean, within.mean
	if s.Width.Assumed {
		return d, rows.worst
	}
	return d, within.worst
}

// fetching returns the work of fetching the row at a path for each of so many
// rows. Those of one batch that have the same ancestor share a fetch.
func (s *selection) fetching(at model.Path, rows float64, inBatches func(*model.Entity) bool) load {
	e := layout.EntityAt(s.Select.Root, at)
	batches := math.Ceil(rows / fetchRows)
	keys := rows / batches
	if !at.IsRoot() {
		keys = min(keys, s.ancestors(at))
	}
	requests := keys
	if inBatches(e) {
		requests = math.Ceil(keys/layout.FetchBatch - 1e-9)
	}
	return reading(requests, keys, keys, ownWidth(e).rowBytes()).times(batches)
}

// ancestors returns how many rows at a path can be behind one answer.
func (s *selection) ancestors(at model.Path) float64 {
	e, fixed := layout.EntityAt(s.Select.Root, at), s.Select.Fixed()
	known := lists.Filter(e.Columns, func(c *model.Column) bool {
		return model.Determines(fixed, s.Select.Root, model.FieldOf(at, c))
	})
	return rowsSharing(e, layout.Values(model.Fields(known)...)).mean
}

// ownWidth returns the width of a table with just an entity's own columns.
func ownWidth(e *model.Entity) width {
	var w width
	for _, c := range e.Columns {
		w.bytes += c.Bytes.Value
		if !c.IsKey() {
			w.cells++
		}
	}
	return w
}
