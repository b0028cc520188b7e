package store_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/store"
)

// failing is a cluster on which a process gets no further than a compare-and-set.
type failing struct {
	backend.Backend
	down   atomic.Bool
	spared bool // only theWrite fails
}

func (f *failing) Run(ctx context.Context, requests []backend.Request) {
	if f.spared && ctx.Value(theWrite{}) == nil {
		f.Backend.Run(ctx, requests)
		return
	}
	for i := range requests {
		r := &requests[i]
		if f.down.Load() {
			r.Err = diag.Errorf(diag.Unavailable, "no replicas")
			continue
		}
		f.Backend.Run(ctx, requests[i:i+1])
		f.down.Store(len(r.Result.Columns) > 0 && r.Result.Columns[0].Name == "[applied]")
	}
}

// abandon leaves a write that has moved a row in its source, and not in its copy.
func abandon(t *testing.T, db *database) {
	quiet := store.Options{Clock: db.now, SweepInterval: -1}
	db.Store = must(store.Open(t.Context(), db.inner, db.design(people), quiet))
	db.do("INSERT INTO people (id, team) VALUES (1, 'red')")
	doomed := must(store.Open(t.Context(), &failing{Backend: db.inner}, db.Layouts()[0], quiet))
	_, err := backend.Exec(t.Context(), doomed, db.keyspace, "UPDATE people SET team = 'blue' WHERE id = 1")
	if err == nil || diag.From(err).Code != diag.WriteTimeout || !strings.Contains(err.Error(), "may still take effect") {
		t.Fatalf("a write that was cut short returned %v", err)
	}
	db.expect("SELECT id FROM people WHERE team = 'blue'", "")
}

// awaitSweep returns once what abandon left is finished.
func awaitSweep(t *testing.T, db *database) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); db.do("SELECT id FROM partita_journal") != ""; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the intent was never swept")
		}
	}
	db.expect("SELECT id FROM people WHERE team = 'blue'", "1")
	db.expect("SELECT id FROM people WHERE team = 'red'", "")
}

func TestOpenStoreFinishesWhatOthersLeft(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := target.start(t)
		if _, local := db.inner.(backend.Local); local {
			t.Skip("its writes are atomic")
		}
		abandon(t, db)
		sweeping := must(store.Open(t.Context(), db.inner, db.Layouts()[0], store.Options{Clock: db.now, SweepInterval: time.Millisecond}))
		defer sweeping.Close()
		awaitSweep(t, db)
	})
}

// After its first two passes, a sweeper leaves the journal alone until it has cause.
func TestSweeperIsAlerted(t *testing.T) {
	const interval = 600 * time.Millisecond // so that awaitSweep ends before a routine pass
	for _, cause := range []string{"its own write", "a dead process"} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			db := startProtocol(t)
			var reads atomic.Int64
			inner := &failing{Backend: watching{db.inner, func(r *backend.Request) {
				if r.Batch == nil && len(r.Statement.Signature().Columns) == 5 && r.Statement.Signature().Columns[0].Table == "partita_journal" {
					reads.Add(1)
				}
			}}, spared: true}
			sweeping := must(store.Open(t.Context(), inner, db.design(people), store.Options{Clock: db.now, SweepInterval: interval}))
			defer sweeping.Close()
			for reads.Load() < 2*64 {
				time.Sleep(10 * time.Millisecond)
			}
			if time.Sleep(2 * interval); reads.Load() != 2*64 {
				t.Errorf("the journal was read %d times without cause", reads.Load()-2*64)
			}
			if cause == "a dead process" {
				abandon(t, db)
				db.wait(4)
			} else {
				db.Store = sweeping
				db.do("INSERT INTO people (id, team) VALUES (1, 'red')")
				ctx := context.WithValue(t.Context(), theWrite{}, true)
				if _, err := backend.Exec(ctx, sweeping, db.keyspace, "UPDATE people SET team = 'blue' WHERE id = 1"); err == nil {
					t.Fatal("the write was not cut short")
				}
			}
			awaitSweep(t, db)
		})
	}
}

func TestSweepReadsPastTheTombstoneLimit(t *testing.T) {
	db := startProtocol(t)
	abandon(t, db)
	text := "DELETE FROM partita_journal WHERE shard = " + db.do("SELECT shard FROM partita_journal") + " AND id = ?"
	remove, requests := must(db.inner.Prepare(t.Context(), db.keyspace, must(syntax.Parse(text)))), make([]backend.Request, 101_000)
	for i := range requests {
		id := types.MinTimeUUID(db.now().UnixMilli() - int64(i))
		if i%2 == 0 {
			id = types.MinTimeUUID(-int64(i) << 26) // as a birth has
		}
		requests[i] = backend.Request{Statement: remove, Values: [][]byte{id}, Consistency: backend.One}
	}
	db.inner.Run(t.Context(), requests)
	if _, err := db.send(backend.Request{}, "SELECT id FROM partita_journal"); err == nil {
		t.Fatal("the journal has too few tombstones to fail a read")
	}
	if err := db.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	db.expect("SELECT id FROM people WHERE team = 'blue'", "1")
}

// watching is a cluster that shows each request to a test.
type watching struct {
	backend.Backend
	see func(*backend.Request)
}

func (w watching) Run(ctx context.Context, requests []backend.Request) {
	for i := range requests {
		w.see(&requests[i])
	}
	w.Backend.Run(ctx, requests)
}

// A copy gives a new row's key away, and a child may be made with it at once.
func TestChildOfARowThatIsBeingBorn(t *testing.T) {
	db := startProtocol(t)
	db.deploy(db.design(`
		CREATE ENTITY teams (id uuid PRIMARY KEY DEFAULT uuid(), city int, name text);
		CREATE ENTITY members (id int PRIMARY KEY, team uuid REFERENCES teams);
		CREATE QUERY in_city WITH layout = 'copy' AS SELECT id FROM teams WHERE city = ?;
		CREATE QUERY in_team WITH layout = 'copy' AS SELECT m.id FROM members m JOIN teams t ON m.team = t.id WHERE t.name = ?;`))
	joined := false
	slow := *db
	slow.inner = copiesFirst{db.inner, func() {
		if id := db.do("SELECT id FROM teams WHERE city = 1"); id != "" && !joined {
			joined = true
			db.do("INSERT INTO members (id, team) VALUES (1, " + id + ")")
		}
	}}
	slow.Store = must(store.Open(t.Context(), slow.inner, nil, store.Simulated(store.Options{Clock: db.now, SweepInterval: -1}, func() {})))
	slow.do("INSERT INTO teams (city, name) VALUES (1, 'red')")
	db.expect("SELECT m.id FROM members m JOIN teams t ON m.team = t.id WHERE t.name = 'red'", "1")
}

// copiesFirst applies the statements of a batch apart and backwards, and lets a
// test look after each.
type copiesFirst struct {
	backend.Backend
	look func()
}

func (c copiesFirst) Run(ctx context.Context, requests []backend.Request) {
	for i, r := range requests {
		if r.Batch == nil {
			c.Backend.Run(ctx, requests[i:i+1])
			c.look()
			continue
		}
		for _, part := range slices.Backward(r.Batch.Statements) {
			c.Run(ctx, []backend.Request{{Bound: part, Consistency: r.Consistency, Timestamp: r.Timestamp}})
		}
	}
}

func TestDriverCannotWeakenAWrite(t *testing.T) {
	db := startProtocol(t)
	db.deploy(db.design(people))
	levels := map[[2]backend.Consistency]bool{}
	inner := watching{db.inner, func(r *backend.Request) { levels[[2]backend.Consistency{r.Consistency, r.SerialConsistency}] = true }}
	db.Store = must(store.Open(t.Context(), inner, nil, store.Options{Clock: db.now, SweepInterval: -1}))
	for text, want := range map[string][2]backend.Consistency{
		"INSERT INTO people (id, team) VALUES (1, 'red')": {backend.LocalQuorum, backend.LocalSerial},
		"SELECT age FROM people WHERE team = 'red'":       {backend.LocalOne},
	} {
		clear(levels)
		requests := []backend.Request{{Statement: must(db.prepare(text)), Consistency: backend.LocalOne}}
		if db.Run(t.Context(), requests); requests[0].Err != nil || len(levels) != 1 || !levels[want] {
			t.Errorf("%s used %v, and returned %v", text, levels, requests[0].Err)
		}
	}
	if _, err := store.Open(t.Context(), db.inner, nil, store.Options{Consistency: backend.One}); err == nil {
		t.Error("a store opened that writes at ONE")
	}
}

// A page must cost about its own rows, however many lie before and after it.
func TestPageReadsLittleMoreThanItReturns(t *testing.T) {
	db := startProtocol(t)
	db.deploy(db.design(`
		CREATE ENTITY events (id int PRIMARY KEY, kind int, at timestamp);
		CREATE QUERY newest WITH bucket = 'day' AS SELECT id FROM events ORDER BY at DESC;
		CREATE QUERY by_kind WITH bucket = 4 AS SELECT id FROM events ORDER BY kind, id DESC;`))
	insert, requests := must(db.prepare("INSERT INTO events (id, kind, at) VALUES (?, 1, ?)")), make([]backend.Request, 600)
	for i := range requests {
		const tenDays = 10 * 86_400_000 // between buckets of 20 rows
		requests[i].Bound = backend.Bound{Statement: insert, Values: [][]byte{types.Int32(int32(i)), types.Int64(int64(i / 20 * tenDays))}}
	}
	db.Run(t.Context(), requests)
	var sent, asked int
	inner := watching{db.inner, func(r *backend.Request) { sent, asked = sent+1, asked+r.PageSize }}
	db.Store = must(store.Open(t.Context(), inner, nil, store.Options{SweepInterval: -1}))
	for _, order := range []string{"at DESC", "kind, id DESC"} {
		sent, asked = 0, 0
		rows := must(db.send(backend.Request{PageSize: 30}, "SELECT id FROM events ORDER BY "+order))
		if pages := len(rows) / 30; len(rows) != 600 || sent > 6*pages || asked > 200*pages {
			t.Errorf("by %s: %d rows took %d requests for %d rows", order, len(rows), sent, asked)
		}
	}
}
