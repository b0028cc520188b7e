package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// ErrDamaged is in the error for a data folder whose files are missing or are
// not as they were written.
var ErrDamaged = errors.New("is damaged")

// retryPause slows Pebble's retries of background work that cannot succeed.
const retryPause = 50 * time.Millisecond

// health is whether a database still works. It can fail in two ways, and stays
// so until it is opened again:
//
//   - A file cannot be read. Writes are refused, since compactions cannot keep
//     up with them, but reads that do not need that file go on.
//   - A file cannot be written. The database stops: what is in memory may never
//     reach the disk, so no request is answered from it.
//
// It is also Pebble's logger, whose Fatalf would otherwise end the process.
type health struct {
	dir     string
	working context.Context // its cause is the first failure
	fail    context.CancelCauseFunc
	halt    atomic.Pointer[error]
}

func newHealth(dir string) *health {
	h := &health{dir: dir}
	h.working, h.fail = context.WithCancelCause(context.Background())
	return h
}

// err returns the gravest failure so far, or nil.
func (h *health) err() error {
	if h.working.Err() == nil {
		return nil
	}
	if err := h.stopped(); err != nil {
		return err
	}
	return context.Cause(h.working)
}

// stopped returns why the database has stopped, or nil.
func (h *health) stopped() error {
	if err := h.halt.Load(); err != nil {
		return *err
	}
	return nil
}

func (h *health) stop(err error) {
	h.halt.CompareAndSwap(nil, &err)
	h.fail(err)
}

// checkWrite stops the database if a change to its files has failed.
func (h *health) checkWrite(err error) {
	if err == nil {
		return
	}
	if onFile, ok := errors.AsType[*fs.PathError](err); ok {
		err = onFile.Err // which of the files met it is of no use
	}
	h.stop(writeError{h.dir, err})
}

// writeError is a failure to change a data folder's files.
type writeError struct {
	dir   string
	cause error
}

func (e writeError) Error() string {
	return fmt.Sprintf("the data folder %s cannot be written: %v\n"+
		"  The database has stopped. Free some space or mend the disk, then open it again: it keeps all that was synced", e.dir, e.cause)
}

func (e writeError) Unwrap() error { return e.cause }

// damaged returns the error for a folder with the given fault.
func (h *health) damaged(fault error) error {
	return fmt.Errorf("the data folder %s %w: %w\n  Restore it from a backup", h.dir, ErrDamaged, fault)
}

func (h *health) Infof(string, ...any)  {}
func (h *health) Errorf(string, ...any) {}

// Fatalf returns, to code that no longer reaches the disk or a client.
func (h *health) Fatalf(format string, args ...any) {
	h.stop(fmt.Errorf("the database in %s has stopped, and must be opened again: %s", h.dir, fmt.Sprintf(format, args...)))
}

// corrupt leaves out Pebble's details, which may quote a stored key.
func (h *health) corrupt(info pebble.DataCorruptionInfo) {
	h.fail(h.damaged(fmt.Errorf("%s is missing or fails its checksum", filepath.Base(info.Path))))
}

func (h *health) backgroundError(err error) {
	if errors.Is(err, pebble.ErrCancelledCompaction) {
		return
	}
	h.fail(fmt.Errorf("the data folder %s cannot be read, and takes no writes until it is opened again: %w", h.dir, err))
	time.Sleep(retryPause)
}

// Err returns why the database takes no more writes, or nil.
func (db *DB) Err() error { return db.health.err() }

// Explain puts an error that damage caused into words for users, and returns any
// other as it is.
func (db *DB) Explain(err error) error {
	if failure := db.Err(); failure != nil && pebble.IsCorruptionError(err) {
		return failure
	}
	return err
}
