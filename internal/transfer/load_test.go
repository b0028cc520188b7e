package transfer_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/stack"
	"github.com/partita-db/partita/internal/transfer"
)

// late applies every write, and yet reports a timeout for the first of those that
// come batched together.
type late struct{ backend.Backend }

func (l late) Run(ctx context.Context, requests []backend.Request) {
	l.Backend.Run(ctx, requests)
	if requests[0].Batch != nil && requests[0].Err == nil {
		requests[0].Err = diag.Errorf(diag.WriteTimeout, "late")
	}
}

// The engine stands in for a cluster here, so that rows go in batches.
func TestBatchedLoadSurvivesTimeoutsBadRowsAndAChangeOfSchema(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	e, err := engine.Open(engine.Options{})
	check(err)
	db, err := stack.Open(t.Context(), late{e}, stack.Options{})
	check(err)
	defer db.Close()
	exec := func(text string) {
		_, err := backend.Exec(t.Context(), db, "k", text)
		check(err)
	}
	exec("CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	exec("CREATE TABLE t (p text PRIMARY KEY, l list<int>)")
	table, err := transfer.Find(db, nil, true, "", "t")
	check(err)

	file := "p,l\nkept,[1]\n\"\",[2]\n" // only the database objects to an empty key
	for n := 2500; n > 0; n-- {
		file += fmt.Sprintf("same,[%d]\n", n)
		if n == 503 { // the first of its chunk
			file += "retried,[3]\n"
		}
	}
	load, err := transfer.NewLoad(t.Context(), table, "f", strings.NewReader(file), bulk.Options{})
	check(err)
	var rejected []int
	load.Reject = func(_ []byte, why *bulk.Error) error {
		rejected = append(rejected, why.Line)
		return nil
	}
	load.Progress = func(rows int64) { exec(fmt.Sprintf("ALTER TABLE t ADD extra%d int", rows)) }
	loaded, _, err := load.Run(t.Context())
	if check(err); loaded != 2502 || fmt.Sprint(rejected) != "[3]" {
		t.Errorf("loaded %d rows, and rejected lines %v", loaded, rejected)
	}
	var out strings.Builder
	rows, err := transfer.Dump{Table: table, Progress: func(int64, float64) {}}.Run(t.Context(), &out)
	if check(err); rows != 3 || !strings.Contains(out.String(), "retried,[3]\n") || !strings.Contains(out.String(), "same,[1]\n") || !strings.Contains(out.String(), "kept,[1]\n") {
		t.Error(&out)
	}
}
