package design

import (
	"math"
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// This file counts the requests of the store's three write paths, step by step,
// for a write that meets no other. It leaves out directory entries, which a
// process writes once for all the rows of a bucket, and takes every copy to be
// written, though the store passes over one that stays as it was.

// keyBytes is the size allowed for a row that holds little but a key: an intent,
// a claim or a link.
const keyBytes = 50

var (
	smallRead  = reading(1, 1, 1, keyBytes)
	smallWrite = writing(keyBytes)
)

// tally adds up a write's steps, and keeps their names if asked to.
type tally struct {
	load
	naming bool
	steps  []Step
}

func (t *tally) add(what string, l load) {
	t.load = t.plus(l)
	if t.naming && l.requests > 0 {
		t.steps = append(t.steps, Step{what, l.requests})
	}
}

// rewrite is what one write of a row does to the tables beside its source.
type rewrite struct {
	copies     load
	leftBehind float64 // rows deleted
	bytes      float64 // of the copies
}

func (e *entity) rewriteOf(change int) rewrite {
	var r rewrite
	c := &e.changes[change]
	deletes := c.at.IsRoot() && c.operation.kind == model.Delete
	for _, s := range e.copies {
		rows := s.rewriting.requests
		if deletes || s.moves[change] {
			r.leftBehind += rows
		}
		if !deletes {
			r.copies.requests += rows
			r.copies.cost += s.rewriting.cost
			r.bytes += s.width.written() * rows
		}
	}
	return r
}

func (r rewrite) total() load { return r.copies.plus(smallWrite.times(r.leftBehind)) }

// packed is the same writes in the fewest requests that the store sends them in. Their
// cost stays, since each row still goes to replicas of its own.
func packed(writes load, bytes float64) load {
	writes.requests = min(writes.requests, max(math.Ceil(writes.requests/layout.PackedRows), math.Ceil(bytes/layout.PackedBytes)))
	return writes
}

// commit tallies the writing of one row by one of the entity's changes. The
// touches that this sets off are changes of the entities that they rewrite.
func (e *entity) commit(t *tally, change int) {
	c, r := &e.changes[change], e.rewriteOf(change)
	rowBytes := e.home().width.written()
	switch c.pathOf(e.path) {
	case layout.Versioned:
		e.commitVersioned(t, c, r, rowBytes)
	case layout.Generated:
		commitJournaled(t, r, rowBytes, slices.ContainsFunc(e.children, (*link).isFollowed))
	case layout.Plain:
		if c.operation.partial {
			t.add("read the row, to keep its one expiry", reading(1, 1, 1, rowBytes))
		}
		all := writing(rowBytes).plus(r.total())
		if all.requests > 1 && rowBytes+r.bytes < batchBytes {
			batch := batched(all, rowBytes+r.bytes)
			if c.operation.generated {
				// One more table could put this write on the generated path, and the
				// search relies on that never being a saving.
				batch.cost = min(batch.cost, all.cost+writing(rowBytes).cost+smallWrite.cost)
			}
			t.add("write every table in one logged batch", batch)
		} else {
			commitJournaled(t, r, rowBytes, false)
		}
	}
}

func commitJournaled(t *tally, r rewrite, rowBytes float64, sourceFirst bool) {
	if r.total().requests == 0 {
		t.add("write the row", writing(rowBytes))
		return
	}
	t.add("journal the row", writing(rowBytes))
	if sourceFirst {
		t.add("write the source row", writing(rowBytes))
		t.add("write the copies", packed(r.total(), r.bytes))
	} else {
		t.add("write every table", packed(writing(rowBytes).plus(r.total()), rowBytes+r.bytes))
	}
	t.add("delete the journal entry, with those of other writes", load{requests: 1.0 / layout.PackedRows, cost: smallWrite.cost})
}

// bonds counts the parents and unique values that a write takes up and leaves.
type bonds struct{ linked, unlinked, claimed, freed float64 }

func (e *entity) bondsOf(c *change) (b bonds, parentReads load) {
	op, own := c.operation, c.at.IsRoot()
	deletes := own && op.kind == model.Delete
	for _, l := range e.parents {
		if !l.isFollowed() {
			continue
		}
		moved := own && overlap(l.Columns, op.sets)
		linked := moved || own && lists.Subset(l.Columns, op.gives)
		b.linked += float64(bit(linked))
		b.unlinked += float64(bit(moved || deletes))
		if linked || !own {
			parentReads = parentReads.plus(smallRead)
		}
	}
	for _, u := range e.Uniques {
		moved := own && overlap(u.Columns, op.sets)
		b.claimed += float64(bit(moved || own && lists.Subset(u.Columns, op.gives)))
		b.freed += float64(bit(moved || deletes))
	}
	return b, parentReads
}

func (e *entity) commitVersioned(t *tally, c *change, r rewrite, rowBytes float64) {
	b, parentReads := e.bondsOf(c)
	fresh := c.creates() && c.operation.generated // there can be no row or child yet

	if !fresh {
		t.add("read the source row", reading(1, 1, 1, rowBytes))
	}
	t.add("journal an intent", smallWrite)
	if !c.creates() {
		t.add("see whether the row's last write finished", smallRead)
	}
	t.add("link to new parents", smallWrite.times(b.linked))
	t.add("read parents", parentReads)
	t.add("claim unique values", comparingAndSetting(keyBytes).times(b.claimed))
	t.add("compare-and-set the source row", comparingAndSetting(rowBytes))
	t.add("write the copies, and delete those left", packed(r.total(), r.bytes))
	if c.creates() && !fresh {
		var waiting load
		for _, l := range e.children {
			waiting = waiting.plus(smallRead.times(float64(l.buckets * bit(l.isFollowed()))))
		}
		t.add("look for children that came first", waiting)
	}
	t.add("delete old links", smallWrite.times(b.unlinked))
	t.add("free old claims", comparingAndSetting(keyBytes).times(b.freed))
	t.add("delete the intent", smallWrite)
}
