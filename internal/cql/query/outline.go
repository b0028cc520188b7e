package query

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Outline says how a SELECT's WHERE clause applies each column that does not name
// its partitions.
type Outline struct {
	ByToken                   bool
	Sliced, Indexed, Filtered []*schema.Column
}

// Outline returns the clause's outline.
func (w *Where) Outline() Outline {
	o := Outline{ByToken: w.token != nil}
	for _, r := range w.slicing {
		o.Sliced = append(o.Sliced, r.columns...)
	}
	for _, r := range w.filtered {
		if w.indexed && slices.ContainsFunc(r.operators(), func(op syntax.Operator) bool { return indexFor(w.table, r.first(), op) != nil }) {
			o.Indexed = append(o.Indexed, r.columns...)
		} else {
			o.Filtered = append(o.Filtered, r.columns...)
		}
	}
	return o
}
