package scan

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/engine"
)

func TestRangesCoverTheRing(t *testing.T) {
	for _, n := range []int{1, 2, 3, 64, 1000} {
		next := int64(math.MinInt64)
		for _, r := range Split(n) {
			if r.First != next || r.Last <= r.First {
				t.Fatalf("of %d ranges, %v comes at %d", n, r, next)
			}
			next = r.Last + 1
		}
		if next != math.MinInt64 {
			t.Errorf("%d ranges end at %d", n, next)
		}
	}
}

func TestEachRowIsVisitedOnce(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	e, err := engine.Open(engine.Options{})
	check(err)
	defer e.Close()
	script := []string{
		"CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE TABLE t (a int, b int, c int, PRIMARY KEY ((a, b), c))",
	}
	for i := range 200 {
		script = append(script, fmt.Sprintf("INSERT INTO t (a, b, c) VALUES (%d, %d, %d)", i%7, i%5, i))
	}
	for _, text := range script {
		_, err := backend.Exec(t.Context(), e, "k", text)
		check(err)
	}
	parsed, err := syntax.Parse("SELECT c FROM t WHERE " + Condition([]string{"a", "b"}))
	check(err)
	s := Scan{Runner: e, Consistency: backend.One, PageSize: 4}
	s.Statement, err = e.Prepare(t.Context(), "k", parsed)
	check(err)

	var mu sync.Mutex
	seen, visits := map[string]bool{}, 0
	check(s.Each(t.Context(), Split(9), 3, func(rows [][][]byte) error {
		mu.Lock()
		defer mu.Unlock()
		for _, row := range rows {
			seen[string(row[0])], visits = true, visits+1
		}
		return nil
	}))
	if len(seen) != 200 || visits != 200 {
		t.Errorf("%d visits to %d rows", visits, len(seen))
	}
	stop := errors.New("stop")
	if err := s.Each(t.Context(), Split(9), 3, func([][][]byte) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("a visitor's failure became %v", err)
	}
}
