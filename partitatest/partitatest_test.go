package partitatest_test

import (
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/partitatest"
	"github.com/partita-db/partita/test/goapi/zoo"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, db *partitatest.Database, keyspace string) *gocql.Session {
	t.Helper()
	config := gocql.NewCluster(db.Addr())
	config.Keyspace = keyspace
	session, err := config.CreateSession()
	ok(t, err)
	t.Cleanup(session.Close)
	return session
}

func TestDatabasesShareNothing(t *testing.T) {
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			db := partitatest.New(t, zoo.Model)
			q := zoo.New(db.DB)
			db.Advance(time.Duration(i) * 24 * time.Hour)
			_, err := q.SignUp(t.Context(), "otter", partita.Some("otter@example.com"))
			ok(t, err)
			post, err := q.InsertPost(t.Context(), zoo.InsertPostParams{})
			if ok(t, err); db.Now().Sub(post.ID.Time()).Abs() > time.Hour {
				t.Errorf("now() is %v at %v", post.ID.Time(), db.Now())
			}
		})
	}
}

func TestCleansUp(t *testing.T) {
	var db *partitatest.Database
	var address string
	t.Run("owner", func(t *testing.T) {
		db = partitatest.New(t, zoo.Model)
		address = db.Addr()
	})
	if err := zoo.New(db.DB).DeleteHit(t.Context(), "/"); err == nil || !strings.Contains(err.Error(), "closed") || errors.Is(err, partita.ErrOutcomeUnknown) {
		t.Errorf("a write after the test: %v", err)
	}
	if listener, err := net.Listen("tcp", address); err != nil {
		t.Errorf("the port is still taken: %v", err)
	} else {
		listener.Close()
	}
}

func TestExistingApplication(t *testing.T) {
	db := partitatest.New(t, nil)
	db.Exec(`CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
		USE app;
		CREATE TABLE codes (id int PRIMARY KEY, code text);
		INSERT INTO codes (id, code) VALUES (1, 'lasting');`)
	session := connect(t, db, "app")
	code := func(id int) (code string) {
		if err := session.Query("SELECT code FROM codes WHERE id = ?", id).Scan(&code); !errors.Is(err, gocql.ErrNotFound) {
			ok(t, err)
		}
		return code
	}
	ok(t, session.Query("INSERT INTO codes (id, code) VALUES (2, 'brief') USING TTL 3600").Exec())
	db.Advance(30 * time.Minute)
	before := code(2)
	db.Advance(30 * time.Minute)
	if got := fmt.Sprint(code(1), ",", before, ",", code(2)); got != "lasting,brief," {
		t.Errorf("got %s", got)
	}

	db.Exec("INSERT INTO app.codes (id, code) VALUES (3, 'earlier')")
	ok(t, session.Query("INSERT INTO codes (id, code) VALUES (3, 'later')").Exec())
	if got := code(3); got != "later" {
		t.Errorf("the driver's write lost to the %s one", got)
	}
}

func TestEntitiesExpire(t *testing.T) {
	db := partitatest.New(t, zoo.Model)
	q := zoo.New(db.DB)
	db.Advance(24 * time.Hour)
	ok(t, connect(t, db, "zoo").Query("INSERT INTO sessions (secret) VALUES ('s')").Exec())
	db.Advance(30 * time.Minute)
	_, err := q.GetSession(t.Context(), "s")
	ok(t, err)
	db.Advance(30 * time.Minute)
	if _, err := q.GetSession(t.Context(), "s"); !errors.Is(err, partita.ErrNotFound) {
		t.Errorf("after its hour: %v", err)
	}
}

func TestFaults(t *testing.T) {
	// Each case adds 1 to a counter three times, and reads it after each: "?" is a write
	// whose outcome is unknown, and "x" a read that failed.
	for want, fault := range map[string]partitatest.Fault{
		"?x ?x ?x 0": {Failure: partitatest.Unavailable},
		"x x x 3":    {Failure: partitatest.ReadTimeout},
		"1 ?1 2 2":   {Failure: partitatest.WriteTimeout, After: 1, Times: 1},
		"?1 ?2 3 3":  {Failure: partitatest.WriteTimeoutApplied, Times: 2, Table: "hits"},
		"1 2 3 3":    {Failure: partitatest.Unavailable, Table: "users"},
	} {
		db := partitatest.New(t, zoo.Model)
		q, got := zoo.New(db.DB), ""
		read := func() string {
			hit, err := q.GetHit(t.Context(), "/")
			if errors.Is(err, partita.ErrUnavailable) && !errors.Is(err, partita.ErrOutcomeUnknown) {
				return "x"
			}
			return fmt.Sprint(hit.N.Value)
		}
		lift := db.Inject(fault)
		for range 3 {
			if err := q.Hit(t.Context(), 1, "/"); errors.Is(err, partita.ErrOutcomeUnknown) {
				got += "?"
			}
			got += read() + " "
		}
		lift()
		if got += read(); got != want {
			t.Errorf("%+v: got %q, want %q", fault, got, want)
		}
	}
}

func TestFaultsReachDrivers(t *testing.T) {
	db := partitatest.New(t, zoo.Model)
	lift := db.Inject(partitatest.Fault{Failure: partitatest.Unavailable})
	session := connect(t, db, "zoo")
	var user gocql.UUID
	read := func() error { return session.Query("SELECT user_id FROM sessions WHERE secret = 's'").Scan(&user) }
	if _, is := errors.AsType[*gocql.RequestErrUnavailable](read()); !is {
		t.Errorf("got %v, want Unavailable", read())
	}
	lift()

	db.Inject(partitatest.Fault{Failure: partitatest.WriteTimeoutApplied, Table: "sessions"})
	err := session.Batch(gocql.LoggedBatch).Query("INSERT INTO sessions (secret) VALUES (?)", "s").Exec()
	if _, is := errors.AsType[*gocql.RequestErrWriteTimeout](err); !is {
		t.Errorf("got %v, want WriteTimeout", err)
	}
	ok(t, read())
}

// recorder is a test that is expected to fail.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestMistakesFailTheTest(t *testing.T) {
	for want, mistake := range map[string]func(*partitatest.Database){
		"script:2:1: error": func(db *partitatest.Database) { db.Exec("USE zoo;\nDELETE FROM nothing WHERE a = 1") },
		"script:1:1: error": func(db *partitatest.Database) { db.Exec("SELEC 1") },
		"cannot go back":    func(db *partitatest.Database) { db.Advance(-1) },
		"needs a Failure":   func(db *partitatest.Database) { db.Inject(partitatest.Fault{}) },
		"never strike": func(db *partitatest.Database) {
			db.Inject(partitatest.Fault{Failure: partitatest.Unavailable, Table: "user"})
		},
	} {
		r := &recorder{TB: t}
		var test sync.WaitGroup
		test.Go(func() { mistake(partitatest.New(r, zoo.Model)) })
		if test.Wait(); !strings.Contains(r.failure, want) {
			t.Errorf("got %q, want %q", r.failure, want)
		}
	}
}

// cleaner runs cleanups on demand, so that a benchmark holds one database at a time.
type cleaner struct {
	testing.TB
	clean func()
}

func (c *cleaner) Cleanup(f func()) { c.clean = f }

// BenchmarkNew opens and closes a database of 20 tables, and reports the memory that an
// open one holds.
func BenchmarkNew(b *testing.B) {
	var plain, entities string
	for i := range 20 {
		plain += fmt.Sprintf("CREATE TABLE t%d (p uuid, c timestamp, a text, b int, tags set<text>, PRIMARY KEY (p, c));", i)
	}
	for i := range 10 {
		entities += fmt.Sprintf(`CREATE ENTITY e%d (id uuid PRIMARY KEY, a text, b int, tags set<text>);
			CREATE QUERY q%[1]d AS SELECT * FROM e%[1]d WHERE a = ? ORDER BY b;`, i)
	}
	for _, schema := range [][2]string{{"tables", plain}, {"entities", entities}} {
		model := partita.NewModel("app.cql", schema[1])
		b.Run(schema[0], func(b *testing.B) {
			b.ReportAllocs()
			c := &cleaner{TB: b}
			partitatest.New(b, model) // a model is designed once for all tests
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				partitatest.New(c, model)
				times = append(times, time.Since(start))
				c.clean()
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "open-median-ns")
			const open = 50
			before := liveHeap()
			for range open {
				partitatest.New(b, model)
			}
			b.ReportMetric((liveHeap()-before)/open/1e6, "heap-MB/db")
		})
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools are emptied only by a second one
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
