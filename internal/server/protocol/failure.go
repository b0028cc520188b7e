package protocol

import (
	"net/netip"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

// Failure is an ERROR: a refusal, and the facts that its code's body asks for.
// Its counts of replicas are those of a single node that did not answer.
type Failure struct {
	*diag.Error
	Consistency backend.Consistency // of the request
	ID          []byte              // of the statement that is Unprepared
	Node        netip.Addr          // the replica of a ReadFailure or WriteFailure
	// Diagnostic answers OptionDiagnostics: the hint and the span follow the body.
	Diagnostic bool
}

// codesBeforeV4 stand in for the codes that version 3 lacks.
var codesBeforeV4 = map[diag.Code]diag.Code{
	diag.ReadFailure: diag.ReadTimeout, diag.WriteFailure: diag.WriteTimeout, diag.FunctionFailure: diag.Invalid,
}

// The reasons that version 5 gives for a replica's failure.
const (
	reasonUnknown           = 0
	reasonTooManyTombstones = 1
)

// Append appends the message's body.
func (f *Failure) Append(dst []byte, v Version) []byte {
	code := f.Code
	if older, ok := codesBeforeV4[code]; ok && v < V4 {
		code = older
	}
	// A message may quote a client's bytes, and drivers fail on bad UTF-8.
	dst = appendString(appendInt(dst, int(code)), strings.ToValidUTF8(f.Error.Error(), "\uFFFD"))
	switch code {
	case diag.Unavailable:
		dst = appendInt(appendInt(appendShort(dst, int(f.Consistency)), 1), 0)
	case diag.ReadTimeout:
		dst = append(f.appendReplies(dst), 0)
	case diag.WriteTimeout:
		dst = appendString(f.appendReplies(dst), "SIMPLE")
	case diag.ReadFailure:
		dst = append(f.appendReason(f.appendReplies(dst), reasonTooManyTombstones, v), 0)
	case diag.WriteFailure:
		dst = appendString(f.appendReason(f.appendReplies(dst), reasonUnknown, v), "SIMPLE")
	case diag.FunctionFailure:
		dst = AppendStrings(appendString(appendString(dst, f.Keyspace), f.Name), f.ArgTypes)
	case diag.AlreadyExists:
		dst = appendString(appendString(dst, f.Keyspace), f.Name)
	case diag.Unprepared:
		dst = appendShortBytes(dst, f.ID)
	}
	if f.Diagnostic {
		dst = appendInt(appendInt(appendString(dst, f.Hint), f.Span.Start), f.Span.End)
	}
	return dst
}

// appendReplies appends the level, the replies received and those needed.
func (f *Failure) appendReplies(dst []byte) []byte {
	return appendInt(appendInt(appendShort(dst, int(f.Consistency)), 0), 1)
}

func (f *Failure) appendReason(dst []byte, reason int, v Version) []byte {
	dst = appendInt(dst, 1)
	if v < V5 {
		return dst
	}
	address := f.Node.AsSlice()
	return appendShort(append(append(dst, byte(len(address))), address...), reason)
}

// Decode is the reverse of Append, but for the facts about replicas.
func (f *Failure) Decode(d *Decoder) {
	*f = Failure{Error: &diag.Error{Code: diag.Code(d.int()), Message: d.string()}}
	switch f.Code {
	case diag.Server, diag.Protocol, diag.Syntax, diag.Unauthorized, diag.Invalid, diag.Config:
	case diag.FunctionFailure:
		f.Keyspace, f.Name, f.ArgTypes = d.string(), d.string(), d.Strings()
	case diag.AlreadyExists:
		f.Keyspace, f.Name = d.string(), d.string()
	case diag.Unprepared:
		f.ID = d.shortBytes()
	default:
		return
	}
	if f.Diagnostic = len(d.rest) > 0; !f.Diagnostic {
		return
	}
	hint := d.string()
	if message, ok := strings.CutSuffix(f.Message, ". "+hint); ok && hint != "" {
		f.Message, f.Hint = message, hint
	}
	f.Span = diag.Span{Start: d.int(), End: d.int()}
}
