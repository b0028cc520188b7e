package design

import (
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// Costs are means, and hide what the worst call would suffer. This file rules out
// the options whose worst is much worse than it need be.

// smallRows is the most rows that a query may have to filter, sort in memory or
// follow with a read each, when some table could spare it that.
const smallRows = 1000

// objection says why an option is ruled out whatever its cost, or returns "".
func (q *query) objection(o *option, e effort) string {
	last, best := o.uses[len(o.uses)-1].shape, q.own[0]
	if last.isSource() && len(last.key.Partition) == 0 && last.spread.total > smallRows {
		return fmt.Sprintf("Every read and write of the %s rows would meet under one key.", prose.Number(last.spread.total))
	}
	if len(o.uses) == 1 && sameKey(last, best) || o.plan.Reads[0].Scan {
		return "" // no key does more for the query
	}
	if why := q.objectToRows(o, e); why != "" {
		return why
	}
	if len(last.key.Partition) == 0 && len(best.key.Partition) > 0 && last.spread.total > smallRows {
		return "Every call would go to the same few nodes, whichever rows it wants."
	}
	if n := q.hashBuckets(last); n > q.hashBuckets(best) && e.demands[len(e.demands)-1].everyHash {
		return fmt.Sprintf("Each call would have to wait for %d hash buckets.", n)
	}
	if last.spread.heat(q.PerSecond.Value, hotRequests) > 1 && last.spread.rows.worst > best.spread.rows.worst {
		return "Its reads would gather on one hot partition."
	}
	return ""
}

// hashBuckets returns those that a shape needs if it serves this query alone.
func (q *query) hashBuckets(s *shape) int {
	return s.fit(s.holding(q.Select.Outputs), layout.Plain).hash
}

// objectToRows objects to work that grows with a partition, unless that is known
// to be small or the work cannot be avoided.
func (q *query) objectToRows(o *option, e effort) string {
	descends := len(o.uses) > 1
	unavoidable := slices.Contains(q.own, o.uses[0].shape)
	if descends {
		unavoidable = slices.ContainsFunc(q.Select.Where, func(p model.Predicate) bool { return !isCopyable(p.Field) })
	}
	var work string
	rows := e.worstRows
	switch {
	case o.plan.Sort:
		work = "sort %s rows in memory for each page"
	case unavoidable:
		return ""
	case len(o.plan.Filters) > 0:
		work = "filter %s rows"
	case descends:
		work, rows = "make %s reads", e.worstSlices
	default:
		return ""
	}
	switch {
	case rows > smallRows:
		return "It might have to " + fmt.Sprintf(work, prose.Number(rows)) + "."
	case !e.stated:
		return "It would " + fmt.Sprintf(work, "some") + ", and the model has no figures to show that they are few."
	}
	return ""
}

func sameKey(a, b *shape) bool {
	return lists.SameSet(a.key.Partition, b.key.Partition) && slices.Equal(a.key.Clustering, b.key.Clustering)
}
