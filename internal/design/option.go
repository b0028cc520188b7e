package design

import (
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// query is a SELECT on entities, with the ways to answer it.
type query struct {
	*selection
	root    *entity
	imposed []layout.Column // an order that it does not ask for
	own     []*shape        // the shapes made for it
	options []*option
	refused []*option // each with its objection
	floor   float64   // the least that its reads can cost, a second
	chosen  *option
}

// option is one way to answer a query.
type option struct {
	query *query
	plan  *layout.Plan
	uses  []*use // beside the plan's reads
	// carries are the ancestors' fields that source rows must hold for it.
	carries   []carry
	fetches   load    // of one call
	floor     float64 // the least that its reads can cost, a second
	objection string
}

// use is an option's read of one shape.
type use struct {
	option *option
	shape  *shape
	at     model.Path
	fields []int // that the shape must hold, as indexes in its entity's fields
	demand demand
}

type carry struct {
	entity *entity
	field  int
}

// proposal is a shape to read, with the regular fields that it should hold.
type proposal struct {
	shape  *shape
	at     model.Path
	fields []model.Field
	scan   bool
}

func isOwn(f model.Field) bool      { return f.Path.IsRoot() }
func isCopyable(f model.Field) bool { return !f.Path.Cyclic() }

// shapePins returns the pins that set a query's shapes apart. A lookup that is
// pinned gets shapes to itself, or another query's columns would make it a copy.
func (q *query) shapePins() model.Pins {
	pins := q.Pins
	if pins.Layout != model.PinLookup || len(q.Select.Joins) > 0 {
		pins.Layout = ""
	}
	return pins
}

// findTimeline notes the field by which the query's table may be cut into time
// buckets. A query that asks for no order is given one, by its entity's first
// column of time, if its rows are too many for hash buckets.
func (q *query) findTimeline() {
	f, ok := q.Select.Timeline()
	if t := termsOf(q.Select, isCopyable); !ok && len(t.sorted)+len(t.ranged) == 0 {
		key := t.keys()[0]
		key.Entity, key.Columns = q.root.Entity, layout.Values(q.Select.Outputs...)
		times := lists.Filter(slices.Concat(q.root.Key, q.root.Columns), func(c *model.Column) bool {
			return c.FollowsTime() && !slices.Contains(valueFields(key.Partition), model.Field{Column: c})
		})
		if ok = len(times) > 0 && spreadOver(&key, false).fit(widthOf(&key), 0).hash > manyBuckets; ok {
			f = model.Field{Column: times[0]}
			q.imposed = layout.Values(f)
		}
	}
	if ok {
		q.root.timelines = lists.AppendNew(q.root.timelines, f)
	}
}

// proposeKeys makes the shapes that suit the query alone: keyed by all that it
// names and, to spare copying, by the root's columns only.
func (q *query) proposeKeys() {
	all := termsOf(q.Select, isCopyable)
	all.sorted = append(all.sorted, q.imposed...)
	for _, key := range all.keys() {
		q.own = lists.AppendNew(q.own, q.root.shapes(key, q.shapePins())...)
	}
	if local := termsOf(q.Select, isOwn); len(local.equal)+len(local.listed) > 0 {
		for _, key := range local.keys() {
			q.root.shapes(key, q.shapePins())
		}
	}
}

// proposeSharedKeys makes shapes that suit the query and a wider one together.
func (q *query) proposeSharedKeys() {
	for _, other := range q.root.queries {
		for _, mine := range q.own {
			if key, ok := q.root.coarsened(mine.key, other.own[0].key.Partition); ok {
				q.root.coarseShapes(key, q.shapePins(), len(mine.key.Partition)-len(key.Partition))
			}
		}
	}
}

// proposeNarrowTwin gives the query a copy to itself if another, with the same key,
// reads rows more than twice as wide.
func (q *query) proposeNarrowTwin() {
	i := slices.IndexFunc(q.own, func(s *shape) bool { return !s.isSource() })
	if i < 0 {
		return
	}
	shared := q.own[i]
	narrow := shared.holding(q.Select.Outputs).rowBytes()
	if slices.ContainsFunc(q.root.queries, func(other *query) bool {
		return slices.Contains(other.own, shared) && shared.holding(other.Select.Outputs).rowBytes() > 2*narrow
	}) {
		twin := *shared
		twin.owner = q
		q.root.candidates = append(q.root.candidates, &twin)
	}
}

// proposeOptions finds every way to answer the query from the shapes there are.
// Its own come first, and the first option is one that any design can include.
func (q *query) proposeOptions(descents [][]proposal) {
	for _, s := range lists.AppendNew(slices.Clone(q.own), q.root.candidates...) {
		if !q.admits(s) {
			continue
		}
		if plan := layout.Answer(q.Select, layout.Access{Table: s.probe(nil)}); plan != nil {
			for _, fields := range q.holdings(s, plan.Filters) {
				q.consider(proposal{shape: s, fields: fields})
			}
		}
	}
	if q.Pins.Period == "" && q.Pins.Hash == 0 {
		for _, reads := range descents {
			q.consider(reads...)
		}
		q.proposeScans()
	}
	if pinned := lists.Filter(q.options, q.obeysLayoutPin); slices.ContainsFunc(pinned, (*option).isAlwaysOpen) {
		q.options = pinned
	}
	i := slices.IndexFunc(q.options, (*option).isAlwaysOpen)
	q.options[0], q.options[i] = q.options[i], q.options[0]
	q.floor = q.options[0].floor
	for _, o := range q.options {
		q.floor = min(q.floor, o.floor)
	}
}

// proposeScans lets a query that fixes no key read the source itself, where its
// rows are too many for a list of their own and it needs them all or in no order.
func (q *query) proposeScans() {
	list, sel := q.own[0], q.Select
	suits := sel.Aggregates || len(sel.Where)+len(sel.OrderBy) == 0
	if !suits || len(list.key.Partition) > 0 || q.hashBuckets(list) <= manyBuckets {
		return
	}
	for _, s := range q.root.candidates {
		if s.isSource() && len(s.key.Partition) > 0 {
			q.consider(proposal{shape: s, scan: true})
		}
	}
}

// admits reports whether the query's pins and the shape's agree.
func (q *query) admits(s *shape) bool {
	pins := q.shapePins()
	if (pins.Period != "" || pins.Hash > 0) && (s.pins.Period != pins.Period || s.pins.Hash != pins.Hash) {
		return false
	}
	return (s.isSource() || s.pins.Layout == pins.Layout) && (s.owner == nil || s.owner == q)
}

func (q *query) obeysLayoutPin(o *option) bool {
	switch {
	case q.Pins.Layout == model.PinCopy:
		return len(o.uses) == 1 && len(o.plan.Fetches) == 0
	case q.Pins.Layout != model.PinLookup:
		return true
	case len(q.Select.Joins) == 0:
		return len(o.plan.Fetches) > 0
	}
	return (o.fetchesAncestor() || len(o.uses) > 1) && !o.copiesAncestors()
}

// copiesAncestors reports whether the option needs an ancestor's field outside
// a key.
func (o *option) copiesAncestors() bool {
	return slices.ContainsFunc(o.uses, func(u *use) bool {
		return slices.ContainsFunc(u.fields, func(i int) bool { return !isOwn(u.shape.entity.fields[i]) })
	})
}

// isAlwaysOpen reports whether the option leaves each entity its plain source.
func (o *option) isAlwaysOpen() bool {
	return !slices.ContainsFunc(o.uses, func(u *use) bool { return u.shape.isSource() && u.shape != u.shape.entity.plainSource })
}

// holdings returns the sets of fields that a shape might hold for the query:
// the root's with those of each choice of ancestors, or none at all.
func (q *query) holdings(s *shape, filters []int) [][]model.Field {
	var sets [][]model.Field
	if s.pins.Layout != model.PinLookup {
		for _, copied := range copyChoices(q.Select.Joins) {
			sets = append(sets, q.needs(s, filters, copied))
		}
	}
	if !s.isSource() {
		sets = append(sets, nil)
	}
	return sets
}

// copyChoices returns the sets of ancestors that are worth copying, starting
// with all that can be. Each set holds the prefixes of its paths. Past a few
// joins, it returns only those that leave out one branch, and none.
func copyChoices(joins []model.Path) [][]model.Path {
	const allSubsetsUpTo = 3
	all := lists.Filter(joins, func(p model.Path) bool { return !p.Cyclic() })
	choices := [][]model.Path{all}
	for _, dropped := range all {
		from := choices
		if len(all) > allSubsetsUpTo {
			from = choices[:1]
		}
		for _, choice := range from {
			kept := lists.Filter(choice, func(p model.Path) bool { return !hasPrefix(p, dropped) })
			if !slices.ContainsFunc(choices, func(c []model.Path) bool { return slices.Equal(c, kept) }) {
				choices = append(choices, kept)
			}
		}
	}
	if len(all) > allSubsetsUpTo {
		choices = append(choices, nil)
	}
	return choices
}

func hasPrefix(p, prefix model.Path) bool {
	for p != prefix && !p.IsRoot() {
		p, _ = p.Last()
	}
	return p == prefix
}

// needs returns what a shape of the root must hold so that only the ancestors
// that are not copied have to be fetched, given the predicates that its key leaves.
func (q *query) needs(s *shape, filters []int, copied []model.Path) []model.Field {
	fields := slices.Clone(q.Select.Outputs)
	for _, i := range filters {
		fields = lists.AppendNew(fields, q.Select.Where[i].Field)
	}
	fields = lists.AppendNew(fields, q.Select.SortFields()...)
	fields = lists.AppendNew(fields, q.Select.GroupBy...)
	for _, p := range q.Select.Joins {
		if !slices.Contains(copied, p) {
			fields = lists.AppendNew(fields, p.ForeignKey()...)
		} else if !slices.Contains(s.key.Required(), p) {
			fields = append(fields, model.Field{Path: p})
		}
	}
	return lists.Filter(fields, func(f model.Field) bool {
		return (isOwn(f) || slices.Contains(copied, f.Path)) && !s.has(f)
	})
}

// has reports whether the shape holds a field whoever uses it.
func (s *shape) has(f model.Field) bool { return s.isSource() && isOwn(f) || s.key.Find(f) != nil }

// consider adds the option that makes the proposed reads, if they answer the
// query and no option already makes them.
func (q *query) consider(reads ...proposal) {
	o := &option{query: q}
	tables := make([]layout.Access, len(reads))
	for i, r := range reads {
		tables[i] = layout.Access{Table: r.shape.probe(r.fields), At: r.at, Scan: r.scan}
		u := &use{option: o, shape: r.shape, at: r.at}
		for _, f := range r.fields {
			u.fields = append(u.fields, r.shape.entity.fieldIndex(f))
		}
		o.uses = append(o.uses, u)
	}
	if o.plan = layout.Answer(q.Select, tables...); o.plan == nil || slices.ContainsFunc(q.options, o.sameUses) {
		return
	}
	e := q.effortOf(o.plan, func(e *model.Entity) bool { return len(e.Key) == 1 })
	if o.objection = q.objection(o, e); o.objection != "" {
		q.refused = append(q.refused, o)
		return
	}
	o.fetches, o.floor = e.fetches, q.PerSecond.Value*e.fetches.cost
	for i, u := range o.uses {
		u.demand = e.demands[i]
		w := u.shape.holding(reads[i].fields)
		o.floor += q.PerSecond.Value * u.demand.load(w, u.shape.fit(w, layout.Plain)).cost
		for _, c := range tables[i].Table.All() {
			o.carry(u.shape.entity, c.Field)
		}
	}
	q.options = append(q.options, o)
}

func (o *option) sameUses(other *option) bool {
	return slices.EqualFunc(o.uses, other.uses, func(a, b *use) bool { return a.shape == b.shape && lists.SameSet(a.fields, b.fields) })
}

// carry records that each entity along a field's path must hold the field, and
// follow the path.
func (o *option) carry(e *entity, f model.Field) {
	for !f.Path.IsRoot() {
		o.carries = lists.AppendNew(o.carries, carry{e, e.fieldIndex(f)})
		for p := f.Path; !p.IsRoot(); p, _ = p.Last() {
			o.carries = lists.AppendNew(o.carries, carry{e, e.fieldIndex(model.Field{Path: p})})
		}
		var first *model.Reference
		first, f.Path = layout.SplitPath(f.Path)
		e = e.parents[first.Index].parent
	}
}
