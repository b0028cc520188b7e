//go:build external

package differential

import (
	"flag"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/partita-db/partita/test/harness"
)

var (
	seed     = flag.Uint64("seed", 0, "the first round's seed")
	rounds   = flag.Int("rounds", len(scenarios), "how many rounds to play")
	size     = flag.Int("size", 1000, "statements in a round")
	only     = flag.String("scenario", "", "play only these scenarios, which commas separate")
	trials   = flag.Int("trials", 150, "replays to spend on shrinking each kind of difference")
	report   = flag.String("shrink", "", "shrink only the kinds of difference that hold this text")
	together = flag.Int("together", 2, "rounds to play at once")
)

func TestAgainstCassandra(t *testing.T) {
	run := &Run{
		Judge: harness.FindCassandra(t), Size: *size, Scenarios: strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }),
		Trials: *trials, Shrink: *report, Keep: *kept,
		Report: func(kind, transcript string) { t.Errorf("%s\n%s", kind, transcript) },
	}
	var started atomic.Int64
	var players sync.WaitGroup
	for range *together {
		players.Go(func() {
			for n := started.Add(1); n <= int64(*rounds); n = started.Add(1) {
				if err := run.Round(t.Context(), *seed+uint64(n-1)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	players.Wait()
	t.Log("\n" + run.Summary())
}
