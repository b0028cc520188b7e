package model

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

const (
	// MaxHashBuckets bounds the partitions that a pin spreads one value over, since
	// every read of that value asks them all.
	MaxHashBuckets = 1024
	// maxFigure keeps products of figures finite.
	maxFigure = 1e18
)

var (
	entityOptionNames = []string{"rows", "rows_per_day", "append_only"}
	queryOptionNames  = []string{"per_second", "span", "layout", "bucket"}

	unstated = Figure{Assumed: true}
)

// word returns a constant's text in lower case, or "" for anything else.
func word(x syntax.Expr) string {
	if l, ok := x.(*syntax.Literal); ok {
		return strings.ToLower(l.Text)
	}
	return ""
}

// figure reads a number that is at least least.
func (p *problems) figure(name string, x syntax.Expr, least float64) Figure {
	v, err := strconv.ParseFloat(word(x), 64)
	if err != nil || math.IsNaN(v) || v < least || v > maxFigure {
		p.refuse(x, "%s must be a number from %g to 1e18", name, least).
			advise("Write it in plain digits. A rough figure will do, or leave it out and Partita assumes one.")
		return unstated
	}
	return Figure{Value: v}
}

func (c *compiler) entityOptions(e *Entity, options []syntax.Property) {
	for _, o := range options {
		switch name := o.Name.Name; name {
		case "rows":
			e.Rows = c.figure(name, o.Value, 0)
		case "rows_per_day":
			e.RowsPerDay = c.figure(name, o.Value, 0)
		case "append_only":
			e.AppendOnly = word(o.Value) == "true"
			if !e.AppendOnly && word(o.Value) != "false" {
				c.refuse(o.Value, "append_only must be true or false").advise("With true, the entity refuses UPDATE.")
			}
		case "id":
			c.refuse(o.Name, "an entity cannot have a table id").advise("It may become several tables, each with its own.")
		default:
			e.Options = append(e.Options, o)
		}
	}
}

// adviseEntityOption improves the refusal of a table option that looks like a
// mistake for one of the model's own.
func adviseEntityOption(e *diag.Error, o syntax.Property) *diag.Error {
	if near := diag.Suggest(o.Name.Name, entityOptionNames); near != "" {
		return e.Hintf("Did you mean %s?", near)
	}
	if slices.Contains(queryOptionNames, o.Name.Name) {
		return e.Hintf("%s is an option of CREATE QUERY.", o.Name.Name)
	}
	if e.Code == diag.Syntax && e.Hint == "" { // as Cassandra refuses an option that it does not know
		return e.Hintf("An entity takes %s and Cassandra's table options.", strings.Join(entityOptionNames, ", "))
	}
	return e
}

func (c *compiler) columnFigures(column *Column, d syntax.EntityColumn) {
	read := func(name string, l *syntax.Literal, least float64) Figure {
		if l == nil {
			return unstated
		}
		return c.figure(name, l, least)
	}
	column.Bytes = read("BYTES", d.Bytes, 0)
	column.Distinct = read("DISTINCT", d.Distinct, 1)
	column.Largest = read("LARGEST", d.Largest, 1)
	column.PerDay = read("PER_DAY", d.PerDay, 1).Value
	if d.PerDay != nil && column.Type != nil && !column.CanCountTime() {
		c.refuse(d.PerDay, "PER_DAY is for an int or bigint that grows with time, and %s is %s", column.Name, column.Type).advise("Remove it.")
	}
}

func (c *compiler) queryOptions(q *Query, options []syntax.Property) {
	for _, o := range options {
		name := o.Name.Name
		switch {
		case !slices.Contains(queryOptionNames, name):
			suggest(c.refuse(o.Name, "a query has no option %s", name), name, "options", queryOptionNames)
		case name == "per_second":
			q.PerSecond = c.figure(name, o.Value, 0)
		case q.Write != nil || q.Plain != nil:
			c.refuse(o.Name, "%s applies only to a SELECT on entities", name).advise("Remove it.")
		case name == "span":
			c.spanOption(q, o)
		case name == "layout":
			c.layoutPin(q, o)
		default:
			c.bucketPin(q, o)
		}
	}
}

func (c *compiler) spanOption(q *Query, o syntax.Property) {
	if q.Select == nil {
		return
	}
	field, ok := q.Select.Range()
	switch {
	case !ok:
		c.refuse(o.Name, "span is the usual width of a range, and this query has none").
			advise("Remove it, or compare a column with < or >.")
	case !field.Column.IsTime():
		q.Width = c.figure("the span of "+field.Column.Name, o.Value, 0)
	default:
		width := durationSeconds(o.Value)
		if width <= 0 {
			c.refuse(o.Value, "the span of %s must be a length of time", field.Column.Name).
				advise("Write it with a unit, such as span = 90m, 7d or 3mo.")
			return
		}
		q.Width = Figure{Value: width}
	}
}

// durationSeconds returns the mean length of a duration, or 0 for anything else.
func durationSeconds(x syntax.Expr) float64 {
	l, ok := x.(*syntax.Literal)
	if !ok {
		return 0
	}
	v, err := types.Duration.Parse(l.Text)
	if err != nil || len(v) == 0 {
		return 0
	}
	d := types.AsInterval(v)
	return (float64(d.Months)*365.25/12+float64(d.Days))*SecondsPerDay + time.Duration(d.Nanos).Seconds()
}

func (c *compiler) layoutPin(q *Query, o syntax.Property) {
	q.Pins.Layout = LayoutPin(word(o.Value))
	if q.Pins.Layout != PinCopy && q.Pins.Layout != PinLookup {
		c.refuse(o.Value, "layout must be 'copy' or 'lookup'").
			advise("A copy holds every column that the query reads; a lookup holds keys and fetches the rest.")
	}
	if q.Pins.Layout == PinCopy && q.Select != nil && slices.ContainsFunc(q.Select.Joins, Path.Cyclic) {
		c.refuse(o.Value, "this join closes a cycle of references, so it cannot be copied").
			advise("Each change could set off another without end. Remove the pin, and the join is looked up.")
	}
}

func (c *compiler) bucketPin(q *Query, o syntax.Property) {
	if n, err := strconv.Atoi(word(o.Value)); err == nil && n >= 1 && n <= MaxHashBuckets {
		q.Pins.Hash = n
		return
	}
	q.Pins.Period = Period(word(o.Value))
	if !slices.Contains(Periods, q.Pins.Period) {
		c.refuse(o.Value, "bucket must be 'hour', 'day', 'week', 'month', 'year' or a number from 1 to %d", MaxHashBuckets).
			advise("A period cuts partitions by time; a number spreads each over that many hash buckets.")
		return
	}
	if q.Select == nil {
		return
	}
	if _, ok := q.Select.Timeline(); !ok {
		c.refuse(o.Value, "a time bucket needs the query to sort first by, or take a range of, a timestamp, date or timeuuid").
			advise("Add that, state the PER_DAY of a number that grows with time, or pin a number of hash buckets, such as bucket = 8.")
	}
}
