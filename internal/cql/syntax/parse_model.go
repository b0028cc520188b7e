package syntax

import "strings"

const onlyInModels = "Put it in a model file, and run partita serve with that file."

func (p *parser) createEntity(start int) *CreateEntity {
	p.notCQL(p.since(start), "CREATE ENTITY is not CQL", onlyInModels)
	s := &CreateEntity{Name: p.tableName()}
	p.definitions(func() { p.entityDefinition(s) })
	if p.accept("with") {
		if p.tok.is("clustering") {
			p.failWith("an option's name", "An entity has no order. Put ORDER BY in the queries that need one.")
		}
		s.With = p.properties()
	}
	s.Span = p.since(start)
	return s
}

func (p *parser) entityDefinition(s *CreateEntity) {
	start := p.tok.Start
	switch {
	case p.tok.is("primary"):
		s.Keys = append(s.Keys, p.primaryKey())
	case p.tok.is("unique") && p.peekIs("("):
		p.next()
		columns := p.columnList()
		s.Uniques = append(s.Uniques, Unique{p.since(start), columns})
	case p.acceptPair("foreign", "key"):
		s.References = append(s.References, p.reference(start, p.columnList()))
	default:
		s.Columns = append(s.Columns, p.entityColumn(s))
	}
}

func (p *parser) reference(start int, columns []Ident) Reference {
	p.expect("references")
	r := Reference{Columns: columns, Parent: p.tableName()}
	if p.tok.is("(") {
		r.ParentColumns = p.columnList()
	}
	if p.tok.is("on") {
		p.failWith("',' or ')'", "REFERENCES is not enforced, so it has no ON DELETE or ON UPDATE.")
	}
	r.Span = p.since(start)
	return r
}

// columnClauses are the words that begin a rule or a figure of an entity's
// column. They may come in any order.
var columnClauses = []string{
	"primary", "unique", "references", "not", "immutable", "default", "bytes", "distinct", "largest", "per_day",
}

func (p *parser) entityColumn(s *CreateEntity) EntityColumn {
	c := EntityColumn{Name: p.declaredColumn(), Type: p.typeName()}
	seen := map[string]bool{}
	for p.tok.isAny(columnClauses...) {
		if seen[p.tok.text] {
			p.refuse(p.tok, "Keep one of them.", "column %s has %s twice", QuoteName(c.Name.Name), strings.ToUpper(p.tok.text))
		}
		seen[p.tok.text] = true
		p.columnClause(s, &c)
	}
	if p.tok.is("static") {
		p.failWith("',' or ')'", "An entity has no static columns. Put the value in a parent entity, and JOIN it.")
	}
	if p.tok.isWord() && !p.startsLine() && suggestKeyword(p.tok, columnClauses) != "" {
		p.failWord("',' or ')'", columnClauses)
	}
	c.Span = p.since(c.Name.Start)
	return c
}

func (p *parser) columnClause(s *CreateEntity, c *EntityColumn) {
	switch {
	case p.tok.is("primary"):
		s.Keys = append(s.Keys, p.keyMark(c.Name))
	case p.tok.is("references"):
		s.References = append(s.References, p.reference(p.tok.Start, []Ident{c.Name}))
	case p.accept("unique"):
		if p.tok.is("(") {
			p.failWith("',' or ')'", "Is a comma missing before UNIQUE?")
		}
		s.Uniques = append(s.Uniques, Unique{p.prev.Span, []Ident{c.Name}})
	case p.acceptPhrase("not", "null"):
		c.NotNull = true
	case p.accept("immutable"):
		c.Immutable = true
	case p.accept("default"):
		c.Default = p.term()
	case p.accept("bytes"):
		c.Bytes = p.figure()
	case p.accept("distinct"):
		c.Distinct = p.figure()
	case p.accept("largest"):
		c.Largest = p.figure()
	case p.accept("per_day"):
		c.PerDay = p.figure()
	}
}

func (p *parser) figure() *Literal {
	if p.tok.isConstant(FloatLiteral) {
		return p.literal()
	}
	if p.tok.isConstant(DurationLiteral) {
		p.failWith("a number", plainDigits)
	}
	return p.literalOf(IntegerLiteral, "a number")
}

func (p *parser) createQuery(start int) *CreateQuery {
	p.notCQL(p.since(start), "CREATE QUERY is not CQL", onlyInModels)
	if p.tok.is("as") && !p.peekIs("as") && !p.peekIs("with") {
		p.failWith("a name for the query", "Write CREATE QUERY name AS SELECT ...")
	}
	s := &CreateQuery{Name: p.name("a name for the query")}
	if p.accept("with") {
		s.With = p.properties()
		if !p.tok.is("as") {
			p.failChoice("and", "as")
		}
	}
	p.expect("as")
	s.Body = p.parsed(func(p *parser) Statement {
		if !p.tok.isAny("select", "insert", "update", "delete") {
			p.failChoice("select", "insert", "update", "delete")
		}
		return p.statement()
	})
	s.Span = p.since(start)
	return s
}
