package types

import (
	"bytes"
	"net/netip"
	"slices"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/diag"
)

// Validate returns an error unless Cassandra would accept v from a client.
// Null and Unset are valid for every type.
func (t *Type) Validate(v []byte) error {
	if v == nil || IsUnset(v) {
		return nil
	}
	if len(v) > maxNumberBytes && t.isUnbounded() {
		return t.errTooLong()
	}
	switch t.Kind {
	case KindBlob, KindVarint:
	case KindText:
		if !utf8.Valid(v) {
			return diag.Invalidf("String didn't validate: it is not UTF-8")
		}
	case KindASCII:
		if i := slices.IndexFunc(v, func(b byte) bool { return b >= utf8.RuneSelf }); i >= 0 {
			return diag.Invalidf("Invalid byte for ascii: %d", int8(v[i]))
		}
	case KindDecimal:
		if len(v) > 0 && len(v) < 4 {
			return diag.Invalidf("Expected 0 or at least 4 bytes (%d) for a decimal", len(v))
		}
	case KindInet:
		if len(v) != 0 && len(v) != 4 && len(v) != 16 {
			return diag.Invalidf("Expected 4 or 16 byte inetaddress; got %d bytes", len(v))
		}
	case KindDuration:
		_, err := readInterval(v)
		return err
	case KindList, KindSet, KindMap, KindTuple, KindUser, KindVector:
		return t.validateParts(v)
	default:
		return t.validateFixed(v)
	}
	return nil
}

var wrongWidth = map[Kind]string{
	KindBoolean:   "Expected 1 or 0 byte value (%d) for a boolean",
	KindTinyint:   "Expected 1 byte for a tinyint (%d)",
	KindSmallint:  "Expected 2 bytes for a smallint (%d)",
	KindInt:       "Expected 4 or 0 byte int (%d)",
	KindBigint:    "Expected 8 or 0 byte long (%d)",
	KindCounter:   "Expected 8 or 0 byte long (%d)",
	KindFloat:     "Expected 4 or 0 byte value for a float (%d)",
	KindDouble:    "Expected 8 or 0 byte value for a double (%d)",
	KindDate:      "Expected 4 byte long for date (%d)",
	KindTime:      "Expected 8 byte long for time (%d)",
	KindTimestamp: "Expected 8 or 0 byte long for date (%d)",
	KindUUID:      "UUID should be 16 or 0 bytes (%d)",
	KindTimeUUID:  "TimeUUID should be 16 or 0 bytes (%d)",
}

func (t *Type) validateFixed(v []byte) error {
	switch {
	case len(v) == 0 && t.packedWidth() > 0, len(v) == 0 && t.Kind == KindCounter:
		// Only the types that are older than CQL have an empty value.
	case len(v) != t.Width():
		return diag.Invalidf(wrongWidth[t.Kind], len(v))
	case t.Kind == KindTimeUUID && UUIDVersion(v) != 1:
		return diag.Invalidf("Invalid version for TimeUUID type: %d, where only version 1 holds a time", UUIDVersion(v))
	}
	return nil
}

func (t *Type) validateParts(v []byte) error {
	if len(v) == 0 && t.Kind == KindVector {
		return diag.Invalidf("Invalid empty vector value")
	}
	if t.Kind == KindVector && t.Elems[0].Kind == KindFloat && len(v) == 4*t.Dimension {
		return nil // an embedding has thousands of elements, and any four bytes are a float
	}
	c := t.cursor(v)
	for i := 0; ; i++ {
		part, ok := c.next()
		if !ok {
			return c.err()
		}
		if part == nil && t.IsCollection() {
			return diag.Invalidf("Null value read when not allowed: null is not supported inside collections")
		}
		if err := t.Part(i).Validate(part); err != nil {
			return err
		}
	}
}

// Canonical validates a bound value and returns it as Cassandra stores it: a
// collection is rebuilt, with sets and maps in order and free of duplicates.
// Tuples and user types are kept as sent, whatever they hold. The result is v
// itself when nothing changes.
func (t *Type) Canonical(v []byte) ([]byte, error) {
	if err := t.Validate(v); err != nil {
		return nil, err
	}
	if !t.IsCollection() || t.isCanonical(v) {
		return v, nil
	}
	return t.rebuild(v), nil
}

func (t *Type) isCanonical(v []byte) bool {
	if len(v) == 0 {
		return true
	}
	if !t.IsCollection() {
		return bytes.Equal(t.usualForm(v), v)
	}
	var previous []byte
	c := t.cursor(v)
	for i := 0; ; i++ {
		part, ok := c.next()
		if !ok {
			return true
		}
		if !t.Part(i).isCanonical(part) {
			return false
		}
		if t.Kind != KindList && i%len(t.Elems) == 0 {
			if t.Elems[0].Compare(previous, part) >= 0 {
				return false
			}
			previous = part
		}
	}
}

// usualForm returns a collection's element as Java writes it back, which is v
// itself unless a client has spelled it in an unusual way.
func (t *Type) usualForm(v []byte) []byte {
	switch {
	case t.Kind == KindBoolean && v[0] > 1:
		return Bool(true)
	case t.Kind == KindVarint:
		return trimVarint(v)
	case t.Kind == KindDecimal && len(trimVarint(v[4:])) < len(v[4:]):
		return slices.Concat(v[:4], trimVarint(v[4:]))
	case t.Kind == KindInet:
		if address, _ := netip.AddrFromSlice(v); address.Is4In6() {
			return v[12:]
		}
	}
	return v
}

// rebuild returns the canonical form of a valid value that lacks it.
func (t *Type) rebuild(v []byte) []byte {
	if !t.IsCollection() {
		return t.usualForm(v)
	}
	parts, _ := t.Split(nil, v)
	for i, part := range parts {
		if !t.Part(i).isCanonical(part) {
			parts[i] = t.Part(i).rebuild(part)
		}
	}
	return t.Join(make([]byte, 0, len(v)), t.Sort(parts))
}

// Sort returns the parts of a set or map in order. Of equal elements or keys
// the first is kept, with the last one's value. Other types' parts stay as
// they are.
func (t *Type) Sort(parts [][]byte) [][]byte {
	if t.Kind != KindSet && t.Kind != KindMap {
		return parts
	}
	key := t.Elems[0]
	entries := slices.Collect(slices.Chunk(parts, len(t.Elems)))
	slices.SortStableFunc(entries, func(a, b [][]byte) int { return key.Compare(a[0], b[0]) })
	sorted := make([][]byte, 0, len(parts))
	for i, entry := range entries {
		switch {
		case i == 0 || key.Compare(entries[i-1][0], entry[0]) != 0:
			sorted = append(sorted, entry...)
		case t.Kind == KindMap:
			sorted[len(sorted)-1] = entry[1]
		}
	}
	return sorted
}
