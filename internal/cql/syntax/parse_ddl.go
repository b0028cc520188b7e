package syntax

func (p *parser) createKeyspace(start int) *CreateKeyspace {
	s := &CreateKeyspace{IfNotExists: p.ifNotExists(), Name: p.objectName("keyspace")}
	if p.tok.kind == endToken || p.tok.is(";") {
		p.failWith("WITH", "Add WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 3}.")
	}
	p.expect("with")
	s.With = p.properties()
	s.Span = p.since(start)
	return s
}

func (p *parser) alterKeyspace(start int) *AlterKeyspace {
	s := &AlterKeyspace{IfExists: p.ifExists(), Name: p.objectName("keyspace")}
	p.expect("with")
	s.With = p.properties()
	s.Span = p.since(start)
	return s
}

func (p *parser) properties() []Property {
	return p.distinct(p.separated("and", (*parser).property))
}

func (p *parser) distinct(properties []Property) []Property {
	seen := map[string]bool{}
	for _, property := range properties {
		if seen[property.Name.Name] {
			p.refuse(property.Name, "Keep one of them.", "Multiple definitions for property '%s'", property.Name.Name)
		}
		seen[property.Name.Name] = true
	}
	return properties
}

func (p *parser) property() Property {
	property := Property{Name: p.name("an option's name")}
	p.expect("=")
	switch {
	case p.tok.kind == constantToken:
		property.Value = p.literal()
	case p.tok.kind >= keyword:
		property.Value = &Literal{p.tok.Span, StringLiteral, p.written(p.tok)}
		p.next()
	case p.tok.is("{"):
		property.Value = p.propertyMap()
	default:
		p.failValue()
	}
	property.Span = p.since(property.Name.Start)
	return property
}

func (p *parser) propertyMap() Expr {
	x := p.setOrMap((*parser).term)
	m, ok := x.(*MapLiteral)
	if !ok {
		if len(x.(*SetLiteral).Elems) > 0 {
			p.refuse(x, "Write {'name': 'value'}.", "expected a map, found a set")
		}
		return x
	}
	seen := map[string]bool{}
	for i, key := range m.Keys {
		name := p.propertyConstant(key, "name").Text
		p.propertyConstant(m.Values[i], "value")
		if seen[name] {
			p.refuse(key, "Keep one of them.", "Multiple definition for property %s", name)
		}
		seen[name] = true
	}
	return m
}

func (p *parser) propertyConstant(x Expr, part string) *Literal {
	literal, ok := x.(*Literal)
	if !ok || literal.Kind == NullLiteral {
		hint := "Use a string, a number or a boolean."
		if _, ok := x.(*Marker); ok {
			hint = "Write the value out: bind variables are not supported in DDL queries."
		}
		p.refuse(x, hint, "Invalid property %s: %s", part, Format(x))
	}
	return literal
}

// definitions parses (a, b, ...), where stray commas may follow the first.
func (p *parser) definitions(definition func()) {
	p.expect("(")
	definition()
	for p.accept(",") {
		if !p.tok.is(",") && !p.tok.is(")") {
			definition()
		}
	}
	p.closeList(")")
}

func (p *parser) createTable(start int) *CreateTable {
	s := &CreateTable{IfNotExists: p.ifNotExists(), Name: p.tableName()}
	p.definitions(func() { p.tableDefinition(s) })
	for more := p.accept("with"); more; more = p.accept("and") {
		switch {
		case p.acceptPair("compact", "storage"):
			s.CompactStorage = true
		case p.acceptPair("clustering", "order"):
			p.expect("by")
			s.Order = append(s.Order, p.parenthesised((*parser).clusteringOrder)...)
		default:
			s.With = append(s.With, p.property())
		}
	}
	p.distinct(s.With)
	s.Span = p.since(start)
	return s
}

func (p *parser) tableDefinition(s *CreateTable) {
	if p.tok.is("primary") {
		s.Keys = append(s.Keys, p.primaryKey())
		return
	}
	column := p.columnDef()
	s.Columns = append(s.Columns, column)
	if p.tok.is("primary") {
		s.Keys = append(s.Keys, p.keyMark(column.Name))
	}
	if p.tok.isAny("not", "unique", "default", "references", "immutable") {
		p.failWith("',' or ')'", "NOT NULL, UNIQUE, DEFAULT, REFERENCES and IMMUTABLE need CREATE ENTITY in place of CREATE TABLE.")
	}
}

// keyMark parses PRIMARY KEY after a column.
func (p *parser) keyMark(column Ident) PrimaryKey {
	start := p.tok.Start
	p.expect("primary", "key")
	if p.tok.is("(") {
		p.failWith("',' or ')'", "Is a comma missing before PRIMARY KEY?")
	}
	return PrimaryKey{Span: p.since(start), Partition: []Ident{column}}
}

func (p *parser) primaryKey() PrimaryKey {
	start, key := p.tok.Start, PrimaryKey{}
	p.expect("primary", "key", "(")
	if p.tok.is("(") {
		key.Partition = p.columnList()
	} else {
		key.Partition = []Ident{p.declaredColumn()}
	}
	if p.accept(",") {
		key.Clustering = p.separated(",", (*parser).declaredColumn)
	}
	p.closeList(")")
	key.Span = p.since(start)
	return key
}

func (p *parser) columnList() []Ident { return p.parenthesised((*parser).declaredColumn) }

func (p *parser) clusteringOrder() ClusteringOrder {
	return ClusteringOrder{p.declaredColumn(), p.choice("asc", "desc") == "desc"}
}

func (p *parser) columnDef() ColumnDef {
	c := ColumnDef{Name: p.declaredColumn(), Type: p.typeName(), Static: p.accept("static")}
	if p.tok.is("masked") {
		p.mask()
	}
	c.Span = p.since(c.Name.Start)
	return c
}

func (p *parser) mask() {
	p.expect("masked", "with")
	if p.tok.is("default") && !p.callsFunction(p.tok) {
		p.next()
	} else {
		p.call((*parser).term)
	}
	p.unsupport(dataMasking)
}

func (p *parser) fieldDef() ColumnDef {
	c := ColumnDef{Name: p.fieldName(), Type: p.typeName()}
	c.Span = p.since(c.Name.Start)
	return c
}

func (p *parser) alterTable(start int) *AlterTable {
	s := &AlterTable{IfExists: p.ifExists(), Name: p.tableName()}
	switch p.choice("add", "drop", "rename", "alter", "with") {
	case "add":
		s.Lenient = p.ifNotExists()
		s.Add = p.oneOrSeveral((*parser).columnDef)
	case "drop":
		p.dropColumns(s)
	case "rename":
		s.Lenient = p.ifExists()
		s.Rename = p.renames("a column name")
	case "alter":
		p.alterColumn(s)
	case "with":
		s.With = p.properties()
	}
	s.Span = p.since(start)
	return s
}

func (p *parser) oneOrSeveral[T any](item func(*parser) T) []T {
	if p.tok.is("(") {
		return p.parenthesised(item)
	}
	return []T{item(p)}
}

func (p *parser) dropColumns(s *AlterTable) {
	if p.acceptPair("compact", "storage") {
		p.unsupport(compactStorage)
		return
	}
	s.Lenient = p.ifExists()
	s.Drop = p.oneOrSeveral((*parser).declaredColumn)
	if p.acceptPhrase("using", "timestamp") {
		s.DropTime = p.literalOf(IntegerLiteral, "a whole number")
	}
}

// alterColumn parses a change of type or of mask.
func (p *parser) alterColumn(s *AlterTable) {
	s.Lenient = p.ifExists()
	switch name := p.columnName(); {
	case p.acceptPhrase("drop", "masked"):
		s.Unmask = &name
	case p.tok.is("masked") || s.Lenient:
		p.mask()
	default:
		s.Retype = p.newType(name)
	}
}

func (p *parser) newType(name Ident) *ColumnDef {
	p.expect("type")
	t := p.typeName()
	return &ColumnDef{Span: p.since(name.Start), Name: name, Type: t}
}

func (p *parser) renames(what string) []Rename {
	return p.separated("and", func(p *parser) Rename {
		from := p.name(what)
		p.expect("to")
		return Rename{from, p.name(what)}
	})
}

func (p *parser) createType(start int) *CreateType {
	s := &CreateType{IfNotExists: p.ifNotExists(), Name: p.userTypeName()}
	p.definitions(func() { s.Fields = append(s.Fields, p.fieldDef()) })
	s.Span = p.since(start)
	return s
}

func (p *parser) alterType(start int) *AlterType {
	s := &AlterType{IfExists: p.ifExists(), Name: p.userTypeName()}
	switch p.choice("add", "rename", "alter") {
	case "add":
		s.Lenient = p.ifNotExists()
		s.Add = new(p.fieldDef())
	case "rename":
		s.Lenient = p.ifExists()
		s.Rename = p.renames("a field name")
	case "alter":
		s.Retype = p.newType(p.fieldName())
	}
	s.Span = p.since(start)
	return s
}

func (p *parser) createIndex(start int) *CreateIndex {
	s := &CreateIndex{Custom: p.accept("custom")}
	p.expect("index")
	s.IfNotExists = p.ifNotExists()
	if !p.tok.is("on") {
		s.Name = p.objectName("index").unqualified()
	}
	p.expect("on")
	s.Table = p.tableName()
	p.expect("(")
	s.Targets = p.listUntil(")", (*parser).indexTarget)
	if p.accept("using") {
		s.Using = p.literalOf(StringLiteral, "the index's class as a string, such as 'sai'")
	}
	if p.accept("with") {
		s.With = p.properties()
	}
	s.Span = p.since(start)
	return s
}

var indexParts = map[string]IndexPart{
	"values": IndexValues, "keys": IndexKeys, "entries": IndexEntries, "full": IndexFull,
}

func (p *parser) indexTarget() IndexTarget {
	start := p.tok.Start
	part, ok := indexParts[p.tok.text]
	if !ok || !p.tok.isWord() || !p.peekIs("(") {
		column := p.columnName()
		return IndexTarget{Span: column.Span, Column: column}
	}
	p.next()
	p.expect("(")
	column := p.columnName()
	p.expect(")")
	return IndexTarget{p.since(start), column, part}
}
