package storage

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// disk is the file system as Pebble sees it: one on which no write fails.
//
// Pebble answers a failed write by ending the process, by a panic with its locks
// held, or by trying for ever. So the first failure stops the database here
// instead, and it and all later changes are dropped as if they had succeeded.
// The folder stays as a crash at that moment would have left it, which the next
// Open recovers from, and Pebble can still be closed in good order.
//
// It also tells the ledger how much of each log and manifest is synced.
type disk struct {
	vfs.FS
	health *health
	ledger *ledger
}

// change makes a change to the files unless the database has stopped, and reports
// whether it was made.
func (d *disk) change(do func() error) bool {
	if d.health.stopped() != nil {
		return false
	}
	err := do()
	d.health.checkWrite(err)
	return err == nil
}

// Create refuses the output of a compaction once the database has failed. That is
// one error which Pebble survives, and it spares redoing work that cannot succeed.
func (d *disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := d.health.err(); err != nil && category == "pebble-compaction" {
		time.Sleep(retryPause)
		return nil, err
	}
	return d.create(name, func() (vfs.File, error) { return d.FS.Create(name, category) })
}

// ReuseForWrite starts a new file if shedLogs has removed the old one.
func (d *disk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) {
		if err := d.ledger.forget(d.PathBase(old)); err != nil {
			return nil, err
		}
		f, err := d.FS.ReuseForWrite(old, name, category)
		if errors.Is(err, fs.ErrNotExist) {
			return d.FS.Create(name, category)
		}
		return f, err
	})
}

func (d *disk) create(name string, open func() (vfs.File, error)) (vfs.File, error) {
	f := &diskFile{disk: d, written: prefix{name: d.PathBase(name)}}
	f.listed = isLog(f.written.name) || isManifest(f.written.name)
	if !d.change(func() (err error) { f.File, err = open(); return err }) {
		f.File = vfs.NewMemFile(nil)
	}
	return f, nil
}

func (d *disk) OpenDir(name string) (vfs.File, error) {
	dir, err := d.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &diskFile{File: dir, disk: d}, nil
}

func (d *disk) Rename(old, name string) error {
	d.change(func() error { return d.FS.Rename(old, name) })
	return nil
}

// Remove may fail: Pebble leaves a file that it cannot remove for another time.
func (d *disk) Remove(name string) error {
	if !d.change(func() error { return d.ledger.forget(d.PathBase(name)) }) {
		return nil
	}
	return d.FS.Remove(name)
}

// diskFile is a file that is written from its start, by one goroutine at a time.
type diskFile struct {
	vfs.File
	disk    *disk
	listed  bool // it belongs in the ledger
	written prefix
}

func (f *diskFile) Write(p []byte) (int, error) {
	if f.listed {
		f.written.size += int64(len(p))
		f.written.sum = crc32.Update(f.written.sum, castagnoli, p)
	}
	f.disk.change(func() error { _, err := f.File.Write(p); return err })
	return len(p), nil
}

func (f *diskFile) Sync() error     { return f.sync(f.File.Sync) }
func (f *diskFile) SyncData() error { return f.sync(f.File.SyncData) }

func (f *diskFile) sync(sync func() error) error {
	if f.disk.change(sync) && f.listed {
		f.disk.change(func() error { return f.disk.ledger.note(f.written) })
	}
	return nil
}

// SyncTo is a hint that promises nothing.
func (f *diskFile) SyncTo(length int64) (bool, error) {
	f.disk.change(func() error { _, err := f.File.SyncTo(length); return err })
	return false, nil
}

// Preallocate reserves nothing. Pebble asks for 70 MB for every log, however
// little goes into it.
func (f *diskFile) Preallocate(_, _ int64) error { return nil }

func (f *diskFile) Close() error {
	f.disk.health.checkWrite(f.File.Close())
	return nil
}

// privateFiles is the operating system's files, made for their owner alone.
type privateFiles struct{ vfs.FS }

func (p privateFiles) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	defer makePrivate(name)
	return p.FS.Create(name, category)
}

func (p privateFiles) Lock(name string) (io.Closer, error) {
	defer makePrivate(name)
	return p.FS.Lock(name)
}

// makePrivate does nothing on a file system that has no modes.
func makePrivate(name string) { _ = os.Chmod(name, 0o600) }

func syncDir(files vfs.FS, dir string) error {
	f, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return cmp.Or(f.Sync(), f.Close())
}
