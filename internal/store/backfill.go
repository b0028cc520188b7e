package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/scan"
)

const (
	// fillRanges is how many ranges of tokens a backfill takes each entity in. The
	// progress note counts them, so it is part of the stored form.
	fillRanges  = 256
	scansAtOnce = 8
	scanPage    = 256
)

// unfilledEntities returns those that have a table to fill, parents first.
func (k *keyspace) unfilledEntities() (entities []*entity) {
	var visit func(e *entity)
	visit = func(e *entity) {
		for _, l := range e.parents {
			visit(l.parent)
		}
		if slices.ContainsFunc(e.tables, e.isUnfilled) && !slices.Contains(entities, e) {
			entities = append(entities, e)
		}
	}
	for _, e := range k.layout.Model.Entities {
		visit(k.entities[e.Name])
	}
	return entities
}

// isUnfilled reports whether a backfill writes a table. When the source changes
// they all are, which keeps a late plain write from changing only some.
func (e *entity) isUnfilled(t *table) bool {
	return e.home.unfilled[t.Name] || e.home.unfilled[e.source.Name]
}

// gainsExpiry reports whether the source's Expiry column is yet to be filled.
func (e *entity) gainsExpiry() bool {
	if !e.home.unfilled[e.source.Name] {
		return false
	}
	return e.home.stored.Table(e.source.Name).Regular(layout.Expiry) == nil
}

// backfill writes the entities' rows to their unfilled tables, from where the
// progress note says that it stopped.
func (k *keyspace) backfill(ctx context.Context, entities []*entity, report func(Progress)) error {
	notes, err := k.notes(ctx)
	if err != nil {
		return err
	}
	var generation int64
	var done int // ranges, of all the entities in turn
	progress := notes[progressNote]
	if _, err := fmt.Sscan(progress.value, &generation, &done); err != nil || generation != k.generation {
		done = 0
	}
	ranges := scan.Split(fillRanges)
	for i, e := range entities {
		a, err := newAudit(ctx, e)
		if err != nil {
			return err
		}
		var rows atomic.Int64
		for first := done - i*fillRanges; first < fillRanges; first += scansAtOnce {
			err := a.eachSubject(ctx, e.source, ranges[first:first+scansAtOnce], func(page []*subject) error {
				filled, err := a.fill(ctx, page)
				rows.Add(int64(filled))
				return err
			})
			if err != nil {
				return fmt.Errorf("filling the tables of %s: %w", e.Name, err)
			}
			done, progress.written = done+scansAtOnce, progress.written+1
			if err := k.note(ctx, k.inner, progressNote, fmt.Sprint(k.generation, done), progress.written); err != nil {
				return err
			}
			report(Progress{Stage: Filling, Subject: e.Name, Count: int(rows.Load()), Share: float64(first+scansAtOnce) / fillRanges})
		}
	}
	return nil
}

// fill writes some rows to the unfilled tables, and counts those that exist.
func (a *audit) fill(ctx context.Context, page []*subject) (filled int, err error) {
	err = a.exclusively(ctx, func(t *txn) error {
		if err := a.readSources(t, page); err != nil {
			return err
		}
		page = slices.DeleteFunc(page, func(s *subject) bool { return !s.row.exists() })
		filled = len(page)
		return a.eachRow(t, page, func(t *txn, s *subject) error {
			changes := slices.DeleteFunc(a.changes(nil, &t.arena, row{}, s.row), func(c change) bool { return !a.isUnfilled(c.table) })
			if err := checkKeySizes(changes); err != nil {
				return err
			}
			if a.home.protocol != nil && a.path == layout.Plain {
				return a.copyCells(t, s, changes)
			}
			return a.restore(t, s, a.isUnfilled)
		})
	})
	return filled, err
}

// copyCells gives the unfilled tables a plain row's cells, each at the timestamp
// that it has in the source. So whatever was written since, or is still on its
// way, wins or loses there just as it does in the source.
func (a *audit) copyCells(t *txn, s *subject, changes []change) error {
	if err := t.flushWithEntries(a.home.protocol, changes); err != nil {
		return err
	}
	timestamps := slices.Compact(slices.Sorted(maps.Values(s.written)))
	if len(timestamps) == 0 {
		timestamps = []int64{1} // nothing tells when a bare key was written, so any deletion wins
	}
	for _, c := range changes {
		if c.table.Role == layout.Support {
			continue
		}
		cells := c.after.cells
		for _, timestamp := range timestamps {
			c.after.cells = slices.Clone(cells)
			for i, column := range c.table.columns {
				if i >= c.table.keys && column.Kind == layout.Value && column.slot >= len(a.Key) && s.written[column.slot] != timestamp {
					c.after.cells[i] = nil
				}
			}
			t.put(c, timestamp, false)
		}
	}
	return t.flush()
}

// exclusively calls fn, on a local database with all other writers held off.
func (a *audit) exclusively(ctx context.Context, fn func(*txn) error) error {
	local, ok := a.home.inner.(backend.Local)
	if !ok {
		return a.concurrently(ctx, fn)
	}
	session := local.Begin()
	t := a.home.newTxn(ctx, session)
	defer t.release()
	err := t.atomically(a.home, &backend.Request{}, func() error { return fn(t) })
	if ended := session.End(); err == nil {
		return ended
	}
	return err
}

func (a *audit) concurrently(ctx context.Context, fn func(*txn) error) error {
	t := a.home.newTxn(ctx, a.home.inner)
	defer t.release()
	t.readClock()
	return fn(t)
}

// eachRow writes some rows: in t on a local database, and on a cluster several
// at a time. An error names its row.
func (a *audit) eachRow(t *txn, page []*subject, write func(*txn, *subject) error) error {
	one := func(t *txn, s *subject) error {
		if err := write(t, s); err != nil {
			return fmt.Errorf("row %s: %w", a.spell(s.key), err)
		}
		return nil
	}
	if a.home.protocol == nil {
		return inParallel(len(page), 1, func(i int) error { return one(t, page[i]) })
	}
	return inParallel(len(page), max(t.options.Concurrency/scansAtOnce, 1), func(i int) error {
		return a.concurrently(t.ctx, func(t *txn) error { return one(t, page[i]) })
	})
}

// spell returns a row's key as CQL.
func (a *audit) spell(key [][]byte) string {
	var text []byte
	for i, v := range key {
		text = a.columns[i].Type.AppendLiteral(append(text, ", "...), v)
	}
	return "(" + string(text[2:]) + ")"
}

// timed reads what follows the stored columns in a row that an audit read: the
// TTL and the timestamp of each of the entity's own cells.
func (a *audit) timed(t *txn, s *subject, times [][]byte) {
	s.written = map[int]int64{}
	for i, pair := range slices.Collect(slices.Chunk(times, 2)) {
		if pair[1] == nil {
			continue
		}
		s.written[len(a.Key)+i] = types.AsInt(pair[1])
		if s.row.expires == unknown {
			if s.row.expires = never; pair[0] != nil {
				s.row.expires = t.seconds + types.AsInt(pair[0])
			}
		}
	}
	if s.row.expires == unknown { // a bare key, whose TTL cannot be read
		if s.row.expires = never; a.TTL > 0 {
			s.row.expires = t.seconds + int64(a.TTL)
		}
	}
}
