package check

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// The parser only skims the statements of features that the engine lacks, so
// what little is needed of them is picked out of their text.
const namePattern = `(?:(?:\w+|"[^"]+")\s*\.\s*)?(\w+|"[^"]+")`

var featureStatement = regexp.MustCompile(`(?is)^(create|alter|drop)\s+(?:or\s+replace\s+)?` +
	`(materialized\s+view|function|aggregate|trigger|table)\s+(if\s+(?:not\s+)?exists\s+)?` + namePattern)

var dropsMask = regexp.MustCompile(`(?i)drop\s+masked$`)

// playFeature judges a statement that the engine cannot run as a Cassandra with
// default settings would.
func (s *script) playFeature(ctx context.Context, parsed *syntax.Parsed, u *syntax.Unsupported) error {
	m := featureStatement.FindStringSubmatch(parsed.Text())
	if m == nil {
		if strings.Contains(u.Feature, "index") && len(s.opaque) == 0 {
			s.add(Error, diag.Invalidf("no index here accepts %s", u.Feature).At(u).Hintf("%s", u.Advice))
		} else {
			s.unchecked(u, u.Feature+" depend on the cluster's settings")
		}
		return nil
	}
	verb, kind, lenient, name := strings.ToLower(m[1]), strings.ToLower(strings.Fields(m[2])[0]), m[3] != "", foldName(m[4])
	known := s.functions
	if kind == "materialized" {
		kind, known = "materialized view", s.views
	}
	switch {
	case kind == "trigger":
		s.unchecked(u, "a trigger depends on the classes installed on the cluster")
	case kind == "table" && dropsMask.MatchString(parsed.Text()):
	case kind == "table":
		s.refused[name] = s.place(u)
		s.add(Error, diag.Invalidf("%s is disabled by default in Cassandra 5", u.Feature).At(u).Hintf("%s", u.Advice))
	case verb != "create" && !known[name] && !lenient:
		s.add(Error, diag.Invalidf("%s %s doesn't exist", kind, name).At(u))
	case verb == "drop" && known[name] && kind == "materialized view":
		delete(known, name)
		return s.playText(ctx, "DROP TABLE "+parsed.Text()[len(m[0])-len(m[4]):len(m[0])], u)
	case verb != "create":
	case kind == "materialized view":
		return s.createView(ctx, parsed, name)
	case s.Functions:
		known[name] = true
	default:
		s.add(Error, diag.Invalidf("User-defined functions are disabled by default in Cassandra 5").At(u).
			Hintf("If your cluster sets user_defined_functions_enabled, check with --functions."))
	}
	return nil
}

func foldName(name string) string {
	if strings.HasPrefix(name, `"`) {
		return strings.Trim(name, `"`)
	}
	return strings.ToLower(name)
}

func (s *script) unchecked(at diag.Node, reason string) {
	s.add(Warning, diag.Invalidf("not checked: %s", reason).At(at))
}

// beyondEngine reports whether the engine refused a statement for something that
// only it lacks, and if so says that it goes unchecked.
func (s *script) beyondEngine(keyspace string, parsed *syntax.Parsed, e *diag.Error) bool {
	name := subjectOf(parsed.Statement)
	index, _ := parsed.Statement.(*syntax.CreateIndex)
	_, reads := parsed.Statement.(*syntax.Select)
	switch {
	case strings.Contains(e.Message, "custom types are not supported") && typeClass.MatchString(parsed.Source[e.Span.Start:e.Span.End]):
		s.opaque[name.Name] = true
		s.unchecked(e.Span, name.Name+" has a type that is a Java class, and statements on it are passed over")
	case index != nil && index.Using != nil && e.Span == index.Using.Span && isForeignClass(index.Using.Text):
		s.opaque[name.Name] = true
		s.unchecked(e.Span, name.Name+" has an index of a class installed on the cluster, and statements on it are passed over")
	case reads && schema.IsSystemKeyspace(cmp.Or(name.Keyspace, keyspace)) && e.Span == name.Span && e.Hint == "" &&
		!strings.HasPrefix(name.Name, "schema_"): // those went with Cassandra 3
		s.unchecked(e.Span, name.Name+" is not among the system tables that Partita knows")
	default:
		return s.callsUserFunction(e)
	}
	return true
}

// typeClass matches the Java classes that may be types: those of a package, those
// with arguments, and Cassandra's own that have no name in CQL.
var typeClass = regexp.MustCompile(`[.(]|'(LexicalUUID|Date|Empty)Type'`)

func isForeignClass(class string) bool {
	return strings.Contains(class, ".") && !strings.HasPrefix(class, "org.apache.cassandra.")
}

var unknownFunction = regexp.MustCompile(`Unknown function '?(?:\w+\.)?(\w+)`)

func (s *script) callsUserFunction(e *diag.Error) bool {
	m := unknownFunction.FindStringSubmatch(e.Message)
	return m != nil && s.functions[m[1]]
}

var viewStatement = regexp.MustCompile(`(?is)^create\s+materialized\s+view\s+(.*?)\s+as\s+(select\b.*?)\s(primary\s+key\s*\(.*?\))\s*(\bwith\b.*)?$`)

// createView stands a table in for a materialized view, so that the queries on
// it are checked. Where views are disabled, that table is the advice.
func (s *script) createView(ctx context.Context, parsed *syntax.Parsed, name string) error {
	table, err := s.tableForView(parsed.Text())
	switch {
	case !s.Views:
		e := diag.Invalidf("Materialized views are disabled by default in Cassandra 5").At(parsed.Statement).
			Hintf("If your cluster sets materialized_views_enabled, check with --views.")
		s.refused[name] = s.place(parsed.Statement)
		if err != nil {
			s.add(Error, e)
		} else {
			s.add(Error, e.Hintf("%s Otherwise write each row to this table too:", e.Hint), table)
		}
	case err != nil:
		s.refused[name] = s.place(parsed.Statement)
		s.add(Error, diag.From(err).At(parsed.Statement))
	default:
		s.views[name] = true
		return s.playText(ctx, table, parsed.Statement)
	}
	return nil
}

func (s *script) tableForView(text string) (string, error) {
	m := viewStatement.FindStringSubmatch(text)
	if m == nil {
		return "", diag.Errorf(diag.Syntax, "expected CREATE MATERIALIZED VIEW name AS SELECT ... PRIMARY KEY (...)")
	}
	parsed, err := syntax.Parse(m[2] + "\n")
	if err != nil {
		return "", err
	}
	sel, ok := parsed.Statement.(*syntax.Select)
	if !ok {
		return "", diag.Invalidf("a view's SELECT takes only columns and a WHERE clause")
	}
	base, err := s.db.Catalog().Table(s.keyspaceFor(sel, sel.From), sel.From)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, c := range mentioned(base, sel) {
		fmt.Fprintf(&b, "    %s %s,\n", syntax.QuoteName(c.Name), c.Type)
	}
	return strings.TrimSpace(fmt.Sprintf("CREATE TABLE %s (\n%s    %s\n) %s", m[1], &b, m[3], m[4])), nil
}

// playText plays a statement that stands for another, at whose place any refusal
// is reported.
func (s *script) playText(ctx context.Context, text string, at diag.Node) error {
	parsed, err := syntax.Parse(text + "\n")
	if err == nil {
		err = s.execute(ctx, s.keyspaceFor(parsed.Statement, subjectOf(parsed.Statement)), parsed)
	}
	if err != nil && diag.From(err).Code != diag.Server {
		s.add(Error, diag.From(err).At(at))
		return nil
	}
	return err
}
