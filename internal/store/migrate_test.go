package store_test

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
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/store"
)

// startLive starts a target whose clock never shows one time twice, as migrations
// and repairs expect of it.
func startLive(t *testing.T, target target) *database {
	if target.ttl != 1 {
		return target.start(t)
	}
	var micros atomic.Int64
	micros.Store(time.Now().Unix() * 1e6)
	now := func() time.Time { return time.UnixMicro(micros.Add(3)) }
	e := must(engine.Open(engine.Options{Clock: now}))
	t.Cleanup(func() { _ = e.Close() })
	db := &database{t: t, inner: kept{e}, keyspace: newKeyspace(), now: now}
	db.wait = func(n int) { micros.Store((micros.Load()/1e6 + int64(n)) * 1e6) }
	if target.name == "protocol" {
		db.inner = driver{db.inner}
	}
	return db
}

// driver prepares a statement again when its table has changed, as gocql does.
type driver struct{ backend.Backend }

type driverStatement struct {
	backend.Statement
	latest func(stale bool) backend.Statement
}

func (d driver) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	stmt, err := d.Backend.Prepare(ctx, keyspace, parsed)
	var mu sync.Mutex
	return &driverStatement{stmt, func(stale bool) backend.Statement {
		mu.Lock()
		defer mu.Unlock()
		if stale {
			if again, err := d.Backend.Prepare(context.Background(), keyspace, parsed); err == nil {
				stmt = again
			}
		}
		return stmt
	}}, err
}

func (d driver) Run(ctx context.Context, requests []backend.Request) {
	for i := range requests {
		r := &requests[i]
		bound, batch := r.Bound, r.Batch
		for tries := 0; tries == 0 || tries < 10 && isUnprepared(r.Err); tries++ {
			latest := func(b backend.Bound) backend.Bound {
				return backend.Bound{Statement: b.Statement.(*driverStatement).latest(tries > 0), Values: b.Values}
			}
			if batch != nil {
				r.Batch = &backend.Batch{Kind: batch.Kind, Statements: each(batch.Statements, latest)}
			} else {
				r.Bound = latest(bound)
			}
			d.Backend.Run(ctx, requests[i:i+1])
		}
		r.Bound, r.Batch = bound, batch
	}
}

func isUnprepared(err error) bool { return err != nil && diag.From(err).Code == diag.Unprepared }

// process returns the database as another process has it, which reaches it
// through inner and has short leases.
func (db *database) process(inner backend.Backend, l *layout.Layout) *database {
	db.t.Helper()
	other, o := *db, store.Hurried(store.Options{Clock: db.now, SweepInterval: -1})
	if l != nil {
		other.Store = must(store.Open(db.t.Context(), inner, l, o))
	} else {
		other.Store = must(store.OpenKeyspace(db.t.Context(), inner, db.keyspace, o))
	}
	db.t.Cleanup(func() { _ = other.Close() })
	return &other
}

func (db *database) migrate(ctx context.Context, l *layout.Layout, o store.MigrateOptions, report func(store.Progress)) error {
	plan, err := db.PlanMigration(ctx, l, o)
	if err != nil {
		return err
	}
	if report == nil {
		report = func(store.Progress) {}
	}
	return plan.Run(ctx, report)
}

func (db *database) mustMigrate(text string, o store.MigrateOptions) {
	db.t.Helper()
	if err := db.migrate(db.t.Context(), db.design(text), o, nil); err != nil {
		db.t.Fatal(err)
	}
}

// faults lists the mismatches that verification finds.
func (db *database) faults(repair bool) string {
	db.t.Helper()
	var found []string
	for _, r := range must(db.Verify(db.t.Context(), db.keyspace, repair)) {
		for _, f := range []store.Fault{store.Missing, store.Stale, store.Orphaned} {
			if n := r.Faults[f]; n > 0 {
				found = append(found, fmt.Sprint(r.Name, " ", f, " ", n))
			}
		}
	}
	return strings.Join(found, ", ")
}

func (db *database) expectClean() {
	db.t.Helper()
	if found := db.faults(false); found != "" {
		db.t.Errorf("verification finds %s", found)
	}
}

// The edit gives a versioned entity a join, takes one off the plain path, gives
// another a plain copy, and adds a column and an entity.
const (
	club = `
CREATE ENTITY teams (id int PRIMARY KEY, name text) WITH rows = 100;
CREATE ENTITY members (id int PRIMARY KEY, team int REFERENCES teams, age int DISTINCT 50) WITH rows = 50000;
CREATE ENTITY likes (member int, item int, stars int, note text, PRIMARY KEY (member, item)) WITH rows = 50000;
CREATE QUERY of_age AS SELECT * FROM members WHERE age = ?;
CREATE QUERY liked AS SELECT item, stars FROM likes WHERE member = ?;
`
	moreQueries = `
CREATE ENTITY badges (id int PRIMARY KEY);
CREATE QUERY likers WITH layout = 'copy' AS SELECT member, stars FROM likes WHERE item = ?;
CREATE QUERY named AS SELECT id FROM teams WHERE name = ?;
CREATE QUERY in_team WITH layout = 'copy' AS SELECT m.id, m.age FROM members m JOIN teams t ON m.team = t.id WHERE t.name = ?;
`
)

var biggerClub = strings.Replace(club, "age int", "nick text UNIQUE, age int", 1) + moreQueries

// clubWriter changes the rows whose keys are its own, and remembers them.
type clubWriter struct {
	teams          map[int]string
	members, likes map[[2]int][2]int
}

const clubWriters = 3

func (w *clubWriter) next(r *rand.Rand, own int) string {
	id, a, b, gone := own+clubWriters*r.IntN(15), r.IntN(3*clubWriters), r.IntN(5), r.IntN(6) == 0
	switch kind := r.IntN(9); {
	case kind == 0 && gone:
		delete(w.teams, id%(3*clubWriters))
		return fmt.Sprint("DELETE FROM teams WHERE id = ", id%(3*clubWriters))
	case kind == 0:
		w.teams[id%(3*clubWriters)] = fmt.Sprint("t", b)
		return fmt.Sprintf("UPDATE teams SET name = 't%d' WHERE id = %d", b, id%(3*clubWriters))
	case kind < 5 && gone:
		delete(w.members, [2]int{id})
		return fmt.Sprint("DELETE FROM members WHERE id = ", id)
	case kind < 5:
		w.members[[2]int{id}] = [2]int{a, b}
		return fmt.Sprintf("UPDATE members SET team = %d, age = %d WHERE id = %d", a, b, id)
	case gone:
		delete(w.likes, [2]int{id, b})
		return fmt.Sprintf("DELETE FROM likes WHERE member = %d AND item = %d", id, b)
	}
	w.likes[[2]int{id, b}] = [2]int{a}
	return fmt.Sprintf("UPDATE likes SET stars = %d WHERE member = %d AND item = %d", a, id, b)
}

// insist runs a write that may be repeated until it succeeds.
func (db *database) insist(text string) {
	var err error
	for range 200 {
		if _, err = db.send(backend.Request{}, text); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	db.t.Errorf("%s: %v", text, err)
}

// underLoad calls fn while writers run, and returns the rows that they leave.
func underLoad(processes []*database, fn func()) *clubWriter {
	var stop atomic.Bool
	var mu sync.Mutex
	var warm, done sync.WaitGroup
	all := &clubWriter{map[int]string{}, map[[2]int][2]int{}, map[[2]int][2]int{}}
	warm.Add(clubWriters)
	for own := range clubWriters {
		done.Go(func() {
			r, db := rand.New(rand.NewPCG(uint64(own), 7)), processes[own%len(processes)]
			for n := 0; !stop.Load() || n <= 60; n++ {
				mu.Lock()
				text := all.next(r, own)
				mu.Unlock()
				if db.insist(text); n == 60 {
					warm.Done()
				} else if n > 60 {
					time.Sleep(5 * time.Millisecond)
				}
			}
		})
	}
	defer done.Wait()
	defer stop.Store(true)
	warm.Wait()
	fn()
	return all
}

func (db *database) expectInAnyOrder(text string, want []string) {
	db.t.Helper()
	got := slices.DeleteFunc(strings.Split(db.do(text), ", "), func(row string) bool { return row == "" })
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		db.t.Errorf("%s\n got: %q\nwant: %q", text, got, want)
	}
}

func (w *clubWriter) check(db *database) {
	for n := range 5 {
		var ofAge, inTeam, likers, named []string
		for key, m := range w.members {
			if m[1] == n {
				ofAge = append(ofAge, fmt.Sprint(key[0], m[0]))
			}
			if w.teams[m[0]] == fmt.Sprint("t", n) {
				inTeam = append(inTeam, fmt.Sprint(key[0], m[1]))
			}
		}
		for key, like := range w.likes {
			if key[1] == n {
				likers = append(likers, fmt.Sprint(key[0], like[0]))
			}
		}
		for id := range maps.Keys(w.teams) {
			if w.teams[id] == fmt.Sprint("t", n) {
				named = append(named, fmt.Sprint(id))
			}
		}
		db.expectInAnyOrder(fmt.Sprint("SELECT id, team FROM members WHERE age = ", n), ofAge)
		db.expectInAnyOrder(fmt.Sprint("SELECT member, stars FROM likes WHERE item = ", n), likers)
		db.expectInAnyOrder(fmt.Sprintf("SELECT id FROM teams WHERE name = 't%d'", n), named)
		db.expectInAnyOrder(fmt.Sprintf("SELECT m.id, m.age FROM members m JOIN teams t ON m.team = t.id WHERE t.name = 't%d'", n), inTeam)
	}
}

func TestMigrationUnderLoadIsKilledAndResumed(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := startLive(t, target)
		db = db.process(db.inner, db.design(club))
		_, local := db.inner.(backend.Local)
		another := func() *database {
			if local {
				return db
			}
			return db.process(db.inner, nil)
		}
		writing, edited := []*database{db, another()}, db.design(biggerClub)
		rows := underLoad(writing, func() {
			ctx, kill := context.WithCancel(t.Context())
			err := another().migrate(ctx, edited, store.MigrateOptions{}, func(p store.Progress) {
				if p.Subject == "members" && p.Share >= 0.5 {
					kill()
				}
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("the killed migration ended with %v", err)
			}
			if _, err := db.send(backend.Request{}, "SELECT member FROM likes WHERE item = 1"); err == nil {
				t.Error("a table is read before it is verified")
			}
			var first store.Progress
			if err := another().migrate(t.Context(), edited, store.MigrateOptions{}, func(p store.Progress) {
				if p.Stage == store.Filling && first.Stage == "" {
					first = p
				}
			}); err != nil {
				t.Error(err)
			}
			if first.Subject != "members" || first.Share <= 0.5 {
				t.Errorf("it resumed at %+v", first)
			}
			db.expectClean()
		})
		for _, process := range writing {
			rows.check(process)
		}
		db.do("UPDATE members SET nick = 'one' WHERE id = 1")
		if _, err := db.send(backend.Request{}, "UPDATE members SET nick = 'one' WHERE id = 2"); !errors.Is(err, diag.ErrNotUnique) {
			t.Errorf("a second use of a new unique value: %v", err)
		}
		db.do("INSERT INTO badges (id) VALUES (1)")
		db.expectClean()
	})
}

// TestMigratedQueriesEqualTheReference takes random models from a random layout
// for some of their queries to the designer's for all, with writes at each stage.
func TestMigratedQueriesEqualTheReference(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		if target.ttl != 1 {
			t.Skip("its schema changes take too long on Cassandra")
		}
		eachSeed(t, target.models/5, func(t *testing.T, seed uint64) {
			r, db := rand.New(rand.NewPCG(seed, 2)), startLive(t, target)
			p := &trial{r: r, world: randomWorld(r, db.keyspace, target.ttl)}
			parts := strings.Split(p.model.Text, "CREATE QUERY")
			first := db.design(strings.Join(parts[:1+r.IntN(len(parts))], "CREATE QUERY"))
			if seed%2 == 0 {
				first = randomLayout(r, first.Model)
			}
			p.database, p.reference = db.process(db.inner, first), newNaive(p.world, db.now().Unix())
			defer func() {
				if t.Failed() {
					t.Logf("\n%s\n%s\n%s\n%s", p.model.Text, tablesOf(first), tablesOf(p.Layouts()[0]), strings.Join(p.history, "\n"))
				}
			}()
			write := func(n int) {
				for range n {
					p.write(randomWrite(r, oneOf(r, p.entities), target.ttl))
				}
			}
			write(40)
			o := store.MigrateOptions{Redesign: r.IntN(2) == 0, Drop: r.IntN(2) == 0}
			err := p.migrate(t.Context(), db.design(p.model.Text), o, func(progress store.Progress) {
				p.history = append(p.history, fmt.Sprint("-- ", progress))
				if progress.Stage != store.Filling || r.IntN(8) == 0 {
					write(2)
				}
			})
			if err != nil && (strings.Contains(err.Error(), "only key columns") || strings.Contains(err.Error(), "for bookkeeping")) {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			for _, q := range p.declared {
				p.check(q, "")
			}
			p.run(target)
			p.expectClean()
			p.checkNothingRemains(p.Layouts()[0])
		})
	})
}

// pausing holds up every request from its nth, as if its process were stopped. If
// it is fatal, the process is killed as soon as it has sent that one.
type pausing struct {
	backend.Backend
	left           atomic.Int64
	fatal          bool
	paused, resume chan struct{}
}

type theWrite struct{}

func (p *pausing) Run(ctx context.Context, requests []backend.Request) {
	nth := ctx.Value(theWrite{}) != nil && p.left.Add(-1) == 0
	if nth {
		close(p.paused)
	}
	select {
	case <-p.paused:
		if <-p.resume; p.fatal && !nth {
			for i := range requests {
				requests[i].Err = errKilled
			}
			return
		}
	default:
	}
	p.Backend.Run(ctx, requests)
}

// TestPausedWriterCausesNoDrift stops a process before each request of a write,
// until its lease has gone and a whole migration has passed. It then goes on, or
// sends that one request and is killed.
func TestPausedWriterCausesNoDrift(t *testing.T) {
	const more = `
CREATE ENTITY notes (id uuid DEFAULT uuid() PRIMARY KEY, topic int, page int DEFAULT 1);
CREATE ENTITY slips (id uuid DEFAULT uuid() PRIMARY KEY, topic int, page int DEFAULT 1);
CREATE ENTITY files (folder int, id int, size int, body text, PRIMARY KEY (folder, id));
CREATE QUERY on_topic AS SELECT * FROM notes WHERE topic = ?;
CREATE QUERY in_folder WITH layout = 'copy' AS SELECT body FROM files WHERE folder = ?;
CREATE QUERY with_id WITH layout = 'copy' AS SELECT body FROM files WHERE id = ?;`
	writes := map[string]int{ // with how many times each waits for the cluster
		"UPDATE members SET team = 1, age = 2 WHERE id = %d":                    5,
		"INSERT INTO members (id, team, age) VALUES (100%d, 1, 2)":              5,
		"DELETE FROM members WHERE id = %d":                                     5,
		"UPDATE teams SET name = 'late' WHERE id = %d":                          2,
		"INSERT INTO teams (id, name) VALUES (100%d, 'late')":                   1,
		"INSERT INTO likes (member, item, stars, note) VALUES (%d, 2, 3, 'ok')": 1,
		"DELETE FROM likes WHERE member = %d AND item = 1":                      1,
		"INSERT INTO notes (topic) VALUES (%d)":                                 2,
		"INSERT INTO slips (topic) VALUES (%d)":                                 1,

		"INSERT INTO files (folder, id, size, body) VALUES (%d, 1, 1, '" + strings.Repeat("x", 60_000) + "')": 2,
	}
	eachTarget(t, func(t *testing.T, target target) {
		db := startLive(t, target)
		if _, local := db.inner.(backend.Local); local {
			t.Skip("no other process can write to it")
		}
		db = db.process(db.inner, db.design(club+more))
		resume := make(chan struct{})
		var writers sync.WaitGroup
		id := 0
		for text, requests := range writes {
			for n := range 2 * requests {
				id++
				inner := &pausing{Backend: db.inner, fatal: n%2 == 1, paused: make(chan struct{}), resume: resume}
				inner.left.Store(int64(n/2 + 1))
				other, text := db.process(inner, nil), fmt.Sprintf(text, id)
				other.insist(fmt.Sprintf("INSERT INTO teams (id, name) VALUES (%d, 'early')", id))
				other.insist(fmt.Sprintf("INSERT INTO members (id, team, age) VALUES (%d, %[1]d, 1)", id))
				other.insist(fmt.Sprintf("INSERT INTO likes (member, item, stars) VALUES (%d, 1, 1)", id))
				other.insist(fmt.Sprintf("DELETE FROM files WHERE folder = %d AND id = 1", id))
				writers.Go(func() {
					_, _ = backend.Exec(context.WithValue(t.Context(), theWrite{}, true), other, db.keyspace, text)
				})
				<-inner.paused
			}
		}
		// Leases expire by the database's clock, and must first have ended by their holders'.
		expire := time.AfterFunc(store.HurriedLease, func() { db.wait(int(store.HurriedLease.Seconds()) + 1) })
		defer expire.Stop()
		err := db.migrate(t.Context(), db.design(biggerClub+more+`
			CREATE QUERY on_page AS SELECT * FROM notes WHERE page = ?;
			CREATE QUERY slips_on_page AS SELECT * FROM slips WHERE page = ?;
			CREATE QUERY of_size AS SELECT id FROM files WHERE size = ?;`), store.MigrateOptions{}, nil)
		close(resume)
		if writers.Wait(); err != nil {
			t.Fatal(err)
		}
		if err := db.Sweep(t.Context()); err != nil {
			t.Fatal(err)
		}
		db.expectClean()
	})
}

const readings = `CREATE ENTITY readings (sensor int, at timestamp, value int, PRIMARY KEY (sensor, at)) WITH default_time_to_live = 5000;
CREATE QUERY recent WITH bucket = 'day' AS SELECT at, value FROM readings WHERE sensor = ? ORDER BY at DESC;`

func TestNewBucketsAndDrop(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := startLive(t, target)
		db = db.process(db.inner, db.design(readings))
		const recent, want = "SELECT value FROM readings WHERE sensor = 1 ORDER BY at DESC", "2, 1"
		db.do("INSERT INTO readings (sensor, at, value) VALUES (1, '2025-01-01', 1) USING TTL 1000")
		db.do("INSERT INTO readings (sensor, at, value) VALUES (1, '2025-03-01', 2)")
		old, stale := db.Layouts()[0].Tables[0].Name, must(db.prepare(recent))
		page := []backend.Request{{Statement: stale, Consistency: backend.One, PageSize: 1}}
		db.Run(t.Context(), page)
		state := page[0].Result.PagingState

		monthly := strings.Replace(readings, "'day'", "'month'", 1)
		db.mustMigrate(monthly, store.MigrateOptions{})
		db.expect(recent, want)
		if db.Run(t.Context(), page); !isUnprepared(page[0].Err) {
			t.Errorf("a statement of the old design: %v", page[0].Err)
		}
		if _, err := db.send(backend.Request{PageSize: 1, PagingState: state}, recent); err == nil {
			t.Error("a page of the old table led to one of the new")
		}
		db.expect("SELECT count(*) FROM "+old, "2")

		db.mustMigrate(monthly, store.MigrateOptions{Drop: true})
		if db.inner.Catalog().Keyspaces[db.keyspace].Tables[old] != nil {
			t.Errorf("%s was not dropped", old)
		}
		db = db.process(db.inner, db.design(monthly))
		db.expect(recent, want)
		db.expectClean()
		if target.ttl == 1 {
			db.wait(1001)
			db.expect(recent, "2")
		}
	})
}

// Until the backfill reaches a child, it lacks the parent's value that a new key needs.
func TestWritesBeforeANewParentValueIsCarried(t *testing.T) {
	const family = `
		CREATE ENTITY teams (id int PRIMARY KEY, name text, rank int NOT NULL);
		CREATE ENTITY members (id int PRIMARY KEY, team int REFERENCES teams, city int);
		CREATE QUERY named WITH layout = 'copy' AS SELECT m.id FROM members m JOIN teams t ON m.team = t.id WHERE t.name = ?;`
	const ranked = "SELECT m.id FROM members m JOIN teams t ON m.team = t.id WHERE m.city = 2 ORDER BY t.rank"
	for _, target := range targets[:2] {
		db := startLive(t, target)
		db = db.process(db.inner, db.design(family))
		for id := range 60 {
			db.do(fmt.Sprintf("INSERT INTO teams (id, name, rank) VALUES (%d, 'red', %[1]d)", id))
			db.do(fmt.Sprintf("INSERT INTO members (id, team, city) VALUES (%d, %[1]d, 1)", id))
		}
		edited := family + "CREATE QUERY ranked WITH layout = 'copy' AS " + strings.Replace(ranked, "= 2", "= ?", 1) + ";"
		first := sync.OnceFunc(func() {
			db.do("UPDATE members SET city = 2 WHERE id IN (1, 2, 3, 4)")
			db.do("DELETE FROM teams WHERE id IN (2, 5, 6)")
		})
		err := db.migrate(t.Context(), db.design(edited), store.MigrateOptions{}, func(p store.Progress) {
			if p.Stage == store.Filling {
				first()
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		db.expect(ranked, "1, 3, 4")
		db.expectClean()
	}
}

func TestChangesThatCannotBeMigrated(t *testing.T) {
	db := startEmbedded(t)
	db.deploy(db.design(people)).do("CREATE TABLE people_by_age (a int PRIMARY KEY)")
	before := db.inner.Catalog()
	for want, edit := range map[string]*strings.Replacer{
		"no longer has column age int":     strings.NewReplacer("age int", "age bigint"),
		"no longer has column home":        strings.NewReplacer(", home frozen<place>", ""),
		"now has UNIQUE (age)":             strings.NewReplacer("age int", "age int UNIQUE"),
		"now has NOT NULL on nick":         strings.NewReplacer("age int", "age int, nick text NOT NULL"),
		"now has PRIMARY KEY (id, age)":    strings.NewReplacer(" PRIMARY KEY, team", ", team", "place>)", "place>, PRIMARY KEY (id, age))"),
		"entity people is gone":            strings.NewReplacer("people", "persons"),
		"type place now has":               strings.NewReplacer("city text", "city text, zip int"),
		"people_by_age has the name of a ": strings.NewReplacer("= ?;", "= ?; CREATE QUERY by_age AS SELECT id FROM people WHERE age = ?;"),
	} {
		if err := db.migrate(t.Context(), db.design(edit.Replace(people)), store.MigrateOptions{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	if db.inner.Catalog() != before || db.Layouts()[0].Model.Text != people {
		t.Error("a refused migration changed the database")
	}
}

func TestMigrationNamesARowThatDoesNotFit(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := startLive(t, target)
		db = db.process(db.inner, db.design(club))
		db.do("INSERT INTO teams (id, name) VALUES (7, ?)", []byte(strings.Repeat("x", 70_000)))
		edited := club + "CREATE QUERY named AS SELECT id FROM teams WHERE name = ?;"
		if err := db.migrate(t.Context(), db.design(edited), store.MigrateOptions{}, nil); err == nil || !strings.Contains(err.Error(), "row (7)") {
			t.Fatalf("got %v", err)
		}
		db.do("UPDATE teams SET name = 'short' WHERE id = 7")
		db.mustMigrate(edited, store.MigrateOptions{})
		db.expect("SELECT id FROM teams WHERE name = 'short'", "7")
	})
}
