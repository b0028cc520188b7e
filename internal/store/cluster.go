package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// This file and those it leads to commit on a database that cannot hold off
// other writers. Each row's write takes its entity's layout.WritePath, and what a
// killed writer leaves is finished by a sweeper. docs/cluster.md has the promises.

// protocol is what a keyspace needs to commit on a cluster.
type protocol struct {
	journal journal
	turns   turns
	writers writers
	fence   backend.Statement

	mu       sync.Mutex
	enlisted map[string]int64 // directory entries known to be written, with their expiries
}

func (k *keyspace) prepareProtocol(p *preparer) {
	k.protocol.journal.prepare(p)
	k.protocol.turns.prepare(p)
	k.protocol.writers.prepare(p)
	k.protocol.fence = p.prepare(fenceText(k.stored))
	for _, e := range k.entities {
		if e.path == layout.Plain {
			e.gate = k.deployment.gate(e.Name)
		}
		e.prepareSwap(p)
		for _, t := range e.tables {
			t.prepareProtocol(p)
		}
	}
}

func (t *table) prepareProtocol(p *preparer) {
	name, key := syntax.QuoteName(t.Name), whereText(equalities(t.Key()))
	switch {
	case t.Purpose == layout.Claims:
		t.claims = prepareClaims(p, t)
	case t.Purpose == layout.Links:
		t.pend = p.prepare("UPDATE " + name + " USING TTL ? SET " + layout.PendingColumn + " = true" + key)
	case t.Role != layout.Support:
		t.purge = p.prepare("DELETE FROM " + name + " USING TIMESTAMP ?" + key)
	}
}

// applyOnCluster commits the transaction's writes one row after another.
func (t *txn) applyOnCluster() (out outcome, err error) {
	t.readClock()
	if out.conditional, err = t.bind(); err != nil {
		return out, err
	}
	begun := false
	for writes := range t.rowsWritten(out.conditional) {
		first := &writes[0]
		decide := func(before row) (row, error) {
			after, err := t.decide(writes, before, &out)
			if err == nil && out.refused {
				err = errRefused
			}
			return after, err
		}
		switch e := first.entity; {
		case e.path == layout.Plain:
			err = t.commitPlain(writes, decide)
		case e.path == layout.Generated && first.fresh:
			err = t.commitGenerated(e, decide)
		default:
			_, err = (&rewrite{txn: t, entity: e, key: first.key(), decide: decide, fresh: first.fresh}).run()
		}
		if begun && errors.Is(err, errOutdated) {
			err = unfinishedWrite(first.entity, err) // or the client would send it all again
		}
		if err != nil && !errors.Is(err, errRefused) {
			return out, err
		}
		begun = true
	}
	return out, nil
}

// decision returns what a write makes of a row. It may be asked several times.
type decision func(before row) (after row, err error)

var (
	errRefused = errors.New("a condition does not hold")
	errLost    = errors.New("another write came first")
)

// maxAttempts bounds how often a write starts again. With the pauses between
// them, that is about half a minute.
const maxAttempts = 200

// retry calls attempt until it does not lose to another write.
func (t *txn) retry(e *entity, attempt func() error) error {
	for n := range maxAttempts {
		if err := attempt(); !errors.Is(err, errLost) {
			return err
		}
		t.options.backOff(t.ctx, n)
	}
	return diag.Errorf(diag.Overloaded, "a write to %s lost to other writes of the same row %d times, and changed nothing", e.Name, maxAttempts)
}

// backOff pauses for a random time that grows with the failures so far, to let
// those who contend for a row fall out of step.
func backOff(ctx context.Context, failures int) {
	sleep(ctx, rand.N(2*time.Millisecond<<min(failures, 7)))
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// mayTakeEffect reports whether a write that failed so may still be applied.
func mayTakeEffect(err error) bool {
	refusals := []diag.Code{diag.Syntax, diag.Unauthorized, diag.Invalid, diag.Config, diag.Unprepared}
	return !slices.Contains(refusals, diag.From(err).Code)
}

// unfinishedWrite hands the sweeper a write that was cut short and may stand, and
// returns its error. That is a timeout whatever cut it short, as drivers resend after
// other errors.
func unfinishedWrite(e *entity, cause error) error {
	if cause == nil || errors.Is(cause, errUnfinished) {
		return cause
	}
	e.home.deployment.leaveIntent()
	err := diag.Errorf(diag.WriteTimeout, "a write to %s did not finish: %s", e.Name, strings.TrimSuffix(diag.From(cause).Message, "."))
	err.Cause = fmt.Errorf("%w: %w", errUnfinished, cause)
	return err.Hintf("It may still take effect, and then in every table.")
}

var errUnfinished = errors.New("the write did not finish")

// unexpired returns a row that was read, unless its time is up and it only
// lingers because its write arrived late.
func (t *txn) unexpired(r row) row {
	if r.expires != unknown && r.expires <= t.seconds {
		return row{}
	}
	return r
}

const (
	hour = 60 * 60
	day  = 24 * hour
)

// padded returns a time, some way past an expiry, that stays the same while the
// expiry creeps forward, so that what must outlast a row is seldom rewritten.
func padded(expires, step, margin int64) int64 {
	if expires == never {
		return never
	}
	return (expires/step+1)*step + margin
}

// outlast returns when a row's version, claims and links may expire: only once
// every write that might still need them has arrived or been swept.
func (e *entity) outlast(expires int64) int64 {
	return padded(expires, day, max(int64(e.Table.Options.GCGrace), hour))
}

// maxEnlisted bounds the directory entries that a process remembers.
const maxEnlisted = 1 << 16

// flushWithEntries sends the queued requests together with the directory entries
// among the changes, save those that this process has already written. That is
// safe because on a cluster nothing ever removes one before it expires.
func (t *txn) flushWithEntries(p *protocol, changes []change) error {
	written := map[string]int64{}
	for _, c := range changes {
		if c.table.Purpose != layout.Directory || !c.after.exists() {
			continue
		}
		name, expires := c.table.nameOf(c.after.cells), padded(c.after.expires, hour, hour)
		p.mu.Lock()
		known := p.enlisted[name]
		p.mu.Unlock()
		if known < expires {
			t.enlist(c, expires)
			written[name] = expires
		}
	}
	if err := t.flush(); err != nil || len(written) == 0 {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.enlisted == nil || len(p.enlisted) >= maxEnlisted {
		p.enlisted = map[string]int64{}
	}
	maps.Copy(p.enlisted, written)
	return nil
}

// inParallel calls do for each number below n, at most so many at a time, and
// starts no more once one has failed.
func inParallel(n, atOnce int, do func(i int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		for i := int(next.Add(1) - 1); i < n && failure.Load() == nil; i = int(next.Add(1) - 1) {
			if err := safely(func() error { return do(i) }); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	var others sync.WaitGroup
	for range min(n, atOnce) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
