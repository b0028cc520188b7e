package engine

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

// powerLoss returns the options of a database that has only what was synced.
func powerLoss(fs *vfs.MemFS) Options {
	return Options{Dir: "data", FS: fs.CrashClone(vfs.CrashCloneCfg{})}
}

func TestWhatWasAcknowledgedSurvivesPowerLoss(t *testing.T) {
	fs := vfs.NewCrashableMem()
	f := open(t, Options{Dir: "data", FS: fs}, "CREATE TABLE t (p int, c int, v text, PRIMARY KEY (p, c))")
	for _, step := range []struct{ write, read, want string }{
		{"INSERT INTO t (p, c, v) VALUES (1, 1, 'a')", "SELECT * FROM t", "1 1 'a'"},
		{"UPDATE t SET v = 'b' WHERE p = 1 AND c = 1 IF v = 'a'", "SELECT v FROM t", "'b'"},
		{"CREATE INDEX ON t (v)", "SELECT c FROM t WHERE v = 'b'", "1"},
		{"ALTER TABLE t ADD n int", "SELECT * FROM t", "1 1 null 'b'"},
		{"DELETE FROM t WHERE p = 1 AND c < 5", "SELECT * FROM t", ""},
		{"BEGIN BATCH INSERT INTO t (p, c) VALUES (1, 7); INSERT INTO t (p, c) VALUES (1, 8); APPLY BATCH", "SELECT c FROM t", "7, 8"},
		{"TRUNCATE t", "SELECT * FROM t", ""},
	} {
		f.do(step.write)
		open(t, powerLoss(fs)).expect(step.read, step.want)
	}
}

func TestARangeTombstoneStillHidesOldWritesAfterARestart(t *testing.T) {
	fs := vfs.NewCrashableMem()
	open(t, Options{Dir: "data", FS: fs},
		"CREATE TABLE t (p int, c int, PRIMARY KEY (p, c))",
		"DELETE FROM t USING TIMESTAMP 100 WHERE p = 1 AND c < 5",
		"DELETE FROM t USING TIMESTAMP 10 WHERE p = 2")
	f := open(t, powerLoss(fs))
	for c, timestamp := range map[int]int{1: 100, 2: 101, 5: 50} {
		f.do(fmt.Sprintf("INSERT INTO t (p, c) VALUES (1, %d) USING TIMESTAMP %d", c, timestamp))
	}
	f.expect("SELECT c FROM t", "2, 5")
}

// A write is visible before it is synced, so a reader has to sync it.
func TestWhatAReadSawSurvivesPowerLoss(t *testing.T) {
	fs := vfs.NewCrashableMem()
	f := open(t, Options{Dir: "data", FS: fs}, "CREATE TABLE t (p int PRIMARY KEY)")
	writer := f.Begin()
	writer.Run(t.Context(), []backend.Request{request(f.prepare("INSERT INTO t (p) VALUES (?)"), types.Int32(1))})
	f.expect("SELECT * FROM t", "1")
	open(t, powerLoss(fs)).expect("SELECT * FROM t", "1")
	if err := writer.End(); err != nil {
		t.Fatal(err)
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	o := Options{Dir: "data", FS: vfs.NewMem()}
	f := open(t, o)
	s := f.db.NewSession()
	for _, err := range []error{s.Exclude(), s.SetManifest([]byte(`{"format": 99, "tables": "anything"}`)), s.Commit(), f.Close()} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Open(o); err == nil || !strings.Contains(err.Error(), "has format 99") {
		t.Errorf("got %v", err)
	}
}

const firstFormat = "../../test/formats/testdata/1/data"

// The power fails before each change that opening an old folder makes to it.
func TestAnUpgradeSurvivesPowerLoss(t *testing.T) {
	files := vfs.NewCrashableMem()
	_, err := vfs.Clone(vfs.Default, files, firstFormat, "data")
	must(t, err)
	rng := rand.New(rand.NewPCG(1, 1))
	files = files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rng})
	var mu sync.Mutex
	var cuts []*vfs.MemFS
	contents := func(files vfs.FS) map[string]string {
		e, err := Open(Options{Dir: "data", FS: files})
		must(t, err)
		all := map[string]string{}
		for table := range e.state.Load().tables {
			name := table.Keyspace + "." + table.Name
			all[name] = fixture{Engine: e, t: t}.do("SELECT * FROM " + name)
		}
		must(t, e.Close())
		return all
	}
	want := contents(errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			cuts = append(cuts, files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: rng}))
		}
		return nil
	})))
	if len(want) == 0 || len(cuts) == 0 {
		t.Fatalf("%d tables, and %d changes", len(want), len(cuts))
	}
	for i, cut := range cuts {
		if !maps.Equal(contents(cut), want) {
			t.Errorf("a power cut before change %d alters the data", i)
		}
	}
}

func TestOnlyAnEmptyFolderOrOurOwnIsUsed(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".keep", "notes.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Open(Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "it holds notes.txt") {
		t.Errorf("a folder with someone's files: %v", err)
	}
	if err := os.Remove(filepath.Join(dir, "notes.txt")); err != nil {
		t.Fatal(err)
	}
	open(t, Options{Dir: dir})
	if _, err := Open(Options{Dir: dir}); !errors.Is(err, ErrHeld) {
		t.Errorf("a folder that is open: %v", err)
	}
	if info, err := os.Stat(filepath.Join(dir, "partita-store")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the store is not private: %v, %v", info, err)
	}
}

func TestAFolderIsHeldUnderEveryName(t *testing.T) {
	t.Chdir(t.TempDir())
	open(t, Options{Dir: "data"})
	absolute, err := filepath.Abs("data")
	must(t, err)
	if _, err := Open(Options{Dir: absolute}); !errors.Is(err, ErrHeld) {
		t.Errorf("got %v", err)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func failsWith(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q", err, phrase)
	}
}
