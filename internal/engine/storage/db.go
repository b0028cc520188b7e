// Package storage keeps rows, cells and tombstones on Pebble.
//
// Each row is one key (see rowkey) whose value holds all its cells. A write
// never reads: it adds a version of the row, and Pebble's merge operator
// reconciles versions cell by cell, by timestamp, when they are read or
// compacted.
//
// A delete of a partition or a range is applied to the rows at once, so reads
// never look for such tombstones. They are kept aside only for the rare write
// that arrives later with an older timestamp.
//
// Keys start with the number of a Space, which is a table between two
// truncations, or an index. Numbers are never reused, so dropping one is a
// matter of forgetting it and deleting its range.
//
// A commit is visible before it is durable. Whoever is about to reveal what it
// wrote or saw calls Session.Settle, and all who do so at once share one fsync.
package storage

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	syncPeriod = 100 * time.Millisecond
	// Writes wait while a read would have to look through this many flushes.
	maxSublevels = 24
	stallPoll    = 10 * time.Millisecond
)

// DB is an open database.
type DB struct {
	pebble *pebble.DB
	health *health
	disk   *disk // nil in memory
	lock   *pebble.Lock

	// writers is held shared by writes that do not read, and exclusively by
	// those that do.
	writers sync.RWMutex

	// Counts of commits. Once durable equals begun, there is nothing to sync.
	begun, finished, durable atomic.Uint64
	settles                  bool
	unsynced                 [groups]atomic.Int32 // see settle.go

	newest  [groups]atomic.Int64 // see ceiling.go
	raising sync.Mutex

	lost      atomic.Int64 // see clutter.go
	cluttered chan keyRange

	written atomic.Uint64 // bytes committed
	flushed atomic.Bool   // there has been a flush since admit last looked

	droppedMu sync.Mutex
	dropped   []keyRange // whose space is yet to be given back

	hot        chan []byte     // the keys of rows with many versions
	open       context.Context // done once Close is called, or the database fails
	shut       context.CancelFunc
	background sync.WaitGroup
}

// Flush moves what is in memory into tables on disk.
func (db *DB) Flush() error { return cmp.Or(db.pebble.Flush(), db.health.stopped()) }

// Settle waits until every commit that is visible is durable, unless the
// database syncs on a timer or is in memory. It fails once the database has stopped.
func (db *DB) Settle() error {
	if err := db.health.stopped(); err != nil || !db.settles {
		return err
	}
	return db.sync()
}

func (db *DB) sync() error {
	if db.durable.Load() == db.begun.Load() {
		return nil
	}
	finished := db.finished.Load()
	if err := db.pebble.LogData(nil, pebble.Sync); err != nil {
		return fmt.Errorf("syncing the log: %w", err)
	}
	if err := db.health.stopped(); err != nil {
		return err // which disk kept from Pebble
	}
	for {
		if durable := db.durable.Load(); durable >= finished || db.durable.CompareAndSwap(durable, finished) {
			return nil
		}
	}
}

func (db *DB) syncPeriodically() {
	ticker := time.NewTicker(syncPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-db.open.Done():
			_ = db.sync()
			return
		case <-ticker.C:
			_ = db.sync() // a failure stops the database
		}
	}
}

// admit refuses a write to a database that has failed, and holds one back while
// compactions are too far behind. Pebble's own stall could not be ended if they
// failed meanwhile.
func (db *DB) admit() error {
	if db.flushed.Load() {
		for db.Err() == nil && db.pebble.Metrics().Levels[0].Sublevels >= maxSublevels {
			time.Sleep(stallPoll)
		}
		db.flushed.Store(false)
	}
	return db.Err()
}

func (db *DB) commit(batch *pebble.Batch) error {
	if err := db.admit(); err != nil {
		return err
	}
	db.begun.Add(1)
	defer db.finished.Add(1)
	db.written.Add(uint64(batch.Len()))
	return batch.Commit(pebble.NoSync)
}

// get returns a copy of a key's value, or nil.
func (db *DB) get(key []byte) ([]byte, error) {
	value, closer, err := db.pebble.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer closer.Close()
	return append([]byte{}, value...), nil
}

// getNumber returns a key's value as a number, if there is one.
func (db *DB) getNumber(key []byte) (n int64, found bool, err error) {
	value, err := db.get(key)
	if value == nil {
		return 0, false, err
	}
	if len(value) != 8 {
		return 0, false, ErrCorrupt
	}
	return int64(binary.BigEndian.Uint64(value)), true, nil
}
