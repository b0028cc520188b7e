// Package protocol encodes and decodes Cassandra's native protocol, versions 3
// to 5, in both directions, so that the server and the client share one codec.
//
// A message travels in a frame: a nine-byte header and a body. In versions 3
// and 4 frames go straight onto the socket, and a body may be compressed. In
// version 5, once the handshake is over, the stream of frames is cut into
// checksummed segments, and it is those that may be compressed. Reader and
// Writer hide the difference.
//
// Decoding copies nothing but strings: byte slices point into the frame's body.
// Encoding appends to the caller's buffer.
package protocol

import (
	"encoding/binary"
	"fmt"

	"github.com/partita-db/partita/internal/cql/diag"
)

// Version is a version of the protocol.
type Version uint8

// The versions spoken here.
const (
	V3 Version = 3
	V4 Version = 4
	V5 Version = 5
)

// VersionNames lists the versions as SUPPORTED does.
var VersionNames = []string{"3/v3", "4/v4", "5/v5"}

// Opcode is the kind of a message.
type Opcode uint8

// The kinds of message.
const (
	OpError        Opcode = 0x00
	OpStartup      Opcode = 0x01
	OpReady        Opcode = 0x02
	OpAuthenticate Opcode = 0x03
	OpOptions      Opcode = 0x05
	OpSupported    Opcode = 0x06
	OpQuery        Opcode = 0x07
	OpResult       Opcode = 0x08
	OpPrepare      Opcode = 0x09
	OpExecute      Opcode = 0x0A
	OpRegister     Opcode = 0x0B
	OpEvent        Opcode = 0x0C
	OpBatch        Opcode = 0x0D
	OpAuthResponse Opcode = 0x0F
	OpAuthSuccess  Opcode = 0x10
)

var opcodeNames = map[Opcode]string{
	OpError: "ERROR", OpStartup: "STARTUP", OpReady: "READY", OpAuthenticate: "AUTHENTICATE",
	OpOptions: "OPTIONS", OpSupported: "SUPPORTED", OpQuery: "QUERY", OpResult: "RESULT",
	OpPrepare: "PREPARE", OpExecute: "EXECUTE", OpRegister: "REGISTER", OpEvent: "EVENT",
	OpBatch: "BATCH", OpAuthResponse: "AUTH_RESPONSE", OpAuthSuccess: "AUTH_SUCCESS",
}

func (o Opcode) String() string {
	if name, ok := opcodeNames[o]; ok {
		return name
	}
	return fmt.Sprintf("0x%02X", uint8(o))
}

// Flags are the flags of a frame's header.
type Flags uint8

// The flags. Each of the last three puts a field before the message.
const (
	flagCompressed Flags = 1 << iota
	FlagTracing
	FlagCustomPayload
	FlagWarnings
)

// EventStream is the stream of the frames that a server sends unasked.
const EventStream = -1

const (
	headerSize  = 9
	responseBit = 0x80
)

// Header is a frame without its body.
type Header struct {
	Version  Version
	Response bool
	Flags    Flags
	Stream   int16
	Opcode   Opcode
}

// Frame is a message whose body is no longer compressed.
type Frame struct {
	Header
	Body []byte
	// Err is set, and Body is not, when the frame was too large or would not
	// decompress. The frames after it can still be read.
	Err error
}

// Preamble is what a response's flags may put before its message.
type Preamble struct {
	TraceID  []byte // a UUID
	Warnings []string
}

// Flags returns the flags that announce p. Version 3 has no warnings.
func (p *Preamble) Flags(v Version) Flags {
	return flagIf(p.TraceID != nil, FlagTracing) | flagIf(len(p.Warnings) > 0 && v >= V4, FlagWarnings)
}

// Append appends the fields that the flags announce.
func (p *Preamble) Append(dst []byte, flags Flags) []byte {
	if flags&FlagTracing != 0 {
		dst = append(dst, p.TraceID...)
	}
	if flags&FlagWarnings != 0 {
		dst = AppendStrings(dst, p.Warnings)
	}
	return dst
}

// Decode is the reverse of Append. It passes over a custom payload.
func (p *Preamble) Decode(d *Decoder, flags Flags) {
	*p = Preamble{}
	if flags&FlagTracing != 0 {
		p.TraceID = d.take(16)
	}
	if flags&FlagWarnings != 0 {
		p.Warnings = d.Strings()
	}
	if flags&FlagCustomPayload != 0 {
		d.SkipCustomPayload()
	}
}

// appendHeader leaves the length at zero. Versions 1 and 2, whose stream id is
// one byte, are written only to tell their clients that they are too old.
func appendHeader(dst []byte, h Header) []byte {
	first := byte(h.Version)
	if h.Response {
		first |= responseBit
	}
	dst = append(dst, first, byte(h.Flags))
	if h.Version >= V3 {
		dst = append(dst, byte(h.Stream>>8))
	}
	return append(dst, byte(h.Stream), byte(h.Opcode), 0, 0, 0, 0)
}

// parseHeader reads the header at the start of b, if all of it is there. With
// an error, the header is the one under which to send the refusal.
func parseHeader(b []byte) (h Header, length int, ok bool, err error) {
	if len(b) < headerSize-1 {
		return h, 0, false, nil
	}
	h = Header{
		Version:  Version(b[0] &^ responseBit),
		Response: b[0]&responseBit != 0,
		Flags:    Flags(b[1]),
		Stream:   int16(binary.BigEndian.Uint16(b[2:])),
		Opcode:   Opcode(b[4]),
	}
	if h.Version < V3 || h.Version > V5 {
		// Drivers step down to an older version only on these very words.
		err = violation("Invalid or unsupported protocol version (%d); supported versions are (3/v3, 4/v4, 5/v5)", h.Version)
		if h.Version == 1 || h.Version == 2 {
			h.Stream = int16(int8(b[2]))
		} else {
			h.Version = V5
		}
		return h, 0, false, err
	}
	if len(b) < headerSize {
		return h, 0, false, nil
	}
	return h, bodyLength(b), true, nil
}

func bodyLength(frame []byte) int { return int(binary.BigEndian.Uint32(frame[5:])) }

func violation(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Protocol, format, args...)
}
