package entities

import (
	"context"
	"fmt"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/store"
)

// This file times jobs on all the children of one parent, at two sizes.

const (
	family = `
CREATE ENTITY teams (id int PRIMARY KEY, name text) WITH rows = 1000;
CREATE ENTITY members (id int PRIMARY KEY, team int REFERENCES teams LARGEST 100000, city int, age int) WITH rows = 1000000;
CREATE QUERY in_city WITH layout = 'copy' AS SELECT m.id, t.name FROM members m JOIN teams t ON m.team = t.id WHERE m.city = ?;`
	addedQuery = "CREATE QUERY of_age WITH layout = 'copy' AS SELECT id, city FROM members WHERE age = ?;"
)

var jobs = []struct {
	title string
	run   func(ctx context.Context, db *database, rows int) error
}{
	{"update a parent", renameParent},
	{"verify", verify},
	{"migrate", migrate},
}

func (b *bench) growth(ctx context.Context) error {
	for _, target := range []struct {
		name        string
		onCassandra bool
		rows        int
	}{{"Embedded", false, b.sized(100_000)}, {"Cluster", true, b.sized(10_000)}} {
		large, err := b.timeJobs(ctx, target.rows, target.onCassandra) // first, so that the small one is not the colder
		if err != nil {
			return err
		}
		small, err := b.timeJobs(ctx, target.rows/10, target.onCassandra)
		if err != nil {
			return err
		}
		for i, job := range jobs {
			b.report(fmt.Sprintf("%s: %s, %d children", target.name, job.title, target.rows), "µs of the clock a child",
				large[i], small[i], "a tenth as many", withinHalf) // which leaves room for data that outgrows a cache
		}
	}
	return nil
}

// timeJobs returns the µs that each job takes for each child.
func (b *bench) timeJobs(ctx context.Context, rows int, onCassandra bool) (times []float64, err error) {
	db, err := b.deploy(ctx, fmt.Sprintf("family_%d_%t", rows, onCassandra), family, onCassandra)
	if err != nil {
		return nil, err
	}
	if err := populate(ctx, db, rows); err != nil {
		return nil, err
	}
	for _, job := range jobs {
		start := time.Now()
		if err := job.run(ctx, db, rows); err != nil {
			return nil, fmt.Errorf("%s: %w", job.title, err)
		}
		times = append(times, micros(time.Since(start))/float64(rows))
	}
	return times, nil
}

func populate(ctx context.Context, db *database, rows int) error {
	insert, err := db.prepare(ctx, "INSERT INTO members (id, team, city, age) VALUES (?, 1, ?, ?)")
	if err != nil {
		return err
	}
	if _, err := backend.Exec(ctx, db, db.model.Keyspace, "INSERT INTO teams (id, name) VALUES (1, 'old')"); err != nil {
		return err
	}
	return forEach(ctx, rows, func(ctx context.Context, i int) error {
		_, err := db.run(ctx, insert, types.Int32(int32(i)), types.Int32(int32(i/group)), types.Int32(int32(i%(rows/group))))
		return err
	})
}

// expectGroup checks a query that counts one group's rows.
func expectGroup(ctx context.Context, db *database, text string) error {
	table, err := backend.Exec(ctx, db, db.model.Keyspace, text)
	if err == nil && types.AsInt(table.Rows[0][0]) != group {
		return fmt.Errorf("%s is %d, and not %d", text, types.AsInt(table.Rows[0][0]), group)
	}
	return err
}

func renameParent(ctx context.Context, db *database, _ int) error {
	if _, err := backend.Exec(ctx, db, db.model.Keyspace, "UPDATE teams SET name = 'new' WHERE id = 1"); err != nil {
		return err
	}
	return expectGroup(ctx, db, "SELECT count(*) FROM members m JOIN teams t ON m.team = t.id WHERE m.city = 1 AND t.name = 'new' ALLOW FILTERING")
}

func verify(ctx context.Context, db *database, rows int) error {
	reports, err := db.Verify(ctx, db.model.Keyspace, false)
	for _, r := range reports {
		if r.Mismatches() > 0 || r.Entity.Name == "members" && r.Rows != rows {
			return fmt.Errorf("table %s has %d rows, and %d mismatches", r.Name, r.Rows, r.Mismatches())
		}
	}
	return err
}

func migrate(ctx context.Context, db *database, _ int) error {
	l, err := designed(db.model.Keyspace, family+addedQuery)
	if err != nil {
		return err
	}
	plan, err := db.PlanMigration(ctx, l, store.MigrateOptions{})
	if err != nil {
		return err
	}
	if err := plan.Run(ctx, func(store.Progress) {}); err != nil {
		return err
	}
	return expectGroup(ctx, db, "SELECT count(*) FROM members WHERE age = 1")
}
