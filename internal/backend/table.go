package backend

import (
	"bytes"
	"context"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Table is a Sink that keeps a copy of every row.
type Table struct {
	Columns []schema.ColumnSpec
	Rows    [][][]byte
}

// Row implements Sink.
func (t *Table) Row(values [][]byte) error {
	t.Rows = append(t.Rows, CloneRow(values))
	return nil
}

// CloneRow copies borrowed values. Null and empty stay distinct.
func CloneRow(values [][]byte) [][]byte {
	row := make([][]byte, len(values))
	for i, v := range values {
		row[i] = bytes.Clone(v)
	}
	return row
}

// Exec runs one statement that is not worth keeping prepared, and returns all
// of its rows.
func Exec(ctx context.Context, b Backend, keyspace, text string, values ...[]byte) (*Table, error) {
	table := &Table{}
	result, err := Stream(ctx, b, keyspace, text, table, values...)
	table.Columns = result.Columns
	return table, err
}

// Stream is Exec for rows that are not to be kept.
func Stream(ctx context.Context, b Backend, keyspace, text string, sink Sink, values ...[]byte) (Result, error) {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return Result{}, err
	}
	stmt, err := b.Prepare(ctx, keyspace, parsed)
	if err != nil {
		return Result{}, err
	}
	requests := []Request{{Bound: Bound{stmt, values}, Consistency: LocalQuorum, Sink: sink}}
	b.Run(ctx, requests)
	return requests[0].Result, requests[0].Err
}
