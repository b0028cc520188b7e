package differential

import (
	"context"
	"slices"
	"strings"

	"github.com/partita-db/partita/test/harness"
)

// shrink drops as much of the history as it can while the last step still
// differs. It returns a transcript with the judge's answers, and Partita's
// last one as a comment.
func (r *Run) shrink(ctx context.Context, history []harness.Step, last outcome) string {
	best := make([]outcome, len(history), len(history)+1)
	for i, step := range history {
		best[i].step = step
	}
	best = append(best, last)
	trials := r.Trials
	try := func(candidate []outcome) {
		if trials--; trials < 0 {
			return
		}
		if replayed := r.replay(ctx, candidate); replayed != nil {
			best = replayed
		}
	}
	// without drops the steps from..to, but for those that make the schema.
	without := func(from, to int) []outcome {
		kept := slices.DeleteFunc(slices.Clone(best[from:to]), func(o outcome) bool { return !changesSchema(o.step) })
		return slices.Concat(best[:from], kept, best[to:])
	}
	for span := len(history); span > 0 && trials > 0; span /= 2 {
		for to := len(best) - 1; to > 0; to -= span {
			if candidate := without(max(to-span, 0), to); len(candidate) < len(best) {
				try(candidate)
			}
		}
	}
	return transcript(best)
}

// replay returns the outcomes of the same steps on a fresh pair, or nil unless
// the last one, and no other, differs.
func (r *Run) replay(ctx context.Context, steps []outcome) []outcome {
	p, err := openPair(ctx, r.Judge)
	if err != nil {
		return nil
	}
	defer func() { _ = p.close() }() // the round reports a server that is gone
	replayed := make([]outcome, len(steps))
	for i, o := range steps {
		if replayed[i], err = p.play(o.step); err != nil || i < len(steps)-1 && replayed[i].mayHaveParted() {
			return nil
		}
	}
	if last := replayed[len(steps)-1]; last.difference() == "" || last.excuse() != "" {
		return nil
	}
	return replayed
}

func transcript(outcomes []outcome) string {
	var text string
	for i, o := range outcomes {
		o.step.Metadata = o.step.Metadata && i == len(outcomes)-1
		if o.want != nil {
			o.step.Want = o.want.Lines(o.step)
		}
		text += harness.Format(o.step)
	}
	last := outcomes[len(outcomes)-1]
	if last.want.Err != nil {
		text += "# " + last.want.Message() + "\n"
	}
	return text + "# Partita answers:\n# " + strings.Join(last.got.Lines(last.step), "\n# ") + " " + last.got.Message() + "\n"
}
