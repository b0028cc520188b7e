package types

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// AppendPartitionKey appends Cassandra's serialised form of a partition key:
// a single value as it is, or several, each between its length and a zero.
func AppendPartitionKey(dst []byte, parts [][]byte) []byte {
	if len(parts) == 1 {
		return append(dst, parts[0]...)
	}
	for _, part := range parts {
		dst = append(append(binary.BigEndian.AppendUint16(dst, uint16(len(part))), part...), 0)
	}
	return dst
}

// Token returns the place of a serialised partition key on Cassandra's ring:
// the first half of its 128-bit Murmur3 hash. Unlike the published algorithm,
// Cassandra's takes the bytes after the last whole block as signed.
func Token(key []byte) int64 {
	if len(key) == 0 {
		return math.MinInt64
	}
	var h1, h2 uint64
	tail := key
	for ; len(tail) >= 16; tail = tail[16:] {
		h1 = (bits.RotateLeft64(h1^mixFirst(binary.LittleEndian.Uint64(tail)), 27)+h2)*5 + 0x52DCE729
		h2 = (bits.RotateLeft64(h2^mixSecond(binary.LittleEndian.Uint64(tail[8:])), 31)+h1)*5 + 0x38495AB5
	}
	var last [2]uint64
	for i, b := range tail {
		last[i/8&1] ^= uint64(int8(b)) << (i % 8 * 8)
	}
	h1 ^= mixFirst(last[0]) ^ uint64(len(key))
	h2 ^= mixSecond(last[1]) ^ uint64(len(key))
	h1 += h2
	h2 += h1
	if token := int64(avalanche(h1) + avalanche(h2)); token != math.MinInt64 {
		return token
	}
	return math.MaxInt64 // the least token belongs to no key
}

const (
	murmurC1 = 0x87C37B91114253D5
	murmurC2 = 0x4CF5AD432745937F
)

func mixFirst(k uint64) uint64  { return bits.RotateLeft64(k*murmurC1, 31) * murmurC2 }
func mixSecond(k uint64) uint64 { return bits.RotateLeft64(k*murmurC2, 33) * murmurC1 }

func avalanche(h uint64) uint64 {
	h = (h ^ h>>33) * 0xFF51AFD7ED558CCD
	h = (h ^ h>>33) * 0xC4CEB9FE1A85EC53
	return h ^ h>>33
}
