package protocol

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/types"
)

const (
	nullLength  = -1
	unsetLength = -2
)

// Decoder reads the fields of a body in order. After the first failure it gives
// zero values, so a caller checks Err once, at the end.
type Decoder struct {
	rest    []byte
	version Version
	err     error
}

// NewDecoder returns a decoder at the start of the frame's body.
func NewDecoder(f *Frame) Decoder { return Decoder{rest: f.Body, version: f.Version, err: f.Err} }

// Err returns the first failure.
func (d *Decoder) Err() error { return d.err }

func (d *Decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = violation(format, args...)
	}
	d.rest = nil
}

var zeros [8]byte

// fixed takes up to eight bytes, which are zero past the end of the body.
func (d *Decoder) fixed(n int) []byte {
	if len(d.rest) < n {
		d.failShort()
		return zeros[:]
	}
	b := d.rest
	d.rest = b[n:]
	return b
}

func (d *Decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.failShort()
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *Decoder) failShort() { d.fail("Not enough bytes: the message ends in the middle of a field") }

func (d *Decoder) byte() byte  { return d.fixed(1)[0] }
func (d *Decoder) short() int  { return int(binary.BigEndian.Uint16(d.fixed(2))) }
func (d *Decoder) int() int    { return int(int32(binary.BigEndian.Uint32(d.fixed(4)))) }
func (d *Decoder) long() int64 { return int64(binary.BigEndian.Uint64(d.fixed(8))) }

// count checks a number of items against the bytes left, so that a false count
// cannot cost more than the message is long.
func (d *Decoder) count(n, leastSize int) int {
	if n < 0 || n > len(d.rest)/leastSize {
		d.failShort()
		return 0
	}
	return n
}

func (d *Decoder) shortBytes() []byte { return d.take(d.short()) }
func (d *Decoder) longBytes() []byte  { return d.take(d.int()) }
func (d *Decoder) string() string     { return string(d.shortBytes()) }

// bytes reads a field that may be null.
func (d *Decoder) bytes() []byte {
	n := d.int()
	if n < 0 {
		return nil
	}
	return d.take(n)
}

// values appends a list of bound values to dst, and their names to names if
// that is not nil.
func (d *Decoder) values(dst [][]byte, names *[]string) [][]byte {
	for range d.count(d.short(), 4) {
		if names != nil {
			*names = append(*names, d.string())
		}
		var v []byte
		switch n := d.int(); {
		case n >= 0:
			v = d.take(n)
		case n == nullLength || d.version < V4:
		case n == unsetLength:
			v = types.Unset
		default:
			d.fail("Invalid length %d of a bound value", n)
		}
		dst = append(dst, v)
	}
	return dst
}

// Strings reads a list of strings.
func (d *Decoder) Strings() []string {
	var list []string
	for range d.count(d.short(), 2) {
		list = append(list, d.string())
	}
	return list
}

// StringMap reads a map of strings.
func (d *Decoder) StringMap() map[string]string {
	m := map[string]string{}
	for range d.count(d.short(), 4) {
		key := d.string()
		m[key] = d.string()
	}
	return m
}

// SkipCustomPayload passes over the field that FlagCustomPayload announces.
func (d *Decoder) SkipCustomPayload() {
	for range d.count(d.short(), 6) {
		d.shortBytes()
		d.bytes()
	}
}

func appendShort(dst []byte, n int) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) }
func appendInt(dst []byte, n int) []byte   { return binary.BigEndian.AppendUint32(dst, uint32(n)) }

func appendShortBytes(dst, b []byte) []byte { return append(appendShort(dst, len(b)), b...) }
func appendLongBytes(dst, b []byte) []byte  { return append(appendInt(dst, len(b)), b...) }

// appendString cuts s between characters if it is too long for its field, as an
// error that quotes a large value may be.
func appendString(dst []byte, s string) []byte {
	if len(s) > math.MaxUint16 {
		end := math.MaxUint16
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end]
	}
	return append(appendShort(dst, len(s)), s...)
}

func appendBytes(dst, b []byte) []byte { return append(AppendLength(dst, b), b...) }

func appendValues(dst []byte, values [][]byte, names []string) []byte {
	dst = appendShort(dst, len(values))
	for i, v := range values {
		if len(names) > 0 {
			dst = appendString(dst, names[i])
		}
		if types.IsUnset(v) {
			dst = appendInt(dst, unsetLength)
		} else {
			dst = appendBytes(dst, v)
		}
	}
	return dst
}

// AppendStrings appends a list of strings.
func AppendStrings(dst []byte, list []string) []byte {
	dst = appendShort(dst, len(list))
	for _, s := range list {
		dst = appendString(dst, s)
	}
	return dst
}
