// Package diag holds the errors that Partita reports to its users: what is
// wrong, under which of Cassandra's codes, where in the text, and what to do.
//
// An *Error always means bad input or a refused request. Any other error that
// reaches a user is damage or a bug, and is reported as a server error.
package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Code is an error code of Cassandra's native protocol.
type Code int32

// The codes that Partita reports.
const (
	Server          Code = 0x0000
	Protocol        Code = 0x000A
	BadCredentials  Code = 0x0100
	Unavailable     Code = 0x1000
	Overloaded      Code = 0x1001
	WriteTimeout    Code = 0x1100
	ReadTimeout     Code = 0x1200
	ReadFailure     Code = 0x1300
	FunctionFailure Code = 0x1400
	WriteFailure    Code = 0x1500
	Syntax          Code = 0x2000
	Unauthorized    Code = 0x2100
	Invalid         Code = 0x2200
	Config          Code = 0x2300
	AlreadyExists   Code = 0x2400
	Unprepared      Code = 0x2500
)

var codeNames = map[Code]string{
	Server: "Server", Protocol: "Protocol", BadCredentials: "BadCredentials",
	Unavailable: "Unavailable", Overloaded: "Overloaded", WriteTimeout: "WriteTimeout",
	ReadTimeout: "ReadTimeout", ReadFailure: "ReadFailure", FunctionFailure: "FunctionFailure",
	WriteFailure: "WriteFailure", Syntax: "Syntax", Unauthorized: "Unauthorized",
	Invalid: "Invalid", Config: "Config", AlreadyExists: "AlreadyExists", Unprepared: "Unprepared",
}

func (c Code) String() string {
	if name, ok := codeNames[c]; ok {
		return name
	}
	return fmt.Sprintf("0x%04X", int32(c))
}

// Span is a half-open range of byte offsets in a source text. The zero Span
// means that there is no position.
type Span struct{ Start, End int }

// Pos returns s, so that a node which embeds a Span can report it through an
// interface.
func (s Span) Pos() Span { return s }

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{s.Start, last.End} }

// Error is a refusal.
type Error struct {
	Code    Code
	Message string // what is wrong, in one line
	Hint    string // what to do about it; may be empty or hold several lines
	Span    Span
	// Phrase, if set, is what programs look for in Cassandra's message but people
	// would not miss. The server puts it before Message when a statement does not
	// compile.
	Phrase string

	// Keyspace and Name identify the table of an AlreadyExists error (Name is
	// empty for a keyspace) or the function of a FunctionFailure.
	Keyspace, Name string
	// ArgTypes are the argument types of a FunctionFailure's function.
	ArgTypes []string
	// Cause, if set, lets errors.Is tell this refusal from others of its code.
	Cause error
}

// ErrNotUnique is the Cause of a write's refusal under a UNIQUE rule.
var ErrNotUnique = errors.New("another row has the value")

// Errorf returns an error with the given code.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf returns an Invalid error, the code of most refusals.
func Invalidf(format string, args ...any) *Error { return Errorf(Invalid, format, args...) }

// Node is anything with a place in the source.
type Node interface{ Pos() Span }

// At sets the error's position, and returns e.
func (e *Error) At(n Node) *Error {
	e.Span = n.Pos()
	return e
}

// Hintf sets the error's advice, and returns e.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return strings.TrimSuffix(e.Message, ".") + ". " + e.Hint
}

func (e *Error) Unwrap() error { return e.Cause }

// From returns the *Error in err's chain, or else a Server error with its text.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: Server, Message: err.Error()}
}

// Locate gives err the position of n, unless it has one. It returns err.
func Locate(err error, n Node) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Span == (Span{}) {
		e.Span = n.Pos()
	}
	return err
}
