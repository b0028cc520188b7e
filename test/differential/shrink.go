package differential

import (
	"context"
	"slices"
	"strings"

	"github.com/partita-db/partita/test/harness"
)

// shrinker drops as much of a history as it can while the last step still
// differs.
type shrinker struct {
	ctx    context.Context
	judge  harness.Server
	trials int
	best   []outcome

	// The pair of the last trial, which the next can reuse if it starts with the
	// same schema: emptying a table is much quicker than making one.
	pair   *pair
	schema []outcome
}

// shrink returns a transcript with the judge's answers, and Partita's last one
// as a comment.
func shrink(ctx context.Context, judge harness.Server, trials int, history []outcome) string {
	s := &shrinker{ctx: ctx, judge: judge, trials: trials, best: history}
	defer s.discard()
	last := len(history) - 1
	s.try(slices.Concat(filter(history[:last], true), filter(history[:last], false), history[last:]))
	for span := last; span > 0 && s.trials > 0; span = span * 2 / 3 {
		for to := len(s.best) - 1; to > 0; to -= span {
			from := max(to-span, 0)
			if candidate := slices.Concat(s.best[:from], filter(s.best[from:to], true), s.best[to:]); len(candidate) < len(s.best) {
				s.try(candidate)
			}
		}
	}
	return transcript(s.best)
}

// filter returns the steps that change the schema, or the others.
func filter(steps []outcome, schema bool) []outcome {
	return slices.DeleteFunc(slices.Clone(steps), func(o outcome) bool { return changesSchema(o.step) != schema })
}

// try replays the steps, and keeps them if the last one, and no other, differs.
// A server that fails only ends the trial; the round will report it.
func (s *shrinker) try(steps []outcome) {
	if s.trials--; s.trials < 0 {
		return
	}
	done, err := s.begin(filter(steps, true), steps)
	for i := len(done); err == nil && i < len(steps); i++ {
		var o outcome
		if o, err = s.pair.play(steps[i].step); err != nil || i < len(steps)-1 && o.mayHaveParted() {
			s.discard()
			return
		}
		done = append(done, o)
	}
	if err != nil {
		return
	}
	s.schema = filter(done, true)
	if last := done[len(done)-1]; last.difference() != "" && last.excuse() == "" {
		s.best = done
	}
}

// begin readies a pair, and returns the leading steps that it has played.
func (s *shrinker) begin(schema, steps []outcome) (done []outcome, err error) {
	same := func(a, b outcome) bool { return a.step.CQL == b.step.CQL }
	if s.pair != nil && len(schema) < len(steps) &&
		slices.EqualFunc(schema, s.schema, same) && slices.EqualFunc(schema, steps[:len(schema)], same) {
		_, err = s.pair.play(harness.Step{CQL: reset})
		return slices.Clone(s.schema), err
	}
	s.discard()
	s.pair, err = openPair(s.ctx, s.judge)
	return nil, err
}

func (s *shrinker) discard() {
	if s.pair != nil {
		_ = s.pair.close()
		s.pair = nil
	}
}

func transcript(outcomes []outcome) string {
	var text string
	for i, o := range outcomes {
		o.step.Metadata = o.step.Metadata && i == len(outcomes)-1
		o.step.Want = o.want.Lines(o.step)
		text += harness.Format(o.step)
	}
	last := outcomes[len(outcomes)-1]
	if last.want.Err != nil {
		text += "# " + last.want.Message() + "\n"
	}
	comment := func(title string, a *harness.Answer) {
		if a != nil {
			text += "# " + title + ":\n# " + strings.Join(a.Lines(last.step), "\n# ") + " " + a.Message() + "\n"
		}
	}
	comment("Partita answers", last.got)
	comment("The judge answers, without its indexes", last.unindexed)
	return text
}
