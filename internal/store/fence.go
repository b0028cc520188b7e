package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// A process may be paused between looking at its lease and sending a write, and be
// killed as soon as it has sent it. If no intent and no compare-and-set stands
// behind that write, only the cluster can stop it. So it goes in a batch with a
// fence: a deletion from no rows, which costs nothing, of a column that is named for
// the tables that the design writes. A migration drops that column before it fills
// a table, and the cluster then refuses the whole batch.

const fencePrefix = "fence_"

// fenceOf returns the name of a layout's fence, a column of the table of turns.
// Two layouts share it if a write by one is a whole write by the other.
func fenceOf(l *layout.Layout) string {
	l = cmp.Or(l.Next, l)
	var facts []string
	for _, t := range l.Tables {
		if t.Entity == nil {
			continue
		}
		for _, c := range t.All() {
			facts = append(facts, fmt.Sprintf("%q %q %d %t", t.Name, c.Name, c.Buckets, l.Upkeeps[t.Entity].Path == layout.Plain))
		}
	}
	slices.Sort(facts)
	return fmt.Sprintf("%s%016x", fencePrefix, uint64(types.Token([]byte(strings.Join(facts, "\n")))))
}

func fenceText(l *layout.Layout) string {
	return "DELETE " + fenceOf(l) + " FROM " + layout.TurnsTable + " WHERE entity = '' AND hash IN ()"
}

// addFenced queues statements as one request, which fails if their design is past.
func (t *txn) addFenced(e *entity, timestamp int64, statements ...backend.Bound) *backend.Request {
	r := t.addTogether(append(statements, backend.Bound{Statement: e.home.protocol.fence}))
	r.Timestamp = backend.Some(timestamp)
	return r
}

// unjournaled ends a write that was sent without an intent. If it met the fence,
// or may have passed it and be held up inside the cluster, it is left for a sweeper
// to repeat in the tables of the latest design.
func (t *txn) unjournaled(e *entity, s stamped, outcome error) error {
	if outcome != nil && t.ctx.Err() != nil {
		return outcome
	}
	doubt := e.home.secure(t.ctx)
	if outcome != nil && slices.Contains([]diag.Code{diag.WriteTimeout, diag.WriteFailure}, diag.From(outcome).Code) {
		doubt = outcome
	}
	if doubt == nil {
		return outcome
	}
	t.addIntent(t.newIntent(e, s.values[:len(e.Key)], s.encode(e), nil))
	return unfinishedWrite(e, errors.Join(doubt, t.flush()))
}

// oldFences returns the statements that drop every fence but the layout's.
func (k *keyspace) oldFences(l *layout.Layout) (statements []string) {
	if k.protocol == nil {
		return nil
	}
	for _, c := range k.table(layout.TurnsTable).Columns {
		if strings.HasPrefix(c.Name, fencePrefix) && c.Name != fenceOf(l) {
			statements = append(statements, "ALTER TABLE "+layout.TurnsTable+" DROP "+c.Name)
		}
	}
	return statements
}

// closeFences has the cluster refuse the writes of older designs, which no process
// may still hold a lease on.
func (m *Migration) closeFences(ctx context.Context) error {
	current := m.deployment.current.Load()
	if len(current.oldFences(current.stored)) == 0 {
		return nil
	}
	return m.alone(ctx, func(k *keyspace, _ note) error { return k.exec(ctx, k.oldFences(current.stored)...) })
}
