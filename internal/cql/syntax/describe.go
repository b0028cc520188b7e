package syntax

import "github.com/partita-db/partita/internal/cql/diag"

// DescribeKind is what a DESCRIBE asks about.
type DescribeKind uint8

// The forms of DESCRIBE.
const (
	DescribeName DescribeKind = iota // a bare name: a keyspace, a table or an index
	DescribeCluster
	DescribeSchema
	DescribeKeyspaces
	DescribeKeyspace
	DescribeTables
	DescribeTable
	DescribeIndex
	DescribeView
	DescribeTypes
	DescribeType
	DescribeFunctions
	DescribeFunction
	DescribeAggregates
	DescribeAggregate
)

// Describe is a DESCRIBE statement. A keyspace is named by Name.Name, which is
// empty for the current one.
type Describe struct {
	diag.Span
	Kind      DescribeKind
	Name      QualifiedName
	Full      bool // FULL SCHEMA
	Only      bool // ONLY KEYSPACE
	Internals bool // WITH INTERNALS
}

func (*Describe) statement() {}

// describedLists are the forms that take no name.
var describedLists = map[string]DescribeKind{
	"cluster": DescribeCluster, "schema": DescribeSchema, "keyspaces": DescribeKeyspaces,
	"tables": DescribeTables, "columnfamilies": DescribeTables, "types": DescribeTypes,
	"functions": DescribeFunctions, "aggregates": DescribeAggregates,
}

func (p *parser) describeStatement(start int) *Describe {
	s := &Describe{}
	list, isList := describedLists[p.tok.text]
	// TYPE, FUNCTION and AGGREGATE are names unless another name follows.
	next := p.peek(1)
	named := next.isName() || next.is("token")
	switch {
	case isList && p.tok.isWord():
		s.Kind = list
		p.next()
	case p.acceptPhrase("full", "schema"):
		s.Kind, s.Full = DescribeSchema, true
	case p.tok.is("keyspace"), p.tok.is("only") && next.is("keyspace"):
		s.Kind, s.Only = DescribeKeyspace, p.accept("only")
		if p.next(); p.tok.isName() {
			s.Name = p.objectName("keyspace").unqualified()
		}
	case p.accept("table"):
		s.Kind, s.Name = DescribeTable, p.tableName()
	case p.accept("index"):
		s.Kind, s.Name = DescribeIndex, p.qualifiedName("index")
	case p.acceptPhrase("materialized", "view"):
		s.Kind, s.Name = DescribeView, p.tableName()
	case named && p.accept("type"):
		s.Kind, s.Name = DescribeType, p.userTypeName()
	case named && p.accept("function"):
		s.Kind, s.Name = DescribeFunction, p.functionName()
	case named && p.accept("aggregate"):
		s.Kind, s.Name = DescribeAggregate, p.functionName()
	default:
		s.Name = p.qualifiedName("keyspace or table")
	}
	s.Internals = p.acceptPhrase("with", "internals")
	s.Span = p.since(start)
	return s
}
