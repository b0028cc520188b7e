package types

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// A key is a value rewritten so that bytes.Compare gives Compare's order. No
// key is a prefix of another, so keys can be joined into longer ones, and
// inverting every byte reverses the order.
//
// The first byte, never 0x00 or 0xFF, tells null, empty and other values
// apart. For numbers it also holds the sign and the length, so small numbers
// have short keys. Strings and containers finish with keyEnd.
const (
	keyEnd   = 0x00
	keyNull  = 0x01
	keyEmpty = 0x02
	keyValue = 0x03
	keyZero  = 0x80 // keyZero+n starts a number of n bytes, and its inverse a negative one

	keyEscape = 0x01 // in a string, 0x00 is 0x01 0x01 and 0x01 is 0x01 0x02
)

func keyHead(v []byte) byte {
	switch {
	case v == nil:
		return keyNull
	case len(v) == 0:
		return keyEmpty
	}
	return keyValue
}

// AppendKey appends the key of a valid value. Two keys are equal exactly when
// Compare returns 0. A key stays the same when a user type gains a field.
func (t *Type) AppendKey(dst, v []byte) []byte {
	if len(v) == 0 {
		return append(dst, keyHead(v))
	}
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindTimestamp:
		return appendIntKey(dst, AsInt(v))
	case KindDate, KindTime:
		return append(append(dst, keyValue), v...)
	case KindUUID, KindTimeUUID:
		high, low := t.uuidRank(v)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(dst, keyValue), high), low)
	case KindBoolean:
		return append(dst, keyValue+min(v[0], 1))
	case KindFloat, KindDouble:
		return appendLow(append(dst, keyValue), floatRank(v)>>(64-8*len(v)), len(v))
	case KindVarint:
		return appendVarintKey(dst, v)
	case KindDecimal:
		return appendDecimalKey(dst, v)
	case KindList, KindSet, KindMap, KindTuple, KindUser, KindVector:
		return t.appendPartsKey(dst, v)
	}
	return appendStringKey(dst, v)
}

// appendLow appends the n low bytes of u.
func appendLow(dst []byte, u uint64, n int) []byte {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], u)
	return append(dst, b[8-n:]...)
}

func appendIntKey(dst []byte, i int64) []byte {
	sign := i >> 63
	n := (bits.Len64(uint64(i^sign)) + 7) / 8
	return appendLow(append(dst, byte(keyZero+n)^byte(sign)), uint64(i), n)
}

func appendStringKey(dst, v []byte) []byte {
	dst = append(dst, keyValue)
	start := 0
	for i, b := range v {
		if b <= keyEscape {
			dst = append(append(dst, v[start:i]...), keyEscape, b+1)
			start = i + 1
		}
	}
	return append(append(dst, v[start:]...), keyEnd)
}

func (t *Type) appendPartsKey(dst, v []byte) []byte {
	dst = append(dst, keyValue)
	end := len(dst) // nulls after the last value do not count
	c := t.cursor(v)
	for i := 0; ; i++ {
		part, ok := c.next()
		if !ok {
			return append(dst[:end], keyEnd)
		}
		if dst = t.Part(i).AppendKey(dst, part); part != nil {
			end = len(dst)
		}
	}
}

func appendVarintKey(dst, v []byte) []byte {
	if v = trimVarint(v); len(v) <= 8 {
		return appendIntKey(dst, AsInt(v))
	}
	sign := int8(v[0]) >> 7
	dst = append(dst, (keyZero+9)^byte(sign))
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(v))^uint32(sign)), v...)
}

// appendDecimalKey writes the sign, the position of the point, and the digits
// in pairs. The number is never scaled, so a huge exponent costs nothing.
func appendDecimalKey(dst, v []byte) []byte {
	var buffer [20]byte
	digits, negative := bytes.CutPrefix(appendVarint(buffer[:0], v[4:]), []byte("-"))
	point := int64(len(digits)) - AsInt(v[:4])
	if digits = bytes.TrimRight(digits, "0"); len(digits) == 0 {
		return append(dst, keyZero)
	}
	start := len(dst)
	dst = appendIntKey(append(dst, keyZero+1), point)
	for i := 0; i < len(digits); i += 2 {
		pair := 1 + 10*(digits[i]-'0')
		if i+1 < len(digits) {
			pair += digits[i+1] - '0'
		}
		dst = append(dst, pair)
	}
	if dst = append(dst, keyEnd); negative {
		flipBytes(dst[start:], 0xFF)
	}
	return dst
}

func flipBytes(b []byte, flip byte) {
	if flip != 0 {
		for i := range b {
			b[i] ^= flip
		}
	}
}

// floatRank returns a number, aligned left, that orders floats as Java does:
// -0 is below 0, and every NaN is one value above infinity.
func floatRank(v []byte) uint64 {
	if math.IsNaN(AsFloat(v)) {
		return math.MaxUint64
	}
	i := AsInt(v) << (64 - 8*len(v))
	return uint64(i ^ (i>>63 | math.MinInt64))
}

// signedBytes turns an order of unsigned bytes into one of signed bytes.
const signedBytes = 0x8080808080808080

// uuidRank returns two numbers that order UUIDs: by version, then by time for
// version 1, then by the other bytes, which a timeuuid takes as signed.
func (t *Type) uuidRank(v []byte) (high, low uint64) {
	high, low = binary.BigEndian.Uint64(v), binary.BigEndian.Uint64(v[8:])
	if t.Lexical {
		return high ^ 1<<63, low ^ 1<<63
	}
	if t.Kind == KindTimeUUID {
		low ^= signedBytes
	}
	if version := UUIDVersion(v); version != 1 {
		return uint64(version)<<60 | high>>16<<12 | high&0xFFF, low
	}
	return 1<<60 | uuidTicks(high), low
}

// KeyIsLossless reports whether DecodeKey restores every value byte for byte.
// It cannot where values that differ compare as equal, such as 1.0 and 1.00.
func (t *Type) KeyIsLossless() bool {
	switch t.Kind {
	case KindBoolean, KindFloat, KindDouble, KindVarint, KindDecimal:
		return false
	}
	return t.IsNative()
}

// DecodeKey appends to dst the value whose key starts key, and returns what
// follows it. Each byte of key is first XORed with flip, which is 0 or 0xFF.
// It fails for a null, a damaged key, or a type whose keys are not lossless.
func (t *Type) DecodeKey(dst, key []byte, flip byte) (out, rest []byte, ok bool) {
	if len(key) == 0 {
		return dst, key, false
	}
	head, body := key[0]^flip, key[1:]
	if head <= keyEmpty {
		return notNull(dst), body, head == keyEmpty
	}
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindTimestamp:
		return decodeIntKey(dst, head, body, flip, t.Width())
	case KindASCII, KindText, KindBlob, KindInet, KindDuration:
		return decodeStringKey(dst, body, flip)
	case KindDate, KindTime, KindUUID, KindTimeUUID:
		width := t.Width()
		if len(body) < width {
			break
		}
		dst = append(dst, body[:width]...)
		v := dst[len(dst)-width:]
		if flipBytes(v, flip); width == 16 {
			t.restoreUUID(v)
		}
		return dst, body[width:], true
	}
	return dst, key, false
}

func decodeIntKey(dst []byte, head byte, body []byte, flip byte, width int) (out, rest []byte, ok bool) {
	sign := ^(int8(head) >> 7)
	n := int(head^byte(sign)) - keyZero
	if n > width || n > len(body) {
		return dst, body, false
	}
	u := uint64(sign)
	for _, b := range body[:n] {
		u = u<<8 | uint64(b^flip)
	}
	return appendLow(dst, u, width), body[n:], true
}

func decodeStringKey(dst, body []byte, flip byte) (out, rest []byte, ok bool) {
	end := bytes.IndexByte(body, keyEnd^flip)
	if end < 0 {
		return dst, body, false
	}
	start := len(dst)
	for text := body[:end]; ; {
		i := bytes.IndexByte(text, keyEscape^flip)
		if i < 0 {
			dst = append(dst, text...)
			break
		}
		if i+1 == len(text) {
			return dst[:start], body, false
		}
		dst = append(append(dst, text[:i]...), ((text[i+1]^flip)-1)^flip)
		text = text[i+2:]
	}
	flipBytes(dst[start:], flip)
	return dst, body[end+1:], true
}

// restoreUUID undoes uuidRank in place.
func (t *Type) restoreUUID(v []byte) {
	if t.Lexical {
		v[0], v[8] = v[0]^0x80, v[8]^0x80
		return
	}
	high := binary.BigEndian.Uint64(v)
	if version := high >> 60; version == 1 {
		high = timeUUIDHigh(high)
	} else {
		high = high>>12<<16 | version<<12 | high&0xFFF
	}
	binary.BigEndian.PutUint64(v, high)
	if t.Kind == KindTimeUUID {
		flipBytes(v[8:], 0x80)
	}
}
