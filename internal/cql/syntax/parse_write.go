package syntax

// write parses an INSERT, UPDATE or DELETE, and returns nil at anything else.
func (p *parser) write() Statement {
	switch {
	case p.tok.is("insert"):
		return p.insert()
	case p.tok.is("update"):
		return p.update()
	case p.tok.is("delete"):
		return p.delete()
	}
	return nil
}

func (p *parser) insert() *Insert {
	start, s := p.tok.Start, &Insert{}
	p.expect("insert", "into")
	s.Table = p.tableName()
	switch {
	case p.accept("json"):
		s.JSON = p.literalOrMarker(StringLiteral, "a string or a bind marker")
		if p.accept("default") {
			s.DefaultUnset = p.choice("null", "unset") == "unset"
		}
	case p.tok.is("values"):
		p.failWith("the list of columns", "Name the columns: INSERT INTO t (a, b) VALUES (1, 2).")
	case p.tok.is("("):
		s.Columns = p.parenthesised((*parser).columnName)
		p.expect("values")
		s.Values = p.parenthesised((*parser).term)
	default:
		p.failChoice("(", "json")
	}
	s.Conditions.NotExists = p.ifNotExists()
	s.Using = p.using()
	s.Span = p.since(start)
	return s
}

func (p *parser) using() (u Using) {
	for more := p.accept("using"); more; more = p.accept("and") {
		part := &u.TTL
		if p.choice("timestamp", "ttl") == "timestamp" {
			part = &u.Timestamp
		}
		*part = p.count()
	}
	return u
}

func (p *parser) update() *Update {
	start, s := p.tok.Start, &Update{}
	p.expect("update")
	s.Table = p.tableName()
	s.Using = p.using()
	p.expect("set")
	s.Set = p.separated(",", (*parser).assignment)
	p.checkCompatible(s.Set)
	switch {
	case p.accept("where"):
	case p.tok.is("and"):
		p.failWith("',' or WHERE", "Separate the assignments with commas.")
	case p.tok.is("using"):
		p.failWith("',' or WHERE", "In an UPDATE, USING comes before SET.")
	case p.tok.kind == endToken || p.tok.is(";"):
		p.failWith("WHERE", "An UPDATE names its rows by their primary key.")
	default:
		p.failList("where")
	}
	s.Where = p.where(inWrite)
	s.Conditions = p.conditions()
	s.Span = p.since(start)
	return s
}

func (p *parser) assignment() Assignment {
	a := Assignment{Target: p.target()}
	column, whole := a.Target.(*Column)
	switch {
	case whole && p.accept("+="):
		a.Op, a.Value = Add, p.term()
	case whole && p.accept("-="):
		a.Op, a.Value = Subtract, p.term()
	case whole:
		p.expect("=")
		a.Op, a.Value = p.newValue(column)
	default:
		p.expect("=")
		a.Value = p.term()
	}
	a.Span = p.since(a.Target.Pos().Start)
	return a
}

// newValue parses what follows "column =".
func (p *parser) newValue(column *Column) (AssignOp, Expr) {
	if !p.isBareColumn(p.tok) {
		value := p.sum((*parser).signedTerm, true)
		if !p.accept("+") {
			return Assign, value
		}
		p.sameColumn(column, "<value> + X")
		return Prepend, value
	}
	switch next := p.peek(1); {
	case next.is("+"):
		p.sameColumn(column, "X +<value>")
		p.next()
		return Add, p.term()
	case next.is("-"):
		p.sameColumn(column, "X -<value>")
		p.next()
		return Subtract, p.term()
	case !next.isConstant(IntegerLiteral):
		p.failValue()
	case next.text[0] == '-':
		// In c = c -1 the sign belongs to the number.
		p.sameColumn(column, "X - <value>")
	default:
		p.sameColumn(column, "X + <value>")
	}
	return Add, p.literal()
}

func (p *parser) sameColumn(column *Column, form string) {
	if other := p.columnName(); other.Name != column.Name {
		p.refuse(other, "A column's new value cannot depend on another column.",
			"Only expressions of the form X = %s are supported", form)
	}
}

// checkCompatible refuses to replace a column or a field and also change it.
func (p *parser) checkCompatible(set []Assignment) {
	if len(set) == 1 {
		return
	}
	type place struct{ column, field string }
	replaced := map[place]bool{} // false for a column that is only changed
	for _, a := range set {
		column, _ := a.Target.(*Column)
		replaces, clash := column != nil && a.Op == Assign, false
		switch target := a.Target.(type) {
		case *Element:
			column = target.X.(*Column)
		case *Field:
			column = target.X.(*Column)
			field := place{column.Name, target.Name.Name}
			clash, replaced[field] = replaced[field], true
		}
		whole := place{column: column.Name}
		if was, seen := replaced[whole]; clash || was || seen && replaces {
			p.refuse(a, "Set it once.", "Multiple incompatible setting of column %s", column.Name)
		}
		replaced[whole] = replaces
	}
}

func (p *parser) delete() *Delete {
	start, s := p.tok.Start, &Delete{}
	p.expect("delete")
	if p.tok.is("*") {
		p.failWith("FROM or a column name", "To delete whole rows, write DELETE FROM.")
	}
	if !p.tok.is("from") {
		s.Targets = p.separated(",", (*parser).target)
	}
	p.closeList("from")
	s.Table = p.tableName()
	if p.acceptPhrase("using", "timestamp") {
		s.Using.Timestamp = p.count()
	}
	if p.tok.kind == endToken || p.tok.is(";") {
		p.failWith("WHERE", "To delete every row, use TRUNCATE.")
	}
	p.expect("where")
	s.Where = p.where(inWrite)
	s.Conditions = p.conditions()
	s.Span = p.since(start)
	return s
}

func (p *parser) batch() *Batch {
	start, s := p.tok.Start, &Batch{}
	p.expect("begin")
	if p.accept("unlogged") {
		s.Kind = Unlogged
	} else if p.accept("counter") {
		s.Kind = CounterBatch
	}
	if p.tok.kind == endToken || p.tok.isAny(";", "transaction") {
		p.failWith("BATCH", noTransactions)
	}
	p.expect("batch")
	p.inBatch = true
	s.Using = p.using()
	for !p.accept("apply") {
		write := p.write()
		if write == nil {
			p.fail("INSERT, UPDATE, DELETE or APPLY BATCH")
		}
		s.Statements = append(s.Statements, write)
		p.accept(";")
	}
	p.inBatch = false
	p.expect("batch")
	s.Span = p.since(start)
	return s
}
