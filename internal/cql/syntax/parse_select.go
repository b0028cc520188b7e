package syntax

func (p *parser) selectStatement() Statement {
	start, s := p.tok.Start, &Select{}
	p.expect("select")
	s.JSON = p.acceptModifier("json")
	s.Distinct = p.acceptModifier("distinct")
	s.Selectors = p.separated(",", (*parser).resultColumn)
	p.noteStars(s.Selectors)
	if !p.accept("from") {
		p.failList("from")
	}
	s.From = p.tableName()
	s.Alias = p.tableAlias()
	for p.tok.is("join") || p.tok.is("inner") {
		s.Joins = append(s.Joins, p.join())
	}
	if p.accept("where") {
		s.Where = p.where(inSelect)
	}
	if p.acceptPhrase("group", "by") {
		s.GroupBy = p.separated(",", (*parser).selector)
	}
	if p.acceptPhrase("order", "by") {
		s.OrderBy = p.separated(",", (*parser).ordering)
	}
	if p.acceptPhrase("per", "partition", "limit") {
		s.PerPartitionLimit = p.count()
	}
	if p.accept("limit") {
		s.Limit = p.count()
	}
	s.AllowFiltering = p.acceptPhrase("allow", "filtering")
	s.Span = p.since(start)
	return s
}

// acceptModifier takes JSON or DISTINCT, unless it is a column's name.
func (p *parser) acceptModifier(word string) bool {
	return p.tok.is(word) && (p.peekIs("*") || p.startsSelector(p.peek(1))) && p.accept(word)
}

func (p *parser) count() Expr {
	return p.literalOrMarker(IntegerLiteral, "a whole number or a bind marker")
}

func (p *parser) resultColumn() Selector {
	if p.accept("*") {
		return Selector{X: &Star{Span: p.prev.Span}}
	}
	if p.atTableStar() {
		table := p.name("a table name")
		p.expect(".", "*")
		return Selector{X: &Star{p.since(table.Start), table}}
	}
	s := Selector{X: p.selector()}
	if p.accept("as") {
		s.Alias = p.name("a name for the column")
	}
	return s
}

func (p *parser) atTableStar() bool {
	if !p.tok.isName() || !p.peekIs(".") {
		return false
	}
	star := p.peek(2)
	return star.is("*")
}

func (p *parser) noteStars(selectors []Selector) {
	for _, s := range selectors {
		if star, ok := s.X.(*Star); ok && (len(selectors) > 1 || star.Table.Name != "") {
			p.notCQL(star, "* must stand alone in CQL", "Write SELECT *, or name each column.")
		}
	}
}

// tableAlias parses the optional name after a table. Without AS, it cannot be a
// word that goes on with the statement, here or in SQL.
func (p *parser) tableAlias() Ident {
	if !p.tok.isName() {
		return Ident{}
	}
	if !p.accept("as") && p.tok.isAny("group", "per", "join", "inner", "left", "right", "outer", "cross",
		"natural", "having", "union", "offset") {
		return Ident{}
	}
	alias := p.name("a name for the table")
	p.notCQL(alias, "unexpected "+p.describe(p.prev)+" after the table's name",
		"CQL has no table aliases. They work only on the entities of a model.")
	return alias
}

func (p *parser) join() Join {
	start, j := p.tok.Start, Join{}
	p.accept("inner")
	p.expect("join")
	join := p.prev
	j.Table = p.tableName()
	p.out.NotCQL = nil // the JOIN is the news, not an alias before it
	p.notCQL(join, "CQL has no JOIN", "Declare the tables with CREATE ENTITY and this SELECT with CREATE QUERY, "+
		"and Partita designs a table that answers it.")
	j.Alias = p.tableAlias()
	p.expect("on")
	j.On = p.separated("and", (*parser).joinCondition)
	j.Span = p.since(start)
	return j
}

func (p *parser) joinCondition() Relation {
	const hint = "ON pairs columns, as in a.x = b.y. Other conditions belong in WHERE."
	left := p.restrictedColumn(inSelect)
	if !p.accept("=") {
		p.failWith("'='", hint)
	}
	if p.atConstantOrMarker() {
		p.failWith("a column name", hint)
	}
	right := p.restrictedColumn(inSelect)
	return Relation{Span: left.Pos().To(right.Pos()), Left: left, Op: Eq, Right: right}
}

func (p *parser) ordering() Ordering {
	var o Ordering
	if p.tok.isName() && p.peekIs("(") {
		o.X = p.selector()
		p.notCQL(o.X, "CQL cannot sort by a function", "Name a clustering column. Only the groups of an entity can be sorted by an aggregate.")
	} else {
		o.X = p.restrictedColumn(inSelect)
	}
	if p.acceptPhrase("ann", "of") {
		o.Nearest = p.term()
	}
	o.Descending = !p.accept("asc") && p.accept("desc")
	o.Span = p.since(o.X.Pos().Start)
	return o
}
