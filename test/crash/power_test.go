package crash

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/stack"
	"github.com/partita-db/partita/internal/store"
)

var (
	crashes   = flag.Int("crashes", 30, "how many faults each test on a simulated disk injects")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
)

// worldCrashes is how many faults one folder goes through.
const worldCrashes = 20

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the databases here are meant to fail
	code := m.Run()
	os.RemoveAll(programDir)
	os.Exit(code)
}

func TestPowerLoss(t *testing.T) { mustSurvive(t, trial{fault: powerLoss}) }
func TestFullDisk(t *testing.T)  { mustSurvive(t, trial{fault: fullDisk}) }
func TestDiskError(t *testing.T) { mustSurvive(t, trial{fault: oneError}) }

func TestPeriodicSyncLeavesNothingHalfDone(t *testing.T) {
	mustSurvive(t, trial{sync: engine.SyncPeriodic, mayLose: true})
}

func TestTheCheckCanFail(t *testing.T) {
	if _, err := (trial{sync: engine.SyncPeriodic, flushSetUp: true}).run(t.Context(), 1000); !errors.Is(err, errLost) {
		t.Errorf("with replies that do not wait for the sync: %v", err)
	}
	if _, err := (trial{splitBatches: true}).run(t.Context(), 1000); !errors.Is(err, errHalfDone) {
		t.Errorf("with each statement of a batch sent on its own: %v", err)
	}
}

func mustSurvive(t *testing.T, tr trial) {
	tally, err := tr.run(t.Context(), *crashes)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(tally)
}

// trial is a series of faults of one kind.
type trial struct {
	fault   fault
	sync    engine.Sync
	mayLose bool // no reply counts
	// These serve to show that the check can fail.
	flushSetUp, splitBatches bool
}

func (tr trial) run(ctx context.Context, faults int) (tally map[string]int, err error) {
	tally = map[string]int{}
	for seed := *firstSeed; tally["faults"] < faults; seed++ {
		w := &world{trial: tr, ctx: ctx, tally: tally, rng: rand.New(rand.NewPCG(seed, 99)), files: vfs.NewCrashableMem(), lanes: newLanes(seed), model: -1}
		for i, doomed := 0, true; doomed; i++ {
			doomed = i < worldCrashes && tally["faults"] < faults
			if err := w.live(doomed); err != nil {
				return nil, fmt.Errorf("seed %d, process %d: %w", seed, i+1, err)
			}
		}
		tally["statements acknowledged"] += acknowledged(w.lanes)
	}
	return tally, nil
}

// world is one folder, and all that is known of it.
type world struct {
	trial
	ctx   context.Context
	tally map[string]int
	rng   *rand.Rand
	files *vfs.MemFS
	lanes []*lane
	ahead atomic.Int64 // of the real clock
	ready bool         // the tables are known to exist
	model int          // that is known to be deployed, or -1

	disk     *doomedDisk
	engine   *engine.Engine
	db       *stack.Database
	switched bool // reads follow the second model
}

var layouts = sync.OnceValue(func() (all [2]*layout.Layout) {
	for i, text := range models {
		m, mistakes := model.Compile("app.cql", text)
		if len(mistakes) > 0 {
			panic(mistakes[0])
		}
		result, err := design.Design(m)
		if err != nil {
			panic(err)
		}
		all[i] = result.Layout
	}
	return all
})

// counts reports whether a reply that has just come binds the database. A disk
// that fails leaves the process running, so all its replies do.
func (w *world) counts() bool { return !w.mayLose && (w.fault != powerLoss || !w.disk.struck.Load()) }

// live is the life of one process: it recovers, is checked and, if it is doomed,
// works until the fault.
func (w *world) live(doomed bool) error {
	w.disk = newDoomedDisk(w.files, w.fault, w.rng)
	if doomed && w.rng.IntN(4) == 0 {
		w.disk.strikeAfter(w.rng.IntN(60))
	}
	stage := "faults while recovering"
	err := w.open()
	if err == nil {
		err = w.check()
	}
	errs := []error{err}
	if err == nil && doomed && !w.disk.struck.Load() {
		if stage = "faults at work"; w.rng.IntN(25) == 0 {
			stage, errs = "faults while closing", []error{w.litter()}
			w.disk.strikeAfter(w.rng.IntN(100))
		} else {
			errs = w.work()
		}
	}
	errs = append(errs, w.close())
	for _, err := range errs {
		if err != nil && !w.expects(err) {
			return err
		}
	}
	if w.files = w.disk.after; w.disk.struck.Load() {
		w.tally["faults"]++
		w.tally[stage]++
		w.tally["at "+w.disk.where]++
	}
	return nil
}

// expects reports whether an error is the clear one that a failing disk calls for.
func (w *world) expects(err error) bool {
	cause := map[fault]error{fullDisk: syscall.ENOSPC, oneError: syscall.EIO}[w.fault]
	return w.disk.struck.Load() && cause != nil && errors.Is(err, cause) && strings.Contains(err.Error(), "folder data cannot be")
}

func (w *world) open() error {
	if err := w.openWith(nil); err != nil {
		return err
	}
	if len(w.db.Store.Layouts()) == 0 && !w.ready {
		if err := cmp.Or(w.close(), w.openWith(layouts()[0])); err != nil {
			return err
		}
	}
	if w.ready {
		return nil
	}
	err := runAll(w.session, plainSchema)
	if err == nil && w.flushSetUp {
		err = w.engine.Flush()
	}
	w.ready = err == nil && w.counts()
	return err
}

func (w *world) openWith(l *layout.Layout) (err error) {
	clock := func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
	if w.engine, err = engine.Open(engine.Options{Dir: "data", FS: w.disk, Sync: w.sync, Clock: clock}); err != nil {
		return err
	}
	w.db, err = stack.Open(w.ctx, w.engine, stack.Options{Layout: l, Store: store.Options{Clock: clock}})
	return err
}

func (w *world) close() (err error) {
	if w.db != nil {
		err, w.db = w.db.Close(), nil
	}
	return err
}

func (w *world) session(cql string) ([][]string, error) {
	if body, isBatch := strings.CutPrefix(cql, "BEGIN COUNTER BATCH "); isBatch && w.splitBatches {
		return nil, runAll(w.session, strings.Split(strings.TrimSuffix(body, "; APPLY BATCH"), ";"))
	}
	for {
		table, err := backend.Exec(w.ctx, w.db, "", cql)
		if err == nil {
			return literals(table.Columns, table.Rows), nil
		} else if diag.From(err).Code != diag.Unprepared { // a migration came between preparing and running
			return nil, err
		}
	}
}

func (w *world) check() error {
	// What recovery has found is on the disk, even where replies promise nothing.
	if err := check(w.lanes, w.session, func() bool { return !w.disk.struck.Load() }); err != nil {
		return err
	}
	var err error
	if w.switched, err = checkAddedTable(w.session); err != nil {
		return err
	} else if w.model >= 0 && w.switched != (w.model == 1) {
		return fmt.Errorf("%w: the migration to model %d", errLost, w.model)
	}
	reports, err := w.db.Store.Verify(w.ctx, "app", false)
	if err != nil && w.model < 0 && strings.Contains(err.Error(), "is under way") {
		w.tally["migrations found stopped"]++
		return nil // its new table may lack rows, and no read goes there
	}
	if n := store.Mismatches(reports); n > 0 && err == nil {
		return fmt.Errorf("%w: verify finds %d mismatches", errHalfDone, n)
	}
	return err
}

// litter leaves Close a dropped table to compact, and logs to remove.
func (w *world) litter() error {
	err := runAll(w.session, []string{"CREATE TABLE IF NOT EXISTS plain.litter (k int PRIMARY KEY, v blob)"})
	if err == nil {
		_, err = backend.Exec(w.ctx, w.db, "plain", "INSERT INTO litter (k, v) VALUES (1, ?)", make([]byte, 1<<20))
	}
	return cmp.Or(err, w.engine.Flush(), runAll(w.session, []string{"DROP TABLE plain.litter"}))
}

func (w *world) work() []error {
	var chores []func() error
	for _, chore := range []func() error{w.sweep, w.engine.Flush} {
		if w.rng.IntN(3) == 0 {
			chores = append(chores, chore)
		}
	}
	switch {
	case w.rng.IntN(4) == 0:
		stages := []store.Stage{store.Creating, store.Filling, store.Verifying, store.Switching, store.Dropping, "none"}
		stage, changes := stages[w.rng.IntN(len(stages))], w.rng.IntN(30)
		chores = append(chores, func() error { return w.migrate(stage, changes) })
	case w.sync == engine.SyncPeriodic:
		w.disk.strikeAfter(w.rng.IntN(20)) // many statements share each change
	default:
		w.disk.strikeAfter(w.rng.IntN(150))
	}
	connect := func() (session, error) { return w.session, nil }
	return load{connect: connect, over: w.disk.struck.Load, counts: w.counts}.run(w.lanes, chores...)
}

// migrate goes to the other model, by way of any migration that was stopped.
// The fault comes some changes after the start of a stage, or else after the end.
func (w *world) migrate(stage store.Stage, changes int) error {
	defer w.disk.strikeAfter(changes)
	to := 1
	if w.switched {
		to = 0
	}
	w.model = -1
	plan, err := w.db.Store.PlanMigration(w.ctx, layouts()[to], store.MigrateOptions{Drop: true})
	if err == nil {
		err = plan.Run(w.ctx, func(p store.Progress) {
			if p.Stage == stage {
				w.disk.strikeAfter(changes)
			}
		})
	}
	if err == nil && w.counts() {
		w.model = to
		w.tally["migrations finished"]++
	}
	return err
}

// sweep first moves the clock, so that values expire and the next open sweeps too.
func (w *world) sweep() error {
	w.ahead.Add(int64(2 * time.Minute))
	return w.engine.Sweep(w.ctx)
}
