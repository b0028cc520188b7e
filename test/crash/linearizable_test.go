package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

var operations = flag.Int("operations", 100, "how many requests each client of a concurrency test sends")

const (
	clients = 8
	absent  = -1
)

// request is an operation on a row that holds a number.
type request struct {
	verb       string
	key        int
	expect, to int
}

// reply has the number that the row held, where the database tells it.
type reply struct {
	applied bool
	saw     *int
}

var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byKey := map[int][]porcupine.Operation{}
		for _, op := range history {
			key := op.Input.(request).key
			byKey[key] = append(byKey[key], op)
		}
		for _, part := range byKey {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() any { return absent },
	Step: func(state, input, output any) (bool, any) {
		held, r, got := state.(int), input.(request), output.(reply)
		applies := map[string]bool{"create": held == absent, "swap": held == r.expect, "delete": held != absent}[r.verb]
		legal := applies == got.applied && (got.saw == nil || *got.saw == held)
		if applies {
			return legal, r.to
		}
		return legal, held
	},
}

// register is a table or an entity with an int key id, and an int column.
type register struct {
	table, column string
	racy          bool // a swap reads and then writes, which the check must notice
}

func (g register) do(s session, r request) (reply, error) {
	number := func(rows [][]string) *int {
		n := absent
		if len(rows) > 0 {
			if parsed, err := strconv.Atoi(rows[0][len(rows[0])-1]); err == nil {
				n = parsed
			}
		}
		return &n
	}
	read := fmt.Sprintf("SELECT %s FROM %s WHERE id = %d", g.column, g.table, r.key)
	update := fmt.Sprintf("UPDATE %s SET %s = %d WHERE id = %d", g.table, g.column, r.to, r.key)
	if r.verb == "read" || r.verb == "swap" && g.racy {
		rows, err := s(read)
		got := reply{saw: number(rows)}
		if got.applied = r.verb == "swap" && *got.saw == r.expect; got.applied && err == nil {
			_, err = s(update)
		}
		return got, err
	}
	rows, err := s(map[string]string{
		"create": fmt.Sprintf("INSERT INTO %s (id, %s) VALUES (%d, %d) IF NOT EXISTS", g.table, g.column, r.key, r.to),
		"swap":   fmt.Sprintf("%s IF %s = %d", update, g.column, r.expect),
		"delete": fmt.Sprintf("DELETE FROM %s WHERE id = %d IF EXISTS", g.table, r.key),
	}[r.verb])
	if err != nil {
		return reply{}, err
	}
	got := reply{applied: rows[0][0] == "true"}
	if !got.applied && r.verb == "swap" {
		got.saw = number(rows)
	}
	return got, nil
}

// concurrently has each client call do, on a connection of its own.
func (s *site) concurrently(do func(client int, conn session) error) {
	errs := make([]error, clients)
	var running sync.WaitGroup
	for i := range clients {
		conn := s.session()
		running.Go(func() { errs[i] = do(i, conn) })
	}
	running.Wait()
	must(s.t, errs...)
}

// race has the clients work on two rows, from firstKey, and judges their history.
func (s *site) race(g register, firstKey int) porcupine.CheckResult {
	var clock, swaps atomic.Int64
	var mu sync.Mutex
	var history []porcupine.Operation
	s.concurrently(func(client int, conn session) error {
		rng, seen := rand.New(rand.NewPCG(*firstSeed, uint64(client))), map[int]int{}
		for i := range *operations {
			verbs := []string{"read", "read", "create", "swap", "swap", "swap", "swap", "swap", "delete"}
			r := request{verb: verbs[rng.IntN(len(verbs))], key: firstKey + rng.IntN(2), to: 1 + i*clients + client}
			if r.expect = max(seen[r.key], 0); r.verb == "delete" {
				r.to = absent
			}
			call := clock.Add(1)
			got, err := g.do(conn, r)
			if err != nil {
				return err
			}
			op := porcupine.Operation{ClientId: client, Input: r, Call: call, Output: got, Return: clock.Add(1)}
			if got.applied {
				seen[r.key] = r.to
			} else if got.saw != nil {
				seen[r.key] = *got.saw
			}
			if got.applied && r.verb == "swap" {
				swaps.Add(1)
			}
			mu.Lock()
			history = append(history, op)
			mu.Unlock()
		}
		return nil
	})
	if s.t.Logf("%s: %d operations, with %d swaps applied", g.table, len(history), swaps.Load()); swaps.Load() == 0 {
		s.t.Error("no swap was applied")
	}
	return porcupine.CheckOperationsTimeout(registers, history, time.Minute)
}

func TestConditionalWritesAreLinearizable(t *testing.T) {
	s := newSite(t)
	must(t, runAll(s.session(), []string{"CREATE TABLE plain.registers (id int PRIMARY KEY, v int)"}))
	for _, g := range []register{{table: "plain.registers", column: "v"}, {table: "app.users", column: "team"}} {
		if result := s.race(g, 0); result != porcupine.Ok {
			t.Errorf("%s: %s", g.table, result)
		}
	}
	for round := 1; s.race(register{"plain.registers", "v", true}, 2*round) != porcupine.Illegal; round++ {
		if round == 50 {
			t.Fatal("a swap made of a read and a write passes the check")
		}
	}
}

func TestCountersAddUp(t *testing.T) {
	s := newSite(t)
	must(t, runAll(s.session(), []string{"INSERT INTO app.users (id, team) VALUES (1, 0)"}))
	s.concurrently(func(client int, conn session) (err error) {
		for i := 0; i < *operations && err == nil; i++ {
			err = runAll(conn, []string{
				fmt.Sprintf("UPDATE plain.counts SET n = n + %d WHERE k = 1", client+1),
				fmt.Sprintf("UPDATE app.users SET team = team + %d WHERE id = 1", client+1),
			})
		}
		return err
	})
	s.server.Kill()
	s.start(s.serve())
	conn, sum := s.session(), *operations*clients*(clients+1)/2
	must(t, agrees(conn, []string{fmt.Sprint(sum)}, "SELECT n FROM plain.counts"),
		agrees(conn, []string{"1"}, "SELECT id FROM app.users WHERE team = %d", sum))
}
