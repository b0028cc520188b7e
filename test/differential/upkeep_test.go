package differential

import (
	"slices"
	"testing"

	"github.com/partita-db/partita/test/harness"
)

// These tests need no Cassandra: the judge is a second Partita.

func startJudge(t *testing.T) *harness.Partita {
	judge, err := harness.StartPartita()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := judge.Close(); err != nil {
			t.Error(err)
		}
	})
	return judge
}

// undisturbed is never flushed, swept or restarted.
type undisturbed struct{ *harness.Partita }

func (undisturbed) Do(harness.Action) error { return nil }

func TestUpkeepChangesNoAnswer(t *testing.T) {
	run := &Run{
		Judge: undisturbed{startJudge(t)}, Size: 500, Trials: 50,
		Scenarios: []string{"timestamps", "conditions", "slices", "indexes", "storage-attached", "counters"},
		Report:    func(kind, transcript string) { t.Errorf("%s\n%s", kind, transcript) },
	}
	for seed := range uint64(len(run.Scenarios)) {
		if err := run.Round(t.Context(), seed); err != nil {
			t.Fatal(err)
		}
	}
	if len(run.excused) > 0 || run.withRows < 300 || run.refused < 300 {
		t.Errorf("the rounds should hold both rows and refusals, and need no excuse:\n%s", run.Summary())
	}
}

// hasty sweeps by a clock that is ahead, and so loses cells before they expire.
type hasty struct{ *harness.Partita }

func (h hasty) SetClock(seconds int64)  { h.Partita.SetClock(seconds + 5000) }
func (h hasty) Do(harness.Action) error { return h.Partita.Do(harness.Sweep) }

func TestAFaultIsFoundAndShrunk(t *testing.T) {
	var lengths []int
	run := &Run{Judge: hasty{startJudge(t)}, Size: 250, Trials: 60, Scenarios: []string{"timestamps"}}
	run.Report = func(_, transcript string) {
		steps, err := harness.Parse(transcript)
		if err != nil {
			t.Fatal(err)
		}
		lengths = append(lengths, len(slices.DeleteFunc(steps, changesSchema)))
		run.Trials = 0
	}
	if err := run.Round(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	// A write with a TTL, a sweep and a read are all that it takes.
	if len(lengths) == 0 || lengths[0] > 4 {
		t.Errorf("the differences were shrunk to %v statements", lengths)
	}
}
