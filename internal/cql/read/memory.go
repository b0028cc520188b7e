package read

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// Rows are a table's rows, held in memory in the order of their keys. They never
// change, so any number of requests may read them at once.
type Rows struct{ sorted []memoryRow }

// NewRows keeps rows, which may come in any order, each with a value for every
// column of a table that has no static ones.
func NewRows(t *schema.Table, rows [][][]byte) Rows {
	sorted, keyColumns := make([]memoryRow, len(rows)), len(t.PartitionKey)
	for i, values := range rows {
		key := rowkey.AppendPartition(nil, types.AppendPartitionKey(nil, values[:keyColumns]))
		sorted[i] = memoryRow{rowkey.AppendSuffix(key, t, values[keyColumns:][:len(t.Clustering)]), values}
	}
	slices.SortFunc(sorted, func(a, b memoryRow) int { return bytes.Compare(a.key, b.key) })
	return Rows{sorted}
}

// RunOn answers a request from rows of the statement's table, and sets its
// Result and Err.
func (s *Statement) RunOn(rows Rows, req *backend.Request) {
	m := &memory{rows: rows.sorted, keyColumns: len(s.Table().PartitionKey)}
	req.Result = backend.Result{}
	if req.Err = req.Check(); req.Err == nil {
		req.Err = new(Reader).Run(context.Background(), s, m, &eval.Env{Values: req.Values, Now: time.Now()}, req)
	}
}

// memory is a Cursor over a slice of rows.
type memory struct {
	rows       []memoryRow
	keyColumns int
	lo, hi, at int
}

type memoryRow struct {
	key    []byte
	values [][]byte
}

func (m *memory) search(key []byte) (int, bool) {
	return slices.BinarySearchFunc(m.rows, key, func(row memoryRow, key []byte) int { return bytes.Compare(row.key, key) })
}

func (m *memory) move(to int) []byte {
	if m.at = to; to < m.lo || to >= m.hi {
		return nil
	}
	return m.rows[to].key
}

func (m *memory) Bound(keys rowkey.Range) {
	m.lo, _ = m.search(keys.Lo)
	m.hi, _ = m.search(keys.Hi)
}

func (m *memory) SeekGE(key []byte) []byte {
	i, _ := m.search(key)
	return m.move(i)
}

func (m *memory) SeekLT(key []byte) []byte {
	i, _ := m.search(key)
	return m.move(i - 1)
}

func (m *memory) Next() []byte { return m.move(m.at + 1) }
func (m *memory) Prev() []byte { return m.move(m.at - 1) }

func (m *memory) Find(key []byte) (found bool) {
	m.at, found = m.search(key)
	return found
}

func (m *memory) Load(row *eval.Row, _ bool) (live bool, tombstones int, err error) {
	copy(row.Values[m.keyColumns:], m.rows[m.at].values[m.keyColumns:])
	return true, 0, nil
}

func (m *memory) Candidates([]query.Test, rowkey.Range) iter.Seq[[]byte] { return nil }
func (m *memory) Err() error                                             { return nil }
