package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

// A compare-and-set that times out may or may not have been applied, and under
// contention many do. Sending it again settles that, since either way the base
// version is then gone; but a refusal does not say whether it was this write or
// another that replaced it. So whatever is versioned keeps a short history.

// history lists recent commits, oldest first. Each is the version that it
// replaced and a tag that only its writer has, in eight bytes each.
type history []byte

const (
	historyEntry = 16
	maxHistory   = 256 * historyEntry
	historyAge   = time.Minute
)

func tagOf(id []byte) uint64 { return uint64(types.Token(id)) }

// with returns the history after one more commit.
func (h history) with(base int64, id []byte, now time.Time) history {
	h = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(slices.Clip(h), uint64(base)), tagOf(id))
	// The version that an entry made is the one that the next replaced.
	for len(h) > maxHistory || len(h) > historyEntry && types.AsInt(h[historyEntry:][:8]) < now.Add(-historyAge).UnixMicro() {
		h = h[historyEntry:]
	}
	return h
}

var errForgotten = errors.New("its compare-and-set timed out, and the row has changed too often since to tell the outcome")

// verdict returns nil if the write with the given id replaced a version, and
// errLost if another did.
func (h history) verdict(base int64, id []byte) error {
	for entry := range slices.Chunk(h, historyEntry) {
		if !bytes.Equal(entry[:8], types.Int64(base)) {
			continue
		}
		if binary.BigEndian.Uint64(entry[8:]) == tagOf(id) {
			return nil
		}
		return errLost
	}
	return errForgotten
}

// versionValue returns a version as it is stored, where none is null.
func versionValue(version int64) []byte {
	if version == 0 {
		return nil
	}
	return types.Int64(version)
}

func versionOf(v []byte) int64 {
	if len(v) == 0 {
		return 0
	}
	return types.AsInt(v)
}

// answer is the reply to a conditional write.
type answer struct {
	applied bool
	current map[string][]byte // what refused it, by name, since databases differ in what they show
}

// compareAndSet sends conditional statements once.
func (t *txn) compareAndSet(statements ...backend.Bound) (answer, error) {
	found := &keeper{arena: &t.arena}
	r := t.addTogether(statements)
	r.Sink = found
	if err := t.flush(); err != nil {
		return answer{}, err
	}
	a := answer{applied: types.AsInt(found.rows[0][0]) != 0, current: map[string][]byte{}}
	for i, c := range r.Result.Columns {
		a.current[c.Name] = found.rows[0][i]
	}
	return a, nil
}

// maxDoubts is how often a compare-and-set is sent while its outcome is unknown.
const maxDoubts = 8

// insist sends conditional statements until they get an answer. It reports in
// doubted whether an earlier sending may have been applied.
func (t *txn) insist(statements ...backend.Bound) (a answer, doubted bool, err error) {
	for doubts := range maxDoubts {
		if a, err = t.compareAndSet(statements...); err == nil || !mayTakeEffect(err) {
			break
		}
		if doubted = true; t.ctx.Err() != nil {
			break
		}
		t.options.backOff(t.ctx, doubts+3)
	}
	return a, doubted, err
}

// swap commits by statements that are conditional on a base version. It returns
// nil, errLost, an unfinishedWrite, or another error if nothing was written.
func (t *txn) swap(e *entity, statements []backend.Bound, base int64, id []byte, reread func() (history, error)) error {
	a, doubted, err := t.insist(statements...)
	switch {
	case a.applied:
		return nil
	case !doubted && err == nil:
		return errLost
	case !doubted:
		return err
	case err == nil:
		var h history
		if h, err = reread(); err == nil {
			if err = h.verdict(base, id); errors.Is(err, errLost) {
				return err
			}
		}
	}
	return unfinishedWrite(e, err)
}

var blobs = types.ListOf(types.Blob)

// pack joins values, which may be null, into one.
func pack(values ...[]byte) []byte { return blobs.Join(nil, values) }

// unpack reverses pack. It reads only what pack wrote, and null as nothing.
func unpack(packed []byte) [][]byte {
	values, _ := blobs.Split(nil, packed)
	return values
}
