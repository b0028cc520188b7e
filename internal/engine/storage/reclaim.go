package storage

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// Pebble compacts when writes fill a level, and a delete is a small write, so by
// itself it may keep deleted data for ever. The functions here compare what the
// files hold with what can still be read, and rewrite them where that pays.
// They change no answer.

const (
	// Files are rewritten once garbage is more than 1/garbageShare of the live
	// bytes, and more than garbageBytes.
	garbageShare = 4
	garbageBytes = 64 << 10
	// keyTrailer is what a file adds to each key.
	keyTrailer = 8

	// Pebble keeps old logs to write over, which makes a sync cheaper. A database
	// that is closed, or has had next to no writes for idleTime, keeps less.
	closedLogBytes = 1 << 20
	idleLogBytes   = 8 << 20
	idleTime       = 10 * time.Second
)

// keyRange runs from lo up to, but not including, hi.
type keyRange struct{ lo, hi []byte }

var allKeys = keyRange{[]byte{0}, NewSpace(math.MaxUint32).key(nil, math.MaxUint8)}

// Reclaim gives back the disk space of what has been deleted or overwritten in
// one stretch of the keys. It starts at from, which is nil for the first, and
// returns where the next starts, or nil after the last.
func (db *DB) Reclaim(from []byte) (next []byte, err error) {
	keys := allKeys
	if from != nil {
		keys.lo = from
	}
	return db.reclaimStretch(keys)
}

// reclaimStretch goes as far into keys as one file of the lowest level reaches.
func (db *DB) reclaimStretch(keys keyRange) (next []byte, err error) {
	levels, err := db.pebble.SSTables(pebble.WithKeyRangeFilter(keys.lo, keys.hi))
	if err != nil {
		return nil, err
	}
	if lowest := levels[len(levels)-1]; len(lowest) > 1 {
		next = bytes.Clone(lowest[1].Smallest.UserKey)
		keys.hi = next
	}
	stored, err := db.storedBytes(keys)
	if err != nil || stored <= garbageBytes {
		return next, err
	}
	live, err := db.liveBytes(keys)
	if err != nil || stored-live <= max(live/garbageShare, garbageBytes) {
		return next, err
	}
	if err := db.compact(db.health.working, keys, live); err != nil {
		return nil, cmp.Or(db.Err(), err)
	}
	return next, nil
}

// compact rewrites a range, unless the disk lacks room for size bytes to stand
// beside the old files. Running out would stop the database.
func (db *DB) compact(ctx context.Context, keys keyRange, size int64) error {
	if db.disk != nil {
		if usage, err := db.disk.GetDiskUsage(db.disk.ledger.store); err == nil && usage.AvailBytes < uint64(size) {
			return nil
		}
	}
	return db.pebble.Compact(ctx, keys.lo, keys.hi, false)
}

// storedBytes estimates what the files hold in a range, before compression.
func (db *DB) storedBytes(keys keyRange) (int64, error) {
	levels, err := db.pebble.SSTables(pebble.WithKeyRangeFilter(keys.lo, keys.hi), pebble.WithProperties(), pebble.WithApproximateSpanBytes())
	var total float64
	for _, file := range slices.Concat(levels...) {
		total += float64(file.Properties.RawKeySize+file.Properties.RawValueSize) * float64(file.ApproximateSpanBytes) / float64(file.Size)
	}
	return int64(total), err
}

func (db *DB) liveBytes(keys keyRange) (total int64, err error) {
	iter, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: keys.lo, UpperBound: keys.hi})
	if err != nil {
		return 0, err
	}
	for more := iter.First(); more; more = iter.Next() {
		value := iter.LazyValue()
		total += int64(len(iter.Key()) + keyTrailer + value.Len())
	}
	return total, iter.Close()
}

// noteDropped has the space of a range given back soon, without waiting for a sweep.
func (db *DB) noteDropped(keys keyRange) {
	if db.disk == nil {
		return
	}
	db.droppedMu.Lock()
	defer db.droppedMu.Unlock()
	db.dropped = append(db.dropped, keys)
}

// reclaimDropped leaves a failure for a sweep or a request to meet and report.
func (db *DB) reclaimDropped() {
	db.droppedMu.Lock()
	dropped := db.dropped
	db.dropped = nil
	db.droppedMu.Unlock()
	if len(dropped) == 0 {
		return
	}
	// Whoever staged the drops holds the lock until they are committed.
	db.writers.RLock()
	healthy := db.Err() == nil
	db.writers.RUnlock()
	for _, keys := range dropped {
		for healthy && keys.lo != nil {
			keys.lo, _ = db.reclaimStretch(keys)
			healthy = db.Err() == nil
		}
	}
}

func (db *DB) giveBackSpace() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	seen, since := db.written.Load(), time.Now()
	for {
		select {
		case <-db.open.Done():
			return
		case <-ticker.C:
		}
		db.reclaimDropped()
		if time.Since(since) >= idleTime {
			if db.written.Load()-seen < leastTidy {
				db.shedLogs(idleLogBytes)
			}
			seen, since = db.written.Load(), time.Now()
		}
	}
}

// shedLogs empties the logs into tables and removes them, if they take more than
// limit. That takes two rounds, as the log that the first starts is a reused one.
func (db *DB) shedLogs(limit int64) {
	for range 2 {
		paths, size := db.disk.logs()
		if size <= limit || db.Err() != nil || db.Flush() != nil {
			return
		}
		for _, path := range paths {
			_ = db.disk.Remove(path) // Pebble may have got there first
		}
	}
}

// logs returns the paths of the logs that can be seen, and their total size.
func (d *disk) logs() (paths []string, size int64) {
	names, _ := d.List(d.ledger.store)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isLog(name) }) {
		path := d.PathJoin(d.ledger.store, name)
		if info, err := d.Stat(path); err == nil {
			paths, size = append(paths, path), size+info.Size()
		}
	}
	return paths, size
}
