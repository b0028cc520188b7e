package entities

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/bench/entities/club"
)

// record is a row of any of the club's entities: it is found by each of its three
// numbers. Those never coincide, since Cassandra would merge the tables' writes.
type record struct {
	id, a, b int32
	note     string
}

// group is how many records in a row have the same a.
const group = 20

var filler = strings.Repeat("the quick brown fox ", 4)

func recordOf(i int) record {
	number := strconv.Itoa(i)
	return record{int32(i), int32(1e9 + i/group), int32(15e8 + i%49_999), number + filler[len(number):]}
}

// scattered returns the ith of a series that visits all of n rows, in no useful order.
func scattered(i, n int) int { return i * 7919 % n }

func (r record) is(want record) error {
	if r != want {
		return fmt.Errorf("read %v, and not %v", r, want)
	}
	return nil
}

func (r record) user() club.User {
	return club.User{ID: r.id, Team: partita.Some(r.a), City: partita.Some(r.b), Note: partita.Some(r.note)}
}

func ofUser(u club.User) record { return record{u.ID, u.Team.Or(0), u.City.Or(0), u.Note.Or("")} }

// byHand is three tables that hold the same records, as the club's entities have.
type byHand struct {
	session *gocql.Session
	tables  [3]string // by id, a and b
	inserts [3]string
	get     string
}

// byHand creates the tables on Cassandra, with ids of a given type.
func (b *bench) byHand(idType string) (*byHand, error) {
	keyspace, err := b.keyspace("by_hand_" + idType)
	if err != nil {
		return nil, err
	}
	h := &byHand{session: b.session}
	statements := []string{"CREATE KEYSPACE " + keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"}
	for i, key := range []string{"id", "a, id", "b, id"} {
		h.tables[i] = keyspace + ".by_" + key[:1]
		h.inserts[i] = "INSERT INTO " + h.tables[i] + " (id, a, b, note) VALUES (?, ?, ?, ?)"
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (id %s, a int, b int, note text, PRIMARY KEY (%s))", h.tables[i], idType, key))
	}
	h.get = "SELECT id, a, b, note FROM " + h.tables[0] + " WHERE id = ?"
	for _, text := range statements {
		if err := b.session.Query(text).Exec(); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// batch returns the logged batch that writes a record under an id, which is an int or a UUID.
func batch[ID int32 | gocql.UUID](h *byHand, id ID, r record) *gocql.Batch {
	b := h.session.Batch(gocql.LoggedBatch)
	for _, text := range h.inserts {
		b.Query(text, id, r.a, r.b, r.note)
	}
	return b
}

func (h *byHand) insert(ctx context.Context, i int) error {
	r := recordOf(i)
	return batch(h, r.id, r).ExecContext(ctx)
}

func (h *byHand) read(ctx context.Context, id int) (r record, err error) {
	err = h.session.Query(h.get, int32(id)).ScanContext(ctx, &r.id, &r.a, &r.b, &r.note)
	return r, err
}

// readGroup reads the records that have a given a.
func (h *byHand) readGroup(ctx context.Context, a int32) (all []record, err error) {
	rows := h.session.Query("SELECT id, a, b, note FROM "+h.tables[1]+" WHERE a = ?", a).IterContext(ctx)
	for r := (record{}); rows.Scan(&r.id, &r.a, &r.b, &r.note); {
		all = append(all, r)
	}
	return all, rows.Close()
}

// isGroup checks the records that have the a of record i.
func isGroup(got []record, i int) error {
	if len(got) != group {
		return fmt.Errorf("read %d rows beside row %d, and not %d", len(got), i, group)
	}
	for n, r := range got {
		if err := r.is(recordOf(i - i%group + n)); err != nil {
			return err
		}
	}
	return nil
}

// sample checks some of the whole groups among the first n records.
func sample(ctx context.Context, n int, check call) error {
	return forEach(ctx, 50, func(ctx context.Context, i int) error { return check(ctx, scattered(i, n/group)*group) })
}
