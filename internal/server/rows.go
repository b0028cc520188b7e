package server

import (
	"errors"
	"sync"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/server/protocol"
)

// errPutOff stops a read that will run again once earlier replies have left.
var errPutOff = errors.New("put off to bound the memory of a round")

const (
	blockSize = 64 << 10
	// freeRows is the bytes of rows that a round may hold beside its budget.
	freeRows = 4 * blockSize
	// roundRows is the bytes of rows after which a round's reads are put off.
	roundRows = 8 << 20
	// writeRows is the bytes of rows that a write may return whatever the budget.
	// One that took effect returns less, and must not then be refused.
	writeRows = 4 << 10
)

type block [blockSize]byte

var blocks = sync.Pool{New: func() any { return new(block) }}

// rowBuffer holds a round's encoded rows, one call's after another's. It grows by
// blocks, so a large page is never copied and leaves no garbage.
type rowBuffer struct {
	memory *share
	blocks []*block
	last   []byte // what is used of the last block
}

func (b *rowBuffer) len() int { return max(len(b.blocks)-1, 0)*blockSize + len(b.last) }

func (b *rowBuffer) write(p []byte) {
	for len(p) > 0 {
		if len(b.last) == cap(b.last) {
			next := blocks.Get().(*block)
			b.blocks, b.last = append(b.blocks, next), next[:0]
		}
		n := min(len(p), cap(b.last)-len(b.last))
		b.last, p = append(b.last, p[:n]...), p[n:]
	}
}

// cover reports whether the buffer may grow to the given size.
func (b *rowBuffer) cover(size int) bool {
	short := size - freeRows - int(b.memory.held.Load())
	return short <= 0 || b.memory.grow((short+blockSize-1)/blockSize*blockSize)
}

// pieces appends the stretches that hold size bytes from start on.
func (b *rowBuffer) pieces(dst [][]byte, start, size int) [][]byte {
	for size > 0 {
		piece := b.blocks[start/blockSize][start%blockSize:]
		piece = piece[:min(size, len(piece))]
		dst, start, size = append(dst, piece), start+len(piece), size-len(piece)
	}
	return dst
}

// reset voids all rows, and hands back their memory but for the first block.
func (b *rowBuffer) reset() {
	for i := 1; i < len(b.blocks); i++ {
		blocks.Put(b.blocks[i])
		b.blocks[i] = nil
	}
	if len(b.blocks) > 0 {
		b.blocks, b.last = b.blocks[:1], b.blocks[0][:0]
	}
	b.memory.release()
}

// rowSink encodes one call's rows into its round's buffer.
type rowSink struct {
	buffer      *rowBuffer
	start, size int
	count       int

	repeatable bool // the call only reads, so it can be put off
	yields     bool // it is put off sooner than let the round grow large
	needs      int  // the bytes that it was refused, once it has been put off
}

// Row implements backend.Sink.
func (s *rowSink) Row(values [][]byte) error {
	b, size := s.buffer, protocol.RowSize(values)
	if s.count == 0 {
		s.start = b.len()
	}
	if size <= cap(b.last)-len(b.last) {
		b.last = protocol.AppendRow(b.last, values)
	} else if err := s.spill(values, size); err != nil {
		return err
	}
	s.count++
	s.size += size
	return nil
}

// spill adds a row that the last block cannot hold.
func (s *rowSink) spill(values [][]byte, size int) error {
	b := s.buffer
	if err := s.makeRoom(size); err != nil {
		return err
	}
	var length [4]byte
	for _, v := range values {
		b.write(protocol.AppendLength(length[:0], v))
		b.write(v)
	}
	return nil
}

// makeRoom never waits, since the backend holds a snapshot meanwhile.
func (s *rowSink) makeRoom(size int) error {
	own, total, memory := s.size+size, s.buffer.len()+size, s.buffer.memory
	switch {
	case own > backend.MaxResult:
		return backend.ErrResultTooLarge()
	case s.yields && total > freeRows && (total > roundRows || memory.used.Load() > memory.size/2):
		return errPutOff
	case s.buffer.cover(total):
		return nil
	case s.repeatable:
		s.needs = own
		return errPutOff
	case own <= writeRows:
		return nil
	}
	return memory.exhausted()
}
