package read

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
)

// Cassandra's default guardrails, on the tombstones met for one page.
const (
	tombstonesWarn = 1_000
	tombstonesFail = 100_000
)

// These unwind the walk; neither leaves the package.
var (
	errPartitionDone = errors.New("partition done")
	errDone          = errors.New("read done")
)

// Reader runs SELECTs one at a time, reusing its buffers.
type Reader struct {
	// Unguarded lifts the limits on tombstones.
	Unguarded bool

	ctx     context.Context
	stmt    *Statement
	cursor  Cursor
	env     *eval.Env
	target  query.Target
	index   []query.Test // the tests whose index finds the rows, if any
	out     output
	row     eval.Row
	decoder rowkey.Decoder

	visited, tombstones int

	// The partition being read.
	partition []byte
	after     []byte // the suffix up to which earlier pages have read it
	hasStatic bool
	hasRows   bool

	at          []byte // the cursor's key, in a forward walk
	seekKey, hi []byte
}

// Run answers a request for stmt from the cursor, and sets its Result.
func (r *Reader) Run(ctx context.Context, stmt *Statement, cursor Cursor, env *eval.Env, req *backend.Request) error {
	if req.Consistency == backend.Any {
		return diag.Invalidf("ANY ConsistencyLevel is only supported for writes")
	}
	plan := stmt.plan
	r.ctx, r.stmt, r.cursor, r.env = ctx, stmt, cursor, env
	r.visited, r.tombstones, r.partition = 0, 0, r.partition[:0]
	if err := plan.Where.Bind(env, &r.target); err != nil {
		return err
	}
	r.index = chooseIndex(r.target.Tests)
	ResetRow(&r.row, plan.Table)
	req.Result.Kind, req.Result.Columns = backend.Rows, plan.Selection.Columns
	if err := r.out.begin(stmt, env, req, r.target.Idle); err != nil {
		return err
	}
	if r.out.serialOverSeveral(&r.target) {
		return diag.Invalidf("SERIAL/LOCAL_SERIAL consistency may only be requested for one partition at a time").
			Hintf("Read each partition with a query of its own.")
	}
	err := r.walk()
	if err == nil || errors.Is(err, errDone) {
		err = cursor.Err()
	}
	if err == nil {
		err = r.out.end()
	}
	if r.tombstones > tombstonesWarn && !r.Unguarded {
		req.Result.Warnings = append(req.Result.Warnings, fmt.Sprintf(
			"Read %d live rows and %d tombstone cells for query on %s.%s (see tombstone_warn_threshold)",
			r.out.accepted, r.tombstones, plan.Table.Keyspace, plan.Table.Name))
	}
	return err
}

// ResetRow makes row a row of t with every column null.
func ResetRow(row *eval.Row, t *schema.Table) {
	n := len(t.Columns)
	row.Values = slices.Grow(row.Values[:0], n)[:n]
	row.Stamps = slices.Grow(row.Stamps[:0], n)[:n]
	clearColumns(row, t.Columns)
}

func clearColumns(row *eval.Row, columns []*schema.Column, kinds ...schema.ColumnKind) {
	for _, c := range columns {
		if len(kinds) == 0 || slices.Contains(kinds, c.Kind) {
			row.Values[c.Position], row.Stamps[c.Position] = nil, row.Stamps[c.Position][:0]
		}
	}
}

// chooseIndex returns an indexed test for one value or, failing that, the one or
// two bounds of an indexed range.
func chooseIndex(tests []query.Test) (best []query.Test) {
	for i, test := range tests {
		switch {
		case test.Index == nil:
		case !test.Op.IsRange():
			return tests[i : i+1]
		case best == nil:
			best = tests[i : i+1]
		case i > 0 && tests[i-1].Index == test.Index:
			best = tests[i-1 : i+1]
		}
	}
	return best
}

func (r *Reader) selectsNothing() bool {
	return len(r.target.Slices) == 0 || !r.stmt.plan.Where.Scans() && len(r.target.Partitions) == 0
}

func (r *Reader) walk() error {
	resume := r.out.resume.partition
	switch {
	case r.selectsNothing():
		return nil
	case r.stmt.plan.Where.Scans():
		keys := r.target.Tokens.Intersect(rowkey.Range{Lo: resume, Hi: rowkey.WholeTable.Hi})
		if keys.Empty() {
			return nil
		}
		if used, err := r.byIndex(keys); used {
			return err
		}
		return r.scan(keys)
	}
	partitions := r.target.Partitions
	if resume != nil {
		i := slices.IndexFunc(partitions, func(p query.Key) bool { return bytes.Equal(p.Bytes, resume) })
		if i < 0 {
			// Not a Protocol error, on which drivers close the connection.
			return diag.Invalidf("Invalid value for the paging state: it is for a partition that this query does not read")
		}
		partitions = partitions[i:]
	}
	for _, p := range partitions {
		r.partition = append(r.partition[:0], p.Bytes...)
		copy(r.row.Values, p.Values)
		if err := r.named(); err != nil {
			return err
		}
	}
	return nil
}

// moveTo makes the partition of a key the one being read.
func (r *Reader) moveTo(key []byte) error {
	n, err := r.decoder.Partition(r.stmt.plan.Table, key, r.row.Values)
	r.partition = append(r.partition[:0], key[:n]...)
	return err
}

// key returns the whole key for a suffix, good until the next call.
func (r *Reader) key(suffix ...byte) []byte {
	r.seekKey = append(append(r.seekKey[:0], r.partition...), suffix...)
	return r.seekKey
}

// enter starts on the partition, with the cursor on its static row if it has
// one. It returns errPartitionDone if none of its rows can be wanted.
func (r *Reader) enter(onStatic bool) (err error) {
	t := r.stmt.plan.Table
	r.after, r.hasStatic = r.out.enter(r.partition), false
	r.hasRows = r.after != nil
	if r.hasRows && (r.after[0] == rowkey.StaticMark || r.stmt.plan.Distinct) || r.out.partitionFull() {
		return errPartitionDone
	}
	if onStatic {
		if r.hasStatic, err = r.load(true); err != nil {
			return err
		}
	} else if r.stmt.readsStatics {
		clearColumns(&r.row, t.Columns, schema.Static)
	}
	if !r.passes(true) {
		return errPartitionDone
	}
	return nil
}

// leave ends a partition whose walk returned err.
func (r *Reader) leave(err error) error {
	if plan := r.stmt.plan; err == nil && r.hasStatic && !r.hasRows && plan.StaticRows {
		clearColumns(&r.row, plan.Table.Columns, schema.Clustering, schema.Regular)
		err = r.out.accept(&r.row, r.partition, rowkey.WholePartition.Lo)
	}
	if err == errPartitionDone { //nolint:errorlint // never wrapped, and on the hot path
		return nil
	}
	return err
}

// visit reads the row under the cursor.
func (r *Reader) visit(suffix []byte) error {
	live, err := r.load(false)
	if !live || err != nil {
		return err
	}
	r.hasRows = true
	if r.stmt.decodesClustering {
		if err := r.decoder.Clustering(r.stmt.plan.Table, suffix, r.row.Values); err != nil {
			return err
		}
	}
	if !r.passes(false) {
		return nil
	}
	// Cassandra aggregates a page at a time, and counts tombstones by the page.
	if r.out.aggregating && r.out.accepted%cmp.Or(r.out.pageSize, aggregationPage) == 0 && r.out.accepted > 0 {
		r.tombstones = min(r.tombstones, tombstonesWarn)
	}
	return r.out.accept(&r.row, r.partition, suffix)
}

const aggregationPage = 10_000

func (r *Reader) load(static bool) (bool, error) {
	live, tombstones, err := r.cursor.Load(&r.row, static)
	if r.tombstones += tombstones; r.tombstones > tombstonesFail && !r.Unguarded {
		t := r.stmt.plan.Table
		return false, diag.Errorf(diag.ReadFailure, "READ_TOO_MANY_TOMBSTONES: this read of %s.%s met more than %d tombstones", t.Keyspace, t.Name, tombstonesFail).
			Hintf("Deleted rows, nulls and expired cells are read until gc_grace_seconds have passed. Restrict the read to where live rows are.")
	}
	if r.visited++; r.visited%64 == 0 && err == nil {
		err = r.ctx.Err()
	}
	return live, err
}

// passes applies the tests on the partition, or those on the row.
func (r *Reader) passes(onPartition bool) bool {
	for i := range r.target.Tests {
		if test := &r.target.Tests[i]; test.OnPartition() == onPartition && !test.Passes(r.row.Values[test.Column.Position]) {
			return false
		}
	}
	return true
}
