package store_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/store"
)

// target is a kind of database that the suite runs on.
type target struct {
	name   string
	start  func(testing.TB) *database
	models int // how many random ones it tries by default
	ttl    int // their unit of TTL: 1 where a test can move the clock, or else long
}

var targets = []target{{"embedded", startEmbedded, 30, 1}, {"protocol", startProtocol, 20, 1}}

func eachTarget(t *testing.T, test func(*testing.T, target)) {
	t.Parallel()
	for _, target := range targets {
		t.Run(target.name, func(t *testing.T) {
			if target.ttl > 1 {
				t.Parallel() // it mostly waits for schemas and expiry
			}
			test(t, target)
		})
	}
}

// database is a store under test, with a keyspace name of its own.
type database struct {
	*store.Store
	t        testing.TB
	inner    backend.Backend
	keyspace string
	now      func() time.Time
	wait     func(seconds int)
}

// kept is a database that outlives the stores opened on it.
type kept struct{ backend.Local }

func (kept) Close() error { return nil }

func startEmbedded(t testing.TB) *database {
	var seconds atomic.Int64
	seconds.Store(time.Now().Unix())
	now := func() time.Time { return time.Unix(seconds.Load(), 0) }
	e := must(engine.Open(engine.Options{Clock: now}))
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return &database{t: t, inner: kept{e}, keyspace: newKeyspace(), now: now, wait: func(n int) { seconds.Add(int64(n)) }}
}

// startProtocol hides that the engine is local, so that writes take the paths of
// a cluster.
func startProtocol(t testing.TB) *database {
	db := startEmbedded(t)
	db.inner = struct{ backend.Backend }{db.inner}
	return db
}

func newKeyspace() string { return fmt.Sprintf("store_%08x", rand.Uint32()) }

// design returns the designer's layout for a model in the database's keyspace.
func (db *database) design(text string) *layout.Layout {
	db.t.Helper()
	m, faults := model.Compile(db.keyspace+".cql", text)
	if len(faults) > 0 {
		db.t.Fatal(faults)
	}
	return must(design.Design(m)).Layout
}

// open starts another store on the database.
func (db *database) open(l *layout.Layout) (*store.Store, error) {
	if _, shared := db.inner.(backend.Distributed); shared && l == nil {
		l = db.Layouts()[0] // or it would open other tests' keyspaces
	}
	s, err := store.Open(db.t.Context(), db.inner, l, store.Options{Clock: db.now})
	if err == nil {
		db.t.Cleanup(func() { _ = s.Close() })
	}
	return s, err
}

// deploy goes on with a new store.
func (db *database) deploy(l *layout.Layout) *database {
	db.t.Helper()
	s, err := db.open(l)
	if err != nil {
		db.t.Fatal(err)
	}
	db.Store = s
	return db
}

// mayKeep reports whether a table can have rows when its entity has none. On a
// cluster, those are markers, and what rows that expired or were refused left.
func (db *database) mayKeep(t *layout.Table) bool {
	_, local := db.inner.(backend.Local)
	return t.Purpose == layout.Directory || !local && (t.Regular(layout.Live) != nil || t.Purpose == layout.Claims || t.Purpose == layout.Links)
}

func (db *database) prepare(text string) (backend.Statement, error) {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return db.Prepare(db.t.Context(), db.keyspace, parsed)
}

// send runs a statement as the request says, and gathers all its pages.
func (db *database) send(r backend.Request, text string, values ...[]byte) (rows [][][]byte, err error) {
	if r.Statement, err = db.prepare(text); err != nil {
		return nil, err
	}
	for {
		var page backend.Table
		r.Values, r.Consistency, r.Sink = values, backend.LocalQuorum, &page
		requests := []backend.Request{r}
		db.Run(db.t.Context(), requests)
		if r.PageSize > 0 && len(page.Rows) > r.PageSize || len(rows) > 1e6 {
			db.t.Fatalf("%s: %d rows in a page of %d, after %d", text, len(page.Rows), r.PageSize, len(rows))
		}
		if rows, r.PagingState = append(rows, page.Rows...), requests[0].Result.PagingState; r.PagingState == nil {
			return rows, requests[0].Err
		}
	}
}

// do runs a statement, and returns its rows as "a b, c d".
func (db *database) do(text string, values ...[]byte) string {
	db.t.Helper()
	table, err := backend.Exec(db.t.Context(), db, db.keyspace, text, values...)
	if err != nil {
		db.t.Fatalf("%s: %v", text, err)
	}
	return strings.Join(each(table.Rows, func(row [][]byte) string {
		var cells []string
		for i, v := range row {
			cells = append(cells, string(table.Columns[i].Type.AppendLiteral(nil, v)))
		}
		return strings.Join(cells, " ")
	}), ", ")
}

func (db *database) expect(text, want string) {
	db.t.Helper()
	if got := db.do(text); got != want {
		db.t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
	}
}
