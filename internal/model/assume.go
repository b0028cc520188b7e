package model

import (
	"math"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
)

// SecondsPerDay converts between the units of rows_per_day and per_second.
const SecondsPerDay = 86400

// What a model is taken to mean when it does not say. docs/model.md lists these.
const (
	assumedRows       = 100_000
	assumedListRows   = 1000 // of an entity that a query lists whole
	assumedChildren   = 10   // rows for each row of a parent
	assumedMaxRows    = 10_000_000
	assumedSeries     = 1000 // in a time series, each with a row a minute
	assumedAgeDays    = 365  // of an entity with only a rate of growth
	assumedSharers    = 100  // rows with any one value
	assumedCategories = 10   // values of a column such as status
	assumedSkew       = 10   // the commonest value's rows, over the mean
	assumedReads      = 100  // per second
	assumedWrites     = 1
	assumedTextBytes  = 20
	assumedElements   = 5 // in a collection
)

// categoryNames are the last words of column names that suggest a few values.
var categoryNames = []string{"status", "state", "kind", "type", "level", "priority", "severity", "role", "tier"}

// AssumeFigures fills in every figure that the model leaves out, each from
// those that it states where they say anything.
func (m *Model) AssumeFigures() {
	for _, q := range m.Queries {
		if q.PerSecond.Assumed {
			q.PerSecond.Value = assumedReads
			if q.Write != nil {
				q.PerSecond.Value = assumedWrites
			}
		}
	}
	order := m.ParentsFirst()
	for _, e := range order {
		m.assumeRows(e)
	}
	for _, e := range order {
		for _, c := range e.Columns {
			c.assumeBytes()
			c.assumeDistinct()
			c.assumeLargest()
		}
	}
	for _, q := range m.Queries {
		q.assumeWidth()
	}
}

// ParentsFirst returns the entities with each after those that it refers to,
// except where references form a cycle.
func (m *Model) ParentsFirst() []*Entity {
	var order []*Entity
	seen := map[*Entity]bool{}
	var visit func(*Entity)
	visit = func(e *Entity) {
		if seen[e] {
			return
		}
		seen[e] = true
		for _, r := range e.References {
			visit(r.Parent)
		}
		order = append(order, e)
	}
	for _, e := range m.Entities {
		visit(e)
	}
	return order
}

// assumeRows takes stated rows with no stated growth as the size to design for.
func (m *Model) assumeRows(e *Entity) {
	if !e.Rows.Assumed {
		return
	}
	if e.RowsPerDay.Assumed {
		e.RowsPerDay.Value = m.impliedGrowth(e)
	}
	rows := e.Kept(assumedAgeDays)
	if rows == 0 {
		rows = m.typicalRows(e)
		if like, times := m.sizedRelative(e); like != nil && rows >= assumedRows && like.Basis()*times > rows {
			rows = like.Basis() * times
			if e.RowsPerDay.Assumed {
				e.RowsPerDay.Value = like.RowsPerDay.Value * times
			}
		}
	}
	for _, c := range e.Columns {
		rows = max(rows, c.Distinct.Value, c.Largest.Value)
	}
	e.Rows.Value = math.Ceil(rows)
}

// impliedGrowth returns the rows a day that the entity's inserts or its shape
// suggest.
func (m *Model) impliedGrowth(e *Entity) float64 {
	var perSecond float64
	for _, q := range m.Queries {
		if q.Write != nil && q.Write.Entity == e && q.Write.Kind == Insert && !q.PerSecond.Assumed {
			perSecond += q.PerSecond.Value
		}
	}
	if perSecond > 0 || !e.isSeries() {
		return perSecond * SecondsPerDay
	}
	series := float64(assumedSeries)
	for _, c := range e.Key {
		if r, _ := c.Reference(); r != nil && !r.Parent.Rows.Assumed {
			series = r.Parent.Basis()
		} else if !c.FollowsTime() && !c.Distinct.Assumed {
			series = c.Distinct.Value
		}
	}
	return series * SecondsPerDay / 60
}

func (m *Model) typicalRows(e *Entity) float64 {
	for _, child := range m.Entities {
		for _, r := range child.References {
			switch {
			case r.Parent != e || len(r.Columns) > 1:
			case !r.Columns[0].Distinct.Assumed:
				return r.Columns[0].Distinct.Value
			case child.isSeries() && child.Rows.Assumed && r.Columns[0].IsKey():
				return assumedSeries
			}
		}
	}
	if slices.ContainsFunc(m.Queries, func(q *Query) bool { return q.Select != nil && q.Select.listsWhole(e) }) {
		return assumedListRows
	}
	rows := float64(assumedRows)
	for _, r := range e.References {
		if lists.Subset(e.Key, r.Columns) && r.Parent != e {
			return max(1, r.Parent.Basis())
		}
		rows = max(rows, min(r.Parent.Basis()*assumedChildren, max(assumedMaxRows, r.Parent.Basis())))
	}
	return rows
}

// sizedRelative returns the entity with a stated size that suggests the most rows
// for e, and how many for each of its own: a parent, a child, or a child's other
// parent. It returns nil if there is none.
func (m *Model) sizedRelative(e *Entity) (like *Entity, times float64) {
	consider := func(other *Entity, n float64) {
		if other != e && other.IsSized() && (like == nil || other.Basis()*n > like.Basis()*times) {
			like, times = other, n
		}
	}
	for _, child := range m.Entities {
		for _, r := range child.References {
			switch {
			case child == e && !lists.Subset(e.Key, r.Columns):
				consider(r.Parent, assumedChildren)
			case r.Parent != e:
			case !r.Columns[0].Distinct.Assumed:
				return nil, 0
			case child.IsSized():
				consider(child, 1.0/assumedSharers)
			default:
				for _, other := range child.References {
					consider(other.Parent, 1)
				}
			}
		}
	}
	return like, times
}

// IsSized reports whether the model gives the entity's rows or its growth.
func (e *Entity) IsSized() bool { return !e.Rows.Assumed || !e.RowsPerDay.Assumed }

func (s *Select) listsWhole(e *Entity) bool {
	return s.Root == e && len(s.Where) == 0 && s.Limit == nil && !s.Aggregates
}

// isSeries reports whether the entity looks like measurements: its key is
// something and a timestamp, and it refers to nothing else.
func (e *Entity) isSeries() bool {
	return len(e.Key) > 1 &&
		slices.ContainsFunc(e.Key, func(c *Column) bool { return c.Type.Kind == types.KindTimestamp || c.PerDay > 0 }) &&
		!slices.ContainsFunc(e.References, func(r *Reference) bool { return !lists.Subset(r.Columns, e.Key) })
}

// Reference returns the narrowest reference that the column is part of, and
// the parent's column that it holds. It returns nils if there is none.
func (c *Column) Reference() (r *Reference, key *Column) {
	for _, other := range c.Entity.References {
		if i := slices.Index(other.Columns, c); i >= 0 && (r == nil || len(other.Columns) < len(r.Columns)) {
			r, key = other, other.Parent.Key[i]
		}
	}
	return r, key
}

// IsUnique reports whether no two rows can share a value of the column.
func (c *Column) IsUnique() bool {
	alone := []*Column{c}
	return slices.Equal(c.Entity.Key, alone) ||
		slices.ContainsFunc(c.Entity.Uniques, func(u *Unique) bool { return slices.Equal(u.Columns, alone) })
}

func (c *Column) assumeBytes() {
	if !c.Bytes.Assumed {
		return
	}
	if _, key := c.Reference(); key != nil && key.Bytes.Value > 0 {
		c.Bytes = key.Bytes
		return
	}
	size, exact := typicalBytes(c.Type)
	c.Bytes = Figure{Value: size, Assumed: !exact}
}

// typicalBytes returns a type's usual size, and whether all values have it.
func typicalBytes(t *types.Type) (size float64, exact bool) {
	if width := t.Width(); width > 0 {
		return float64(width), true
	}
	switch t.Kind {
	case types.KindDecimal, types.KindVarint, types.KindDuration, types.KindInet:
		return 8, false
	case types.KindText, types.KindASCII:
		return assumedTextBytes, false
	case types.KindBlob:
		return 1000, false
	}
	exact = !t.IsCollection()
	for _, part := range t.Elems {
		s, e := typicalBytes(part)
		size, exact = size+s, exact && e
	}
	switch {
	case t.IsCollection():
		size *= assumedElements
	case t.Kind == types.KindVector:
		size *= float64(t.Dimension)
	}
	return size, exact
}

// Elements returns the mean number of elements in a collection: its size over
// that of a typical element.
func (c *Column) Elements() float64 {
	typical, _ := typicalBytes(c.Type)
	return max(1, c.Bytes.Value/typical*assumedElements)
}

func (c *Column) assumeDistinct() {
	if !c.Distinct.Assumed {
		return
	}
	rows := c.Entity.Basis()
	r, key := c.Reference()
	words := strings.Split(c.Name, "_")
	var n float64
	switch kind := c.Type.Kind; {
	case c.IsUnique():
		c.Distinct = Figure{Value: rows}
		return
	case r != nil && r.Parent == c.Entity && len(r.Columns) == 1:
		n = rows / assumedChildren
	case key != nil && key.Distinct.Value > 0:
		n = key.Distinct.Value
	case kind == types.KindBoolean:
		c.Distinct = Figure{Value: 2}
		return
	case kind == types.KindDate:
		n = c.Entity.Days()
	case c.PerDay > 0:
		n = c.PerDay * c.Entity.Days()
	case c.Generated(), kind == types.KindTimestamp, kind == types.KindTimeUUID && !c.leadsKey():
		n = rows
	case !c.Largest.Assumed:
		n = rows / max(1, c.Largest.Value/assumedSkew)
	case kind == types.KindTinyint, slices.Contains(categoryNames, words[len(words)-1]):
		n = assumedCategories
	case kind == types.KindSmallint:
		n = 100
	case c.IsKey() && c.Entity.isSeries():
		n = min(assumedSeries, rows/assumedSharers)
	default:
		n = max(rows/assumedSharers, min(rows, assumedCategories))
	}
	c.Distinct.Value = math.Ceil(max(1, min(n, rows)))
}

// leadsKey reports whether the column comes before others in the key, and so
// presumably names a group of rows.
func (c *Column) leadsKey() bool { return slices.Contains(c.Entity.Key[:len(c.Entity.Key)-1], c) }

// Basis returns the number of rows that the columns' figures describe: today's
// or, for an entity with less than a day's rows so far, its first year's.
func (e *Entity) Basis() float64 {
	if e.Rows.Value < e.RowsPerDay.Value {
		return max(1, e.Rows.Value, e.Kept(assumedAgeDays))
	}
	return max(1, e.Rows.Value)
}

// Kept returns the rows that are left of so many days' growth.
func (e *Entity) Kept(days float64) float64 {
	if e.TTL > 0 {
		days = min(days, float64(e.TTL)/SecondsPerDay)
	}
	return e.RowsPerDay.Value * days
}

// Days returns the stretch of time that the rows of Basis cover.
func (e *Entity) Days() float64 {
	switch {
	case e.RowsPerDay.Value > 0:
		return e.Basis() / e.RowsPerDay.Value
	case e.TTL > 0:
		return float64(e.TTL) / SecondsPerDay
	}
	return 5 * 365
}

func (c *Column) assumeLargest() {
	if !c.Largest.Assumed {
		return
	}
	if c.IsUnique() {
		c.Largest = Figure{Value: 1}
		return
	}
	rows, distinct := c.Entity.Basis(), c.Distinct.Value
	values := rows
	if c.Type.IsCollection() {
		values *= c.Elements()
	}
	skew := min(assumedSkew, math.Sqrt(distinct))
	if c.IsKey() && c.Entity.isSeries() || c.FollowsTime() {
		skew = min(skew, 2) // a clock paces these rows
	}
	mean := values / distinct
	largest := min(mean*skew, rows)
	if r, _ := c.Reference(); r == nil || !c.Distinct.Assumed { // or else some parents may have no rows
		largest = min(largest, values-distinct+1)
	}
	if day := c.dayBeside(); day != nil {
		largest = min(largest, max(mean, day.Distinct.Value, c.Entity.Days()))
	}
	c.Largest.Value = math.Ceil(max(1, largest))
}

// dayBeside returns the date that makes the key together with the column, which
// therefore has at most a row a day for each value. It returns nil if there is none.
func (c *Column) dayBeside() *Column {
	key := c.Entity.Key
	if i := slices.Index(key, c); i >= 0 && len(key) == 2 && key[1-i].Type.Kind == types.KindDate {
		return key[1-i]
	}
	return nil
}

func (q *Query) assumeWidth() {
	if !q.Width.Assumed {
		return
	}
	q.Width = Figure{}
	if q.Select == nil {
		return
	}
	if f, ok := q.Select.Range(); ok && f.Column.FollowsTime() {
		q.Width = Figure{Value: f.Column.DayWidth(), Assumed: true}
	} else if ok {
		q.Width = Figure{Value: math.Ceil(f.Column.Distinct.Value / 10), Assumed: true}
	}
}
