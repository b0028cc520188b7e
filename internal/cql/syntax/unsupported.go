package syntax

import "github.com/partita-db/partita/internal/cql/diag"

// Unsupported is a statement that needs a feature of Cassandra which Partita
// lacks.
type Unsupported struct {
	diag.Span
	Feature string // such as "materialized views"
	Advice  string // what to do instead
	Phrase  string // as diag.Error's

	// Subject is set when the statement only drops or alters an object of the feature.
	Subject *Subject
}

// Subject is a view, function, aggregate or trigger that a statement expects to find.
type Subject struct {
	Kind     string        // capitalised, as in "Materialized view"
	Name     QualifiedName // a trigger has its table's keyspace
	IfExists bool
}

func (*Unsupported) statement() {}

// Err returns the statement's refusal.
func (u *Unsupported) Err() *diag.Error {
	err := diag.Invalidf("Partita does not support %s", u.Feature).At(u).Hintf("%s", u.Advice)
	err.Phrase = u.Phrase
	return err
}

var (
	userFunctions = Unsupported{Feature: "user-defined functions and aggregates", Phrase: "User-defined functions are disabled",
		Advice: "Use the built-in functions, or compute the value in the application."}
	triggers = Unsupported{Feature: "triggers",
		Advice: "To keep copies of a row in step, declare it with CREATE ENTITY. Make other writes in the application."}
	dataMasking = Unsupported{Feature: "data masking", Phrase: "Cannot mask columns because dynamic data masking is not enabled",
		Advice: "Leave the column out of the SELECT, or mask it in the application."}
	materializedViews = Unsupported{Feature: "materialized views", Phrase: "Materialized views are disabled",
		Advice: "Declare the table with CREATE ENTITY and the view's SELECT with CREATE QUERY in a model, " +
			"and Partita keeps the copy in step."}
	compactStorage = Unsupported{Feature: "DROP COMPACT STORAGE", Phrase: "DROP COMPACT STORAGE is disabled",
		Advice: "No table here has compact storage, so leave the statement out."}
	identities = Unsupported{Feature: "certificate identities",
		Advice: "Give the role a password. A server can ask for a client certificate as well."}
	customExpressions = Unsupported{Feature: "custom index expressions",
		Advice: "Restrict the indexed column itself, as in WHERE c = ?."}
)

// unsupport makes the statement being parsed an Unsupported one.
func (p *parser) unsupport(feature Unsupported) { p.unsupported = &feature }

// skipUnsupported passes over the rest of a statement.
func (p *parser) skipUnsupported(feature Unsupported) Statement {
	for ; p.tok.kind != endToken && !p.tok.is(";"); p.next() {
		if p.tok.kind == illegalToken {
			p.fail("the rest of the statement")
		}
	}
	p.unsupport(feature)
	return p.unsupported
}

// skipAbout is skipUnsupported for a DROP or ALTER, from just after its kind.
func (p *parser) skipAbout(kind string, feature Unsupported) Statement {
	subject := &Subject{Kind: kind, IfExists: p.ifExists()}
	switch kind {
	case "Function", "Aggregate":
		subject.Name = p.functionName()
	case "Trigger":
		subject.Name = p.objectName("trigger").unqualified()
		p.expect("on")
		subject.Name.Keyspace = p.tableName().Keyspace
	default:
		subject.Name = p.qualifiedName("view")
	}
	feature.Subject = subject
	return p.skipUnsupported(feature)
}

// notCQL records the statement's first use of the model language.
func (p *parser) notCQL(at diag.Node, message, hint string) {
	if p.out.NotCQL == nil {
		p.out.NotCQL = &diag.Error{Code: diag.Syntax, Message: message, Hint: hint, Span: at.Pos()}
	}
}
