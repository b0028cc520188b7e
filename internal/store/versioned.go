package store

import (
	"cmp"
	"errors"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/layout"
)

// rewrite is one write on the versioned path. The source row is the truth, and
// is replaced by compare-and-set; its copies are then written with its version
// as their timestamp, so that they agree in the end whatever order they arrive in.
//
//  1. Read the source row, whose version is the base.
//  2. Journal an intent, and link to any new parent. If the row's last intent
//     is still there, the row is unfinished.
//  3. Read the new parents, and claim the new unique values.
//  4. Compare-and-set the source row, noting in it the keys that it leaves.
//  5. Write the copies, and delete those left.
//  6. Touch the children, if they carry anything that changed.
//  7. Delete the links and free the claims that were left, then the intent.
//
// A write that finds a row unfinished does its predecessor's steps with its own.
// A touch is a write that changes nothing: it finishes what went before, and it
// makes every slower writer of the row start again.
type rewrite struct {
	*txn
	entity *entity
	key    [][]byte
	decide decision
	fresh  bool // the key was just generated, so there is no row or child yet

	// A touch for a parent rereads that parent, and drops the link that led here
	// if the row no longer needs it.
	rejoin   []*link
	stray    []oldKey
	thorough bool    // it takes the row for unfinished
	within   *intent // of the write that waits for this one
	// restores, if set, picks tables that may lack the row, and so get all of it.
	restores func(*table) bool

	replayed bool // it found the row's birth (generated.go)

	// The attempt under way.
	before, after row
	last, next    versioning
	unfinished    bool
	intent        *intent
	left          []oldKey // those of next.oldKeys that the row no longer has
}

// touch returns a write that leaves a row as it is. Its caller releases it.
func (t *txn) touch(e *entity, key [][]byte) *rewrite {
	w := &rewrite{txn: e.home.newTxn(t.ctx, t.runner), entity: e, key: key}
	w.decide = func(before row) (row, error) {
		if !before.exists() {
			return row{}, nil
		}
		return w.copyOf(e, before), nil
	}
	return w
}

// run commits the write, and returns the row as it left it.
func (w *rewrite) run() (row, error) {
	if err := w.retry(w.entity, w.attempt); err != nil {
		return row{}, err
	}
	if err := w.writeCopies(); err != nil {
		return row{}, unfinishedWrite(w.entity, err)
	}
	if err := w.touchChildren(); err != nil {
		return row{}, unfinishedWrite(w.entity, err)
	}
	if w.tidy() == nil {
		w.withdraw(w.intent)
	} else {
		w.entity.home.deployment.leaveIntent()
	}
	return w.after, nil
}

// attempt takes the steps up to the compare-and-set.
func (w *rewrite) attempt() (err error) {
	if err := w.readSource(); err != nil {
		return err
	}
	if w.after, err = w.decide(w.unexpired(w.before)); err != nil {
		return err
	}
	if err := w.listChanges(); err != nil {
		return err
	}
	w.intent = w.newIntent(w.entity, w.key, nil, w.within)
	w.next = versioning{
		version: max(w.now.UnixMicro(), w.last.version+1), intent: w.intent.id,
		history: w.last.history.with(w.last.version, w.intent.id, w.now),
	}
	for _, step := range []func() error{w.announce, w.readParents, w.claimValues, w.swapSource} {
		if err = step(); err != nil {
			break
		}
	}
	if err != nil && !errors.Is(err, errUnfinished) {
		w.withdraw(w.intent)
	}
	if errors.Is(err, errLost) {
		w.fresh = false
	}
	return err
}

func (w *rewrite) readSource() error {
	w.found.rows = nil
	if !w.fresh {
		w.askRow(w.entity, w.key, &w.found)
	}
	err := w.flush()
	w.before, w.last = w.entity.rowOf(&w.found), w.entity.versioningOf(&w.found)
	w.readClock()
	return err
}

// announce is step 2. A parent that changes from here on finds the link, and one
// that changed before is read in the next step.
func (w *rewrite) announce() error {
	e, last := w.entity, &keeper{}
	w.addIntent(w.intent)
	if id := e.lastIntent(w.last, w.key); id != nil && !w.fresh {
		w.addRead(e.home.protocol.journal.find, intentKey(id), last)
	}
	for _, c := range w.changes {
		switch {
		case c.table.Purpose != layout.Links || !c.after.exists() || c.before.exists() && !w.mayLack(c.table):
		case c.after.expires == never:
			w.put(c, w.next.version, w.mayLack(c.table))
		default:
			// Only a write that has committed may say when a link expires.
			w.addAt(c.table.pend, slices.Concat([][]byte{w.ttl(e.outlast(w.seconds))}, c.after.cells), w.next.version)
		}
	}
	if err := w.flush(); err != nil {
		return err
	}
	if len(last.rows) > 0 && w.last.version == 0 && !w.replayed {
		w.replayed = true
		return cmp.Or(w.replaySource(e, last.rows[0][0], last.rows[0][1]), errLost)
	}
	w.unfinished = w.thorough || len(last.rows) > 0
	return e.home.secure(w.ctx)
}

func (w *rewrite) mayLack(t *table) bool { return w.restores != nil && w.restores(t) }

// readParents completes the new row, and so its changes.
func (w *rewrite) readParents() error {
	e := w.entity
	if len(e.parents) == 0 || !w.after.exists() {
		return nil
	}
	found := make([]*keeper, len(e.parents))
	for i, l := range e.parents {
		if l.needsParent(w.unexpired(w.before), w.after) || slices.Contains(w.rejoin, l) {
			found[i] = &keeper{}
			w.askRow(l.parent, w.parentKey(l, w.after), found[i])
		}
	}
	if err := w.flush(); err != nil {
		return err
	}
	for i, l := range e.parents {
		if found[i] != nil {
			l.inherit(w.after, l.parent.rowOf(found[i]))
		}
	}
	e.dropExpiredAncestors(w.after, w.seconds)
	return w.listChanges()
}

// swapSource is step 4.
func (w *rewrite) swapSource() error {
	e := w.entity
	w.noteOldKeys()
	key := w.arena.row(e.source.keys)
	if !e.source.fillKey(key, w.key) {
		return e.source.checkKeySize(key)
	}
	w.readClock()
	statements := w.sourceWrites(e, e.sourceChange(w.changes), key, &w.next, w.mayLack(e.source))
	statements[0] = backend.Bound{Statement: e.swap, Values: append(statements[0].Values, versionValue(w.last.version))}
	return w.swap(e, statements, w.last.version, w.intent.id, func() (history, error) {
		w.askRow(e, w.key, &w.found)
		err := w.flush()
		return e.versioningOf(&w.found).history, err
	})
}

// noteOldKeys works out what the write leaves behind, and what it must record
// for a successor in case it goes no further. A key whose life is being
// shortened is recorded too, or the row could expire and leave it for ever.
func (w *rewrite) noteOldKeys() {
	candidates, current := slices.Clone(w.stray), map[string]image{}
	if w.unfinished {
		candidates = append(candidates, w.last.oldKeys...)
	}
	for _, c := range w.changes {
		if c.table == w.entity.source || c.table.Purpose == layout.Directory {
			continue
		}
		if c.after.exists() {
			current[c.table.nameOf(c.after.cells)] = c.after
		}
		if c.before.exists() && (!c.after.exists() || c.after.expires < c.before.expires) {
			candidates = append(candidates, oldKey{c.table, c.before.cells[:c.table.keys]})
		}
	}
	seen := map[string]bool{}
	w.left = nil
	for _, k := range candidates {
		name := k.table.nameOf(k.cells)
		if seen[name] || current[name].expires == never {
			continue
		}
		seen[name], w.next.oldKeys = true, append(w.next.oldKeys, k)
		if !current[name].exists() {
			w.left = append(w.left, k)
		}
	}
}

// writeCopies is step 5. Only after a finished write are the copies known to
// hold the old row, so that what has not changed can be left out.
func (w *rewrite) writeCopies() error {
	e, version := w.entity, w.next.version
	whole := w.unfinished || !w.before.exists() && w.last.version != 0
	w.readClock()
	for _, c := range w.changes {
		switch role := c.table.Role; {
		case !c.after.exists():
		case role == layout.Copy || role == layout.Lookup:
			w.put(c, version, whole || w.mayLack(c.table))
		case c.table.Purpose == layout.Links:
			before := int64(never) // as announce leaves a new link that is to last
			if c.before.exists() {
				before = c.before.expires
			}
			if c.after.expires = e.outlast(c.after.expires); w.unfinished || w.mayLack(c.table) || c.after.expires != e.outlast(before) {
				w.put(c, version, true)
			}
		}
	}
	for _, k := range w.left {
		if k.table.Role != layout.Support {
			w.addAt(k.table.remove, k.cells, version)
		}
	}
	w.pack()
	return w.flushWithEntries(e.home.protocol, w.changes)
}

// touchChildren is step 6. It touches every child that has a link, even one that
// is absent, has moved or already matches: a slower write may be about to make it
// otherwise with the values that it read before.
func (w *rewrite) touchChildren() error {
	for _, l := range w.entity.children {
		if w.fresh || !w.unfinished && !l.passesOn(w.before, w.after) {
			continue
		}
		err := w.eachChild(l, w.key, func(keys [][][]byte) error {
			return inParallel(len(keys), w.options.Concurrency, func(i int) error { return w.touchChild(l, keys[i]) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *rewrite) touchChild(l *link, key [][]byte) error {
	child := w.touch(l.child, key)
	defer child.release()
	if err := child.keepAlive(w.intent); err != nil {
		return err
	}
	found := l.table.image(&child.arena, child.childRow(l, key, w.key))
	child.rejoin, child.stray, child.within = []*link{l}, []oldKey{{l.table, found.cells}}, w.intent
	_, err := child.run()
	return err
}

// tidy is step 7. A link goes only now, so that until the copies are right a
// parent can still find the row.
func (w *rewrite) tidy() error {
	for _, k := range w.left {
		switch k.table.Purpose {
		case layout.Links:
			w.addAt(k.table.remove, k.cells, w.next.version)
		case layout.Claims:
			w.add(k.table.claims.freeOlder, k.table.claims.freeing(k.cells, w.key, w.next.version))
		default:
		}
	}
	return w.flush()
}
