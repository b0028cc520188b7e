// Package sample takes an entity's figures from a file of its rows.
//
// The file is the whole entity unless the model states more rows than it has.
// It is then taken as a random sample of those, and the figures are scaled up.
// docs/report.md gives the rules.
package sample

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// mostFaults is how many bad rows are reported before a file is given up.
const mostFaults = 10

// Sample is what has been counted in a file.
type Sample struct {
	// Remarks are sentences on how the file was read, such as what was ignored.
	Remarks []string

	entity  *model.Entity
	file    string
	rows    float64
	columns []*column // beside the entity's
	notes   []string
}

// column is what has been counted of one column.
type column struct {
	*model.Column
	present, bytes float64 // of the values that are not null
	values         tally   // of a collection, its elements
	times          timeline
	parts          [][]byte
}

// Read counts the rows of a CSV or JSON Lines file, in memory that does not grow
// with them.
func Read(ctx context.Context, e *model.Entity, name string, in io.Reader, o bulk.Options) (*Sample, error) {
	s := &Sample{entity: e, file: name}
	var columns []bulk.Column
	var declared, selected []string
	for i, c := range e.Columns {
		s.columns, columns = append(s.columns, &column{Column: c}), append(columns, bulk.Column{Name: c.Name, Type: c.Type})
		declared, selected = append(declared, c.Name), append(selected, e.Table.Columns[i].Name)
	}
	o.Orders = [][]string{declared, selected}
	r, err := bulk.NewReader(name, in, columns, o)
	if err != nil {
		return nil, err
	}
	var faults []error
	for len(faults) < mostFaults && ctx.Err() == nil {
		err := s.readRow(r)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			faults = append(faults, err)
			if fault, ok := errors.AsType[*bulk.Error](err); !ok || fault.Fatal {
				break
			}
		}
	}
	if err := errors.Join(append(faults, ctx.Err())...); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.columns, func(c *column) bool { return c.present > 0 }) {
		return nil, fmt.Errorf("%s has no rows with a value for any of the columns of %s: %s", name, e.Name, prose.List(declared))
	}
	s.Remarks = r.Notes()
	return s, nil
}

func (s *Sample) readRow(r *bulk.Reader) error {
	values, err := r.Next()
	if err != nil {
		return err
	}
	for _, c := range s.entity.Key {
		if values[c.Index] == nil && c.Default == nil {
			return r.Refuse(c.Name, "the value is missing, and the column is part of the key", "Fill it in, or remove a line that holds units or notes.")
		}
	}
	s.rows++
	for i, v := range values {
		if v != nil && !types.IsUnset(v) {
			s.columns[i].add(v)
		}
	}
	return nil
}

func (c *column) add(v []byte) {
	c.present++
	if c.IsTime() {
		c.times.add(c.Type.Millis(v))
	}
	if !c.Type.IsCollection() {
		c.bytes += float64(len(v))
		c.values.add(v)
		return
	}
	c.parts, _ = c.Type.Split(c.parts[:0], v) // the reader has built it
	for i, part := range c.parts {
		if c.bytes += float64(len(part)); c.Type.Kind != types.KindMap || i%2 == 1 {
			c.values.add(part)
		}
	}
}

// Apply gives a model that has been declared, and has not yet assumed its figures,
// those of the samples. It returns a paragraph on each.
func Apply(samples []*Sample) []string {
	for _, s := range samples {
		s.applyRows()
	}
	var notes []string
	for _, s := range samples { // now that every parent's rows are known
		notes = append(notes, s.applyColumns())
	}
	return notes
}

func sampled(v float64) model.Figure { return model.Figure{Value: v, Sampled: true} }

func (s *Sample) applyRows() {
	e := s.entity
	if e.Rows.Assumed || e.Rows.Value < s.rows {
		e.Rows = sampled(s.rows)
	}
	if clock := s.clock(); clock != nil && e.RowsPerDay.Assumed {
		e.RowsPerDay = sampled(e.Rows.Value / clock.days())
		s.notes = append(s.notes, fmt.Sprintf("Its %s spans %s, which gives the growth.", clock.Name, prose.Count(clock.days(), "day")))
	}
}

func (s *Sample) applyColumns() string {
	e := s.entity
	lead := fmt.Sprintf("The %s of %s are taken to be all of %s; if there are more, state rows.", prose.Count(s.rows, "row"), s.file, e.Name)
	if e.Basis() > s.rows {
		lead = fmt.Sprintf("The %s of %s are taken as a random sample of the %s of %s.", prose.Count(s.rows, "row"), s.file, prose.Number(e.Basis()), e.Name)
	}
	var absent []string
	for _, c := range s.columns {
		if c.present == 0 {
			absent = append(absent, c.Name)
			continue
		}
		if c.Type.Width() == 0 {
			s.raise(c, "BYTES", &c.Bytes, c.bytes/c.present)
		}
		// Part of a stretch of time says nothing of how the whole is spread.
		partial := c.IsTime() && e.Basis() > s.rows && e.RowsPerDay.Value > 0 && c.days() < e.Days()/2
		if !c.IsUnique() && !partial && c.values.total > 0 {
			s.applySpread(c)
		}
	}
	if len(absent) > 0 {
		s.notes = append(s.notes, "It has no values for "+prose.List(absent)+".")
	}
	return strings.Join(append([]string{lead}, s.notes...), " ")
}

func (s *Sample) applySpread(c *column) {
	share := s.rows / s.entity.Basis()
	spread := c.values.spread()
	distinct := spread.distinctAmong(share)
	if r, _ := c.Reference(); r != nil && !r.Parent.Rows.Assumed {
		distinct = max(spread.distinct, min(distinct, r.Parent.Basis()))
	} else if r != nil && share < 1 && spread.largest == 1 {
		return // too few rows to meet any parent twice
	}
	distinct = math.Round(distinct)
	if c.Distinct.Assumed {
		c.Distinct = sampled(distinct)
	} else if max(distinct/c.Distinct.Value, c.Distinct.Value/distinct) > 2 {
		s.notes = append(s.notes, fmt.Sprintf("It suggests DISTINCT %s for %s, but the stated %s stands.",
			prose.Number(distinct), c.Name, prose.Number(c.Distinct.Value)))
	}
	if share == 1 || spread.showsLargest(distinct) {
		s.raise(c, "LARGEST", &c.Largest, math.Round(min(spread.largest/share, s.entity.Basis())))
	}
}

// raise sets a figure that the model leaves out, or that it understates: a design
// must hold the rows that there are.
func (s *Sample) raise(c *column, name string, figure *model.Figure, value float64) {
	if !figure.Assumed {
		if value <= figure.Value {
			return
		}
		s.notes = append(s.notes, fmt.Sprintf("It raises the stated %s %s of %s.", name, prose.Number(figure.Value), c.Name))
	}
	*figure = sampled(value)
}
