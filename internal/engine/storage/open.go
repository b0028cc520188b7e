package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Options say where and how a database is kept.
type Options struct {
	// Dir is the folder; with none, the database is in memory.
	Dir string
	// FS stands in for the operating system's files.
	FS vfs.FS
	// Periodic syncs the log on a timer, and Settle does not wait for it.
	Periodic bool
}

// Open opens a database, creating it if need be.
func Open(o Options) (*DB, error) {
	if o.Dir == "" {
		return openInMemory()
	}
	f := newFolder(o.FS, o.Dir)
	if err := f.claim(); err != nil {
		return nil, err
	}
	db, err := f.open(storeName, o.Periodic)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(db.health.working, func() { slog.Error("the database has failed", "error", db.Err()) })
	return db, nil
}

func newDB(dir string) *DB {
	db := &DB{health: newHealth(dir), hot: make(chan []byte, 16), cluttered: make(chan keyRange, 1)}
	db.open, db.shut = context.WithCancel(db.health.working)
	return db
}

func (db *DB) pebbleOptions(files vfs.FS) *pebble.Options {
	options := &pebble.Options{
		FS:                          files,
		FormatMajorVersion:          pebble.FormatValueSeparation,
		Merger:                      newMerger(db.hot),
		Logger:                      db.health,
		CacheSize:                   512 << 20, // memtables count against it
		MemTableSize:                64 << 20,
		MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold:       math.MaxInt32, // see admit
		LBaseMaxBytes:               256 << 20,
		EventListener: &pebble.EventListener{
			BackgroundError: db.health.backgroundError,
			DataCorruption:  db.health.corrupt,
			FlushEnd:        func(pebble.FlushInfo) { db.flushed.Store(true) },
		},
	}
	options.TargetFileSizes[0] = 16 << 20
	options.Levels[0] = pebble.LevelOptions{
		FilterPolicy: bloom.FilterPolicy(10),
		Compression:  func() *sstable.CompressionProfile { return sstable.SnappyCompression },
	}
	return options
}

func openInMemory() (db *DB, err error) {
	db = newDB("memory")
	options := db.pebbleOptions(vfs.NewMem())
	options.DisableWAL = true
	if db.pebble, err = pebble.Open("memory", options); err != nil {
		return nil, err
	}
	db.background.Go(db.collapseHotRows)
	db.background.Go(db.tidyWhenQuiet)
	return db, nil
}

// open locks and opens one of the folder's stores.
func (f folder) open(name string, periodic bool) (*DB, error) {
	store, lock, err := f.lock(name)
	if err != nil {
		return nil, err
	}
	db := newDB(f.dir)
	db.lock, db.settles = lock, !periodic
	db.disk = &disk{f.files, db.health, &ledger{files: f.files, store: store}}
	if err := db.recover(store); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	db.background.Go(db.collapseHotRows)
	db.background.Go(db.tidyWhenQuiet)
	db.background.Go(db.giveBackSpace)
	if periodic {
		db.background.Go(db.syncPeriodically)
	}
	return db, nil
}

// recover has Pebble open the store, once that is known to be whole: Pebble
// deletes the files that a damaged manifest no longer names.
func (db *DB) recover(store string) (err error) {
	if err := db.inspect(store); err != nil {
		return err
	}
	if db.health.checkWrite(db.disk.ledger.open()); db.Err() != nil {
		return db.Err()
	}
	options := db.pebbleOptions(db.disk)
	options.Lock = db.lock
	db.pebble, err = pebble.Open(store, options)
	if err != nil {
		err = db.unreadable(err)
	} else if err = db.health.stopped(); err != nil {
		_ = db.pebble.Close() // there is a graver error
	}
	if err != nil {
		_ = db.disk.ledger.close()
	}
	return cmp.Or(db.health.stopped(), err)
}

// inspect refuses a store that Pebble would open with less than it held.
func (db *DB) inspect(store string) error {
	files, ledger := db.disk.FS, db.disk.ledger
	found, err := pebble.Peek(store, files)
	if err != nil {
		return db.unreadable(err)
	}
	names, err := files.List(store)
	if err != nil {
		return db.unreadable(err)
	}
	// Pebble writes all of these only after the marker.
	if !found.Exists && slices.ContainsFunc(names, func(name string) bool {
		return isLog(name) || strings.HasSuffix(name, ".sst") || strings.HasPrefix(name, "OPTIONS-")
	}) {
		return db.health.damaged(errors.New("the file marker.manifest.* is missing"))
	}
	if err = ledger.load(); err == nil {
		err = ledger.check(files.PathBase(found.ManifestFilename))
	}
	if err == nil {
		return nil
	}
	if err = db.unreadable(err); errors.Is(err, ErrDamaged) {
		err = fmt.Errorf("%w. Or copy it, and delete %s from the copy to open what is left, which may be much older",
			err, files.PathJoin(storeName, ledgerName))
	}
	return err
}

// unreadable explains an error in reading the store.
func (db *DB) unreadable(err error) error {
	_, onFile := errors.AsType[*fs.PathError](err)
	switch _, format, newer := strings.Cut(err.Error(), "unknown format major version "); {
	case newer:
		return fmt.Errorf("the data folder %s has storage format %s, and this release reads formats up to %d: use a newer Partita",
			db.health.dir, format, pebble.FormatNewest)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("a file is missing: %w", err)
	case onFile:
		return fmt.Errorf("the data folder %s cannot be read: %w", db.health.dir, err)
	case errors.Is(err, pebble.ErrDBNotPristine):
		err = errors.New("the file marker.format-version.* is missing")
	}
	return db.health.damaged(err)
}

// Close makes every commit durable and closes the database. No Session may be
// in use. It fails if the database had stopped.
func (db *DB) Close() error {
	db.shut()
	db.background.Wait()
	if db.disk == nil {
		return db.pebble.Close()
	}
	db.reclaimDropped()
	db.shedLogs(closedLogBytes)
	err := errors.Join(db.pebble.Close(), db.disk.ledger.close(), db.lock.Close())
	return cmp.Or(db.health.stopped(), err)
}
