package eval

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// text spells x as Cassandra does in messages and in the names of result
// columns. Programs read columns by those names, so this cannot be
// syntax.Format: nothing is escaped, and functions show their keyspace.
func (c *checker) text(x syntax.Expr) string {
	switch x := x.(type) {
	case nil:
		return ""
	case *syntax.Literal:
		return literalText(x)
	case *syntax.Marker:
		return "?"
	case *syntax.Column:
		return x.Name
	case *syntax.Star:
		return "*"
	case *syntax.Field:
		return c.text(x.X) + "." + x.Name.Name
	case *syntax.Element:
		return c.text(x.X) + "[" + c.terms().text(x.Key) + "]"
	case *syntax.Slice:
		return c.text(x.X) + "[" + c.terms().text(x.From) + ".." + c.terms().text(x.To) + "]"
	case *syntax.TypeHint:
		return "(" + c.typeText(x.Type) + ")" + c.text(x.X)
	case *syntax.ListLiteral:
		return "[" + c.listText(x.Elems) + "]"
	case *syntax.SetLiteral:
		return "{" + c.listText(x.Elems) + "}"
	case *syntax.TupleLiteral:
		return "(" + c.listText(x.Elems) + ")"
	case *syntax.MapLiteral:
		return c.entriesText(x.Keys, x.Values)
	case *syntax.UserLiteral:
		return c.entriesText(asColumns(x.Fields), x.Values)
	}
	if c.selecting {
		return c.selectedCallText(x)
	}
	name, args, _ := callOf(x)
	if name.Name != "token" {
		name.Name = syntax.QuoteName(name.Name)
	}
	return function.Spell(name) + "(" + c.listText(args) + ")"
}

// terms returns a checker for the terms that stand inside a selector.
func (c *checker) terms() *checker {
	return &checker{scope: c.scope, keyspace: c.keyspace, table: c.table}
}

func literalText(x *syntax.Literal) string {
	switch x.Kind {
	case syntax.NullLiteral:
		return "NULL"
	case syntax.StringLiteral:
		return "'" + x.Text + "'"
	}
	return x.Text
}

func (c *checker) selectedCallText(x syntax.Expr) string {
	switch x := x.(type) {
	case *syntax.Arithmetic:
		return fmt.Sprintf("%s %c %s", c.text(x.X), x.Op, c.text(x.Y))
	case *syntax.Negation:
		return "-" + c.text(x.X)
	case *syntax.Cast:
		if c.castsToOwnType(x) {
			return c.text(x.X)
		}
		return "cast(" + c.text(x.X) + " as " + x.Type.Name + ")"
	}
	call := x.(*syntax.Call)
	name := call.Func.Name
	if countsRows(x) || name == function.CountRows {
		return "count"
	}
	if to, ok := strings.CutPrefix(name, function.CastPrefix); ok {
		return "cast(" + c.listText(call.Args) + " as " + to + ")"
	}
	if _, ok := stampKindOf(call); !ok {
		name = function.Keyspace + "." + name
	}
	return name + "(" + c.listText(call.Args) + ")"
}

func (c *checker) listText(elems []syntax.Expr) string {
	texts := make([]string, len(elems))
	for i, x := range elems {
		texts[i] = c.text(x)
	}
	return strings.Join(texts, ", ")
}

func (c *checker) entriesText(keys, values []syntax.Expr) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = c.text(key) + ": " + c.text(values[i])
	}
	return "{" + strings.Join(texts, ", ") + "}"
}

func (c *checker) typeText(t *syntax.TypeName) string {
	switch {
	case t.User:
		return cmp.Or(t.Keyspace, c.keyspace) + "." + t.Name
	case t.Custom:
		return "'" + t.Name + "'"
	case len(t.Args) == 0:
		return t.Name
	case t.Name == "frozen" && t.Args[0].Name == "tuple":
		return c.typeText(t.Args[0])
	}
	var args []string
	for _, arg := range t.Args {
		args = append(args, c.typeText(arg))
	}
	if t.Name == "vector" {
		args = append(args, fmt.Sprint(t.Dimension))
	}
	return t.Name + "<" + strings.Join(args, ", ") + ">"
}
