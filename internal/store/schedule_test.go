package store_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// This file has what the simulated processes do.

const scheduleKeyspace = "schedule"

// scheduleLayout has a join of two hops, two unique columns, and every write path.
func scheduleLayout() *layout.Layout {
	m, faults := model.Compile(scheduleKeyspace+".cql", `
		CREATE ENTITY regions (id int PRIMARY KEY, name int);
		CREATE ENTITY teams (id int PRIMARY KEY, region int REFERENCES regions, name int);
		CREATE ENTITY users (id int PRIMARY KEY, team int REFERENCES teams, k int, u int UNIQUE, v int UNIQUE, a int, n int);
		CREATE ENTITY posts (id timeuuid PRIMARY KEY DEFAULT now(), k int, a int);
		CREATE ENTITY pairs (x int, y int, a int, n int, body blob, PRIMARY KEY (x, y));`)
	if len(faults) > 0 {
		panic(faults)
	}
	table := func(role layout.Role, entity, partition, clustering, regular string) *layout.Table {
		e := m.Entity(entity)
		columns := func(names string) []layout.Column {
			return layout.Values(each(strings.Fields(names), func(name string) model.Field {
				path, at, hops := model.Path{}, e, strings.Split(name, ".")
				for range hops[1:] {
					path, at = path.Then(at.References[0]), at.References[0].Parent
				}
				return model.Field{Path: path, Column: at.Column(hops[len(hops)-1])}
			})...)
		}
		return &layout.Table{
			Name: entity + "_by_" + partition, Role: role, Entity: e,
			Partition: columns(partition), Clustering: columns(clustering), Columns: columns(regular),
		}
	}
	return must(layout.New(layout.Design{Model: m, Tables: []*layout.Table{
		table(layout.Source, "regions", "id", "", ""),
		table(layout.Source, "teams", "id", "", ""),
		table(layout.Source, "users", "id", "", ""),
		table(layout.Source, "posts", "id", "", ""),
		table(layout.Source, "pairs", "x", "y", ""),
		table(layout.Copy, "users", "k", "id", "a n team.name"),
		table(layout.Copy, "users", "u", "id", ""),
		table(layout.Copy, "users", "team.region.name", "id", "a"),
		table(layout.Copy, "posts", "k", "id", "a"),
		table(layout.Copy, "pairs", "y", "x", "a n"),
	}}))
}

// operation is one statement of a simulated process.
type operation struct {
	entity string
	key    string // as a record spells it; empty where that is not judged
	text   string
	values [][]byte

	commits int // of its row, and
	version int // where the last of them is in the row's history
	failed  bool

	began, acknowledged int // as places in the log; the last is 0 if it never was
}

// workload says what one schedule's writes are to.
type workload struct {
	entities              []string
	users                 int
	unique, join, expires bool
	resets                bool // one blind write sets the counter that the others add to
}

// The TTLs of a schedule: one ends within it, and one when the judge chooses.
const shortTTL, longTTL = 2, 100_000

func number(n int) []byte {
	if n == 0 {
		return nil
	}
	return types.Int32(int32(n))
}

func (s *simulator) randomOperation(w workload) *operation {
	r, entity := s.r, oneOf(s.r, w.entities)
	some := func(n int, allowed bool) []byte { // null, 1 to n, or unset
		if !allowed || r.IntN(2) == 0 {
			return types.Unset
		}
		return number(min(r.IntN(2*n+1), 1+r.IntN(n)))
	}
	ttl := types.Unset
	if w.expires && r.IntN(2) == 0 {
		ttl = types.Int32(oneOf(r, []int32{0, shortTTL, longTTL}))
	}
	id := number(1 + r.IntN(2))
	var columns string
	var values [][]byte
	switch entity {
	case "regions":
		columns, values = "name", [][]byte{number(1 + r.IntN(3))}
	case "teams":
		columns, values = "region name", [][]byte{some(2, true), some(3, true)}
	case "users":
		if id = number(1 + r.IntN(w.users)); r.IntN(6) == 0 {
			return &operation{entity: entity, key: string(id), text: "UPDATE users SET n = n + 1 WHERE id = ?", values: [][]byte{id}}
		}
		columns, values = "team k u v a", [][]byte{some(2, w.join), some(3, true), some(2, w.unique), some(2, w.unique), some(2, true)}
	case "posts":
		columns, values = "k a", [][]byte{some(3, true), some(2, true)}
		known := s.knownPosts()
		if len(known) == 0 || r.IntN(5) == 0 {
			values[0] = number(1 + r.IntN(3))
			return &operation{entity: entity, text: "INSERT INTO posts (k, a) VALUES (?, ?) USING TTL ?", values: append(values, ttl)}
		}
		id = []byte(oneOf(r, known))
	default:
		if w.resets {
			return s.counterOperation()
		}
		return pairOperation(r, some(2, true), ttl)
	}
	if r.IntN(8) == 0 {
		return &operation{entity: entity, key: string(id), text: "DELETE FROM " + entity + " WHERE id = ?", values: [][]byte{id}}
	}
	text := "UPDATE " + entity + " USING TTL ? SET " + strings.ReplaceAll(columns, " ", " = ?, ") + " = ? WHERE id = ?"
	return &operation{entity: entity, key: string(id), text: text, values: slices.Concat([][]byte{ttl}, values, [][]byte{id})}
}

const (
	countPair = "UPDATE pairs SET n = n + 1 WHERE x = 9 AND y = 9"
	resetPair = "UPDATE pairs SET n = 1000, a = 1 WHERE x = 9 AND y = 9"
)

func (s *simulator) counterOperation() *operation {
	switch {
	case s.r.IntN(2) == 0:
		return &operation{text: countPair}
	case s.reset == nil && s.r.IntN(3) > 0:
		s.reset = &operation{text: resetPair}
		return s.reset
	}
	return &operation{text: "UPDATE pairs SET body = 0x01 WHERE x = 9 AND y = 9"}
}

func pairOperation(r *rand.Rand, a, ttl []byte) *operation {
	body := oneOf(r, [][]byte{nil, {1}, {2}, make([]byte, 40_000)}) // the last is too wide for a batch
	return oneOf(r, []*operation{
		{text: countPair},
		{text: countPair},
		{text: "INSERT INTO pairs (x, y, a, n, body) VALUES (1, 1, ?, 1, ?) USING TTL ?", values: [][]byte{a, body, ttl}},
		{text: "UPDATE pairs USING TTL ? SET a = ? WHERE x = 1 AND y = 1", values: [][]byte{ttl, a}},
		{text: "UPDATE pairs USING TTL ? SET body = ? WHERE x = 1 AND y = 1", values: [][]byte{ttl, body}},
		{text: "DELETE FROM pairs WHERE x = 1 AND y = 1"},
	})
}

// knownPosts returns the generated keys that some query would show.
func (s *simulator) knownPosts() []string {
	known := maps.Clone(s.histories["posts"])
	for _, row := range s.dump(s.layout.Table("posts_by_k")) {
		known[row["id"]] = nil
	}
	return slices.SortedFunc(maps.Keys(known), func(a, b string) int { return types.TimeUUID.Compare([]byte(a), []byte(b)) })
}

// perform runs an operation, and has its outcome judged.
func (p *process) perform(op *operation) error {
	s := p.sim
	p.operation, p.killed, op.began = op, false, len(s.log)
	s.log = append(s.log, fmt.Sprintf("\n%p starts %s %v", op, op.text, each(op.values, func(v []byte) []byte { return v[:min(len(v), 16)] })))
	result, err := p.send(op.text, op.values...)
	s.log = append(s.log, fmt.Sprintf("\n%p returns %v", op, err))
	p.operation = nil
	refused := errors.Is(err, diag.ErrNotUnique)
	switch {
	case err != nil && !refused && diag.From(err).Code != diag.WriteTimeout:
		s.failf("a write failed with %v", err)
	case p.killed:
	case err == nil && op.entity == "posts" && op.key == "":
		op.key, op.commits, op.version = string(result.Rows[0][0]), 1, 1
		fallthrough
	case err == nil:
		s.acknowledge(op)
	case refused:
		op.failed = true
	}
	s.operations = append(s.operations, op)
	return err
}

// play runs the schedule that a seed chooses.
func (s *simulator) play(seed uint64) {
	for _, t := range s.layout.Tables {
		if len(s.dump(t)) > 0 {
			s.exec("TRUNCATE " + t.Name)
		}
	}
	s.r, s.now = rand.New(rand.NewPCG(seed, 2)), s.now.Truncate(24*time.Hour).Add(24*time.Hour) // by when all turns have expired
	r := s.r
	w := oneOf(r, []workload{
		{entities: []string{"users"}, users: 1},
		{entities: []string{"users"}, users: 2 + r.IntN(2), unique: true},
		{entities: []string{"posts"}},
		{entities: []string{"pairs"}},
		{entities: []string{"pairs"}, resets: true},
		{entities: []string{"teams", "users"}, users: 1 + r.IntN(2), join: true},
		{entities: []string{"regions", "teams", "users"}, users: 1 + r.IntN(2), join: true},
		{entities: []string{"regions", "teams", "users", "users"}, users: 2, unique: true, join: true},
	})
	w.expires, s.faults = r.IntN(3) == 0, oneOf(r, []float64{0, 0.02, 0.06, 0.15})
	s.judge = newJudge(s, w)
	if w.join {
		s.prepareParents()
	}
	var jobs []func(*process)
	for range 2 + r.IntN(3) {
		jobs = append(jobs, func(p *process) {
			for range 1 + r.IntN(4) {
				if _ = p.perform(s.randomOperation(w)); r.IntN(2) == 0 {
					p.store.Poll(s.t.Context())
				}
			}
		})
	}
	for range r.IntN(3) {
		jobs = append(jobs, func(p *process) {
			for range 1 + r.IntN(3) {
				p.killed = false
				_ = p.store.Sweep(s.t.Context()) // with no minimum age: the writer may be only slow
			}
		})
	}
	s.interleave(jobs)
	s.settle()
	s.conclude()
}

func (s *simulator) prepareParents() {
	for id := 1; id <= 1+s.r.IntN(2); id++ {
		if err := errors.Join(s.write("regions", id, "name = ?", id), s.write("teams", id, "region = 1, name = ?", id)); err != nil {
			s.failf("making parents: %v", err)
		}
	}
}

// write updates a row from the quiet process.
func (s *simulator) write(entity string, id int, set string, value int) error {
	return s.quiet.perform(&operation{
		entity: entity, key: string(number(id)),
		text: "UPDATE " + entity + " SET " + set + " WHERE id = ?", values: [][]byte{number(value), number(id)},
	})
}
