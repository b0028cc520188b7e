package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// storeName is the folder, within a data folder, that holds Pebble's files. Only
// its owner may enter it, and it marks the data folder as Partita's.
const storeName = "partita-store"

// ErrHeld reports a data folder that is open already.
var ErrHeld = errors.New("is in use by another Partita")

// claim creates a data folder or checks that it is one, and locks it. It returns
// the path of its store.
func claim(files vfs.FS, dir string) (string, *pebble.Lock, error) {
	names, err := files.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("the data folder cannot be read: %w", err)
	}
	store := files.PathJoin(dir, storeName)
	if !slices.Contains(names, storeName) {
		// Hidden files, and the root of a fresh file system, count as empty.
		names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") || name == "lost+found" })
		if len(names) > 0 {
			return "", nil, fmt.Errorf("%s is not a Partita data folder, and is not empty (it holds %s): name a new or an empty folder", dir, slices.Min(names))
		}
		if err := create(files, store); err != nil {
			return "", nil, fmt.Errorf("the data folder cannot be created: %w", err)
		}
	}
	lock, err := pebble.LockDirectory(store, files)
	if _, onFile := errors.AsType[*fs.PathError](err); onFile {
		return "", nil, fmt.Errorf("the data folder cannot be opened: %w", err)
	} else if err != nil {
		return "", nil, fmt.Errorf("the data folder %s %w", dir, ErrHeld)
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
	f, err := files.OpenDir(parent)
	if err != nil {
		return err
	}
	return cmp.Or(f.Sync(), f.Close())
}
