package storage

import (
	"bytes"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// Pebble steps over deleted keys and covered versions one by one, until a
// compaction drops them. At the head of a queue, or in a hot row, each read would
// so cost more than the last. The time lost that way is added up, and once it
// passes what the last clean-up took, the range is compacted.

const (
	// A walk is cluttered if it steps over more than usualSteps for each key that it
	// gives, and fewSteps besides.
	usualSteps = 8
	fewSteps   = 64
	stepTime   = 100 * time.Nanosecond
	// leastCleanup is what a clean-up is taken to cost, at the least.
	leastCleanup = 2 * time.Millisecond
)

// noteWalk accounts for what an iterator has done since it was last noted, as a
// walk of a range within one group.
func (db *DB) noteWalk(iter *pebble.Iterator, keys keyRange) {
	stats := iter.Stats()
	iter.ResetStats()
	moves := func(kind pebble.IteratorStatsKind) int {
		return stats.ForwardSeekCount[kind] + stats.ReverseSeekCount[kind] + stats.ForwardStepCount[kind] + stats.ReverseStepCount[kind]
	}
	wasted := moves(pebble.InternalIterCall) + int(stats.InternalStats.PointsCoveredByRangeTombstones) - usualSteps*moves(pebble.InterfaceCall)
	if wasted <= fewSteps || db.lost.Add(int64(wasted)*int64(stepTime)) < int64(leastCleanup) || len(db.cluttered) > 0 {
		return
	}
	select {
	case db.cluttered <- keyRange{bytes.Clone(keys.lo), bytes.Clone(keys.hi)}:
	default:
	}
}

// cleanUp changes no answer, so a failure is left for a request to meet and report.
func (db *DB) cleanUp(keys keyRange) {
	if db.lost.Load() < int64(leastCleanup) {
		return // it was asked for during the last one
	}
	db.lost.Store(0)
	start := time.Now()
	_ = db.compact(db.open, keys, db.pebble.Metrics().Levels[0].TablesSize)
	db.lost.Add(-int64(time.Since(start)))
}
