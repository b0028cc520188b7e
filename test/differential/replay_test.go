package differential

import (
	"flag"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	kept     = flag.String("kept", "", "the folder in which rounds against Cassandra are recorded, and from which they are replayed")
	together = flag.Int("together", 2, "rounds to play at once")
)

// eachRound calls play with each number below n, several at a time.
func eachRound(t *testing.T, n int, play func(i int) error) {
	var started atomic.Int64
	var players sync.WaitGroup
	for range *together {
		players.Go(func() {
			for i := int(started.Add(1)) - 1; i < n; i = int(started.Add(1)) - 1 {
				if err := play(i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	players.Wait()
}

func replay(t *testing.T, folder string, report func(kind, transcript string)) *Run {
	paths, err := filepath.Glob(filepath.Join(folder, "*.json.gz"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no recordings in %s: %v", folder, err)
	}
	run := &Run{Report: report}
	eachRound(t, len(paths), func(i int) error { return run.Replay(t.Context(), paths[i]) })
	return run
}

func TestReplay(t *testing.T) {
	if *kept == "" {
		t.Skip("-kept names no folder of recordings")
	}
	run := replay(t, *kept, func(kind, transcript string) { t.Errorf("%s\n%s", kind, transcript) })
	t.Log("\n" + run.Summary())
}

func TestAReplayFindsWhatTheRoundFound(t *testing.T) {
	ignore := func(_, _ string) {}
	run := &Run{Judge: hasty{startJudge(t)}, Size: 250, Scenarios: []string{"timestamps"}, Keep: t.TempDir(), Report: ignore}
	if err := run.Round(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if again := replay(t, run.Keep, ignore); len(run.differences) == 0 || again.Summary() != run.Summary() {
		t.Errorf("the round gave\n%s\nand its replay\n%s", run.Summary(), again.Summary())
	}
}
