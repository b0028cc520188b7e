package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// Each design that a keyspace has had is a generation, numbered by its note's
// timestamp. On a cluster a process writes by one only while it holds a lease: it
// lists itself with that generation, for a while, and then finds the generation
// still current. A migration stores the next and then reads the list, so one of
// the two sees the other. A generation that builds tables grants no lease while an
// older one is listed, so no two processes write a row to different tables.
//
// A process can be paused for any time after it has looked at its lease. So it
// looks once its intent is in the journal, and a migration sweeps the journal
// when the old leases have ended. Either the write stops itself, or the sweep
// touches its row, and its compare-and-set is then lost or already finished. A
// write with no intent is stopped by the cluster itself (fence.go).

const (
	createProcessesTable = "CREATE TABLE IF NOT EXISTS " + layout.ProcessesTable +
		" (id uuid PRIMARY KEY, generation bigint) WITH gc_grace_seconds = 0"
	listProcess    = "UPDATE " + layout.ProcessesTable + " USING TTL ? SET generation = ? WHERE id = ?"
	unlistProcess  = "DELETE FROM " + layout.ProcessesTable + " WHERE id = ?"
	readProcesses  = "SELECT generation, ttl(generation) FROM " + layout.ProcessesTable
	readGeneration = "SELECT writetime(value) FROM " + layout.DesignTable + " WHERE name = '" + layoutNote + "'"
)

// deployment is one keyspace's succession of designs, as this process sees it.
type deployment struct {
	store   *Store
	name    string
	wanted  *layout.Layout // that this process started with, or nil
	process []byte         // its id
	current atomic.Pointer[keyspace]

	timestamps backend.Sequence // of plain writes
	finished   finished
	leftIntent atomic.Bool // at some time
	gates      sync.Map    // from an entity's name to its *gate

	renewals singleflight.Group
	mu       sync.Mutex // held to renew or replace, and guards the rest
	leaving  *tenure    // the last generation's, while its writes may be running
	behind   bool       // there is a newer design, which could not be opened
}

// tenure is a process's use of one generation.
type tenure struct {
	deployment *deployment
	generation int64
	replaced   atomic.Bool
	until      atomic.Pointer[time.Time] // when its lease ends
	writing    atomic.Int64              // requests under way
}

func (d *deployment) newKeyspace() *keyspace {
	k := &keyspace{tenure: &tenure{deployment: d}, inner: d.store.inner, options: d.store.options, name: d.name}
	if !d.store.local {
		k.protocol = &protocol{}
	}
	return k
}

// isShared reports whether another process could change the design.
func (d *deployment) isShared() bool { return !d.store.local && !d.store.options.fixed }

// poll is how often a process renews its lease, and so looks for a new design.
func (d *deployment) poll() time.Duration { return d.store.options.lease / 20 }

var errOutdated = errors.New("the design has been replaced")

// errReplaced has a client prepare a statement again. Nothing was changed.
func errReplaced() error {
	err := diag.Errorf(diag.Unprepared, "the design has changed since the statement was prepared")
	err.Cause = errOutdated
	return err
}

func isOutdated(w boundWrite) bool { return w.entity.home.replaced.Load() }

func (t *tenure) leased() bool {
	until := t.until.Load()
	return until != nil && precedes(time.Now(), *until)
}

// precedes asks both of the machine's clocks: one stands still while the machine
// is suspended, and the other can be set back.
func precedes(now, end time.Time) bool { return now.Before(end) && now.Round(0).Before(end.Round(0)) }

// secure returns nil once it is certain that no process has begun to write by a
// design with more tables than this one, nor still writes by one with fewer.
func (t *tenure) secure(ctx context.Context) error {
	for d, tries := t.deployment, 0; d.isShared() && !t.leased(); tries++ {
		if t.replaced.Load() {
			return errReplaced()
		}
		if tries > 0 {
			sleep(ctx, d.poll()/10)
		}
		if err := d.renew(ctx); err != nil {
			return err
		}
	}
	return nil
}

// admitted does the transaction's writes on a cluster, if their design is current.
func (t *txn) admitted(write func() error) error {
	for i := range t.writes {
		k := t.writes[i].entity.home
		k.writing.Add(1)
		defer k.writing.Add(-1)
		if err := k.secure(t.ctx); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(t.writes, isOutdated) {
		return errReplaced()
	}
	return write()
}

// everyPoll calls work until the store is closed, and then gives last a little time.
func (d *deployment) everyPoll(work, last func(context.Context)) {
	d.store.background.Go(func() {
		ctx := d.store.running
		for sleep(ctx, d.poll()); ctx.Err() == nil; sleep(ctx, d.poll()) {
			work(ctx)
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*d.poll())
		defer cancel()
		last(ctx)
	})
}

// follow keeps the lease, the permits and the design current.
func (d *deployment) follow(ctx context.Context) {
	_ = d.renew(ctx) // a write that needs the lease reports why there is none
	d.eachPermit(ctx, (*gate).tend)
}

// resign gives up the lease and the permits, which would otherwise expire. If it may
// have left a write unfinished it lets the lease expire, which alerts the other sweepers.
func (d *deployment) resign(ctx context.Context) {
	d.eachPermit(ctx, (*gate).unlist)
	d.mu.Lock()
	defer d.mu.Unlock()
	if k := d.current.Load(); k.until.Swap(nil) != nil && !d.leftIntent.Load() {
		_, _ = k.ask(ctx, unlistProcess, d.process)
	}
}

// renew tries once to extend the current lease, for all who need that.
func (d *deployment) renew(ctx context.Context) error {
	select {
	case result := <-d.renewals.DoChan("", func() (any, error) { return nil, d.extend(d.store.running) }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *deployment) extend(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if last := d.leaving; last != nil {
		if last.writing.Load() > 0 && last.leased() {
			return nil
		}
		last.until.Store(nil)
		d.leaving = nil
	}
	k, lease := d.current.Load(), d.store.options.lease
	until := time.Now().Add(lease / 2) // the rest allows for whole seconds, and for skew
	var unlisted error                 // which does not keep a reader from following
	if !d.behind {
		_, unlisted = k.ask(ctx, listProcess, types.Int32(int32(lease.Seconds())), types.Int64(k.generation), d.process)
	}
	rows, err := k.ask(ctx, readGeneration)
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return fmt.Errorf("the design of keyspace %s has been deleted", d.name)
	case versionOf(rows[0][0]) != k.generation:
		return d.load(ctx)
	case unlisted != nil:
		return unlisted
	}
	if k.stored.Next != nil && k.until.Load() == nil {
		if outdated, _, err := k.otherProcesses(ctx); err != nil || outdated > 0 {
			return err
		}
	}
	k.until.Store(&until)
	return nil
}

// otherProcesses counts those that hold a lease on an older design, and those
// that have not renewed theirs lately.
func (k *keyspace) otherProcesses(ctx context.Context) (outdated, silent int, err error) {
	if !k.deployment.isShared() {
		return 0, 0, nil
	}
	rows, err := k.ask(ctx, readProcesses)
	for _, r := range rows {
		if versionOf(r[0]) < k.generation {
			outdated++
		}
		if float64(versionOf(r[1])) < k.options.lease.Seconds()*0.7 {
			silent++
		}
	}
	return outdated, silent, err
}

// ask runs one statement of the store's bookkeeping, and returns its rows.
func (k *keyspace) ask(ctx context.Context, text string, values ...[]byte) ([][][]byte, error) {
	stmt, err := k.prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	var table backend.Table
	r := backend.Request{Statement: stmt, Values: values, Consistency: k.options.Consistency, SerialConsistency: k.options.SerialConsistency, Sink: &table}
	if len(stmt.Signature().Columns) > 0 {
		r.Consistency = k.options.readConsistency()
	}
	err = runAll(ctx, k.inner, []backend.Request{r})
	return table.Rows, err
}

// load replaces the current design with the stored one. Its caller holds d.mu.
func (d *deployment) load(ctx context.Context) (err error) {
	old, k := d.current.Load(), d.newKeyspace()
	notes, err := k.notes(ctx)
	if k.generation = notes[layoutNote].written; err != nil || k.generation == old.generation {
		return err
	}
	d.behind = true
	if k.layout, err = k.decode(notes[layoutNote]); err != nil {
		return err
	}
	gone := func(q *model.Query) bool { return k.layout.Model.Query(q.Name) == nil }
	if d.wanted != nil && k.layout.Next == nil && slices.ContainsFunc(d.wanted.Model.Queries, gone) {
		if own, _ := k.layout.Adopt(d.wanted); own != nil {
			k.layout = own // so that this process can still ask its own queries
		}
	}
	if err := k.refresh(ctx); err != nil {
		return err
	}
	if err := k.prepareDesign(ctx); err != nil {
		return err
	}
	if err := d.install(ctx, old, k); err != nil {
		return err
	}
	d.behind = false
	d.announce(old.reads, k.reads)
	return nil
}

// install has each new request take k, and each statement prepared so far fail.
func (d *deployment) install(ctx context.Context, old, k *keyspace) error {
	swap := func() error {
		k.clock = old.clock
		d.current.Store(k)
		old.replaced.Store(true)
		d.store.swaps.Add(1)
		return nil
	}
	local, ok := k.inner.(backend.Local)
	if !ok {
		if d.leaving == nil || d.leaving.until.Load() == nil {
			d.leaving = old.tenure
		}
		return swap()
	}
	session := local.Begin()
	return errors.Join(session.Atomically(ctx, swap), session.End())
}

// announce tells drivers of the entities that are new, or have new columns.
func (d *deployment) announce(old, k *keyspace) {
	for name, e := range k.entities {
		change := schema.Change{Action: schema.Updated, Kind: syntax.TableObject, Keyspace: d.name, Name: name}
		if was := old.entities[name]; was == nil {
			change.Action = schema.Created
		} else if len(was.columns) == len(e.columns) {
			continue
		}
		d.store.watchers.Notify(change)
	}
}
