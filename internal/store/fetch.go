package store

import (
	"context"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// fetcher is a prepared layout.Fetch.
type fetcher struct {
	source    *table
	key       []int            // the slots of the identity
	columns   []*layout.Column // those selected: the identity, one for each of slots, then any liveness
	slots     []int
	statement backend.Statement
}

// expiring has the slots of a field and of its TTL.
type expiring struct{ field, ttl int }

func prepareFetcher(ctx context.Context, s *selectStatement, fetch layout.Fetch) (f *fetcher, err error) {
	q := s.plan.Query
	f = &fetcher{source: s.home.entities[layout.EntityAt(q.Root, fetch.At).Name].source}
	f.columns = f.source.identity()
	for _, field := range layout.Identity(q.Root, fetch.At) {
		f.key = append(f.key, s.slots[field])
	}
	// It reads again what a copy gave, so that all comes from one version of the row.
	for _, field := range slices.Concat(q.Fields, fetch.Fields) {
		if slot := s.slots[field]; field.Path == fetch.At && !field.Column.IsKey() && !slices.Contains(f.slots, slot) {
			f.columns, f.slots = append(f.columns, f.source.Find(model.Field{Column: field.Column})), append(f.slots, slot)
		}
	}
	for _, field := range q.Expiring {
		if field.Path == fetch.At {
			slots := expiring{field: s.slots[field], ttl: s.newSlot()}
			f.columns = append(f.columns, &layout.Column{Kind: timeToLive, Name: f.source.Find(model.Field{Column: field.Column}).Name})
			f.slots, s.expiring = append(f.slots, slots.ttl), append(s.expiring, slots)
		}
	}
	f.columns = append(f.columns, s.home.liveness(f.source.Table)...)
	conditions := equalities(f.source.Key())
	if f.source.FetchedInBatches() {
		conditions = []string{condition(&f.source.Partition[0], syntax.In)}
	}
	f.statement, err = s.home.prepare(ctx, selectText(f.source.Table, f.columns, conditions))
	return f, err
}

// pending gathers the rows that wait for fetches, so that many are sent at once.
type pending struct {
	run   *selectRun
	arena arena
	rows  [][][]byte
	size  int // at which the rows are fetched

	// The fetch under way: where each identity's answer goes, and each row's.
	fetcher  *fetcher
	wanted   map[string]int
	answers  [][][]byte
	answerOf []int
	name     []byte
	requests []backend.Request
}

// maxPending is the most rows that wait for fetches.
const maxPending = 500

func (p *pending) begin(r *selectRun) {
	p.run, p.rows, p.size = r, p.rows[:0], min(r.output.wanted(), maxPending)
	p.arena.reset()
}

// add takes a row that the readers have found.
func (p *pending) add(row [][]byte) error {
	switch r := p.run; {
	case !r.passes(r.early, row):
		return nil
	case len(r.fetchers) == 0:
		return r.output.add(row)
	}
	if p.rows = append(p.rows, p.keep(row)); len(p.rows) < p.size {
		return nil
	}
	p.size = min(2*p.size, maxPending)
	return p.flush()
}

// keep copies the slots that the readers filled.
func (p *pending) keep(row [][]byte) [][]byte {
	kept := p.arena.row(len(row))
	for _, r := range p.run.readers {
		for _, c := range r.copies {
			kept[c.slot] = p.arena.keep(row[c.slot])
		}
	}
	return kept
}

// flush completes the waiting rows, and pushes on those that remain.
func (p *pending) flush() error {
	r := p.run
	for _, f := range r.fetchers {
		if err := p.fetch(f); err != nil {
			return err
		}
	}
	for _, row := range p.rows {
		if r.passes(r.late, row) {
			if err := r.output.add(row); err != nil {
				return err
			}
		}
	}
	p.rows = p.rows[:0]
	p.arena.reset()
	return nil
}

// fetch fills in each row from a source, and drops those that it has none for.
func (p *pending) fetch(f *fetcher) error {
	p.fetcher = f
	p.ask(p.distinctKeys())
	if err := runAll(p.run.ctx, p.run.runner, p.requests); err != nil {
		return err
	}
	kept := p.rows[:0]
	for i, row := range p.rows {
		if at := p.answerOf[i]; at >= 0 && p.answers[at] != nil {
			for j, slot := range f.slots {
				row[slot] = p.answers[at][len(f.key)+j]
			}
			kept = append(kept, row)
		}
	}
	p.rows = kept
	return nil
}

// distinctKeys returns the source's key for each identity that the rows name.
func (p *pending) distinctKeys() (keys [][][]byte) {
	if clear(p.wanted); p.wanted == nil {
		p.wanted = map[string]int{}
	}
	p.answers, p.answerOf = p.answers[:0], p.answerOf[:0]
	source, identity := p.fetcher.source, p.arena.row(len(p.fetcher.key))
	for _, r := range p.rows {
		for i, slot := range p.fetcher.key {
			identity[i] = r[slot]
		}
		at, ok := p.wanted[string(p.nameOf(identity))]
		if !ok {
			key := p.arena.row(source.keys)
			if at = -1; source.fillKey(key, identity) {
				at, p.answers, keys = len(p.answers), append(p.answers, nil), append(keys, key)
			}
			p.wanted[string(p.name)] = at
		}
		p.answerOf = append(p.answerOf, at)
	}
	return keys
}

// nameOf returns bytes that equal identities share, good until the next call.
func (p *pending) nameOf(identity [][]byte) []byte {
	p.name = p.name[:0]
	for i, c := range p.fetcher.source.Entity.Key {
		p.name = c.Type.AppendKey(p.name, identity[i])
	}
	return p.name
}

func (p *pending) ask(keys [][][]byte) {
	f := p.fetcher
	if f.source.FetchedInBatches() {
		var lists [][][]byte
		for batch := range slices.Chunk(keys, layout.FetchBatch) {
			list := types.Int32(int32(len(batch)))
			for _, key := range batch {
				list = types.AppendPart(list, key[0])
			}
			lists = append(lists, [][]byte{list})
		}
		keys = lists
	}
	p.requests = p.requests[:0]
	for _, values := range keys {
		p.requests = append(p.requests, p.run.subrequest(f.statement, values, p))
	}
}

// Row takes one row of the source.
func (p *pending) Row(values [][]byte) error {
	if slices.ContainsFunc(values[len(p.fetcher.key)+len(p.fetcher.slots):], isNull) {
		return nil
	}
	answer := p.arena.keepRow(values)
	for i := range p.fetcher.key {
		answer[i] = p.fetcher.columns[i].Decode(answer[i])
	}
	p.answers[p.wanted[string(p.nameOf(answer))]] = answer
	return nil
}
