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
		return t.unjournaled(e, s, t.writeNewSource(e, s, nil))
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

// writeNewSource writes a generated row's source at the lowest timestamp, so that
// any compare-and-set of it wins, whatever the clocks say and however late this
// arrives.
func (t *txn) writeNewSource(e *entity, s stamped, intent []byte) error {
	c := change{table: e.source, after: e.source.image(&t.arena, s.row)}
	statements := t.sourceWrites(e, c, c.after.cells[:e.source.keys], &versioning{version: s.timestamp, intent: intent}, false)
	t.addTogether(statements).Timestamp = backend.Some(1)
	return t.flush()
}
