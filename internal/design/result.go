package design

import (
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// Result is a design, with the estimates and reasons behind it. All estimates
// are for the end of the horizon. A cost is in microseconds of a cluster's CPU
// time, and every reason is a whole sentence.
type Result struct {
	Model   *model.Model
	Layout  *layout.Layout
	Tables  []*Table // beside Layout.Tables
	Queries []*Query // beside Model.Queries
	// Undeclared are the writes that the designer assumed because the model names
	// none like them.
	Undeclared  []*Write
	Assumptions []Assumption
	Warnings    []*diag.Error // each with a span in the model's text, and a hint
	// Cost is that of one second of the whole workload, with the charges for
	// tables and storage.
	Cost     float64
	Requests float64 // that the whole workload sends in a second
	// Proven is set when the search ruled out every other candidate, and not only
	// those near this one.
	Proven bool
}

// Size is the size of a partition.
type Size struct{ Rows, Cells, Bytes float64 }

// Limits is the largest partition that the designer allows.
var Limits = Size{Rows: 100_000, Cells: 100_000, Bytes: 100e6}

// Exceeds reports whether s passes the limit in any measure.
func (s Size) Exceeds(limit Size) bool {
	return s.Rows > limit.Rows || s.Cells > limit.Cells || s.Bytes > limit.Bytes
}

// HorizonYears is how far ahead partitions are sized, unless rows expire sooner.
const HorizonYears = 5

// Table is a table of the layout, with its estimated size. The journal's sizes
// are zero, because it holds only the writes that are under way.
type Table struct {
	*layout.Table
	Mean, Largest Size
	Partitions    float64
	Rows, Bytes   float64        // of the whole table, on one replica
	Queries       []*model.Query // the SELECTs that read it
	Why           string         // why it has its buckets; empty without any
}

// Query is what one call of a named statement does.
type Query struct {
	*model.Query
	// Tables are the names of the tables that it reads or writes. For a SELECT the
	// directories are left out, and for a write all support tables.
	Tables   []string
	Requests float64 // the mean sent to a cluster, with every step and touch
	Cost     float64 // 0 on a plain table

	// A statement on entities has one of these.
	Reading *Read
	Writing *Write
}

// Read is how a SELECT is answered.
type Read struct {
	Plan       *layout.Plan
	Partitions float64     // read by a mean call
	Rows       float64     // read by a mean call, filtered and fetched ones included
	Returned   float64     // rows of a mean answer
	Rejected   []Rejection // the nearest first, and those ruled out last
}

// Rejection is another way to answer a query, and why it was not taken.
type Rejection struct {
	What string // a noun phrase, such as "a lookup table keyed by (email)"
	Why  string
}

// Write is how a write is committed on a cluster.
type Write struct {
	Entity    *model.Entity
	Kind      model.WriteKind
	PerSecond float64
	Path      layout.WritePath
	Why       string // why that path
	Steps     []Step // their requests sum to Requests
	// Tables are the data tables that it writes: its entity's, then those of the
	// descendants that it touches.
	Tables []Written
	// MeanFanOut and LargestFanOut count the rows of other entities that one call
	// rewrites, because they copy what it changes.
	MeanFanOut, LargestFanOut float64
	Requests, Cost            float64
}

// Written is a table that a write reaches.
type Written struct {
	Table *layout.Table
	Rows  float64 // written or deleted by a mean call
}

// Step is one part of a write.
type Step struct {
	What     string // in the imperative, such as "read the source row"
	Requests float64
}

// Assumption is a figure that the design rests on and the model does not give.
type Assumption struct {
	diag.Span        // where to state it
	Subject   string // an entity, entity.column or query
	Figure    string // as the model language spells it, such as rows or LARGEST
	Value     string
}
