package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// storeName is the folder, within a data folder, that holds Pebble's files. Only
	// its owner may enter it, and it marks the data folder as Partita's.
	storeName = "partita-store"
	// unfinishedName is the name of a backup's store until it is whole.
	unfinishedName = "partita-unfinished-backup"
)

// ErrHeld reports a data folder that is open already.
var ErrHeld = errors.New("is in use by another Partita")

// StorePath returns the private part of a data folder.
func StorePath(dir string) string { return filepath.Join(dir, storeName) }

// folder is a data folder, or a place for one.
type folder struct {
	files vfs.FS
	dir   string
}

func newFolder(files vfs.FS, dir string) folder {
	if files == nil {
		files = privateFiles{vfs.Default}
	}
	return folder{files, dir}
}

// contents lists the folder in order. Hidden files, and the root of a fresh file
// system, count as nothing.
func (f folder) contents() ([]string, error) {
	names, err := f.files.List(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder %s cannot be read: %w", f.dir, err)
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") || name == "lost+found" }), nil
}

// claim creates a data folder, or checks that it is one.
func (f folder) claim() error {
	names, err := f.contents()
	switch {
	case err != nil || slices.Contains(names, storeName):
		return err
	case slices.Contains(names, unfinishedName):
		return fmt.Errorf("%s holds a backup that was never finished: delete it, and use another", f.dir)
	case len(names) > 0:
		return fmt.Errorf("%s is not a Partita data folder, and is not empty (it holds %s): name a new or an empty folder", f.dir, names[0])
	}
	return f.createStore(storeName)
}

func (f folder) createStore(name string) error {
	if err := create(f.files, f.files.PathJoin(f.dir, name)); err != nil {
		return fmt.Errorf("the folder %s cannot be created: %w", f.dir, err)
	}
	return nil
}

// lock locks a store, and returns its path.
func (f folder) lock(name string) (store string, lock *pebble.Lock, err error) {
	store = f.files.PathJoin(f.dir, name)
	// Within one process Pebble knows a lock by its path, so a store must have only
	// one, whatever the working directory is or becomes.
	if _, native := f.files.(privateFiles); native {
		if store, err = filepath.Abs(store); err == nil {
			store, err = filepath.EvalSymlinks(store)
		}
		_ = os.Chmod(store, 0o700) // a copy may have loosened it; not every file system has modes
	}
	if err == nil {
		lock, err = pebble.LockDirectory(store, f.files)
		if _, onFile := errors.AsType[*fs.PathError](err); err != nil && !onFile {
			return "", nil, fmt.Errorf("the data folder %s %w", f.dir, ErrHeld)
		}
	}
	if err != nil {
		return "", nil, fmt.Errorf("the data folder %s cannot be opened: %w", f.dir, err)
	}
	// The process that created the store may have been killed before it synced this.
	if err := syncDir(f.files, f.dir); err != nil {
		return "", nil, errors.Join(fmt.Errorf("the data folder %s cannot be written: %w", f.dir, err), lock.Close())
	}
	return store, lock, nil
}

// create makes a folder and its missing parents, durably.
func create(files vfs.FS, dir string) error {
	parent := files.PathDir(dir)
	if _, err := files.Stat(parent); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := create(files, parent); err != nil {
			return err
		}
	}
	if err := files.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDir(files, parent)
}
