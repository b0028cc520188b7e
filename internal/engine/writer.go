package engine

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/engine/storage"
)

// writer runs one write or batch at a time. It first works out every change,
// which may fail, and only then stages them, so a refusal leaves nothing behind.
type writer struct {
	*session
	target    query.Target
	assembled query.Batch
	ordered   bool // as the request says

	// The request's changes. Their bytes are in buf.
	versions   []version
	deletions  []deletion
	increments []increment
	checks     []check
	buf        []byte
	filled     int // the bytes of the buffers before buf
	guard      guard

	builder builder
	indexer indexer
	seen    sighting
}

// place is a row of a table.
type place struct {
	table        *table
	key          []byte
	partitionLen int
}

func (p place) partition() []byte { return p.key[:p.partitionLen] }
func (p place) suffix() []byte    { return p.key[p.partitionLen:] }

// version is what one statement writes to one row.
type version struct {
	place
	timestamp int64
	row       []byte // nil removes the row without a trace
}

// deletion removes a slice of the partition at place.
type deletion struct {
	place
	slice     rowkey.Range
	tombstone storage.Stamp
}

// keep copies bytes that have to outlive the statement that they came from.
func (w *writer) keep(parts ...[]byte) []byte {
	start := len(w.buf)
	for _, part := range parts {
		w.buf = append(w.buf, part...)
	}
	return slices.Clip(w.buf[start:])
}

// runAssembled runs a batch that a client put together from separate statements.
func (w *writer) runAssembled(req *backend.Request) error {
	w.assembled = query.Batch{Kind: req.Batch.Kind, Writes: w.assembled.Writes[:0]}
	for _, bound := range req.Batch.Statements {
		stmt, ok := bound.Statement.(*writeStatement)
		if !ok || !stmt.single {
			return backend.ErrNotInBatch()
		}
		if err := bound.Check(); err != nil {
			return err
		}
		w.assembled.Writes = append(w.assembled.Writes, stmt.batch.Writes[0])
	}
	if err := w.assembled.Check(); err != nil {
		return err
	}
	return w.run(&w.assembled, false, req)
}

func (w *writer) run(batch *query.Batch, single bool, req *backend.Request) error {
	if err := checkConsistency(batch, single, req); err != nil {
		return err
	}
	w.versions, w.deletions, w.increments, w.checks = w.versions[:0], w.deletions[:0], w.increments[:0], w.checks[:0]
	w.buf, w.filled, w.ordered = w.buf[:0], 0, req.Ordered
	w.guard.reset(!single && !w.atomic)
	if slices.ContainsFunc(batch.Writes, readsFirst) {
		return w.exclusively(func() error { return w.execute(batch, single, req) })
	}
	if err := w.share(); err != nil {
		return err
	}
	return w.execute(batch, single, req)
}

// readsFirst reports whether a write depends on what is stored.
func readsFirst(plan *query.Write) bool {
	return plan.Conditional() || deletesSlices(plan) || plan.NeedsRead()
}

func deletesSlices(plan *query.Write) bool { return plan.DeletesRows() && !plan.Where.Exact() }

func (w *writer) execute(batch *query.Batch, single bool, req *backend.Request) error {
	conditional := batch.Conditional()
	timestamp := req.Timestamp.Value
	// A conditional write is ordered by the server's clock, as Paxos orders it.
	if !req.Timestamp.Set || conditional {
		timestamp = w.engine.timestamps.Take(w.env.Now.UnixMicro(), 1)
	}
	timestamp, err := batch.Using.Timestamp(&w.env, timestamp)
	if err != nil {
		return err
	}
	// A change that cannot be made matters only if the conditions hold.
	var deferred error
	for i, plan := range batch.Writes {
		if w.env.Values = req.Values; req.Batch != nil {
			w.env.Values = req.Batch.Statements[i].Values
		}
		t, err := w.state.find(plan.Table)
		if err != nil {
			return err
		}
		// In a batch, Cassandra looks at USING only once there are rows to change.
		own, stampErr := plan.Using.Timestamp(&w.env, timestamp)
		if conditional {
			own, stampErr = conditionalTimestamp(plan, timestamp), nil
		} else if single && stampErr != nil {
			return stampErr
		}
		stampErr = cmp.Or(stampErr, w.stamp(t, plan, own))
		if err = plan.Bind(&w.env, &w.target); err == nil && conditional {
			err = w.addChecks(t, plan, i == 0)
		}
		if err != nil {
			return err
		}
		if deferred == nil && len(w.target.Slices) > 0 {
			deferred = cmp.Or(stampErr, w.addChanges(t, plan))
		}
		if deferred != nil && !conditional {
			return deferred
		}
	}
	if conditional {
		return w.decide(batch, single, req, deferred)
	}
	if err := w.guard.judge(batch, &req.Result); err != nil {
		return err
	}
	return w.stage(&req.Result)
}

// stamp sets the timestamp and expiry of what a statement writes.
func (w *writer) stamp(t *table, plan *query.Write, timestamp int64) error {
	ttl, err := plan.Using.TTL(&w.env, t.Options.DefaultTTL) // Cassandra checks it for a DELETE too
	if plan.Verb == query.Delete {
		ttl = 0
	}
	w.builder.setStamps(timestamp, ttl, w.now)
	return err
}

// addChanges works out what a bound statement does to each of its rows.
func (w *writer) addChanges(t *table, plan *query.Write) error {
	for _, partition := range w.target.Partitions {
		if err := plan.CheckRange(); err != nil {
			return err
		}
		if !w.makeRoom() {
			return errWriteTooLarge()
		}
		at := place{t, partition.Bytes, len(partition.Bytes)}
		w.guard.addPartition(t, partition.Bytes)
		if deletesSlices(plan) {
			w.addDeletions(at, plan)
			continue
		}
		for _, row := range w.target.Rows {
			if !w.makeRoom() {
				return errWriteTooLarge()
			}
			at.key = w.keep(partition.Bytes, row.Bytes)
			if err := w.addRow(at, plan, plan.Regular, row.Values); err != nil {
				return err
			}
		}
		if len(plan.Static) == 0 {
			continue
		}
		// Cassandra changes static columns once for each row, which a counter or a list shows.
		at.key = w.keep(partition.Bytes, rowkey.WholePartition.Lo)
		for i := range max(len(w.target.Rows), 1) {
			if i > 0 && !w.makeRoom() {
				return errWriteTooLarge()
			}
			if err := w.addRow(at, plan, plan.Static, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

const (
	// maxWrite bounds what IN lists can make of one request, at changeSize for
	// each row beside its bytes.
	maxWrite, changeSize = 64 << 20, 128
	// bufferSize is where a new buffer is begun. Earlier changes point into the
	// old one, so growing it would keep every copy alive.
	bufferSize = 1 << 20
)

// makeRoom reports whether the request may have another change.
func (w *writer) makeRoom() bool {
	if len(w.buf) > bufferSize {
		w.filled, w.buf = w.filled+len(w.buf), make([]byte, 0, bufferSize+bufferSize/4)
	}
	return w.filled+len(w.buf)+changeSize*(len(w.versions)+len(w.deletions)+len(w.increments)) <= maxWrite
}

func errWriteTooLarge() error {
	return diag.Invalidf("The write is too large: its rows come to more than %d MiB", maxWrite>>20).
		Hintf("Split its IN lists or its batch over several requests.")
}

func (w *writer) addDeletions(at place, plan *query.Write) {
	at.key = w.keep(at.key)
	if plan.DeletesPartitions() {
		w.deletions = append(w.deletions, deletion{at, rowkey.WholePartition, w.builder.dead})
		return
	}
	for _, slice := range w.target.Slices {
		w.deletions = append(w.deletions, deletion{at, rowkey.Range{Lo: w.keep(slice.Lo), Hi: w.keep(slice.Hi)}, w.builder.dead})
		w.guard.addDeletion(slice)
	}
}

// stage hands the request's changes to storage. Deletions go first, since a
// batch's tombstones also cover its own rows.
func (w *writer) stage(result *backend.Result) error {
	for i := range w.versions {
		if v := &w.versions[i]; len(v.table.indexes) > 0 {
			if err := w.indexer.checkSizes(v, result); err != nil {
				return err
			}
		}
	}
	// From here on only storage can fail, which voids the whole session.
	for _, d := range w.deletions {
		w.err = cmp.Or(w.err, w.store.DeleteSlice(d.table.space, d.key, d.slice, d.tombstone))
	}
	for i := range w.versions {
		w.err = cmp.Or(w.err, w.put(&w.versions[i]))
	}
	for i := range w.increments {
		w.err = cmp.Or(w.err, w.increment(&w.increments[i]))
	}
	return w.err
}

func (w *writer) put(v *version) error {
	if v.row == nil {
		return w.store.Delete(v.table.space, v.key)
	}
	for _, x := range v.table.indexes {
		if err := w.indexer.put(w.store, x, v.place, v.row); err != nil {
			return err
		}
	}
	return w.store.Put(v.table.space, v.key, v.partitionLen, v.timestamp, v.row)
}

// stored returns a row as it is now, borrowed until the session reads again, or
// nil. The session must be exclusive.
func (s *session) stored(at place) ([]byte, error) {
	if err := s.snapshot(); err != nil {
		return nil, err
	}
	c := s.open(at.table, at.table.whole)
	if !c.Find(at.key) {
		return nil, c.Err()
	}
	return c.Value()
}
