package store

import (
	"container/heap"
	"context"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// reader is a prepared layout.Read.
type reader struct {
	slicer
	// columns are those selected: one for each part of order, then the other
	// values, and from presence on those that must not be null.
	columns  []*layout.Column
	presence int
	copies   []copying
	whole    backend.Statement // of a slice from its start

	// order is the reader's part of the statement's position, from offset on.
	order  []orderPart
	offset int
	free   []layout.Column // those that a slice is ordered by
	joined []int           // by Key, the slot that a Joined value comes from

	hash, period int // where Key has the buckets that are each visited, or -1
	directory    *layout.Table
	listPeriods  backend.Statement
}

// copying moves one selected column into a row.
type copying struct{ column, slot int }

type orderPart struct {
	sortKey
	key int // where Key has the value, or -1 if it is the next free column's
}

func prepareReader(ctx context.Context, s *selectStatement, read *layout.Read, needed []model.Field) (r *reader, err error) {
	q := s.plan.Query
	r = &reader{slicer: newSlicer(q, read), offset: len(s.position), free: read.Free(), hash: -1, period: -1}
	r.prepareOrder(s)
	for _, f := range needed {
		if c := read.Holds(f); c != nil {
			r.selectInto(c, s.slots[f])
		}
	}
	r.presence, r.columns = len(r.columns), append(r.columns, s.home.presences(q, read)...)
	r.joined = make([]int, len(read.Key))
	for i, b := range read.Key {
		switch c := read.Column(i); {
		case b == layout.Joined:
			r.joined[i] = s.slots[layout.Rebase(read.At, c.Field)]
		case b == layout.Every && c.Kind == layout.HashBucket:
			r.hash = i
		case b == layout.Every:
			r.period = i
		}
	}
	if r.period >= 0 {
		if err := r.prepareDirectory(ctx, s.home); err != nil {
			return nil, err
		}
	}
	r.whole, err = s.home.prepare(ctx, r.text(r.columns, r.conditions()))
	return r, err
}

// prepareOrder gives the reader's order its own slots, which no fetch changes.
func (r *reader) prepareOrder(s *selectStatement) {
	add := func(c *layout.Column, typ *types.Type, descending bool, key int) {
		part := sortKey{s.newSlot(), typ, descending}
		r.selectInto(c, part.slot)
		r.order, s.position = append(r.order, orderPart{part, key}), append(s.position, part)
	}
	for _, o := range r.Order {
		c := r.Holds(o.Field)
		add(c, o.Field.Column.Type, o.Descending, r.keyIndex(c.Field))
	}
	if r.Scan { // its position is the table's key, as stored
		r.free = r.Table.Key()
		for i := range r.free {
			c := &r.free[i]
			c.Encoding = layout.AsIs
			add(c, c.Type, c.Descending, -1)
		}
	}
}

func (r *reader) selectInto(c *layout.Column, slot int) {
	i := slices.Index(r.columns, c)
	if i < 0 {
		i, r.columns = len(r.columns), append(r.columns, c)
	}
	if !slices.Contains(r.copies, copying{i, slot}) {
		r.copies = append(r.copies, copying{i, slot})
	}
}

// descends reports whether a free column's values fall as the rows are read.
func (r *reader) descends(i int) bool { return r.free[i].Descending != r.Reversed }

// hashBuckets returns how many hash buckets each key's rows are spread over.
func (r *reader) hashBuckets() int {
	if r.hash < 0 {
		return 1
	}
	return r.Column(r.hash).Buckets
}

// cursor is where a page ended: the leading parts of the last row's position.
// It is nil on the first page.
type cursor [][]byte

// level is one reader's state in a run.
type level struct {
	*reader
	run   *selectRun
	index int
	// after is the reader's part of the cursor. If onwards is set the cursor has
	// more parts, and so the row at after is read again for the next reader's sake.
	resume, after cursor
	onwards       bool

	streams  []*stream // those in use, followed in the array by spare ones
	heap     streamHeap
	requests []backend.Request
	decoded  [][]byte
	chunk    int // rows to ask of each stream at first
}

const (
	// maxStreams bounds the product of a read's IN lists and hash buckets.
	maxStreams = 100_000
	// bufferRows is about how many rows a read holds when no page says.
	bufferRows = 4096
)

// read pushes on the rows that one reader finds for the current row.
func (r *selectRun) read(index int, resume cursor) error {
	l := &r.levels[index]
	l.reader, l.run, l.index, l.resume, l.after, l.onwards = r.readers[index], r, index, resume, nil, false
	if resume != nil {
		end := l.offset + len(l.order)
		l.after, l.onwards = resume[l.offset:min(end, len(resume))], len(resume) > end
	}
	if err := l.open(); err != nil {
		return err
	}
	wanted := min(r.output.wanted(), bufferRows)
	l.chunk = min(wanted, 2*wanted/max(len(l.streams), 1)+2)
	return l.merge()
}

// open makes a stream for each combination of key values and hash bucket.
func (l *level) open() error {
	count := l.hashBuckets()
	for _, b := range l.Key {
		if b >= 0 {
			if count *= len(l.run.values[b]); count > maxStreams {
				return diag.Invalidf("the IN lists and buckets of this query combine to more than %d partitions", maxStreams).
					Hintf("Split it into several queries.")
			}
		}
	}
	l.streams = l.streams[:0]
	l.combine(make([][]byte, 0, len(l.Key)))
	return nil
}

// combine opens the streams whose keys begin with the given values.
func (l *level) combine(values [][]byte) {
	i := len(values)
	switch {
	case i == len(l.Key):
		l.openSlices(values)
	case l.Key[i] >= 0:
		for _, v := range l.run.values[l.Key[i]] {
			l.combine(append(values, v))
		}
	case l.Key[i] == layout.Joined:
		l.combine(append(values, l.run.row.Values[l.joined[i]]))
	default:
		l.combine(append(values, nil))
	}
}

func (l *level) openSlices(values [][]byte) {
	from, ok := l.start(values)
	if !ok {
		return
	}
	var periods *timeline
	if l.period >= 0 {
		periods = l.newTimeline(values, from)
	}
	for bucket := range l.hashBuckets() {
		s := l.newStream()
		s.reset(l, l.appendKey(s.key[:0], values), from, periods)
		if l.hash >= 0 {
			s.key[l.hash] = types.Int32(int32(bucket))
		}
	}
}

func (l *level) newStream() *stream {
	n := len(l.streams)
	if l.streams = slices.Grow(l.streams, 1)[:n+1]; l.streams[n] == nil {
		l.streams[n] = &stream{}
	}
	return l.streams[n]
}

// start is where a slice resumes: past the rows whose first free columns have
// these values, or at them if inclusive. With no values it is the beginning.
type start struct {
	values    [][]byte
	inclusive bool
}

// start places the cursor in the slices that have the given key values, and
// reports whether they have anything after it. Those values are constant within
// a slice, so the first that differs from the cursor's settles all that follows.
func (l *level) start(key [][]byte) (from start, ok bool) {
	from.inclusive = l.resume == nil || l.onwards
	for i, v := range l.after {
		if part := &l.order[i]; part.key < 0 {
			from.values = append(from.values, v)
		} else if order := part.compare(key[part.key], v); order != 0 {
			from.inclusive = order > 0
			break
		}
	}
	if len(from.values) > 0 && !l.Scan {
		return l.withinBounds(from)
	}
	return from, from.inclusive || len(from.values) > 0
}

// withinBounds keeps a start from leading out of the query's range, since resuming
// puts it in the place of a bound. A client may send any cursor, and a bound that
// is computed from the clock moves between pages.
func (l *level) withinBounds(from start) (_ start, ok bool) {
	typ, first := l.free[0].Field.Column.Type, from.values[0]
	for _, b := range l.bounds {
		var limit []byte
		if b.predicate >= 0 {
			limit = l.run.values[b.predicate][0]
		}
		order, lower := typ.Compare(first, limit), b.op == syntax.Greater || b.op == syntax.GreaterEq
		switch {
		case order == 0 && (b.op == syntax.GreaterEq || b.op == syntax.LessEq), order != 0 && order > 0 == lower:
		case lower == l.descends(0): // it lies past the range's end
			return from, false
		default:
			from = start{inclusive: true}
		}
	}
	return from, true
}

// merge pushes on the streams' rows in order.
func (l *level) merge() error {
	if err := l.fill(l.streams); err != nil {
		return err
	}
	h := &l.heap
	*h = slices.DeleteFunc(append((*h)[:0], l.streams...), (*stream).drained)
	for heap.Init(h); len(*h) > 0; {
		s := (*h)[0]
		if err := l.yield(s.rows[s.at]); err != nil {
			return err
		}
		if s.at++; s.drained() {
			if err := l.fill((*h)[:1]); err != nil {
				return err
			}
		}
		if s.drained() {
			heap.Pop(h)
		} else {
			heap.Fix(h, 0)
		}
	}
	return nil
}

// fill reads until each stream has a row or has ended, sending the requests of
// all the streams together.
func (l *level) fill(streams []*stream) error {
	for {
		l.requests = l.requests[:0]
		for _, s := range streams {
			if !s.drained() {
				continue
			}
			if err := s.ask(); err != nil {
				return err
			}
		}
		if len(l.requests) == 0 {
			return nil
		}
		if err := runAll(l.run.ctx, l.run.runner, l.requests); err != nil {
			return err
		}
		for i := range l.requests {
			l.requests[i].Sink.(*stream).page = l.requests[i].Result.PagingState
		}
	}
}

// yield pushes on one row of the table.
func (l *level) yield(columns [][]byte) error {
	r := l.run
	for _, c := range l.copies {
		r.row.Values[c.slot] = columns[c.column]
	}
	if l.index+1 == len(r.readers) {
		return r.pending.add(r.row.Values)
	}
	if l.onwards && l.compare(columns, l.after) == 0 {
		return r.read(l.index+1, l.resume)
	}
	return r.read(l.index+1, nil)
}

func (r *reader) compare(a, b [][]byte) int {
	for i := range r.order {
		if order := r.order[i].compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// streamHeap has the stream with the earliest row on top.
type streamHeap []*stream

func (h streamHeap) Len() int      { return len(h) }
func (h streamHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *streamHeap) Push(s any)   { *h = append(*h, s.(*stream)) }

func (h streamHeap) Less(i, j int) bool {
	return h[i].level.compare(h[i].rows[h[i].at], h[j].rows[h[j].at]) < 0
}

func (h *streamHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
