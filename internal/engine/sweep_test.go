package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

func (f fixture) sweepAfter(d time.Duration, table string, want ...int) {
	f.t.Helper()
	f.ahead.Add(int64(d))
	if err := f.Sweep(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
	if got := f.storedKeys(table); !slices.Equal(got, want) {
		f.t.Errorf("stored keys: got %v, want %v", got, want)
	}
}

func TestSweepKeepsTombstonesOnlyForTheirGrace(t *testing.T) {
	f := open(t, Options{},
		"CREATE TABLE t (p int, c int, v int, old int, PRIMARY KEY (p, c)) WITH gc_grace_seconds = 1000",
		"CREATE INDEX ON t (v)",
		"INSERT INTO t (p, c, v) VALUES (1, 1, 5)",
		"UPDATE t SET v = 6 WHERE p = 1 AND c = 1",
		"INSERT INTO t (p, c, v) VALUES (1, 2, 6) USING TTL 100",
		"UPDATE t SET old = 1 WHERE p = 1 AND c = 3",
		"DELETE FROM t WHERE p = 1 AND c = 4",
		"DELETE FROM t WHERE p = 2",
		"ALTER TABLE t DROP old")
	late := func() {
		f.do("INSERT INTO t (p, c) VALUES (1, 2) USING TIMESTAMP 1")
		f.do("INSERT INTO t (p, c) VALUES (1, 4) USING TIMESTAMP 1")
		f.do("INSERT INTO t (p, c) VALUES (2, 9) USING TIMESTAMP 1")
	}
	f.sweepAfter(0, "t", 3, 2)
	f.sweepAfter(200*time.Second, "t", 3, 1)
	late()
	f.expect("SELECT c, v FROM t", "1 6")
	f.sweepAfter(1000*time.Second, "t", 1, 1)
	f.expect("SELECT c FROM t WHERE v = 6", "1")
	late()
	f.expect("SELECT c FROM t", "1, 2, 4, 9")
}

func TestDeletingALargeSliceSparesNewerRows(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int, c int, PRIMARY KEY (p, c))")
	insert := f.prepare("INSERT INTO t (p, c) VALUES (1, ?) USING TIMESTAMP ?")
	f.runAll(9000, func(c int) backend.Request {
		timestamp := int64(1)
		if c%3000 == 2000 {
			timestamp = 3
		}
		return request(insert, types.Int32(int32(c)), types.Int64(timestamp))
	})
	f.do("DELETE FROM t USING TIMESTAMP 2 WHERE p = 1 AND c > 0 AND c < 8999")
	f.expect("SELECT c FROM t", "0, 2000, 5000, 8000, 8999")
	f.sweepAfter(0, "t", 5)
}

func TestAnOrderedDeleteLeavesNothingToSweep(t *testing.T) {
	f := open(t, Options{}, "CREATE TABLE t (p int, c int, PRIMARY KEY (p, c))", "INSERT INTO t (p, c) VALUES (1, 1)", "INSERT INTO t (p, c) VALUES (1, 2)")
	var left backend.Table
	requests := []backend.Request{
		request(f.prepare("DELETE FROM t WHERE p = 1 AND c = 1")), request(f.prepare("SELECT c FROM t WHERE p = 1 AND c IN (1, 2)")),
	}
	requests[0].Ordered, requests[1].Sink = true, &left
	f.runAll(2, func(i int) backend.Request { return requests[i] })
	if keys := f.storedKeys("t"); len(left.Rows) != 1 || keys[0] != 1 {
		t.Errorf("read %d rows of %d stored", len(left.Rows), keys[0])
	}
}

// This is no transcript, as Cassandra fails the read if the table has been flushed.
func TestCellsThatOutliveTheirColumnKeepNoRowAlive(t *testing.T) {
	f := open(t, Options{},
		"CREATE TABLE t (p int, c int, v int, l list<int>, s int STATIC, PRIMARY KEY (p, c))",
		"UPDATE t USING TIMESTAMP 20 SET v = 1, l = l + [1], s = 1 WHERE p = 1 AND c = 1",
		"UPDATE t USING TIMESTAMP 21 SET l = l + [2, 3] WHERE p = 1 AND c = 2",
		"UPDATE t USING TIMESTAMP 21 SET v = 3, s = 3 WHERE p = 2 AND c = 3",
		"ALTER TABLE t DROP (v, l, s) USING TIMESTAMP 20")
	f.expect("SELECT * FROM t", "")
	f.sweepAfter(0, "t", 3)
	f.expect("SELECT * FROM t", "")
}
