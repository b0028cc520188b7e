package differential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/test/harness"
)

// pair is a session on the judge, and one like it on a fresh Partita.
type pair struct {
	judge *harness.Session
	ours  fresh
}

func openPair(ctx context.Context, judge harness.Server) (p *pair, err error) {
	p = new(pair)
	keyspace := harness.NewKeyspaceName()
	if p.ours, err = openFresh(ctx, keyspace); err != nil {
		return nil, err
	}
	if p.judge, err = harness.Open(ctx, judge, keyspace); err != nil {
		return nil, errors.Join(err, p.ours.close())
	}
	return p, nil
}

func (p *pair) close() error { return errors.Join(p.judge.Close(), p.ours.close()) }

// fresh is a session on a Partita of its own.
type fresh struct {
	*harness.Session
	partita *harness.Partita
}

func openFresh(ctx context.Context, keyspace string) (f fresh, err error) {
	if f.partita, err = harness.StartPartita(); err != nil {
		return f, err
	}
	if f.Session, err = harness.Open(ctx, f.partita, keyspace); err != nil {
		return f, errors.Join(err, f.partita.Close())
	}
	return f, nil
}

func (f fresh) close() error { return errors.Join(f.Close(), f.partita.Close()) }

// outcome is both answers to a step.
type outcome struct {
	step      harness.Step
	want, got *harness.Answer
	// unpaged is the judge's answer in one page, if the answers to a paged read differ.
	unpaged *harness.Answer
	// unindexed is its answer without indexes, if the rows differ and nothing excuses that.
	unindexed *harness.Answer
	// again is its answer on being asked again, if the servers refuse with different codes.
	again *harness.Answer
}

func (p *pair) play(step harness.Step) (o outcome, err error) {
	o.step = step
	if o.want, err = p.judge.Play(step); err != nil {
		return o, fmt.Errorf("the judge, on %s: %w", step.CQL, err)
	}
	if o.got, err = p.ours.Play(step); err != nil {
		return o, fmt.Errorf("partita, on %s: %w", step.CQL, err)
	}
	if isRead(step) && step.PageSize > 0 && o.difference() != "" {
		step.PageSize, step.Wait = 0, 0
		o.unpaged, err = p.judge.Play(step)
	}
	if err == nil && verb(step) == "SELECT" && (o.want.Err == nil || o.refusesOwnPagingState()) && o.got.Err == nil && o.difference() != "" && o.excuse() == "" {
		o.unindexed, err = p.askWithoutIndexes(step)
	}
	if err == nil && o.want.Err != nil && o.got.Err != nil && o.want.Err.Code != o.got.Err.Code && o.excuse() == "" {
		o.again, err = p.askAgain(step, o.want.Err.Code)
	}
	return o, err
}

// askAgain repeats a statement that the judge refused, until its code changes.
// Cassandra evaluates the parts of a set or map literal in an order that varies
// each time it is parsed, so of two faulty parts either may be reported.
func (p *pair) askAgain(step harness.Step, first diag.Code) (a *harness.Answer, err error) {
	const tries = 30
	step.Wait, step.After = 0, ""
	for range tries {
		step.CQL = strings.Replace(step.CQL, " ", "  ", 1) // so that it is prepared anew
		if a, err = p.judge.Play(step); err != nil || a.Err == nil || a.Err.Code != first {
			break
		}
	}
	return a, err
}

func verb(step harness.Step) string {
	word, _, _ := strings.Cut(step.CQL, " ")
	return word
}

func isRead(step harness.Step) bool { return verb(step) == "SELECT" || verb(step) == "DESCRIBE" }

func changesSchema(step harness.Step) bool {
	return slices.Contains([]string{"CREATE", "ALTER", "DROP"}, verb(step))
}

// difference names the kind of difference between the answers, or returns "".
func (o outcome) difference() string {
	want, got := o.want.Lines(o.step), o.got.Lines(o.step)
	switch {
	case o.got.Err != nil && o.got.Err.Code == diag.Server:
		return "Partita fails: " + gist(o.got)
	case slices.Equal(want, got) && (o.step.Unordered || slices.EqualFunc(cells(o.want), cells(o.got), sameValue)):
		return ""
	case slices.Equal(want, got):
		return verb(o.step) + ": the same values in other bytes"
	case !o.preparedAlike() && o.want.Err != nil && o.got.Err != nil:
		return fmt.Sprintf("only one refuses to prepare: want %s, got %s", gist(o.want), gist(o.got))
	case (o.want.Err == nil) != (o.got.Err == nil), o.want.Err != nil && o.want.Err.Code != o.got.Err.Code:
		return fmt.Sprintf("want %s, got %s", gist(o.want), gist(o.got))
	case o.step.Metadata && o.want.Signature != nil && !slices.Equal(want[:3], got[:3]):
		return verb(o.step) + ": other markers or columns when prepared"
	}
	return verb(o.step) + ": other rows " + strings.Join(slices.Compact(clauses.FindAllString(o.step.CQL, -1)), ", ")
}

func (o outcome) preparedAlike() bool { return (o.want.Signature == nil) == (o.got.Signature == nil) }

var clauses = regexp.MustCompile(`DISTINCT|GROUP BY|PER PARTITION|ORDER BY|ANN OF|\bIF\b`)

func sameValue(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func cells(a *harness.Answer) (all [][]byte) {
	for _, page := range a.Pages {
		for _, row := range page.Rows {
			all = append(all, row...)
		}
	}
	return all
}

var particulars = regexp.MustCompile(`[a-z]+<.*>|'[^']*'|\(.*\)|\[.*\]|\{.*\}|\S*\d\S*`)

// gist returns an error's first words, without the names and values in them.
func gist(a *harness.Answer) string {
	if a.Err == nil {
		return "success"
	}
	words := strings.Fields(particulars.ReplaceAllString(a.Err.Message, "_"))
	return a.Err.Code.String() + " (" + strings.Join(words[:min(len(words), 8)], " ") + ")"
}

// mayHaveParted reports whether the servers may now hold different data.
func (o outcome) mayHaveParted() bool {
	if isRead(o.step) {
		return o.step.CQL == probe && o.difference() != ""
	}
	if o.want.Err != nil && o.got.Err != nil {
		return o.want.Err.Code == diag.WriteFailure || o.want.Err.Code == diag.WriteTimeout
	}
	return o.difference() != ""
}
