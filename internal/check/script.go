package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/model"
)

// script plays statements to a database in memory.
type script struct {
	Options
	db       backend.Backend
	findings []Finding

	file   *diag.File
	using  string // the keyspace of this file's USE
	latest string // the keyspace last used or created, in any file
	// presumed holds the keyspaces that were taken to exist. It is nil when the
	// files create their own, so that a misspelt one is an error.
	presumed map[string]bool

	tables    map[tableName]*usage
	refused   map[string]string // by a table's name, the place of its refused CREATE
	opaque    map[string]bool   // the tables that only Cassandra can make
	views     map[string]bool
	functions map[string]bool
	proposed  map[string]string // by name, the definition of each table advised so far
}

type tableName struct{ keyspace, name string }

func newScript(sources []source, o Options) (*script, error) {
	db, err := engine.Open(engine.Options{})
	if err != nil {
		return nil, err
	}
	s := &script{
		Options: o, db: system.Wrap(db, system.Node{}),
		tables: map[tableName]*usage{}, refused: map[string]string{}, proposed: map[string]string{},
		opaque: map[string]bool{}, views: map[string]bool{}, functions: map[string]bool{},
	}
	if !slices.ContainsFunc(sources, holds[*syntax.CreateKeyspace]) {
		s.presumed = map[string]bool{}
	}
	return s, nil
}

// add records a finding in the current file.
func (s *script) add(severity Severity, e *diag.Error, fix ...string) {
	s.findings = append(s.findings, Finding{s.file, severity, *e, fix})
}

// play checks one statement. It fails only if the check itself cannot go on.
func (s *script) play(ctx context.Context, parsed *syntax.Parsed) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	name := subjectOf(parsed.Statement)
	if s.opaque[name.Name] {
		return nil
	}
	keyspace := s.keyspaceFor(parsed.Statement, name)
	if err := s.presume(ctx, parsed.Statement, cmp.Or(name.Keyspace, keyspace)); err != nil {
		return err
	}
	if unsupported, ok := parsed.Statement.(*syntax.Unsupported); ok {
		return s.playFeature(ctx, parsed, unsupported)
	}
	if access, ok := parsed.Statement.(syntax.Access); ok {
		s.unchecked(access, "roles, users and permissions depend on the cluster's settings")
		return nil
	}
	mergeDataCenters(parsed.Statement)
	err := s.execute(ctx, keyspace, parsed)
	if refusal, ok := errors.AsType[*diag.Error](diag.Locate(err, parsed.Statement)); ok {
		s.refuse(keyspace, parsed, *refusal)
		return nil
	}
	if err == nil {
		s.note(keyspace, parsed)
	}
	return err
}

// subjectOf returns the table or type that a statement is about, or for USE only
// a keyspace. Of a batch it returns the first.
func subjectOf(stmt syntax.Statement) syntax.QualifiedName {
	switch stmt := stmt.(type) {
	case *syntax.Select:
		return stmt.From
	case *syntax.Batch:
		if len(stmt.Statements) > 0 {
			return subjectOf(stmt.Statements[0])
		}
	case *syntax.Truncate:
		return stmt.Table
	case *syntax.CreateTable:
		return stmt.Name
	case *syntax.AlterTable:
		return stmt.Name
	case *syntax.CreateType:
		return stmt.Name
	case *syntax.AlterType:
		return stmt.Name
	case *syntax.CreateIndex:
		return stmt.Table
	case *syntax.Drop:
		if stmt.Kind != syntax.KeyspaceObject {
			return stmt.Name
		}
	case *syntax.Use:
		return syntax.QualifiedName{Keyspace: stmt.Keyspace.Name}
	case *syntax.AlterKeyspace:
		return syntax.QualifiedName{Keyspace: stmt.Name.Name}
	}
	name, _ := query.WrittenTable(stmt)
	return name
}

// keyspaceFor returns the keyspace that a statement's bare names belong to. An
// application chooses one when it connects, so a file need not have a USE.
func (s *script) keyspaceFor(stmt syntax.Statement, name syntax.QualifiedName) string {
	if s.using != "" {
		return s.using
	}
	keyspaces := s.db.Catalog().Keyspaces
	has := func(keyspace string) bool {
		return keyspaces[keyspace] != nil && keyspaces[keyspace].Tables[name.Name] != nil
	}
	if _, creates := stmt.(*syntax.CreateTable); !creates && !has(s.latest) {
		if names := slices.Sorted(maps.Keys(keyspaces)); slices.ContainsFunc(names, has) {
			return names[slices.IndexFunc(names, has)]
		}
	}
	if s.latest == "" && s.presumed != nil {
		return model.KeyspaceFor(s.file.Name)
	}
	return s.latest
}

// presume creates the keyspace of a USE or of DDL, for files that create none.
func (s *script) presume(ctx context.Context, stmt syntax.Statement, keyspace string) error {
	_, uses := stmt.(*syntax.Use)
	_, defines := stmt.(syntax.DDL)
	if s.presumed == nil || s.presumed[keyspace] || !uses && !defines {
		return nil
	}
	s.presumed[keyspace] = true
	return s.createKeyspace(ctx, keyspace)
}

// createKeyspace leaves a name that no keyspace can have to the statement that
// uses it.
func (s *script) createKeyspace(ctx context.Context, name string) error {
	_, err := backend.Exec(ctx, s.db, "", fmt.Sprintf(
		"CREATE KEYSPACE %s WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}", syntax.QuoteName(name)))
	if _, refused := errors.AsType[*diag.Error](err); refused {
		return nil
	}
	s.latest = name
	return err
}

// mergeDataCenters renames the data centres of a keyspace's replication to the
// engine's own, since only the user's cluster knows which there are.
func mergeDataCenters(stmt syntax.Statement) {
	var options []syntax.Property
	switch stmt := stmt.(type) {
	case *syntax.CreateKeyspace:
		options = stmt.With
	case *syntax.AlterKeyspace:
		options = stmt.With
	}
	for _, option := range options {
		replication, ok := option.Value.(*syntax.MapLiteral)
		if !ok || !strings.Contains(syntax.Format(replication), "NetworkTopologyStrategy") {
			continue
		}
		for i, key := range replication.Keys {
			key, ok := key.(*syntax.Literal)
			factor := strings.Trim(syntax.Format(replication.Values[i]), "'")
			if ok && key.Text != "class" && !strings.EqualFold(key.Text, "replication_factor") && factor != "0" {
				key.Text = schema.DataCenter
			}
		}
	}
}

// refuse reports the engine's refusal of a statement, unless Cassandra might not
// share it.
func (s *script) refuse(keyspace string, parsed *syntax.Parsed, e diag.Error) {
	if s.beyondEngine(keyspace, parsed, &e) {
		return
	}
	parsed = culprit(parsed, e.Span)
	name := subjectOf(parsed.Statement)
	t, err := s.db.Catalog().Table(keyspace, name)
	_, creates := parsed.Statement.(*syntax.CreateTable)
	var fix []string
	switch {
	case creates:
		s.refused[name.Name] = s.place(parsed.Statement)
	case err == nil && dependsOnRows(&e) && (len(parsed.Markers) > 0 || !s.usageOf(t).filled):
		return
	case err == nil:
		fix = s.advise(t, parsed, &e)
	case s.refused[name.Name] != "":
		e.Hint = "Its CREATE, at " + s.refused[name.Name] + ", is refused."
	}
	s.add(Error, &e, fix...)
}

// culprit returns the write of a batch in which a fault lies, or else the whole
// statement.
func culprit(parsed *syntax.Parsed, fault diag.Span) *syntax.Parsed {
	if batch, ok := parsed.Statement.(*syntax.Batch); ok {
		for _, write := range batch.Statements {
			if at := write.Pos(); at.Start <= fault.Start && fault.End <= at.End {
				return partOf(parsed, write)
			}
		}
	}
	return parsed
}

func partOf(batch *syntax.Parsed, write syntax.Statement) *syntax.Parsed {
	return &syntax.Parsed{Source: batch.Source, Statement: write, Markers: batch.Markers}
}

// dependsOnRows reports whether a refusal is for want of a list's element, which
// the user's database may well have.
func dependsOnRows(e *diag.Error) bool {
	return strings.Contains(e.Message, "list which is null") || strings.Contains(e.Message, "list has size")
}

func (s *script) place(n diag.Node) string {
	line, _ := s.file.Position(n.Pos().Start)
	return fmt.Sprintf("%s:%d", s.file.Name, line)
}

// note learns from a statement that ran, and warns of what it costs.
func (s *script) note(keyspace string, parsed *syntax.Parsed) {
	switch stmt := parsed.Statement.(type) {
	case *syntax.Use:
		s.using, s.latest = stmt.Keyspace.Name, stmt.Keyspace.Name
	case *syntax.CreateKeyspace:
		s.latest = stmt.Name.Name
	case *syntax.Batch:
		for _, write := range stmt.Statements {
			s.note(keyspace, partOf(parsed, write))
		}
	default:
		t, err := s.db.Catalog().Table(keyspace, subjectOf(stmt))
		if err != nil {
			return // a type, or a system table
		}
		s.usageOf(t).record(s.file, parsed)
		if _, reads := stmt.(*syntax.Select); reads {
			s.reviewRead(t, parsed)
		}
	}
}
