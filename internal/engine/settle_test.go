package engine

import (
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/partita-db/partita/internal/backend"
)

// unsettled starts a database, and leaves a write to it visible but not yet synced.
func unsettled(t *testing.T, write string) (fixture, *vfs.MemFS) {
	t.Helper()
	fs := vfs.NewCrashableMem()
	f := open(t, Options{Dir: "data", FS: fs},
		"CREATE TABLE t (p int, c int, v int, PRIMARY KEY (p, c))", "CREATE INDEX ON t (v)",
		"INSERT INTO t (p, c, v) VALUES (1, 1, 10)", "INSERT INTO t (p, c, v) VALUES (2, 1, 20)")
	writer := f.Begin()
	writer.Run(t.Context(), []backend.Request{request(f.prepare(write))})
	t.Cleanup(func() {
		if err := writer.End(); err != nil {
			t.Error(err)
		}
	})
	return f, fs
}

func TestEveryKindOfReadSyncsTheWriteThatItShows(t *testing.T) {
	for _, write := range []string{
		"UPDATE t SET v = 11 WHERE p = 1 AND c = 1", "UPDATE t SET v = 11 WHERE p = 1 AND c = 1 IF v = 10",
		"DELETE FROM t WHERE p = 1 AND c = 1", "DELETE FROM t WHERE p = 1 AND c > 0", "DELETE FROM t WHERE p = 1", "TRUNCATE t",
	} {
		for _, where := range []string{"p = 1 AND c = 1", "p = 1", "p = 1 ORDER BY c DESC", "p IN (1, 2)", "v = 10", "token(p) <= token(1)"} {
			t.Run(write+"/"+where, func(t *testing.T) {
				f, fs := unsettled(t, write)
				read := "SELECT * FROM t WHERE " + where
				shown := f.do(read)
				open(t, powerLoss(fs)).expect(read, shown)
			})
		}
	}
}

func TestAReadDoesNotWaitForAnotherPartitionsSync(t *testing.T) {
	f, fs := unsettled(t, "UPDATE t SET v = 11 WHERE p = 1 AND c = 1")
	f.expect("SELECT v FROM t WHERE p = 2", "20")
	f.expect("SELECT v FROM t WHERE p = 2 AND c = 1", "20")
	open(t, powerLoss(fs)).expect("SELECT v FROM t WHERE p = 1", "10")
}

// The delete of a long partition skips reading it only where no row can be newer.
func TestALongDeleteSparesNewerRows(t *testing.T) {
	const rows, newer = 3000, 2500
	for _, restart := range []bool{false, true} {
		for timestamp, want := range map[int]string{99: "3000", 100: "1", 4_999_999: "1", 5_000_000: "0", 9_000_000: "0"} {
			fs := vfs.NewCrashableMem()
			f := open(t, Options{Dir: "data", FS: fs}, "CREATE TABLE t (p int, c int, PRIMARY KEY (p, c))")
			insert := f.prepare("INSERT INTO t (p, c) VALUES (1, ?) USING TIMESTAMP 100")
			f.runAll(rows, func(i int) backend.Request { return request(insert, []byte{0, 0, byte(i >> 8), byte(i)}) })
			f.do(fmt.Sprintf("INSERT INTO t (p, c) VALUES (1, %d) USING TIMESTAMP 5000000", newer))
			if restart {
				f = open(t, powerLoss(fs))
			}
			f.do(fmt.Sprintf("DELETE FROM t USING TIMESTAMP %d WHERE p = 1", timestamp))
			f.expect("SELECT count(*) FROM t", want)
		}
	}
}
