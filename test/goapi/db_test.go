package goapi_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/cluster"
	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/examples/likes/shop"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/stack"
	"github.com/partita-db/partita/partitatest"
	"github.com/partita-db/partita/test/goapi/zoo"
)

func mentions(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func TestOpenRefuses(t *testing.T) {
	ctx, folder := t.Context(), embedded.Folder{Path: t.TempDir()}
	mentions(t, errorOf(partita.Open(ctx, embedded.Memory{}, partita.NewModel("a.cql", "\nCREATE ENTITY e (id int);"), nil)), "a.cql:2:15: error")
	mentions(t, errorOf(partita.Open(ctx, embedded.Folder{}, zoo.Model, nil)), "no Path")
	mentions(t, errorOf(partita.Open(ctx, cluster.Config{}, zoo.Model, nil)), "no Hosts")
	mentions(t, errorOf(partita.Open(ctx, nil, nil, nil)), "needs a target")

	db := open(t, folder, nil)
	mentions(t, errorOf(partita.Open(ctx, folder, zoo.Model, nil)), folder.Path)
	mentions(t, errorOf(shop.New(db).GetUser(ctx, partita.UUID{})), "generated from likes.cql")
	ok(t, db.Close())
	err := zoo.New(db).DeleteSpecimen(ctx, 1)
	fails(t, err)
	mentions(t, err, "closed")

	mentions(t, errorOf(partita.Open(ctx, folder, partita.NewModel("zoo.cql", "CREATE ENTITY users (id int PRIMARY KEY)"), nil)), "needs other tables")
	open(t, folder, nil)
}

func TestInKeyspace(t *testing.T) {
	db := partitatest.New(t, zoo.Model.InKeyspace("staging"))
	db.Exec("UPDATE staging.hits SET n = n + 1 WHERE page = '/'")
	same(t, must(zoo.New(db.DB).GetHit(t.Context(), "/")).N, some[int64](1))

	declared := partita.NewModel("a.cql", "CREATE KEYSPACE b WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	mentions(t, errorOf(partita.Open(t.Context(), embedded.Memory{}, declared.InKeyspace("c"), nil)), "it has a CREATE KEYSPACE b")
	mentions(t, errorOf(partita.Open(t.Context(), embedded.Memory{}, zoo.Model.InKeyspace("My zoo"), nil)), "my_zoo could")
}

func TestEndedContextSendsNothing(t *testing.T) {
	q := zoo.New(partitatest.New(t, zoo.Model).DB)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := q.InsertSpecimen(ctx, zoo.Specimen{})
	fails(t, err)
	same(t, errors.Is(err, context.Canceled), true)
	fails(t, errorOf(q.GetSpecimen(t.Context(), 0)), partita.ErrNotFound)
}

func TestStatementsFollowTheSchema(t *testing.T) {
	db := partitatest.New(t, zoo.Model)
	ctx, q, reading := t.Context(), zoo.New(db.DB), zoo.InsertReadingParams{Sensor: "pond", At: 1, Value: some(2.0)}
	for _, change := range []string{
		"",
		"ALTER TABLE readings ADD accuracy int",
		"DROP TABLE readings; CREATE TABLE readings (sensor text, at int, unit text, value double, PRIMARY KEY (sensor, at))",
	} {
		db.Exec(change)
		ok(t, q.InsertReading(ctx, reading))
		same(t, must(q.ReadingsSince("pond", 0).Collect(ctx)), []zoo.Reading{{Sensor: "pond", At: 1, Value: some(2.0)}})
	}
	db.Exec("DROP TABLE readings; CREATE TABLE readings (sensor text, at int, unit text, value bigint, PRIMARY KEY (sensor, at))")
	mentions(t, q.InsertReading(ctx, reading), "column value of zoo.readings is now bigint")
}

func TestLongLists(t *testing.T) {
	db := partitatest.New(t, zoo.Model)
	ctx, q := t.Context(), zoo.New(db.DB)
	const rows = 2500
	for at := range int32(rows) {
		ok(t, q.InsertReading(ctx, zoo.InsertReadingParams{Sensor: "pond", At: at, Value: some(0.0)}))
	}
	list := q.ReadingsSince("pond", 0)
	same(t, len(must(list.Collect(ctx))), rows)
	page := must(list.Page(ctx, "", 1500))
	same(t, len(page.Rows), 1500)
	same(t, must(list.Page(ctx, page.Next, 1)).Rows[0].At, 1500)

	db.Inject(partitatest.Fault{Failure: partitatest.ReadTimeout, After: 2})
	var next int32
	var failures []error
	for reading, err := range list.All(ctx) {
		if err != nil {
			failures = append(failures, err)
		} else if next++; reading.At != next-1 {
			t.Fatalf("row %d is %+v", next, reading)
		}
	}
	same(t, [2]int{int(next), len(failures)}, [2]int{2000, 1})
	fails(t, failures[0], partita.ErrUnavailable)
}

type traceKey struct{}

// spanHandler logs the trace that a record's context is in.
type spanHandler struct {
	slog.Handler
	lines *[]string
}

func (spanHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h spanHandler) Handle(ctx context.Context, r slog.Record) error {
	*h.lines = append(*h.lines, fmt.Sprintf("%s in %s", r.Level, ctx.Value(traceKey{})))
	return nil
}

func TestTraceAndLog(t *testing.T) {
	var lines []string
	q := zoo.New(open(t, embedded.Memory{}, &partita.Options{
		Logger: slog.New(spanHandler{lines: &lines}),
		Trace: func(ctx context.Context, call partita.Call) (context.Context, func(error)) {
			lines = append(lines, call.CQL)
			return context.WithValue(ctx, traceKey{}, call.Name), func(err error) { lines = append(lines, fmt.Sprint(err)) }
		},
	}))
	ok(t, q.DeleteHit(t.Context(), "/"))
	fails(t, errorOf(q.GetHit(t.Context(), "/")), partita.ErrNotFound)
	same(t, lines, []string{
		"DELETE FROM hits WHERE page = ?", "DEBUG in DeleteHit", "<nil>",
		"SELECT page, n FROM hits WHERE page = ?", "DEBUG in GetHit", "GetHit: no such row",
	})
}

// slowDisk is a target whose fsyncs are counted, and take long enough to be shared.
type slowDisk struct{ syncs atomic.Int64 }

func (d *slowDisk) Deploy(ctx context.Context, l *layout.Layout) (*stack.Database, error) {
	e, err := engine.Open(engine.Options{Dir: "data", FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData {
			d.syncs.Add(1)
			time.Sleep(2 * time.Millisecond)
		}
		return nil
	}))})
	if err != nil {
		return nil, err
	}
	return stack.Open(ctx, e, stack.Options{Layout: l})
}

func TestConcurrentWritersShareFsyncs(t *testing.T) {
	const writers, each = 32, 10
	var disk slowDisk
	q := zoo.New(open(t, &disk, nil))
	id := must(q.InsertUser(t.Context(), zoo.InsertUserParams{Name: "otter", Credits: partita.Set[int32](writers * each)})).ID
	disk.syncs.Store(0)
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				if err := q.Spend(t.Context(), 1, id); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	same(t, must(q.GetUser(t.Context(), id)).Credits, some[int32](0))
	if syncs := disk.syncs.Load(); syncs < each || syncs > writers*each/2 {
		t.Errorf("%d writes by %d writers took %d fsyncs", writers*each, writers, syncs)
	}
}

// levelSpy notes the consistency level of each query on the table hits.
type levelSpy struct{ levels []gocql.Consistency }

func (s *levelSpy) ObserveQuery(_ context.Context, q gocql.ObservedQuery) {
	if strings.Contains(q.Statement, "WHERE page") {
		s.levels = append(s.levels, q.Query.GetConsistency())
	}
}

func TestOwnDriverAndConsistency(t *testing.T) {
	driver := gocql.NewCluster(partitatest.New(t, nil).Addr())
	driver.Keyspace, driver.Consistency = "elsewhere", gocql.One
	for level, want := range map[gocql.Consistency][]gocql.Consistency{
		0:                {gocql.LocalQuorum, gocql.LocalQuorum},
		gocql.Quorum:     {gocql.Quorum, gocql.Quorum},
		gocql.EachQuorum: {gocql.EachQuorum, gocql.LocalQuorum},
	} {
		var spy levelSpy
		driver.QueryObserver = &spy
		q := zoo.New(open(t, cluster.Config{Driver: driver, Consistency: level}, nil))
		ok(t, q.Hit(t.Context(), 1, "/"))
		must(q.GetHit(t.Context(), "/"))
		same(t, spy.levels, want)
	}
	same(t, driver.Keyspace, "elsewhere")
	mentions(t, errorOf(partita.Open(t.Context(), cluster.Config{Driver: driver, Consistency: gocql.One}, zoo.Model, nil)), "need a quorum")
}

func TestEachTargetLinksOnlyItsOwn(t *testing.T) {
	const module, pebble, driver = "github.com/partita-db/partita/", "github.com/cockroachdb/pebble", "github.com/apache/cassandra-gocql-driver"
	for target, want := range map[string][2]bool{"cluster": {false, true}, "embedded": {true, false}} {
		linked := string(must(exec.Command("go", "list", "-deps", module+target, module+"test/goapi/zoo").Output()))
		if got := [2]bool{strings.Contains(linked, pebble), strings.Contains(linked, driver)}; got != want {
			t.Errorf("generated code on %s links Pebble: %t, and gocql: %t", target, got[0], got[1])
		}
	}
}
