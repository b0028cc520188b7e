package storage

import (
	"github.com/cockroachdb/pebble/v2"

	"github.com/partita-db/partita/internal/cql/rowkey"
)

// Cursor walks the rows of one space in a session's snapshot. The methods that
// move it return the key that it is on, borrowed until it moves again, or nil.
type Cursor struct {
	session  *Session
	iter     *pebble.Iterator
	space    *Space
	seek, hi []byte
	err      error
}

// Open points c at a space. A session has one position, so the cursor that was
// opened before may not be used again. Snapshot must have been called.
func (s *Session) Open(c *Cursor, space *Space) {
	c.session, c.iter, c.space, c.err = s, s.iter, space, nil
}

// Fork returns a cursor on the same snapshot that moves on its own. It must be
// closed.
func (c *Cursor) Fork(space *Space) (*Cursor, error) {
	iter, err := c.iter.Clone(pebble.CloneOptions{})
	return &Cursor{session: c.session, iter: iter, space: space}, err
}

// Close ends a forked cursor, and reports whether it failed.
func (c *Cursor) Close() error {
	c.Fail(c.iter.Close())
	return c.err
}

func (c *Cursor) key(key []byte) []byte {
	c.seek = c.space.key(c.seek[:0], rowKeys, key...)
	return c.seek
}

func (c *Cursor) moved(valid bool) []byte {
	if valid {
		return c.iter.Key()[prefixSize:]
	}
	c.Fail(c.iter.Error()) // the next seek would forget it
	return nil
}

// Bound confines the cursor to a range, until Find.
func (c *Cursor) Bound(keys rowkey.Range) {
	c.hi = c.space.key(c.hi[:0], rowKeys, keys.Hi...)
	c.iter.SetBounds(c.key(keys.Lo), c.hi)
	s, narrow := c.session, inOneGroup(keys.Lo, keys.Hi)
	if narrow {
		s.saw(groupOf(keys.Lo))
	} else {
		s.mustSettle = true
	}
	if c.iter != s.iter {
		return
	}
	if s.endWalk(); narrow {
		s.iter.ResetStats()
		s.walked = keyRange{append(s.walked.lo, c.seek...), append(s.walked.hi[:0], c.hi...)}
	}
}

// SeekGE moves to the first key at or above the given one.
func (c *Cursor) SeekGE(key []byte) []byte { return c.moved(c.iter.SeekGE(c.key(key))) }

// SeekLT moves to the last key below the given one.
func (c *Cursor) SeekLT(key []byte) []byte { return c.moved(c.iter.SeekLT(c.key(key))) }

// Next moves forward. It seeks past a row's covered versions, of which a hot row
// has thousands, where Pebble's own Next would step over each.
func (c *Cursor) Next() []byte { return c.moved(c.iter.NextPrefix()) }

// Prev moves back.
func (c *Cursor) Prev() []byte { return c.moved(c.iter.Prev()) }

// Find moves to exactly this key, skipping the files whose filters lack it.
func (c *Cursor) Find(key []byte) bool {
	c.session.saw(groupOf(key))
	c.iter.SetBounds(nil, nil)
	return c.moved(c.iter.SeekPrefixGE(c.key(key))) != nil
}

// Value returns what is under the cursor, borrowed until it moves.
func (c *Cursor) Value() ([]byte, error) { return c.iter.ValueAndErr() }

// Fail records an error for Err, unless there is one already.
func (c *Cursor) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Err returns the first failure to move.
func (c *Cursor) Err() error { return c.err }
