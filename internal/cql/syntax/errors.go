package syntax

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/diag"
)

// None of the methods here that begin with refuse or fail return.

func (p *parser) refuse(at diag.Node, hint, format string, args ...any) {
	err := diag.Errorf(diag.Syntax, format, args...).At(at)
	err.Hint = hint
	panic(refusal{err})
}

// failWith refuses the current token, with the given advice.
func (p *parser) failWith(expected, hint string) {
	if p.secret {
		p.refuse(p.tok, "", "expected %s", expected)
	}
	if p.tok.kind == illegalToken {
		p.failIllegal()
	}
	at := p.tok.Span
	if p.tok.kind == endToken && p.prev.End > 0 {
		at = diag.Span{Start: p.prev.End, End: p.prev.End}
	}
	err := diag.Errorf(diag.Syntax, "expected %s, found %s", expected, p.describe(p.tok)).At(at)
	err.Hint, err.Phrase = hint, p.phrase(expected)
	panic(refusal{err})
}

// phrase names the fault as Cassandra's generated parser mostly would: that tells
// a place where only one token could stand from a place with a choice.
func (p *parser) phrase(expected string) string {
	found := shorten(p.written(p.tok))
	switch {
	case p.tok.kind == endToken:
		found = "<EOF>"
	case p.tok.isConstant(StringLiteral):
		found = shorten(p.tok.text)
	}
	switch {
	case strings.HasPrefix(expected, "the end of") && !p.tok.is("or"):
		expected = "EOF"
	case strings.Contains(expected, " "):
		return "no viable alternative at input '" + found + "'"
	case isLetter(expected[0]):
		expected = "K_" + expected
	}
	return "mismatched input '" + found + "' expecting " + expected
}

// fail refuses the current token, with advice if it shows a known habit.
func (p *parser) fail(expected string) { p.failWith(expected, p.habit()) }

// failWord is fail where one of the given keywords could stand.
func (p *parser) failWord(expected string, keywords []string) {
	p.failWith(expected, cmp.Or(p.habit(), suggestKeyword(p.tok, keywords)))
}

// failChoice is fail where only one of the given words or symbols could stand.
func (p *parser) failChoice(texts ...string) { p.failWord(alternatives(texts...), texts) }

// failList is fail after an item of a list, which closer ends.
func (p *parser) failList(closer string) {
	hint := cmp.Or(p.habit(), suggestKeyword(p.tok, []string{closer}))
	switch {
	case hint != "":
	case p.tok.isConstant(IntegerLiteral) && p.tok.text[0] == '-':
		hint = "To subtract, put a space after the minus sign."
	case p.tok.isName() || p.tok.is("primary") || startsValue(p.tok):
		hint = "Is a comma missing before it?"
	case closer == ")" && (p.tok.kind == endToken || p.tok.isAny(";", "with") || p.atNextStatement()):
		hint = "A parenthesis is still open."
	}
	p.failWith(alternatives(",", closer), hint)
}

// failName is fail where a name should stand.
func (p *parser) failName(expected string) {
	written, hint := p.written(p.tok), p.habit()
	next := p.peek(1)
	switch {
	case hint != "":
	case p.prev.is(",") && p.tok.isAny("from", "where", ")") && !next.isAny(",", "from", "=", ")") && next.kind != nativeTypeWord:
		hint = "Remove the comma before it."
	case p.tok.isConstant(StringLiteral):
		hint = "Single quotes make a string. A name takes double quotes, or none."
	case p.tok.is("from") && next.isName() && next.kind != nativeTypeWord, p.atNextStatement() && !p.prev.isAny(",", "("):
		// The name is missing, and the statement goes on.
	case written != "" && isLetter(written[0]):
		hint = fmt.Sprintf("%s is a reserved word. To use it as a name, put it in double quotes: %q.",
			strings.ToUpper(written), strings.ToLower(written))
	case written != "" && isDigit(written[0]) && isWordByte(p.at(p.tok.End)):
		hint = nameRule
	}
	p.failWith(expected, hint)
}

// failValue is fail where a value should stand.
func (p *parser) failValue() {
	hint := p.habit()
	switch next := p.peek(1); {
	case hint != "" && !p.tok.isName():
	case p.tok.kind == quotedName:
		hint = "Double quotes make a name. A string takes single quotes: " + shorten(QuoteString(p.tok.text)) + "."
	case p.tok.isName() && next.is("("):
		hint = strings.ToUpper(p.tok.text) + " can only be selected."
	case p.tok.isName() && next.isAny(".", "*", "/"):
		hint = noColumnsInValues
	case p.tok.isName():
		hint = "A string takes single quotes: " + shorten(QuoteString(p.written(p.tok))) + ". " + noColumnsInValues
	case p.prev.is(",") && p.tok.isAny(")", "]", "}"):
		hint = "Remove the comma before it."
	}
	p.failWith("a value", hint)
}

// failAfter refuses what follows a complete statement.
func (p *parser) failAfter(s Statement) {
	if p.file && p.atNextStatement() {
		p.refuse(diag.Span{Start: p.prev.End, End: p.prev.End}, "End each statement with a semicolon.",
			"expected ';' before the next statement")
	}
	if query, ok := s.(*CreateQuery); ok {
		s = query.Body.Statement
	}
	if sel, ok := s.(*Select); ok && sel.Alias.End == p.prev.End {
		// What passed for the table's alias may be a misspelt keyword.
		if hint := suggestKeyword(p.prev, clauseWords); hint != "" {
			p.refuse(p.prev, hint, "expected the end of the statement, found %s", p.describe(p.prev))
		}
	}
	p.failWith("the end of the statement", cmp.Or(p.habit(), p.misplaced(s), suggestKeyword(p.tok, clauseWords)))
}

func (p *parser) failIllegal() {
	problem, at := p.tok.text, p.tok.Span
	hint := lexicalAdvice[problem]
	switch problem {
	case strayCharacter:
		r, size := utf8.DecodeRuneInString(p.written(p.tok))
		if r == utf8.RuneError && size == 1 {
			p.refuse(at, lexicalAdvice[badEncoding], badEncoding)
		}
		p.refuse(at, characterAdvice(r), "%s %s", problem, describeRune(r))
	case badNumber, badUUID:
		problem += " " + shorten(p.written(p.tok))
	}
	p.refuse(at, hint, "%s", problem)
}

// written returns a token as it stands in the text.
func (l *lexer) written(t token) string { return l.src[t.Start:t.End] }

// describe names a token in a message.
func (p *parser) describe(t token) string {
	switch {
	case t.kind == endToken && p.file:
		return "the end of the file"
	case t.kind == endToken:
		return "the end of the statement"
	case t.isConstant(StringLiteral):
		return "the string " + shorten(p.written(t))
	case t.kind == quotedName:
		return shorten(p.written(t))
	}
	return "'" + shorten(p.written(t)) + "'"
}

// shorten cuts text down to part of one line.
func shorten(text string) string {
	line := text
	if n := strings.IndexAny(text, "\r\n"); n >= 0 {
		line = text[:n]
	}
	if short := fmt.Sprintf("%.40s", line); short != text {
		return short + "..."
	}
	return text
}

// alternatives lists words and symbols, as in "',' or FROM".
func alternatives(texts ...string) string {
	var b strings.Builder
	for i, text := range texts {
		if i > 0 && i == len(texts)-1 {
			b.WriteString(" or ")
		} else if i > 0 {
			b.WriteString(", ")
		}
		if isLetter(text[0]) {
			b.WriteString(strings.ToUpper(text))
		} else {
			b.WriteString("'" + text + "'")
		}
	}
	return b.String()
}

func suggestKeyword(t token, keywords []string) string {
	if !t.isName() || !t.isWord() {
		return ""
	}
	if word := diag.Suggest(t.text, keywords); word != "" {
		return "Did you mean " + strings.ToUpper(word) + "?"
	}
	return ""
}
