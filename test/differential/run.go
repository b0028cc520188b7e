package differential

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/test/harness"
)

// A scenario that writes data does so in a table called t, so that the servers
// can be compared and, once they have parted, be made alike again.
const (
	probe = "SELECT * FROM t;"
	reset = "TRUNCATE t;"
)

// Run compares Partita with a judge, round after round. Rounds may be played
// concurrently.
type Run struct {
	Judge     harness.Server
	Size      int      // statements in a round
	Scenarios []string // if set, the only ones to play
	Trials    int      // replays that shrinking one difference may take
	Shrink    string   // if set, only kinds of difference that hold it are shrunk
	Keep      string   // if set, a folder in which each round leaves a recording for Replay
	// Report is called with the first difference of each kind, as a transcript.
	Report func(kind, transcript string)

	mu          sync.Mutex
	statements  map[string]int // by scenario
	refused     int            // by both servers
	withRows    int
	differences map[string]int // by kind
	excused     map[string]int
}

// Round plays the round that a seed stands for.
func (r *Run) Round(ctx context.Context, seed uint64) (err error) {
	s := scenarios[seed%uint64(len(scenarios))]
	if len(r.Scenarios) > 0 {
		name := r.Scenarios[seed%uint64(len(r.Scenarios))]
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no scenario %q", name)
		}
		s = scenarios[i]
	}
	p, err := openPair(ctx, r.Judge)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.close()) }()

	kept := recording{Seed: seed, Scenario: s.name}
	var history []outcome // the steps that the present state depends on
	for steps := generate(seed, s, r.Size); len(steps) > 0; steps = steps[1:] {
		o, err := p.play(steps[0])
		if err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
		kept.add(o)
		kind, first := r.count(s.name, seed, o)
		if first {
			trials := r.Trials
			if !strings.Contains(kind, r.Shrink) {
				trials = 0
			}
			shrunk := shrink(ctx, r.Judge, trials, append(slices.Clip(history), o))
			r.Report(kind, fmt.Sprintf("# Seed %d, %s.\n%s", seed, s.name, shrunk))
		}
		history = remember(history, o)
		switch parted := o.mayHaveParted(); {
		case parted && (changesSchema(o.step) || o.step.CQL == reset):
			return kept.save(r.Keep)
		case parted:
			steps = slices.Insert(steps, 1, harness.Step{CQL: reset})
		case kind != "" && isRead(o.step):
			steps = slices.Insert(steps, 1, harness.Step{CQL: probe})
		}
	}
	return kept.save(r.Keep)
}

// remember adds a step to the history if it may have changed anything.
func remember(history []outcome, o outcome) []outcome {
	switch {
	case o.step.CQL == reset:
		return filter(history, true)
	case o.step.Wait > 0, o.step.After != "", !isRead(o.step) && o.want.Err == nil:
		return append(history, o)
	}
	return history
}

// count returns the kind of a difference that has no excuse, and whether it is
// the first of its kind.
func (r *Run) count(scenario string, seed uint64, o outcome) (kind string, first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.statements == nil {
		r.statements, r.differences, r.excused = map[string]int{}, map[string]int{}, map[string]int{}
	}
	r.statements[scenario]++
	switch kind = o.difference(); {
	case kind == "" && o.want.Err != nil:
		r.refused++
	case kind == "" && len(cells(o.want)) > 0:
		r.withRows++
	case kind == "":
	case o.excuse() != "":
		reason := o.excuse()
		if o.wantCode(diag.Server) {
			reason += ": " + gist(o.want)
		}
		r.excused[reason]++
	default:
		if o.bothAnswer() { // nothing tells such faults apart, so each round's may be new
			kind += fmt.Sprintf(" (seed %d)", seed)
		}
		r.differences[kind]++
		return kind, r.differences[kind] == 1
	}
	return "", false
}

// Summary returns the counts so far.
func (r *Run) Summary() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var b strings.Builder
	section := func(title string, counts map[string]int) {
		total, lines := 0, ""
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			total += counts[name]
			lines += fmt.Sprintf("%9d   %s\n", counts[name], name)
		}
		fmt.Fprintf(&b, "%9d %s\n%s", total, title, lines)
	}
	section("statements", r.statements)
	fmt.Fprintf(&b, "%9d refused by both\n%9d answered with the same rows\n", r.refused, r.withRows)
	section("excused", r.excused)
	section("differences", r.differences)
	return b.String()
}
