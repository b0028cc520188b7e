package syntax

import (
	"slices"
	"strconv"
)

// name takes an identifier; what says which, should it be missing.
func (p *parser) name(what string) Ident {
	if !p.tok.isName() {
		p.failName(what)
	}
	p.next()
	return Ident{p.prev.Span, p.prev.text}
}

// declaredColumn is a column's name where it cannot be the empty one.
func (p *parser) declaredColumn() Ident { return p.name("a column name") }

func (p *parser) fieldName() Ident { return p.name("a field name") }

func (p *parser) columnName() Ident {
	if p.tok.isColumn() && !p.tok.isName() {
		p.next()
		return Ident{Span: p.prev.Span}
	}
	return p.declaredColumn()
}

func (p *parser) column() *Column { return p.columns.new(Column{p.columnName()}) }

// objectName takes the name of a keyspace, table or index.
func (p *parser) objectName(kind string) Ident {
	switch {
	case p.tok.is("?"):
		p.refuse(p.tok, "Write the name in the statement.", "Bind variables cannot be used for %s names", kind)
	case kind == "index" && !p.tok.isName():
		p.failName("an index name")
	case !p.tok.isName():
		p.failName("a " + kind + " name")
	}
	return p.name(kind)
}

func (p *parser) qualifiedName(kind string) QualifiedName {
	if p.tok.is("?") && p.peekIs(".") {
		kind = "keyspace"
	}
	first := p.objectName(kind)
	if !p.accept(".") {
		return QualifiedName{Span: first.Span, Name: first.Name}
	}
	second := p.objectName(kind)
	return QualifiedName{first.To(second.Span), first.Name, second.Name}
}

func (p *parser) tableName() QualifiedName { return p.qualifiedName("table") }

// qualifier takes the keyspace before a type or function, if there is one.
func (p *parser) qualifier() string {
	if !p.tok.isName() || !p.peekIs(".") {
		return ""
	}
	keyspace := p.tok.text
	p.next()
	p.next()
	return keyspace
}

func (p *parser) functionName() QualifiedName {
	start, keyspace := p.tok.Start, p.qualifier()
	if !p.tok.isFunctionName() {
		p.failName("a function name")
	}
	p.next()
	return QualifiedName{p.since(start), keyspace, p.prev.text}
}

func (p *parser) userTypeName() QualifiedName {
	start, keyspace := p.tok.Start, p.qualifier()
	if !p.tok.isTypeName() {
		p.failName("a type name")
	}
	if written := p.written(p.tok); isReservedTypeName(written) {
		p.refuse(p.tok, "CQL has no such type. A user type of this name needs double quotes.",
			"Invalid (reserved) user type name %s", written)
	}
	p.next()
	return QualifiedName{p.since(start), keyspace, p.prev.text}
}

// isReservedTypeName reports whether Cassandra keeps the name for a future type.
// It does so in lower case only.
func isReservedTypeName(name string) bool {
	return slices.Contains([]string{"byte", "complex", "enum", "interval", "macaddr", "bitstring"}, name)
}

func (p *parser) typeName() *TypeName {
	start, t := p.tok.Start, &TypeName{Name: p.tok.text}
	switch {
	case p.tok.isConstant(StringLiteral):
		t.Custom = true
		p.next()
	case p.tok.kind == nativeTypeWord && !p.peekIs("."):
		p.next()
	case p.tok.is("set"), p.atGenericType():
		p.next()
		p.typeArguments(t)
	case !p.tok.isName():
		p.fail("a type")
	default:
		name := p.userTypeName()
		t.Keyspace, t.Name, t.User = name.Keyspace, name.Name, true
	}
	t.Span = p.since(start)
	return t
}

var genericTypes = []string{"frozen", "list", "map", "set", "tuple", "vector"}

func (p *parser) atGenericType() bool {
	return p.tok.isAny(genericTypes...) && p.peekIs("<")
}

func (p *parser) typeArguments(t *TypeName) {
	p.deepen()
	p.expect("<")
	t.Args = []*TypeName{p.typeName()}
	switch first := t.Args[0]; t.Name {
	case "map":
		p.expect(",")
		t.Args = append(t.Args, p.typeName())
	case "tuple":
		for p.accept(",") {
			t.Args = append(t.Args, p.typeName())
		}
	case "vector":
		p.expect(",")
		t.Dimension = p.dimension()
	case "frozen":
		if !first.User && first.Args == nil {
			p.refuse(first, "Leave frozen<> out.",
				"frozen<> is only allowed on collections, tuples, and user-defined types (got %s)", first)
		}
	}
	p.expect(">")
	p.depth--
}

func (p *parser) dimension() int {
	text := p.literalOf(IntegerLiteral, "the vector's dimension")
	n, err := strconv.ParseInt(text.Text, 10, 32)
	if err != nil {
		p.refuse(text, "", "the vector's dimension is out of range")
	}
	return int(n)
}

func (p *parser) nativeType() *TypeName {
	if p.tok.kind != nativeTypeWord {
		p.fail("a native type, such as int or text")
	}
	p.next()
	return &TypeName{Span: p.prev.Span, Name: p.prev.text}
}
