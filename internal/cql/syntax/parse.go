// Package syntax parses Cassandra 5.0's CQL and Partita's model language.
//
// The parser descends recursively and never backtracks. Where Cassandra's
// grammar needs to try an alternative, a look at the next few tokens decides,
// so time is linear in the text. The first error in a statement unwinds the
// descent with a panic, which the entry points recover.
//
// It accepts what Cassandra's grammar accepts, and no more, with two
// exceptions. The model language parses too, and sets Parsed.NotCQL. And a
// statement of a feature that Partita lacks becomes an *Unsupported, which may
// not have been read closely.
package syntax

import (
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// Parse parses exactly one statement, which semicolons may follow. Its error is
// a *diag.Error.
func Parse(text string) (*Parsed, error) {
	if len(text) > maxTokens && hasTooManyTokens(text) {
		return nil, diag.Invalidf("The statement is too long: it may have %d words, values and signs", maxTokens).
			Hintf("Bind a large collection as one value, and split a large batch.")
	}
	var parsed *Parsed
	p := newParser(lexer{src: text}, 0)
	if err := p.try(func() {
		parsed = p.parsed((*parser).statement)
		if p.tok.kind != endToken && !p.tok.is(";") {
			p.failAfter(parsed.Statement)
		}
		for p.accept(";") {
		}
		if p.tok.kind != endToken {
			p.failWith("the end of the request", "Send one statement at a time, or put writes in a BATCH.")
		}
	}); err != nil {
		return nil, err
	}
	return parsed, nil
}

// maxTokens bounds a statement's tree, which takes far more memory than its text.
const maxTokens = 1_000_000

func hasTooManyTokens(text string) bool {
	l, n := lexer{src: text}, 0
	for t := l.scan(0); t.kind != endToken && n <= maxTokens; t = l.scan(t.End) {
		n++
	}
	return n > maxTokens
}

// ParseType parses a type, such as map<text, int>.
func ParseType(text string) (*TypeName, error) {
	var t *TypeName
	p := newParser(lexer{src: text}, 0)
	if err := p.try(func() {
		if t = p.typeName(); p.tok.kind != endToken {
			p.fail("the end of the type")
		}
	}); err != nil {
		return nil, err
	}
	return t, nil
}

const maxErrors = 100

// ParseFile parses statements that are separated by semicolons. It returns
// those that parse, and an error for each that does not. After maxErrors it
// stops, and a last error says so.
func ParseFile(text string) ([]*Parsed, []*diag.Error) {
	if strings.HasPrefix(text, "\xFF\xFE") || strings.HasPrefix(text, "\xFE\xFF") {
		return nil, []*diag.Error{diag.Errorf(diag.Syntax, "the file is encoded as UTF-16").Hintf("Save it as UTF-8.")}
	}
	var (
		statements []*Parsed
		errs       []*diag.Error
	)
	p := newParser(lexer{src: text, file: true}, len(text)-len(strings.TrimPrefix(text, diag.ByteOrderMark)))
	for p.tok.kind != endToken {
		if p.accept(";") {
			continue
		}
		first := p.tok
		if len(errs) == maxErrors {
			return statements, append(errs, diag.Errorf(diag.Syntax, "too many errors: the file was not read from here on").At(first))
		}
		if err := p.try(func() {
			parsed := p.parsed((*parser).statement)
			ended := p.tok.kind == endToken || p.tok.is(";")
			if ended || p.atNextStatement() {
				statements = append(statements, parsed)
			}
			if !ended {
				p.failAfter(parsed.Statement)
			}
		}); err != nil {
			errs = append(errs, err)
			p.skipStatement(first)
		}
	}
	return statements, errs
}

// skipStatement moves past the rest of a faulty statement.
func (p *parser) skipStatement(first token) {
	if p.tok.Start == first.Start {
		p.next()
	}
	for ; p.tok.kind != endToken; p.next() {
		switch {
		case p.inBatch && !p.tok.is("create"):
			p.inBatch = !p.tok.is("apply")
		case p.tok.is(";"), p.atNextStatement() && (p.tok.is("create") || !first.is("create")):
			// The body of a CREATE QUERY also looks like a new statement.
			return
		}
	}
}

// atNextStatement reports whether a new statement seems to begin here, on a
// line of its own.
func (p *parser) atNextStatement() bool {
	return p.tok.kind == reservedWord && isStatementWord(p.tok.text) && p.startsLine()
}

func (p *parser) startsLine() bool {
	return strings.ContainsAny(p.src[p.prev.End:p.tok.Start], "\r\n")
}

// maxDepth bounds the depth of a tree, so that whoever walks it may recurse.
const maxDepth = 500

type parser struct {
	lexer
	tok, prev token

	// The statement being parsed.
	out         *Parsed
	unsupported *Unsupported // stands for the statement, if set
	depth       int
	inBatch     bool
	secret      bool // a password may follow, so no error quotes the text

	// The commonest nodes are allocated several at a time.
	literals slab[Literal]
	markers  slab[Marker]
	columns  slab[Column]
}

func newParser(l lexer, start int) *parser {
	return &parser{lexer: l, tok: l.scan(start)}
}

// refusal carries an error up from the descent.
type refusal struct{ err *diag.Error }

func (p *parser) try(parse func()) (err *diag.Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.err
		default:
			panic(r)
		}
	}()
	p.depth, p.inBatch, p.secret = 0, false, false
	parse()
	return nil
}

// parsed runs a statement's rule, with a fresh count of markers.
func (p *parser) parsed(rule func(*parser) Statement) *Parsed {
	out, outer, start := &Parsed{Source: p.src}, p.out, p.tok.Start
	p.out, p.unsupported = out, nil
	out.Statement = rule(p)
	if p.unsupported != nil {
		p.unsupported.Span = p.since(start)
		out.Statement = p.unsupported
	}
	p.out = outer
	return out
}

func (p *parser) next() {
	p.prev, p.tok = p.tok, p.scan(p.tok.End)
}

// peek returns the nth token after the current one.
func (p *parser) peek(n int) token {
	t := p.tok
	for range n {
		t = p.scan(t.End)
	}
	return t
}

// peekIs reports whether the token after the current one is the given one.
func (p *parser) peekIs(text string) bool {
	t := p.peek(1)
	return t.is(text)
}

func (p *parser) accept(text string) bool {
	if !p.tok.is(text) {
		return false
	}
	p.next()
	return true
}

// acceptPair takes two words only if both are there, since the first alone may
// be a name.
func (p *parser) acceptPair(first, second string) bool {
	return p.tok.is(first) && p.peekIs(second) && p.accept(first) && p.accept(second)
}

// acceptPhrase takes the first word if it is there, and then expects the rest.
func (p *parser) acceptPhrase(first string, rest ...string) bool {
	if !p.accept(first) {
		return false
	}
	p.expect(rest...)
	return true
}

func (p *parser) expect(texts ...string) {
	for _, text := range texts {
		if !p.accept(text) {
			p.failChoice(text)
		}
	}
}

// since returns the span from start to the end of the last token taken.
func (p *parser) since(start int) diag.Span { return diag.Span{Start: start, End: p.prev.End} }

// deepen counts one more level of the tree. The caller restores p.depth.
func (p *parser) deepen() {
	if p.depth++; p.depth > maxDepth {
		p.refuse(p.tok, "", "the statement is nested more than %d levels deep", maxDepth)
	}
}

// separated parses one or more items.
func (p *parser) separated[T any](separator string, item func(*parser) T) []T {
	first := item(p)
	if !p.tok.is(separator) {
		return []T{first}
	}
	items := append(make([]T, 0, 4), first)
	for p.accept(separator) {
		items = append(items, item(p))
	}
	return items
}

// parenthesised parses (item, ...).
func (p *parser) parenthesised[T any](item func(*parser) T) []T {
	p.expect("(")
	items := p.separated(",", item)
	p.closeList(")")
	return items
}

// listUntil parses any number of items, and the bracket that closes them.
func (p *parser) listUntil[T any](closer string, item func(*parser) T) []T {
	if p.accept(closer) {
		return nil
	}
	items := p.separated(",", item)
	p.closeList(closer)
	return items
}

func (p *parser) closeList(closer string) {
	if !p.accept(closer) {
		p.failList(closer)
	}
}

// slab hands out values from blocks of growing size.
type slab[T any] []T

func (s *slab[T]) new(v T) *T {
	if len(*s) == cap(*s) {
		*s = make([]T, 0, min(max(4, 2*cap(*s)), 64))
	}
	*s = append(*s, v)
	return &(*s)[len(*s)-1]
}
