package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// A plain write is blind: it asks nobody, so it can land between the read and the
// write of one that depends on the row, and be lost. The two kinds therefore never
// run on an entity at the same time. A process holds a permit for its kind: it lists
// itself for a while, and then reads the list of the other kind, so that of two
// who begin together at least one sees the other.
//
// The blind give way. A process that sees a careful one lets its blind writes end,
// takes itself off the list, and sends all its writes by turns (turns.go) until
// the careful permits have expired.

const createWritersTable = "CREATE TABLE IF NOT EXISTS " + layout.WritersTable +
	" (entity text, careful boolean, process uuid, PRIMARY KEY ((entity, careful), process)) WITH gc_grace_seconds = 0"

// writers is the statements on the list of permits.
type writers struct{ list, unlist, find backend.Statement }

func (w *writers) prepare(p *preparer) {
	const kind = " WHERE entity = ? AND careful = ?"
	w.list = p.prepare("INSERT INTO " + layout.WritersTable + " (entity, careful, process) VALUES (?, ?, ?) USING TTL ?")
	w.unlist = p.prepare("DELETE FROM " + layout.WritersTable + kind + " AND process = ?")
	w.find = p.prepare("SELECT process FROM " + layout.WritersTable + kind + " LIMIT 1")
}

// gate has a process's permits for one plain entity. It outlasts designs.
type gate struct {
	deployment *deployment
	entity     string

	blind, careful atomic.Pointer[permit] // never nil
	writing        atomic.Int64           // blind writes under way
	used           atomic.Bool            // by a blind write, since the last poll
	idle           int                    // polls since then

	asking     chan struct{} // held to change a permit
	timestamps backend.Sequence
}

// permit is a process's place on one list. The zero permit has none.
type permit struct {
	// It has been listed without a break from since, and will be until at least until.
	since, until time.Time
	granted      bool      // nobody is on the other list
	retry        time.Time // before which a blind permit is not asked for again
}

func (p *permit) listed() bool { return !p.until.IsZero() }

func (d *deployment) gate(entity string) *gate {
	g := &gate{deployment: d, entity: entity, asking: make(chan struct{}, 1)}
	g.blind.Store(&permit{})
	g.careful.Store(&permit{})
	known, _ := d.gates.LoadOrStore(entity, g)
	return known.(*gate)
}

func (g *gate) now() time.Time { return g.deployment.store.options.Clock() }

// unbroken reports whether a permit has been held ever since it was as given.
func (g *gate) unbroken(kind *atomic.Pointer[permit], was *permit) bool {
	p := kind.Load()
	return p.since.Equal(was.since) && precedes(g.now(), p.until)
}

// ask calls fn while no other goroutine changes a permit.
func (g *gate) ask(t *txn, fn func(*txn) error) error {
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
		return fn(t)
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
}

// enter begins a blind write, which leave must end. It returns nil if the write
// must take a turn instead.
func (g *gate) enter(t *txn) (*permit, error) {
	due := func() bool {
		p, now := g.blind.Load(), g.now()
		return !precedes(now, p.until) && !precedes(now, p.retry)
	}
	if due() {
		err := g.ask(t, func(t *txn) error {
			if !due() {
				return nil
			}
			return g.renewBlind(t)
		})
		if err != nil {
			return nil, err
		}
	}
	g.used.Store(true)
	g.writing.Add(1)
	if p := g.blind.Load(); p.granted && precedes(g.now(), p.until) {
		return p, nil
	}
	g.leave()
	return nil, nil
}

func (g *gate) leave() { g.writing.Add(-1) }

// renewBlind extends the blind permit, or gives way.
func (g *gate) renewBlind(t *txn) error {
	p, err := g.list(t, false, g.blind.Load())
	if err != nil {
		return err
	}
	p.granted, err = g.isEmpty(t, true)
	if err != nil {
		return err
	}
	if g.blind.Store(p); p.granted || g.writing.Load() > 0 {
		return nil
	}
	return g.unlist(t)
}

// exclude returns a careful permit, once no process writes blindly.
func (g *gate) exclude(t *txn) (*permit, error) {
	const polls = 600 // which take three times as long as a dead process's permit lasts
	for range polls {
		if err := g.ask(t, g.renewCareful); err != nil {
			return nil, err
		}
		if p := g.careful.Load(); p.granted {
			return p, nil
		}
		t.options.sleep(t.ctx, g.deployment.poll()/10)
	}
	return nil, diag.Errorf(diag.Overloaded, "a write to %s changed nothing, because another process's writes did not make way for it", g.entity).
		Hintf("Declare this write in the model, and it need not wait for them.")
}

func (g *gate) renewCareful(t *txn) (err error) {
	p := g.careful.Load()
	if !precedes(g.now().Add(t.options.lease/4), p.until) {
		if p, err = g.list(t, true, p); err != nil {
			return err
		}
		g.careful.Store(p)
	}
	if p.granted {
		return nil
	}
	if g.blind.Load().listed() { // this process need not wait for its own poll
		if err := g.renewBlind(t); err != nil {
			return err
		}
	}
	next := *p
	next.granted, err = g.isEmpty(t, false)
	g.careful.Store(&next)
	return err
}

// list puts the process on a list, and returns its permit there: the same as
// before if there was no break.
func (g *gate) list(t *txn, careful bool, before *permit) (*permit, error) {
	start, lease := g.now(), t.options.lease
	g.add(t, g.statements().list, types.Bool(careful), g.deployment.process, types.Int32(int32(lease.Seconds())))
	if err := t.flush(); err != nil {
		return nil, err
	}
	p := permit{since: start}
	if precedes(g.now(), before.until) {
		p = *before
	}
	p.until = start.Add(lease / 2) // the rest allows for whole seconds, and for skew
	return &p, nil
}

// unlist gives up the blind permit. A write that is still under way is then late.
func (g *gate) unlist(t *txn) error {
	g.blind.Store(&permit{retry: g.now().Add(g.deployment.poll())})
	g.add(t, g.statements().unlist, types.Bool(false), g.deployment.process)
	return t.flush()
}

// add queues a write to a list, at a timestamp that keeps it in order if it is late.
func (g *gate) add(t *txn, stmt backend.Statement, values ...[]byte) {
	t.addAt(stmt, append([][]byte{[]byte(g.entity)}, values...), g.timestamps.Take(g.now().UnixMicro(), 1))
}

func (g *gate) isEmpty(t *txn, careful bool) (bool, error) {
	rows, _, err := t.read(g.statements().find, [][]byte{[]byte(g.entity), types.Bool(careful)}, nil)
	return err == nil && len(rows) == 0, err
}

func (g *gate) statements() *writers { return &g.deployment.current.Load().protocol.writers }

// maxIdle is for how many polls a blind permit is kept without a write.
const maxIdle = 120

// tend is one poll's work on the blind permit.
func (g *gate) tend(t *txn) error {
	if g.idle++; g.used.Swap(false) {
		g.idle = 0
	}
	switch {
	case !g.blind.Load().listed():
		return nil
	case g.idle > maxIdle && g.writing.Load() == 0:
		return g.unlist(t)
	}
	return g.renewBlind(t)
}

// eachPermit calls fn for each gate that has a blind permit. Failures are left to
// the writes that meet them, and a permit that is not renewed expires.
func (d *deployment) eachPermit(ctx context.Context, fn func(*gate, *txn) error) {
	k := d.current.Load()
	t := k.newTxn(ctx, k.inner)
	defer t.release()
	for _, value := range d.gates.Range {
		if g := value.(*gate); g.blind.Load().listed() {
			_ = g.ask(t, func(t *txn) error { return fn(g, t) })
		}
	}
}
