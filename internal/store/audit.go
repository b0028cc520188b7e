package store

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/scan"
)

// audit is the statements that read an entity's tables, to check or fill them.
type audit struct {
	*entity
	readTimed backend.Statement            // entity.read, then each own cell's TTL and timestamp
	reads     map[*table]backend.Statement // of all the columns of one row
	scans     map[*table]backend.Statement // of the key, then the identity, of each row in a range
}

func newAudit(ctx context.Context, e *entity) (*audit, error) {
	a := &audit{entity: e, reads: map[*table]backend.Statement{}, scans: map[*table]backend.Statement{}}
	p, timed := &preparer{ctx: ctx, home: e.home}, slices.Clone(e.stored)
	for _, c := range e.stored[len(e.Key):len(e.columns)] {
		timed = append(timed, &layout.Column{Kind: timeToLive, Name: c.Name}, &layout.Column{Kind: writeTime, Name: c.Name})
	}
	a.readTimed = p.prepare(selectText(e.source.Table, timed, equalities(e.source.Key())))
	for _, t := range e.tables {
		var all []*layout.Column
		for _, c := range t.columns {
			all = append(all, c.Column)
		}
		a.reads[t] = p.prepare(selectText(t.Table, all, equalities(t.Key())))
		listed := slices.Concat(all[:t.keys], t.owner())
		a.scans[t] = p.prepare(selectText(t.Table, listed, []string{scan.Condition(layout.QuotedNames(t.Partition))}))
	}
	return a, p.err
}

// owner returns the columns that tell whose row one is. A directory's rows are shared.
func (t *table) owner() []*layout.Column {
	if t.Purpose == layout.Directory {
		return nil
	}
	return t.identity()
}

// subject is a row that a scan found, and what is known of it.
type subject struct {
	key   [][]byte // the identity
	stray oldKey   // the row, if it is not in the source

	// As last examined, and good for as long as that transaction:
	row     row
	last    versioning
	written map[int]int64 // the timestamp of each own cell that is not null, by slot
	faults  []finding

	digest uint64 // of all that was seen
	seen   int    // how many examinations in a row have seen just that
	since  int64  // when the first of them ended, in µs
}

// finding is a wrong row of a table.
type finding struct {
	Fault
	table *table
	key   [][]byte
}

// eachSubject scans ranges of a table, several at a time.
func (a *audit) eachSubject(ctx context.Context, t *table, ranges []scan.Range, visit func([]*subject) error) error {
	s := scan.Scan{Runner: a.home.inner, Statement: a.scans[t], Consistency: a.home.options.readConsistency(), PageSize: scanPage}
	identity := t.owner()
	return unplaced(s.Each(ctx, ranges, scansAtOnce, func(rows [][][]byte) error {
		page := make([]*subject, len(rows))
		for i, r := range rows {
			if page[i] = (&subject{key: r[t.keys:]}); t != a.source {
				page[i].stray = oldKey{t, r[:t.keys:t.keys]}
			}
			for part, v := range page[i].key {
				page[i].key[part] = identity[part].Decode(v)
			}
		}
		return safely(func() error { return visit(page) })
	}))
}

// readSources reads the subjects' rows, with their true expiries.
func (a *audit) readSources(t *txn, page []*subject) error {
	found := make([]keeper, len(page))
	for i, s := range page {
		if key := t.arena.row(a.source.keys); a.source.fillKey(key, s.key) {
			t.addRead(a.readTimed, key, &found[i])
		}
	}
	if err := t.flush(); err != nil {
		return err
	}
	for i, s := range page {
		if s.row, s.last, s.written = t.unexpired(a.rowOf(&found[i])), (versioning{}), nil; a.liveAt >= 0 {
			s.last = a.versioningOf(&found[i])
		}
		if s.row.exists() {
			a.timed(t, s, found[i].rows[0][len(a.stored):])
		}
	}
	return nil
}

// examination is what one look at a subject reads beside its source row.
type examination struct {
	*subject
	parents  []keeper // beside the entity's
	intents  []*keeper
	expected []change
	copies   []keeper // beside expected, or one for a stray
}

// examine finds the subjects' faults. If it is careful, it also asks whether
// writes are under way, and counts no sighting while one is.
//
// The reads go in this order so that, when two examinations see the same
// versions, the first read the copies while nothing was being written.
func (a *audit) examine(t *txn, page []*subject, careful bool) error {
	if err := a.readSources(t, page); err != nil {
		return err
	}
	looks := make([]examination, len(page))
	steps := []func(*txn, *examination){a.askParents, a.askIntents, a.askCopies}
	if !careful {
		steps = slices.Delete(steps, 1, 2)
	}
	for _, ask := range steps {
		for i := range looks {
			looks[i].subject = page[i]
			ask(t, &looks[i])
		}
		if err := t.flush(); err != nil {
			return err
		}
	}
	ended := t.options.Clock().UnixMicro()
	for i := range looks {
		x := &looks[i]
		if x.faults = a.faultsOf(t, x); len(x.faults) == 0 {
			continue
		}
		if digest := x.sum(); digest != x.digest || slices.ContainsFunc(x.intents, func(k *keeper) bool { return len(k.rows) > 0 }) {
			x.digest, x.seen, x.since = digest, 0, ended
		}
		x.seen++
	}
	return nil
}

func (a *audit) askParents(t *txn, x *examination) {
	if x.stray.table == nil && x.row.exists() {
		x.parents = make([]keeper, len(a.parents))
		for i, l := range a.parents {
			t.askRow(l.parent, t.parentKey(l, x.row), &x.parents[i])
		}
	}
}

func (a *audit) askIntents(t *txn, x *examination) {
	if a.home.protocol == nil {
		return
	}
	ids := [][]byte{x.last.intent}
	if !slices.ContainsFunc(x.key, isNull) {
		ids[0] = a.lastIntent(x.last, x.key)
	}
	for i := range x.parents {
		ids = append(ids, a.parents[i].parent.versioningOf(&x.parents[i]).intent)
	}
	for _, id := range slices.DeleteFunc(ids, isNull) {
		x.intents = append(x.intents, &keeper{})
		t.addRead(a.home.protocol.journal.find, intentKey(id), x.intents[len(x.intents)-1])
	}
}

func (a *audit) askCopies(t *txn, x *examination) {
	x.expected = slices.DeleteFunc(a.changes(nil, &t.arena, row{}, x.row), func(c change) bool {
		return c.after.expires <= t.seconds || c.table == a.source && !a.home.unfilled[c.table.Name]
	})
	if stray := x.stray; stray.table != nil {
		wanted := slices.ContainsFunc(x.expected, func(c change) bool {
			return c.table == stray.table && c.table.sameKey(c.after, image{cells: stray.cells})
		})
		if x.expected = nil; !wanted {
			x.copies = make([]keeper, 1)
			t.addRead(a.reads[stray.table], stray.cells, &x.copies[0])
		}
		return
	}
	x.copies = make([]keeper, len(x.expected))
	for i, c := range x.expected {
		if key := c.after.cells[:c.table.keys]; c.table.checkKeySize(key) == nil {
			t.addRead(a.reads[c.table], key, &x.copies[i])
		}
	}
}

func (a *audit) faultsOf(t *txn, x *examination) (faults []finding) {
	if stray := x.stray; stray.table != nil {
		switch {
		case len(x.copies) == 0 || len(x.copies[0].rows) == 0:
			return nil
		case stray.table.Role == layout.Support && a.home.protocol != nil:
			return []finding{{Leftover, stray.table, stray.cells}}
		}
		return []finding{{Orphaned, stray.table, stray.cells}}
	}
	if len(x.parents) > 0 {
		carried, due := t.copyOf(a.entity, x.row), t.copyOf(a.entity, x.row)
		for i, l := range a.parents {
			l.inherit(due, l.parent.rowOf(&x.parents[i]))
		}
		a.dropExpiredAncestors(carried, t.seconds)
		if a.dropExpiredAncestors(due, t.seconds); !slices.EqualFunc(carried.values, due.values, same) {
			faults = append(faults, finding{Stale, a.source, x.key})
		}
	}
	for i, c := range x.expected {
		switch key, rows := c.after.cells[:c.table.keys], x.copies[i].rows; {
		case len(rows) == 0:
			faults = append(faults, finding{Missing, c.table, key})
		case !c.table.holds(rows[0], c.after, t.seconds):
			faults = append(faults, finding{Stale, c.table, key})
		}
	}
	return faults
}

// holds reports whether a stored row is an image, less the cells that have expired.
func (t *table) holds(stored [][]byte, m image, now int64) bool {
	for i := t.keys; i < len(t.columns); i++ {
		switch want := m.cells[i]; {
		case t.expiry(m, i) <= now:
		case t.columns[i].Kind == layout.Expiry: // it may have been worked out from a TTL
			if (stored[i] == nil) != (want == nil) {
				return false
			}
		case t.columns[i].Kind == layout.Value && t.columns[i].Field.Column.IsKey() && stored[i] != nil && want != nil:
			if t.columns[i].Type.Compare(stored[i], want) != 0 { // a source may spell its key otherwise
				return false
			}
		case !same(stored[i], want):
			return false
		}
	}
	return true
}

// sum returns a digest of all that the examination read.
func (x *examination) sum() uint64 {
	h := fnv.New64a()
	h.Write(pack(x.row.values...))
	fmt.Fprint(h, x.last.version, x.written, len(x.faults))
	for _, found := range slices.Concat(x.parents, x.copies) {
		for _, r := range found.rows {
			h.Write(pack(r...))
		}
		h.Write([]byte{0})
	}
	return h.Sum64()
}
