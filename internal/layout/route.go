package layout

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// Route chooses a plan for a SELECT that need not be declared.
//
// A statement that spells a declared query, with markers or literals, takes
// that query's tables. Any other takes the cheapest tables that answer it
// without waste: they read only rows that it returns, in order, or they read
// no more than a declared query that also filters or sorts. Failing that it is
// refused, unless it says ALLOW FILTERING.
func (l *Layout) Route(q *model.Select) (*Plan, error) {
	var declared []*Plan
	for _, named := range l.Model.Queries {
		if p := l.Plans[named]; p != nil {
			declared = append(declared, p)
		}
	}
	p, thrifty := l.route(q, declared)
	if thrifty || q.AllowFiltering {
		return p, nil
	}
	err := diag.Invalidf("no table of %s is designed for this query", q.Root.Name).At(q.Parsed.Statement)
	if len(q.Tokens) > 0 {
		return nil, err.Hintf("To filter or sort the rows of a range of tokens, add ALLOW FILTERING.")
	}
	return nil, err.Hintf(
		"Declare it in the model:\n    %s\nOr, to read and discard rows whatever the cost, add ALLOW FILTERING.",
		q.Declaration(l.queryName(q)))
}

// route returns the best plan there is, and whether it is without waste.
func (l *Layout) route(q *model.Select, declared []*Plan) (best *Plan, thrifty bool) {
	var lowest []int
	consider := func(p *Plan) {
		if cost := p.cost(declared); best == nil || slices.Compare(cost, lowest) < 0 {
			best, lowest = p, cost
		}
	}
	consider(Answer(q, Access{Table: l.Source(q.Root), Scan: true}))
	if len(q.Tokens) == 0 {
		l.explore(answerer{Query: q}, consider)
	}
	return best, best.thrifty(declared)
}

// explore visits each plan that begins with the reads of a.
func (l *Layout) explore(a answerer, visit func(*Plan)) {
	for _, at := range append([]model.Path{{}}, a.Query.Joins...) {
		for _, t := range l.Tables {
			next := a
			next.Reads = slices.Clip(a.Reads)
			switch {
			case t.Role == Support || !next.read(Access{Table: t, At: at}):
			case at.IsRoot():
				next.complete()
				visit(&next.Plan)
			default:
				l.explore(next, visit)
			}
		}
	}
}

// cost ranks plans for one query, the most telling figure first.
func (p *Plan) cost(declared []*Plan) []int {
	count := func(b bool) int {
		if b {
			return 1
		}
		return 0
	}
	spelled := slices.ContainsFunc(declared, func(d *Plan) bool { return p.sameTables(d) && sameQuery(p.Query, d.Query) })
	first := &p.Reads[0]
	return []int{
		count(!spelled), count(!p.thrifty(declared)), count(!p.single()), len(p.Filters), count(p.Sort),
		len(p.Reads) + len(p.Fetches), count(first.Scan), count(first.Spreads(HashBucket)), count(first.Spreads(TimeBucket)),
		count(!slices.ContainsFunc(declared, p.sameTables)), // as a table is that a migration has superseded
	}
}

// single reports whether each combination of values gives at most one row.
func (p *Plan) single() bool {
	return !slices.ContainsFunc(p.Reads, func(r Read) bool { return !r.Single })
}

func (p *Plan) wasteful() bool { return len(p.Filters) > 0 || p.Sort }

func (p *Plan) thrifty(declared []*Plan) bool {
	return !p.wasteful() || p.single() || slices.ContainsFunc(declared, func(d *Plan) bool {
		if d.scans() { // or one declared scan would excuse every other
			return p.sameTables(d) && sameQuery(p.Query, d.Query)
		}
		return d.wasteful() && p.sameTables(d) && slices.EqualFunc(p.Reads, d.Reads, noWider)
	})
}

func (p *Plan) sameTables(other *Plan) bool {
	return slices.EqualFunc(p.Reads, other.Reads, func(a, b Read) bool { return a.Access == b.Access })
}

// noWider reports whether a restricts a table's key at least as far as b does.
func noWider(a, b Read) bool {
	return len(a.Key) > len(b.Key) ||
		len(a.Key) == len(b.Key) && (a.Lower >= 0 || b.Lower < 0) && (a.Upper >= 0 || b.Upper < 0)
}

// sameQuery reports whether two statements differ only in values and spelling.
func sameQuery(a, b *model.Select) bool {
	return a.Root == b.Root && lists.SameSet(a.Joins, b.Joins) && lists.SameSet(a.Outputs, b.Outputs) &&
		lists.SameSet(a.GroupBy, b.GroupBy) && slices.Equal(a.OrderBy, b.OrderBy) && lists.SameSet(comparisons(a), comparisons(b))
}

type comparison struct {
	field model.Field
	op    syntax.Operator
}

func comparisons(q *model.Select) []comparison {
	return lists.Map(q.Where, func(p model.Predicate) comparison { return comparison{p.Field, p.Op} })
}

// queryName suggests a name for a query that the model does not have.
func (l *Layout) queryName(q *model.Select) string {
	var by []string
	for _, p := range q.Where {
		by = lists.AppendNew(by, p.Field.Column.Name)
	}
	want := "all_" + q.Root.Name
	if len(by) > 0 {
		want = q.Root.Name + "_by_" + strings.Join(by, "_and_")
	}
	return numbered(notInTableName.ReplaceAllString(want, "_"), model.MaxNameLength, func(name string) bool {
		return l.Model.Query(name) != nil
	})
}

// ScansAtOnce reports whether the plan is a scan that must see every row before it
// gives any, as an aggregation across an entity does. It never resumes midway, so
// it can read several ranges of tokens at a time.
func (p *Plan) ScansAtOnce() bool {
	return p.scans() && (p.Sort || p.Query.Aggregates && len(p.Query.GroupBy) == 0)
}
