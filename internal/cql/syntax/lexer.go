package syntax

import (
	"strings"
	"unicode/utf8"
)

// What can be wrong with a token.
const (
	emptyName      = "a name cannot be empty"
	openString     = "this string has no closing quote"
	openName       = "this quoted name has no closing quote"
	openComment    = "this comment has no closing */"
	openLine       = "a comment must end with a line break"
	badEncoding    = "this text is not valid UTF-8"
	badNumber      = "malformed number"
	badUUID        = "malformed UUID"
	badSign        = "a minus sign cannot touch this name"
	strayCharacter = "unexpected character"
)

// lexer cuts a text into tokens. It has no state, so looking ahead is just
// scanning from a token's end.
type lexer struct {
	src string
	// file is set when the text is a file, whose last line may be a comment
	// with no line break. Cassandra refuses that in a request.
	file bool
}

// at returns the byte at offset i, or zero past the end.
func (l *lexer) at(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) token(kind tokenKind, start, end int) token {
	return token{Start: start, End: end, kind: kind, text: l.src[start:end]}
}

func illegal(problem string, start, end int) token {
	return token{Start: start, End: end, kind: illegalToken, text: problem}
}

func (l *lexer) constant(kind LiteralKind, start, end int) token {
	t := l.token(constantToken, start, end)
	t.literal = kind
	return t
}

// scan returns the first token at or after offset i.
func (l *lexer) scan(i int) token {
	for i < len(l.src) {
		c, next := l.src[i], l.at(i+1)
		switch {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			i++
		case isLetter(c) || isDigit(c):
			return l.alphanumeric(i)
		case c == next && (c == '-' || c == '/'):
			n := strings.IndexAny(l.src[i:], "\r\n")
			if n < 0 && !l.file {
				return illegal(openLine, i, len(l.src))
			} else if n < 0 {
				n = len(l.src) - i
			}
			i += n
		case c == '/' && next == '*':
			n := strings.Index(l.src[i+2:], "*/")
			if n < 0 {
				return illegal(openComment, i, len(l.src))
			}
			i += n + len("/**/")
		case c == '\'' || c == '"':
			return l.quoted(i)
		case c == '$' && next == '$':
			return l.dollarQuoted(i)
		case c == '-':
			return l.minus(i)
		default:
			return l.symbol(i)
		}
	}
	return l.token(endToken, i, i)
}

func (l *lexer) symbol(i int) token {
	switch l.src[i:min(i+2, len(l.src))] {
	case "<=", ">=", "!=", "+=", "-=", "..", "<>", "==": // the last two only to be advised against
		return l.token(symbolToken, i, i+2)
	}
	switch l.src[i] {
	case '(', ')', ',', '=', '?', ';', '.', '*', '[', ']', '{', '}', ':', '<', '>', '+', '-', '/', '%':
		return l.token(symbolToken, i, i+1)
	}
	_, size := utf8.DecodeRuneInString(l.src[i:])
	return illegal(strayCharacter, i, i+size)
}

// quoted scans a string or a quoted name, in which a doubled quote stands for
// one.
func (l *lexer) quoted(start int) token {
	quote := l.src[start : start+1]
	end, escaped := start+1, false
	for {
		n := strings.IndexByte(l.src[end:], quote[0])
		if n < 0 && quote == "'" {
			return illegal(openString, start, len(l.src))
		} else if n < 0 {
			return illegal(openName, start, len(l.src))
		}
		if end += n + 1; l.at(end) != quote[0] {
			break
		}
		end, escaped = end+1, true
	}
	text := l.src[start+1 : end-1]
	if escaped {
		text = strings.ReplaceAll(text, quote+quote, quote)
	}
	switch {
	case quote == "'":
		return enclosed(constantToken, text, start, end)
	case text == "":
		return illegal(emptyName, start, end)
	}
	return enclosed(quotedName, text, start, end)
}

func (l *lexer) dollarQuoted(start int) token {
	text, _, closed := strings.Cut(l.src[start+2:], "$$")
	if !closed {
		return illegal(openString, start, len(l.src))
	}
	return enclosed(constantToken, text, start, start+len(text)+len("$$$$"))
}

func enclosed(kind tokenKind, text string, start, end int) token {
	if !utf8.ValidString(text) {
		return illegal(badEncoding, start, end)
	}
	return token{Start: start, End: end, kind: kind, literal: StringLiteral, text: text}
}

func (l *lexer) alphanumeric(start int) token {
	if l.at(start+8) == '-' && l.fits(start, uuidShape[:8]) && !l.floatLikeUUID(start) {
		return l.uuid(start)
	}
	if isDigit(l.src[start]) {
		return l.number(start, start)
	}
	end := l.wordEnd(start)
	if l.src[start] == 'P' && l.isoDurationEnd(start) >= end {
		return l.constant(DurationLiteral, start, l.isoDurationEnd(start))
	}
	return l.word(start, end)
}

func (l *lexer) wordEnd(i int) int {
	for i < len(l.src) && isWordByte(l.src[i]) {
		i++
	}
	return i
}

func (l *lexer) word(start, end int) token {
	t := l.token(plainWord, start, end)
	if len(t.text) <= longestKeyword {
		var lower [longestKeyword]byte
		for i := range len(t.text) {
			lower[i] = toLower(t.text[i])
		}
		if known, ok := keywords[string(lower[:len(t.text)])]; ok {
			known.Span = t.Span
			return known
		}
	}
	t.text = strings.ToLower(t.text)
	return t
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isHex(c byte) bool      { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

func toLower(c byte) byte {
	if isLetter(c) {
		return c | 0x20
	}
	return c
}
