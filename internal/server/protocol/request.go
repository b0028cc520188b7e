package protocol

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Request is a message from a client.
type Request interface {
	Opcode() Opcode
	// Append appends the message's body.
	Append(dst []byte, v Version) []byte
}

// The options of STARTUP and SUPPORTED.
const (
	OptionCQLVersion       = "CQL_VERSION"
	OptionCompression      = "COMPRESSION"
	OptionProtocolVersions = "PROTOCOL_VERSIONS"
	// OptionDiagnostics is Partita's own, which other servers ignore. It asks
	// that errors keep their hint and span, so that a shell can draw a caret.
	OptionDiagnostics = "PARTITA_DIAGNOSTICS"
)

// The events for which a client may register.
const (
	SchemaChangeEvent   = "SCHEMA_CHANGE"
	StatusChangeEvent   = "STATUS_CHANGE"
	TopologyChangeEvent = "TOPOLOGY_CHANGE"
)

// Startup is the options with which a client opens a connection.
type Startup map[string]string

// Opcode implements Request.
func (Startup) Opcode() Opcode { return OpStartup }

// Append implements Request.
func (s Startup) Append(dst []byte, _ Version) []byte {
	dst = appendShort(dst, len(s))
	for _, key := range slices.Sorted(maps.Keys(s)) {
		dst = appendString(appendString(dst, key), s[key])
	}
	return dst
}

// Register is the events that a client wants.
type Register []string

// Opcode implements Request.
func (Register) Opcode() Opcode { return OpRegister }

// Append implements Request.
func (r Register) Append(dst []byte, _ Version) []byte { return AppendStrings(dst, r) }

// Prepare asks for a statement's id and signature.
type Prepare struct {
	Text     []byte
	Keyspace string // version 5
}

// Opcode implements Request.
func (*Prepare) Opcode() Opcode { return OpPrepare }

// Append implements Request.
func (p *Prepare) Append(dst []byte, v Version) []byte {
	dst = appendLongBytes(dst, p.Text)
	switch {
	case v < V5:
		return dst
	case p.Keyspace == "":
		return appendInt(dst, 0)
	}
	return appendString(appendInt(dst, 1), p.Keyspace)
}

// Decode is the reverse of Append.
func (p *Prepare) Decode(d *Decoder) {
	*p = Prepare{Text: d.longBytes()}
	if d.version >= V5 && d.int()&1 != 0 {
		p.Keyspace = d.string()
	}
}

// Query runs a statement from its text.
type Query struct {
	Text []byte
	Params
}

// Opcode implements Request.
func (*Query) Opcode() Opcode { return OpQuery }

// Append implements Request.
func (q *Query) Append(dst []byte, v Version) []byte {
	return q.append(appendLongBytes(dst, q.Text), v)
}

// Decode is the reverse of Append. It reuses the room in q.
func (q *Query) Decode(d *Decoder) {
	q.Text = d.longBytes()
	q.decode(d)
}

// Execute runs a prepared statement.
type Execute struct {
	ID       []byte
	ResultID []byte // version 5: names the columns that the client expects
	Params
}

// Opcode implements Request.
func (*Execute) Opcode() Opcode { return OpExecute }

// Append implements Request.
func (e *Execute) Append(dst []byte, v Version) []byte {
	dst = appendShortBytes(dst, e.ID)
	if v >= V5 {
		dst = appendShortBytes(dst, e.ResultID)
	}
	return e.append(dst, v)
}

// Decode is the reverse of Append. It reuses the room in e.
func (e *Execute) Decode(d *Decoder) {
	e.ID, e.ResultID = d.shortBytes(), nil
	if d.version >= V5 {
		e.ResultID = d.shortBytes()
	}
	e.decode(d)
}

// Batch runs several writes as one. Its Params have no values and no paging.
type Batch struct {
	Kind    syntax.BatchKind
	Entries []BatchEntry
	Params
}

// BatchEntry is a statement of a batch, given by its ID or else its Text.
type BatchEntry struct {
	ID, Text []byte
	Values   [][]byte
}

// Opcode implements Request.
func (*Batch) Opcode() Opcode { return OpBatch }

// Append implements Request.
func (b *Batch) Append(dst []byte, v Version) []byte {
	dst = appendShort(append(dst, byte(b.Kind)), len(b.Entries))
	for _, entry := range b.Entries {
		if entry.ID != nil {
			dst = appendShortBytes(append(dst, 1), entry.ID)
		} else {
			dst = appendLongBytes(append(dst, 0), entry.Text)
		}
		dst = appendValues(dst, entry.Values, nil)
	}
	return b.append(dst, v)
}

// Decode is the reverse of Append. It reuses the room in b.
func (b *Batch) Decode(d *Decoder) {
	if b.Kind = syntax.BatchKind(d.byte()); b.Kind > syntax.CounterBatch {
		d.fail("Invalid BATCH message type %d", b.Kind)
	}
	n := d.count(d.short(), 5)
	b.Entries = slices.Grow(b.Entries[:0], n)[:n]
	for i := range b.Entries {
		entry := &b.Entries[i]
		switch kind := d.byte(); kind {
		case 0:
			entry.ID, entry.Text = nil, d.longBytes()
		case 1:
			entry.ID, entry.Text = d.shortBytes(), nil
		default:
			d.fail("Invalid query kind in BATCH messages. Must be 0 or 1 but got %d", kind)
		}
		entry.Values = d.values(entry.Values[:0], nil)
	}
	b.decode(d)
}

// Params say how to run a statement. All but Consistency are left out of the
// message while they are zero.
type Params struct {
	Values [][]byte // nil is null, and types.Unset is unset
	Names  []string // beside Values, to bind by name and not by position

	Consistency       backend.Consistency
	SerialConsistency backend.Consistency
	SkipMetadata      bool
	PageSize          int
	PagingState       []byte
	Timestamp         backend.Optional
	Keyspace          string           // version 5
	NowSeconds        backend.Optional // version 5
}

const (
	hasValues = 1 << iota
	skipsMetadata
	hasPageSize
	hasPagingState
	hasSerialConsistency
	hasTimestamp
	hasNames
	hasKeyspace
	hasNowSeconds
)

func flagIf[T int | Flags](on bool, flag T) T {
	if on {
		return flag
	}
	return 0
}

func (p *Params) flags(v Version) int {
	return flagIf(len(p.Values) > 0, hasValues) |
		flagIf(p.SkipMetadata, skipsMetadata) |
		flagIf(p.PageSize != 0, hasPageSize) |
		flagIf(p.PagingState != nil, hasPagingState) |
		flagIf(p.SerialConsistency != backend.Any, hasSerialConsistency) |
		flagIf(p.Timestamp.Set, hasTimestamp) |
		flagIf(len(p.Names) > 0, hasNames) |
		flagIf(p.Keyspace != "" && v >= V5, hasKeyspace) |
		flagIf(p.NowSeconds.Set && v >= V5, hasNowSeconds)
}

func (p *Params) append(dst []byte, v Version) []byte {
	dst = appendShort(dst, int(p.Consistency))
	flags := p.flags(v)
	if v >= V5 {
		dst = appendInt(dst, flags)
	} else {
		dst = append(dst, byte(flags))
	}
	if flags&hasValues != 0 {
		dst = appendValues(dst, p.Values, p.Names)
	}
	if flags&hasPageSize != 0 {
		dst = appendInt(dst, p.PageSize)
	}
	if flags&hasPagingState != 0 {
		dst = appendBytes(dst, p.PagingState)
	}
	if flags&hasSerialConsistency != 0 {
		dst = appendShort(dst, int(p.SerialConsistency))
	}
	if flags&hasTimestamp != 0 {
		dst = binary.BigEndian.AppendUint64(dst, uint64(p.Timestamp.Value))
	}
	if flags&hasKeyspace != 0 {
		dst = appendString(dst, p.Keyspace)
	}
	if flags&hasNowSeconds != 0 {
		dst = appendInt(dst, int(p.NowSeconds.Value))
	}
	return dst
}

func (p *Params) decode(d *Decoder) {
	lastKeyspace := p.Keyspace
	*p = Params{Values: p.Values[:0], Names: p.Names[:0], Consistency: d.consistency()}
	var flags int
	if d.version >= V5 {
		flags = d.int()
	} else {
		flags = int(d.byte())
	}
	p.SkipMetadata = flags&skipsMetadata != 0
	switch flags & (hasValues | hasNames) {
	case hasValues:
		p.Values = d.values(p.Values, nil)
	case hasValues | hasNames:
		p.Values = d.values(p.Values, &p.Names)
	}
	if flags&hasPageSize != 0 {
		if p.PageSize = d.int(); p.PageSize == 0 {
			d.fail("The page size cannot be 0")
		}
	}
	if flags&hasPagingState != 0 {
		p.PagingState = d.bytes()
	}
	if flags&hasSerialConsistency != 0 {
		p.SerialConsistency = d.consistency()
	}
	if flags&hasTimestamp != 0 {
		if p.Timestamp = backend.Some(d.long()); p.Timestamp.Value == math.MinInt64 {
			d.fail("Out of bound timestamp, must be in [%d, %d]", int64(math.MinInt64+1), int64(math.MaxInt64))
		}
	}
	if flags&hasKeyspace != 0 {
		// A client names the same keyspace again and again; keep the one string.
		p.Keyspace = lastKeyspace
		if name := d.shortBytes(); string(name) != lastKeyspace {
			p.Keyspace = string(name)
		}
	}
	if flags&hasNowSeconds != 0 {
		p.NowSeconds = backend.Some(int64(uint32(d.int())))
	}
}

func (d *Decoder) consistency() backend.Consistency {
	level := backend.Consistency(d.short())
	if level > backend.LocalOne {
		d.fail("Unknown code %d for a consistency level", level)
	}
	return level
}
