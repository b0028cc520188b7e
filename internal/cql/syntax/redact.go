package syntax

import "strings"

// WithoutValues returns any text with a ? for each constant but a LIMIT's, and for
// whatever cannot be read, such as a string that is not closed.
func WithoutValues(text string) string {
	var b strings.Builder
	l, kept := lexer{src: text, file: true}, 0
	for prev, t := (token{}), l.scan(0); t.kind != endToken; prev, t = t, l.scan(t.End) {
		if t.kind == illegalToken || t.kind == constantToken && !prev.is("limit") {
			b.WriteString(text[kept:t.Start] + "?")
			kept = t.End
		}
	}
	return b.String() + text[kept:]
}

// WithoutPasswords returns any text with stars for whatever may be a password in
// CREATE or ALTER of a role, however that is misspelt or quoted: all that follows
// the word PASSWORD, and any string but the name. Every position stays as it was.
func WithoutPasswords(text string) string {
	out := []byte(text)
	l := lexer{src: text, file: true}
	aboutRole, afterWord := false, false
	for prev, t := (token{}), l.scan(0); t.kind != endToken; prev, t = t, l.scan(t.End) {
		quoted := t.isConstant(StringLiteral) || t.kind == quotedName || t.kind == illegalToken
		switch {
		case !aboutRole:
			aboutRole = t.isAny("role", "user") && prev.isAny("create", "alter")
		case t.is(";"):
			aboutRole, afterWord = false, false
		case t.isAny("and", "superuser", "nosuperuser"):
			afterWord = false
		case afterWord && !t.is("="), quoted && !prev.isAny("role", "user", "exists"):
			for i := t.Start; i < t.End; i++ {
				if out[i] != '\n' {
					out[i] = '*'
				}
			}
		case t.is("password"):
			afterWord = true
		}
	}
	return string(out)
}
