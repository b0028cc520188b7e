package syntax

import "strings"

// Cassandra's lexer never backs up: once a few characters point to one kind of
// token, text that does not complete it is an error. So -n is a broken -NaN,
// 1and a broken UUID, and 1e a broken float. We refuse the same texts, since a
// statement that passes here has to pass there.

// minus scans what begins with a minus sign.
func (l *lexer) minus(start int) token {
	rest := start + 1
	switch c := l.at(rest); {
	case isDigit(c):
		return l.number(start, rest)
	case l.hasWord(rest, "nan"):
		t := l.constant(FloatLiteral, start, rest+len("nan"))
		t.text = "NaN"
		return t
	case l.hasWord(rest, "infinity"):
		t := l.constant(FloatLiteral, start, rest+len("infinity"))
		t.text = "-Infinity"
		return t
	case c == 'P' && l.isoDurationEnd(rest) > rest:
		return l.constant(DurationLiteral, start, l.isoDurationEnd(rest))
	case c == 'P' || toLower(c) == 'n' || toLower(c) == 'i':
		return illegal(badSign, start, l.wordEnd(rest))
	}
	return l.symbol(start)
}

// hasWord reports whether the text at i begins with word, in either case.
func (l *lexer) hasWord(i int, word string) bool {
	for j := range len(word) {
		if toLower(l.at(i+j)) != word[j] {
			return false
		}
	}
	return true
}

// fits reports whether the text at i has the given shape, in which 9 stands
// for a digit and x for a hexadecimal one.
func (l *lexer) fits(i int, shape string) bool {
	for j := range len(shape) {
		c, want := l.at(i+j), shape[j]
		if fit := want == 'x' && isHex(c) || want == '9' && isDigit(c) || want != 'x' && c == want; !fit {
			return false
		}
	}
	return true
}

const uuidShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

func (l *lexer) uuid(start int) token {
	if l.fits(start, uuidShape) {
		return l.constant(UUIDLiteral, start, start+len(uuidShape))
	}
	return illegal(badUUID, start, l.hyphenatedEnd(start))
}

// floatLikeUUID reports whether the text is a float such as 1234567e-8, which
// begins as a UUID may.
func (l *lexer) floatLikeUUID(start int) bool {
	return (l.fits(start, "9999999e-9") || l.fits(start, "9999999E-9")) && !l.fits(start, uuidShape)
}

func (l *lexer) hyphenatedEnd(i int) int {
	for isWordByte(l.at(i)) || l.at(i) == '-' {
		i++
	}
	return i
}

func (l *lexer) digitsEnd(i int) int {
	for isDigit(l.at(i)) {
		i++
	}
	return i
}

// number scans a constant whose digits begin at first, after any sign.
func (l *lexer) number(start, first int) token {
	if l.hasWord(start, "0x") {
		end := start + 2
		for isHex(l.at(end)) {
			end++
		}
		return l.constant(HexLiteral, start, end)
	}
	end := l.digitsEnd(first)
	switch c := toLower(l.at(end)); {
	case c == '.' && l.at(end+1) == '.' && l.at(end+2) != '.':
		// The dots are those of a slice, as in m[1..2].
	case c == '.':
		return l.exponent(start, l.digitsEnd(end+1))
	case c == 'e':
		return l.exponent(start, end)
	case l.unitEnd(end) > end:
		return l.duration(start, first)
	case c == 'n' || c == 'u' || l.beginsUUID(start, end):
		return illegal(badNumber, start, l.hyphenatedEnd(end))
	}
	return l.constant(IntegerLiteral, start, end)
}

// exponent finishes a float whose mantissa ends at i.
func (l *lexer) exponent(start, i int) token {
	if toLower(l.at(i)) != 'e' {
		return l.constant(FloatLiteral, start, i)
	}
	first := i + 1
	if c := l.at(first); c == '+' || c == '-' {
		first++
	}
	end := l.digitsEnd(first)
	if end == first || l.beginsUUID(start, end) {
		return illegal(badNumber, start, l.wordEnd(i))
	}
	return l.constant(FloatLiteral, start, end)
}

// beginsUUID reports whether a number and the letter after it could be the start
// of a UUID.
func (l *lexer) beginsUUID(start, end int) bool {
	return end-start < 8 && isHex(l.at(end)) && l.fits(start, uuidShape[:end-start])
}

// duration scans the form 1h30m.
func (l *lexer) duration(start, i int) token {
	for isDigit(l.at(i)) {
		unit := l.digitsEnd(i)
		if i = l.unitEnd(unit); i == unit {
			return illegal(badNumber, start, l.hyphenatedEnd(i))
		}
	}
	return l.constant(DurationLiteral, start, i)
}

// unitEnd returns the end of the duration unit at i, or i if there is none.
func (l *lexer) unitEnd(i int) int {
	if c := l.at(i); !isLetter(c) && c != "µ"[0] {
		return i
	}
	for _, unit := range [...]string{"mo", "ms", "us", "µs", "ns", "y", "w", "d", "h", "m", "s"} {
		if l.hasWord(i, unit) {
			return i + len(unit)
		}
	}
	return i
}

// isoDurationEnd returns the end of the ISO 8601 duration whose P is at start,
// or start if there is none.
func (l *lexer) isoDurationEnd(start int) int {
	const full = "P9999-99-99T99:99:99"
	if l.fits(start, full) {
		return start + len(full)
	}
	if end := l.designatorsEnd(start+1, "W"); end > start+1 {
		return end
	}
	end := l.designatorsEnd(start+1, "YMD")
	if l.at(end) == 'T' && l.designatorsEnd(end+1, "HMS") > end+1 {
		return l.designatorsEnd(end+1, "HMS")
	}
	if end == start+1 {
		return start
	}
	return end
}

// designatorsEnd skips numbers that are each followed by one of the letters, in
// their order.
func (l *lexer) designatorsEnd(i int, letters string) int {
	for {
		end := l.digitsEnd(i)
		n := strings.IndexByte(letters, l.at(end))
		if end == i || n < 0 {
			return i
		}
		i, letters = end+1, letters[n+1:]
	}
}
