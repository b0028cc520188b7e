package engine

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/read"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// check is one demand on one row: a condition, or else that the row exist or
// not. The first check of a request demands nothing, and names the partition.
type check struct {
	place
	condition *eval.Condition
	values    [][]byte // of the condition's statement
	exists    bool
}

var applied, refused = types.Bool(true), types.Bool(false)

// addChecks notes what a bound statement of a conditional request demands.
func (w *writer) addChecks(t *table, plan *query.Write, first bool) error {
	if err := plan.CheckSingleRow(); err != nil {
		return err
	}
	if len(w.target.Partitions) != 1 {
		return diag.Invalidf("a conditional write must name one partition")
	}
	partition := w.target.Partitions[0].Bytes
	static := place{t, w.keep(partition, rowkey.WholePartition.Lo), len(partition)}
	if first {
		w.checks = append(w.checks, check{place: static})
	} else if !bytes.Equal(static.key, w.checks[0].key) {
		return diag.Invalidf("Batch with conditions cannot span multiple partitions")
	}
	row := static
	if len(w.target.Rows) > 0 {
		row.key = w.keep(partition, w.target.Rows[0].Bytes)
	}
	if plan.Exists || plan.NotExists {
		w.checks = append(w.checks, check{place: row, exists: plan.Exists})
	}
	for _, condition := range plan.Conditions {
		c := check{place: row, condition: condition, values: w.env.Values}
		if condition.Column.Kind == schema.Static {
			c.place = static
		}
		w.checks = append(w.checks, c)
	}
	return nil
}

// conditionalTimestamp dates a statement of a conditional request. Cassandra
// puts the deletion of a range or a partition just before the rest, so that the
// request's own rows survive it.
func conditionalTimestamp(plan *query.Write, timestamp int64) int64 {
	if deletesSlices(plan) || plan.DeletesPartitions() {
		return timestamp - 1
	}
	return timestamp
}

// decide stages the request's changes if its checks hold, and answers with
// [applied] and, if they do not, the rows that were looked at.
func (w *writer) decide(batch *query.Batch, single bool, req *backend.Request, changesErr error) error {
	static, checks := w.checks[0].place, w.checks[1:]
	slices.SortStableFunc(checks, func(a, b check) int { return bytes.Compare(a.key, b.key) })
	if err := w.snapshot(); err != nil {
		return err
	}
	seen := &w.seen
	if err := seen.begin(w.open(static.table, conditionLoader(static.table, batch)), static); err != nil {
		return err
	}
	holds, err := w.evaluate(checks)
	if err != nil {
		return err
	}
	t := static.table
	result := &req.Result
	result.Kind, result.Columns = backend.Rows, t.applied
	if holds {
		if changesErr != nil {
			return changesErr
		}
		// The answer goes first, as its sink may still fail the request.
		if err := send(req, [][]byte{applied}); err != nil {
			return err
		}
		return w.stage(result)
	}
	rows, err := seen.shown(checks[len(checks)-1].suffix()[0] == rowkey.StaticMark)
	if err != nil || len(rows) == 0 {
		return cmp.Or(err, send(req, [][]byte{refused}))
	}
	columns := shownColumns(t.Table, batch, single)
	result.Columns = slices.Clone(t.applied)
	for _, c := range columns {
		result.Columns = append(result.Columns, t.Spec(c))
	}
	for _, row := range rows {
		values := [][]byte{refused}
		for _, c := range columns {
			values = append(values, row[c.Position])
		}
		if err := send(req, values); err != nil {
			return err
		}
	}
	return nil
}

func send(req *backend.Request, values [][]byte) error {
	if req.Sink == nil {
		return nil
	}
	return req.Sink.Row(values)
}

// evaluate runs checks that are sorted by row. It runs them all, since a bad
// value in any of them is an error.
func (w *writer) evaluate(checks []check) (bool, error) {
	all, live := true, false
	for i, c := range checks {
		var err error
		if i > 0 && bytes.Equal(c.key, checks[i-1].key) {
			err = checkMix(checks[i-1], c)
		} else {
			live, err = w.seen.load(c.place)
		}
		holds := live == c.exists
		if c.condition != nil && err == nil {
			w.env.Values = c.values
			holds, err = c.condition.Holds(&w.env, w.seen.row.Values[c.condition.Column.Position])
		}
		if err != nil {
			return false, err
		}
		all = all && holds
	}
	return all, nil
}

func checkMix(earlier, later check) error {
	switch {
	case earlier.condition == nil && later.condition == nil && earlier.exists != later.exists:
		return diag.Invalidf("Cannot mix IF EXISTS and IF NOT EXISTS conditions for the same row")
	case (earlier.condition == nil) == (later.condition == nil):
		return nil
	case later.exists:
		return diag.Invalidf("Cannot mix IF conditions and IF EXISTS for the same row")
	}
	return diag.Invalidf("Cannot mix IF conditions and IF NOT EXISTS for the same row")
}

// conditionLoader sees only the columns that Cassandra reads for a conditional
// request, since that shows in its answer: all regular ones if it writes a row,
// all static ones if it writes one of them, and those that conditions name.
func conditionLoader(t *table, batch *query.Batch) *loader {
	if !t.HasStatics() {
		return t.whole
	}
	seen := map[schema.ColumnKind]bool{}
	var named []*schema.Column
	for _, plan := range batch.Writes {
		seen[schema.Regular] = seen[schema.Regular] || !plan.StaticOnly && !plan.DeletesPartitions()
		seen[schema.Static] = seen[schema.Static] || plan.Conditional() && len(plan.Static) > 0
		for _, condition := range plan.Conditions {
			named = append(named, condition.Column)
		}
	}
	visible := *t.Table
	visible.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c *schema.Column) bool {
		return !seen[c.Kind] && !slices.Contains(named, c)
	})
	return newLoader(&visible, visible.Columns, nil)
}

// shownColumns lists what a refused request shows beside [applied].
func shownColumns(t *schema.Table, batch *query.Batch, single bool) []*schema.Column {
	var columns []*schema.Column
	if !single {
		columns = slices.Concat(t.PartitionKey, t.Clustering)
	}
	for _, plan := range batch.Writes {
		if plan.Exists || plan.NotExists {
			return t.Columns
		}
		for _, condition := range plan.Conditions {
			if !slices.Contains(columns, condition.Column) {
				columns = append(columns, condition.Column)
			}
		}
	}
	return columns
}

// sighting is what a conditional request has seen of its partition.
type sighting struct {
	cursor    *cursor
	static    place
	decoder   rowkey.Decoder
	row       eval.Row // the latest one loaded
	hasStatic bool
	// Copies of the live rows before it, which only a batch has.
	earlier [][][]byte
	hasRow  bool
}

func (s *sighting) begin(c *cursor, static place) (err error) {
	s.cursor, s.static, s.earlier, s.hasStatic, s.hasRow = c, static, nil, false, false
	t := static.table.Table
	read.ResetRow(&s.row, t)
	if _, err = s.decoder.Partition(t, static.key, s.row.Values); err == nil && t.HasStatics() && c.Find(static.key) {
		s.hasStatic, _, err = c.Load(&s.row, true)
	}
	return cmp.Or(err, c.Err())
}

// load reads a row into s.row, and reports whether it is live.
func (s *sighting) load(at place) (bool, error) {
	if at.suffix()[0] == rowkey.StaticMark {
		return s.hasStatic, nil
	}
	if s.hasRow {
		s.earlier = append(s.earlier, backend.CloneRow(s.row.Values))
	}
	if s.hasRow = false; !s.cursor.Find(at.key) {
		s.clearRow()
		return false, s.cursor.Err()
	}
	return s.loadHere(at.suffix())
}

func (s *sighting) loadHere(suffix []byte) (live bool, err error) {
	t := s.static.table
	if s.hasRow, _, err = s.cursor.Load(&s.row, false); !s.hasRow {
		s.clearRow()
	} else if t.keepsClustering {
		err = cmp.Or(err, s.decoder.Clustering(t.Table, suffix, s.row.Values))
	}
	return s.hasRow, err
}

func (s *sighting) clearRow() {
	for _, c := range s.static.table.Columns {
		if c.Kind == schema.Clustering || c.Kind == schema.Regular {
			s.row.Values[c.Position] = nil
		}
	}
}

// shown returns the rows that a refused request shows. Where its checks were all
// on the static row, that is the partition's first row.
func (s *sighting) shown(onlyStatic bool) ([][][]byte, error) {
	if partition := s.static.partition(); onlyStatic {
		keys := rowkey.Range{Lo: slices.Concat(partition, rowkey.AllRows.Lo), Hi: slices.Concat(partition, rowkey.AllRows.Hi)}
		s.cursor.Bound(keys)
		for key := s.cursor.SeekGE(keys.Lo); key != nil; key = s.cursor.Next() {
			if live, err := s.loadHere(key[len(partition):]); err != nil {
				return nil, err
			} else if live {
				break
			}
		}
	}
	if s.hasRow || s.hasStatic && len(s.earlier) == 0 {
		return append(s.earlier, s.row.Values), s.cursor.Err()
	}
	return s.earlier, s.cursor.Err()
}
