// Package query holds Cassandra's rules for which statements a table can
// answer, and turns those that it can into plans.
//
// A table finds rows in one way only: by hashing a whole partition key, then
// walking rows in clustering order. So a WHERE clause falls into three parts:
// the partitions that it names (or a range of tokens), the slices of each that
// a prefix of the clustering columns marks out, and whatever is left, which
// can only be tested row by row. That last part needs an index, or the user's
// consent by ALLOW FILTERING.
//
// Plans are made once, at prepare time. Binding one to a request's values
// yields a Target: ranges of row keys, and the tests.
package query

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Where is an analysed WHERE clause.
type Where struct {
	table                        *schema.Table
	partition, clustering, other restrictions
	token                        *restriction

	// The plan.
	reads          bool         // the clause is a SELECT's
	fetchesStatics bool         // Cassandra would fetch static columns for it
	scans          bool         // partitions come from a range of tokens, not by name
	indexed        bool         // Cassandra would answer through an index
	slicing        restrictions // the leading part of clustering that marks out slices
	filtered       restrictions // what is tested row by row
	exact          bool         // slicing names whole rows
}

// newWhere sorts relations by the part of the key that they restrict.
// mayFilter allows restrictions behind a range of clustering values.
func newWhere(scope *eval.Scope, t *schema.Table, where []syntax.Relation, mayFilter func(*restriction) bool) (*Where, error) {
	w := &Where{table: t}
	for _, rel := range where {
		r, err := relations{scope, t}.restriction(rel)
		if err != nil {
			return nil, err
		}
		if _, onToken := rel.Left.(*syntax.Call); !onToken {
			err = w.add(r, mayFilter(r))
		} else if w.token == nil {
			w.token = r
		} else {
			err = w.addToken(r)
		}
		if err != nil {
			return nil, err
		}
	}
	w.planSlices()
	return w, nil
}

func (w *Where) addToken(r *restriction) error {
	if w.token.kind == between && r.kind == equal {
		return diag.Invalidf(`Columns "%s" cannot be restricted by both an equality and an inequality relation`, names(r.columns)).At(r)
	}
	return w.token.absorb(r)
}

func (w *Where) add(r *restriction, mayFilter bool) error {
	switch r.first().Kind {
	case schema.PartitionKey:
		return w.partition.add(r)
	case schema.Clustering:
		return w.addClustering(r, mayFilter)
	}
	return w.other.add(r)
}

func (w *Where) addClustering(r *restriction, mayFilter bool) error {
	var last *restriction
	if len(w.clustering) > 0 {
		last = w.clustering[len(w.clustering)-1]
	}
	if err := w.clustering.add(r); err != nil || last == nil || mayFilter {
		return err
	}
	const problem = "%s column \"%s\" cannot be restricted (preceding column \"%s\" is restricted by a non-EQ relation)"
	switch at, lastAt := r.first().Position, last.first().Position; {
	case last.kind == between && at > lastAt:
		return diag.Invalidf(problem, "Clustering", r.first().Name, last.first().Name).At(r).Hintf("%s", w.rangeAdvice())
	case r.kind == between && at < lastAt:
		next := w.clustering[slices.IndexFunc(w.clustering, func(o *restriction) bool { return o.first().Position > at })]
		return diag.Invalidf(problem, "PRIMARY KEY", next.first().Name, r.first().Name).At(next).Hintf("%s", w.rangeAdvice())
	}
	return nil
}

func (w *Where) rangeAdvice() string {
	return sortOrder(w.table) + "\nOnly the last restricted column can take a range."
}

// planSlices finds the clustering restrictions that leave no gap from the first
// column on, and end at a range if there is one.
func (w *Where) planSlices() {
	next, n := len(w.table.PartitionKey), 0
	for _, r := range w.clustering {
		if r.kind == holds || r.first().Position != next {
			break
		}
		n++
		if r.kind == between {
			break
		}
		next += len(r.columns)
	}
	w.slicing = w.clustering[:n]
	w.exact = next == len(w.table.PartitionKey)+len(w.table.Clustering)
}

// partitionNeedsFilter reports restrictions on the partition key that do not
// name whole keys.
func (w *Where) partitionNeedsFilter() bool {
	return len(w.partition) > 0 &&
		(len(w.partition) < len(w.table.PartitionKey) || w.partition.find(between, holds) != nil)
}

func (w *Where) clusteringNeedsFilter() bool { return len(w.slicing) < len(w.clustering) }

// gapError refuses a restriction on a clustering column behind an open one.
func (w *Where) gapError() error {
	open := w.clustering.missing(w.table.Clustering)
	for _, r := range w.clustering {
		if len(open) > 0 && r.first().Position > open[0].Position {
			return diag.Invalidf("PRIMARY KEY column \"%s\" cannot be restricted as preceding column \"%s\" is not restricted",
				r.first().Name, open[0].Name).At(r).
				Hintf("%s\nRestrict %s too, or declare the query and let Partita design a table for it.", sortOrder(w.table), open[0].Name)
		}
	}
	return nil
}

// isEqual reports whether the clause holds a key column to one value.
func (w *Where) isEqual(c *schema.Column) bool {
	r := w.partition.on(c)
	if r == nil {
		r = w.clustering.on(c)
	}
	return r != nil && r.kind == equal
}

// Scans reports whether the statement reads a range of partitions, as opposed
// to those that it names.
func (w *Where) Scans() bool { return w.scans }

// Exact reports whether the clause names whole rows of each partition.
func (w *Where) Exact() bool { return w.exact }

// ListsPartitions reports whether IN names the partitions.
func (w *Where) ListsPartitions() bool { return !w.scans && w.partition.find(oneOf) != nil }

// KeyMarkers returns, for each partition key column, the index of the last
// marker that the clauses compare it with. It returns nil unless every column
// has one and all the clauses are on one table. Drivers route by these.
func KeyMarkers(clauses ...*Where) []int {
	if len(clauses) == 0 {
		return nil
	}
	markers := slices.Repeat([]int{-1}, len(clauses[0].table.PartitionKey))
	for _, w := range clauses {
		if w.table != clauses[0].table {
			return nil
		}
		for _, r := range w.partition {
			operands := slices.Clip(r.choices)
			for _, b := range r.bounds() {
				operands = append(operands, b.operand)
			}
			for _, o := range operands {
				if i, ok := eval.MarkerIndex(o.parts[0]); ok {
					markers[r.first().Position] = max(markers[r.first().Position], i)
				}
			}
		}
	}
	if slices.Contains(markers, -1) {
		return nil
	}
	return markers
}
