package layout

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/model"
)

// arrange chooses the direction of a read and the order of its merge, so that
// rows follow orderBy and those that agree on groupBy come together. It reports
// whether the table's key allows that.
//
// Within one slice the fields bound by IN are constant, so they may stand
// anywhere in the order. The free clustering columns must keep their sequence,
// and all run forwards or all backwards.
func (r *Read) arrange(q *model.Select, orderBy []model.Order, groupBy []model.Field) bool {
	r.Order, r.Reversed = nil, false
	a := arranger{Read: r, q: q, free: r.Free(), listed: r.listed(q)}
	if r.Scan { // partitions come in the order of their tokens, which means nothing
		return len(orderBy) == 0 && len(groupBy) == 0
	}
	if !a.follow(orderBy) || !a.group(groupBy) {
		return false
	}
	for len(a.listed) > 0 {
		a.takeListed(model.Order{Field: a.listed[0]})
	}
	for len(a.free) > 0 {
		a.takeFree()
	}
	return true
}

// listed returns the fields that the key takes from IN.
func (r *Read) listed(q *model.Select) []model.Field {
	var fields []model.Field
	for _, b := range r.Key {
		if b >= 0 && q.Where[b].Op == syntax.In {
			fields = append(fields, q.Where[b].Field)
		}
	}
	return fields
}

// arranger moves fields from listed and free to the read's Order.
type arranger struct {
	*Read
	q      *model.Select
	listed []model.Field
	free   []Column
}

func (a *arranger) follow(orderBy []model.Order) bool {
	directed := false
	for _, o := range orderBy {
		if a.fixed(o.Field) || a.takeListed(o) {
			continue
		}
		if a.At.IsRoot() && len(a.listed)+len(a.free) == 0 {
			break // no two rows tie
		}
		i := slices.IndexFunc(a.free, func(c Column) bool { return !a.fixed(Rebase(a.At, c.Field)) })
		if i < 0 || Rebase(a.At, a.free[i].Field) != o.Field {
			return false
		}
		reversed := o.Descending != a.free[i].Descending
		if directed && reversed != a.Reversed {
			return false
		}
		a.Reversed, directed = reversed, true
		for range i + 1 {
			a.takeFree()
		}
	}
	return true
}

func (a *arranger) group(groupBy []model.Field) bool {
	for _, f := range groupBy {
		a.takeListed(model.Order{Field: f})
	}
	for _, f := range groupBy {
		for !a.fixed(f) && !a.taken(f) {
			if len(a.free) == 0 {
				return false
			}
			if next := Rebase(a.At, a.free[0].Field); !a.fixed(next) && !slices.Contains(groupBy, next) {
				return false
			}
			a.takeFree()
		}
	}
	return true
}

// fixed reports whether all rows of the result agree on f.
func (a *arranger) fixed(f model.Field) bool { return predicate(a.q, f, syntax.Eq) >= 0 }

func (a *arranger) taken(f model.Field) bool {
	return slices.ContainsFunc(a.Order, func(o model.Order) bool { return o.Field == f })
}

func (a *arranger) takeListed(o model.Order) bool {
	i := slices.Index(a.listed, o.Field)
	if i >= 0 {
		a.Order, a.listed = append(a.Order, o), slices.Delete(a.listed, i, i+1)
	}
	return i >= 0
}

func (a *arranger) takeFree() {
	c := &a.free[0]
	a.Order = append(a.Order, model.Order{Field: Rebase(a.At, c.Field), Descending: c.Descending != a.Reversed})
	a.free = a.free[1:]
}
