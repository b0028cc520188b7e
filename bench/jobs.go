package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/server/client"
)

const jobsKey = "jobs"

// job is something done seldom, and timed by the clock. Each job works on what
// those before it have left.
type job struct {
	title string
	setup func(conn *client.Conn) error
	// run returns how many times it did the job.
	run func(conn *client.Conn) (times int, err error)
}

var jobs = []*job{
	{
		title: "Count a million-row partition",
		setup: func(conn *client.Conn) error {
			return create(conn, []string{"CREATE TABLE long (p int, c int, PRIMARY KEY (p, c))"},
				"INSERT INTO long (p, c) VALUES (0, ?)", wideRows, func(i int) [][]byte { return ints(i) })
		},
		run: counts("SELECT count(*) FROM long WHERE p = 0", wideRows),
	},
	{
		title: "Delete that partition",
		run:   func(conn *client.Conn) (int, error) { return 1, execAll(conn, "DELETE FROM long WHERE p = 0") },
	},
	{title: "Read it again", run: counts("SELECT count(*) FROM long WHERE p = 0", 0)},
	{title: "Create a table: the mean of a thousand, or of those made in 20 s", run: createTables},
}

func counts(query string, want int) func(*client.Conn) (int, error) {
	return func(conn *client.Conn) (int, error) {
		result, err := conn.Exec(query)
		if err != nil {
			return 0, err
		}
		return 1, expectCells(result.Rows[0], types.Int64(int64(want)))
	}
}

func createTables(conn *client.Conn) (n int, err error) {
	for start := time.Now(); n < 1000 && time.Since(start) < 20*time.Second && err == nil; n++ {
		err = execAll(conn, fmt.Sprintf("CREATE TABLE t%d (p uuid, c timestamp, name text, tags set<text>, n int, PRIMARY KEY (p, c))", n))
	}
	return n, err
}

func (s *session) measureJobs(ctx context.Context) error {
	return s.connected(ctx, func(conn *client.Conn) error {
		if err := execAll(conn, createKeyspace(jobsKey), "USE "+jobsKey); err != nil {
			return err
		}
		for _, j := range jobs {
			if err := s.measureJob(ctx, conn, j); err != nil {
				return fmt.Errorf("%s: %w", j.title, err)
			}
		}
		return nil
	})
}

func (s *session) measureJob(ctx context.Context, conn *client.Conn, j *job) error {
	if j.setup != nil {
		if err := j.setup(conn); err != nil {
			return err
		}
	}
	if _, err := launch.SettledCPU(ctx, s.server.pid); err != nil {
		return err
	}
	start := time.Now()
	times, err := j.run(conn)
	if err != nil {
		return err
	}
	s.results.jobs[j] = time.Since(start) / time.Duration(times)
	log.Printf("%s: %s: %v, %d times", s.server.name, j.title, s.results.jobs[j], times)
	return nil
}

// measureStart asks a server that has just started its first question.
func (s *session) measureStart(ctx context.Context) (err error) {
	if err := s.connected(ctx, func(conn *client.Conn) error { return execAll(conn, "SELECT release_version FROM system.local") }); err != nil {
		return err
	}
	s.start = time.Since(s.server.started)
	s.memory, err = residentBytes(s.server.pid)
	return err
}
