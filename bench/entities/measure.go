package entities

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/partita-db/partita/internal/launch"
)

// callers is how many goroutines call a library at once.
const callers = 64

// call does the work that is numbered i, and checks its answer.
type call func(ctx context.Context, i int) error

// side is one way of doing some work.
type side struct {
	pid int // of the server whose CPU time counts
	// run works for so long, on the numbers from next on, and on one at a time if light.
	run  func(ctx context.Context, d time.Duration, light bool, next *atomic.Int64) error
	next atomic.Int64
}

// done returns how many numbers have been worked on.
func (s *side) done() int { return int(s.next.Load()) }

// crowd is a side that has many callers make a call, on Cassandra.
func (b *bench) crowd(do call) *side {
	return &side{pid: b.CassandraPID, run: func(ctx context.Context, d time.Duration, light bool, next *atomic.Int64) error {
		end := time.Now().Add(d)
		return together(ctx, atOnce(callers, light), func() (int, bool) {
			if time.Until(end) <= 0 {
				return 0, false
			}
			return int(next.Add(1) - 1), true
		}, do)
	}}
}

// forEach has many callers make a call for each number below n.
func forEach(ctx context.Context, n int, do call) error {
	var next atomic.Int64
	return together(ctx, callers, func() (int, bool) {
		i := int(next.Add(1) - 1)
		return i, i < n
	}, do)
}

func atOnce(full int, light bool) int {
	if light {
		return 1
	}
	return full
}

func together(ctx context.Context, n int, take func() (int, bool), do call) error {
	group, ctx := errgroup.WithContext(ctx)
	for range n {
		group.Go(func() error {
			for i, ok := take(); ok; i, ok = take() {
				if err := do(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// cost is the µs that one piece of work took: of the server's CPU, and of the clock
// while the machine was kept busy.
type cost struct{ cpu, clock float64 }

const (
	serverCPU = "µs of server CPU"
	busyClock = "µs of the clock, 64 callers"
	median    = "µs, median of one caller"
)

func (b *bench) warm(ctx context.Context, s *side) error {
	return launch.Warm(s.pid, b.Warm, func(d time.Duration, light bool) error { return s.run(ctx, d, light, &s.next) })
}

// compare warms each side, and then measures them in turn and in turn backwards.
func (b *bench) compare(ctx context.Context, sides ...*side) ([]cost, error) {
	for _, s := range sides {
		if err := b.warm(ctx, s); err != nil {
			return nil, err
		}
	}
	costs, work := make([]cost, len(sides)), make([]float64, len(sides))
	var pid int
	var before time.Duration
	for turn := range 2 * len(sides) {
		i := min(turn, 2*len(sides)-1-turn)
		s := sides[i]
		if s.pid != pid {
			var err error
			if before, err = launch.SettledCPU(ctx, s.pid); err != nil {
				return nil, err
			}
		}
		start, first := time.Now(), s.done()
		if err := s.run(ctx, b.Measure/2, false, &s.next); err != nil {
			return nil, err
		}
		costs[i].clock, work[i] = costs[i].clock+micros(time.Since(start)), work[i]+float64(s.done()-first)
		after, err := launch.SettledCPU(ctx, s.pid)
		if err != nil {
			return nil, err
		}
		costs[i].cpu, before, pid = costs[i].cpu+micros(after-before), after, s.pid
	}
	for i := range costs {
		costs[i] = cost{costs[i].cpu / work[i], costs[i].clock / work[i]}
	}
	return costs, nil
}

// medians has one caller make each call a hundred times in turn, for as long as one
// side is measured, and returns their median µs. It numbers the work from first on.
func (b *bench) medians(ctx context.Context, first int, calls ...call) ([]float64, error) {
	const stretch = 100
	times := make([][]float64, len(calls))
	for end := time.Now().Add(b.Measure); time.Until(end) > 0; first += stretch {
		for c, do := range calls {
			for i := range stretch {
				start := time.Now()
				if err := do(ctx, first+i); err != nil {
					return nil, err
				}
				times[c] = append(times[c], micros(time.Since(start)))
			}
		}
	}
	medians := make([]float64, len(calls))
	for c, all := range times {
		slices.Sort(all)
		medians[c] = all[len(all)/2]
	}
	return medians, nil
}

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }
