package protocol

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// A segment is a little-endian header, its CRC-24, a payload and its CRC-32.
// The header holds the payload's length in 17 bits; under LZ4, the length
// before compression in 17 more (zero if it was left as it was); and then one
// bit that says whether the payload is whole frames or part of a large one.
const (
	lengthBits = 17
	maxPayload = 1<<lengthBits - 1
	crc24Size  = 3
	crc32Size  = 4
)

var crc32Seed = crc32.ChecksumIEEE([]byte{0xFA, 0x2D, 0x55, 0xCA})

func payloadCRC(payload []byte) uint32 { return crc32.Update(crc32Seed, crc32.IEEETable, payload) }

func headerCRC(header []byte) uint64 {
	crc := uint64(0x875060)
	for _, b := range header {
		crc ^= uint64(b) << 16
		for range 8 {
			crc <<= 1
			crc ^= (crc >> 24) * 0x1974F0B
		}
	}
	return crc
}

func (c Compression) segmentHeaderSize() int {
	if c == LZ4 {
		return 5
	}
	return 3
}

func getLittle(b []byte) (n uint64) {
	for i, x := range b {
		n |= uint64(x) << (8 * i)
	}
	return n
}

func putLittle(b []byte, n uint64) {
	for i := range b {
		b[i] = byte(n >> (8 * i))
	}
}

// appendSegments packs whole frames into as few segments as will hold them.
func (c Compression) appendSegments(dst, frames []byte) []byte {
	for len(frames) > 0 {
		n := headerSize + bodyLength(frames)
		if n > maxPayload {
			dst = c.appendParts(dst, frames[:n])
		} else {
			for n < len(frames) && n+headerSize+bodyLength(frames[n:]) <= maxPayload {
				n += headerSize + bodyLength(frames[n:])
			}
			dst = c.appendSegment(dst, frames[:n], true)
		}
		frames = frames[n:]
	}
	return dst
}

// appendParts packs a stretch of a frame that no one segment can hold.
func (c Compression) appendParts(dst, stretch []byte) []byte {
	for part := range slices.Chunk(stretch, maxPayload) {
		dst = c.appendSegment(dst, part, false)
	}
	return dst
}

func (c Compression) appendSegment(dst, payload []byte, wholeFrames bool) []byte {
	start, size := len(dst), c.segmentHeaderSize()
	dst = append(dst, zeros[:size+crc24Size]...)
	body := len(dst)

	var header uint64
	if c == LZ4 && len(payload) >= leastCompressed {
		if dst = appendLZ4(dst, payload); len(dst)-body < len(payload) {
			header = uint64(len(payload)) << lengthBits
		}
	}
	if header == 0 {
		dst = append(dst[:body], payload...)
	}
	header |= uint64(len(dst) - body)
	if wholeFrames {
		header |= 1 << (size * 8 / lengthBits * lengthBits)
	}
	putLittle(dst[start:start+size], header)
	putLittle(dst[start+size:body], headerCRC(dst[start:start+size]))
	return binary.LittleEndian.AppendUint32(dst, payloadCRC(dst[body:]))
}

// unwrapSegment appends the payload of the segment at the start of src to dst,
// and returns the segment's size, which is zero until all of it is there.
func (c Compression) unwrapSegment(dst, src []byte) (out []byte, used int, err error) {
	size := c.segmentHeaderSize()
	body := size + crc24Size
	if len(src) < body {
		return dst, 0, nil
	}
	if headerCRC(src[:size]) != getLittle(src[size:body]) {
		return dst, 0, violation("CRC mismatch in a segment's header")
	}
	header := getLittle(src[:size])
	end := body + int(header&maxPayload)
	if len(src) < end+crc32Size {
		return dst, 0, nil
	}
	payload := src[body:end]
	if payloadCRC(payload) != binary.LittleEndian.Uint32(src[end:]) {
		return dst, 0, violation("CRC mismatch in a segment's payload")
	}
	if original := int(header >> lengthBits & maxPayload); c == LZ4 && original > 0 {
		dst, err = appendUnLZ4(dst, payload, original)
		return dst, end + crc32Size, err
	}
	return append(dst, payload...), end + crc32Size, nil
}
