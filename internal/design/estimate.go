package design

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// This file turns a model's figures into numbers of rows at the horizon. It
// takes columns to be independent unless a key or a reference says otherwise,
// and a common value to keep its share of the rows as they grow.

const horizonDays = HorizonYears * 365

// estimate is a number of rows, for a typical value and for the commonest.
type estimate struct{ mean, worst float64 }

func (e estimate) scaled(share float64) estimate { return estimate{e.mean * share, e.worst * share} }

// totalRows returns the most rows that an entity has within the horizon.
func totalRows(e *model.Entity) float64 {
	if e.TTL > 0 && float64(e.TTL) < horizonDays*model.SecondsPerDay {
		return max(1, e.Rows.Value, e.Kept(horizonDays))
	}
	return max(1, e.Rows.Value+e.Kept(horizonDays))
}

func growth(e *model.Entity) float64 { return max(1, totalRows(e)/e.Basis()) }

// fewValues is the most values that a column is taken to keep to as rows grow.
const fewValues = 100

// distinct returns a column's number of values. Time moves on, and parents
// multiply; any other stated figure stays as it is.
func distinct(c *model.Column) float64 {
	n := c.Distinct.Value
	switch r, _ := c.Reference(); {
	case c.IsUnique():
		return totalRows(c.Entity)
	case r != nil && len(r.Columns) == 1 && c.Distinct.Assumed && r.Parent != c.Entity:
		return min(totalRows(c.Entity), totalRows(r.Parent))
	case r != nil:
		return min(totalRows(c.Entity), n*growth(r.Parent))
	case c.FollowsTime(), c.Distinct.Assumed && n > fewValues:
		return n * growth(c.Entity)
	}
	return n
}

// share returns the part of its entity's rows that has a column's commonest
// value.
func share(c *model.Column) float64 {
	part := min(1, c.Largest.Value/c.Entity.Basis())
	if r, _ := c.Reference(); c.IsUnique() || c.FollowsTime() && r == nil {
		return part / growth(c.Entity)
	}
	return part
}

// spreadOf returns the number of a key column's values among the root's rows,
// and the share of the commonest. Each hop to an ancestor can only gather rows.
func spreadOf(c layout.Column) (values, commonest float64) {
	values, commonest = distinct(c.Field.Column), share(c.Field.Column)
	for _, r := range c.Field.Path.References() {
		parents, heaviest := 1.0, 1.0
		for _, column := range r.Columns {
			parents, heaviest = parents*distinct(column), heaviest*share(column)
		}
		// At worst, the parent with the most children has the commonest value.
		surplus := max(0, heaviest-1/parents)
		values, commonest = min(values, parents*elements(c)), max(heaviest, commonest+surplus*(1-commonest))
	}
	return values, commonest
}

// elements returns the rows that a key column makes of each row.
func elements(c layout.Column) float64 {
	if c.Kind == layout.Element || c.Kind == layout.MapKey {
		return c.Field.Column.Elements()
	}
	return 1
}

// valueFields returns the fields that some key columns hold whole.
func valueFields(key []layout.Column) []model.Field {
	var fields []model.Field
	for _, c := range key {
		if c.Kind == layout.Value {
			fields = append(fields, c.Field)
		}
	}
	return fields
}

// rowsSharing estimates the rows of root that agree on some key columns, none
// of which is a bucket.
func rowsSharing(root *model.Entity, key []layout.Column) estimate {
	fields, total := valueFields(key), totalRows(root)
	rows := estimate{total, total}
	for i, c := range key {
		others := valueFields(slices.Concat(key[:i], key[i+1:]))
		if !c.Field.Path.IsRoot() && model.Determines(others, root, c.Field) {
			continue
		}
		values, commonest := spreadOf(c)
		rows.mean *= min(1, elements(c)/values)
		rows.worst *= commonest
	}
	for _, r := range root.References {
		// Only some combinations of a foreign key's columns have a parent.
		if len(r.Columns) > 1 && lists.SameSet(fields, model.Fields(r.Columns)) {
			rows.mean = max(rows.mean, total/totalRows(r.Parent))
		}
	}
	most := room(root, fields)
	rows.mean = max(1, min(rows.mean, most))
	rows.worst = max(rows.mean, min(rows.worst, most))
	return rows
}

// room returns the most rows that can agree on some fields without breaking the
// key or a UNIQUE rule, as far as stated figures bound their other columns.
func room(root *model.Entity, fields []model.Field) float64 {
	most := totalRows(root)
	for _, columns := range candidateKeys(root) {
		combinations := 1.0
		for _, c := range columns {
			switch {
			case slices.Contains(fields, model.Field{Column: c}):
			case c.Distinct.Assumed, !c.NotNull:
				combinations *= most
			default:
				combinations *= distinct(c)
			}
		}
		most = min(most, combinations)
	}
	return most
}

func candidateKeys(e *model.Entity) [][]*model.Column {
	keys := [][]*model.Column{e.Key}
	for _, u := range e.Uniques {
		keys = append(keys, u.Columns)
	}
	return keys
}

// isStated reports whether rowsSharing rests on the model's own figures. Only
// then is a partition trusted to be small.
func isStated(root *model.Entity, key []layout.Column) bool {
	if room(root, valueFields(key)) <= 1 {
		return true
	}
	for _, c := range key {
		column := c.Field.Column
		r, _ := column.Reference()
		counted := root.IsSized() && (!column.Distinct.Assumed || r != nil && r.Parent.IsSized())
		if !counted && (column.Largest.Assumed || !root.IsSized() && !c.Field.Path.IsRoot()) {
			return false
		}
	}
	return len(key) > 0 || root.IsSized()
}

// daysCovered returns the stretch of time over which a column of time is spread,
// among rows that agree on some key columns.
func daysCovered(f model.Field, key []layout.Column) float64 {
	c := f.Column
	if slices.ContainsFunc(valueFields(key), func(k model.Field) bool { return k != f && k.Column.Type.Kind == types.KindDate }) {
		return 1 // the date is presumably that of the time
	}
	if c.Type.Kind == types.KindDate && !c.Distinct.Assumed {
		return distinct(c)
	}
	return c.Entity.Days() * growth(c.Entity)
}

// fanOut estimates the rows of root that have one ancestor at a path.
func fanOut(root *model.Entity, at model.Path) estimate {
	if at.IsRoot() {
		return estimate{1, 1}
	}
	return estimate{
		mean:  totalRows(root) / totalRows(layout.EntityAt(root, at)),
		worst: rowsSharing(root, layout.Values(at.ForeignKey()...)).worst,
	}
}
