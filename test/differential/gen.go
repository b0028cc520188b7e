// Package differential generates CQL from a seed, plays it to two servers, and
// reports where their answers differ.
//
// A round is one scenario's statements in a fresh keyspace. Making a table is
// slow in Cassandra, so a round sends many statements to one table, with
// values from domains so small that they keep colliding. The generator knows
// the schema but not the rules: many of its statements are invalid, and the
// servers must agree on that too.
package differential

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/test/harness"
)

// A scenario emits about size statements.
type scenario struct {
	name string
	emit func(g *gen, size int)
}

// scenarios take turns, by seed.
var scenarios = []scenario{
	{"timestamps", timestampRound},
	{"conditions", conditionRound},
	{"slices", sliceRound},
	{"indexes", indexRound},
	{"timestamps", timestampRound},
	{"conditions", conditionRound},
	{"storage-attached", storageAttachedRound},
	{"counters", counterRound},
	{"vectors", vectorRound},
	{"expressions", expressionRound},
	{"ddl", ddlRound},
	{"options", optionRound},
}

// gen builds a round's steps.
type gen struct {
	*rand.Rand
	steps []harness.Step
	next  harness.Step // gathers the values and options of the statement being written

	drawn []byte // the values that it has drawn, one after another

	domains   map[string][][]byte // by type
	userTypes int
	sweeps    int
	noise     int // scales the chance of each deliberate mistake; 100 is usual
}

func generate(seed uint64, s scenario, size int) []harness.Step {
	g := &gen{Rand: rand.New(rand.NewPCG(seed, 0)), domains: map[string][][]byte{}, noise: 100}
	s.emit(g, size)
	return g.steps
}

// chance is true the given percentage of times.
func (g *gen) chance(percent int) bool { return g.IntN(100) < percent }

// mistake is true about the given number of times in a thousand.
func (g *gen) mistake(perMille int) bool { return g.IntN(100_000) < perMille*g.noise }

func pick[T any](g *gen, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns up to n of the items, in any order.
func some[T any](g *gen, n int, items []T) []T {
	var chosen []T
	for _, i := range g.Perm(len(items))[:min(n, len(items))] {
		chosen = append(chosen, items[i])
	}
	return chosen
}

// maybe returns text the given percentage of times, and else "".
func (g *gen) maybe(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

func times(n int, text func() string) []string {
	return each(make([]struct{}, n), func(struct{}) string { return text() })
}

func list(items []string) string { return strings.Join(items, ", ") }

// begin starts a statement that may be prepared, may be paged, and may come
// after some upkeep. Its text must then be built from left to right, because
// each marker binds its value as it is written.
func (g *gen) begin() {
	g.next = harness.Step{Prepare: g.chance(30)}
	if g.chance(40) {
		g.next.PageSize = pick(g, 1, 1, 2, 2, 3, 5, 100)
	}
	if g.chance(2) {
		g.next.After = pick(g, harness.Flush, harness.Flush, harness.Flush, harness.Sweep, harness.Sweep, harness.Restart)
	}
	if g.next.After == harness.Sweep || g.next.After == harness.Restart { // opening starts a sweep that is due
		g.sweeps++
	}
}

// emit ends the statement.
func (g *gen) emit(format string, args ...any) {
	g.next.CQL, g.next.Metadata = fmt.Sprintf(format, args...)+";", true
	if !corrupts(g.next) {
		g.steps = append(g.steps, g.next)
	}
	g.next, g.drawn = harness.Step{}, nil
}

// boundUnset reports whether the latest marker was left unset.
func (g *gen) boundUnset() bool {
	return len(g.next.Values) > 0 && g.next.Values[len(g.next.Values)-1] == "unset"
}

// marker binds a value.
func (g *gen) marker(t *types.Type, v []byte) string {
	g.next.Values = append(g.next.Values, harness.Spell(t, v))
	if g.chance(10) {
		return fmt.Sprint(":m", len(g.next.Values))
	}
	return "?"
}
