package syntax

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	noTransactions    = "CQL has no transactions. BEGIN BATCH ... APPLY BATCH applies several writes together."
	noColumnsInValues = "A value cannot refer to a column."
	nameRule          = `A name begins with a letter and has only ASCII letters, digits and _, unless it is in double quotes.`
	plainDigits       = "Write a number in plain digits, as in 5000000."
	onlyInnerJoins    = "Only an inner JOIN is possible, and only on the entities of a model. Read the optional rows with a second query."
	noGeneratedKeys   = "CQL has no sequences. Use a uuid or timeuuid column, with uuid() or now() as its value."
	markerStyle       = "A bind marker is ? or :name."
)

// habits holds advice for words and symbols of SQL and of cqlsh.
var habits = map[string]string{
	"or":             "CQL has no OR. Use IN for several values of one column, or run a query for each case.",
	"between":        "Write c >= low AND c <= high.",
	"<>":             "Write != instead.",
	"==":             "Write = instead.",
	"left":           onlyInnerJoins,
	"right":          onlyInnerJoins,
	"outer":          onlyInnerJoins,
	"cross":          onlyInnerJoins,
	"natural":        onlyInnerJoins,
	"offset":         "CQL has no OFFSET. Page through the result, or restrict a clustering column to start after the last row seen.",
	"having":         "CQL has no HAVING. Filter the groups in the application.",
	"union":          "CQL has no UNION. Run each query by itself.",
	"returning":      "CQL has no RETURNING. Read the row with a SELECT.",
	"ilike":          "CQL has no ILIKE. Store a lower-case copy of the text, and look that up.",
	"auto_increment": noGeneratedKeys,
	"autoincrement":  noGeneratedKeys,
	"database":       "CQL calls a database a KEYSPACE.",
	"show":           "Use DESCRIBE, as in DESCRIBE TABLES.",
	"commit":         noTransactions,
	"rollback":       noTransactions,
	"upsert":         "INSERT and UPDATE both create the row or change it.",
	"copy":           "COPY is a command of cqlsh. Use partita load or partita dump.",
	"consistency":    "The client sets the consistency level, not the statement.",
	"cascade":        "CQL has no CASCADE. Drop what depends on it first.",
}

// habit returns advice if the current token, which does not fit, shows a habit
// from another language.
func (p *parser) habit() string {
	prev, tok, next := p.prev, p.tok, p.peek(1)
	switch {
	case tok.is("select") && prev.is("("), tok.is("(") && next.is("select"):
		return "CQL has no subqueries. Run the inner SELECT first, and bind its result."
	case tok.is("not") && next.isAny("in", "like", "between", "contains"):
		return "CQL cannot negate a relation. Filter those rows out in the application."
	case tok.is("null") && prev.is("is"):
		return "CQL cannot search for nulls. Store a value that stands for none."
	case tok.is("(") && prev.kind == nativeTypeWord && next.isConstant(IntegerLiteral):
		return "CQL's types have no length or precision. Write plain " + prev.text + "."
	case tok.is("[") && prev.kind == nativeTypeWord && next.is("]"):
		return "Write list<" + prev.text + ">."
	case tok.is("<") && prev.kind == plainWord && suggestKeyword(prev, genericTypes) != "":
		return prev.text + " takes no type arguments. " + suggestKeyword(prev, genericTypes)
	case tok.is("distinct") && prev.is("("), prev.is("distinct") && tok.isName():
		return "DISTINCT can only follow SELECT, where it lists partitions."
	case tok.is("%") && next.is("s"):
		return markerStyle
	case tok.is("schema") && prev.isAny("create", "alter", "drop"):
		return habits["database"]
	case tok.is("view") && prev.is("create"), tok.is("unique") && prev.is("create"):
		return "In a model, CREATE ENTITY has UNIQUE columns and CREATE QUERY names a SELECT."
	case tok.is("(") && prev.is("foreign"), tok.is("(") && prev.is("key"):
		return "A table has no foreign keys. A CREATE ENTITY does."
	case prev.isConstant(IntegerLiteral) && tok.Start == prev.End && (tok.isWord() || tok.isConstant(IntegerLiteral)):
		return "A date or a time is a string, as in '2024-05-17'. " + plainDigits
	case prev.isConstant(StringLiteral) && tok.Start == prev.End && tok.isWord():
		return "To put a single quote in a string, double it: 'it''s'."
	case tok.is("or") || tok.kind == symbolToken || tok.kind == plainWord && next.kind != nativeTypeWord:
		return habits[tok.text]
	case tok.is("full") && next.isAny("join", "outer"):
		return onlyInnerJoins
	}
	return ""
}

// clauseWords are the words that may go on with a statement that seems whole.
var clauseWords = []string{"where", "and", "join", "group", "order", "limit", "allow", "using", "with", "desc", "asc"}

// misplaced returns advice for a token that follows the whole statement s.
func (p *parser) misplaced(s Statement) string {
	if p.tok.kind == reservedWord && isStatementWord(p.tok.text) {
		return "Is a semicolon missing before it?"
	}
	switch s := s.(type) {
	case *Select:
		switch {
		case p.tok.isAny("where", "group", "order", "per", "limit", "join"):
			return "The clauses go in this order: WHERE, GROUP BY, ORDER BY, PER PARTITION LIMIT, LIMIT, ALLOW FILTERING."
		case p.tok.is(",") && s.Limit != nil:
			return habits["offset"]
		case p.tok.is(",") && s.Where == nil:
			return "A SELECT reads one table. On the entities of a model, use JOIN ... ON."
		}
	case *Insert:
		switch {
		case p.tok.is(","):
			return "An INSERT writes one row. Use one for each row, in a BATCH if they must apply together."
		case p.tok.is("on"):
			return "An INSERT already overwrites the row. To keep the old one, add IF NOT EXISTS."
		case p.tok.is("if"):
			return "IF NOT EXISTS comes before USING."
		}
	case *Update, *Delete:
		if p.tok.is("using") {
			return "USING comes right after the table's name."
		}
	case *AlterTable:
		if len(s.Add) == 1 && s.Add[0].Name.Name == "column" || len(s.Drop) == 1 && s.Drop[0].Name == "column" {
			return "Leave out the word COLUMN."
		}
	}
	if p.tok.is(",") && p.prev.kind == constantToken && isDigit(p.at(p.tok.End)) {
		return plainDigits
	}
	if next := p.peek(2); (p.tok.is(",") || p.tok.isName()) && (p.peekIs("=") || next.is("=")) {
		return "Join conditions and options with AND."
	}
	return ""
}

var lexicalAdvice = map[string]string{
	emptyName:   "Double quotes make a name. The empty string is ''.",
	openString:  "To put a single quote in a string, double it: 'it''s'. A backslash escapes nothing.",
	openLine:    "Cassandra requires this. Add the line break, or write /* ... */.",
	badEncoding: "Save or send it as UTF-8.",
	badNumber:   "Put a space after a number. A UUID has 8-4-4-4-12 hexadecimal digits, and a blob begins with 0x.",
	badUUID:     "A UUID has 8-4-4-4-12 hexadecimal digits.",
	badSign:     "Put a space after the minus sign: Cassandra would read the start of -NaN, -Infinity or a duration.",
}

func characterAdvice(r rune) string {
	switch {
	case strings.ContainsRune("‘’‚“”„´", r):
		return `This is a curly quote, as word processors make. Type ' around a string and " around a name.`
	case r == '`':
		return `Put a name in double quotes, not backticks.`
	case r == '$' || r == '@':
		return markerStyle
	case r == '#':
		return "A comment begins with -- or //."
	case r == '&':
		return "Write AND."
	case r == '|':
		return "CQL has neither OR nor ||. Use IN for several values, and + to join strings."
	case r == 0:
		return "The text may be UTF-16 or binary. Save it as UTF-8."
	case unicode.IsSpace(r) || !unicode.IsGraphic(r):
		return "This invisible character may come from pasted text. Delete it, or type a plain space."
	case unicode.Is(unicode.Pd, r) || r == '−':
		return "This is a typographic dash. Type - for a minus sign and -- for a comment."
	case r == '_' || unicode.IsLetter(r):
		return nameRule + " A number has digits only."
	}
	return ""
}

func describeRune(r rune) string {
	switch {
	case unicode.IsSpace(r) || !unicode.IsGraphic(r):
		return fmt.Sprintf("%U", r)
	case r > unicode.MaxASCII:
		return fmt.Sprintf("%c (%U)", r, r)
	}
	return fmt.Sprintf("'%c'", r)
}
