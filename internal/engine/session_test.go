package engine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

func TestRequestsRunInOrderAndFailAlone(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int PRIMARY KEY, l list<int>)")
	var before, after backend.Table
	requests := []backend.Request{
		request(f.prepare("SELECT p FROM t")),
		request(f.prepare("INSERT INTO t (p) VALUES (1)")),
		request(f.prepare("BEGIN BATCH INSERT INTO t (p) VALUES (2); INSERT INTO t (p) VALUES (?); APPLY BATCH"), nil),
		request(f.prepare("BEGIN BATCH INSERT INTO t (p) VALUES (3); UPDATE t SET l[0] = 1 WHERE p = 1; APPLY BATCH")),
		request(f.prepare("SELECT p FROM t")),
	}
	requests[0].Sink, requests[4].Sink = &before, &after
	f.Run(t.Context(), requests)
	for i, req := range requests {
		if refused := i == 2 || i == 3; refused != (req.Err != nil) {
			t.Errorf("request %d: %v", i, req.Err)
		}
	}
	if len(before.Rows) != 0 || len(after.Rows) != 1 {
		t.Errorf("read %d rows before the writes and %d after", len(before.Rows), len(after.Rows))
	}
}

func TestAnAtomicWriteSeesItselfAndIsUndoneWhole(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int PRIMARY KEY)", "INSERT INTO t (p) VALUES (1)")
	undo := errors.New("undo")
	for _, step := range []struct {
		outcome error
		want    string
	}{{undo, "1"}, {nil, "2"}} {
		var seen backend.Table
		requests := []backend.Request{
			request(f.prepare("TRUNCATE t")), request(f.prepare("INSERT INTO t (p) VALUES (2)")), request(f.prepare("SELECT p FROM t")),
		}
		requests[2].Sink = &seen
		s := f.Begin()
		err := s.Atomically(t.Context(), func() error {
			s.Run(t.Context(), requests)
			return step.outcome
		})
		if end := s.End(); !errors.Is(err, step.outcome) || end != nil {
			t.Fatal(err, end)
		}
		if len(seen.Rows) != 1 || types.AsInt(seen.Rows[0][0]) != 2 {
			t.Errorf("the write saw %v", seen.Rows)
		}
		f.expect("SELECT p FROM t", step.want)
	}
}

func TestRacingWritersLoseNothing(t *testing.T) {
	f := open(t, Options{},
		"CREATE TABLE counts (p int PRIMARY KEY, n counter)",
		"CREATE TABLE t (p int PRIMARY KEY, n int, s set<int>)",
		"INSERT INTO t (p, n) VALUES (1, 0)")
	statements := []backend.Statement{
		f.prepare("UPDATE counts SET n = n + 1 WHERE p = 1"),
		f.prepare("UPDATE t SET n = n + 1 WHERE p = 1 IF EXISTS"),
		f.prepare("SELECT * FROM t WHERE p = 1"),
	}
	add := f.prepare("UPDATE t SET s = s + ? WHERE p = 1")
	var writers sync.WaitGroup
	for w := range 8 {
		writers.Go(func() {
			for round := range 50 {
				f.runAll(4, func(i int) backend.Request {
					if i < len(statements) {
						return request(statements[i])
					}
					return request(add, types.SetOf(types.Int).Join(nil, [][]byte{types.Int32(int32(w*50 + round))}))
				})
			}
		})
	}
	writers.Wait()
	f.expect("SELECT n FROM counts", "400")
	f.expect("SELECT n, collection_count(s) FROM t", "400 400")
}

func TestAnIndexBuiltUnderWritesFindsEveryRow(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int PRIMARY KEY, v int)")
	var writer sync.WaitGroup
	halfway := make(chan struct{})
	writer.Go(func() {
		for p := 0; p < 3000; p++ {
			_, err := backend.Exec(t.Context(), f, "ks", fmt.Sprintf("INSERT INTO t (p, v) VALUES (%d, %d)", p, p%2))
			if err != nil && diag.From(err).Code == diag.Unprepared {
				p--
			} else if p == 1500 {
				close(halfway)
			}
		}
	})
	<-halfway
	f.do("CREATE INDEX ON t (v)")
	writer.Wait()
	f.expect("SELECT count(*) FROM t WHERE v = 1", "1500")
}

func TestAStatementOnAChangedTableMustBePreparedAgain(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int PRIMARY KEY)", "CREATE TABLE u (p int PRIMARY KEY)")
	requests := []backend.Request{
		request(f.prepare("SELECT * FROM t")), request(f.prepare("DELETE FROM t WHERE p = 1")), request(f.prepare("SELECT * FROM u")),
	}
	f.do("ALTER TABLE t ADD v int")
	f.do("TRUNCATE u")
	f.Run(t.Context(), requests)
	for i, req := range requests {
		if stale := req.Err != nil && diag.From(req.Err).Code == diag.Unprepared; stale != (i < 2) {
			t.Errorf("request %d: %v", i, req.Err)
		}
	}
}

func TestTombstoneGuardrails(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int, c int, PRIMARY KEY (p, c))")
	remove := f.prepare("DELETE FROM t WHERE p = 1 AND c = ?")
	f.runAll(100_001, func(i int) backend.Request { return request(remove, types.Int32(int32(i))) })
	below := f.prepare("SELECT * FROM t WHERE p = 1 AND c < ?")
	var requests []backend.Request
	for _, n := range []int32{1000, 1001, 100_000, 100_001} {
		requests = append(requests, request(below, types.Int32(n)))
	}
	f.Run(t.Context(), requests)
	for i, req := range requests[:3] {
		if warned := strings.Contains(strings.Join(req.Result.Warnings, ""), "tombstone"); req.Err != nil || warned != (i > 0) {
			t.Errorf("read %d: %v, %v", i, req.Err, req.Result.Warnings)
		}
	}
	if err := requests[3].Err; err == nil || diag.From(err).Code != diag.ReadFailure {
		t.Errorf("past the limit: %v", err)
	}
}

func TestAWriteThatReadsAListIsRefusedAtAny(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int PRIMARY KEY, l list<int>)")
	for text, refused := range map[string]bool{
		"UPDATE t SET l = l + [1] WHERE p = 1":           false,
		"UPDATE t SET l = l - [1] WHERE p = 1":           true,
		"UPDATE t SET l = l - [1] WHERE p = 1 IF EXISTS": false,
	} {
		requests := []backend.Request{request(f.prepare(text))}
		requests[0].Consistency = backend.Any
		if f.Run(t.Context(), requests); (requests[0].Err != nil) != refused {
			t.Errorf("%s: %v", text, requests[0].Err)
		}
	}
}

func TestAClosedEngineRefusesRequests(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int PRIMARY KEY)")
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := backend.Exec(t.Context(), f, "ks", "SELECT * FROM t"); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestAPointReadSeesTheWritesBeforeItInAMixedSlice(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int, c int, s int STATIC, v int, PRIMARY KEY (p, c))")
	write, read := f.prepare("UPDATE t SET s = ?, v = ? WHERE p = ? AND c = 0"), f.prepare("SELECT s, v FROM t WHERE p = ? AND c = 0")
	r := rand.New(rand.NewPCG(1, 1))
	latest := map[int32]int32{}
	var got, want backend.Table
	f.runAll(2000, func(i int) backend.Request {
		p := r.Int32N(30)
		if r.IntN(2) == 0 {
			latest[p] = int32(i)
			return request(write, types.Int32(int32(i)), types.Int32(int32(i)), types.Int32(p))
		}
		if v, written := latest[p]; written {
			want.Rows = append(want.Rows, [][]byte{types.Int32(v), types.Int32(v)})
		}
		req := request(read, types.Int32(p))
		req.Sink = &got
		return req
	})
	if !reflect.DeepEqual(got, want) {
		t.Error("a read missed a write that came before it")
	}
}
