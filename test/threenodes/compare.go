package main

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/partita-db/partita/internal/backend"
)

// tables are the names of one way's three tables.
type tables struct{ source, byEmail, byTeam string }

// drift counts what is wrong with them.
type drift struct{ LostWrites, SharedAddresses, MissingCopies, StaleCopies, OrphanedCopies int }

func (d drift) total() int {
	return d.LostWrites + d.SharedAddresses + d.MissingCopies + d.StaleCopies + d.OrphanedCopies
}

// user is a row of any of the tables. Team is nil only in the marker of a row
// that was never written.
type user struct {
	ID     int32
	Email  string
	Team   *int32
	Writes []int32
}

func readAll(ctx context.Context, direct backend.Backend, table string) ([]user, error) {
	rows, err := backend.Exec(ctx, direct, *keyspace, "SELECT JSON * FROM "+table)
	if err != nil {
		return nil, err
	}
	all := make([]user, len(rows.Rows))
	for i, row := range rows.Rows {
		if err := json.Unmarshal(row[0], &all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// compare reads the tables straight from Cassandra, and shares no code with the
// store or its verification.
func compare(ctx context.Context, direct backend.Backend, t tables, acknowledged []op) (d drift, err error) {
	source, err := readAll(ctx, direct, t.source)
	if err != nil {
		return d, err
	}
	inTeams, addressed, taken := map[int32]user{}, map[int32]user{}, map[string]bool{}
	for _, u := range source {
		if u.Team != nil {
			inTeams[u.ID] = u
		}
		if u.Email == "" {
			continue
		}
		if taken[u.Email] {
			d.SharedAddresses++
		}
		addressed[u.ID], taken[u.Email] = u, true
	}
	for _, o := range acknowledged {
		if !slices.Contains(inTeams[o.user].Writes, o.id) {
			d.LostWrites++
		}
	}
	byTeam, err := readAll(ctx, direct, t.byTeam)
	if err != nil {
		return d, err
	}
	d.count(byTeam, inTeams, sameTeam)
	byEmail, err := readAll(ctx, direct, t.byEmail)
	d.count(byEmail, addressed, sameEmail)
	return d, err
}

func sameTeam(a, b user) bool { return a.Team != nil && b.Team != nil && *a.Team == *b.Team }

func sameEmail(a, b user) bool { return a.Email == b.Email }

// count compares a table's rows with the users that it should have.
func (d *drift) count(copies []user, wanted map[int32]user, sameKey func(a, b user) bool) {
	d.MissingCopies += len(wanted)
	for _, c := range copies {
		u, exists := wanted[c.ID]
		if !exists || !sameKey(c, u) {
			d.OrphanedCopies++
			continue
		}
		if d.MissingCopies--; !sameTeam(c, u) || !sameEmail(c, u) {
			d.StaleCopies++
		}
	}
}
