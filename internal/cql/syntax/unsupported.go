package syntax

import "github.com/partita-db/partita/internal/cql/diag"

// Unsupported is a statement that needs a feature of Cassandra which Partita
// lacks.
type Unsupported struct {
	diag.Span
	Feature string // such as "materialized views"
	Advice  string // what to do instead
}

func (*Unsupported) statement() {}

// Err returns the statement's refusal.
func (u *Unsupported) Err() *diag.Error {
	return diag.Invalidf("Partita does not support %s", u.Feature).At(u).Hintf("%s", u.Advice)
}

var (
	userFunctions = Unsupported{Feature: "user-defined functions and aggregates",
		Advice: "Use the built-in functions, or compute the value in the application."}
	triggers = Unsupported{Feature: "triggers",
		Advice: "To keep copies of a row in step, declare it with CREATE ENTITY. Make other writes in the application."}
	dataMasking = Unsupported{Feature: "data masking",
		Advice: "Leave the column out of the SELECT, or mask it in the application."}
	materializedViews = Unsupported{Feature: "materialized views",
		Advice: "Declare the table with CREATE ENTITY and the view's SELECT with CREATE QUERY in a model, " +
			"and Partita keeps the copy in step."}
	compactStorage = Unsupported{Feature: "DROP COMPACT STORAGE",
		Advice: "No table here has compact storage, so leave the statement out."}
	accessControl = Unsupported{Feature: "roles, users and permissions",
		Advice: "Every client may do everything, so listen only where all clients are trusted."}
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

// notCQL records the statement's first use of the model language.
func (p *parser) notCQL(at diag.Node, message, hint string) {
	if p.out.NotCQL == nil {
		p.out.NotCQL = &diag.Error{Code: diag.Syntax, Message: message, Hint: hint, Span: at.Pos()}
	}
}
