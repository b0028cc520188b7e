package storage

import (
	"time"
)

const (
	// quietTime without a write means that a burst of them is over.
	quietTime = 300 * time.Millisecond
	// Every second flush has Pebble rewrite the files below it. So what is moved out
	// of memory must be a share of their size, within these bounds.
	tidyShare            = 16
	leastTidy, amplyTidy = 1 << 20, 16 << 20
	// A database above mergeBytes is left to Pebble's own, gradual compactions.
	mergeBytes = 2 << 30
)

// tidyWhenQuiet gets the data ready for reading once writes pause. A row in a
// file is found and walked about twice as fast as one in a large memtable, and
// faster still once its versions have been merged.
//
// It changes no answer, so a failure is left for a request to meet and report.
func (db *DB) tidyWhenQuiet() {
	ticker := time.NewTicker(quietTime)
	defer ticker.Stop()
	var seen, weighed, flushed, compacted uint64
	for {
		select {
		case <-db.open.Done():
			return
		case keys := <-db.cluttered:
			db.cleanUp(keys)
			continue
		case <-ticker.C:
		}
		written := db.written.Load()
		if quiet := written == seen; !quiet || written == weighed || written-flushed < leastTidy {
			seen = written
			continue
		}
		weighed = written
		if written-flushed < min(uint64(db.tableBytes())/tidyShare, amplyTidy) {
			continue
		}
		flushed = written
		_ = db.pebble.Flush()
		// Rewriting everything only after half as much has been written bounds
		// its cost for each byte written.
		if total := db.tableBytes(); total < mergeBytes && 2*(written-compacted) > uint64(total) {
			compacted = written
			_ = db.compact(db.open, allKeys, total)
		}
	}
}

func (db *DB) tableBytes() int64 { return db.pebble.Metrics().Total().TablesSize }
