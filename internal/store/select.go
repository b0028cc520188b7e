package store

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/read"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// selectStatement is a prepared SELECT on entities.
//
// While it runs, a row is a slice of slots: the query's fields, as its view has
// them, then the other fields that lead from one table to the next, and then the
// row's position, by which it is merged, grouped and paged.
type selectStatement struct {
	signature
	home      *keyspace
	plan      *layout.Plan
	selection *eval.Selection
	operands  []operand // by predicate, and then by bound on the token
	limit     eval.Term
	// mark ends each paging state. It stands for the table that is read, since a
	// migration may move the query to another between two pages.
	mark []byte

	slots map[model.Field]int
	width int

	direct      *direct // in place of all below
	readers     []*reader
	ranges      backend.Statement // of a scan that is read in parallel; see ranges.go
	fetchers    []*fetcher
	expiring    []expiring
	early, late []filter // before and after the fetches
	// position orders the rows as the readers give them. Rows of one group agree
	// on its first groupDepth parts.
	position   []sortKey
	groupDepth int
	sortBy     []sortKey // of a plan that sorts, or a query that ranks
	rank       *eval.Selection
	rankBy     []sortKey // whose slots are rank's results

	runs sync.Pool
}

// operand is the right side of a predicate: a term, or the list of IN.
type operand struct {
	spec schema.ColumnSpec
	term eval.Term
	list *eval.TermList
}

// filter is a predicate that is tested on each row.
type filter struct {
	*model.Predicate
	index, slot int
}

// sortKey is one part of an order.
type sortKey struct {
	slot       int
	typ        *types.Type
	descending bool
}

func (k *sortKey) compare(a, b []byte) int {
	if k.descending {
		a, b = b, a
	}
	return k.typ.Compare(a, b)
}

func prepareSelect(ctx context.Context, k *keyspace, parsed *syntax.Parsed) (backend.Statement, error) {
	q, err := k.layout.Model.Select(parsed)
	if err != nil {
		return nil, err
	}
	s := &selectStatement{home: k, slots: map[model.Field]int{}}
	if s.plan, err = k.layout.Route(q); err != nil {
		return nil, err
	}
	s.mark = types.Int32(int32(types.Token([]byte(s.plan.Reads[0].Table.Name))))
	if err := s.prepareTerms(len(parsed.Markers)); err != nil {
		return nil, err
	}
	for _, f := range q.Fields {
		s.slot(f)
	}
	if k.isDirect(s.plan) {
		s.direct, err = prepareDirect(ctx, s)
	} else {
		err = s.prepareSteps(ctx)
	}
	return s, err
}

func (s *selectStatement) prepareTerms(markers int) (err error) {
	q := s.plan.Query
	scope := eval.NewScope(s.home.layout.Model.Catalog, s.home.name, markers).AsSQL()
	if s.selection, err = scope.Selection(q.View, q.Flat); err != nil {
		return err
	}
	if q.Ranking != nil {
		if s.rank, err = scope.Selection(q.View, q.Ranking.Flat); err != nil {
			return err
		}
		for i, term := range s.rank.Columns {
			s.rankBy = append(s.rankBy, sortKey{i, term.Type, q.Ranking.Descending[i]})
		}
	}
	for _, p := range q.Where {
		c := p.Field.Column
		o := operand{spec: c.Entity.Table.Spec(c.Entity.Table.Column(c.Name))}
		switch p.Op {
		case syntax.Contains:
			o.spec = eval.ValueSpec(o.spec)
		case syntax.ContainsKey:
			o.spec = eval.KeySpec(o.spec)
		default:
		}
		o.spec.Table = q.Root.Name // a prepared statement has one table for all its markers
		if p.Op == syntax.In {
			o.list, err = scope.TermList(p.Relation, o.spec)
		} else {
			o.term, err = scope.Term(p.Right, o.spec)
		}
		if err != nil {
			return err
		}
		s.operands = append(s.operands, o)
	}
	for _, r := range q.Tokens {
		o := operand{spec: q.Root.TokenSpec()}
		if o.term, err = scope.Term(r.Right, o.spec); err != nil {
			return err
		}
		s.operands = append(s.operands, o)
	}
	if q.Limit != nil {
		s.limit, err = scope.Term(q.Limit, schema.ColumnSpec{Keyspace: s.home.name, Table: q.Root.Name, Name: "[limit]", Type: types.Int})
	}
	s.described = backend.Signature{Params: scope.Params(), Columns: s.selection.Columns}
	return err
}

// slot returns a field's place in a row, giving it one if need be.
func (s *selectStatement) slot(f model.Field) int {
	if _, ok := s.slots[f]; !ok {
		s.slots[f] = s.newSlot()
	}
	return s.slots[f]
}

func (s *selectStatement) newSlot() int {
	s.width++
	return s.width - 1
}

func (s *selectStatement) prepareSteps(ctx context.Context) error {
	needed := s.neededFields()
	for _, f := range needed {
		s.slot(f)
	}
	for i := range s.plan.Reads {
		r, err := prepareReader(ctx, s, &s.plan.Reads[i], needed)
		if err != nil {
			return err
		}
		s.readers = append(s.readers, r)
	}
	for _, fetch := range s.plan.Fetches {
		f, err := prepareFetcher(ctx, s, fetch)
		if err != nil {
			return err
		}
		s.fetchers = append(s.fetchers, f)
	}
	s.prepareFilters()
	s.prepareOrder()
	return s.prepareRanges(ctx)
}

// neededFields returns the fields that something reads once a row is found.
func (s *selectStatement) neededFields() []model.Field {
	p, q := s.plan, s.plan.Query
	fields := slices.Clone(q.Outputs)
	for _, i := range p.Filters {
		fields = append(fields, q.Where[i].Field)
	}
	for _, r := range p.Reads[:len(p.Reads)-1] {
		fields = append(fields, layout.Identity(q.Root, r.At)...)
	}
	for _, f := range p.Fetches {
		fields = append(fields, layout.Identity(q.Root, f.At)...)
	}
	if s.sorts() {
		for _, o := range sortOrder(q) {
			fields = append(fields, o.Field)
		}
	}
	return fields
}

// prepareFilters tests a predicate as early as it can, and again if a fetch has
// read its field afresh, so that a row which changed meanwhile is not listed.
func (s *selectStatement) prepareFilters() {
	for i := range s.plan.Query.Where {
		p := &s.plan.Query.Where[i]
		f := filter{p, i, s.slots[p.Field]}
		read := slices.ContainsFunc(s.plan.Reads, func(r layout.Read) bool { return r.Holds(p.Field) != nil })
		if read && slices.Contains(s.plan.Filters, i) {
			s.early = append(s.early, f)
		}
		if slices.ContainsFunc(s.fetchers, func(fetcher *fetcher) bool { return slices.Contains(fetcher.slots, f.slot) }) {
			s.late = append(s.late, f)
		}
	}
}

// sorts reports whether results are put in order in memory.
func (s *selectStatement) sorts() bool { return s.plan.Sort || s.rank != nil }

func (s *selectStatement) prepareOrder() {
	q := s.plan.Query
	if s.sorts() {
		for _, o := range sortOrder(q) {
			s.sortBy = append(s.sortBy, sortKey{s.slots[o.Field], o.Field.Column.Type, o.Descending})
		}
		return
	}
	for _, r := range s.readers {
		for i, o := range r.Order {
			if slices.Contains(q.GroupBy, o.Field) && !q.Fixes(o.Field) {
				s.groupDepth = r.offset + i + 1
			}
		}
	}
}

// sortOrder returns an order of the query's results in which no two tie.
func sortOrder(q *model.Select) []model.Order {
	order, rest := slices.Clone(q.OrderBy), q.GroupBy
	if len(rest) == 0 {
		rest = model.Fields(q.Root.Key)
	}
	for _, f := range rest {
		if !slices.ContainsFunc(order, func(o model.Order) bool { return o.Field == f }) {
			order = append(order, model.Order{Field: f})
		}
	}
	return order
}

// selectRun is one request's state. It is pooled for the sake of its buffers.
type selectRun struct {
	*selectStatement
	ctx     context.Context
	runner  backend.Runner
	request *backend.Request

	env eval.Env
	// values has, by predicate, the values that a field may be compared with: in
	// order, each once, and none null.
	values    [][][]byte
	row       eval.Row
	projector *eval.Projector

	passthrough passthrough
	levels      []level
	pending     pending
	output      output
}

// errDone stops a run that has all the rows it wants.
var errDone = errors.New("the page is full")

func (s *selectStatement) run(ctx context.Context, runner backend.Runner, request *backend.Request) error {
	if s.home.replaced.Load() {
		return errReplaced()
	}
	state := request.PagingState
	defer func() { request.PagingState = state }()
	var ours bool
	if request.PagingState, ours = bytes.CutSuffix(state, s.mark); len(state) > 0 && !ours {
		return read.PagingStateError()
	}
	r, ok := s.runs.Get().(*selectRun)
	if !ok {
		r = &selectRun{
			selectStatement: s, values: make([][][]byte, len(s.operands)), row: eval.Row{Values: make([][]byte, s.width)},
			projector: s.selection.NewProjector(), levels: make([]level, len(s.readers)),
		}
	}
	r.ctx, r.runner, r.request, r.env = ctx, runner, request, eval.Env{Values: request.Values, Now: s.home.options.Clock()}
	request.Result.Kind, request.Result.Columns = backend.Rows, s.selection.Columns
	err := r.answer()
	r.ctx, r.runner, r.request = nil, nil, nil
	s.runs.Put(r)
	if next := request.Result.PagingState; next != nil {
		request.Result.PagingState = slices.Concat(next, s.mark)
	}
	return err
}

func (r *selectRun) answer() error {
	if err := r.selection.Check(&r.env); err != nil {
		return err
	}
	limit, err := query.Limit(&r.env, r.limit)
	if err != nil {
		return err
	}
	possible, err := r.bind()
	switch {
	case err != nil || !possible && r.direct != nil:
		return err
	case r.direct != nil:
		return r.passthrough.run(r, limit)
	}
	resume, err := r.output.begin(r, limit)
	r.pending.begin(r)
	if possible && err == nil && r.ranges != nil {
		err = r.readRanges()
	} else if possible && err == nil {
		err = r.read(0, resume)
	}
	if err == nil {
		err = r.pending.flush()
	}
	if err == nil {
		err = r.output.end()
	}
	if errors.Is(err, errDone) {
		return nil
	}
	return err
}

// bind evaluates the predicates' values, and reports whether any row can match.
func (r *selectRun) bind() (possible bool, err error) {
	possible = true
	for i := range r.operands {
		if r.values[i], err = r.operands[i].eval(&r.env, r.values[i][:0]); err != nil {
			return false, err
		}
		possible = possible && len(r.values[i]) > 0
	}
	return possible, nil
}

// eval returns the operand's values, in the room of the given slice.
func (o *operand) eval(env *eval.Env, values [][]byte) (_ [][]byte, err error) {
	var unset bool
	if o.list != nil {
		values, unset, err = o.list.Eval(env, values)
	} else {
		var v []byte
		v, err = o.term.Eval(env)
		values = append(values, v)
	}
	if err != nil {
		return nil, err
	}
	if unset || slices.ContainsFunc(values, types.IsUnset) {
		return nil, diag.Invalidf("Invalid unset value for column %s", o.spec.Name)
	}
	typ := o.spec.Type
	if values = slices.DeleteFunc(values, func(v []byte) bool { return clean(typ, v) == nil }); len(values) > 1 {
		slices.SortFunc(values, typ.Compare)
		values = slices.CompactFunc(values, func(a, b []byte) bool { return typ.Compare(a, b) == 0 })
	}
	return values, nil
}

// passes reports whether a row meets all the filters.
func (r *selectRun) passes(filters []filter, row [][]byte) bool {
	for _, f := range filters {
		have, typ, want := row[f.slot], f.Field.Column.Type, r.values[f.index]
		if have == nil {
			return false
		}
		if f.Op == syntax.In {
			if _, found := slices.BinarySearchFunc(want, have, typ.Compare); !found {
				return false
			}
		} else if !eval.Matches(typ, f.Op, have, want[0]) {
			return false
		}
	}
	return true
}

// subrequest returns a request to the database on the run's behalf.
func (r *selectRun) subrequest(stmt backend.Statement, values [][]byte, sink backend.Sink) backend.Request {
	down := backend.Request{Statement: stmt, Values: values, Sink: sink, Consistency: r.request.Consistency}
	if r.home.protocol == nil { // as with writes, a cluster keeps its own time
		down.NowSeconds, down.Ordered = r.request.NowSeconds, true
	}
	return down
}

// runAll sends requests as one slice, and returns the first error.
func runAll(ctx context.Context, runner backend.Runner, requests []backend.Request) error {
	runner.Run(ctx, requests)
	for i := range requests {
		if err := requests[i].Err; err != nil {
			return unplaced(err)
		}
	}
	return nil
}
