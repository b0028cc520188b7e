package store

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/read"
	"github.com/partita-db/partita/internal/cql/types"
)

// output turns finished rows into one page of results.
//
// A paging state is what remains of LIMIT, followed by the last result's place
// in the order: the values of its position, or its key if the plan sorts. So it
// is good in any process, and whatever has been written since.
type output struct {
	run       *selectRun
	remaining int // results, by LIMIT
	room      int // results, by the page size
	row       eval.Row

	grouping bool // some rows are in the projector
	group    cursor
	arena    arena
	sorter   sorter
	ranker   ranker
}

// begin readies the output, and returns where the readers resume.
func (o *output) begin(r *selectRun, limit int) (resume cursor, err error) {
	o.run, o.remaining, o.room, o.grouping = r, limit, math.MaxInt, false
	if r.request.PageSize > 0 {
		o.room = r.request.PageSize
	}
	r.projector.Reset()
	var place []byte
	if state := r.request.PagingState; len(state) > 0 {
		remaining, n := binary.Uvarint(state)
		if n <= 0 || remaining == 0 || remaining > query.NoLimit {
			return nil, read.PagingStateError()
		}
		o.remaining, place = min(limit, int(remaining)), state[n:]
	}
	if r.sorts() {
		o.sorter.begin(o, place)
		o.ranker.begin(&o.sorter)
	} else if place != nil {
		return o.decodeCursor(place)
	}
	return nil, nil
}

// cursorKeys returns the parts of a row's position that tell results apart.
func (o *output) cursorKeys() []sortKey {
	if o.run.plan.Query.Aggregates {
		return o.run.position[:o.run.groupDepth]
	}
	return o.run.position
}

func (o *output) cursorType() *types.Type {
	var parts []*types.Type
	for _, key := range o.cursorKeys() {
		parts = append(parts, key.typ)
	}
	return types.TupleOf(parts...)
}

func (o *output) decodeCursor(place []byte) (cursor, error) {
	typ := o.cursorType()
	values, err := typ.Split([][]byte{}, place)
	if err != nil || len(values) != len(typ.Elems) || typ.Validate(place) != nil {
		return nil, read.PagingStateError()
	}
	for i, v := range values {
		values[i] = clean(typ.Elems[i], v)
	}
	return values, nil
}

// wanted returns how many rows the page needs if none is dropped, as far as that
// can be told.
func (o *output) wanted() int {
	if o.run.plan.Sort || o.run.plan.Query.Aggregates {
		return math.MaxInt
	}
	return min(o.remaining, o.room)
}

// add takes one finished row.
func (o *output) add(row [][]byte) error {
	r := o.run
	o.row.Values = row
	if len(r.expiring) > 0 {
		o.stamp(row)
	}
	switch {
	case r.rank != nil:
		return o.ranker.add(&o.row)
	case r.plan.Sort:
		return o.sorter.add(&o.row)
	case r.plan.Query.Aggregates:
		return o.fold(row)
	}
	result, err := r.projector.Project(&r.env, &o.row)
	if err != nil {
		return err
	}
	return o.emit(result, func(state []byte) []byte {
		for _, key := range r.position {
			state = types.AppendPart(state, row[key.slot])
		}
		return state
	})
}

// stamp tells the projector the TTLs that were fetched.
func (o *output) stamp(row [][]byte) {
	if o.row.Stamps == nil {
		o.row.Stamps = make([][]eval.Stamp, len(row))
	}
	for _, slots := range o.run.expiring {
		stamps := o.row.Stamps[slots.field][:0]
		if ttl := row[slots.ttl]; ttl != nil {
			stamps = append(stamps, eval.Stamp{TTL: int32(types.AsInt(ttl)), Live: true})
		}
		o.row.Stamps[slots.field] = stamps
	}
}

// fold adds a row to the current group, first ending that if the row is of the
// next.
func (o *output) fold(row [][]byte) error {
	keys := o.cursorKeys()
	same := func(key sortKey, v []byte) bool { return key.compare(row[key.slot], v) == 0 }
	if o.grouping && !slices.EqualFunc(keys, o.group, same) {
		if err := o.endGroup(); err != nil {
			return err
		}
	}
	if !o.grouping {
		o.arena.reset()
		o.grouping, o.group = true, o.group[:0]
		for _, key := range keys {
			o.group = append(o.group, o.arena.keep(row[key.slot]))
		}
	}
	return o.run.projector.Add(&o.run.env, &o.row)
}

func (o *output) endGroup() error {
	r := o.run
	o.grouping = false
	defer r.projector.Reset()
	result, err := r.projector.Finish(&r.env)
	if err != nil {
		return err
	}
	return o.emit(result, func(state []byte) []byte { return o.cursorType().Join(state, o.group) })
}

// emit sends one result, and returns errDone if it is the page's last.
func (o *output) emit(result [][]byte, appendPlace func([]byte) []byte) error {
	if err := send(o.run.request, result); err != nil {
		return err
	}
	o.remaining--
	if o.room--; o.remaining > 0 && o.room > 0 {
		return nil
	}
	if o.remaining > 0 {
		o.run.request.Result.PagingState = appendPlace(binary.AppendUvarint(nil, uint64(o.remaining)))
	}
	return errDone
}

// end sends what was held back until every row had come.
func (o *output) end() error {
	q := o.run.plan.Query
	switch {
	case o.run.sorts():
		if err := o.ranker.closeGroups(); err != nil {
			return err
		}
		return o.sorter.flush()
	case o.grouping || q.Aggregates && len(q.GroupBy) == 0:
		o.remaining = 1 // nothing follows
		return o.endGroup()
	}
	return nil
}
