package types

import (
	"bytes"
	"cmp"
)

// Compare orders two valid values as Cassandra does. Null is lowest, and the
// empty value next.
func (t *Type) Compare(a, b []byte) int {
	if len(a) == 0 || len(b) == 0 {
		return cmp.Compare(keyHead(a), keyHead(b))
	}
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindTimestamp:
		return cmp.Compare(AsInt(a), AsInt(b))
	case KindFloat, KindDouble:
		return cmp.Compare(floatRank(a), floatRank(b))
	case KindBoolean:
		return cmp.Compare(min(a[0], 1), min(b[0], 1))
	case KindUUID, KindTimeUUID:
		aHigh, aLow := t.uuidRank(a)
		bHigh, bLow := t.uuidRank(b)
		return cmp.Or(cmp.Compare(aHigh, bHigh), cmp.Compare(aLow, bLow))
	case KindVarint:
		var x, y [32]byte
		return bytes.Compare(appendVarintKey(x[:0], a), appendVarintKey(y[:0], b))
	case KindDecimal:
		if len(a) > 4 && len(b) > 4 && AsInt(a[:4]) == AsInt(b[:4]) { // one scale needs no digits
			return Varint.Compare(a[4:], b[4:])
		}
		var x, y [32]byte
		return bytes.Compare(appendDecimalKey(x[:0], a), appendDecimalKey(y[:0], b))
	case KindList, KindSet, KindMap, KindTuple, KindUser, KindVector:
		return t.compareParts(a, b)
	}
	return bytes.Compare(a, b)
}

// compareParts reads a missing part as null, which puts a collection before
// any that extends it, and makes a short tuple equal to one padded with nulls.
func (t *Type) compareParts(a, b []byte) int {
	left, right := t.cursor(a), t.cursor(b)
	for i := 0; ; i++ {
		x, moreLeft := left.next()
		y, moreRight := right.next()
		if !moreLeft && !moreRight {
			return 0
		}
		if c := t.Part(i).Compare(x, y); c != 0 {
			return c
		}
	}
}
