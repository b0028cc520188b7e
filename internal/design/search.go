package design

import (
	"cmp"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/lists"
)

// search chooses an option for each query of one part of a model, whose costs
// are independent of the rest.
type search struct {
	entities []*entity
	queries  []*query
}

// split divides a workload into parts that share no entity.
func split(entities []*entity) []*search {
	part := map[*entity]*search{}
	for _, e := range entities {
		part[e] = &search{entities: []*entity{e}, queries: e.queries}
	}
	for _, e := range entities {
		for _, q := range e.queries {
			for _, p := range q.Select.Joins {
				if into, other := part[e], part[e.ancestor(p)]; into != other {
					into.entities = append(into.entities, other.entities...)
					into.queries = slices.Concat(into.queries, other.queries)
					for _, moved := range other.entities {
						part[moved] = into
					}
				}
			}
		}
	}
	var parts []*search
	for _, e := range entities {
		parts = lists.AppendNew(parts, part[e])
	}
	return parts
}

// choose makes o the query's option. With nil, the query is left unanswered.
func (q *query) choose(o *option) {
	if old := q.chosen; old != nil {
		for _, u := range old.uses {
			u.remove()
		}
		for _, c := range old.carries {
			c.count(-1)
		}
	}
	if q.chosen = o; o != nil {
		for _, u := range o.uses {
			u.add()
		}
		for _, c := range o.carries {
			c.count(1)
		}
	}
	q.root.stale = true
}

// isOpen reports whether an unanswered query can take the option, which it
// cannot if that would give an entity two sources.
func (o *option) isOpen() bool {
	for i, u := range o.uses {
		rival := func(s *shape) bool { return s != nil && s != u.shape && s.entity == u.shape.entity && s.isSource() }
		if u.shape.isSource() && (rival(u.shape.entity.source) || slices.ContainsFunc(o.uses[:i], func(v *use) bool { return rival(v.shape) })) {
			return false
		}
	}
	return true
}

func (s *search) cost() (total float64) {
	for _, e := range s.entities {
		total += e.currentCost()
	}
	return total
}

// cheaper reports whether a is less than b by more than rounding could explain.
// Of designs that cost the same, the search thus keeps the one it met first.
func cheaper(a, b float64) bool { return a < b*(1-1e-9) }

// run leaves the cheapest design that it finds chosen, and reports whether it
// proved that none is cheaper within the given number of steps.
func (s *search) run(steps int) (proven bool) {
	for _, q := range s.queries {
		q.choose(q.options[0])
	}
	s.improve()
	b := &brancher{search: s, steps: steps, bestCost: s.cost(), best: choices(s.queries)}
	order := slices.Clone(s.queries)
	slices.SortStableFunc(order, func(p, q *query) int {
		return cmp.Or(cmp.Compare(bit(len(p.options) > 1), bit(len(q.options) > 1)), cmp.Compare(q.floor, p.floor))
	})
	found := b.bestCost
	restore(s.queries, make([]*option, len(s.queries)))
	b.branch(order)
	restore(s.queries, b.best)
	if b.steps <= 0 && cheaper(b.bestCost, found) {
		s.improve()
	}
	return b.steps > 0
}

func choices(queries []*query) []*option {
	chosen := make([]*option, len(queries))
	for i, q := range queries {
		chosen[i] = q.chosen
	}
	return chosen
}

func restore(queries []*query, chosen []*option) {
	for i, q := range queries {
		if q.chosen != chosen[i] {
			q.choose(nil)
		}
	}
	for i, q := range queries {
		if q.chosen != chosen[i] {
			q.choose(chosen[i])
		}
	}
}

// brancher tries every combination of options that might beat the best so far.
// Answering one more query never makes the rest cheaper, so the cost of a partial
// design, plus the least that the other queries' reads can cost, bounds that of
// all its completions.
type brancher struct {
	*search
	steps    int
	best     []*option
	bestCost float64
}

func (b *brancher) branch(rest []*query) {
	if len(rest) == 0 {
		b.best, b.bestCost = choices(b.queries), b.cost()
		return
	}
	q, floor := rest[0], 0.0
	for _, later := range rest[1:] {
		floor += later.floor
	}
	before := b.cost()
	for _, o := range q.options {
		if b.steps <= 0 || !o.isOpen() || !cheaper(before+o.floor+floor, b.bestCost) {
			continue
		}
		b.steps--
		if q.choose(o); cheaper(b.cost()+floor, b.bestCost) {
			b.branch(rest[1:])
		}
		q.choose(nil)
	}
}

// feature is something that several queries can share the cost of: a table, or
// the following of a reference. No one query's move may be worth making when all
// of theirs together are.
type feature struct {
	queries []*query // that have an option with it
	in      func(*option) bool
	source  *shape // if the feature is a source
}

func (s *search) features() []*feature {
	var all []*feature
	ofShape, ofCarry := map[*shape]*feature{}, map[carry]*feature{}
	for _, q := range s.queries {
		for _, o := range q.options {
			for _, u := range o.uses {
				if ofShape[u.shape] == nil {
					f := &feature{in: func(o *option) bool { return o.reads(u.shape) }}
					if u.shape.isSource() {
						f.source = u.shape
					}
					ofShape[u.shape], all = f, append(all, f)
				}
				ofShape[u.shape].queries = lists.AppendNew(ofShape[u.shape].queries, q)
			}
			for _, c := range o.carries {
				if ofCarry[c] == nil {
					ofCarry[c] = &feature{in: func(o *option) bool { return slices.Contains(o.carries, c) }}
					all = append(all, ofCarry[c])
				}
				ofCarry[c].queries = lists.AppendNew(ofCarry[c].queries, q)
			}
		}
	}
	return lists.Filter(all, func(f *feature) bool { return len(f.queries) > 1 || f.source != nil })
}

func (o *option) reads(s *shape) bool {
	return slices.ContainsFunc(o.uses, func(u *use) bool { return u.shape == s })
}

// maxRounds bounds the time of improve, which usually ends in three or four.
const maxRounds = 8

// improve makes small moves until none helps.
func (s *search) improve() {
	features := s.features()
	for range maxRounds {
		before := s.cost()
		for _, q := range s.queries {
			s.chooseBest(q, anyOption)
		}
		for _, f := range features {
			s.drop(f)
			s.adopt(f)
		}
		if !cheaper(s.cost(), before) {
			return
		}
	}
}

func anyOption(*option) bool { return true }

// chooseBest gives a query the cheapest of its options that pass, and reports
// whether there was one. If not, it leaves the query as it was.
func (s *search) chooseBest(q *query, pass func(*option) bool) bool {
	old := q.chosen
	best, bestCost := old, math.Inf(1)
	if old != nil && pass(old) {
		bestCost = s.cost()
	}
	q.choose(nil)
	without := s.cost()
	for _, o := range q.options {
		if o == old || !cheaper(without+o.floor, bestCost) || !pass(o) || !o.isOpen() {
			continue
		}
		q.choose(o)
		if cost := s.cost(); cheaper(cost, bestCost) {
			best, bestCost = o, cost
		}
		q.choose(nil)
	}
	q.choose(best)
	return !math.IsInf(bestCost, 1)
}

// attempt keeps what move does to some queries if it succeeds and saves cost.
func (s *search) attempt(queries []*query, move func() bool) {
	chosen, before := choices(queries), s.cost()
	if !move() || !cheaper(s.cost(), before) {
		restore(queries, chosen)
	}
}

// drop tries to do without a feature.
func (s *search) drop(f *feature) {
	users := lists.Filter(f.queries, func(q *query) bool { return f.in(q.chosen) })
	if len(users) < 2 {
		return
	}
	s.attempt(users, func() bool {
		restore(users, make([]*option, len(users)))
		return !slices.ContainsFunc(users, func(q *query) bool { return !s.chooseBest(q, func(o *option) bool { return !f.in(o) }) })
	})
}

// adopt moves every query that can use a feature to it, and then moves back those
// that were better off. A new source first evicts the readers of the old.
func (s *search) adopt(f *feature) {
	var evicted []*query
	if f.source != nil && f.source.entity.home() != f.source {
		for _, u := range f.source.entity.home().uses {
			evicted = lists.AppendNew(evicted, u.option.query)
		}
	}
	movers := lists.Filter(f.queries, func(q *query) bool { return !f.in(q.chosen) && !slices.Contains(evicted, q) })
	s.attempt(slices.Concat(movers, evicted), func() bool {
		restore(evicted, make([]*option, len(evicted)))
		old := choices(movers)
		for _, q := range movers {
			s.chooseBest(q, f.in)
		}
		if slices.ContainsFunc(evicted, func(q *query) bool { return !s.chooseBest(q, anyOption) }) {
			return false
		}
		for i, q := range movers {
			moved := q.chosen
			s.chooseBest(q, func(o *option) bool { return o == moved || o == old[i] })
		}
		return true
	})
}
