package store_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// naive is the reference: a map of rows for each entity, searched row by row.
type naive struct {
	rows map[*entity]map[string]naiveRow
	now  int64
}

type naiveRow struct {
	values  []int
	expires int64 // 0 for never
}

func newNaive(w *world, now int64) *naive {
	n := &naive{rows: map[*entity]map[string]naiveRow{}, now: now}
	for _, e := range w.entities {
		n.rows[e] = map[string]naiveRow{}
	}
	return n
}

func (n *naive) wait(seconds int64) {
	n.now += seconds
	for _, rows := range n.rows {
		maps.DeleteFunc(rows, func(_ string, r naiveRow) bool { return r.expires != 0 && r.expires <= n.now })
	}
}

func pickOut(values []int, columns []*column) []int {
	return each(columns, func(c *column) int { return values[c.index] })
}

// write is an INSERT, UPDATE or DELETE.
type write struct {
	*entity
	verb      string
	values    []int     // by column
	sets      []*column // outside the key
	ttl       int       // -1 for none given
	condition string
}

func randomWrite(r *rand.Rand, e *entity, ttl int) *write {
	w := &write{entity: e, verb: oneOf(r, []string{"INSERT", "INSERT", "INSERT", "UPDATE", "UPDATE", "DELETE"}), ttl: -1}
	for _, c := range e.columns {
		if c.index < e.keys {
			w.values = append(w.values, c.pick(r))
		} else {
			w.values = append(w.values, c.pickOrNull(r, 6))
		}
	}
	rest := e.columns[e.keys:]
	switch w.sets = someOf(r, rest, 1+r.IntN(2)); {
	case len(rest) == 0 && w.verb == "UPDATE", w.verb == "INSERT" && r.IntN(4) > 0:
		w.verb, w.sets = "INSERT", rest
	case w.verb == "DELETE" && r.IntN(4) > 0:
		w.sets = nil
	}
	if w.verb != "DELETE" && r.IntN(5) == 0 {
		w.ttl = ttl * r.IntN(4)
	}
	if r.IntN(8) == 0 {
		if w.condition = " IF EXISTS"; w.verb == "INSERT" {
			w.condition = " IF NOT EXISTS"
		}
	}
	return w
}

func (w *write) cql(r *rand.Rand) (text string, values [][]byte) {
	key, using := w.columns[:w.keys], ""
	if w.ttl >= 0 {
		using = fmt.Sprint(" USING TTL ", w.ttl)
	}
	equal := func(c *column) string { return c.name + " = ?" }
	where, marked := clause(" WHERE ", " AND ", each(key, equal))+w.condition, slices.Concat(w.sets, key)
	switch w.verb {
	case "INSERT":
		text = fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)%s%s", w.name, names(marked), strings.Repeat(", ?", len(marked)-1), w.condition, using)
	case "UPDATE":
		text = "UPDATE " + w.name + using + clause(" SET ", ", ", each(w.sets, equal)) + where
	default:
		text, marked = "DELETE "+names(w.sets)+" FROM "+w.name+where, key
	}
	return text, each(marked, func(c *column) []byte { return c.spell(r, w.values[c.index]) })
}

// apply carries out a write, and returns the rules that refuse it.
func (n *naive) apply(w *write) (applied bool, rules []string) {
	rows, id := n.rows[w.entity], fmt.Sprint(w.values[:w.keys])
	old, exists := rows[id]
	omitted := func(c *column) bool { return c.notNull && c.preset == null && !slices.Contains(w.sets, c) }
	switch {
	case w.condition == " IF NOT EXISTS" && slices.ContainsFunc(w.columns, omitted): // it could never succeed
		return false, []string{"NOT NULL"}
	case w.condition == " IF EXISTS" && !exists, w.condition == " IF NOT EXISTS" && exists:
		return false, nil
	case w.verb == "DELETE" && (len(w.sets) == 0 || !exists):
		delete(rows, id)
		return true, nil
	}
	next := naiveRow{slices.Clone(old.values), old.expires}
	if !exists {
		next.values = each(w.columns, func(c *column) int { return c.preset })
		copy(next.values, w.values[:w.keys])
	}
	for _, c := range w.sets {
		if next.values[c.index] = w.values[c.index]; w.verb == "DELETE" {
			next.values[c.index] = null
		}
	}
	if w.ttl > 0 || w.ttl < 0 && w.entity.ttl > 0 {
		next.expires = n.now + int64(cmp.Or(max(w.ttl, 0), w.entity.ttl))
	} else if w.ttl == 0 || w.verb == "INSERT" {
		next.expires = 0
	}
	if rules := n.brokenRules(w.entity, id, old, next); rules != nil {
		return false, rules
	}
	rows[id] = next
	return true, nil
}

func (n *naive) brokenRules(e *entity, id string, old, next naiveRow) (rules []string) {
	for _, c := range e.columns {
		if c.notNull && next.values[c.index] == null {
			rules = append(rules, "NOT NULL")
		}
		if c.immutable && old.values != nil && old.values[c.index] != next.values[c.index] {
			rules = append(rules, "IMMUTABLE")
		}
	}
	for _, u := range e.uniques {
		claimed := pickOut(next.values, u)
		for other, r := range n.rows[e] {
			if other != id && !slices.Contains(claimed, null) && slices.Equal(claimed, pickOut(r.values, u)) {
				rules = append(rules, "UNIQUE")
			}
		}
	}
	return rules
}

// joined returns the rows of a query's join, each as one row of each table.
func (n *naive) joined(q *query) (all [][][]int) {
	rows := n.rows[q.tables[0].entity]
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		join := [][]int{rows[id].values}
		for _, t := range q.tables[1:] {
			parent, ok := n.rows[t.entity][fmt.Sprint(pickOut(join[t.child], t.via.columns))]
			if !ok {
				break
			}
			join = append(join, parent.values)
		}
		if len(join) == len(q.tables) {
			all = append(all, join)
		}
	}
	return all
}

// randomOperands returns the ranks that each comparison takes. They mostly fit
// some row, so that the answers are seldom empty.
func (n *naive) randomOperands(r *rand.Rand, q *query) [][]int {
	var like [][]int
	if all := n.joined(q); len(all) > 0 && r.IntN(5) > 0 {
		like = oneOf(r, all)
	}
	return each(q.where, func(c comparison) []int {
		ranks := []int{c.operand().pickOrNull(r, 30)}
		if like != nil && c.elements == nil {
			ranks[0] = like[c.table][c.index]
		}
		switch last := len(c.spellings) - 1; {
		case c.op == syntax.In:
			ranks = append(ranks, c.pick(r), c.pickOrNull(r, 10))
		case c.op == syntax.Less || c.op == syntax.LessEq:
			ranks[0] = min(ranks[0]+r.IntN(3), last)
		case c.op.IsRange():
			ranks[0] = max(ranks[0]-r.IntN(3), 1)
		}
		return ranks
	})
}

func (c comparison) matches(have int, want []int) bool {
	if c.elements != nil {
		return c.holds(have, c.op == syntax.ContainsKey, want[0])
	}
	if have == null || c.op != syntax.In && want[0] == null {
		return false
	}
	return map[syntax.Operator]bool{
		syntax.Eq: have == want[0], syntax.In: slices.Contains(want, have),
		syntax.Less: have < want[0], syntax.LessEq: have <= want[0], syntax.Greater: have > want[0], syntax.GreaterEq: have >= want[0],
	}[c.op]
}

// answer returns all that a query matches, in order, whatever its limit.
func (n *naive) answer(q *query, operands [][]int) (results [][]int) {
	if q.counts && len(q.outputs) == 0 {
		results = [][]int{{0}}
	}
rows:
	for _, join := range n.joined(q) {
		for i, c := range q.where {
			if !c.matches(join[c.table][c.index], operands[i]) {
				continue rows
			}
		}
		result := each(q.outputs, func(f field) int { return join[f.table][f.index] })
		if !q.counts {
			results = append(results, result)
		} else if i := slices.IndexFunc(results, func(group []int) bool { return slices.Equal(group[:len(result)], result) }); i >= 0 {
			results[i][len(result)]++
		} else {
			results = append(results, append(result, 1))
		}
	}
	slices.SortStableFunc(results, q.compare)
	return results
}

// compare orders two results. The fields of ORDER BY lead the outputs.
func (q *query) compare(a, b []int) int {
	for i, o := range q.order {
		if order := cmp.Compare(a[i], b[i]); order != 0 && o.descending {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

func (q *query) ranks(row [][]byte) (ranks []int) {
	for i, f := range q.outputs {
		ranks = append(ranks, f.rankOf(row[i]))
	}
	if q.counts {
		ranks = append(ranks, int(types.AsInt(row[len(q.outputs)])))
	}
	return ranks
}

// allows reports whether got is a right answer, given all that match. Rows that
// tie may come in any order, and a limit may keep any of them.
func (q *query) allows(all, got [][]int) bool {
	want := all[:min(len(all), cmp.Or(q.limit, len(all)))]
	left := slices.Clone(all)
	return slices.EqualFunc(want, got, func(want, got []int) bool {
		i := slices.IndexFunc(left, func(row []int) bool { return slices.Equal(row, got) })
		if i >= 0 {
			left = slices.Delete(left, i, i+1)
		}
		return i >= 0 && q.compare(want, got) == 0
	})
}
