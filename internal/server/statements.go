package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/server/protocol"
)

const (
	// preparedWeight holds some 20,000 statements of the usual length.
	preparedWeight = 96 << 20
	textWeight     = 2 << 20
	// longestCachedText keeps bulky one-off statements out of the cache.
	longestCachedText = 4 << 10
)

// digest names a statement or the shape of its result.
type digest [16]byte

func digestOf(b []byte) digest {
	sum := sha256.Sum256(b)
	return digest(sum[:len(digest{})])
}

// effect is what running a statement may do.
type effect uint8

const (
	reads  effect = iota // nothing, so it is safe to run again
	writes               // change rows
	// redefines may change what later statements mean, as USE and DDL do.
	redefines
)

// statement is a backend's statement, and what the server knows of it.
type statement struct {
	backend.Statement
	signature      *backend.Signature
	keyspace, text string
	effect         effect
	qualified      bool // it means the same in any keyspace

	// The rest is set only by PREPARE.
	id, resultID digest
	// reshaped says that under this id some client may know other columns. Before
	// version 5 it has no way to tell us, so it must be sent them every time.
	reshaped bool

	stale atomic.Bool // the backend wants it prepared again
}

// weight guesses at the bytes that the statement keeps alive.
func (s *statement) weight() int {
	return 1024 + 16*len(s.text) + 128*(len(s.signature.Params)+len(s.signature.Columns))
}

// statements prepares statements, and remembers them by id or by text.
type statements struct {
	backend backend.Backend
	byID    cache[digest]
	byText  cache[uint64]
	seed    maphash.Seed
}

func newStatements(b backend.Backend) *statements {
	return &statements{
		backend: b,
		byID:    cache[digest]{limit: preparedWeight},
		byText:  cache[uint64]{limit: textWeight},
		seed:    maphash.MakeSeed(),
	}
}

// prepare answers PREPARE. An id depends only on the text and, where that
// matters, the keyspace: drivers expect the same one after a restart.
func (s *statements) prepare(ctx context.Context, keyspace string, text []byte) (*statement, error) {
	if len(text) > maxPreparedText {
		return nil, diag.Invalidf("Prepared statement of size %d bytes is larger than allowed maximum of %d MiB", len(text), maxPreparedText>>20).
			Hintf("Put markers in place of its values")
	}
	st, err := s.compile(ctx, keyspace, text)
	if err != nil {
		return nil, err
	}
	if st.qualified {
		keyspace = ""
	}
	st.id = digestOf(slices.Concat([]byte(keyspace), []byte{0}, text))
	st.resultID = digestOf(protocol.AppendColumns(nil, st.signature.Columns, protocol.V5))
	if before := s.byID.get(st.id); before != nil {
		st.reshaped = before.reshaped || before.resultID != st.resultID
	}
	s.byID.put(st.id, st)
	return st, nil
}

// withID returns nil if the client must prepare the statement again.
func (s *statements) withID(id []byte) *statement {
	if len(id) != len(digest{}) {
		return nil
	}
	if st := s.byID.get(digest(id)); st != nil && !st.stale.Load() {
		return st
	}
	return nil
}

// withText returns the statement for a text that the client has not prepared.
func (s *statements) withText(ctx context.Context, keyspace string, text []byte) (*statement, error) {
	if len(text) > longestCachedText {
		return s.compile(ctx, keyspace, text)
	}
	key := maphash.Bytes(s.seed, text) ^ maphash.String(s.seed, keyspace)
	if st := s.byText.get(key); st != nil && st.text == string(text) && st.keyspace == keyspace && !st.stale.Load() {
		return st, nil
	}
	st, err := s.compile(ctx, keyspace, text)
	if err == nil && st.effect != redefines {
		s.byText.put(key, st)
	}
	return st, err
}

// forgetTexts spares the texts that follow a change of schema a false start,
// after which they would run out of turn.
func (s *statements) forgetTexts() { s.byText.clear() }

func (s *statements) compile(ctx context.Context, keyspace string, text []byte) (*statement, error) {
	if !utf8.Valid(text) {
		return nil, diag.Errorf(diag.Protocol, "Cannot decode string as UTF8: the statement's text is in another encoding")
	}
	st := &statement{keyspace: keyspace, text: string(text)}
	parsed, err := syntax.Parse(st.text)
	if err != nil {
		return nil, withPosition(diag.From(withPhrase(err)), st.text)
	}
	if n := len(parsed.Markers); n > math.MaxUint16 {
		return nil, diag.Invalidf("Too many markers(?). %d markers exceed the allowed maximum of %d", n, math.MaxUint16)
	}
	if st.Statement, err = s.backend.Prepare(ctx, keyspace, parsed); err != nil {
		return nil, withPhrase(err)
	}
	st.signature = st.Signature()
	st.effect, st.qualified = classify(parsed.Statement)
	return st, nil
}

// withPhrase puts a refusal's Phrase into its words.
func withPhrase(err error) error {
	e := *diag.From(err)
	if e.Phrase == "" {
		return err
	}
	e.Message = e.Phrase + ": " + e.Message
	return &e
}

// withPosition puts a syntax error's place into its words, which are all that a
// driver shows. Like Cassandra, it counts columns from zero.
func withPosition(e *diag.Error, text string) *diag.Error {
	if e.Code == diag.Syntax {
		line, column := diag.File{Text: text}.Position(e.Span.Start)
		e.Message = fmt.Sprintf("line %d:%d %s", line, column-1, e.Message)
	}
	return e
}

func classify(node syntax.Statement) (e effect, qualified bool) {
	switch node := node.(type) {
	case *syntax.Select:
		return reads, node.From.Keyspace != "" && len(node.Joins) == 0
	case *syntax.Insert:
		return writes, node.Table.Keyspace != ""
	case *syntax.Update:
		return writes, node.Table.Keyspace != ""
	case *syntax.Delete:
		return writes, node.Table.Keyspace != ""
	case *syntax.Batch:
		return writes, !slices.ContainsFunc(node.Statements, func(member syntax.Statement) bool {
			_, qualified := classify(member)
			return !qualified
		})
	}
	return redefines, false
}
