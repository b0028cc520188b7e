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

// WithoutPasswords returns any text with stars for what follows the word PASSWORD
// in a statement about a role, however it is quoted. Every position stays as it was.
func WithoutPasswords(text string) string {
	out := []byte(text)
	l := lexer{src: text, file: true}
	aboutRole, hiding := false, false
	for prev, t := (token{}), l.scan(0); t.kind != endToken; prev, t = t, l.scan(t.End) {
		switch {
		case t.is(";"):
			aboutRole, hiding = false, false
		case hiding && t.isAny("and", "superuser", "nosuperuser"):
			hiding = false
		case hiding && !t.is("="):
			for i := t.Start; i < t.End; i++ {
				if out[i] != '\n' {
					out[i] = '*'
				}
			}
		case t.isAny("role", "user") && prev.isAny("create", "alter"):
			aboutRole = true
		case aboutRole && t.is("password"):
			hiding = true
		}
	}
	return string(out)
}
