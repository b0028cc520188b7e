package syntax

import "slices"

// statementWords are the words that begin the statements that Partita runs.
var statementWords = []string{
	"select", "insert", "update", "delete", "begin", "create", "alter", "drop", "truncate", "use", "describe",
}

func isStatementWord(word string) bool { return slices.Contains(statementWords, word) }

func (p *parser) statement() Statement {
	start := p.tok.Start
	switch {
	case p.tok.is("select"):
		return p.selectStatement()
	case p.tok.isAny("insert", "update", "delete"):
		return p.write()
	case p.tok.is("begin"):
		return p.batch()
	case p.accept("create"):
		return p.create(start)
	case p.accept("alter"):
		return p.alter(start)
	case p.accept("drop"):
		return p.drop(start)
	case p.accept("truncate"):
		p.accept("table")
		table := p.tableName()
		return &Truncate{p.since(start), table}
	case p.accept("use"):
		keyspace := p.objectName("keyspace")
		return &Use{p.since(start), keyspace}
	case p.accept("describe"), p.accept("desc"):
		return p.describeStatement(start)
	case p.accept("list"):
		return p.listStatement(start)
	case p.accept("grant"), p.accept("revoke"):
		return p.grant(start)
	case p.acceptPair("add", "identity"):
		return p.skipUnsupported(identities)
	}
	p.failWord("a statement", statementWords)
	return nil
}

func (p *parser) create(start int) Statement {
	switch {
	case p.accept("keyspace"):
		return p.createKeyspace(start)
	case p.accept("table"):
		return p.createTable(start)
	case p.accept("type"):
		return p.createType(start)
	case p.tok.is("index"), p.tok.is("custom"):
		return p.createIndex(start)
	case p.accept("entity"):
		return p.createEntity(start)
	case p.accept("query"):
		return p.createQuery(start)
	case p.acceptPhrase("or", "replace"):
		p.choice("function", "aggregate")
		return p.skipUnsupported(userFunctions)
	case p.accept("function"), p.accept("aggregate"):
		return p.skipUnsupported(userFunctions)
	case p.accept("trigger"):
		return p.skipUnsupported(triggers)
	case p.acceptPhrase("materialized", "view"):
		return p.skipUnsupported(materializedViews)
	}
	return p.otherObject(start, "keyspace", "table", "type", "index", "entity", "query")
}

func (p *parser) alter(start int) Statement {
	switch {
	case p.accept("keyspace"):
		return p.alterKeyspace(start)
	case p.accept("table"):
		return p.alterTable(start)
	case p.accept("type"):
		return p.alterType(start)
	case p.acceptPhrase("materialized", "view"):
		return p.skipAbout("Materialized view", materializedViews)
	}
	return p.otherObject(start, "keyspace", "table", "type")
}

func (p *parser) drop(start int) Statement {
	s := &Drop{}
	switch {
	case p.accept("keyspace"):
		s.Kind, s.IfExists = KeyspaceObject, p.ifExists()
		s.Name = p.objectName("keyspace").unqualified()
	case p.accept("table"):
		s.Kind, s.IfExists, s.Name = TableObject, p.ifExists(), p.tableName()
	case p.accept("type"):
		s.Kind, s.IfExists, s.Name = TypeObject, p.ifExists(), p.userTypeName()
	case p.accept("index"):
		s.Kind, s.IfExists, s.Name = IndexObject, p.ifExists(), p.qualifiedName("index")
	case p.acceptPhrase("materialized", "view"):
		return p.skipAbout("Materialized view", materializedViews)
	case p.accept("function"):
		return p.skipAbout("Function", userFunctions)
	case p.accept("aggregate"):
		return p.skipAbout("Aggregate", userFunctions)
	case p.accept("trigger"):
		return p.skipAbout("Trigger", triggers)
	case p.accept("identity"):
		return p.skipUnsupported(identities)
	default:
		return p.otherObject(start, "keyspace", "table", "type", "index")
	}
	s.Span = p.since(start)
	return s
}

func (id Ident) unqualified() QualifiedName { return QualifiedName{Span: id.Span, Name: id.Name} }

// otherObject parses a CREATE, ALTER or DROP of a role or a user, and refuses
// any other kind.
func (p *parser) otherObject(start int, supported ...string) Statement {
	if p.tok.isAny("role", "user") {
		return p.roleStatement(start, p.prev.text)
	}
	p.failChoice(supported...)
	return nil
}

func (p *parser) ifExists() bool { return p.acceptPhrase("if", "exists") }

func (p *parser) ifNotExists() bool { return p.acceptPhrase("if", "not", "exists") }

// choice takes one of the words, and returns it.
func (p *parser) choice(words ...string) string {
	if !p.tok.isAny(words...) {
		p.failChoice(words...)
	}
	p.next()
	return p.prev.text
}
