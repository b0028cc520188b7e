package syntax

// relationStyle says where a relation stands.
type relationStyle uint8

const (
	inWrite  relationStyle = iota // the WHERE of an UPDATE or DELETE
	inSelect                      // where the model language allows table.column
)

func (p *parser) where(style relationStyle) []Relation {
	return p.separated("and", func(p *parser) Relation {
		if p.written(p.tok) == "expr" && p.at(p.tok.End) == '(' {
			return p.indexExpression(style)
		}
		return p.relation(style)
	})
}

// indexExpression parses expr(index, value), which only custom indexes answer.
func (p *parser) indexExpression(style relationStyle) Relation {
	p.expect("expr", "(")
	index := p.objectName("index")
	p.expect(",")
	p.term()
	p.expect(")")
	p.unsupport(customExpressions)
	p.unsupported.Phrase = "Invalid index expression. Index " + index.Name + " does not support custom expressions"
	if style == inWrite {
		p.unsupported.Phrase = "Custom index expressions cannot be used in WHERE clauses for UPDATE or DELETE statements"
	}
	return Relation{}
}

func (p *parser) relation(style relationStyle) Relation {
	start := p.tok.Start
	var r Relation
	switch {
	case p.tok.is("token"):
		name := p.functionName()
		columns := p.parenthesised(func(p *parser) Expr { return p.column() })
		r.Left = &Call{p.since(start), name, columns}
		r.Op, r.Right = p.comparison(), p.term()
	case p.tok.is("(") && p.atColumnTuple():
		p.tupleRelation(&r, style)
	case p.accept("("):
		p.deepen()
		r = p.relation(style)
		p.depth--
		if p.tok.is("and") {
			p.failWith("')'", "Parentheses may hold one relation only. Leave them out.")
		}
		p.expect(")")
		return r
	default:
		p.columnRelation(&r, style)
	}
	r.Span = p.since(start)
	return r
}

func (p *parser) atColumnTuple() bool {
	name, next := p.peek(1), p.peek(2)
	if next.is(".") {
		next = p.peek(4)
	}
	return name.isColumn() && (next.is(",") || next.is(")"))
}

// restrictedColumn parses a column that WHERE or ORDER BY names.
func (p *parser) restrictedColumn(style relationStyle) Expr {
	column := p.column()
	if style != inSelect || !p.accept(".") {
		return column
	}
	name := p.declaredColumn()
	x := &Field{column.To(name.Span), column, name}
	p.notCQL(x, "a field or a table's name cannot be used here", "CQL restricts and sorts by whole columns, under their bare names.")
	return x
}

func (p *parser) columnRelation(r *Relation, style relationStyle) {
	r.Left = p.restrictedColumn(style)
	switch {
	case p.tok.is("["):
		r.Left = p.element(r.Left)
		r.Op, r.Right = p.comparison(), p.term()
	case p.accept("like"):
		r.Op, r.Right = Like, p.term()
	case p.acceptPhrase("is", "not", "null"):
		r.Op = IsNotNull
	default:
		p.predicate(r, true)
	}
}

// predicate parses the operators that WHERE and IF share, and their operand.
func (p *parser) predicate(r *Relation, wholeColumn bool) {
	switch {
	case p.accept("in"):
		if r.Op = In; p.atMarker() {
			r.Right = p.marker()
			return
		}
		p.expect("(")
		r.List = p.listUntil(")", (*parser).term)
	case wholeColumn && p.accept("contains"):
		r.Op = Contains
		if p.tok.is("key") && !p.peekIs(".") {
			r.Op = ContainsKey
			p.next()
		}
		r.Right = p.term()
	default:
		r.Op, r.Right = p.comparison(), p.term()
	}
}

func (p *parser) comparison() Operator {
	for op := Eq; op <= GreaterEq; op++ {
		if p.accept(op.String()) {
			return op
		}
	}
	p.fail("an operator, such as = or <")
	return 0
}

func (p *parser) tupleRelation(r *Relation, style relationStyle) {
	r.Left = p.tupleLiteral(func(p *parser) Expr { return p.restrictedColumn(style) })
	if !p.accept("in") {
		r.Op = p.comparison()
		r.Right = p.tupleRule()(p)
		return
	}
	if r.Op = In; p.atMarker() {
		r.Right = p.marker()
		return
	}
	p.expect("(")
	r.List = p.listUntil(")", p.tupleRule())
}

// tupleRule returns the rule for the tuples that begin here: a list of them is
// all markers or all literals.
func (p *parser) tupleRule() rule {
	if p.atMarker() {
		return (*parser).marker
	}
	return func(p *parser) Expr { return p.tupleLiteral((*parser).term) }
}

func (p *parser) element(x Expr) Expr {
	p.expect("[")
	key := p.term()
	p.expect("]")
	return &Element{p.since(x.Pos().Start), x, key}
}

// target parses a column, or one element or field of it.
func (p *parser) target() Expr {
	column := p.column()
	switch {
	case p.tok.is("["):
		return p.element(column)
	case p.accept("."):
		name := p.fieldName()
		return &Field{column.To(name.Span), column, name}
	}
	return column
}

// conditions parses the IF clause of an UPDATE or DELETE.
func (p *parser) conditions() Conditions {
	if !p.accept("if") {
		return Conditions{}
	}
	if p.tok.is("not") {
		p.failWith("EXISTS or a condition", "IF NOT EXISTS belongs to INSERT.")
	}
	if p.tok.is("exists") {
		if next := p.peek(1); !next.isAny("=", "!=", "<", "<=", ">", ">=", "in", "contains", "[", ".") {
			p.next()
			return Conditions{Exists: true}
		}
	}
	return Conditions{If: p.separated("and", (*parser).condition)}
}

func (p *parser) condition() Relation {
	r := Relation{Left: p.target()}
	_, whole := r.Left.(*Column)
	p.predicate(&r, whole)
	r.Span = p.since(r.Left.Pos().Start)
	return r
}
