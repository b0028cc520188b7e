package design

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// The most alternatives listed for a query: those that cost more, and those that
// were ruled out.
const (
	mostDearer   = 3
	mostRuledOut = 2
)

// trial is what a design would be with one query answered another way.
type trial struct {
	*option
	extra     float64 // cost, a second
	call      load
	readsMore bool // a call costs more than it does in the design
	added     bool // it needs one table more than the design has
}

// rejections tries each of a query's other options in the finished design, and
// describes the best of each kind.
func (s *search) rejections(q *query) []Rejection {
	chosen, cost := q.chosen, s.cost()
	callCost := chosen.call().cost
	var trials []trial
	var ruledOut []Rejection
	q.choose(nil)
	for _, o := range q.options {
		if o == chosen || !o.isOpen() || o.uses[0].shape.duplicates(chosen.uses[0].shape) {
			continue
		}
		t := trial{option: o, added: o.addsTable() && !chosen.addsTable()}
		q.choose(o)
		t.extra = s.cost() - cost
		t.call = o.call()
		t.readsMore = t.call.cost > callCost*1.01
		q.choose(nil)
		trials = append(trials, t)
	}
	for _, o := range q.refused {
		r := Rejection{o.describe(), o.objection}
		if (!o.addsTable() || len(o.uses) > 1) && !slices.ContainsFunc(ruledOut, func(other Rejection) bool { return other.Why == r.Why }) {
			ruledOut = append(ruledOut, r)
		}
	}
	q.choose(chosen)

	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.extra, b.extra) })
	var dearer []Rejection
	var kinds []trialKind
	for _, t := range trials {
		if kind := t.kind(); !slices.Contains(kinds, kind) && len(dearer) < mostDearer {
			kinds, dearer = append(kinds, kind), append(dearer, Rejection{t.describe(), t.verdict()})
		}
	}
	return append(dearer, ruledOut[:min(len(ruledOut), mostRuledOut)]...)
}

// duplicates reports whether s would be a second table keyed just as the source
// that a query reads, which no reader would think of.
func (s *shape) duplicates(chosen *shape) bool {
	return chosen.isSource() && s != chosen && sameKey(s, chosen)
}

func (o *option) addsTable() bool {
	return slices.ContainsFunc(o.uses, func(u *use) bool { return len(u.shape.uses) == 0 && u.shape != u.shape.entity.home() })
}

// call returns the work of one call of a chosen option, once costs are current.
func (o *option) call() load {
	total := o.fetches
	for _, u := range o.uses {
		total = total.plus(u.demand.load(u.shape.width, u.shape.buckets))
	}
	return total
}

type trialKind struct{ added, descends, fetchesRow, fetchesAncestor bool }

func (t trial) kind() trialKind {
	return trialKind{t.added, len(t.uses) > 1, t.uses[len(t.uses)-1].fetchesRow(), t.fetchesAncestor()}
}

func (o *option) fetchesAncestor() bool {
	return slices.ContainsFunc(o.plan.Fetches, func(f layout.Fetch) bool { return !f.At.IsRoot() })
}

func (t trial) verdict() string {
	call := "A call would take " + prose.Count(t.call.requests, "request")
	switch {
	case t.extra < t.query.floor/100:
		return call + ", and the cost would be about the same."
	case t.readsMore:
		return fmt.Sprintf("%s and read %s, which would add %s.", call, prose.Count(t.call.rows, "row"), cpu(t.extra))
	case t.added:
		return call + ", which does not save enough to pay for writing and keeping another table."
	}
	return fmt.Sprintf("%s, but writing and keeping its data would add %s.", call, cpu(t.extra))
}

// describe names an option by the tables that it reads and the work they leave.
func (o *option) describe() string {
	var tables, work []string
	for _, u := range o.uses {
		tables = append(tables, u.describe())
	}
	if o.plan.Reads[0].Scan {
		work = append(work, "scanned")
	}
	if len(o.plan.Filters) > 0 {
		work = append(work, "filtered")
	}
	if o.plan.Sort {
		work = append(work, "sorted in memory")
	}
	var fetched []string
	for _, f := range o.plan.Fetches {
		fetched = lists.AppendNew(fetched, layout.EntityAt(o.query.Select.Root, f.At).Name)
	}
	if len(fetched) > 0 {
		work = append(work, "with rows fetched from "+prose.List(fetched))
	} else if o.copiesAncestors() {
		work = append(work, "with the joined columns copied in")
	}
	text := strings.Join(tables, ", then for each row ")
	if len(work) > 0 {
		text += ", " + prose.List(work)
	}
	return text
}

func (u *use) describe() string {
	s := u.shape
	if s.name != "" {
		return s.name
	}
	kind := "a copy of"
	if s.isSource() {
		kind = "the source of"
	} else if u.fetchesRow() {
		kind = "a lookup table of"
	}
	if len(s.key.Partition) == 0 {
		return fmt.Sprintf("%s %s as one list", kind, s.entity.Name)
	}
	text := fmt.Sprintf("%s %s partitioned by (%s)", kind, s.entity.Name, strings.Join(columnNames(s.key.Partition), ", "))
	if len(s.key.Clustering) > 0 && slices.ContainsFunc(s.entity.candidates, s.differsInOrder) {
		text += " and sorted by (" + strings.Join(columnNames(s.key.Clustering), ", ") + ")"
	}
	return text
}

// differsInOrder reports whether other is in the design, and only its clustering
// columns tell it from s.
func (s *shape) differsInOrder(other *shape) bool {
	return other.name != "" && lists.SameSet(s.key.Partition, other.key.Partition) && !sameKey(s, other)
}

func columnNames(columns []layout.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		if names[i] = c.Field.Column.Name; !isOwn(c.Field) {
			names[i] = c.Field.String()
		}
	}
	return names
}

func whyBuckets(s spread, w width, b buckets, pinned bool) string {
	uncut := buckets{hash: 1}
	largest := func(b buckets) Size { return w.size(s.cut(b).worst) }
	switch {
	case b == uncut:
		return ""
	case pinned:
		return "A query pins its buckets. Without them the largest partition would hold " + describeSize(largest(uncut)) + "."
	}
	var why []string
	if largest(uncut).Exceeds(Limits) {
		why = append(why, "Without buckets the largest partition would hold "+describeSize(largest(uncut))+".")
	}
	if i := slices.Index(model.Periods, b.period); i > 0 {
		longer := model.Periods[i-1]
		why = append(why, fmt.Sprintf("A %s of it would hold %s.", longer, describeSize(largest(buckets{longer, 1}))))
	}
	switch {
	case b.hash > s.fit(w, 0).hash:
		why = append(why, fmt.Sprintf("Its busiest key takes too many writes for one partition, so they are spread over %d.", b.hash))
	case b.hash > 1 && !largest(b).Exceeds(Limits):
		why = append(why, fmt.Sprintf("%d hash buckets are the fewest that keep the limits.", b.hash))
	}
	return strings.Join(why, " ")
}

// describeSize gives the rows of a partition, and any other measure that is past
// its limit.
func describeSize(s Size) string {
	parts := []string{prose.Count(s.Rows, "row")}
	if s.Cells > Limits.Cells && s.Cells != s.Rows {
		parts = append(parts, prose.Count(s.Cells, "cell"))
	}
	if s.Bytes > Limits.Bytes {
		parts = append(parts, prose.Bytes(s.Bytes))
	}
	return prose.List(parts)
}

// whyPath gives the first reason that a write needs its path.
func (e *entity) whyPath(c *change) string {
	switch c.pathOf(e.path) {
	case layout.Plain:
		return "The row can never move and no rule needs it read, so it is written blind."
	case layout.Generated:
		return "The key is new, so no other writer can know the row yet."
	case layout.Versioned:
	}
	if len(e.Uniques) > 0 {
		return "A UNIQUE value must be claimed before the row can have it."
	}
	if i := slices.IndexFunc(e.parents, (*link).isFollowed); i >= 0 {
		return fmt.Sprintf("The row copies from %s, and must not miss a change there.", e.parents[i].parent.Name)
	}
	if i := slices.IndexFunc(e.copies, func(s *shape) bool { return s.key.Moves() }); i >= 0 {
		return fmt.Sprintf("The row's place in %s depends on its values, so racing writers must take turns.", e.copies[i].name)
	}
	if i := slices.IndexFunc(e.children, (*link).isFollowed); i >= 0 {
		return fmt.Sprintf("Rows of %s copy from it, and must see its changes in order.", e.children[i].child.Name)
	}
	return "A rule, a condition or a new value depends on the row as it was."
}

// cpu words a cost that is paid each second.
func cpu(microseconds float64) string {
	return prose.Number(microseconds/1000) + " ms of CPU time a second"
}
