package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/scan"
	"github.com/partita-db/partita/internal/store"
)

func TestGeneratedKeyIsReturned(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := target.start(t)
		db.deploy(db.design(`
			CREATE ENTITY posts (id uuid PRIMARY KEY DEFAULT uuid(), author text, title text);
			CREATE QUERY by_author WITH layout = 'copy' AS SELECT id, title FROM posts WHERE author = ?;`))
		id := db.do("INSERT INTO posts (author, title) VALUES ('a', 'one')")
		db.expect("SELECT id, title FROM posts WHERE author = 'a'", id+" 'one'")
		db.do("UPDATE posts SET author = 'b' WHERE id = " + id)
		db.expect("SELECT id, title FROM posts WHERE author IN ('a', 'b')", id+" 'one'")
		if other := db.do("INSERT INTO posts (id, author) VALUES (?, 'a')", types.Unset); other == id || len(other) != len(id) {
			t.Errorf("an unset key became %q, after %q", other, id)
		}
	})
}

func TestTimeToLiveCanBeSelected(t *testing.T) {
	const query = "SELECT ttl(m.rank), ttl(t.name) FROM members m JOIN teams t ON m.team_id = t.id WHERE m.team_id = 1 ORDER BY m.rank"
	for _, pin := range []string{"per_second = 1", "layout = 'copy'", "layout = 'lookup'"} {
		db := startEmbedded(t)
		db.deploy(db.design(`
			CREATE ENTITY teams (id int PRIMARY KEY, name text);
			CREATE ENTITY members (id int PRIMARY KEY, team_id int REFERENCES teams, rank int);
			CREATE QUERY left WITH ` + pin + " AS " + query))
		db.do("INSERT INTO teams (id, name) VALUES (1, 'red') USING TTL 50")
		db.do("INSERT INTO members (id, team_id, rank) VALUES (1, 1, 1) USING TTL 70")
		db.do("INSERT INTO members (id, team_id, rank) VALUES (2, 1, 2)")
		db.wait(10)
		db.expect(query, "60 40, null 40")
	}
}

func TestSixteenWritersOnOneRow(t *testing.T) {
	const writers, each = 16, 5
	eachTarget(t, func(t *testing.T, target target) {
		db := target.start(t)
		db.deploy(db.design(`
			CREATE ENTITY moving (id int PRIMARY KEY, n int);
			CREATE ENTITY still (id int PRIMARY KEY, n int);
			CREATE QUERY top WITH layout = 'copy' AS SELECT id, n FROM moving ORDER BY n DESC;`))
		var wg sync.WaitGroup
		for range writers {
			s := must(db.open(nil)) // each as if in a process of its own
			if _, local := db.inner.(backend.Local); local {
				s = db.Store
			}
			wg.Go(func() {
				for i := range 2 * each {
					text := "UPDATE " + []string{"moving", "still"}[i%2] + " SET n = n + 1 WHERE id = 1"
					if _, err := backend.Exec(t.Context(), s, db.keyspace, text); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		db.expect("SELECT id, n FROM moving ORDER BY n DESC", fmt.Sprint(1, writers*each))
		db.expect("SELECT id, n FROM still WHERE id = 1", fmt.Sprint(1, writers*each))
	})
}

// An addition that the model does not declare must not undo a plain write that
// another process makes between its read and its write.
func TestUndeclaredConditionsHoldOffPlainWrites(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := startLive(t, target)
		if _, local := db.inner.(backend.Local); local {
			t.Skip("its writes are atomic")
		}
		l := db.design("CREATE ENTITY tallies (id int PRIMARY KEY, n int);")
		setter, sending, land := db.process(db.inner, l), make(chan struct{}), make(chan struct{})
		var slow atomic.Bool
		setter = setter.process(watching{db.inner, func(r *backend.Request) {
			if r.Batch != nil && slow.Swap(false) {
				close(sending)
				<-land
			}
		}}, nil)
		adder := setter.process(db.inner, nil)
		setter.insist("INSERT INTO tallies (id, n) VALUES (1, 5)")
		slow.Store(true)
		var both sync.WaitGroup
		both.Go(func() { setter.insist("INSERT INTO tallies (id, n) VALUES (1, 100)") })
		<-sending
		time.AfterFunc(200*time.Millisecond, func() { close(land) })
		adder.do("UPDATE tallies SET n = n + 1 WHERE id = 1")
		both.Wait()
		adder.expect("SELECT n FROM tallies WHERE id = 1", "101")
		setter.do("INSERT INTO tallies (id, n) VALUES (1, 200)") // by a turn
		adder.expect("UPDATE tallies SET n = 201 WHERE id = 1 IF n = 200", "true")
		setter.expect("SELECT n FROM tallies WHERE id = 1", "201")
	})
}

// A condition must not hold by a plain write that is later than its own timestamp.
func TestConditionPausedPastItsPermitStartsAgain(t *testing.T) {
	db := startLive(t, targets[1])
	options := store.Simulated(store.Options{Clock: db.now, SweepInterval: -1}, func() { db.wait(1) })
	db.Store = must(store.Open(t.Context(), db.inner, db.design("CREATE ENTITY tallies (id int PRIMARY KEY, n int);"), options))
	pause := sync.OnceFunc(func() {
		db.wait(10)
		db.do("INSERT INTO tallies (id, n) VALUES (1, 100)")
	})
	paused := *db
	paused.Store = must(store.Open(t.Context(), watching{db.inner, func(r *backend.Request) {
		if r.Batch == nil && slices.ContainsFunc(r.Statement.Signature().Columns, func(c schema.ColumnSpec) bool { return c.Name == "n" }) {
			pause()
		}
	}}, nil, options))
	paused.expect("UPDATE tallies SET n = 101 WHERE id = 1 IF n = 100", "true")
	db.expect("SELECT n FROM tallies WHERE id = 1", "101")
}

// A parent's change must reach more children than one page of links holds, and
// no row may be too wide for a cluster's batches.
func TestWideRowsAndManyChildren(t *testing.T) {
	const children = 600
	eachTarget(t, func(t *testing.T, target target) {
		db := target.start(t)
		db.deploy(db.design(`
			CREATE ENTITY teams (id int PRIMARY KEY, name text);
			CREATE ENTITY members (id int PRIMARY KEY, team_id int REFERENCES teams) WITH rows = 1000;
			CREATE ENTITY files (folder int, id int, body text, PRIMARY KEY (folder, id));
			CREATE QUERY by_name WITH layout = 'copy' AS SELECT m.id FROM members m JOIN teams t ON m.team_id = t.id WHERE t.name = ?;
			CREATE QUERY in_folder WITH layout = 'copy' AS SELECT body FROM files WHERE folder = ?;
			CREATE QUERY with_id WITH layout = 'copy' AS SELECT body FROM files WHERE id = ?;`))
		insert, requests := must(db.prepare("INSERT INTO members (id, team_id) VALUES (?, 1)")), make([]backend.Request, children)
		for i := range requests {
			requests[i].Bound = backend.Bound{Statement: insert, Values: [][]byte{types.Int32(int32(i))}}
		}
		db.Run(t.Context(), requests)
		db.do("INSERT INTO teams (id, name) VALUES (1, 'red')")
		db.expect("SELECT count(*) FROM members m JOIN teams t ON m.team_id = t.id WHERE t.name = 'red'", fmt.Sprint(children))

		wide := strings.Repeat("x", 200_000)
		db.do("INSERT INTO files (folder, id, body) VALUES (1, 2, ?)", []byte(wide))
		for _, column := range []string{"folder = 1", "id = 2"} {
			if got := db.do("SELECT body FROM files WHERE " + column); got != "'"+wide+"'" {
				t.Errorf("by %s: %d bytes", column, len(got))
			}
		}
	})
}

func TestKeyTooLongChangesNothing(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := target.start(t)
		db.deploy(db.design(people)).do("INSERT INTO people (id, team) VALUES (1, 'red')")
		_, err := db.send(backend.Request{}, "UPDATE people SET team = ?, age = 1 WHERE id = 1", []byte(strings.Repeat("x", 70_000)))
		if err == nil || !strings.Contains(err.Error(), "people.team is too long") {
			t.Errorf("got %v", err)
		}
		db.expect("SELECT id, age FROM people WHERE team = 'red'", "1 null")
	})
}

func TestParentCannotOverfillItsChildrensKeys(t *testing.T) {
	const members = "SELECT count(*) FROM members m JOIN teams t ON m.team_id = t.id WHERE m.team_id = 1"
	for _, db := range []*database{startEmbedded(t), startProtocol(t)} {
		db.deploy(db.design(`
			CREATE ENTITY teams (id int PRIMARY KEY, name text);
			CREATE ENTITY members (id int PRIMARY KEY, team_id int REFERENCES teams, name text, site int) WITH rows = 100000000;
			CREATE QUERY at_site WITH layout = 'copy' AS
				SELECT m.id FROM members m JOIN teams t ON m.team_id = t.id WHERE m.site = ? ORDER BY t.name, m.name;`))
		long := func(n int) []byte { return []byte(strings.Repeat("x", n)) }
		db.do("INSERT INTO members (id, team_id, site, name) VALUES (1, 1, 1, ?)", long(40_000))
		if _, err := db.send(backend.Request{}, "INSERT INTO teams (id, name) VALUES (1, ?)", long(70_000)); err == nil ||
			!strings.Contains(err.Error(), "teams.name is too long") {
			t.Errorf("got %v", err)
		}
		db.expect(members+" ALLOW FILTERING", "0")
		// This one is too long only together with the child's, which a cluster learns late.
		_, _ = db.send(backend.Request{}, "INSERT INTO teams (id, name) VALUES (1, ?)", long(40_000))
		db.do("INSERT INTO teams (id, name) VALUES (1, 'short')")
		db.expect("SELECT m.id FROM members m JOIN teams t ON m.team_id = t.id WHERE m.site = 1 ORDER BY t.name, m.name", "1")
		db.expect("SELECT id FROM partita_journal", "")
	}
}

func TestTruncateAfterDeletingADecimalKey(t *testing.T) {
	db := startProtocol(t)
	db.deploy(db.design("CREATE ENTITY prices (amount decimal PRIMARY KEY, name text UNIQUE);"))
	db.do("INSERT INTO prices (amount) VALUES (1.50)")
	db.do("INSERT INTO prices (amount) VALUES (2.50)")
	db.do("DELETE FROM prices WHERE amount = 1.5")
	db.expect("SELECT amount FROM prices", "2.50")
	db.do("TRUNCATE prices")
	db.expect("SELECT amount FROM prices", "")
}

func TestBrokenRuleUndoesAnEmbeddedBatch(t *testing.T) {
	db := startEmbedded(t)
	db.deploy(db.design("CREATE ENTITY users (id int PRIMARY KEY, name text UNIQUE); CREATE TABLE log (id int PRIMARY KEY);"))
	bound := func(text string) backend.Bound { return backend.Bound{Statement: must(db.prepare(text))} }
	requests := []backend.Request{
		{Bound: bound("INSERT INTO log (id) VALUES (1)")},
		{Batch: &backend.Batch{Statements: []backend.Bound{
			bound("INSERT INTO log (id) VALUES (2)"),
			bound("INSERT INTO users (id, name) VALUES (1, 'a')"),
			bound("INSERT INTO users (id, name) VALUES (2, 'a')"),
		}}},
		{Bound: bound("INSERT INTO users (id, name) VALUES (3, 'a')")},
	}
	db.Run(t.Context(), requests)
	if requests[0].Err != nil || !errors.Is(requests[1].Err, diag.ErrNotUnique) || requests[2].Err != nil {
		t.Errorf("got %v, %v and %v", requests[0].Err, requests[1].Err, requests[2].Err)
	}
	db.expect("SELECT id FROM users", "3")
	db.expect("SELECT id FROM log", "1")
}

// Tombstones would warn after a thousand moves, and fail after a hundred thousand.
func TestMovesLeaveNoTombstonesOnTheEmbeddedEngine(t *testing.T) {
	db := startEmbedded(t)
	l := db.design(`
		CREATE ENTITY players (id int PRIMARY KEY, score int);
		CREATE QUERY best WITH layout = 'copy' AS SELECT id, score FROM players ORDER BY score;`)
	move, requests := must(db.deploy(l).prepare("UPDATE players SET score = score + 1 WHERE id = 1")), make([]backend.Request, 1500)
	for i := range requests {
		requests[i].Statement = move
	}
	db.Run(t.Context(), requests)
	db.expect("SELECT id, score FROM players ORDER BY score", "1 1500")
	for _, table := range []string{"players ORDER BY score", l.Plans[l.Model.Queries[0]].Reads[0].Table.Name} {
		read := []backend.Request{{Statement: must(db.prepare("SELECT id FROM " + table)), Consistency: backend.One}}
		if db.Run(t.Context(), read); read[0].Err != nil || len(read[0].Result.Warnings) > 0 {
			t.Errorf("reading %s: %v, %v", table, read[0].Err, read[0].Result.Warnings)
		}
	}
}

// Tools split a scan by tokens, whatever the source table's key is.
func TestRangesOfTokensShareOutTheRows(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := target.start(t)
		db.deploy(db.design(`
			CREATE ENTITY users (id int PRIMARY KEY, n int UNIQUE);
			CREATE ENTITY likes (member int, item int, n int, PRIMARY KEY (member, item));
			CREATE QUERY liked AS SELECT * FROM likes WHERE item = ?;`))
		for i := range 21 {
			db.do(fmt.Sprintf("INSERT INTO users (id, n) VALUES (%d, %[1]d)", i))
			db.do(fmt.Sprintf("INSERT INTO likes (member, item, n) VALUES (%d, %d, %[1]d)", i, i%7))
		}
		db.do("DELETE FROM users WHERE id = 20")
		db.do("DELETE FROM likes WHERE member IN (19, 20) AND item IN (6)")
		for entity, token := range map[string]string{"users": "token(id)", "likes": "token(member, item)"} {
			for _, filter := range []string{"", " AND n >= 0 ALLOW FILTERING"} {
				var got []int
				for _, r := range scan.Split(3) {
					text := fmt.Sprintf("SELECT n FROM %s WHERE %s >= ? AND %[2]s <= ?%s", entity, token, filter)
					rows := must(db.send(backend.Request{PageSize: 2}, text, types.Int64(r.First), types.Int64(r.Last)))
					if got = append(got, each(rows, func(row [][]byte) int { return int(types.AsInt(row[0])) })...); len(rows) == 20 {
						t.Errorf("%s: one range has every row", text)
					}
				}
				if slices.Sort(got); len(got) != 20 || len(slices.Compact(got)) != 20 {
					t.Errorf("the ranges of %s%s have %v", entity, filter, got)
				}
			}
		}
		db.expect("SELECT count(*) FROM users WHERE token(id) > 0", db.do("SELECT count(*) FROM users_by_id WHERE token(id) > 0 AND n >= 0 ALLOW FILTERING"))
		for _, where := range []string{"token(n) > 0", "token(id) > token(1)", "token(id) = 1", "token(id) > 0 AND n = 1"} {
			if _, err := db.send(backend.Request{}, "SELECT n FROM users WHERE "+where); err == nil || diag.From(err).Code != diag.Invalid {
				t.Errorf("%s: %v", where, err)
			}
		}
	})
}

func TestSortInMemoryIsBounded(t *testing.T) {
	db := startEmbedded(t)
	db.deploy(db.design("CREATE ENTITY files (id int PRIMARY KEY, n int, body blob);"))
	for i := range 3 {
		db.do(fmt.Sprintf("INSERT INTO files (id, n, body) VALUES (%d, %[1]d, ?)", i), make([]byte, 1<<20))
	}
	wide := "SELECT id" + strings.Repeat(", body", 100) + " FROM files ORDER BY n"
	if _, err := db.send(backend.Request{}, wide+" ALLOW FILTERING"); err == nil || !strings.Contains(err.Error(), "smaller pages") {
		t.Errorf("got %v", err)
	}
}

func TestPagingStateIsChecked(t *testing.T) {
	db := startEmbedded(t)
	db.deploy(db.design(`
		CREATE ENTITY posts (id int PRIMARY KEY, at timestamp, day date);
		CREATE QUERY newest WITH bucket = 'day' AS SELECT id FROM posts ORDER BY at, day;`))
	for _, state := range []string{"\x00", "\x05", "\x05\x00\x00\x00\x01x", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"} {
		_, err := db.send(backend.Request{PageSize: 1, PagingState: []byte(state)}, "SELECT id FROM posts ORDER BY at, day")
		if err == nil || diag.From(err).Code != diag.Protocol {
			t.Errorf("%q: %v", state, err)
		}
	}
}
