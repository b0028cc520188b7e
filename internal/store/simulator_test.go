package store_test

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	cql "github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/store"
)

// simulator runs real stores against one engine, a request at a time, in an
// order that a seed chooses. Before any request its process may pause for long.
// A request may time out, and then be lost, applied, or applied at any later
// time; and its process may be killed there. Each process has a skewed clock.
type simulator struct {
	t      *testing.T
	engine *engine.Engine
	layout *layout.Layout
	now    time.Time
	writes map[backend.Statement]*layout.Table // the table that each prepared write is to

	processes []*process
	quiet     *process // never fails or waits

	r      *rand.Rand
	faults float64
	late   []func()
	*judge
}

// process is a store, and the database as that store sees it.
type process struct {
	backend.Backend
	sim        *simulator
	store      *store.Store
	statements map[string]backend.Statement

	skew      time.Duration
	yield     func(struct{}) bool // nil outside a schedule
	killed    bool
	operation *operation
}

func newSimulator(t *testing.T) *simulator {
	s := &simulator{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), writes: map[backend.Statement]*layout.Table{}}
	s.engine, s.layout = must(engine.Open(engine.Options{Clock: func() time.Time { return s.now }})), scheduleLayout()
	for range 7 {
		p := &process{Backend: kept{s.engine}, sim: s, statements: map[string]backend.Statement{}}
		options := store.Options{Clock: func() time.Time { return s.now.Add(p.skew) }, Concurrency: 1, SweepInterval: -1}
		p.store = must(store.Open(t.Context(), p, s.layout, store.Simulated(options, func() { s.now = s.now.Add(store.HurriedLease / 20) })))
		s.processes = append(s.processes, p)
	}
	s.quiet, s.processes = s.processes[0], s.processes[1:]
	return s
}

func (p *process) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	stmt, err := p.Backend.Prepare(ctx, keyspace, parsed)
	if name, ok := cql.WrittenTable(parsed.Statement); ok {
		p.sim.writes[stmt] = p.sim.layout.Table(name.Name)
	}
	return stmt, err
}

// send runs a statement through the process's store.
func (p *process) send(text string, values ...[]byte) (*backend.Table, error) {
	if p.statements[text] == nil {
		p.statements[text] = must(p.store.Prepare(p.sim.t.Context(), scheduleKeyspace, must(syntax.Parse(text))))
	}
	table := &backend.Table{}
	requests := []backend.Request{{Statement: p.statements[text], Values: values, Consistency: backend.Quorum, Sink: table}}
	p.store.Run(p.sim.t.Context(), requests)
	table.Columns = requests[0].Result.Columns
	return table, requests[0].Err
}

var errTimeout = diag.Errorf(diag.WriteTimeout, "simulated")

// Run delivers the requests in any order, each as a step of its own.
func (p *process) Run(ctx context.Context, requests []backend.Request) {
	const listing = 32 // so many at once are a sweeper's reading of the journal
	switch {
	case p.yield == nil:
		for i := range requests {
			p.sim.apply(ctx, requests[i:i+1], p.operation)
		}
	case len(requests) > listing && !p.killed:
		p.yield(struct{}{})
		p.Backend.Run(ctx, requests)
	default:
		for _, i := range p.sim.r.Perm(len(requests)) {
			parts := p.sim.unpack(requests[i])
			if len(parts) < 2 {
				p.deliver(ctx, requests[i:i+1])
				continue
			}
			for _, n := range p.sim.r.Perm(len(parts)) {
				p.deliver(ctx, parts[n:n+1])
				requests[i].Err = cmp.Or(requests[i].Err, parts[n].Err)
			}
		}
	}
}

// unpack returns the parts of an unlogged batch that may each have a fate of their own.
func (s *simulator) unpack(r backend.Request) (parts []backend.Request) {
	if r.Batch == nil || r.Batch.Kind != syntax.Unlogged {
		return nil
	}
	for _, b := range r.Batch.Statements {
		t, part := s.writes[b.Statement], r
		if n := len(parts); n == 0 || t != nil && t.Role != layout.Source { // a fence, and a source's cells, stay with the rest
			part.Batch = &backend.Batch{Kind: syntax.Unlogged}
			parts = append(parts, part)
		}
		last := parts[len(parts)-1].Batch
		last.Statements = append(last.Statements, b)
	}
	return parts
}

func (p *process) deliver(ctx context.Context, one []backend.Request) {
	s, r := p.sim, &one[0]
	if !p.killed {
		p.yield(struct{}{})
		// A compare-and-set first completes any that a replica has accepted.
		if r.Sink != nil && s.written(r) != nil && len(s.late) > 0 && s.r.IntN(2) == 0 {
			s.land()
		}
		if s.r.Float64() >= s.faults {
			s.apply(ctx, one, p.operation)
			return
		}
		copied, operation := []backend.Request{detached(*r)}, p.operation
		switch s.r.IntN(4) {
		case 0:
		case 1:
			s.apply(ctx, copied, operation)
		default:
			s.late = append(s.late, func() { s.apply(ctx, copied, operation) })
		}
		p.killed = s.r.IntN(2) == 0
	}
	r.Result, r.Err = backend.Result{}, errTimeout
}

// detached returns a request that shares no memory with its sender.
func detached(r backend.Request) backend.Request {
	clone := func(b backend.Bound) backend.Bound {
		return backend.Bound{Statement: b.Statement, Values: each(b.Values, func(v []byte) []byte {
			if types.IsUnset(v) {
				return v
			}
			return slices.Clone(v)
		})}
	}
	if r.Bound, r.Sink = clone(r.Bound), nil; r.Batch != nil {
		r.Batch = &backend.Batch{Kind: r.Batch.Kind, Statements: each(r.Batch.Statements, clone)}
	}
	return r
}

func (s *simulator) written(r *backend.Request) *layout.Table {
	if r.Batch != nil {
		return s.writes[r.Batch.Statements[0].Statement]
	}
	return s.writes[r.Statement]
}

func (s *simulator) apply(ctx context.Context, one []backend.Request, by *operation) {
	s.now = s.now.Add(time.Microsecond)
	if s.engine.Run(ctx, one); s.judge == nil {
		return
	}
	if one[0].Err != nil {
		s.failf("the database refused a request: %v", one[0].Err)
	}
	if t := s.written(&one[0]); t != nil && t.Role == layout.Source {
		s.observe(t, by)
	}
}

// land applies one of the late requests.
func (s *simulator) land() {
	i := s.r.IntN(len(s.late))
	apply := s.late[i]
	s.late = slices.Delete(s.late, i, i+1)
	apply()
}

// interleave runs each job in a process of its own, until all have ended.
func (s *simulator) interleave(jobs []func(*process)) {
	type running struct {
		next func() (struct{}, bool)
		wake int
	}
	skew := oneOf(s.r, []time.Duration{1, 200 * time.Millisecond, 20 * time.Second})
	if s.resets {
		skew = 1 // or it would settle the order of plain writes
	}
	pauses, step := oneOf(s.r, []float64{0, 0.03, 0.12}), 0
	var all []*running
	for i, job := range jobs {
		p := s.processes[i]
		p.skew = time.Duration(s.r.Int64N(int64(2*skew))) - skew
		next, _ := iter.Pull(func(yield func(struct{}) bool) {
			p.yield = yield
			job(p)
			p.yield = nil
		})
		all = append(all, &running{next, s.r.IntN(40)})
	}
	for ; len(all) > 0; step++ {
		if s.now = s.now.Add(10 * time.Millisecond); len(s.late) > 0 && s.r.IntN(30) == 0 {
			s.land()
		}
		i := s.r.IntN(len(all))
		if all[i].wake > step {
			continue
		}
		if _, more := all[i].next(); !more {
			all = slices.Delete(all, i, i+1)
		} else if s.r.Float64() < pauses {
			all[i].wake = step + s.r.IntN(8<<s.r.IntN(7))
		}
	}
}

// settle sweeps, lets the last late requests land, and sweeps again.
func (s *simulator) settle() {
	for again := true; again; {
		if err := s.quiet.store.Sweep(s.t.Context()); err != nil {
			s.failf("sweeping: %v", err)
		}
		for again = len(s.late) > 0; len(s.late) > 0; {
			s.land()
		}
	}
	if left := s.dump(s.layout.Journal()); len(left) > 0 {
		s.failf("the journal still has %d intents", len(left))
	}
}

// TestSchedules holds the write paths to their promises under simulated races.
func TestSchedules(t *testing.T) {
	const perEngine = 25 // schedules, after which its tombstones would slow it
	var s *simulator
	acknowledged, total := 0, max(*seeds, 0)
	if total == 0 {
		total = 200
	}
	for i := range total {
		if i%perEngine == 0 {
			s = newSimulator(t)
		}
		seed := *firstSeed + uint64(i)
		if s.play(seed); s.problem != "" {
			t.Fatalf("schedule %d: %s\n%s", seed, s.problem, fmt.Sprintln(s.log))
		}
		if acknowledged += s.acknowledged; i%perEngine == perEngine-1 || i == total-1 {
			if err := s.engine.Close(); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Logf("%d schedules, with %d acknowledged writes", total, acknowledged)
}
