package transfer

import (
	"context"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// counters sets each counter to the file's value, by adding what it lacks. So
// loading a file twice counts nothing twice.
type counters struct {
	*Table
	parts []counterPart // the regular counters and the static ones, if there are any
}

// counterPart is counters that one key leads to.
type counterPart struct {
	key, columns []*schema.Column
	read, add    backend.Statement
}

func newCounters(ctx context.Context, t *Table) (w *counters, err error) {
	w = &counters{Table: t}
	for kind, key := range map[schema.ColumnKind][]*schema.Column{
		schema.Regular: slices.Concat(t.PartitionKey, t.Clustering), schema.Static: t.PartitionKey,
	} {
		p := counterPart{key: key, columns: slices.DeleteFunc(slices.Clone(t.Columns), func(c *schema.Column) bool { return c.Kind != kind })}
		if len(p.columns) == 0 {
			continue
		}
		name, where := syntax.QuoteName(t.Name), " WHERE "+strings.Join(spell(key, "%s = ?"), " AND ")
		if p.read, err = t.prepare(ctx, "SELECT "+strings.Join(spell(p.columns, "%s"), ", ")+" FROM "+name+where+" LIMIT 1"); err != nil {
			return nil, err
		}
		if p.add, err = t.prepare(ctx, "UPDATE "+name+" SET "+strings.Join(spell(p.columns, "%s = %[1]s + ?"), ", ")+where); err != nil {
			return nil, err
		}
		w.parts = append(w.parts, p)
	}
	return w, nil
}

func (w *counters) write(ctx context.Context, rows []*row) {
	for _, p := range w.parts {
		var distinct []*row
		seen := map[string]bool{}
		for _, r := range rows {
			if r.err != nil || slices.ContainsFunc(pick(r.values, p.key), isMissing) {
				continue
			}
			name := r.key(p.key)
			if seen[name] { // it must see what the earlier row added
				w.set(ctx, p, distinct)
				distinct, seen = nil, map[string]bool{}
			}
			distinct, seen[name] = append(distinct, r), true
		}
		w.set(ctx, p, distinct)
	}
}

// set writes rows that all have different keys.
func (w *counters) set(ctx context.Context, p counterPart, rows []*row) {
	reads, found := make([]backend.Request, len(rows)), make([]backend.Table, len(rows))
	for i, r := range rows {
		reads[i] = backend.Request{Statement: p.read, Values: pick(r.values, p.key), Consistency: w.db.Reads, Sink: &found[i]}
	}
	w.db.Run(ctx, reads)
	var adds []backend.Request
	var added []*row
	for i, r := range rows {
		if r.err = reads[i].Err; r.err != nil {
			continue
		}
		deltas := pick(r.values, p.columns)
		for j, want := range deltas {
			if isMissing(want) {
				deltas[j] = types.Unset
			} else if len(found[i].Rows) > 0 && found[i].Rows[0][j] != nil {
				deltas[j] = types.Int64(types.AsInt(want) - types.AsInt(found[i].Rows[0][j]))
			}
		}
		bound := backend.Bound{Statement: p.add, Values: append(deltas, reads[i].Values...)}
		adds, added = append(adds, backend.Request{Bound: bound, Consistency: w.db.Writes, Alongside: true}), append(added, r)
	}
	w.db.Run(ctx, adds)
	for i, r := range added {
		r.err = adds[i].Err
	}
}
