package codegen

import (
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/partita-db/partita/internal/prose"
)

// scope is a set of names that are taken.
type scope map[string]bool

func newScope(taken ...string) scope {
	s := scope{}
	for _, name := range taken {
		s[name] = true
	}
	return s
}

func packageScope() scope { return newScope("Model", "Queries", "New", "modelText") }

// methodScope holds back the names whose signatures go vet dictates.
func methodScope() scope {
	return newScope("GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune",
		"UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte")
}

// claim takes the first of the names that is free, or else the first with a number.
func (s scope) claim(names ...string) string {
	name := names[max(0, slices.IndexFunc(names, func(name string) bool { return !s[name] }))]
	for n := 2; s[name]; n++ {
		name = names[0] + strconv.Itoa(n)
	}
	s[name] = true
	return name
}

// parameter claims, in a method's own scope, a name that hides nothing it uses.
func (g *generator) parameter(locals scope, exportedName string) string {
	name := unexported(exportedName)
	for token.IsKeyword(name) || types.Universe.Lookup(name) != nil || g.names[name] || name == "q" || name == "ctx" ||
		slices.ContainsFunc(slices.Concat(imports...), func(p string) bool { return path.Base(p) == name }) {
		name += "Arg"
	}
	return locals.claim(name)
}

var initialisms = newScope("api", "ascii", "cpu", "cql", "csv", "dns", "html", "http", "https", "id", "ip", "json",
	"sku", "sql", "tcp", "tls", "ttl", "uid", "uri", "url", "utc", "uuid", "xml")

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// exported turns any text into an exported identifier: user_ids into UserIDs. What
// cannot start with a capital gets an X.
func exported(name string) string {
	var b strings.Builder
	for _, word := range words(name) {
		switch stem := strings.TrimSuffix(word, "s"); {
		case initialisms[word]:
			b.WriteString(strings.ToUpper(word))
		case initialisms[stem]:
			b.WriteString(strings.ToUpper(stem) + "s")
		default:
			runes := []rune(word)
			b.WriteString(string(unicode.ToUpper(runes[0])) + string(runes[1:]))
		}
	}
	if !token.IsExported(b.String()) || !token.IsIdentifier(b.String()) {
		return "X" + b.String()
	}
	return b.String()
}

// unexported is the reverse for an exported identifier: IDsOfURL gives idsOfURL, and
// URLPath gives urlPath.
func unexported(name string) string {
	runes := []rune(name)
	capitals := slices.IndexFunc(runes, func(r rune) bool { return !unicode.IsUpper(r) })
	switch {
	case capitals < 0:
		capitals = len(runes)
	case capitals > 1 && unicode.IsLower(runes[capitals]) && !initialisms[strings.ToLower(string(runes[:capitals]))]:
		capitals--
	}
	lower := strings.ToLower(string(runes[:capitals])) + string(runes[capitals:])
	if token.IsExported(lower) { // some capitals have no small form
		return "x" + lower
	}
	return lower
}

// singular returns the name for one row of a table: order_items gives order_item,
// and items_by_user gives item_by_user.
func singular(name string) string {
	if i := strings.Index(name, "_by_"); i > 0 {
		return prose.Singular(name[:i]) + name[i:]
	}
	return prose.Singular(name)
}
