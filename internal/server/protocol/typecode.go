package protocol

import "github.com/partita-db/partita/internal/cql/types"

// The ids of the types that are not native.
const (
	idCustom = 0x00
	idList   = 0x20
	idMap    = 0x21
	idSet    = 0x22
	idUser   = 0x30
	idTuple  = 0x31
)

// maxTypeDepth bounds the nesting of a type that is decoded.
const maxTypeDepth = 256

// native is a native type's id, and the first version that has the id. A type
// without one, as a vector is in every version, travels as the name of its class.
type native struct {
	typ   *types.Type
	id    int
	since Version
}

var natives = [...]native{
	types.KindASCII:     {types.ASCII, 0x01, V3},
	types.KindBigint:    {types.Bigint, 0x02, V3},
	types.KindBlob:      {types.Blob, 0x03, V3},
	types.KindBoolean:   {types.Boolean, 0x04, V3},
	types.KindCounter:   {types.Counter, 0x05, V3},
	types.KindDecimal:   {types.Decimal, 0x06, V3},
	types.KindDouble:    {types.Double, 0x07, V3},
	types.KindFloat:     {types.Float, 0x08, V3},
	types.KindInt:       {types.Int, 0x09, V3},
	types.KindTimestamp: {types.Timestamp, 0x0B, V3},
	types.KindUUID:      {types.UUID, 0x0C, V3},
	types.KindText:      {types.Text, 0x0D, V3},
	types.KindVarint:    {types.Varint, 0x0E, V3},
	types.KindTimeUUID:  {types.TimeUUID, 0x0F, V3},
	types.KindInet:      {types.Inet, 0x10, V3},
	types.KindDate:      {types.Date, 0x11, V4},
	types.KindTime:      {types.Time, 0x12, V4},
	types.KindSmallint:  {types.Smallint, 0x13, V4},
	types.KindTinyint:   {types.Tinyint, 0x14, V4},
	types.KindDuration:  {types.Duration, 0x15, V5},
}

func appendType(dst []byte, t *types.Type, v Version) []byte {
	switch t.Kind {
	case types.KindList:
		dst = appendShort(dst, idList)
	case types.KindSet:
		dst = appendShort(dst, idSet)
	case types.KindMap:
		dst = appendShort(dst, idMap)
	case types.KindTuple:
		dst = appendShort(appendShort(dst, idTuple), len(t.Elems))
	case types.KindUser:
		dst = appendString(appendString(appendShort(dst, idUser), t.Keyspace), t.Name)
		dst = appendShort(dst, len(t.Elems))
	default:
		if t.Kind == types.KindVector || t.Lexical || v < natives[t.Kind].since {
			return appendString(appendShort(dst, idCustom), t.Class())
		}
		return appendShort(dst, natives[t.Kind].id)
	}
	for i, elem := range t.Elems {
		if t.Kind == types.KindUser {
			dst = appendString(dst, t.Fields[i])
		}
		dst = appendType(dst, elem, v)
	}
	return dst
}

// typ reads a type. The protocol does not say whether one is frozen, so only
// those nested in another come out so.
func (d *Decoder) typ(depth int) *types.Type {
	if depth > maxTypeDepth {
		d.fail("A type is nested more than %d deep", maxTypeDepth)
		return types.Blob
	}
	t, elems := &types.Type{Frozen: depth > 0}, 1
	switch id := d.short(); id {
	case idCustom:
		t, _ = types.ParseClass(d.string())
		return t
	case idList:
		t.Kind = types.KindList
	case idSet:
		t.Kind = types.KindSet
	case idMap:
		t.Kind, elems = types.KindMap, 2
	case idTuple:
		t.Kind, t.Frozen, elems = types.KindTuple, false, d.short()
	case idUser:
		t.Kind, t.Keyspace, t.Name, elems = types.KindUser, d.string(), d.string(), d.short()
	default:
		return d.nativeType(id)
	}
	for range d.count(elems, 2) {
		if t.Kind == types.KindUser {
			t.Fields = append(t.Fields, d.string())
		}
		t.Elems = append(t.Elems, d.typ(depth+1))
	}
	return t
}

func (d *Decoder) nativeType(id int) *types.Type {
	for _, n := range natives {
		if n.id == id {
			return n.typ
		}
	}
	d.fail("Unknown type id %d", id)
	return types.Blob
}
