package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// Sweep finishes every write that is in a journal, now. A store on a cluster does
// that by itself for the writes that have stalled, so only a caller that wants
// the copies settled at once needs this. A write that is still running starts
// again.
func (s *Store) Sweep(ctx context.Context) error {
	var errs []error
	for _, d := range s.keyspaces {
		errs = append(errs, d.current.Load().sweep(ctx, func(entry) bool { return true }))
	}
	return errors.Join(errs...)
}

// entry is an intent as the journal holds it.
type entry struct {
	id, entity, key, row []byte
	renewed              int64
}

// sweep finishes the chosen intents of a keyspace.
func (k *keyspace) sweep(ctx context.Context, choose func(entry) bool) error {
	if k.protocol == nil || len(k.entities) == 0 {
		return nil
	}
	t := k.newTxn(ctx, k.inner)
	defer t.release()
	entries, err := t.listIntents(k)
	entries = slices.DeleteFunc(entries, func(in entry) bool { return !choose(in) })
	slices.SortFunc(entries, func(a, b entry) int { return types.TimeUUID.Compare(a.id, b.id) })
	errs := make([]error, len(entries)) // one that cannot be finished must not hold up the rest
	return errors.Join(err, inParallel(len(entries), k.options.Concurrency, func(i int) error {
		errs[i] = k.finish(ctx, entries[i])
		return ctx.Err()
	}), errors.Join(errs...))
}

// period is a range of a shard's intents, by the milliseconds of their ids.
type period struct {
	shard       int
	first, last int64
	page        []byte
}

// The times of intents, which lie well within those that a timeuuid can hold.
const earliestIntent, latestIntent = -1 << 43, 1 << 45

// listIntents reads the whole journal, however old or new an intent's time.
func (t *txn) listIntents(k *keyspace) (entries []entry, err error) {
	t.readClock()
	periods := make([]period, shards)
	for i := range periods {
		periods[i] = period{shard: i, first: earliestIntent, last: latestIntent}
	}
	for len(periods) > 0 {
		found := make([]keeper, len(periods))
		for i, p := range periods {
			values := [][]byte{types.Int32(int32(p.shard)), types.MinTimeUUID(p.first), types.MaxTimeUUID(p.last)}
			r := t.addRead(k.protocol.journal.list, values, &found[i])
			r.PageSize, r.PagingState = readPage, p.page
		}
		requests, asked := t.requests, periods
		_, periods = t.flush(), nil
		for i, r := range requests {
			for _, row := range found[i].rows {
				entries = append(entries, entry{row[0], row[1], row[2], row[3], versionOf(row[4])})
			}
			more, failure := asked[i].rest(&r, t.now.UnixMilli())
			if periods = append(periods, more...); failure != nil {
				err = failure
			}
		}
	}
	return entries, err
}

// rest returns what is left to read of a period after a request. Each finished
// write leaves a tombstone, and a read that meets too many fails: the period is
// then split where they are, which is near the present and among the births.
func (p period) rest(r *backend.Request, now int64) ([]period, error) {
	if r.Err == nil {
		if p.page = r.Result.PagingState; p.page == nil {
			return nil, nil
		}
		return []period{p}, nil
	}
	if failure := diag.From(r.Err); failure.Code != diag.ReadFailure || p.first == p.last ||
		!strings.Contains(strings.ToLower(failure.Message), "tombstone") {
		return nil, r.Err
	}
	cut := p.first + (p.last-p.first)/2
	switch minute := time.Minute.Milliseconds(); {
	case p.first < 0 && p.last >= 0:
		cut = -1
	case p.last < 0: // births lie evenly
	case p.first < now && now < p.last:
		cut = now
	case p.last <= now:
		cut = max(cut, p.last-max(now-p.last, minute))
	default:
		cut = min(cut, p.first+max(p.first-now, minute))
	}
	return []period{{shard: p.shard, first: p.first, last: cut}, {shard: p.shard, first: cut + 1, last: p.last}}, nil
}

// finish does what an intent's write may have left undone, and deletes it.
func (k *keyspace) finish(ctx context.Context, in entry) error {
	t := k.newTxn(ctx, k.inner)
	defer t.release()
	t.readClock()
	if e := k.entities[string(in.entity)]; e == nil {
		return fmt.Errorf("the journal has a write to %s, which this design lacks", in.entity)
	} else if err := t.redo(e, in); err != nil {
		return err
	}
	if err := k.secure(ctx); err != nil {
		return err // a newer design has tables that this one did not write
	}
	t.addWithdrawal(k, in.id)
	return t.flush()
}

func (t *txn) redo(e *entity, in entry) error {
	if e.path == layout.Plain {
		if _, err := t.addStamped(e, e.decodeStamped(in.row)); err != nil {
			return err
		}
		return t.flush()
	}
	if in.row != nil {
		if err := t.replaySource(e, in.id, in.row); err != nil {
			return err
		}
	}
	touch := t.touch(e, unpack(in.key))
	defer touch.release()
	touch.thorough = in.row != nil // it may be a plain write from before a migration
	_, err := touch.run()
	return err
}
