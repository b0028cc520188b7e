//go:build external

package differential

import (
	"flag"
	"strings"
	"testing"

	"github.com/partita-db/partita/test/harness"
)

var (
	seed   = flag.Uint64("seed", 0, "the first round's seed")
	rounds = flag.Int("rounds", len(scenarios), "how many rounds to play")
	size   = flag.Int("size", 1000, "statements in a round")
	only   = flag.String("scenario", "", "play only these scenarios, which commas separate")
	trials = flag.Int("trials", 150, "replays to spend on shrinking each kind of difference")
	report = flag.String("shrink", "", "shrink only the kinds of difference that hold this text")
)

func TestAgainstCassandra(t *testing.T) {
	run := &Run{
		Judge: harness.FindCassandra(t), Size: *size, Scenarios: strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }),
		Trials: *trials, Shrink: *report, Keep: *kept,
		Report: func(kind, transcript string) { t.Errorf("%s\n%s", kind, transcript) },
	}
	eachRound(t, *rounds, func(i int) error { return run.Round(t.Context(), *seed+uint64(i)) })
	t.Log("\n" + run.Summary())
}
