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
// wrote or saw calls Settle, and all who do so at once share one fsync.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const syncPeriod = 100 * time.Millisecond

// Options say where and how a database is kept.
type Options struct {
	// Dir is the folder; with none, the database is in memory.
	Dir string
	// FS stands in for the operating system's files.
	FS vfs.FS
	// Periodic syncs the log on a timer, and Settle does not wait for it.
	Periodic bool
}

// DB is an open database.
type DB struct {
	pebble *pebble.DB
	lock   *pebble.Lock

	// writers is held shared by writes that do not read, and exclusively by
	// those that do.
	writers sync.RWMutex

	// Counts of commits. Once durable equals begun, there is nothing to sync.
	begun, finished, durable atomic.Uint64
	settles                  bool

	written atomic.Uint64 // bytes committed

	hot        chan hotRow
	open       context.Context // done once Close is called
	shut       context.CancelFunc
	background sync.WaitGroup
}

// Open opens a database, creating it if need be.
func Open(o Options) (*DB, error) {
	db := &DB{settles: o.Dir != "" && !o.Periodic, hot: make(chan hotRow, 16)}
	options := &pebble.Options{
		FS:                          cmp.Or(o.FS, vfs.Default),
		FormatMajorVersion:          pebble.FormatValueSeparation,
		Merger:                      newMerger(db.hot),
		Logger:                      quiet{pebble.DefaultLogger},
		CacheSize:                   512 << 20, // memtables count against it
		MemTableSize:                64 << 20,
		MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold:       24,
		LBaseMaxBytes:               256 << 20,
	}
	options.TargetFileSizes[0] = 16 << 20
	options.Levels[0] = pebble.LevelOptions{
		FilterPolicy: bloom.FilterPolicy(10),
		Compression:  func() *sstable.CompressionProfile { return sstable.SnappyCompression },
	}
	if o.Dir == "" {
		options.FS, options.DisableWAL = vfs.NewMem(), true
	}
	store, lock, err := claim(options.FS, cmp.Or(o.Dir, "memory"))
	if err != nil {
		return nil, err
	}
	db.lock, options.Lock = lock, lock
	if db.pebble, err = pebble.Open(store, options); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", store, err), lock.Close())
	}
	db.open, db.shut = context.WithCancel(context.Background())
	db.background.Go(db.collapseHotRows)
	db.background.Go(db.tidyWhenQuiet)
	if o.Dir != "" && o.Periodic {
		db.background.Go(db.syncPeriodically)
	}
	return db, nil
}

// quiet keeps Pebble's running commentary off standard error.
type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

// Close makes every commit durable and closes the database. No Session may be
// in use.
func (db *DB) Close() error {
	db.shut()
	db.background.Wait()
	return errors.Join(db.pebble.Close(), db.lock.Close())
}

// Flush moves what is in memory into tables on disk.
func (db *DB) Flush() error { return db.pebble.Flush() }

// Settle waits until every commit that is visible is durable, unless the
// database syncs on a timer or is in memory.
func (db *DB) Settle() error {
	if !db.settles {
		return nil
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
			return
		case <-ticker.C:
			_ = db.sync() // Pebble stops the process if its log cannot be written
		}
	}
}

func (db *DB) commit(batch *pebble.Batch) error {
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
