package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/launch"
)

const (
	sampleCount = 120
	// shortestJudged is the least run whose quarters each see several collections.
	shortestJudged = 10 * time.Minute
	// spareGoroutines allows for a scrape, a flush, and a connection being replaced.
	spareGoroutines = 10
)

// sample is the server's state at one moment. Memory is in MB.
type sample struct {
	goroutines, heap, resident, files float64
	connections, shared               float64
	requests, errors, accepted, cpu   float64
}

func sampleOf(ctx context.Context, server *launch.Server) (sample, error) {
	m, err := server.Metrics(ctx)
	s := sample{
		goroutines: m["go_goroutines"], heap: m["go_gc_heap_live_bytes"] / 1e6, resident: m["process_resident_memory_bytes"] / 1e6,
		files: m["process_open_fds"], connections: m["partita_connections"], shared: m["partita_shared_memory_bytes"],
		requests: m["partita_requests_total"], errors: m["partita_errors_total"],
		accepted: m["partita_connections_accepted_total"], cpu: m["process_cpu_seconds_total"],
	}
	if err == nil && (m["partita_healthy"] != 1 || s.errors > 0 || m["partita_connections_dropped_total"] > 0) {
		err = fmt.Errorf("the server is not healthy, has sent an error, or has dropped a client: %+v", s)
	}
	return s, err
}

// watch samples the server until just before the load ends.
func watch(ctx context.Context, server *launch.Server, end time.Time, out io.Writer) (samples []sample, err error) {
	start := time.Now()
	period := max(end.Sub(start)/(sampleCount+1), 100*time.Millisecond)
	for sleep(ctx, period) && time.Until(end) > period/2 {
		s, err := sampleOf(ctx, server)
		if err != nil {
			return nil, err
		}
		if samples = append(samples, s); len(samples)%4 == 0 {
			fmt.Fprintf(out, "%7s  %4.0f connections  %4.0f goroutines  heap %4.0f MB  resident %4.0f MB  %8.0f requests\n",
				time.Since(start).Round(time.Second), s.connections, s.goroutines, s.heap, s.resident, s.requests)
		}
	}
	return samples, ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// settle waits for the server to let go of all that its clients took.
func settle(ctx context.Context, server *launch.Server, before sample) (s sample, err error) {
	for range 100 {
		s, err = sampleOf(ctx, server)
		if err != nil || s.connections == 0 && s.shared == 0 && s.goroutines <= before.goroutines+2 {
			return s, err
		}
		sleep(ctx, 100*time.Millisecond)
	}
	return s, fmt.Errorf("with no client left the server has %+v, and before the first it had %+v", s, before)
}

// measure is something that must not grow.
type measure struct {
	name     string
	of       func(sample) float64
	share    float64 // of its earlier level by which it may rise, or
	slack    float64 // the amount, whichever is more
	isMemory bool
}

var measures = []measure{
	{name: "goroutines", of: func(s sample) float64 { return s.goroutines }, slack: spareGoroutines},
	{name: "open files", of: func(s sample) float64 { return s.files }, slack: 20},
	{name: "live heap, MB", of: func(s sample) float64 { return s.heap }, share: 0.1, slack: 8, isMemory: true},
	{name: "resident, MB", of: func(s sample) float64 { return s.resident }, share: 0.1, slack: 16, isMemory: true},
}

// judge compares the run's second quarter with its last. Caches fill in the first.
func judge(out io.Writer, samples []sample, judgesMemory bool) error {
	quarter := len(samples) / 4
	if quarter == 0 && judgesMemory {
		return errors.New("the server gave too few samples")
	} else if quarter == 0 {
		fmt.Fprintln(out, "There were too few samples to judge a trend.")
		return nil
	}
	var errs []error
	for _, m := range measures {
		if m.isMemory && !judgesMemory {
			fmt.Fprintf(out, "%-14s not judged in a run of under %v\n", m.name, shortestJudged)
			continue
		}
		early, late := m.level(samples[quarter:2*quarter]), m.level(samples[len(samples)-quarter:])
		fmt.Fprintf(out, "%-14s %5.0f in the second quarter, %5.0f in the last\n", m.name, early, late)
		if late > early+max(m.share*early, m.slack) {
			errs = append(errs, fmt.Errorf("%s rose from %.0f to %.0f", m.name, early, late))
		}
	}
	return errors.Join(errs...)
}

// level is the median of memory, which rises and falls with each flush and
// collection, and the least of a count, which only has spikes.
func (m measure) level(samples []sample) float64 {
	var values []float64
	for _, s := range samples {
		values = append(values, m.of(s))
	}
	if slices.Sort(values); m.isMemory {
		return values[len(values)/2]
	}
	return values[0]
}
