package syntax

import (
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// QuoteName returns a name as CQL, in double quotes if it needs them.
func QuoteName(name string) string {
	bare := name != "" && isLetter(name[0])
	for i := 0; bare && i < len(name); i++ {
		bare = isWordByte(name[i]) && toLower(name[i]) == name[i]
	}
	if word, known := keywords[name]; bare && (!known || word.isName()) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Suggest adds to err the candidate that name may be a misspelling of, and
// returns err.
func Suggest(err *diag.Error, name string, candidates []string) *diag.Error {
	if near := diag.Suggest(name, candidates); near != "" {
		return err.Hintf("Did you mean %s?", QuoteName(near))
	}
	return err
}

// QuoteString returns s as a string constant.
func QuoteString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// String returns the name as CQL.
func (n QualifiedName) String() string {
	if n.Keyspace == "" {
		return QuoteName(n.Name)
	}
	return QuoteName(n.Keyspace) + "." + QuoteName(n.Name)
}

// QuoteTypeName is QuoteName for a user type, which fewer words may name.
func QuoteTypeName(name string) string {
	if word, known := keywords[name]; known && !word.isTypeName() || isReservedTypeName(name) {
		return `"` + name + `"`
	}
	return QuoteName(name)
}

// String returns the type as CQL.
func (t *TypeName) String() string {
	switch {
	case t.Custom:
		return QuoteString(t.Name)
	case t.User:
		return qualifierText(t.Keyspace) + QuoteTypeName(t.Name)
	case t.Args == nil:
		return t.Name
	}
	args := make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i] = arg.String()
	}
	if t.Name == "vector" {
		args = append(args, strconv.Itoa(t.Dimension))
	}
	return t.Name + "<" + strings.Join(args, ", ") + ">"
}

func qualifierText(name string) string {
	if name == "" {
		return ""
	}
	return QuoteName(name) + "."
}

// Format returns x as CQL.
func Format(x Expr) string {
	var f formatter
	f.expr(x)
	return f.String()
}

type formatter struct{ strings.Builder }

// wrap writes x, which may be nil, between two texts.
func (f *formatter) wrap(before string, x Expr, after string) {
	f.WriteString(before)
	f.expr(x)
	f.WriteString(after)
}

func (f *formatter) expr(x Expr) {
	switch x := x.(type) {
	case *Literal:
		f.WriteString(x.cql())
	case *Marker:
		if x.Name == "" {
			f.WriteString("?")
		} else {
			f.WriteString(":" + QuoteName(x.Name))
		}
	case *Column:
		f.WriteString(QuoteName(x.Name))
	case *Field:
		f.wrap("", x.X, "."+QuoteName(x.Name.Name))
	case *Element:
		f.expr(x.X)
		f.wrap("[", x.Key, "]")
	case *Slice:
		f.expr(x.X)
		f.wrap("[", x.From, "..")
		f.wrap("", x.To, "]")
	case *Star:
		f.WriteString(qualifierText(x.Table.Name) + "*")
	case *Call:
		name := QuoteName(x.Func.Name)
		if x.Func.Name == "token" {
			name = "token"
		}
		f.list(qualifierText(x.Func.Keyspace)+name+"(", x.Args, nil, ")")
	case *Cast:
		f.wrap("cast(", x.X, " as "+x.Type.String()+")")
	case *TypeHint:
		f.wrap("("+x.Type.String()+")", x.X, "")
	case *Negation:
		f.negation(x)
	case *Arithmetic:
		f.wrap("", x.X, " "+string(x.Op)+" ")
		f.expr(x.Y)
	case *ListLiteral:
		f.list("[", x.Elems, nil, "]")
	case *SetLiteral:
		f.list("{", x.Elems, nil, "}")
	case *TupleLiteral:
		f.list("(", x.Elems, nil, ")")
	case *MapLiteral:
		f.list("{", x.Values, func(i int) { f.expr(x.Keys[i]) }, "}")
	case *UserLiteral:
		f.list("{", x.Values, func(i int) { f.WriteString(QuoteName(x.Fields[i].Name)) }, "}")
	}
}

// negation keeps the sign apart from an operand that would absorb it.
func (f *formatter) negation(x *Negation) {
	operand := Format(x.X)
	sign := "-"
	if t := (&lexer{src: sign + operand}).scan(0); !t.is(sign) || t.Start > 0 {
		sign = "- "
	}
	f.WriteString(sign + operand)
}

// list writes values in brackets, each after its key if there are keys.
func (f *formatter) list(opener string, values []Expr, key func(i int), closer string) {
	f.WriteString(opener)
	for i, value := range values {
		if i > 0 {
			f.WriteString(", ")
		}
		if key != nil {
			key(i)
			f.WriteString(": ")
		}
		f.expr(value)
	}
	f.WriteString(closer)
}

func (l *Literal) cql() string {
	switch l.Kind {
	case NullLiteral:
		return "NULL"
	case StringLiteral:
		return QuoteString(l.Text)
	}
	return l.Text
}

// Walk calls visit for x, which may be nil, and then, if visit returns true,
// walks x's operands in the order of the text.
func Walk(x Expr, visit func(Expr) bool) {
	if x == nil || !visit(x) {
		return
	}
	walk := func(operands ...Expr) {
		for _, operand := range operands {
			Walk(operand, visit)
		}
	}
	switch x := x.(type) {
	case *Field:
		walk(x.X)
	case *Element:
		walk(x.X, x.Key)
	case *Slice:
		walk(x.X, x.From, x.To)
	case *Call:
		walk(x.Args...)
	case *Cast:
		walk(x.X)
	case *TypeHint:
		walk(x.X)
	case *Negation:
		walk(x.X)
	case *Arithmetic:
		walk(x.X, x.Y)
	case *ListLiteral:
		walk(x.Elems...)
	case *SetLiteral:
		walk(x.Elems...)
	case *TupleLiteral:
		walk(x.Elems...)
	case *UserLiteral:
		walk(x.Values...)
	case *MapLiteral:
		for i, key := range x.Keys {
			walk(key, x.Values[i])
		}
	}
}
