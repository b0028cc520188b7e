package transfer

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Rows of a plain table go to a cluster in unlogged batches, since a request costs
// both sides more than a row does. These sizes stay below Cassandra's warnings.
const (
	batchRows  = 10
	batchBytes = 4 << 10
	retries    = 3
)

// inserts writes rows by INSERT. The store keeps an entity's writes to one row in
// order. Those to a plain table carry rising timestamps, so that they can be
// batched and sent together, and the later row still wins.
type inserts struct {
	*Table
	whole, statics backend.Statement
	staticColumns  []*schema.Column // with the partition key
	clock          backend.Sequence
}

func newInserts(ctx context.Context, t *Table) (w *inserts, err error) {
	w = &inserts{Table: t}
	if w.whole, err = w.prepareInsert(ctx, t.Columns); err == nil && t.HasStatics() {
		w.staticColumns = t.staticRow()
		w.statics, err = w.prepareInsert(ctx, w.staticColumns)
	}
	return w, err
}

// staticRow returns the partition key and the static columns.
func (t *Table) staticRow() []*schema.Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *schema.Column) bool {
		return c.Kind == schema.Clustering || c.Kind == schema.Regular
	})
}

func (w *inserts) prepareInsert(ctx context.Context, columns []*schema.Column) (backend.Statement, error) {
	text := "INSERT INTO " + syntax.QuoteName(w.Name) + " (" + strings.Join(spell(columns, "%s"), ", ") +
		") VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")"
	if w.entity == nil {
		text += " USING TIMESTAMP ?"
	}
	return w.prepare(ctx, text)
}

// insert is a row with its statement.
type insert struct {
	*row
	backend.Bound
}

func (w *inserts) write(ctx context.Context, rows []*row) {
	if w.entity != nil || !w.cluster {
		w.send(ctx, w.bind(rows), 1)
		return
	}
	w.send(ctx, w.bind(rows), batchRows)
	for attempt := range retries { // one by one, so that a bad row spares those beside it
		again := w.repeats(rows, func(err error) bool { return err != nil && (attempt == 0 || isTransient(err)) })
		if len(again) == 0 {
			return
		}
		time.Sleep(time.Duration(attempt) * time.Second)
		w.send(ctx, w.bind(again), 1)
	}
}

// bind takes new timestamps each time. A write that timed out may have been
// applied, and a list that is written twice at one timestamp holds both copies.
func (w *inserts) bind(rows []*row) []insert {
	bound := make([]insert, len(rows))
	timestamp := w.clock.Take(time.Now().UnixMicro(), len(rows))
	for i, r := range rows {
		b := backend.Bound{Statement: w.whole, Values: r.values}
		if w.onlyStatics(r.values) {
			b = backend.Bound{Statement: w.statics, Values: pick(r.values, w.staticColumns)}
		}
		if w.entity == nil {
			b.Values = append(b.Values, types.Int64(timestamp+int64(i)))
		}
		bound[i] = insert{r, b}
	}
	return bound
}

// repeats returns the rows that failed, with the later ones of their partitions,
// which must still win.
func (w *inserts) repeats(rows []*row, failed func(error) bool) (again []*row) {
	partitions := map[string]bool{}
	for _, r := range rows {
		if failed(r.err) || r.err == nil && len(again) > 0 && partitions[r.key(w.PartitionKey)] {
			again, partitions[r.key(w.PartitionKey)] = append(again, r), true
		}
	}
	return again
}

// send runs inserts with at most so many in a request.
func (w *inserts) send(ctx context.Context, inserts []insert, together int) {
	var requests []backend.Request
	var groups [][]insert
	for len(inserts) > 0 {
		n := 1
		for size := inserts[0].size(); n < min(together, len(inserts)); n++ {
			if size += inserts[n].size(); size > batchBytes {
				break
			}
		}
		r := backend.Request{Bound: inserts[0].Bound, Consistency: w.db.Writes, Alongside: w.entity == nil}
		if n > 1 {
			r.Bound, r.Batch = backend.Bound{}, &backend.Batch{Kind: syntax.Unlogged, Statements: make([]backend.Bound, n)}
			for i := range n {
				r.Batch.Statements[i] = inserts[i].Bound
			}
		}
		requests, groups, inserts = append(requests, r), append(groups, inserts[:n]), inserts[n:]
	}
	w.db.Run(ctx, requests)
	for i, group := range groups {
		for _, member := range group {
			member.err = requests[i].Err
		}
	}
}

// size is about what a row counts for in a batch.
func (i insert) size() (bytes int) {
	for _, v := range i.Values {
		bytes += len(v) + 12
	}
	return bytes
}

func pick(values [][]byte, columns []*schema.Column) [][]byte {
	picked := make([][]byte, len(columns))
	for i, c := range columns {
		picked[i] = values[c.Position]
	}
	return picked
}
