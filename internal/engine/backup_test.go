package engine

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/partita-db/partita/internal/engine/storage"
)

var smallTable = []string{"CREATE TABLE t (p int PRIMARY KEY, v int)", "CREATE INDEX ON t (v)", "INSERT INTO t (p, v) VALUES (1, 2)"}

func TestABackupIsPrivateAndStandsAlone(t *testing.T) {
	for name, held := range map[string]bool{"closed": false, "held": true, strings.Repeat("held at a long path ", 8) + "x": true} {
		dir, to := filepath.Join(t.TempDir(), name), filepath.Join(t.TempDir(), "new", "copy")
		f := open(t, Options{Dir: dir}, smallTable...)
		if !held {
			must(t, f.Close())
		}
		must(t, Backup(t.Context(), dir, to))
		checkPrivate(t, dir)
		checkPrivate(t, filepath.Dir(to))
		must(t, f.Close(), os.RemoveAll(dir))
		open(t, Options{Dir: to}).expect("SELECT p FROM t WHERE v = 2", "1")
	}
}

func checkPrivate(t *testing.T, dir string) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return nil // a file that has gone meanwhile
	}))
}

func TestABackupOverwritesNothingAndLeavesNothingIfItFails(t *testing.T) {
	dir, used, fresh := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "copy")
	f := open(t, Options{Dir: dir}, smallTable...)
	must(t, os.WriteFile(filepath.Join(used, "notes.txt"), nil, 0o600))
	failsWith(t, Backup(t.Context(), dir, used), "is not empty (it holds notes.txt)")
	failsWith(t, Backup(t.Context(), dir, dir), "overwrites nothing")
	failsWith(t, Backup(t.Context(), used, fresh), "there is no database in")
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Backup(interrupted, dir, fresh); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted backup: %v", err)
	}
	var whole bytes.Buffer
	must(t, f.db.Export(&whole))
	for _, n := range []int{0, 5, whole.Len() / 2, whole.Len() - 2, whole.Len() - 1} {
		failsWith(t, storage.Import(nil, fresh, bytes.NewReader(whole.Bytes()[:n])), "before the backup was whole")
	}
	if _, err := os.Stat(fresh); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a failed backup left its folder: %v", err)
	}
	f.expect("SELECT * FROM t", "1 2")
}

// At each change that a backup makes to its files, the power fails in one world
// and the disk fills in another.
func TestAHalfWrittenBackupIsNeverTakenForAWholeOne(t *testing.T) {
	var export bytes.Buffer
	must(t, open(t, Options{Dir: "data", FS: vfs.NewMem()}, smallTable...).db.Export(&export))
	refused := 0
	for n := 0; ; n++ {
		files, changes := vfs.NewCrashableMem(), errorfs.OnIndex(int32(n))
		var cut *vfs.MemFS
		err := storage.Import(errorfs.Wrap(files, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsRead || !changes.Evaluate(op) {
				return nil
			}
			cut = files.CrashClone(vfs.CrashCloneCfg{})
			return &fs.PathError{Op: "write", Path: op.Path, Err: syscall.ENOSPC}
		})), "data", bytes.NewReader(export.Bytes()))
		if err == nil {
			open(t, powerLoss(files)).expect("SELECT * FROM t", "1 2")
		} else if !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("a full disk at change %d: %v", n, err)
		}
		if cut == nil {
			break
		}
		if names, _ := cut.List("data"); len(names) > 0 {
			_, err := Open(Options{Dir: "data", FS: cut})
			failsWith(t, err, "a backup that was never finished")
			refused++
		}
	}
	if refused == 0 {
		t.Error("no backup was cut short")
	}
}

func TestABackupKeepsAnOlderFormatAndRefusesANewer(t *testing.T) {
	dir, to := t.TempDir(), t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(firstFormat)), Backup(t.Context(), dir, to))
	for _, folder := range []string{dir, to} {
		db, err := storage.Open(storage.Options{Dir: folder})
		must(t, err)
		m, err := readManifest(db)
		if must(t, err); m.Format != 1 {
			t.Errorf("%s has format %d", folder, m.Format)
		}
		s := db.NewSession()
		must(t, s.Exclude(), s.SetManifest([]byte(`{"format": 99}`)), s.Commit(), db.Close())
	}
	failsWith(t, Backup(t.Context(), dir, t.TempDir()), "has format 99")
}
