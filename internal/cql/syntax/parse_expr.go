package syntax

// CQL has two grammars of expressions. A term is a value, and names no column;
// a selector may. They share their operators and brackets, so the rules for
// those take the rule for their parts.
type rule = func(*parser) Expr

func (p *parser) term() Expr { return p.sum((*parser).signedTerm, false) }

func (p *parser) selector() Expr { return p.sum((*parser).signedSelector, false) }

// sum parses arithmetic. With prepend, it leaves a final "+ column" alone.
func (p *parser) sum(operand rule, prepend bool) Expr {
	depth := p.depth
	p.deepen()
	x := p.product(operand)
	for p.tok.is("-") || p.tok.is("+") && (!prepend || !p.isBareColumn(p.peek(1))) {
		op := p.operator()
		y := p.product(operand)
		x = &Arithmetic{x.Pos().To(y.Pos()), op, x, y}
	}
	p.depth = depth
	return x
}

func (p *parser) product(operand rule) Expr {
	depth := p.depth
	x := operand(p)
	for p.tok.is("*") || p.tok.is("/") || p.tok.is("%") {
		op := p.operator()
		y := operand(p)
		x = &Arithmetic{x.Pos().To(y.Pos()), op, x, y}
	}
	p.depth = depth
	return x
}

func (p *parser) operator() byte {
	p.deepen()
	p.next()
	return p.prev.text[0]
}

// isBareColumn reports whether t is a name that does not begin a call.
func (p *parser) isBareColumn(t token) bool {
	if !t.isColumn() {
		return false
	}
	next := p.scan(t.End)
	return !next.is("(") && !next.is(".")
}

// callsFunction reports whether a function's name and its parenthesis begin at t.
func (p *parser) callsFunction(t token) bool {
	if !t.isName() && !t.is("token") {
		return false
	}
	next := p.scan(t.End)
	if next.is(".") && t.isName() {
		t = p.scan(next.End)
		next = p.scan(t.End)
	}
	return next.is("(") && t.isFunctionName()
}

func (p *parser) signedTerm() Expr {
	start := p.tok.Start
	if !p.accept("-") {
		return p.simpleTerm()
	}
	x := p.simpleTerm()
	return &Negation{p.since(start), x}
}

func (p *parser) simpleTerm() Expr {
	switch {
	case p.atConstantOrMarker():
		return p.constantOrMarker()
	case p.tok.is("["):
		return p.listLiteral((*parser).term)
	case p.tok.is("{") && p.atFieldLiteral():
		return p.userLiteral()
	case p.tok.is("{"):
		return p.setOrMap((*parser).term)
	case p.tok.is("(") && p.atTypeHint(false):
		return p.typeHint((*parser).simpleTerm)
	case p.tok.is("("):
		return p.tupleLiteral((*parser).term)
	case p.tok.is("cast") && p.peekIs("("):
		return p.cast((*parser).simpleTerm)
	case !p.callsFunction(p.tok):
		p.failValue()
	}
	return p.call((*parser).term)
}

func (p *parser) signedSelector() Expr {
	start := p.tok.Start
	if !p.tok.is("-") {
		return p.parts(p.simpleSelector())
	}
	p.operator()
	x := p.signedSelector()
	return &Negation{p.since(start), x}
}

func (p *parser) simpleSelector() Expr {
	switch {
	case p.tok.isAny("writetime", "maxwritetime", "ttl") && p.peekIs("("):
		return p.callOfOne(func(p *parser) Expr { return p.parts(&Column{p.declaredColumn()}) })
	case p.tok.is("count") && p.atCountStar():
		return p.callOfOne(func(p *parser) Expr { p.next(); return &Star{Span: p.prev.Span} })
	case p.tok.is("cast") && p.peekIs("("):
		return p.cast((*parser).selector)
	case p.callsFunction(p.tok):
		return p.call((*parser).selector)
	case p.tok.isName():
		return p.column()
	case p.tok.is("["):
		return p.listLiteral((*parser).selector)
	case p.tok.is("{"):
		return fieldsIfNamed(p.setOrMap((*parser).selector))
	case p.tok.is("(") && p.atTypeHint(true):
		return p.typeHint((*parser).simpleSelector)
	case p.tok.is("("):
		return p.tupleLiteral((*parser).selector)
	case !p.atConstantOrMarker():
		p.failName("a column name or a value")
	}
	return p.constantOrMarker()
}

func (p *parser) atCountStar() bool {
	second := p.peek(2)
	return p.peekIs("(") && second.is("*")
}

// parts parses the fields, elements and slices that a selector takes of x.
func (p *parser) parts(x Expr) Expr {
	for start := x.Pos().Start; p.tok.is(".") || p.tok.is("["); {
		if p.operator() == '.' {
			name := p.fieldName()
			x = &Field{p.since(start), x, name}
		} else {
			x = p.elementOrSlice(x)
		}
	}
	return x
}

func (p *parser) elementOrSlice(x Expr) Expr {
	var from, to Expr
	if !p.tok.is("..") {
		if from = p.term(); !p.tok.is("..") {
			p.expect("]")
			return &Element{p.since(x.Pos().Start), x, from}
		}
	}
	if p.next(); from == nil || !p.tok.is("]") {
		to = p.term()
	}
	p.expect("]")
	return &Slice{p.since(x.Pos().Start), x, from, to}
}

func (p *parser) atMarker() bool { return p.tok.is("?") || p.tok.is(":") }

func (p *parser) atConstantOrMarker() bool {
	return p.tok.kind == constantToken || p.atMarker() || p.tok.is("null")
}

func (p *parser) constantOrMarker() Expr {
	if p.atMarker() {
		return p.marker()
	}
	return p.literal()
}

// literal takes the current token, which is a constant or NULL.
func (p *parser) literal() *Literal {
	p.next()
	return p.literals.new(Literal{p.prev.Span, p.prev.literal, p.prev.text})
}

func (p *parser) literalOf(kind LiteralKind, what string) *Literal {
	if !p.tok.isConstant(kind) {
		p.fail(what)
	}
	return p.literal()
}

func (p *parser) literalOrMarker(kind LiteralKind, what string) Expr {
	if p.atMarker() {
		return p.marker()
	}
	return p.literalOf(kind, what)
}

func (p *parser) marker() Expr {
	start, name := p.tok.Start, ""
	if !p.accept("?") {
		if !p.accept(":") {
			p.fail("a bind marker")
		}
		name = p.name("a name for the bind marker").Name
	}
	m := p.markers.new(Marker{p.since(start), len(p.out.Markers), name})
	if p.out.Markers == nil {
		p.out.Markers = make([]*Marker, 0, 4)
	}
	p.out.Markers = append(p.out.Markers, m)
	return m
}

func (p *parser) call(argument rule) Expr {
	name := p.functionName()
	p.expect("(")
	args := p.listUntil(")", argument)
	return &Call{p.since(name.Start), name, args}
}

// callOfOne parses a call that the grammar spells out, such as ttl(c).
func (p *parser) callOfOne(argument rule) Expr {
	name := QualifiedName{Span: p.tok.Span, Name: p.tok.text}
	p.next()
	p.expect("(")
	x := argument(p)
	p.expect(")")
	return &Call{p.since(name.Start), name, []Expr{x}}
}

func (p *parser) cast(operand rule) Expr {
	start := p.tok.Start
	p.deepen()
	p.expect("cast", "(")
	x := operand(p)
	p.expect("as")
	t := p.nativeType()
	p.expect(")")
	return &Cast{p.since(start), x, t}
}

// atTypeHint tells (type) x from a tuple. A lone name or string in parentheses
// is a type if an operand follows.
func (p *parser) atTypeHint(inSelector bool) bool {
	first := p.peek(1)
	if !first.isName() && !first.is("set") && !first.isConstant(StringLiteral) {
		return false
	}
	last, next := first, p.scan(first.End)
	if next.is("<") {
		return first.isAny(genericTypes...)
	}
	if next.is(".") && first.isName() {
		last = p.scan(next.End)
		next = p.scan(last.End)
	}
	if !next.is(")") || last.kind == specialFormWord && !last.is("key") {
		return false
	}
	operand := p.scan(next.End)
	if inSelector {
		return p.startsSelector(operand) && !operand.is("-")
	}
	// In {('a'): 1} the colon is the map's, and in {('a') :b} a marker's.
	if after := p.scan(operand.End); operand.is(":") && first.kind == constantToken {
		return p.isBareColumn(after)
	}
	return first.isName() || startsValue(operand) || p.callsFunction(operand)
}

func startsValue(t token) bool {
	return t.kind == constantToken || t.isAny("?", ":", "null", "(", "[", "{")
}

// startsSelector reports whether a selector begins at t. AS can be a column's
// name, but not when it is followed by one and no more.
func (p *parser) startsSelector(t token) bool {
	if t.is("as") || t.is(":") {
		name := p.scan(t.End)
		if after := p.scan(name.End); t.is("as") {
			return !name.isName() || name.is("as") && after.isName()
		}
		return name.isName()
	}
	return t.isName() || startsValue(t) || t.is("token") || t.is("-")
}

func (p *parser) typeHint(operand rule) Expr {
	start := p.tok.Start
	p.deepen()
	p.expect("(")
	t := p.typeName()
	p.expect(")")
	x := operand(p)
	return &TypeHint{p.since(start), t, x}
}

func (p *parser) listLiteral(element rule) Expr {
	start := p.tok.Start
	p.expect("[")
	elems := p.listUntil("]", element)
	return &ListLiteral{p.since(start), elems}
}

func (p *parser) tupleLiteral(element rule) Expr {
	start := p.tok.Start
	elems := p.parenthesised(element)
	return &TupleLiteral{p.since(start), elems}
}

func (p *parser) setOrMap(element rule) Expr {
	start := p.tok.Start
	p.expect("{")
	if p.accept("}") {
		return &SetLiteral{Span: p.since(start)}
	}
	keys := []Expr{element(p)}
	var values []Expr
	if p.accept(":") {
		values = []Expr{element(p)}
	}
	for p.accept(",") {
		if keys = append(keys, element(p)); values != nil {
			p.expect(":")
			values = append(values, element(p))
		}
	}
	p.closeList("}")
	if values == nil {
		return &SetLiteral{p.since(start), keys}
	}
	return &MapLiteral{p.since(start), keys, values}
}

func (p *parser) atFieldLiteral() bool {
	name := p.peek(1)
	if !name.isName() {
		return false
	}
	colon := p.scan(name.End)
	return colon.is(":")
}

func (p *parser) userLiteral() Expr {
	start, u := p.tok.Start, &UserLiteral{}
	p.expect("{")
	u.Values = p.separated(",", func(p *parser) Expr {
		u.Fields = append(u.Fields, p.fieldName())
		p.expect(":")
		return p.term()
	})
	p.closeList("}")
	u.Span = p.since(start)
	return u
}

// fieldsIfNamed turns a map whose keys are all bare names into a UserLiteral.
func fieldsIfNamed(x Expr) Expr {
	m, ok := x.(*MapLiteral)
	if !ok {
		return x
	}
	fields := make([]Ident, len(m.Keys))
	for i, key := range m.Keys {
		column, ok := key.(*Column)
		if !ok {
			return m
		}
		fields[i] = column.Ident
	}
	return &UserLiteral{m.Span, fields, m.Values}
}
