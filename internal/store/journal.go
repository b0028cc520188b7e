package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// journal is the statements on a keyspace's table of intents.
type journal struct{ put, find, remove, list backend.Statement }

// shards is how many partitions the journal has. It is part of the stored form.
const shards = 64

func (j *journal) prepare(p *preparer) {
	t := p.home.layout.Journal()
	if t == nil {
		return // the model has no entity
	}
	name := syntax.QuoteName(t.Name)
	j.put = p.prepare("INSERT INTO " + name + " (shard, id, entity, key, row) VALUES (?, ?, ?, ?, ?)")
	j.find = p.prepare("SELECT id, row FROM " + name + " WHERE shard = ? AND id = ?")
	j.remove = p.prepare("DELETE FROM " + name + " WHERE shard = ? AND id = ?")
	j.list = p.prepare("SELECT id, entity, key, row, writetime(key) FROM " + name + " WHERE shard = ? AND id >= ? AND id <= ?")
}

// intent says that a write to a row has begun, and may have left work undone.
type intent struct {
	entity *entity
	id     []byte
	key    [][]byte
	row    []byte // an encoded stamped write to replay, or nil

	renewed atomic.Int64 // when it was last written, in µs
	within  *intent      // of the write that waits for this one
}

func (t *txn) newIntent(e *entity, key [][]byte, row []byte, within *intent) *intent {
	in := &intent{entity: e, id: types.NewTimeUUID(t.now), key: key, row: row, within: within}
	in.renewed.Store(t.now.UnixMicro())
	return in
}

func shardOf(id []byte) int32 { return int32(tagOf(id) % shards) }

func intentKey(id []byte) [][]byte { return [][]byte{types.Int32(shardOf(id)), id} }

func (t *txn) addIntent(in *intent) {
	row := in.row
	if row == nil {
		row = types.Unset
	}
	values := append(intentKey(in.id), []byte(in.entity.Name), pack(in.key...), row)
	t.addAt(in.entity.home.protocol.journal.put, values, in.renewed.Load())
}

// renewal is how often a long write shows the sweepers that it is alive.
const renewal = time.Second

// keepAlive renews an intent, and those that wait for it, if it is time to.
func (t *txn) keepAlive(in *intent) error {
	t.readClock()
	for now := t.now.UnixMicro(); in != nil; in = in.within {
		if last := in.renewed.Load(); now-last > renewal.Microseconds() && in.renewed.CompareAndSwap(last, now) {
			t.addIntent(in)
		}
	}
	return t.flush()
}

// addWithdrawal queues the deletion of an intent, at a timestamp that no late
// write of it can pass.
func (t *txn) addWithdrawal(k *keyspace, id []byte) {
	t.addAt(k.protocol.journal.remove, intentKey(id), math.MaxInt64-1)
}

// withdraw deletes an intent. If that fails, a sweeper does needless work.
func (t *txn) withdraw(in *intent) {
	if t.addWithdrawal(in.entity.home, in.id); t.flush() != nil {
		in.entity.home.deployment.leaveIntent()
	}
}

// journaled does a write under an intent from which a sweeper can replay it.
func (t *txn) journaled(in *intent, write func() error) error {
	t.addIntent(in)
	err := t.flush()
	if err != nil && !mayTakeEffect(err) {
		return err
	}
	if err == nil {
		err = in.entity.home.secure(t.ctx)
	}
	if err == nil {
		if err = write(); err == nil {
			in.entity.home.deployment.finished.add(in.id)
		}
	}
	return unfinishedWrite(in.entity, err)
}

// finished has the ids of intents that are left for the next poll to delete, several
// to a request. Meanwhile they cost at most some needless work.
type finished struct {
	mu  sync.Mutex
	ids [][]byte
}

func (f *finished) add(id []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ids = append(f.ids, id)
}

func (d *deployment) withdrawFinished(ctx context.Context) {
	d.finished.mu.Lock()
	ids := d.finished.ids
	d.finished.ids = nil
	d.finished.mu.Unlock()

	k := d.current.Load()
	t := k.newTxn(ctx, k.inner)
	defer t.release()
	slices.SortFunc(ids, func(a, b []byte) int { return cmp.Compare(shardOf(a), shardOf(b)) })
	for _, id := range ids {
		t.addWithdrawal(k, id)
	}
	t.pack()
	_ = t.flush() // or else a sweeper deletes them
}

// stamped is a write that needs no read, and so can be replayed at any time.
type stamped struct {
	timestamp int64
	// row has the key, and is unset where the write leaves a column alone. A
	// deletion is a row that has expired.
	row
}

// encode names each column, so that a later model can still replay the write.
func (s stamped) encode(e *entity) []byte {
	parts := [][]byte{types.Int64(s.timestamp), types.Int64(s.expires)}
	for slot, c := range e.columns {
		if v := s.values[slot]; !types.IsUnset(v) {
			parts = append(parts, []byte(c.Name), v)
		}
	}
	return pack(parts...)
}

func (e *entity) decodeStamped(encoded []byte) stamped {
	parts := unpack(encoded)
	s := stamped{types.AsInt(parts[0]), row{make([][]byte, len(e.slots)), types.AsInt(parts[1])}}
	for slot := range e.columns {
		s.values[slot] = types.Unset
	}
	for pair := range slices.Chunk(parts[2:], 2) {
		if c := e.Table.Column(string(pair[0])); c != nil {
			s.values[c.Position] = pair[1]
		}
	}
	return s
}
