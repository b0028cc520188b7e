package store

import (
	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// addTogether queues statements on one partition as one request.
func (t *txn) addTogether(statements []backend.Bound) *backend.Request {
	r := t.add(statements[0].Statement, statements[0].Values)
	if len(statements) > 1 {
		r.Bound, r.Batch = backend.Bound{}, &backend.Batch{Kind: syntax.Unlogged, Statements: statements}
	}
	return r
}

// pack merges the queued writes, which have one timestamp, into a few unlogged
// batches. That spares requests, and promises nothing more than sending them apart.
func (t *txn) pack() {
	queued := t.requests
	t.requests = t.requests[:0] // which is filled no faster than queued is read
	for len(queued) > 0 {
		timestamp, statements, size := queued[0].Timestamp, make([]backend.Bound, 0, min(len(queued), layout.PackedRows)), 0
		for ; len(queued) > 0; queued = queued[1:] {
			more := []backend.Bound{queued[0].Bound}
			if queued[0].Batch != nil {
				more = queued[0].Batch.Statements
			}
			if size += batchSize(more); len(statements) > 0 && (size > layout.PackedBytes || len(statements)+len(more) > layout.PackedRows) {
				break
			}
			statements = append(statements, more...)
		}
		t.addTogether(statements).Timestamp = timestamp
	}
}

// batchSize returns about the size that Cassandra takes some statements to have.
func batchSize(statements []backend.Bound) (size int) {
	const cellOverhead = 32
	for _, s := range statements {
		for _, v := range s.Values {
			size += len(v) + cellOverhead
		}
	}
	return size
}
