package store

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// txn is the working state of one request's writes, or of one touch: its time,
// the rows that it has read and made, and the requests that it is about to send.
type txn struct {
	ctx     context.Context
	runner  backend.Runner
	options *Options
	now     time.Time
	seconds int64 // the time by which TTLs are counted
	// pinned is set on a local database, so that all that the transaction reads
	// and writes expires by one moment.
	pinned backend.Optional

	arena        arena
	writes       []boundWrite
	changes      []change
	requests     []backend.Request
	found        keeper
	reservations []*clock // those that a rollback would undo
}

var txns = sync.Pool{New: func() any { return new(txn) }}

func (k *keyspace) newTxn(ctx context.Context, runner backend.Runner) *txn {
	t := txns.Get().(*txn)
	t.ctx, t.runner, t.options, t.pinned, t.found.arena = ctx, runner, &k.options, backend.Optional{}, &t.arena
	return t
}

// release ends the life of all the rows that t has read or made.
func (t *txn) release() {
	t.arena.reset()
	t.ctx, t.runner, t.writes, t.requests = nil, nil, t.writes[:0], t.requests[:0]
	txns.Put(t)
}

func (t *txn) readClock() {
	t.now = t.options.Clock()
	t.seconds = t.now.Unix()
}

// ttl returns the TTL of what expires at a given time. A time too far off for
// Cassandra is one that was padded, and is taken for never.
func (t *txn) ttl(expires int64) []byte {
	if expires >= math.MaxInt32 || expires-t.seconds > schema.MaxTTL {
		return zero
	}
	return types.Int32(int32(max(expires-t.seconds, 1)))
}

// keeper is a sink that keeps rows in an arena.
type keeper struct {
	arena *arena
	rows  [][][]byte
}

func (k *keeper) Row(values [][]byte) error {
	k.rows = append(k.rows, k.arena.keepRow(values))
	return nil
}

// add queues a write for flush, which the result points to until the next.
func (t *txn) add(stmt backend.Statement, values [][]byte) *backend.Request {
	t.requests = append(t.requests, backend.Request{
		Statement: stmt, Values: values,
		Consistency: t.options.Consistency, SerialConsistency: t.options.SerialConsistency,
		NowSeconds: t.pinned, Alongside: true, Ordered: t.pinned.Set,
	})
	return &t.requests[len(t.requests)-1]
}

func (t *txn) addAt(stmt backend.Statement, values [][]byte, timestamp int64) {
	t.add(stmt, values).Timestamp = backend.Some(timestamp)
}

// addRead queues a read, whose rows go to the keeper.
func (t *txn) addRead(stmt backend.Statement, values [][]byte, into *keeper) *backend.Request {
	into.arena, into.rows = &t.arena, into.rows[:0]
	r := t.add(stmt, values)
	r.Sink, r.Consistency = into, t.options.readConsistency()
	return r
}

// flush sends the queued requests, in no order, and waits for them all.
func (t *txn) flush() error {
	requests := t.requests
	if t.requests = t.requests[:0]; len(requests) == 0 {
		return nil
	}
	return runAll(t.ctx, t.runner, requests)
}

// readPage is how many keys a transaction reads at a time.
const readPage = 512

// read returns one page of rows, in a slice that is good until the next read.
func (t *txn) read(stmt backend.Statement, values [][]byte, page []byte) (rows [][][]byte, next []byte, err error) {
	r := t.addRead(stmt, values, &t.found)
	r.PageSize, r.PagingState = readPage, page
	err = t.flush()
	return t.found.rows, r.Result.PagingState, err
}

// askRow queues a read of the source row that has the given key.
func (t *txn) askRow(e *entity, key [][]byte, into *keeper) {
	into.rows = into.rows[:0]
	if values := t.arena.row(e.source.keys); e.source.fillKey(values, key) {
		t.addRead(e.read, values, into)
	}
}

// load reads the row that has the given key.
func (t *txn) load(e *entity, key [][]byte) (row, error) {
	t.askRow(e, key, &t.found)
	err := t.flush()
	return e.rowOf(&t.found), err
}

// rowOf returns the row that askRow found.
func (e *entity) rowOf(found *keeper) row {
	if len(found.rows) == 0 {
		return row{}
	}
	stored := found.rows[0]
	if e.liveAt >= 0 && stored[e.liveAt] == nil {
		return row{}
	}
	r := row{stored[:len(e.slots)], unknown}
	for i := range e.Key {
		r.values[i] = e.stored[i].Decode(r.values[i])
	}
	if e.expiryAt >= 0 {
		if r.expires = never; stored[e.expiryAt] != nil {
			r.expires = expiryOf(stored[e.expiryAt])
		}
	}
	return r
}

// copyOf returns a row to change, which is all null if r does not exist.
func (t *txn) copyOf(e *entity, r row) row {
	values := t.arena.row(len(e.slots))
	copy(values, r.values)
	return row{values, r.expires}
}

// parentKey returns the key that a child refers to, which may hold nulls.
func (t *txn) parentKey(l *link, child row) [][]byte {
	key := t.arena.row(len(l.key))
	for i, slot := range l.key {
		key[i] = child.values[slot]
	}
	return key
}

// childRow returns a row with nothing but a child's key and its parent's.
func (t *txn) childRow(l *link, key, parentKey [][]byte) row {
	r := t.copyOf(l.child, row{values: key, expires: never})
	for i, slot := range l.key {
		r.values[slot] = parentKey[i]
	}
	return r
}

// eachChild visits the keys of a parent's linked children, a page at a time.
func (t *txn) eachChild(l *link, parentKey [][]byte, visit func(keys [][][]byte) error) error {
	partition := t.arena.row(len(l.table.Partition))
	l.table.fill(partition[:len(l.key)], t.childRow(l, nil, parentKey))
	if l.table.checkKeySize(partition) != nil {
		return nil // no child could be linked
	}
	hash := l.table.Bucket(layout.HashBucket)
	if hash == nil {
		return t.eachKey(l.table, l.list, partition, visit)
	}
	for bucket := range hash.Buckets {
		partition[len(l.key)] = types.Int32(int32(bucket))
		if err := t.eachKey(l.table, l.list, partition, visit); err != nil {
			return err
		}
	}
	return nil
}

// eachKey visits the pages of keys that a statement selects from a table's
// identity.
func (t *txn) eachKey(table *table, stmt backend.Statement, values [][]byte, visit func(keys [][][]byte) error) error {
	columns := table.identity()
	for page := []byte(nil); ; {
		keys, next, err := t.read(stmt, values, page)
		if err != nil {
			return err
		}
		for _, key := range keys {
			for i, c := range columns {
				key[i] = c.Decode(key[i])
			}
		}
		if err := visit(slices.Clone(keys)); err != nil || next == nil {
			return err
		}
		page = next
	}
}

// put queues the writes that give a table's row its new image. It takes the
// table to hold the old image and leaves out what that has right, unless whole
// is set.
func (t *txn) put(c change, timestamp int64, whole bool) {
	table, n := c.table, len(c.table.columns)
	if !whole && c.settled() {
		return
	}
	t.eachExpiry(c, whole, func(expires int64, cells [][]byte) {
		if expires == c.after.expires {
			t.addAt(table.insert, append(cells, t.ttl(expires)), timestamp)
		} else {
			t.addAt(table.update, slices.Concat([][]byte{t.ttl(expires)}, cells[table.keys:n], cells[:table.keys]), timestamp)
		}
	})
}

// eachExpiry divides the cells to be written by when they expire, since one
// statement has one TTL. It visits those that expire with the row first, and
// leaves the others unset. There is room to append one value.
func (t *txn) eachExpiry(c change, whole bool, visit func(expires int64, cells [][]byte)) {
	table, n := c.table, len(c.table.columns)
	group := func(expires int64) {
		cells := t.arena.row(n + 1)[:n]
		copy(cells, c.after.cells)
		for i := table.keys; i < n; i++ {
			if table.expiry(c.after, i) != expires || !whole && !c.rewrites(i) {
				cells[i] = types.Unset
			}
		}
		visit(expires, cells)
	}
	group(c.after.expires)
	var earlier []int64
	for i := table.keys; i < n; i++ {
		if expires := table.expiry(c.after, i); expires < c.after.expires && !slices.Contains(earlier, expires) {
			earlier = append(earlier, expires)
			group(expires)
		}
	}
}

// enlist queues a directory's entry. An entry is shared by its bucket's rows, so
// none deletes it. Its expiry serves as its timestamp, which makes the latest
// expiry win without a read.
func (t *txn) enlist(c change, expires int64) {
	t.addAt(c.table.insert, append(slices.Clip(c.after.cells), t.ttl(expires)), expires*1e6)
}
