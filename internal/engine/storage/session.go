package storage

import (
	"cmp"

	"github.com/cockroachdb/pebble/v2"
)

// commitSize is the size at which shared writes are committed without waiting
// for more.
const commitSize = 1 << 20

// Session is one goroutine's way into the database. It is idle, or staging
// writes that read nothing (Share), or staging with every other writer held off
// (Exclude). Its buffers are meant to be reused.
type Session struct {
	db        *DB
	batch     *pebble.Batch // nil when idle
	plain     *pebble.Batch // kept for Share
	exclusive bool
	touched   groupSet // of what is staged

	owed       groupSet // see settle.go
	mustSettle bool

	iter      *pebble.Iterator // what cursors read: a snapshot, and what is staged
	iterSaw   uint32           // the number of staged changes that iter shows
	walked    keyRange         // the bounds of iter, if they lie within one group
	key, more []byte
}

// NewSession returns an idle session.
func (db *DB) NewSession() *Session { return &Session{db: db} }

// Share lets the session stage writes, in step with other such sessions. If it
// is exclusive it stays so.
func (s *Session) Share() error {
	if s.batch != nil && !s.exclusive && s.batch.Len() > commitSize {
		if err := s.Commit(); err != nil {
			return err
		}
	}
	if s.batch == nil {
		if s.plain == nil {
			s.plain = s.db.pebble.NewBatch()
		}
		s.db.writers.RLock()
		s.batch, s.mustSettle = s.plain, true
	}
	return nil
}

// Exclude commits what was staged, then holds off all other writers until
// Commit or Abort. Meanwhile the session reads its own writes.
func (s *Session) Exclude() error {
	if err := cmp.Or(s.Commit(), s.Refresh()); err != nil {
		return err
	}
	s.db.writers.Lock()
	s.batch, s.exclusive, s.mustSettle = s.db.pebble.NewIndexedBatch(), true, true
	return nil
}

// Exclusive reports whether the session holds off other writers.
func (s *Session) Exclusive() bool { return s.exclusive }

// Commit makes what was staged visible, as one, and leaves the session idle.
func (s *Session) Commit() error {
	if s.batch == nil {
		return nil
	}
	defer s.Abort()
	return s.Checkpoint()
}

// Checkpoint commits what was staged, but keeps the session's hold on writers.
func (s *Session) Checkpoint() error {
	if s.batch.Empty() {
		return nil
	}
	s.owe()
	if err := cmp.Or(s.Refresh(), s.db.commit(s.batch)); err != nil {
		return err
	}
	s.batch.Reset()
	return nil
}

// Abort drops what was staged, and leaves the session idle.
func (s *Session) Abort() {
	switch {
	case s.exclusive:
		_ = s.Refresh() // a failed read has been reported by its cursor
		_ = s.batch.Close()
		s.db.writers.Unlock()
	case s.batch != nil:
		s.batch.Reset()
		s.db.writers.RUnlock()
	}
	if s.batch != nil {
		s.batch, s.exclusive, s.touched = nil, false, groupSet{}
	}
}

// Refresh lets go of the session's snapshot, so that its next read sees all that
// has been committed. Cursors on the old one may not be used again.
func (s *Session) Refresh() error {
	if s.iter == nil {
		return nil
	}
	s.endWalk()
	iter := s.iter
	s.iter = nil
	return iter.Close()
}

func (s *Session) endWalk() {
	if len(s.walked.lo) > 0 {
		s.db.noteWalk(s.iter, s.walked)
		s.walked.lo = s.walked.lo[:0]
	}
}

// HasSnapshot reports whether the next read reuses an earlier one's snapshot.
func (s *Session) HasSnapshot() bool { return s.iter != nil }

// Snapshot fixes what cursors see: all that has been committed, unless the
// session has a snapshot already, and all that an exclusive session has staged.
func (s *Session) Snapshot() (err error) {
	switch {
	case s.iter == nil:
		s.iter, err = s.newIter(nil)
	case s.exclusive && s.iterSaw != s.batch.Count():
		s.iter.SetOptions(&pebble.IterOptions{})
	}
	if s.exclusive {
		s.iterSaw = s.batch.Count()
	}
	return err
}

func (s *Session) newIter(options *pebble.IterOptions) (*pebble.Iterator, error) {
	if s.exclusive {
		return s.batch.NewIter(options)
	}
	return s.db.pebble.NewIter(options)
}

// Put stages a version of a row, all written at one timestamp, unless a range
// tombstone covers it. partitionLen is the length of the key's partition part.
func (s *Session) Put(space *Space, key []byte, partitionLen int, timestamp int64, row []byte) error {
	if timestamp <= space.highest {
		if covered, err := s.covered(space, key[:partitionLen], key[partitionLen:], timestamp); covered || err != nil {
			return err
		}
	}
	if err := s.db.noteTimestamp(space, groupOf(key), timestamp); err != nil {
		return err
	}
	s.touched.add(groupOf(key))
	s.key = space.key(s.key[:0], rowKeys, key...)
	return s.batch.Merge(s.key, row, nil)
}

// MayHaveStaged reports false if no row that is staged shares key's partition.
func (s *Session) MayHaveStaged(key []byte) bool { return s.touched.has(groupOf(key)) }

// PutEntry stages an index's key, whose value is not a row.
func (s *Session) PutEntry(space *Space, key, value []byte) error {
	s.key = space.key(s.key[:0], rowKeys, key...)
	return s.batch.Set(s.key, value, nil)
}

// Delete stages the removal of a key, leaving no tombstone.
func (s *Session) Delete(space *Space, key []byte) error {
	s.touched.add(groupOf(key))
	s.key = space.key(s.key[:0], rowKeys, key...)
	return s.batch.Delete(s.key, nil)
}
