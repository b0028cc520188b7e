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
	parsed, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	stmt, err := b.Prepare(ctx, keyspace, parsed)
	if err != nil {
		return nil, err
	}
	table := &Table{}
	requests := []Request{{Bound: Bound{stmt, values}, Consistency: LocalQuorum, Sink: table}}
	b.Run(ctx, requests)
	table.Columns = requests[0].Result.Columns
	return table, requests[0].Err
}
