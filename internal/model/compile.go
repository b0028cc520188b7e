package model

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/lists"
)

// MaxNameLength is Cassandra's limit on the name of a keyspace or table.
const MaxNameLength = 48

// Compile checks a model file. It returns the model, or else every mistake in
// the order of the text. Statements may stand in any order, except that plain
// CQL follows what it depends on.
func Compile(fileName, text string) (*Model, []*diag.Error) {
	m, errs := Declare(fileName, text)
	if m != nil {
		m.AssumeFigures()
	}
	return m, errs
}

// Declare is Compile without its last step: the figures that the file leaves out
// are still zero. The caller may supply some, and must then call AssumeFigures.
func Declare(fileName, text string) (*Model, []*diag.Error) {
	statements, errs := syntax.ParseFile(text)
	c := &compiler{
		Model: &Model{FileName: fileName, Text: text, Catalog: schema.NewCatalog()},
		errs:  errs,
	}
	c.declareKeyspace(statements)
	var entities []*syntax.CreateEntity
	var queries []*syntax.CreateQuery
	for _, p := range statements {
		switch s := p.Statement.(type) {
		case *syntax.CreateKeyspace:
		case *syntax.CreateEntity:
			entities = append(entities, s)
		case *syntax.CreateQuery:
			queries = append(queries, s)
		default:
			c.declarePlain(p)
		}
	}
	c.declareEntities(entities)
	for _, q := range queries {
		c.declareQuery(q)
	}
	if len(c.errs) > 0 {
		slices.SortStableFunc(c.errs, func(a, b *diag.Error) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
		return nil, c.errs
	}
	return c.Model, nil
}

type compiler struct {
	*Model
	problems
	joined []*Reference // by the queries so far, without forming a cycle
}

// problems collects mistakes, so that one run reports them all.
type problems struct{ errs []*diag.Error }

// refuse records a mistake, to which the caller may add a hint.
func (p *problems) refuse(at diag.Node, format string, args ...any) mistake {
	e := diag.Invalidf(format, args...).At(at)
	p.errs = append(p.errs, e)
	return mistake{e}
}

// mistake is an error that is already recorded.
type mistake struct{ err *diag.Error }

func (m mistake) advise(format string, args ...any) { m.err.Hint = fmt.Sprintf(format, args...) }

// accept reports whether err is nil, and otherwise records it.
func (p *problems) accept(err error, at diag.Node) bool {
	if err != nil {
		p.errs = append(p.errs, diag.From(diag.Locate(err, at)))
	}
	return err == nil
}

// acceptValue is accept for a value that is given to a column.
func (p *problems) acceptValue(err error, at diag.Node, receiver schema.ColumnSpec) bool {
	if err != nil && diag.From(err).Hint == "" {
		err = diag.From(err).Hintf("Write a value of type %s here.", receiver.Type)
	}
	return p.accept(err, at)
}

// first returns the first mistake, if any.
func (p *problems) first() error {
	if len(p.errs) == 0 {
		return nil
	}
	return p.errs[0]
}

// suggest advises the nearest of the known names, or else lists them.
func suggest(e mistake, name, kind string, known []string) {
	const listed = 20
	switch near := diag.Suggest(name, known); {
	case near != "":
		e.advise("Did you mean %s?", syntax.QuoteName(near))
	case len(known) == 0:
		e.advise("There are no %s.", kind)
	case len(known) > listed:
		e.advise("The %s include %s.", kind, strings.Join(known[:listed], ", "))
	default:
		e.advise("The %s are %s.", kind, strings.Join(known, ", "))
	}
}

func (c *compiler) declareKeyspace(statements []*syntax.Parsed) {
	for _, p := range statements {
		s, ok := p.Statement.(*syntax.CreateKeyspace)
		switch {
		case !ok:
		case c.KeyspaceDeclared:
			c.refuse(s.Name, "a model has one keyspace, and this one already has %s", c.Keyspace).
				advise("Move keyspace %s to a model file of its own.", s.Name.Name)
		default:
			c.Keyspace, c.KeyspaceDeclared = s.Name.Name, true
			if !c.apply(p) {
				c.defaultKeyspace(c.Keyspace)
			}
		}
	}
	if !c.KeyspaceDeclared {
		c.Keyspace = KeyspaceFor(c.FileName)
		c.defaultKeyspace(c.Keyspace)
	}
}

func (c *compiler) defaultKeyspace(name string) {
	c.Catalog = &schema.Catalog{Keyspaces: map[string]*schema.Keyspace{name: {
		Name:          name,
		DurableWrites: true,
		Replication: map[string]string{
			"class":              "org.apache.cassandra.locator.NetworkTopologyStrategy",
			"replication_factor": "3",
		},
	}}}
}

var notNameCharacters = regexp.MustCompile(`[^a-z0-9_]+`)

// KeyspaceFor turns any file name into a name that Cassandra accepts, that
// needs no quotes, and that is not one of Cassandra's own.
func KeyspaceFor(fileName string) string {
	base := filepath.Base(fileName)
	base = strings.ToLower(strings.TrimSuffix(base, filepath.Ext(base)))
	name := strings.Trim(notNameCharacters.ReplaceAllString(base, "_"), "_")
	switch {
	case name == "":
		name = "model"
	case syntax.QuoteName(name) != name, name == "system", strings.HasPrefix(name, "system_"):
		name = "model_" + name
	}
	return name[:min(len(name), MaxNameLength)]
}

func (c *compiler) declarePlain(p *syntax.Parsed) {
	switch s := p.Statement.(type) {
	case *syntax.CreateType:
		if c.inKeyspace(&c.problems, s.Name) {
			c.apply(p)
		}
	case *syntax.CreateTable:
		if c.inKeyspace(&c.problems, s.Name) {
			c.apply(p)
		}
	case *syntax.CreateIndex:
		c.declareIndex(p, s)
	case *syntax.Use:
		c.inKeyspace(&c.problems, syntax.QualifiedName{Span: s.Keyspace.Span, Keyspace: s.Keyspace.Name})
	case *syntax.Unsupported:
		c.accept(s.Err(), s)
	case *syntax.Select, *syntax.Insert, *syntax.Update, *syntax.Delete:
		c.refuse(s, "a model declares statements, and does not run them").
			advise("Give this one a name: CREATE QUERY name AS ...")
	default:
		c.refuse(s, "this statement has no place in a model").
			advise("A model holds CREATE ENTITY, QUERY, KEYSPACE, TYPE, TABLE and INDEX. To change something, edit its CREATE.")
	}
}

func (c *compiler) declareIndex(p *syntax.Parsed, s *syntax.CreateIndex) {
	switch {
	case !c.inKeyspace(&c.problems, s.Table):
	case c.plainTable(s.Table.Name) != nil:
		c.apply(p)
	case c.spells("entity", s.Table.Name):
		c.refuse(s.Table, "%s is an entity, which takes no index", s.Table.Name).
			advise("Declare the SELECT with CREATE QUERY, and Partita designs a table for it.")
	case !c.spells("table", s.Table.Name) || len(c.errs) == 0:
		c.apply(p)
	}
}

func (c *compiler) apply(p *syntax.Parsed) bool {
	outcome, err := c.Catalog.Apply(c.Keyspace, p.Statement.(syntax.DDL))
	if !c.accept(err, p.Statement) {
		return false
	}
	c.Catalog = outcome.Catalog
	c.Plain = append(c.Plain, p)
	return true
}

// spells reports whether the text has a CREATE of that kind and name. When such
// a declaration is itself wrong, its uses are not reported as further mistakes.
func (c *compiler) spells(kinds, name string) bool {
	pattern := `(?im)^[^-/\n]*create\s+(` + kinds + `)\s+(if\s+not\s+exists\s+)?(\S+\.)?"?` + regexp.QuoteMeta(name) + `"?[\s(]`
	found, _ := regexp.MatchString(pattern, c.Text) // a name that is not UTF-8 is simply not found
	return found
}

// isBroken reports whether name is missing only because of another mistake.
func (c *compiler) isBroken(name string) bool {
	return len(c.errs) > 0 && c.Entity(name) == nil && c.plainTable(name) == nil && c.spells("entity|table", name)
}

func (m *Model) plainTable(name string) *schema.Table {
	return m.Catalog.Keyspaces[m.Keyspace].Tables[name]
}

func (m *Model) inKeyspace(p *problems, name syntax.QualifiedName) bool {
	if name.Keyspace == "" || name.Keyspace == m.Keyspace {
		return true
	}
	e := p.refuse(name, "keyspace %s is not this model's, which is %s", name.Keyspace, m.Keyspace)
	if m.KeyspaceDeclared {
		e.advise("A model has one keyspace; leave its name out.")
	} else {
		e.advise("Without a CREATE KEYSPACE, the keyspace is named after the file. Add one, or leave the name out.")
	}
	return false
}

// resolveEntity returns the named entity, or nil after recording why not.
func (m *Model) resolveEntity(p *problems, name syntax.QualifiedName) *Entity {
	if !m.inKeyspace(p, name) {
		return nil
	}
	if e := m.Entity(name.Name); e != nil {
		return e
	}
	if m.plainTable(name.Name) != nil {
		p.refuse(name, "%s is a plain table, and only entities take part in references and joins", name.Name).
			advise("Declare it with CREATE ENTITY.")
		return nil
	}
	var known []string
	for _, e := range m.Entities {
		known = append(known, e.Name)
	}
	suggest(p.refuse(name, "entity or table %s does not exist", name.Name), name.Name, "entities", known)
	return nil
}

// resolveColumn returns the named column, or nil after recording why not.
func (e *Entity) resolveColumn(p *problems, name syntax.Ident) *Column {
	c := e.Column(name.Name)
	if c == nil {
		err := p.refuse(name, "Undefined column name %s in entity %s", syntax.QuoteName(name.Name), e.Name)
		suggest(err, name.Name, "columns", names(e.Columns))
	}
	return c
}

func names(columns []*Column) []string {
	return lists.Map(columns, func(c *Column) string { return c.Name })
}

// nameList returns the columns' names as they are written in CQL.
func nameList(columns []*Column) string {
	return strings.Join(lists.Map(names(columns), syntax.QuoteName), ", ")
}
