package protocol

import (
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// The kinds of RESULT.
const (
	kindVoid = iota + 1
	kindRows
	kindKeyspaceSet
	kindPrepared
	kindSchemaChanged
)

// The flags of a result's metadata.
const (
	oneTable = 1 << iota
	morePages
	noMetadata
	metadataChanged
)

// Result is the RESULT of running a statement or a batch. Its Warnings belong
// to the frame, and are neither appended nor decoded here.
type Result struct {
	backend.Result
	// NoMetadata leaves the description of the columns out. A decoded result
	// then has no Columns, and only Width.
	NoMetadata bool
	Width      int
	// NewResultID tells a version 5 client that the columns have changed since
	// it prepared the statement.
	NewResultID []byte
	RowCount    int
	RowData     []byte // as AppendRow writes it
}

// AppendRow appends one row of a result.
func AppendRow(dst []byte, values [][]byte) []byte {
	for _, v := range values {
		dst = appendBytes(dst, v)
	}
	return dst
}

// RowSize returns the number of bytes that AppendRow appends.
func RowSize(values [][]byte) int {
	size := 4 * len(values)
	for _, v := range values {
		size += len(v)
	}
	return size
}

// AppendLength appends what AppendRow puts before a value.
func AppendLength(dst, value []byte) []byte {
	if value == nil {
		return appendInt(dst, nullLength)
	}
	return appendInt(dst, len(value))
}

// Append appends the message's body. RowData comes last, so a caller may leave
// it out and append the rows itself.
func (r *Result) Append(dst []byte, v Version) []byte {
	switch r.Kind {
	case backend.Rows:
		dst = r.appendMetadata(appendInt(dst, kindRows), v)
		return append(appendInt(dst, r.RowCount), r.RowData...)
	case backend.KeyspaceSet:
		return appendString(appendInt(dst, kindKeyspaceSet), r.Keyspace)
	case backend.SchemaChanged:
		return appendChange(appendInt(dst, kindSchemaChanged), r.Change)
	default:
		return appendInt(dst, kindVoid)
	}
}

func (r *Result) appendMetadata(dst []byte, v Version) []byte {
	flags := flagIf(len(r.PagingState) > 0, morePages) | flagIf(r.NewResultID != nil, metadataChanged)
	if r.NoMetadata {
		flags |= noMetadata
	} else {
		flags |= tableFlag(r.Columns)
	}
	dst = appendInt(appendInt(dst, flags), len(r.Columns))
	if flags&morePages != 0 {
		dst = appendBytes(dst, r.PagingState)
	}
	if flags&metadataChanged != 0 {
		dst = appendShortBytes(dst, r.NewResultID)
	}
	if r.NoMetadata {
		return dst
	}
	return AppendColumns(dst, r.Columns, v)
}

// Decode is the reverse of Append.
func (r *Result) Decode(d *Decoder) {
	*r = Result{}
	switch kind := d.int(); kind {
	case kindVoid:
	case kindRows:
		r.Kind = backend.Rows
		r.decodeMetadata(d)
		r.RowCount = d.count(d.int(), max(4*r.Width, 1))
		r.RowData = d.rest
	case kindKeyspaceSet:
		r.Kind, r.Keyspace = backend.KeyspaceSet, d.string()
	case kindSchemaChanged:
		r.Kind, r.Change = backend.SchemaChanged, d.change()
	default:
		d.fail("Unexpected kind of result %d", kind)
	}
}

func (r *Result) decodeMetadata(d *Decoder) {
	flags := d.int()
	r.Width = d.int()
	if flags&morePages != 0 {
		r.PagingState = d.bytes()
	}
	if flags&metadataChanged != 0 {
		r.NewResultID = d.shortBytes()
	}
	if r.NoMetadata = flags&noMetadata != 0; !r.NoMetadata {
		r.Columns = d.columns(r.Width, flags)
	}
}

// Cells appends the values of every row of a decoded result to dst, row after
// row.
func (r *Result) Cells(dst [][]byte) ([][]byte, error) {
	d := Decoder{rest: r.RowData}
	for range r.RowCount * r.Width {
		dst = append(dst, d.bytes())
	}
	return dst, d.err
}

// Prepared is the RESULT of a PREPARE.
type Prepared struct {
	ID       []byte
	ResultID []byte // version 5
	backend.Signature
}

// Append appends the message's body.
func (p *Prepared) Append(dst []byte, v Version) []byte {
	dst = appendShortBytes(appendInt(dst, kindPrepared), p.ID)
	if v >= V5 {
		dst = appendShortBytes(dst, p.ResultID)
	}
	flags := tableFlag(p.Params)
	dst = appendInt(appendInt(dst, flags), len(p.Params))
	if v >= V4 {
		key := p.PartitionKey
		if flags&oneTable == 0 {
			key = nil
		}
		dst = appendInt(dst, len(key))
		for _, index := range key {
			dst = appendShort(dst, index)
		}
	}
	dst = AppendColumns(dst, p.Params, v)
	result := Result{Columns: p.Columns, NoMetadata: len(p.Columns) == 0}
	return result.appendMetadata(dst, v)
}

// Decode is the reverse of Append.
func (p *Prepared) Decode(d *Decoder) {
	if kind := d.int(); kind != kindPrepared {
		d.fail("Unexpected kind of result %d to a PREPARE", kind)
	}
	*p = Prepared{ID: d.shortBytes()}
	if d.version >= V5 {
		p.ResultID = d.shortBytes()
	}
	flags, n := d.int(), d.int()
	if d.version >= V4 {
		for range d.count(d.int(), 2) {
			p.PartitionKey = append(p.PartitionKey, d.short())
		}
	}
	p.Params = d.columns(n, flags)
	var result Result
	result.decodeMetadata(d)
	p.Columns = result.Columns
}

// tableFlag returns oneTable if there are columns and all are of one table.
func tableFlag(columns []schema.ColumnSpec) int {
	for i := 1; i < len(columns); i++ {
		if columns[i].Table != columns[0].Table || columns[i].Keyspace != columns[0].Keyspace {
			return 0
		}
	}
	return flagIf(len(columns) > 0, oneTable)
}

// AppendColumns appends the description of some columns or markers.
func AppendColumns(dst []byte, columns []schema.ColumnSpec, v Version) []byte {
	shared := tableFlag(columns) != 0
	for i, c := range columns {
		if i == 0 || !shared {
			dst = appendString(appendString(dst, c.Keyspace), c.Table)
		}
		dst = appendType(appendString(dst, c.Name), c.Type, v)
	}
	return dst
}

func (d *Decoder) columns(n, flags int) []schema.ColumnSpec {
	var columns []schema.ColumnSpec
	var c schema.ColumnSpec
	for i := range d.count(n, 4) {
		if i == 0 || flags&oneTable == 0 {
			c.Keyspace, c.Table = d.string(), d.string()
		}
		c.Name, c.Type = d.string(), d.typ(0)
		columns = append(columns, c)
	}
	return columns
}

var changeTargets = []string{syntax.KeyspaceObject: "KEYSPACE", syntax.TableObject: "TABLE", syntax.TypeObject: "TYPE"}

func appendChange(dst []byte, c schema.Change) []byte {
	dst = appendString(appendString(dst, string(c.Action)), changeTargets[c.Kind])
	dst = appendString(dst, c.Keyspace)
	if c.Kind == syntax.KeyspaceObject {
		return dst
	}
	return appendString(dst, c.Name)
}

// change reads a change of schema. That of a function or an aggregate, which
// only Cassandra has, comes out as one of its keyspace.
func (d *Decoder) change() schema.Change {
	c := schema.Change{Action: schema.Action(d.string())}
	target := slices.Index(changeTargets, d.string())
	c.Keyspace = d.string()
	if target > 0 {
		c.Kind, c.Name = syntax.ObjectKind(target), d.string()
	}
	return c
}

// AppendSchemaEvent appends the body of an EVENT.
func AppendSchemaEvent(dst []byte, c schema.Change) []byte {
	return appendChange(appendString(dst, SchemaChangeEvent), c)
}

// SchemaEvent is the reverse of AppendSchemaEvent.
func (d *Decoder) SchemaEvent() schema.Change {
	if kind := d.string(); kind != SchemaChangeEvent {
		d.fail("Unexpected event %s", kind)
	}
	return d.change()
}

// AppendSupported appends the body of SUPPORTED.
func AppendSupported(dst []byte, options map[string][]string) []byte {
	dst = appendShort(dst, len(options))
	for _, key := range slices.Sorted(maps.Keys(options)) {
		dst = AppendStrings(appendString(dst, key), options[key])
	}
	return dst
}
