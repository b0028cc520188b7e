package store

import (
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/layout"
)

// commitGenerated inserts a row whose key nobody else can know yet, and so needs
// no compare-and-set. It becomes known through the source row, which is therefore
// written before any copy.
func (t *txn) commitGenerated(e *entity, decide decision) error {
	after, err := decide(row{})
	if err != nil {
		return err
	}
	t.changes = e.changes(t.changes[:0], &t.arena, row{}, after)
	if err := checkKeySizes(t.changes); err != nil {
		return err
	}
	if err := t.flushWithEntries(e.home.protocol, t.changes); err != nil {
		return err
	}
	s := stamped{t.now.UnixMicro(), after}
	copies := slices.DeleteFunc(slices.Clone(t.changes), func(c change) bool { return c.table == e.source || c.table.Role == layout.Support })
	if len(copies) == 0 {
		t.addFenced(e, firstTimestamp, t.newSource(e, s, nil)...)
		return t.unjournaled(e, s, t.flush())
	}
	in := t.newIntent(e, after.values[:len(e.Key)], s.encode(e), nil)
	return t.journaled(in, func() error {
		if err := t.writeNewSource(e, s, in.id); err != nil {
			return err
		}
		for _, c := range copies {
			t.put(c, s.timestamp, false)
		}
		return t.flush()
	})
}

// firstTimestamp is that of a generated row's source, so that any compare-and-set
// of it wins, whatever the clocks say and however late the row arrives.
const firstTimestamp = 1

func (t *txn) writeNewSource(e *entity, s stamped, intent []byte) error {
	t.addTogether(t.newSource(e, s, intent)).Timestamp = backend.Some(firstTimestamp)
	return t.flush()
}

// newSource returns the statements that write a generated row's source.
func (t *txn) newSource(e *entity, s stamped, intent []byte) []backend.Bound {
	c := change{table: e.source, after: e.source.image(&t.arena, s.row)}
	return t.sourceWrites(e, c, c.after.cells[:e.source.keys], &versioning{version: s.timestamp, intent: intent}, false)
}
