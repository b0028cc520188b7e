// Package rowkey gives every row of a table a key whose bytes sort in the
// order in which Cassandra returns rows:
//
//	partition: token, sign flipped (8 bytes) | serialised partition key, escaped
//	suffix:    0x00 for the static row, or 0x01 | each clustering value
//
// Clustering values are in their types' order-preserving form, inverted for
// DESC. Every part is prefix-free, so whatever a WHERE clause selects is a set
// of byte ranges. These keys are stored on disk, so the format is lasting.
package rowkey

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// The first byte of a suffix.
const (
	StaticMark byte = iota
	RowMark
	EndMark // above every suffix
)

const tokenSize = 8

// ErrMalformed reports bytes that are not a key of the table.
var ErrMalformed = errors.New("malformed row key")

// Range is the keys, or suffixes, from Lo up to but not including Hi.
type Range struct{ Lo, Hi []byte }

// Ranges of suffixes, and of whole keys.
var (
	AllRows        = Range{[]byte{RowMark}, []byte{EndMark}}
	WholePartition = Range{[]byte{StaticMark}, []byte{EndMark}}
	WholeTable     = Range{[]byte{}, bytes.Repeat([]byte{0xFF}, 2*tokenSize)}
)

// Contains reports whether key lies in r.
func (r Range) Contains(key []byte) bool {
	return bytes.Compare(r.Lo, key) <= 0 && bytes.Compare(key, r.Hi) < 0
}

// Empty reports whether no key lies in r.
func (r Range) Empty() bool { return bytes.Compare(r.Lo, r.Hi) >= 0 }

// Intersect returns the keys that lie in both ranges.
func (r Range) Intersect(o Range) Range {
	if bytes.Compare(o.Lo, r.Lo) > 0 {
		r.Lo = o.Lo
	}
	if bytes.Compare(o.Hi, r.Hi) < 0 {
		r.Hi = o.Hi
	}
	return r
}

// AppendToken appends the prefix of all keys with this token.
func AppendToken(dst []byte, token int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(token)^1<<63)
}

// AppendPartition appends the partition part for a serialised partition key.
func AppendPartition(dst, serialised []byte) []byte {
	return types.Blob.AppendKey(AppendToken(dst, types.Token(serialised)), serialised)
}

// AppendValue appends one clustering value.
func AppendValue(dst []byte, c *schema.Column, v []byte) []byte {
	start := len(dst)
	dst = c.Type.AppendKey(dst, v)
	if c.Descending {
		Invert(dst[start:])
	}
	return dst
}

// Invert reverses the order of a prefix-free key, in place.
func Invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// AppendSuffix appends the suffix of the row with these clustering values, or
// with fewer of them, the prefix of the suffixes of all such rows.
func AppendSuffix(dst []byte, t *schema.Table, clustering [][]byte) []byte {
	dst = append(dst, RowMark)
	for i, v := range clustering {
		dst = AppendValue(dst, t.Clustering[i], v)
	}
	return dst
}

// AppendSuccessor appends the least key above all that start with prefix.
func AppendSuccessor(dst, prefix []byte) []byte {
	n := len(prefix)
	for n > 0 && prefix[n-1] == 0xFF {
		n--
	}
	if n == 0 {
		return append(dst, WholeTable.Hi...)
	}
	return append(append(dst, prefix[:n-1]...), prefix[n-1]+1)
}

// KeepsClustering reports whether a suffix restores the table's clustering
// values exactly. Otherwise (1.0 and 1.00 have one key) rows must hold them.
func KeepsClustering(t *schema.Table) bool {
	for _, c := range t.Clustering {
		if !c.Type.KeyIsLossless() {
			return false
		}
	}
	return true
}

// Decoder restores the values in keys. They are good until the next call of
// the method that produced them.
type Decoder struct{ partition, clustering []byte }

// Partition sets the partition key columns of row, by position, and returns
// the length of the key's partition part.
func (d *Decoder) Partition(t *schema.Table, key []byte, row [][]byte) (int, error) {
	if len(key) < tokenSize {
		return 0, ErrMalformed
	}
	serialised, suffix, ok := types.Blob.DecodeKey(d.partition[:0], key[tokenSize:], 0)
	if !ok {
		return 0, ErrMalformed
	}
	d.partition = serialised
	if len(t.PartitionKey) == 1 {
		row[0] = serialised
		return len(key) - len(suffix), nil
	}
	// Each part of a composite key is [uint16 length][bytes][0].
	for i := range t.PartitionKey {
		if len(serialised) < 2 {
			return 0, ErrMalformed
		}
		end := 2 + int(binary.BigEndian.Uint16(serialised))
		if end >= len(serialised) {
			return 0, ErrMalformed
		}
		row[i], serialised = serialised[2:end], serialised[end+1:]
	}
	return len(key) - len(suffix), nil
}

// Clustering sets the clustering columns of row from a row's suffix, for a
// table that KeepsClustering.
func (d *Decoder) Clustering(t *schema.Table, suffix []byte, row [][]byte) error {
	if d.clustering == nil {
		d.clustering = make([]byte, 0, 64) // so that an empty value is not nil
	}
	buf, rest := d.clustering[:0], suffix[1:]
	for _, c := range t.Clustering {
		var flip byte
		if c.Descending {
			flip = 0xFF
		}
		var ok bool
		start := len(buf)
		if buf, rest, ok = c.Type.DecodeKey(buf, rest, flip); !ok {
			return ErrMalformed
		}
		row[c.Position] = buf[start:]
	}
	d.clustering = buf
	return nil
}
