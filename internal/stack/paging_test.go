package stack_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/stack"
)

const pagedModel = `
CREATE TABLE plain (p int, q text, c int, d text, s int STATIC, v int, PRIMARY KEY ((p, q), c, d)) WITH CLUSTERING ORDER BY (c DESC);
CREATE TABLE priced (p decimal, c decimal, v int, PRIMARY KEY (p, c));
CREATE ENTITY users (id int PRIMARY KEY, team text, joined timestamp, score decimal);
CREATE ENTITY posts (id int PRIMARY KEY, author int REFERENCES users, title text);
CREATE QUERY dated WITH bucket = 'day' AS SELECT id, joined FROM users WHERE team = ? ORDER BY joined DESC;
CREATE QUERY spread WITH bucket = 4 AS SELECT id, score FROM users WHERE team = ? AND score > ? ORDER BY score;
CREATE QUERY written WITH layout = 'lookup' AS SELECT p.id, title FROM posts p JOIN users u ON author = u.id WHERE team = ?;
CREATE QUERY tally AS SELECT title, count(*) FROM posts WHERE author = ? GROUP BY title;`

// pagedQueries cover every kind of paging state. No two rows of one are alike.
var pagedQueries = []string{
	"SELECT * FROM plain",
	"SELECT * FROM plain WHERE p = 1 AND q = 'a' AND c > 2",
	"SELECT * FROM plain WHERE p = 1 AND q = 'a' AND c < 20 ORDER BY c",
	"SELECT * FROM plain WHERE p IN (0, 1) AND q = 'a' AND c IN (0, 4, 10, 16) AND d = 'x'",
	"SELECT * FROM plain WHERE token(p, q) > 0",
	"SELECT * FROM plain WHERE v = 1",
	"SELECT DISTINCT p, q, s FROM plain",
	"SELECT p, q, c FROM plain GROUP BY p, q, c",
	"SELECT * FROM priced",
	"SELECT * FROM users",
	"SELECT id, joined FROM users WHERE team = 'a' ORDER BY joined DESC",
	"SELECT id, joined FROM users WHERE team IN ('a', 'b') ORDER BY joined",
	"SELECT id, score FROM users WHERE team = 'a' AND score > 5 ORDER BY score",
	"SELECT p.id, title FROM posts p JOIN users u ON author = u.id WHERE team = 'b'",
	"SELECT title, count(*) FROM posts WHERE author = 1 GROUP BY title",
	"SELECT id, title FROM posts WHERE author > 0 ORDER BY title ALLOW FILTERING",
	"SELECT keyspace_name, table_name FROM system_schema.tables",
	"DESCRIBE TABLES",
	"SELECT id, score FROM users WHERE team = 'a' AND score >= 4.5 AND score < 18.5 ORDER BY score DESC",
	"SELECT id, joined FROM users WHERE team = 'a' AND joined > 50000000 AND joined <= 400000000 ORDER BY joined DESC",
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openPaged(t testing.TB) *stack.Database {
	m, faults := model.Compile("k.cql", pagedModel)
	if len(faults) > 0 {
		t.Fatal(faults)
	}
	designed, err := design.Design(m)
	check(t, err)
	e, err := engine.Open(engine.Options{})
	check(t, err)
	db, err := stack.Open(t.Context(), e, stack.Options{Layout: designed.Layout})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	exec := func(format string, args ...any) {
		_, err := backend.Exec(t.Context(), db, "k", fmt.Sprintf(format, args...))
		check(t, err)
	}
	exec("CREATE INDEX ON plain (v)")
	for i := range 24 {
		exec("INSERT INTO plain (p, q, c, d, s, v) VALUES (%d, '%c', %d, 'x', 7, %d)", i%3, 'a'+i%2, i, i%4)
		exec("INSERT INTO priced (p, c) VALUES (%d.0, %d.50)", i%3, i)
		exec("INSERT INTO users (id, team, joined, score) VALUES (%d, '%c', %d, %d.5)", i, 'a'+i%2, i*20_000_000, i)
		exec("INSERT INTO posts (id, author, title) VALUES (%d, %d, '%c')", i, i%4, 'a'+i%5)
	}
	return db
}

// pages reads from a state to the end, and returns the rows and the states met.
func pages(t testing.TB, db backend.Backend, stmt backend.Statement, size int, state []byte) (rows []string, states [][]byte, err error) {
	for {
		var page backend.Table
		requests := []backend.Request{{
			Statement: stmt, Consistency: backend.One, PageSize: size, PagingState: state, Sink: &page,
		}}
		if db.Run(context.Background(), requests); requests[0].Err != nil {
			return nil, states, requests[0].Err
		}
		if len(page.Rows) > size || len(states) > 1000 {
			t.Fatalf("page %d has %d rows, for a size of %d", len(states), len(page.Rows), size)
		}
		for _, row := range page.Rows {
			rows = append(rows, fmt.Sprintf("%x", row))
		}
		if state = requests[0].Result.PagingState; state == nil {
			return rows, states, nil
		}
		states = append(states, state)
	}
}

var aboutPaging = regexp.MustCompile("paging state|previous page")

// FuzzPagingState holds that any state is either refused, or leads to an end
// through rows of the statement's own result, in order and once each.
func FuzzPagingState(f *testing.F) {
	db := openPaged(f)
	var statements []backend.Statement
	var results [][]string
	for i, text := range pagedQueries {
		parsed, err := syntax.Parse(text)
		check(f, err)
		stmt, err := db.Prepare(f.Context(), "k", parsed)
		check(f, err)
		rows, states, err := pages(f, db, stmt, 2, nil)
		if err != nil || len(states) == 0 {
			f.Fatalf("%s has one page: %v", text, err)
		}
		statements, results = append(statements, stmt), append(results, rows)
		for _, state := range [][]byte{states[0], states[len(states)/2]} {
			f.Add(uint8(i), state)
			f.Add(uint8(i+1), state)
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, state []byte) {
		i := int(choice) % len(statements)
		rows, states, err := pages(t, db, statements[i], 7, state)
		if e, ok := errors.AsType[*diag.Error](err); ok && len(states) == 0 && e.Code != diag.Server && aboutPaging.MatchString(e.Message) {
			return
		}
		if err != nil {
			t.Fatalf("%s: %v is not a refusal of the state given", pagedQueries[i], err)
		}
		rest := results[i]
		for _, row := range rows {
			at := slices.Index(rest, row)
			if at < 0 {
				t.Fatalf("%s gave %s, which is not in its result or is out of order", pagedQueries[i], row)
			}
			rest = rest[at+1:]
		}
	})
}
