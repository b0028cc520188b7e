package types

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"strconv"

	"github.com/partita-db/partita/internal/cql/syntax"
)

// AppendText appends a valid value for people to read. A native value comes as
// Cassandra's CAST to text gives it and Parse reads it, and any other as its
// literal. Null is "null".
func (t *Type) AppendText(dst, v []byte) []byte {
	switch {
	case v == nil:
		return append(dst, "null"...)
	case t.Kind == KindBlob:
		return hex.AppendEncode(append(dst, "0x"...), v)
	case len(v) == 0:
		return notNull(dst)
	}
	switch t.Kind {
	case KindText, KindASCII:
		return append(dst, v...)
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindVarint:
		return appendVarint(dst, v)
	case KindFloat, KindDouble:
		return appendFloat(dst, AsFloat(v), 8*len(v))
	case KindDecimal:
		return appendDecimal(dst, v)
	case KindBoolean:
		return strconv.AppendBool(dst, v[0] != 0)
	case KindUUID, KindTimeUUID:
		return appendUUID(dst, v)
	case KindInet:
		return appendInet(dst, v)
	case KindDate:
		return appendDate(dst, v)
	case KindTime:
		return appendTime(dst, v)
	case KindTimestamp:
		return appendTimestamp(dst, v, 'T')
	case KindDuration:
		if d := AsInterval(v); d != (Interval{}) {
			return appendDuration(dst, d)
		}
		return append(dst, "0s"...)
	}
	return t.AppendLiteral(dst, v)
}

// appendInet writes all eight groups of an IPv6 address, as Java does.
func appendInet(dst, v []byte) []byte {
	if address, _ := netip.AddrFromSlice(v); !address.Unmap().Is6() {
		return address.Unmap().AppendTo(dst)
	}
	for i := 0; i < len(v); i += 2 {
		if i > 0 {
			dst = append(dst, ':')
		}
		dst = strconv.AppendUint(dst, uint64(binary.BigEndian.Uint16(v[i:])), 16)
	}
	return dst
}

// Only timestamps in the years 1 to 9999 have a text that Cassandra reads back.
const (
	firstTimestamp = -62135596800000
	lastTimestamp  = 253402300799999
)

// AppendLiteral appends CQL that evaluates to a valid value.
func (t *Type) AppendLiteral(dst, v []byte) []byte {
	switch {
	case v == nil, t.Kind == KindBlob:
		return t.AppendText(dst, v)
	case t.Kind == KindText, t.Kind == KindASCII:
		return append(dst, syntax.QuoteString(string(v))...)
	case len(v) == 0 && t.IsNative():
		return append(append(append(dst, "blob_as_"...), t.Kind.String()...), "(0x)"...)
	}
	switch t.Kind {
	case KindTimestamp:
		if millis := AsInt(v); millis < firstTimestamp || millis > lastTimestamp {
			return strconv.AppendInt(dst, millis, 10)
		}
		fallthrough
	case KindInet, KindDate, KindTime:
		return append(t.AppendText(append(dst, '\''), v), '\'')
	case KindList, KindVector:
		return t.appendParts(dst, v, "[]", (*Type).appendLiteralPart)
	case KindSet, KindMap, KindUser:
		return t.appendParts(dst, v, "{}", (*Type).appendLiteralPart)
	case KindTuple:
		return t.appendParts(dst, v, "()", (*Type).appendLiteralPart)
	}
	return t.AppendText(dst, v)
}

func (t *Type) appendLiteralPart(dst []byte, i int, part []byte) []byte {
	if t.Kind == KindUser {
		dst = append(append(dst, syntax.QuoteName(t.Fields[i])...), ": "...)
	}
	return t.Part(i).AppendLiteral(dst, part)
}

// appendParts writes the parts between brackets, with null for missing fields.
func (t *Type) appendParts(dst, v []byte, brackets string, write func(t *Type, dst []byte, i int, part []byte) []byte) []byte {
	dst = append(dst, brackets[0])
	c := t.cursor(v)
	for i := 0; ; i++ {
		part, ok := c.next()
		switch {
		case !ok && (!t.hasFields() || i == len(t.Elems)):
			return append(dst, brackets[1])
		case t.Kind == KindMap && i%2 == 1:
			dst = append(dst, ": "...)
		case i > 0:
			dst = append(dst, ", "...)
		}
		dst = write(t, dst, i, part)
	}
}
