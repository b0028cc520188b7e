package query

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/partita-db/partita/internal/cql/schema"
)

// Analyzer folds text as a storage-attached index's options ask, both when it
// is indexed and when it is searched for. The zero Analyzer changes nothing.
type Analyzer struct{ lower, compose, ascii bool }

// AnalyzerOf returns the analyzer of an index, which may be nil.
func AnalyzerOf(index *schema.Index) Analyzer {
	if index == nil {
		return Analyzer{}
	}
	is := func(option, value string) bool { return strings.EqualFold(index.Options[option], value) }
	return Analyzer{lower: is("case_sensitive", "false"), compose: is("normalize", "true"), ascii: is("ascii", "true")}
}

// String describes the analyzer as system_views.sai_column_indexes does.
func (a Analyzer) String() string {
	if a == (Analyzer{}) {
		return "NoOpAnalyzer"
	}
	return fmt.Sprintf("NonTokenizingAnalyzer{caseSensitive=%t, normalized=%t, ascii=%t}", !a.lower, a.compose, a.ascii)
}

// Fold returns the form of text by which it is found, which may be text itself.
func (a Analyzer) Fold(text []byte) []byte {
	if len(text) == 0 || a == (Analyzer{}) {
		return text
	}
	if !bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if a.lower {
			return bytes.ToLower(text)
		}
		return text
	}
	if a.lower {
		text = cases.Lower(language.Und).Bytes(text) // as in Java, a final Σ becomes ς
	}
	if a.compose {
		text = norm.NFC.Bytes(text)
	}
	if a.ascii {
		text = toASCII(text)
	}
	return text
}

// toASCII respells each character that has a plain form. Other scripts, and
// accents that are characters of their own, stay as they are.
func toASCII(text []byte) []byte {
	plain := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < utf8.RuneSelf || !unicode.Is(foldable, r) {
			plain = utf8.AppendRune(plain, r)
			continue
		}
		for _, part := range norm.NFKD.String(string(r)) {
			if spelling, ok := spellings[part]; ok {
				plain = append(plain, spelling...)
			} else if !unicode.Is(unicode.Mn, part) {
				plain = utf8.AppendRune(plain, part)
			}
		}
	}
	return plain
}

// foldable holds Latin letters, digits and punctuation in all their variants.
var foldable = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00AB, Hi: 0x00AB, Stride: 1},
	{Lo: 0x00B2, Hi: 0x00B3, Stride: 1},
	{Lo: 0x00B9, Hi: 0x00BB, Stride: 2},
	{Lo: 0x00C0, Hi: 0x024F, Stride: 1},
	{Lo: 0x1E00, Hi: 0x1EFF, Stride: 1},
	{Lo: 0x2010, Hi: 0x2014, Stride: 1},
	{Lo: 0x2018, Hi: 0x201E, Stride: 1},
	{Lo: 0x2032, Hi: 0x2032, Stride: 1},
	{Lo: 0x2039, Hi: 0x203A, Stride: 1},
	{Lo: 0x2070, Hi: 0x208E, Stride: 1},
	{Lo: 0x2460, Hi: 0x24EA, Stride: 1},
	{Lo: 0xFB00, Hi: 0xFB06, Stride: 1},
	{Lo: 0xFF01, Hi: 0xFF5E, Stride: 1},
}}

// spellings is for the characters that Unicode does not take apart.
var spellings = map[rune]string{
	'ß': "ss", 'ẞ': "SS", 'Æ': "AE", 'æ': "ae", 'Œ': "OE", 'œ': "oe", 'Þ': "TH", 'þ': "th",
	'Ø': "O", 'ø': "o", 'Ł': "L", 'ł': "l", 'Đ': "D", 'đ': "d", 'Ð': "D", 'ð': "d", 'Ħ': "H", 'ħ': "h",
	'Ŋ': "N", 'ŋ': "n", 'Ŧ': "T", 'ŧ': "t", 'ı': "i", 'ĸ': "q", 'ƒ': "f", '·': "", 'ʼ': "",
	'«': `"`, '»': `"`, '“': `"`, '”': `"`, '„': `"`,
	'‘': "'", '’': "'", '‚': "'", '‛': "'", '′': "'", '‹': "'", '›': "'",
	'‐': "-", '‒': "-", '–': "-", '—': "-", '−': "-",
}
