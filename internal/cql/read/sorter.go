package read

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/types"
)

// maxNearest is Cassandra's greatest LIMIT for ANN.
const maxNearest = 1000

// sorter holds result rows whose order is not that of their keys: those of
// several partitions under ORDER BY, and the nearest vectors. It keeps at most
// twice the statement's limit.
type sorter struct {
	active bool
	plan   *query.Select
	vector []byte // of ANN
	limit  int
	key    []byte // of the row that comes next
	rows   []sortedRow
	held   int // about the bytes of rows
}

type sortedRow struct {
	key    []byte
	values [][]byte
}

func (s *sorter) begin(o *output, empty bool) error {
	plan := o.stmt.plan
	s.plan, s.limit, s.rows, s.held = plan, o.remaining, nil, 0
	s.active = plan.Nearest != nil || len(plan.Order) > 0 && plan.Where.ListsPartitions()
	switch {
	case plan.Nearest != nil:
		return s.beginNearest(o, empty)
	case s.active && o.pageSize > 0 && (!empty || o.aggregating):
		return diag.Invalidf("Cannot page queries with both ORDER BY and a IN restriction on the partition key").
			Hintf("Turn paging off for this query, or sort in the client.")
	case s.active && !o.aggregating:
		o.perPartition = min(o.perPartition, s.limit)
	}
	return nil
}

func (s *sorter) beginNearest(o *output, empty bool) (err error) {
	if s.vector, err = s.plan.Nearest.Vector.Eval(o.env); err != nil {
		return err
	}
	switch level := o.req.Consistency; {
	case o.aggregating:
		return diag.Invalidf("Top-K queries can not be run with aggregation")
	case level == backend.Serial || level == backend.LocalSerial:
		return diag.Invalidf("Top-K queries can only be run with consistency level ONE/LOCAL_ONE, not a serial one")
	case s.limit == query.NoLimit:
		return diag.Invalidf("Top-K queries must have a limit specified").Hintf("Add a LIMIT of at most %d.", maxNearest)
	case o.perPartition != query.NoLimit:
		return diag.Invalidf("Top-K queries do not support per-partition limits")
	case s.limit > maxNearest && !empty:
		return diag.Invalidf("Use of ANN OF in an ORDER BY clause requires a LIMIT that is not greater than %d. LIMIT was %d", maxNearest, s.limit)
	case types.IsUnset(s.vector):
		return diag.Invalidf("Unsupported unset value for column %s", s.plan.Nearest.Column.Name)
	case len(s.vector) == 0:
		return diag.Invalidf("Unsupported null value for column %s", s.plan.Nearest.Column.Name)
	case o.pageSize > 0 && o.pageSize < s.limit:
		o.warn(fmt.Sprintf("Top-K queries do not support paging and the page size is set to %d, so all %d rows come in one page", o.pageSize, s.limit))
	}
	return query.CheckVector(s.plan.Nearest.Similarity, s.vector)
}

// rank finds the place of the result row that row will give. A row without a
// vector has none.
func (s *sorter) rank(row *eval.Row) (bool, error) {
	s.key = nil
	if nearest := s.plan.Nearest; nearest != nil {
		v := row.Values[nearest.Column.Position]
		if len(v) == 0 {
			return false, nil
		}
		score, err := eval.Similarity(nearest.Similarity, v, s.vector)
		if err != nil { // a vector without direction is near to nothing
			return false, nil //nolint:nilerr
		}
		s.key = types.Float.AppendKey(nil, types.Float32(score))
		rowkey.Invert(s.key)
		return true, nil
	}
	for _, c := range s.plan.Order {
		s.key = rowkey.AppendValue(s.key, c, row.Values[c.Position])
	}
	if row.Values[s.plan.Order[0].Position] == nil { // a static row comes first in clustering order
		s.key = []byte{0}
	} else {
		s.key = slices.Insert(s.key, 0, 1)
	}
	if s.plan.Reversed {
		rowkey.Invert(s.key)
	}
	return true, nil
}

// size counts the slices that hold the row too.
func (r sortedRow) size() int {
	const sliceSize = 24
	size := len(r.key) + sliceSize*(2+len(r.values))
	for _, v := range r.values {
		size += len(v)
	}
	return size
}

func (s *sorter) add(values [][]byte) error {
	size := sortedRow{s.key, values}.size()
	if s.held+size > backend.MaxResult && len(s.rows) > s.limit {
		s.trim()
	}
	if s.held += size; s.held > backend.MaxResult {
		s.rows = nil
		return backend.ErrResultTooLarge()
	}
	if s.rows = append(s.rows, sortedRow{s.key, backend.CloneRow(values)}); len(s.rows)/2 > s.limit {
		s.trim()
	}
	return nil
}

func (s *sorter) trim() {
	slices.SortStableFunc(s.rows, func(a, b sortedRow) int { return bytes.Compare(a.key, b.key) })
	kept := min(len(s.rows), s.limit)
	for _, row := range s.rows[kept:] {
		s.held -= row.size()
	}
	s.rows = slices.Delete(s.rows, kept, len(s.rows))
}

func (s *sorter) flush(o *output) error {
	s.trim()
	rows := s.rows
	s.rows = nil
	for _, row := range rows {
		if err := o.send(row.values); err != nil {
			return err
		}
	}
	return nil
}
