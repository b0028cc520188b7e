//go:build unix

package store_test

import (
	"syscall"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

const benchModel = `
CREATE ENTITY users (id int PRIMARY KEY, team int NOT NULL DISTINCT 100, name text, bio text) WITH rows = 10000;
CREATE ENTITY readings (sensor int DISTINCT 100, seq int, value int, PRIMARY KEY (sensor, seq)) WITH rows = 10000;
CREATE QUERY by_team WITH layout = 'copy' AS SELECT id, name FROM users WHERE team = ?;
CREATE QUERY of_sensor AS SELECT seq, value FROM readings WHERE sensor = ?;
CREATE ENTITY scores (a int, b int, c int, note text, PRIMARY KEY (a, b, c)) WITH rows = 10000;
CREATE QUERY by_a WITH layout = 'copy' AS SELECT * FROM scores WHERE a = ?;
CREATE QUERY by_b WITH layout = 'copy' AS SELECT * FROM scores WHERE b = ?;
CREATE QUERY by_c WITH layout = 'copy' AS SELECT * FROM scores WHERE c = ?;
CREATE TABLE plain (sensor int, seq int, value int, PRIMARY KEY (sensor, seq));`

type discard struct{}

func (discard) Row([][]byte) error { return nil }

// cpuTime returns the nanoseconds of CPU that the process has used, which a busy
// machine disturbs less than it does the clock.
func cpuTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkEntities times each statement on an entity beside the same on the
// table that holds it, in slices of 32 requests on an engine in memory.
func BenchmarkEntities(b *testing.B) {
	const rows, teams, slice = 10_000, 100, 32
	text := []byte("a few words about nothing")
	number := func(i int) []byte { return types.Int32(int32(i)) }
	id := func(i int) [][]byte { return [][]byte{number(i * 7919 % rows)} }
	team := func(i int) [][]byte { return [][]byte{number(i % teams)} }
	reading := func(i int) [][]byte { return [][]byte{number(i % teams), number(i), number(i)} }
	user := func(i int) [][]byte { return [][]byte{number(i), number(i % teams), text, text} }
	const insertUser = "INSERT INTO users (id, team, name, bio) VALUES (?, ?, ?, ?)"
	for _, c := range []struct {
		name, text string
		values     func(i int) [][]byte
	}{
		{"point read/table", "SELECT id, team, name, bio FROM users_by_id WHERE id = ?", id},
		{"point read/entity", "SELECT id, team, name, bio FROM users WHERE id = ?", id},
		{"100 rows/table", "SELECT id, name FROM users_by_team WHERE team = ?", team},
		{"100 rows/entity", "SELECT id, name FROM users WHERE team = ?", team},
		{"100 rows/entity with lookups", "SELECT id, bio FROM users WHERE team = ?", team},
		{"insert/table", "INSERT INTO plain (sensor, seq, value) VALUES (?, ?, ?)", reading},
		{"insert/entity", "INSERT INTO readings (sensor, seq, value) VALUES (?, ?, ?)", reading},
		{"insert/entity in three tables", "INSERT INTO scores (a, b, c, note) VALUES (?, ?, ?, ?)", func(i int) [][]byte { return append(reading(i), text) }},
		{"insert/entity with a copy", insertUser, func(i int) [][]byte { return user(rows + i) }},
		{"move/entity with a copy", "UPDATE users SET team = ? WHERE id = ?", func(i int) [][]byte { return append(team(i/rows+i+1), id(i)...) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			db := startEmbedded(b)
			db.deploy(db.design(benchModel))
			requests, next := make([]backend.Request, slice), 0
			run := func(stmt backend.Statement, values func(int) [][]byte) {
				for i := range requests {
					requests[i] = backend.Request{Statement: stmt, Values: values(next), Consistency: backend.One, Sink: discard{}}
					next++
				}
				if db.Run(b.Context(), requests); requests[0].Err != nil {
					b.Fatal(requests[0].Err)
				}
			}
			for insert := must(db.prepare(insertUser)); next < rows; {
				run(insert, user)
			}
			stmt := must(db.prepare(c.text))
			b.ReportAllocs()
			b.ResetTimer()
			start := cpuTime()
			for next = 0; next < b.N; {
				run(stmt, c.values)
			}
			b.ReportMetric(float64(cpuTime()-start)/float64(next), "cpu-ns/op")
		})
	}
}
