package storage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	ledgerName = "SYNCED"
	// ledgerSize is one sector, which a disk writes whole or not at all.
	ledgerSize = 512
	sumSize    = 9 // a checksum in hexadecimal, and a newline
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func isLog(name string) bool      { return strings.HasSuffix(name, ".log") }
func isManifest(name string) bool { return strings.HasPrefix(name, "MANIFEST-") }

// byNumber orders the names of Pebble's files of one kind, oldest first.
func byNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// ledger lists the part of each log and manifest that has been synced.
//
// Pebble reads these files up to the first record that is cut short or fails its
// checksum, as a crash leaves the last one, and does not miss a log that is gone.
// Damage would thus open as an older database. The ledger tells the two apart:
// what was synced cannot have been torn.
//
// It must never claim more than the disk holds, but may claim less. So it is
// rewritten after each sync without a sync of its own, which only adding and
// removing a file need.
//
// Its form is a line for each file (name, length, CRC-32C), then newlines, then
// the CRC-32C of all that.
type ledger struct {
	files vfs.FS
	store string

	mu       sync.Mutex
	file     vfs.File
	prefixes []prefix // oldest first
	buf      []byte
}

// prefix is the start of a file.
type prefix struct {
	name string
	size int64
	sum  uint32
}

func (l *ledger) path() string { return l.files.PathJoin(l.store, ledgerName) }

// load reads the ledger. A folder without one has an empty one.
func (l *ledger) load() error {
	f, err := l.files.Open(l.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, ledgerSize+1))
	if err != nil {
		return err
	}
	lines := text[:max(len(text)-sumSize, 0)]
	if !bytes.Equal(text, appendSum(slices.Clip(lines))) {
		return fmt.Errorf("%s fails its checksum", ledgerName)
	}
	for line := range strings.Lines(strings.TrimRight(string(lines), "\n")) {
		var p prefix
		if _, err := fmt.Sscanf(line, "%s %d %x", &p.name, &p.size, &p.sum); err != nil {
			return fmt.Errorf("%s: %w", ledgerName, err)
		}
		l.prefixes = append(l.prefixes, p)
	}
	return nil
}

func appendSum(text []byte) []byte {
	return fmt.Appendf(text, "%08x\n", crc32.Checksum(text, castagnoli))
}

// check makes sure that the files hold what the ledger lists, given the name of
// the manifest in use.
func (l *ledger) check(manifest string) error {
	// Every manifest is listed before it is used, except by a release that keeps no
	// ledger. If one has had the folder since, the list is out of date.
	known := func(p prefix) bool { return isManifest(p.name) && byNumber(p.name, manifest) >= 0 }
	if slices.ContainsFunc(l.prefixes, func(p prefix) bool { return isManifest(p.name) }) && !slices.ContainsFunc(l.prefixes, known) {
		l.prefixes = nil
	}
	for _, p := range l.prefixes {
		if err := l.checkFile(p); err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) checkFile(p prefix) error {
	f, err := l.files.Open(l.files.PathJoin(l.store, p.name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing", p.name)
	} else if err != nil {
		return err
	}
	defer f.Close()
	sum := crc32.New(castagnoli)
	switch size, err := io.Copy(sum, io.LimitReader(f, p.size)); {
	case err != nil:
		return err
	case size < p.size:
		return fmt.Errorf("%s has %d of the %d bytes that were written to it", p.name, size, p.size)
	case sum.Sum32() != p.sum:
		return fmt.Errorf("%s fails its checksum", p.name)
	}
	return nil
}

// open readies the ledger for changes. The file appears whole, or not at all.
func (l *ledger) open() (err error) {
	draft := l.path() + ".new"
	if l.file, err = l.files.Create(draft, vfs.WriteCategoryUnspecified); err != nil {
		return err
	}
	// Windows cannot rename a file that is open.
	if err := cmp.Or(l.write(true), l.file.Close()); err != nil {
		return err
	}
	if err := cmp.Or(l.files.Rename(draft, l.path()), syncDir(l.files, l.store)); err != nil {
		return err
	}
	l.file, err = l.files.OpenReadWrite(l.path(), vfs.WriteCategoryUnspecified)
	return err
}

func (l *ledger) close() error { return cmp.Or(l.file.Sync(), l.file.Close()) }

// note records that a prefix has been synced.
func (l *ledger) note(p prefix) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.index(p.name); i >= 0 {
		l.prefixes[i] = p
		return l.write(false)
	}
	if err := syncDir(l.files, l.store); err != nil {
		return err
	}
	l.prefixes = append(l.prefixes, p)
	return l.write(true)
}

// forget must be called before a file is removed or reused.
func (l *ledger) forget(name string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := l.index(name)
	if i < 0 {
		return nil
	}
	l.prefixes = slices.Delete(l.prefixes, i, i+1)
	return l.write(true)
}

func (l *ledger) index(name string) int {
	return slices.IndexFunc(l.prefixes, func(p prefix) bool { return p.name == name })
}

func (l *ledger) write(sync bool) error {
	l.buf = l.buf[:0]
	for _, p := range l.prefixes {
		l.buf = fmt.Appendf(l.buf, "%s %d %08x\n", p.name, p.size, p.sum)
	}
	if len(l.buf) > ledgerSize-sumSize {
		// Of so many logs, the oldest only waits to be reused.
		oldest := max(0, slices.IndexFunc(l.prefixes, func(p prefix) bool { return isLog(p.name) }))
		l.prefixes = slices.Delete(l.prefixes, oldest, oldest+1)
		return l.write(true)
	}
	for len(l.buf) < ledgerSize-sumSize {
		l.buf = append(l.buf, '\n')
	}
	l.buf = appendSum(l.buf)
	if _, err := l.file.WriteAt(l.buf, 0); err != nil || !sync {
		return err
	}
	return l.file.SyncData()
}
