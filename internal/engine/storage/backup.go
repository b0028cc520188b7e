package storage

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A backup reads every key from one snapshot and writes it to a new store. Unlike
// a copy of the files, that checks every checksum on the way and leaves garbage
// behind, and the two halves can run in different processes.
//
// Between them goes exportHeader, then each key and its value, then an empty key
// whose value is the reader's error, if it had one. Each has its length in front.
const (
	exportHeader = "partita export 1\n"
	exportBuffer = 256 << 10
)

// Export writes all that the database holds at this moment, for Import. If the
// database fails, Import is told why.
func (db *DB) Export(to io.Writer) error {
	w := bufio.NewWriterSize(to, exportBuffer)
	_, _ = w.WriteString(exportHeader) // w keeps an error for Flush
	var failure []byte
	if err := db.exportKeys(w); err != nil {
		failure = []byte(db.Explain(err).Error())
	}
	return cmp.Or(writePair(w, nil, failure), w.Flush())
}

func (db *DB) exportKeys(w *bufio.Writer) error {
	iter, err := db.pebble.NewIter(nil)
	if err != nil {
		return err
	}
	err = db.Settle()
	for more := iter.First(); more && err == nil; more = iter.Next() {
		var value []byte
		if value, err = iter.ValueAndErr(); err == nil {
			err = writePair(w, iter.Key(), value)
		}
	}
	return cmp.Or(db.health.stopped(), err, iter.Close())
}

func writePair(w *bufio.Writer, key, value []byte) (err error) {
	for _, part := range [...][]byte{key, value} {
		_, _ = w.Write(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(part))))
		_, err = w.Write(part)
	}
	return err
}

// Import makes a data folder of what Export wrote, in a new or an empty folder.
// Open refuses it until all of it is synced. A failure leaves nothing behind.
// With no files given, it uses the operating system's.
func Import(files vfs.FS, dir string, from io.Reader) (err error) {
	f := newFolder(files, dir)
	if names, err := f.contents(); err != nil {
		return err
	} else if len(names) > 0 {
		return fmt.Errorf("%s is not empty (it holds %s), and a backup overwrites nothing: name a new or an empty folder", dir, names[0])
	}
	_, absent := f.files.Stat(dir)
	unfinished := f.files.PathJoin(dir, unfinishedName)
	defer func() {
		if err == nil || errors.Is(err, ErrHeld) { // by another backup, whose files these are
			return
		}
		if _ = f.files.RemoveAll(unfinished); errors.Is(absent, fs.ErrNotExist) {
			_ = f.files.Remove(dir)
		}
	}()
	if err := f.createStore(unfinishedName); err != nil {
		return err
	}
	db, err := f.open(unfinishedName, false)
	if err == nil {
		err = cmp.Or(db.importKeys(bufio.NewReaderSize(from, exportBuffer)), db.Close())
	}
	if err == nil {
		err = cmp.Or(f.files.Rename(unfinished, f.files.PathJoin(dir, storeName)), syncDir(f.files, dir))
	}
	if full, ok := errors.AsType[writeError](err); ok {
		return fmt.Errorf("the backup cannot be written to %s: %w", dir, full.cause)
	}
	return err
}

func (db *DB) importKeys(r *bufio.Reader) error {
	header, err := r.ReadSlice('\n')
	if err != nil {
		return cutShort(err)
	} else if string(header) != exportHeader {
		return errors.New("the process that holds the data folder is another release of Partita: take the backup with that release")
	}
	batch := db.pebble.NewBatch()
	defer batch.Close()
	var key, value []byte
	for {
		if key, err = readPart(r, key); err == nil {
			value, err = readPart(r, value)
		}
		switch {
		case err != nil:
			return cutShort(err)
		case len(key) == 0 && len(value) > 0:
			return errors.New(string(value))
		case len(key) == 0:
			return db.commit(batch)
		case batch.Len() > commitSize:
			if err := db.commit(batch); err != nil {
				return err
			}
			batch.Reset()
		}
		if err := batch.Set(key, value, nil); err != nil {
			return err
		}
	}
}

// readPart reads a key or a value into buf.
func readPart(r *bufio.Reader, buf []byte) ([]byte, error) {
	n, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	buf = slices.Grow(buf[:0], int(n))[:n]
	_, err = io.ReadFull(r, buf)
	return buf, err
}

func cutShort(err error) error {
	return fmt.Errorf("the database was closed before the backup was whole: %w", err)
}
