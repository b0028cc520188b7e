package store_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
)

var (
	seeds     = flag.Int("seeds", 0, "how many seeds the random tests try, in place of their few")
	firstSeed = flag.Uint64("seed", 0, "the first of those seeds")
)

func eachSeed(t *testing.T, few int, test func(t *testing.T, seed uint64)) {
	if *seeds > 0 {
		few = *seeds
	}
	for i := 0; i < few && !t.Failed(); i++ {
		seed := *firstSeed + uint64(i)
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, seed) })
	}
}

// TestQueriesEqualTheReference makes random writes to random models. Odd seeds
// take the designer's layout, and even ones a random layout.
func TestQueriesEqualTheReference(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		eachSeed(t, target.models, func(t *testing.T, seed uint64) {
			r, db := rand.New(rand.NewPCG(seed, 1)), target.start(t)
			p := &trial{database: db, r: r, world: randomWorld(r, db.keyspace, target.ttl)}
			defer func() {
				if problem := recover(); problem != nil {
					t.Errorf("%v\n%s", problem, debug.Stack())
				}
				if t.Failed() {
					t.Logf("\n%s\n%s", p.model.Text, strings.Join(p.history, "\n"))
				}
			}()
			var l *layout.Layout
			if seed%2 == 1 {
				l = must(design.Design(p.model)).Layout
			} else {
				l = randomLayout(r, p.model)
			}
			p.history = each(l.Tables, func(table *layout.Table) string { return table.CQL("ks") })
			db.deploy(l)
			db.deploy(nil) // to run from the stored form
			p.reference = newNaive(p.world, db.now().Unix())
			p.run(target)
			p.checkNothingRemains(l)
		})
	})
}

type trial struct {
	*database
	*world
	r         *rand.Rand
	reference *naive
	history   []string
}

func (p *trial) run(target target) {
	for round := range 6 {
		for range 8 * len(p.entities) {
			p.write(randomWrite(p.r, oneOf(p.r, p.entities), target.ttl))
		}
		if e := oneOf(p.r, p.entities); round == 2 && p.r.IntN(3) == 0 {
			p.history = append(p.history, "TRUNCATE "+e.name)
			p.do("TRUNCATE " + e.name)
			clear(p.reference.rows[e])
		}
		if target.ttl == 1 && p.r.IntN(2) == 0 {
			p.history = append(p.history, "-- a second passes")
			p.wait(1)
			p.reference.wait(1)
		}
		for _, q := range p.declared {
			p.check(q, "")
		}
		for _, q := range p.adHoc {
			p.check(q, " ALLOW FILTERING")
		}
	}
}

func (p *trial) write(w *write) {
	text, values := w.cql(p.r)
	p.history = append(p.history, fmt.Sprintf("%s -- %v", text, w.values))
	// A driver's timestamps, in any order, must make no difference.
	rows, err := p.send(backend.Request{Timestamp: backend.Some(p.r.Int64())}, text, values...)
	applied, rules := p.reference.apply(w)
	switch {
	case (err != nil) != (rules != nil) ||
		err != nil && !slices.ContainsFunc(rules, func(rule string) bool { return strings.Contains(err.Error(), rule) }):
		p.t.Fatalf("%s: got error %v, want one for %q", text, err, rules)
	case err == nil && w.condition != "" && (rows[0][0][0] == 1) != applied:
		p.t.Fatalf("%s: got %v, want applied = %t", text, rows, applied)
	}
}

func (p *trial) check(q *query, suffix string) {
	operands := p.reference.randomOperands(p.r, q)
	var values [][]byte
	text := q.text(func(i int) string {
		d := q.where[i].operand()
		spelled := each(operands[i], func(rank int) []byte { return d.spell(p.r, rank) })
		switch {
		case q.where[i].op == syntax.In:
			values = append(values, types.ListOf(d.typ).Join(nil, spelled))
		case d == ints && p.r.IntN(2) == 0:
			return string(d.typ.AppendLiteral(nil, spelled[0]))
		default:
			values = append(values, spelled[0])
		}
		return "?"
	}) + suffix
	want := p.reference.answer(q, operands)
	var unpaged [][]int
	for _, size := range []int{0, 1, 2 + p.r.IntN(3)} {
		rows, err := p.send(backend.Request{PageSize: size}, text, values...)
		got := each(rows, q.ranks)
		if size == 0 {
			unpaged = got
		}
		if err != nil || !q.allows(want, got) || !slices.EqualFunc(got, unpaged, slices.Equal) {
			p.t.Fatalf("%s with %v, in pages of %d\n  got %v, %v\nwhole %v\n want %v", text, operands, size, got, err, unpaged, want)
		}
	}
}

// checkNothingRemains deletes every row, and looks for what no query would show.
func (p *trial) checkNothingRemains(l *layout.Layout) {
	for _, e := range p.entities {
		for _, row := range p.reference.joined(&query{tables: []joinedTable{{entity: e}}}) {
			p.write(&write{entity: e, verb: "DELETE", values: row[0]})
		}
	}
	for _, t := range l.Tables {
		if p.mayKeep(t) {
			continue
		}
		if rows := p.do("SELECT * FROM " + syntax.QuoteName(t.Name)); rows != "" {
			p.t.Errorf("%s still has %s", t.Name, rows)
		}
	}
}
