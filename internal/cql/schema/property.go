package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// property is one term of a WITH clause. Cassandra reads every constant in it
// as text, so that 1 and '1' are the same.
type property struct {
	diag.Span
	name    string
	text    string
	entries map[string]string // nil unless the value is a map
}

type properties []property

// readProperties relies on the parser, which allows only constants in a map.
func readProperties(with []syntax.Property) properties {
	props := make(properties, len(with))
	for i, w := range with {
		props[i] = property{Span: w.Span, name: w.Name.Name, entries: map[string]string{}}
		switch v := w.Value.(type) {
		case *syntax.Literal:
			props[i].text, props[i].entries = v.Text, nil
		case *syntax.MapLiteral:
			for n, key := range v.Keys {
				props[i].entries[key.(*syntax.Literal).Text] = v.Values[n].(*syntax.Literal).Text
			}
		}
	}
	return props
}

// find returns the named property, or nil.
func (ps properties) find(name string) *property {
	if i := slices.IndexFunc(ps, func(p property) bool { return p.name == name }); i >= 0 {
		return &ps[i]
	}
	return nil
}

// only refuses any property that is not among the known ones.
func (ps properties) only(known ...string) error {
	for _, p := range ps {
		if !slices.Contains(known, p.name) {
			return syntax.Suggest(syntaxf("Unknown property '%s'", p.name).At(p), p.name, known)
		}
	}
	return nil
}

func (p *property) asText() (string, error) {
	if p.entries != nil {
		return "", syntaxf("Invalid value for property '%s'. It should be a string", p.name).At(p)
	}
	return p.text, nil
}

// asMap returns the entries, which the caller may change. A property that is
// absent has none.
func (p *property) asMap() (map[string]string, error) {
	if p == nil {
		return nil, nil
	}
	if p.entries == nil {
		return nil, syntaxf("Invalid value for property '%s'. It should be a map", p.name).At(p)
	}
	return maps.Clone(p.entries), nil
}

func (p *property) asBool() (bool, error) {
	text, err := p.asText()
	if err != nil {
		return false, err
	}
	switch strings.ToLower(text) {
	case "1", "true", "yes":
		return true, nil
	case "0", "false", "no":
		return false, nil
	}
	return false, syntaxf("Invalid boolean value %s for '%s'", text, p.name).At(p).Hintf("Write true or false")
}

func (p *property) asInt() (int32, error) {
	text, err := p.asText()
	if err != nil {
		return 0, err
	}
	n, ok := parseInt(text)
	if !ok {
		return 0, syntaxf("Invalid integer value %s for '%s'", text, p.name).At(p)
	}
	return int32(n), nil
}

func (p *property) asDouble() (float64, error) {
	text, err := p.asText()
	if err != nil {
		return 0, err
	}
	f, ok := parseDouble(text)
	if !ok {
		return 0, syntaxf("Invalid double value %s for '%s'", text, p.name).At(p)
	}
	return f, nil
}

// parseInt reads a number that fits in 32 bits.
func parseInt(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 32)
	return n, err == nil
}

func parseDouble(text string) (float64, bool) {
	v, err := types.Double.Parse(text)
	if err != nil || len(v) == 0 {
		return 0, false
	}
	return types.AsFloat(v), true
}

// formatDouble writes f as Java does.
func formatDouble(f float64) string { return string(types.Double.AppendLiteral(nil, types.Float64(f))) }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isBool(text string) bool { return isOneOf(text, "true", "false") }

// isOneOf reports whether text is one of the words, in any case.
func isOneOf(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(text, w) })
}

// take removes an entry from m and returns it.
func take(m map[string]string, key string) (string, bool) {
	value, ok := m[key]
	delete(m, key)
	return value, ok
}

// className returns a Java class's full name; one with no dot is in pkg.
func className(pkg, name string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return pkg + name
}

// keyList returns the keys of m as Java prints a set.
func keyList(m map[string]string) string { return "[" + strings.Join(sortedKeys(m), ", ") + "]" }

func syntaxf(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Syntax, format, args...)
}

func configf(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Config, format, args...)
}
