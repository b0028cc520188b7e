package crash

import (
	"io/fs"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// fault is what befalls a disk.
type fault int

const (
	powerLoss fault = iota // unsynced blocks and names are kept or lost at random
	fullDisk               // every change but a removal fails from then on
	oneError               // a single change fails
)

// doomedDisk is a file system that meets its fault at one of its changes.
type doomedDisk struct {
	vfs.FS
	memory *vfs.MemFS
	fault  fault
	loss   vfs.CrashCloneCfg
	struck atomic.Bool

	mu    sync.Mutex
	left  int        // changes before the fault; none is due if negative
	where string     // the kind of file at which it struck
	after *vfs.MemFS // what the next process finds
}

func newDoomedDisk(memory *vfs.MemFS, f fault, rng *rand.Rand) *doomedDisk {
	d := &doomedDisk{memory: memory, after: memory, fault: f, left: -1, loss: vfs.CrashCloneCfg{
		UnsyncedDataPercent: []int{0, 30, 70, 100}[rng.IntN(4)], RNG: rand.New(rand.NewPCG(rng.Uint64(), 0)),
	}}
	d.FS = errorfs.Wrap(memory, errorfs.InjectorFunc(d.before))
	return d
}

// ReuseForWrite watches the file, which errorfs does not.
func (d *doomedDisk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := d.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	return errorfs.WrapFile(f, errorfs.InjectorFunc(func(op errorfs.Op) error {
		op.Path = name
		return d.before(op)
	})), nil
}

// strikeAfter sets the fault for a later change, unless one is due already.
func (d *doomedDisk) strikeAfter(changes int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.left < 0 && !d.struck.Load() {
		d.left = changes
	}
}

func (d *doomedDisk) before(op errorfs.Op) error {
	if op.Kind.ReadOrWrite() == errorfs.OpIsRead {
		return nil
	}
	runtime.Gosched() // a real disk lets others run
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.left == 0
	if d.left--; now {
		// From here on no reply counts, so every one that does came before the clone.
		d.struck.Store(true)
		d.where = kindOf(op.Path)
	}
	switch {
	case now && d.fault == powerLoss:
		d.after = d.memory.CrashClone(d.loss)
	case now && d.fault == oneError:
		return &fs.PathError{Op: "write", Path: op.Path, Err: syscall.EIO}
	case d.struck.Load() && d.fault == fullDisk && op.Kind != errorfs.OpRemove:
		return &fs.PathError{Op: "write", Path: op.Path, Err: syscall.ENOSPC}
	}
	return nil
}

func kindOf(path string) string {
	for _, kind := range []string{".log", ".sst", "marker", "MANIFEST", "SYNCED"} {
		if strings.Contains(path, kind) {
			return kind
		}
	}
	return "other"
}
