package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// txn is one request's writes on a local database, which commit as one while
// no other writer runs. That is why it needs no versions or journal, and may
// write only the cells that differ.
type txn struct {
	ctx     context.Context
	session backend.Session
	now     time.Time
	// seconds is the one moment by which all that it reads and writes expires.
	seconds int64

	arena        arena
	writes       []boundWrite
	changes      []change
	requests     []backend.Request
	found        keeper
	reservations []*clock // those that a rollback would undo
}

var txns = sync.Pool{New: func() any { return new(txn) }}

func newTxn(ctx context.Context, session backend.Session) *txn {
	t := txns.Get().(*txn)
	t.ctx, t.session, t.found.arena = ctx, session, &t.arena
	return t
}

// release ends the life of all the rows that t has read or made.
func (t *txn) release() {
	t.arena.reset()
	t.ctx, t.session, t.writes = nil, nil, t.writes[:0]
	txns.Put(t)
}

// atomically calls fn with other writers held off, and commits if it succeeds.
func (t *txn) atomically(k *keyspace, r *backend.Request, fn func() error) error {
	return t.session.Atomically(t.ctx, func() error {
		t.now, t.reservations = k.options.Clock(), t.reservations[:0]
		if t.seconds = t.now.Unix(); r.NowSeconds.Set {
			t.seconds = r.NowSeconds.Value
		}
		err := fn()
		if err != nil {
			for _, c := range t.reservations {
				c.reserved = 0
			}
		}
		return err
	})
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

// add queues a request for flush, which the result points to until the next.
func (t *txn) add(stmt backend.Statement, values [][]byte) *backend.Request {
	t.requests = append(t.requests, backend.Request{
		Bound:       backend.Bound{Statement: stmt, Values: values},
		Consistency: backend.LocalQuorum, NowSeconds: backend.Some(t.seconds),
	})
	return &t.requests[len(t.requests)-1]
}

func (t *txn) flush() error {
	requests := t.requests
	t.requests = t.requests[:0]
	return runAll(t.ctx, t.session, requests)
}

// readPage is how many keys a transaction reads at a time.
const readPage = 512

// read returns one page of rows, in a slice that is good until the next read.
func (t *txn) read(stmt backend.Statement, values [][]byte, page []byte) (rows [][][]byte, next []byte, err error) {
	t.found.rows = t.found.rows[:0]
	r := t.add(stmt, values)
	r.Sink, r.PageSize, r.PagingState = &t.found, readPage, page
	err = t.flush()
	return t.found.rows, r.Result.PagingState, err
}

// load reads the row that has the given key.
func (t *txn) load(e *entity, key [][]byte) (row, error) {
	values := t.arena.row(e.source.keys)
	if !e.source.fillKey(values, key) {
		return row{}, nil
	}
	rows, _, err := t.read(e.read, values, nil)
	if err != nil || len(rows) == 0 {
		return row{}, err
	}
	r := row{rows[0][:len(e.slots)], unknown}
	for i := range e.Key {
		r.values[i] = e.stored[i].Decode(r.values[i])
	}
	if expiry := rows[0][len(e.slots):]; len(expiry) > 0 {
		if r.expires = never; expiry[0] != nil {
			r.expires = expiryOf(expiry[0])
		}
	}
	return r, nil
}

// replace commits a write to one row, whose carried values are still the old.
func (t *txn) replace(e *entity, before, after row) error {
	for _, l := range e.parents {
		moved := func(slot int) bool { return !same(before.values[slot], after.values[slot]) }
		if !after.exists() || before.exists() && !slices.ContainsFunc(l.key, moved) {
			continue
		}
		parent, err := t.parentOf(l, after)
		if err != nil {
			return err
		}
		l.inherit(after, parent)
	}
	return t.commit(e, before, after)
}

func (t *txn) parentOf(l *link, child row) (row, error) {
	key := t.arena.row(len(l.key))
	for i, slot := range l.key {
		key[i] = child.values[slot]
	}
	return t.load(l.parent, key)
}

// commit writes a row's changes, and then those of the children it concerns.
func (t *txn) commit(e *entity, before, after row) error {
	if !before.exists() && !after.exists() {
		return nil
	}
	t.changes = e.changes(t.changes[:0], &t.arena, before, after)
	for _, c := range t.changes {
		if err := t.check(e, c, after); err != nil {
			return err
		}
	}
	timestamp, err := e.home.tick(t)
	if err != nil {
		return err
	}
	for _, c := range t.changes {
		t.queue(c, timestamp)
	}
	if err := t.flush(); err != nil {
		return err
	}
	for _, l := range e.children {
		if l.passesOn(before, after) {
			if err := t.descend(l, before, after); err != nil {
				return err
			}
		}
	}
	return nil
}

// check refuses a new row whose key is too long, or is a claim already held.
func (t *txn) check(e *entity, c change, after row) error {
	if c.before.exists() {
		return nil
	}
	key := c.after.cells[:c.table.keys]
	if err := c.table.checkKeySize(key); err != nil || c.table.Purpose != layout.Claims {
		return err
	}
	holders, _, err := t.read(c.table.holder, key, nil)
	if err == nil && len(holders) > 0 {
		return e.notUnique(c.table, after)
	}
	return err
}

// queue adds the requests for one change.
func (t *txn) queue(c change, timestamp int64) {
	table := c.table
	switch {
	case table.Purpose == layout.Directory:
		// An entry is shared by its bucket's rows, so none deletes it. Its expiry
		// serves as its timestamp, which makes the latest expiry win unread.
		if c.after.exists() && (!c.before.exists() || c.before.expires != c.after.expires) {
			t.put(c, c.after.expires, c.after.expires*1e6)
		}
	case !c.after.exists():
		t.add(table.remove, c.before.cells[:table.keys]).Timestamp = backend.Some(timestamp)
	default:
		t.put(c, c.after.expires, timestamp)
		for i := table.keys; table.update != nil && i < len(table.columns); i++ {
			if expires := table.expiry(c.after, i); table.columns[i].presence == i && expires < c.after.expires {
				t.put(c, expires, timestamp)
			}
		}
	}
}

// put writes the changed cells that have the given expiry. If that is the
// row's own, it also writes the row.
func (t *txn) put(c change, expires, timestamp int64) {
	table, n := c.table, len(c.table.columns)
	whole := expires == c.after.expires
	needed := whole && (!c.before.exists() || c.before.expires != expires)
	values := t.arena.row(n + 1)
	copy(values, c.after.cells[:table.keys])
	for i := table.keys; i < n; i++ {
		if values[i] = types.Unset; table.expiry(c.after, i) == expires && c.rewrites(i) {
			values[i], needed = c.after.cells[i], true
		}
	}
	if !needed {
		return
	}
	if values[n] = zero; expires != never {
		values[n] = types.Int32(int32(expires - t.seconds))
	}
	if whole {
		t.add(table.insert, values).Timestamp = backend.Some(timestamp)
	} else {
		t.add(table.update, slices.Concat(values[n:], values[table.keys:n], values[:table.keys])).Timestamp = backend.Some(timestamp)
	}
}

// rewrites reports whether a cell differs in its value or its expiry.
func (c change) rewrites(i int) bool {
	v := c.after.cells[i]
	if !c.before.exists() {
		return v != nil
	}
	return !same(v, c.before.cells[i]) || v != nil && c.table.expiry(c.before, i) != c.table.expiry(c.after, i)
}

// descend brings each child of a changed row up to date.
func (t *txn) descend(l *link, before, after row) error {
	parent := after
	if !after.exists() {
		parent = before
	}
	// The links' partition key is computed as if for one of the children.
	sibling := row{values: t.arena.row(len(l.child.slots))}
	for i, slot := range l.key {
		sibling.values[slot] = parent.values[i]
	}
	partition := t.arena.row(len(l.table.Partition))
	l.table.fill(partition[:len(l.key)], sibling)
	refresh := func(key [][]byte) error { return t.refresh(l, key, after) }
	hash := l.table.Bucket(layout.HashBucket)
	if hash == nil {
		return t.eachKey(l.table, l.list, partition, refresh)
	}
	for bucket := range hash.Buckets {
		partition[len(l.key)] = types.Int32(int32(bucket))
		if err := t.eachKey(l.table, l.list, partition, refresh); err != nil {
			return err
		}
	}
	return nil
}

// eachKey visits the keys that a statement selects from a table's identity.
func (t *txn) eachKey(table *table, stmt backend.Statement, values [][]byte, visit func(key [][]byte) error) error {
	columns := table.identity()
	for page := []byte(nil); ; {
		keys, next, err := t.read(stmt, values, page)
		if err != nil {
			return err
		}
		for _, key := range slices.Clone(keys) {
			for i, c := range columns {
				key[i] = c.Decode(key[i])
			}
			if err := visit(key); err != nil {
				return err
			}
		}
		if page = next; page == nil {
			return nil
		}
	}
}

// refresh has one child carry what its parent now holds.
func (t *txn) refresh(l *link, key [][]byte, parent row) error {
	before, err := t.load(l.child, key)
	if err != nil || !before.exists() {
		return err
	}
	after := t.copyOf(l.child, before)
	l.inherit(after, parent)
	if slices.EqualFunc(before.values, after.values, same) {
		return nil
	}
	return t.commit(l.child, before, after)
}

// copyOf returns a row to change, which is all null if r does not exist.
func (t *txn) copyOf(e *entity, r row) row {
	values := t.arena.row(len(e.slots))
	copy(values, r.values)
	return row{values, r.expires}
}
