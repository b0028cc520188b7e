package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
)

// operations are the mix. Each checks what it reads against what its client wrote.
var operations = []struct {
	name     string
	perMille int
	do       func(*worker, context.Context)
}{
	{"read", 300, plain((*worker).read)},
	{"write", 200, plain((*worker).write)},
	{"delete", 40, plain((*worker).delete)},
	{"batch", 60, plain((*worker).batch)},
	{"conditional", 60, plain((*worker).compareAndSet)},
	{"counter", 60, plain((*worker).increment)},
	{"entity", 80, plain((*worker).changeUser)},
	{"paging", 60, plain((*worker).page)},
	{"expiry", 50, plain((*worker).renewLease)},
	{"text", 45, plain((*worker).readByText)},
	{"prepare", 35, plain((*worker).prepareAnew)},
	{"reconnect", 9, (*worker).connect},
	{"large value", 1, plain((*worker).passLargeValue)},
}

func plain(do func(*worker)) func(*worker, context.Context) {
	return func(w *worker, _ context.Context) { do(w) }
}

const (
	itemsEach, usersEach = 16, 8
	everyone             = -1 // the client whose counter all add to

	putItem = "INSERT INTO items (client, k, v) VALUES (?, ?, ?)"
	getItem = "SELECT v FROM items WHERE client = ? AND k = ?"
	putBlob = "INSERT INTO blobs (slot, body) VALUES (?, ?)"
)

// item picks a key, and returns what reading it must give.
func (w *worker) item() (k int64, want []int64) {
	k = w.random.Int64N(itemsEach)
	if v, ok := w.items[k]; ok {
		return k, []int64{v}
	}
	return k, nil
}

func (w *worker) read() {
	k, want := w.item()
	w.expect(w.exec(getItem, w.id, k), want...)
}

func (w *worker) write() {
	k, _ := w.item()
	w.items[k] = w.fresh()
	w.exec(putItem, w.id, k, w.items[k])
}

func (w *worker) delete() {
	k, _ := w.item()
	if delete(w.items, k); k%4 > 0 {
		w.exec("DELETE FROM items WHERE client = ? AND k = ?", w.id, k)
		return
	}
	delete(w.items, k+1)
	w.exec("DELETE FROM items WHERE client = ? AND k >= ? AND k <= ?", w.id, k, k+1)
}

func (w *worker) batch() {
	k, _ := w.item()
	w.items[k] = w.fresh()
	var entries []client.BatchEntry
	for _, text := range []string{putItem, "INSERT INTO mirror (client, k, v) VALUES (?, ?, ?)"} {
		statement := w.statement(text)
		if w.err != nil {
			return
		}
		entries = append(entries, client.BatchEntry{ID: statement.ID, Values: bind(statement, []int64{w.id, k, w.items[k]})})
	}
	_, w.err = w.conn.Batch(syntax.Logged, entries, client.Params{})
	w.expect(w.exec("SELECT v FROM mirror WHERE client = ? AND k = ?", w.id, k), w.items[k])
}

func (w *worker) compareAndSet() {
	const set = "UPDATE versions SET version = ? WHERE client = ? IF version = ?"
	if w.version++; w.version == 1 {
		w.expect(w.exec("INSERT INTO versions (client, version) VALUES (?, 1) IF NOT EXISTS", w.id), 1)
		return
	}
	w.expect(w.exec(set, w.version, w.id, w.version-1), 1)
	w.expect(w.exec(set, 0, w.id, w.version-1), 0, w.version)
}

func (w *worker) increment() {
	const add = "UPDATE counts SET n = n + ? WHERE client = ?"
	n := 1 + w.random.Int64N(9)
	w.count += n
	w.exec(add, n, w.id)
	w.exec(add, n, everyone)
	w.expect(w.exec("SELECT n FROM counts WHERE client = ?", w.id), w.count)
}

// checkTotal compares the counter that all clients share with their own.
func checkTotal(ctx context.Context, address string, workers []*worker) error {
	var total int64
	for _, w := range workers {
		total += w.count
	}
	w := newWorker(address, everyone)
	defer w.disconnect()
	w.connect(ctx)
	w.expect(w.exec("SELECT sum(n) FROM counts WHERE client = ?", everyone), total)
	return w.err
}

// changeUser gives an entity a new unique value, or deletes it.
func (w *worker) changeUser() {
	const byBadge = "SELECT id FROM users WHERE badge = ?"
	id := w.id*usersEach + w.random.Int64N(usersEach)
	old := w.badges[id]
	if w.random.IntN(5) == 0 {
		delete(w.badges, id)
		w.exec("DELETE FROM users WHERE id = ?", id)
	} else {
		w.badges[id] = w.fresh()
		w.exec("UPDATE users SET badge = ?, team = ? WHERE id = ?", w.badges[id], w.id, id)
		w.expect(w.exec(byBadge, w.badges[id]), id)
	}
	w.expect(w.exec(byBadge, old))
}

func (w *worker) page() {
	text, rows := "SELECT k, v FROM items WHERE client = ?", w.items
	if w.random.IntN(2) == 0 {
		text, rows = "SELECT id, badge FROM users WHERE team = ? ORDER BY id", w.badges
	}
	var want []int64
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		want = append(want, key, rows[key])
	}
	w.expect(w.exec(text, w.id), want...)
}

// renewLease looks at a row with a TTL, and writes it again. Time is kept in whole
// seconds, so for one of them the row may be there or not.
func (w *worker) renewLease() {
	const ttl = 10
	asked := time.Now()
	switch got := w.exec("SELECT v FROM leases WHERE client = ?", w.id); {
	case asked.Sub(w.leaseGiven) > ttl*time.Second:
		w.expect(got)
	case time.Since(w.leaseAsked) < (ttl-1)*time.Second:
		w.expect(got, w.lease)
	}
	w.lease, w.leaseAsked = w.fresh(), time.Now()
	w.exec("INSERT INTO leases (client, v) VALUES (?, ?) USING TTL ?", w.id, w.lease, ttl)
	w.leaseGiven = time.Now()
}

func (w *worker) readByText() {
	k, want := w.item()
	result, err := w.conn.Exec(fmt.Sprintf("SELECT v FROM items WHERE client = %d AND k = %d", w.id, k))
	if w.err = err; err == nil {
		w.expect(numbersIn(result), want...)
	}
}

// prepareAnew prepares a statement that is never used again. It is long, so that
// the server's cache turns over many times in a run.
func (w *worker) prepareAnew() {
	text := fmt.Sprintf("%s /* %d %s */", getItem, w.fresh(), strings.Repeat(".", 4000))
	k, want := w.item()
	w.expect(w.exec(text, w.id, k), want...)
	delete(w.prepared, text)
}

// passLargeValue takes from each of the budgets that connections share.
func (w *worker) passLargeValue() {
	slot, body := types.Int32(int32(w.id)), make([]byte, 400_000)
	_, _ = rand.NewChaCha8([32]byte{byte(w.fresh())}).Read(body[:1000])
	_, putErr := w.conn.Exec(putBlob, slot, body)
	result, getErr := w.conn.Exec("SELECT body FROM blobs WHERE slot = ?", slot)
	_, deleteErr := w.conn.Exec("DELETE FROM blobs WHERE slot = ?", slot)
	if w.err = errors.Join(putErr, getErr, deleteErr); w.err == nil && (len(result.Rows) != 1 || !bytes.Equal(result.Rows[0][0], body)) {
		w.err = errors.New("a large value came back changed")
	}
}

// fillBuffers writes until the engine's write buffers have grown to their full
// size, which a gentle load would take most of a run to do.
func fillBuffers(ctx context.Context, address string) error {
	w := newWorker(address, everyone)
	defer w.disconnect()
	w.connect(ctx)
	for body, n := make([]byte, 100_000), 0; n < 3000 && w.err == nil; n++ {
		_, w.err = w.conn.Exec(putBlob, types.Int32(int32(-1-n)), body)
	}
	w.exec("TRUNCATE blobs")
	return w.err
}
