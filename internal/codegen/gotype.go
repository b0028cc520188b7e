package codegen

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

// goType is how generated code holds a CQL type.
type goType struct {
	name  string // in Go
	codec string // an expression
	label string // its part in the names of other types and codecs
	// hasNil is set if null is nil rather than a partita.Null.
	hasNil bool
	// keysMaps is set if values are equal in Go just when they are in CQL.
	keysMaps bool
}

var nativeTypes = map[types.Kind]goType{
	types.KindASCII:     {name: "string", codec: "codec.Text", label: "ASCII", keysMaps: true},
	types.KindBigint:    {name: "int64", codec: "codec.Bigint", label: "Bigint", keysMaps: true},
	types.KindBlob:      {name: "[]byte", codec: "codec.Blob", label: "Blob", hasNil: true},
	types.KindBoolean:   {name: "bool", codec: "codec.Boolean", label: "Boolean", keysMaps: true},
	types.KindCounter:   {name: "int64", codec: "codec.Counter", label: "Counter"},
	types.KindDate:      {name: "partita.Date", codec: "codec.Date", label: "Date", keysMaps: true},
	types.KindDecimal:   {name: "partita.Decimal", codec: "codec.Decimal", label: "Decimal"},
	types.KindDouble:    {name: "float64", codec: "codec.Double", label: "Double"},
	types.KindDuration:  {name: "partita.Duration", codec: "codec.Duration", label: "Duration"},
	types.KindFloat:     {name: "float32", codec: "codec.Float", label: "Float"},
	types.KindInet:      {name: "netip.Addr", codec: "codec.Inet", label: "Inet", keysMaps: true},
	types.KindInt:       {name: "int32", codec: "codec.Int", label: "Int", keysMaps: true},
	types.KindSmallint:  {name: "int16", codec: "codec.Smallint", label: "Smallint", keysMaps: true},
	types.KindText:      {name: "string", codec: "codec.Text", label: "Text", keysMaps: true},
	types.KindTime:      {name: "time.Duration", codec: "codec.Time", label: "Time", keysMaps: true},
	types.KindTimestamp: {name: "time.Time", codec: "codec.Timestamp", label: "Timestamp"},
	types.KindTimeUUID:  {name: "partita.UUID", codec: "codec.TimeUUID", label: "TimeUUID", keysMaps: true},
	types.KindTinyint:   {name: "int8", codec: "codec.Tinyint", label: "Tinyint", keysMaps: true},
	types.KindUUID:      {name: "partita.UUID", codec: "codec.UUID", label: "UUID", keysMaps: true},
	types.KindVarint:    {name: "*big.Int", codec: "codec.Varint", label: "Varint", hasNil: true},
}

// longestLabel keeps the names of deeply nested types readable.
const longestLabel = 40

// goType returns a type's Go form, and declares what that needs the first time.
func (g *generator) goType(t *types.Type) goType {
	if t.IsNative() {
		return nativeTypes[t.Kind]
	}
	key := t.Freeze().String()
	if known, ok := g.goTypes[key]; ok {
		return known
	}
	elems, label := make([]goType, len(t.Elems)), ""
	for i, elem := range t.Elems {
		elems[i] = g.goType(elem)
		label += elems[i].label
	}
	if len(label) > longestLabel {
		label = ""
	}
	if label += exported(t.Kind.String()); t.Kind == types.KindUser {
		label = exported(t.Name)
	}
	out := goType{name: "[]" + elems[0].name, label: label, hasNil: true}
	var value string
	switch {
	case t.Kind == types.KindList:
		value = "codec.List(" + elems[0].codec + ")"
	case t.Kind == types.KindSet:
		value = "codec.Set(" + elems[0].codec + ")"
	case t.Kind == types.KindVector:
		value = fmt.Sprintf("codec.Vector(%s, %d)", elems[0].codec, t.Dimension)
	case t.Kind == types.KindMap && elems[0].keysMaps:
		out.name = fmt.Sprintf("map[%s]%s", elems[0].name, elems[1].name)
		value = fmt.Sprintf("codec.Map(%s, %s)", elems[0].codec, elems[1].codec)
	case t.Kind == types.KindMap:
		out.name = fmt.Sprintf("[]partita.Entry[%s, %s]", elems[0].name, elems[1].name)
		value = fmt.Sprintf("codec.Entries(%s, %s)", elems[0].codec, elems[1].codec)
	default:
		out.name, out.hasNil = g.names.claim(label, label+"Value"), false
		value = g.declareFields(t, out.name, elems)
	}
	out.codec = g.names.claim(unexported(label) + "Codec")
	g.Codecs = append(g.Codecs, declaration{out.codec, value})
	g.goTypes[key] = out
	return out
}

// declareFields declares the struct of a user type or tuple, and returns its codec.
func (g *generator) declareFields(t *types.Type, name string, elems []goType) string {
	columns, codecs := make([]column, len(elems)), make([]string, len(elems))
	for i, elem := range elems {
		columns[i], codecs[i] = column{"v" + strconv.Itoa(i+1), t.Elems[i], nullable}, elem.codec
		if t.Kind == types.KindUser {
			columns[i].name = t.Fields[i]
		}
	}
	doc := "is the user type " + oneLine(t.Name) + "."
	if t.Kind == types.KindTuple {
		doc = "is a " + oneLine(strings.TrimSuffix(strings.TrimPrefix(t.String(), "frozen<"), ">")) + "."
	}
	s := g.newStruct(name, doc, columns)
	s.Scan, s.Bind = g.names.claim("scan"+name), g.names.claim("bind"+name)
	g.Structs = append(g.Structs, s)
	return fmt.Sprintf("codec.Struct(%s, %s, %s)", s.Bind, s.Scan, strings.Join(codecs, ", "))
}

// presence says what a Go value can express besides a CQL value.
type presence uint8

const (
	required presence = iota
	nullable
	optional // null, or left as it is
)

// column is a table's or a result's column, or a marker.
type column struct {
	name     string
	typ      *types.Type
	presence presence
}

func (c column) equal(other column) bool {
	return c.name == other.name && c.presence == other.presence && c.typ.SameValues(other.typ)
}

// field is a column in Go: a struct's field, a parameter or a result.
type field struct {
	Name, Tag string
	base      goType
	presence  presence
}

// Type returns the field's Go type.
func (f field) Type() string {
	switch {
	case f.presence == optional:
		return "partita.Change[" + f.base.name + "]"
	case f.presence == nullable && !f.base.hasNil:
		return "partita.Null[" + f.base.name + "]"
	}
	return f.base.name
}

// Encode returns the expression that encodes a value of the field.
func (f field) Encode(value string) string {
	method := [...]string{required: "Encode", nullable: "EncodeNull", optional: "EncodeChange"}[f.presence]
	if f.presence == nullable && f.base.hasNil {
		method = "EncodeNil"
	}
	return fmt.Sprintf("%s.%s(%s)", f.base.codec, method, value)
}

// Decode returns the expression that decodes the field from a position of row.
func (f field) Decode(position int) string {
	method := "Decode"
	if f.presence == nullable && !f.base.hasNil {
		method = "DecodeNull"
	}
	return fmt.Sprintf("%s.%s(row[%d])", f.base.codec, method, position)
}

// structure is a struct. Scan and Bind name its decoder and encoder, if it has them.
type structure struct {
	Name, Doc  string
	Fields     []field
	Scan, Bind string
}

// newStruct returns a struct whose doc comment is its name and then doc.
func (g *generator) newStruct(name, doc string, columns []column) *structure {
	s := &structure{Name: name, Doc: name + " " + doc}
	names, keys := scope{}, scope{}
	for _, c := range columns {
		f := field{Name: names.claim(exported(c.name)), base: g.goType(c.typ), presence: c.presence}
		key := keys.claim(cmp.Or(strings.Join(words(c.name), "_"), "x"))
		if c.presence == optional {
			key += ",omitzero"
		}
		f.Tag = "`json:\"" + key + "\"`"
		s.Fields = append(s.Fields, f)
	}
	return s
}
