package entities

import (
	"context"
	"errors"
	"fmt"
	"slices"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/bench/entities/club"
	"github.com/partita-db/partita/cluster"
	"github.com/partita-db/partita/embedded"
)

// This file compares generated code with gocql alone.

func (b *bench) open(ctx context.Context, target partita.Target, m *partita.Model) (*club.Queries, error) {
	db, err := partita.Open(ctx, target, m, nil)
	if err != nil {
		return nil, err
	}
	b.later(db.Close)
	return club.New(db), nil
}

// onCassandra returns the club there, and tables like it.
func (b *bench) onCassandra(ctx context.Context) (*club.Queries, *byHand, error) {
	keyspace, err := b.keyspace("club")
	if err != nil {
		return nil, nil, err
	}
	q, err := b.open(ctx, cluster.Config{Hosts: []string{b.Cassandra}}, club.Model.InKeyspace(keyspace))
	if err != nil {
		return nil, nil, err
	}
	h, err := b.byHand("int")
	return q, h, err
}

// stock gives both sides the first n records as users.
func stock(ctx context.Context, q *club.Queries, h *byHand, n int) error {
	return forEach(ctx, n, func(ctx context.Context, i int) error {
		return errors.Join(q.InsertUser(ctx, recordOf(i).user()), h.insert(ctx, i))
	})
}

// pointReads returns the two ways to read one of n users.
func pointReads(q *club.Queries, h *byHand, n int) (ours, theirs call) {
	ours = func(ctx context.Context, i int) error {
		u, err := q.GetUser(ctx, int32(scattered(i, n)))
		return errors.Join(err, ofUser(u).is(recordOf(scattered(i, n))))
	}
	theirs = func(ctx context.Context, i int) error {
		r, err := h.read(ctx, scattered(i, n))
		return errors.Join(err, r.is(recordOf(scattered(i, n))))
	}
	return ours, theirs
}

func (b *bench) inProcess(ctx context.Context) error {
	dir, err := b.folder()
	if err != nil {
		return err
	}
	q, err := b.open(ctx, embedded.Folder{Path: dir}, club.Model)
	if err != nil {
		return err
	}
	h, err := b.byHand("int")
	if err != nil {
		return err
	}
	n := b.sized(20_000)
	if err := stock(ctx, q, h, n); err != nil {
		return err
	}
	ours, theirs := pointReads(q, h, n)
	if err := b.warm(ctx, b.crowd(theirs)); err != nil {
		return err
	}
	times, err := b.medians(ctx, 0, ours, theirs)
	if err == nil {
		b.report("In process: read one row through generated Go", median, times[0], times[1], "gocql to Cassandra", timesLess(10))
	}
	return err
}

// contest reports two calls on Cassandra in three ways. It returns how many of
// each were made while the callers were many.
func (b *bench) contest(ctx context.Context, work, against string, g goal, ours, theirs call) (int, int, error) {
	a, z := b.crowd(ours), b.crowd(theirs)
	costs, err := b.compare(ctx, a, z)
	if err != nil {
		return 0, 0, err
	}
	times, err := b.medians(ctx, max(a.done(), z.done()), ours, theirs)
	if err != nil {
		return 0, 0, err
	}
	b.report(work, serverCPU, costs[0].cpu, costs[1].cpu, against, g)
	b.report(work, busyClock, costs[0].clock, costs[1].clock, against, g)
	b.report(work, median, times[0], times[1], against, g)
	return a.done(), z.done(), nil
}

func (b *bench) clusterReads(ctx context.Context) error {
	q, h, err := b.onCassandra(ctx)
	if err != nil {
		return err
	}
	n := b.sized(10_000)
	if err := stock(ctx, q, h, n); err != nil {
		return err
	}
	ours, theirs := pointReads(q, h, n)
	if _, _, err := b.contest(ctx, "Cluster: read one row", "gocql", withinTenth, ours, theirs); err != nil {
		return err
	}
	_, _, err = b.contest(ctx, "Cluster: read 20 rows", "gocql", withinTenth, func(ctx context.Context, i int) error {
		return checkGroup(ctx, q.UsersInTeam, ofUser, scattered(i, n))
	}, func(ctx context.Context, i int) error { return h.checkGroup(ctx, scattered(i, n)) })
	return err
}

// checkGroup reads the rows that share an a with record i.
func checkGroup[T any](ctx context.Context, list func(int32) partita.List[T], convert func(T) record, i int) error {
	rows, err := list(recordOf(i).a).Collect(ctx)
	records := make([]record, len(rows))
	for n, row := range rows {
		records[n] = convert(row)
	}
	slices.SortFunc(records, func(a, b record) int { return int(a.id - b.id) })
	return errors.Join(err, isGroup(records, i))
}

func (h *byHand) checkGroup(ctx context.Context, i int) error {
	records, err := h.readGroup(ctx, recordOf(i).a)
	return errors.Join(err, isGroup(records, i))
}

const loggedBatch = "a logged batch through gocql"

func (b *bench) clusterInserts(ctx context.Context) error {
	q, h, err := b.onCassandra(ctx)
	if err != nil {
		return err
	}
	ours, theirs, err := b.contest(ctx, "Cluster: insert into three tables, plain path", loggedBatch, withinHalf, func(ctx context.Context, i int) error {
		r := recordOf(i)
		return q.InsertScore(ctx, club.Score{Player: r.id, Game: r.a, Round: r.b, Note: partita.Some(r.note)})
	}, h.insert)
	if err != nil {
		return err
	}
	ofScore := func(s club.Score) record { return record{s.Player, s.Game, s.Round, s.Note.Or("")} }
	err = errors.Join(sample(ctx, theirs, h.checkGroup), sample(ctx, ours, func(ctx context.Context, i int) error {
		return checkGroup(ctx, q.ScoresInGame, ofScore, i)
	}))
	if err != nil {
		return err
	}
	return b.generatedInserts(ctx, q)
}

func (b *bench) generatedInserts(ctx context.Context, q *club.Queries) error {
	h, err := b.byHand("uuid")
	if err != nil {
		return err
	}
	ours, _, err := b.contest(ctx, "Cluster: insert into three tables, generated key", loggedBatch, withinHalf, func(ctx context.Context, i int) error {
		r := recordOf(i)
		_, err := q.InsertPost(ctx, club.InsertPostParams{Author: partita.Some(r.a), Topic: partita.Some(r.b), Note: partita.Some(r.note)})
		return err
	}, func(ctx context.Context, i int) error {
		return batch(h, gocql.UUID(partita.NewUUID()), recordOf(i)).ExecContext(ctx)
	})
	if err != nil {
		return err
	}
	ofPost := func(p club.Post) record {
		r := record{a: p.Author.Or(0), b: p.Topic.Or(0), note: p.Note.Or("")}
		_, _ = fmt.Sscanf(r.note, "%d", &r.id) // a note without its number fails the check
		return r
	}
	return sample(ctx, ours, func(ctx context.Context, i int) error { return checkGroup(ctx, q.PostsOfAuthor, ofPost, i) })
}

// clusterUpdates moves users between teams. The hand-written way leaves a copy
// behind whenever two moves of one user race.
func (b *bench) clusterUpdates(ctx context.Context) error {
	q, h, err := b.onCassandra(ctx)
	if err != nil {
		return err
	}
	n := b.sized(10_000)
	if err := stock(ctx, q, h, n); err != nil {
		return err
	}
	team := func(i int) int32 { return recordOf(n + i).a }
	_, _, err = b.contest(ctx, "Cluster: versioned update that moves a copy", "a read and a logged batch, which is unsafe", goal{},
		func(ctx context.Context, i int) error {
			return q.MoveUser(ctx, partita.Some(team(i)), int32(scattered(i, n)))
		}, func(ctx context.Context, i int) error { return h.move(ctx, scattered(i, n), team(i)) })
	if err != nil {
		return err
	}
	return sample(ctx, n, func(ctx context.Context, i int) error {
		u, err := q.GetUser(ctx, int32(i))
		if err != nil {
			return err
		}
		members, err := q.UsersInTeam(u.Team.Or(0)).Collect(ctx)
		if err == nil && !slices.Contains(members, u) {
			return fmt.Errorf("user %d is not in its team", i)
		}
		return err
	})
}

func (h *byHand) move(ctx context.Context, id int, a int32) error {
	r, err := h.read(ctx, id)
	if err != nil {
		return err
	}
	return h.session.Batch(gocql.LoggedBatch).
		Query("UPDATE "+h.tables[0]+" SET a = ? WHERE id = ?", a, r.id).
		Query("DELETE FROM "+h.tables[1]+" WHERE a = ? AND id = ?", r.a, r.id).
		Query(h.inserts[1], r.id, a, r.b, r.note).
		Query("UPDATE "+h.tables[2]+" SET a = ? WHERE b = ? AND id = ?", a, r.b, r.id).ExecContext(ctx)
}
