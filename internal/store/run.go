package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/eval"
)

// Run implements backend.Runner. On a local database all the requests share one
// session. On a cluster, neighbouring reads of entities run at the same time, and
// so do neighbouring writes to different rows.
func (s *Store) Run(ctx context.Context, requests []backend.Request) {
	if plainPrefix(requests) == len(requests) {
		s.inner.Run(ctx, requests)
		return
	}
	local, ok := s.inner.(backend.Local)
	if !ok {
		s.runOn(ctx, s.inner, requests, s.wave)
		return
	}
	session := local.Begin()
	s.runOn(ctx, session, requests, func(context.Context, []backend.Request) int { return 1 })
	if err := session.End(); err != nil {
		for i := range requests {
			requests[i].Result, requests[i].Err = backend.Result{}, err
		}
	}
}

// runOn runs requests in order, as many of the store's own at once as together says.
func (s *Store) runOn(ctx context.Context, runner backend.Runner, requests []backend.Request, together func(context.Context, []backend.Request) int) {
	for len(requests) > 0 {
		n := plainPrefix(requests)
		if n > 0 {
			runner.Run(ctx, requests[:n])
		} else if n = together(ctx, requests); n == 1 {
			run(ctx, runner, &requests[0])
		} else {
			runTogether(ctx, runner, requests[:n])
		}
		requests = requests[n:]
	}
}

// plainPrefix counts the leading requests that concern no entity.
func plainPrefix(requests []backend.Request) int {
	for i := range requests {
		if r := &requests[i]; isOurs(r.Bound) || r.Batch != nil && slices.ContainsFunc(r.Batch.Statements, isOurs) {
			return i
		}
	}
	return len(requests)
}

func isOurs(b backend.Bound) bool {
	_, ours := b.Statement.(statement)
	return ours
}

func run(ctx context.Context, runner backend.Runner, r *backend.Request) {
	r.Result = backend.Result{}
	r.Err = safely(func() error {
		if r.Batch != nil {
			return runBatch(ctx, runner, r, r.Batch)
		}
		if err := r.Check(); err != nil {
			return err
		}
		return r.Statement.(statement).run(ctx, runner, r)
	})
	if r.Err != nil {
		r.Result = backend.Result{}
	}
}

// safely keeps a bug from ending more than one request.
func safely(fn func() error) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			slog.Error("a request met a bug in the store", "panic", problem, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Partita stopped this request: %v", problem)
		}
	}()
	return fn()
}

// wave counts the leading requests that can run at the same time on a cluster.
func (s *Store) wave(ctx context.Context, requests []backend.Request) int {
	if len(requests) == 1 {
		return 1
	}
	rows := map[string]bool{}
	_, reading := requests[0].Statement.(*selectStatement)
	for i := range requests[:min(len(requests), 4*s.options.Concurrency)] {
		var joins bool
		switch stmt := requests[i].Statement.(type) {
		case *selectStatement:
			joins = reading
		case *write:
			if stmt.lists != nil {
				break
			}
			name := stmt.rowName(ctx, requests[i].Bound)
			joins, rows[name] = !reading && !rows[name], true
		}
		if !joins {
			return max(i, 1)
		}
	}
	return min(len(requests), 4*s.options.Concurrency)
}

// rowName returns a name for the row that a write is to, or nothing if the
// write is wrong.
func (w *write) rowName(ctx context.Context, b backend.Bound) string {
	t := w.entity.home.newTxn(ctx, nil)
	defer t.release()
	t.readClock()
	bound := &boundWrite{write: w, env: eval.Env{Values: b.Values}}
	if b.Check() != nil || bound.bind(t) != nil {
		return ""
	}
	key := t.arena.row(w.entity.source.keys)
	w.entity.source.fillKey(key, bound.key())
	return w.entity.source.nameOf(key)
}

// runTogether runs requests at the same time, and then gives their sinks their
// rows in order.
func runTogether(ctx context.Context, runner backend.Runner, requests []backend.Request) {
	running, results := slices.Clone(requests), make([]heldRows, len(requests))
	_ = inParallel(len(running), len(running), func(i int) error { // each keeps its own error
		running[i].Sink = &results[i]
		run(ctx, runner, &running[i])
		return nil
	})
	for i := range requests {
		requests[i].Err = deliver(&requests[i], &running[i], &results[i].Table)
	}
}

// holding counts the memory that a request's rows take before its sink sees them.
type holding int

// rowOverhead is about what a row or a value takes beside its bytes.
const rowOverhead, valueOverhead = 64, 24

func sizeOf(values [][]byte) int {
	size := rowOverhead
	for _, v := range values {
		size += valueOverhead + len(v)
	}
	return size
}

func (h *holding) add(size int) error {
	if *h += holding(size); *h > backend.MaxResult {
		return backend.ErrResultTooLarge()
	}
	return nil
}

// heldRows is a sink that keeps as many rows as one reply can hold.
type heldRows struct {
	backend.Table
	holding
}

func (h *heldRows) Row(values [][]byte) error {
	return cmp.Or(h.add(sizeOf(values)), h.Table.Row(values))
}

// deliver gives a request the outcome of one that ran in its place.
func deliver(r, ran *backend.Request, rows *backend.Table) error {
	r.Result = ran.Result
	for _, row := range rows.Rows {
		if ran.Err == nil {
			ran.Err = send(r, row)
		}
	}
	return ran.Err
}

// send gives a request's sink one row.
func send(r *backend.Request, values [][]byte) error {
	if r.Sink == nil {
		return nil
	}
	return r.Sink.Row(values)
}
