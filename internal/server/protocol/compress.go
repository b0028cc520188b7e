package protocol

import (
	"encoding/binary"
	"slices"

	"github.com/golang/snappy"
	"github.com/pierrec/lz4/v4"
)

// Compression is an algorithm as STARTUP names it, or empty for none.
type Compression string

// The algorithms. Version 5 has no Snappy.
const (
	LZ4    Compression = "lz4"
	Snappy Compression = "snappy"
)

const (
	// leastCompressed is the size below which compressing is not worth its time.
	leastCompressed = 256
	// maxRatio is the most bytes that one compressed byte can stand for. Checking
	// it keeps a false size from taking memory.
	maxRatio = 255
)

// Framing is how frames travel once the handshake is over. Its zero value is
// how they travel before.
type Framing struct {
	Segmented   bool
	Compression Compression
}

// CompressesBodies reports whether a frame must be whole to be compressed.
func (f Framing) CompressesBodies() bool { return f.Compression != "" && !f.Segmented }

// extend returns dst, and the n bytes of room after it.
func extend(dst []byte, n int) (grown, room []byte) {
	dst = slices.Grow(dst, n)
	return dst, dst[len(dst) : len(dst)+n]
}

func appendLZ4(dst, src []byte) []byte {
	dst, room := extend(dst, lz4.CompressBlockBound(len(src)))
	n, _ := lz4.CompressBlock(src, room, nil) // it fails only for want of room
	return dst[:len(dst)+n]
}

func appendUnLZ4(dst, src []byte, size int) ([]byte, error) {
	if size == 0 {
		return dst, nil
	}
	if size/maxRatio > len(src) {
		return dst, violation("Invalid LZ4 block: %d bytes cannot hold %d", len(src), size)
	}
	dst, room := extend(dst, size)
	if n, err := lz4.UncompressBlock(src, room); err != nil || n != size {
		return dst, violation("Invalid LZ4 block: it does not decompress to the %d bytes that it declares", size)
	}
	return dst[:len(dst)+size], nil
}

// compress appends the compressed form of a version 3 or 4 body.
func (c Compression) compress(dst, body []byte) []byte {
	if c == LZ4 {
		return appendLZ4(appendInt(dst, len(body)), body)
	}
	dst, room := extend(dst, snappy.MaxEncodedLen(len(body)))
	return dst[:len(dst)+len(snappy.Encode(room, body))]
}

// declaredSize returns the size that a compressed body claims for itself, given
// its first bytes.
func (c Compression) declaredSize(src []byte) int {
	switch {
	case c == LZ4 && len(src) >= 4:
		return int(binary.BigEndian.Uint32(src))
	case c == Snappy:
		size, _ := snappy.DecodedLen(src) // decompress says what is wrong
		return size
	}
	return 0
}

// decompress is the reverse of compress. The caller has checked declaredSize.
func (c Compression) decompress(dst, src []byte) ([]byte, error) {
	switch size := c.declaredSize(src); c {
	case LZ4:
		if len(src) < 4 {
			return dst, violation("Invalid LZ4 body: it does not begin with its length")
		}
		return appendUnLZ4(dst, src[4:], size)
	case Snappy:
		if size/maxRatio > len(src) {
			return dst, violation("Invalid Snappy body: %d bytes cannot hold %d", len(src), size)
		}
		dst, room := extend(dst, size)
		if _, err := snappy.Decode(room, src); err != nil {
			return dst, violation("Invalid Snappy body: %v", err)
		}
		return dst[:len(dst)+size], nil
	}
	return dst, violation("The frame is compressed, but STARTUP chose no COMPRESSION")
}
