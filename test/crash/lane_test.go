// Package crash stops the database at its worst moments, and checks what is left
// against a model that shares no code with it.
//
// The work runs in lanes. Each has tables of its own and one writer, so its
// possible states form a line: one for each statement sent. After a crash a lane
// must be in exactly one of them, and in none before the last that was
// acknowledged or that a read has shown.
package crash

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/partita-db/partita/internal/cql/schema"
)

var (
	errLost     = errors.New("something acknowledged or read was lost")
	errHalfDone = errors.New("something is half done")
)

// facts are the state of a lane.
type facts map[string]string

// session runs a statement, and returns its rows as CQL literals.
type session func(cql string) ([][]string, error)

func literals(columns []schema.ColumnSpec, rows [][][]byte) (all [][]string) {
	for _, row := range rows {
		var cells []string
		for i, v := range row {
			cells = append(cells, string(columns[i].Type.AppendLiteral(nil, v)))
		}
		all = append(all, cells)
	}
	return all
}

// workload is one kind of lane.
type workload struct {
	name string
	// step returns a statement, and changes the facts as it will.
	step func(rng *rand.Rand, f facts) string
	// observe reads the facts, and fails with errHalfDone if an index or a copy
	// disagrees with them.
	observe func(s session) (facts, error)
	// glance reads the facts whose names start with some prefix. It takes
	// one statement, and so can race the writer.
	glance func(s session, rng *rand.Rand) (seen facts, prefix string, err error)
}

type lane struct {
	workload
	rng, readerRNG *rand.Rand

	mu      sync.Mutex
	history []facts
	floor   int // no earlier state may be seen again
	replied int // the state of the last statement that was acknowledged
	acked   int // statements, over the lane's life
}

func newLanes(seed uint64) (lanes []*lane) {
	for i, w := range []workload{rowWork, counterWork, schemaWork, entityWork} {
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		lanes = append(lanes, &lane{workload: w, rng: rng, readerRNG: rand.New(rand.NewPCG(rng.Uint64(), 0)), history: []facts{{}}})
	}
	return lanes
}

// load is one stretch of work on all the lanes.
type load struct {
	connect func() (session, error)
	// over ends it, and counts says whether a reply that has just come binds the
	// database.
	over, counts func() bool
}

// run returns an error for each writer or reader that met one.
func (w load) run(lanes []*lane, others ...func() error) []error {
	jobs := slices.Clone(others)
	for _, l := range lanes {
		sent := make(chan struct{}, 1)
		jobs = append(jobs, func() error { return l.write(w, sent) }, func() error { return l.read(w, sent) })
	}
	errs := make([]error, len(jobs))
	var running sync.WaitGroup
	for i, job := range jobs {
		running.Go(func() { errs[i] = job() })
	}
	running.Wait()
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func (l *lane) write(w load, sent chan<- struct{}) error {
	defer close(sent)
	s, err := w.connect()
	for err == nil && !w.over() {
		l.mu.Lock()
		next := maps.Clone(l.history[len(l.history)-1])
		cql := l.step(l.rng, next)
		l.history = append(l.history, next)
		n := len(l.history) - 1
		l.mu.Unlock()
		select {
		case sent <- struct{}{}:
		default:
		}
		if _, err = s(cql); err != nil {
			err = fmt.Errorf("%.100s: %w", cql, err)
		} else if w.counts() {
			l.raise(n)
			l.replied = n
			l.acked++
		}
	}
	return err
}

// read looks at the lane while each write is on its way.
func (l *lane) read(w load, sent <-chan struct{}) error {
	s, err := w.connect()
	if err != nil {
		return err
	}
	for range sent {
		floor := l.raise(0)
		seen, prefix, err := l.glance(s, l.readerRNG)
		if err != nil {
			return err
		}
		counts := w.counts()
		n, err := l.find(seen, prefix, floor)
		if err != nil {
			return err
		}
		if counts {
			l.raise(n)
		}
	}
	return nil
}

// raise lifts the floor to n if it is lower, and returns it.
func (l *lane) raise(n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.floor = max(l.floor, n)
	return l.floor
}

// find returns the first state from floor on that has just these facts under a prefix.
func (l *lane) find(seen facts, prefix string, floor int) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	same := func(f facts) bool {
		f = maps.Clone(f)
		maps.DeleteFunc(f, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
		return maps.Equal(f, seen)
	}
	if i := slices.IndexFunc(l.history[floor:], same); i >= 0 {
		return floor + i, nil
	}
	problem := errHalfDone
	if slices.ContainsFunc(l.history, same) {
		problem = errLost
	}
	return 0, fmt.Errorf("%s: %w\n  found %v\n  want one of %v", l.name, problem, seen, l.history[floor:])
}

// check reads each lane while no one writes. If what it read counts, the lanes go
// on from there.
func check(lanes []*lane, s session, counts func() bool) error {
	for _, l := range lanes {
		seen, err := l.observe(s)
		if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		if _, err := l.find(seen, "", l.floor); err != nil {
			return err
		}
		if counts() {
			l.history, l.floor, l.replied = []facts{seen}, 0, 0
		}
	}
	return nil
}

func always() bool { return true }

func acknowledged(lanes []*lane) (n int) {
	for _, l := range lanes {
		n += l.acked
	}
	return n
}
