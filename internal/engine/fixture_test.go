package engine

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/engine/storage"
)

// fixture is an engine with a keyspace ks, and a clock that tests can move.
type fixture struct {
	*Engine
	t     testing.TB
	ahead *atomic.Int64
}

func open(t testing.TB, o Options, statements ...string) fixture {
	t.Helper()
	ahead := new(atomic.Int64)
	o.Clock = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	e, err := Open(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	f := fixture{e, t, ahead}
	f.do("CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	for _, text := range statements {
		f.do(text)
	}
	return f
}

// do runs a statement, and returns its rows as "a b, c d".
func (f fixture) do(text string, values ...[]byte) string {
	f.t.Helper()
	table, err := backend.Exec(f.t.Context(), f, "ks", text, values...)
	if err != nil {
		f.t.Fatalf("%s: %v", text, err)
	}
	var rows []string
	for _, row := range table.Rows {
		var cells []string
		for i, v := range row {
			cells = append(cells, string(table.Columns[i].Type.AppendLiteral(nil, v)))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, ", ")
}

func (f fixture) expect(text, want string) {
	f.t.Helper()
	if got := f.do(text); got != want {
		f.t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
	}
}

func (f fixture) prepare(text string) backend.Statement {
	f.t.Helper()
	parsed, err := syntax.Parse(text)
	if err != nil {
		f.t.Fatal(err)
	}
	stmt, err := f.Prepare(f.t.Context(), "ks", parsed)
	if err != nil {
		f.t.Fatal(err)
	}
	return stmt
}

func request(stmt backend.Statement, values ...[]byte) backend.Request {
	return backend.Request{Statement: stmt, Values: values, Consistency: backend.One}
}

// runAll runs n requests together, which must all succeed.
func (f fixture) runAll(n int, each func(i int) backend.Request) {
	f.t.Helper()
	requests := make([]backend.Request, n)
	for i := range requests {
		requests[i] = each(i)
	}
	f.Run(f.t.Context(), requests)
	for _, req := range requests {
		if req.Err != nil {
			f.t.Error(req.Err)
			return
		}
	}
}

// storedKeys counts the keys of a table, then those of each of its indexes.
func (f fixture) storedKeys(name string) (counts []int) {
	f.t.Helper()
	s := f.db.NewSession()
	if err := s.Snapshot(); err != nil {
		f.t.Fatal(err)
	}
	defer func() { _ = s.Refresh() }()
	for _, number := range f.state.Load().tables[f.Catalog().Keyspaces["ks"].Tables[name]].spaces() {
		var c storage.Cursor
		s.Open(&c, storage.NewSpace(number))
		c.Bound(rowkey.WholeTable)
		n := 0
		for key := c.SeekGE(nil); key != nil; key = c.Next() {
			n++
		}
		counts = append(counts, n)
	}
	return counts
}
