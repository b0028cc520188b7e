package storage

import (
	"bytes"
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

const (
	// hotVersions is how many versions of a row a read may merge before the row
	// is rewritten as one.
	hotVersions = 16
	// keptBuffer is the largest scratch buffer that is worth reusing.
	keptBuffer = 16 << 20
)

// merger gathers the versions of one row for Pebble. Their order is of no
// account, since each cell has its own timestamp.
type merger struct {
	hot        chan<- []byte
	key        []byte
	buf, spare []byte
	ends       []int // of each version in buf
}

var mergers = sync.Pool{New: func() any { return new(merger) }}

func newMerger(hot chan<- []byte) *pebble.Merger {
	return &pebble.Merger{
		Name: "partita.row",
		Merge: func(key, value []byte) (pebble.ValueMerger, error) {
			m := mergers.Get().(*merger)
			m.hot, m.key = hot, append(m.key[:0], key...)
			m.buf = append(m.buf[:0], value...)
			m.ends = append(m.ends[:0], len(value))
			return m, nil
		},
	}
}

func (m *merger) MergeNewer(value []byte) error { return m.MergeOlder(value) }

func (m *merger) MergeOlder(value []byte) error {
	m.buf = append(m.buf, value...)
	m.ends = append(m.ends, len(m.buf))
	return nil
}

// Finish merges the versions in pairs, so that many small changes to one large
// collection cost n log n.
func (m *merger) Finish(includesBase bool) ([]byte, io.Closer, error) {
	if len(m.ends) > hotVersions && includesBase && len(m.hot) < cap(m.hot) {
		select {
		case m.hot <- bytes.Clone(m.key):
		default:
		}
	}
	for len(m.ends) > 1 {
		out, start, n := m.spare[:0], 0, 0
		for i := 0; i < len(m.ends); i += 2 {
			middle, end := m.ends[i], m.ends[min(i+1, len(m.ends)-1)]
			var err error
			if out, err = Merge(out, m.buf[start:middle], m.buf[middle:end]); err != nil {
				return nil, nil, err
			}
			m.ends[n], start, n = len(out), end, n+1
		}
		m.buf, m.spare, m.ends = out, m.buf, m.ends[:n]
	}
	return m.buf, m, nil
}

func (m *merger) Close() error {
	if cap(m.buf)+cap(m.spare) <= keptBuffer {
		mergers.Put(m)
	}
	return nil
}

// collapseHotRows rewrites the rows that reads found to have many versions. It
// changes no answer, so a failure is left for a request to meet and report.
func (db *DB) collapseHotRows() {
	for {
		select {
		case <-db.open.Done():
			return
		case key := <-db.hot:
			_ = db.collapse(key)
		}
	}
}

func (db *DB) collapse(key []byte) error {
	db.writers.Lock()
	defer db.writers.Unlock()
	row, closer, err := db.pebble.Get(key)
	if err != nil {
		return err
	}
	defer closer.Close()
	return db.pebble.Set(key, row, pebble.NoSync)
}
