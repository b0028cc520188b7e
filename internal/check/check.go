// Package check reviews hand-made CQL: schemas, queries and scripts.
//
// It holds no rule of Cassandra's. The statements are played to a database in
// memory, and an error is whatever that refuses. For a refused query it then
// proposes a table, and keeps the proposal only if the same rules accept the
// query on it.
//
// Warnings are another matter. Whether a partition is bounded depends on what
// the rows mean, which a schema tells only through its types and names. The
// words that are taken as evidence are all in words.go, and where they say
// nothing there is no warning.
package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// Severity says how bad a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // Cassandra refuses the statement
	Warning Severity = "warning" // it runs, and will hurt
)

// Finding is one fault.
type Finding struct {
	File     *diag.File
	Severity Severity
	Problem  diag.Error
	// Fix holds statements that Cassandra accepts, to follow Problem's hint. For
	// a query, the last of them takes its place.
	Fix []string
}

const hintWidth = 98

// String formats the finding for a terminal, ending in a newline.
func (f Finding) String() string {
	var lines []string
	for paragraph := range strings.Lines(f.Problem.Hint) {
		lines = append(lines, prose.Wrap(paragraph, hintWidth)...)
	}
	for _, statement := range f.Fix {
		for line := range strings.FieldsFuncSeq(statement+";", func(r rune) bool { return r == '\r' || r == '\n' }) {
			text, _ := diag.Printable(strings.TrimRight(line, " "))
			lines = append(lines, "    "+text)
		}
	}
	f.Problem.Hint = strings.Join(lines, "\n")
	return f.File.Render(string(f.Severity), &f.Problem)
}

// Options say how the user's cluster differs from a default one.
type Options struct {
	Views     bool // materialized_views_enabled
	Functions bool // user_defined_functions_enabled
}

// Files checks files of CQL as one script, in which those that change the
// schema come first. A model is checked apart from the rest. The findings are in
// the order of the files, and of the text.
func Files(ctx context.Context, files []*diag.File, o Options) ([]Finding, error) {
	var findings []Finding
	var schemas, queries []source
	for _, file := range files {
		statements, errs := syntax.ParseFile(file.Text)
		s := source{file, statements}
		if holds[*syntax.CreateEntity](s) {
			found, err := checkModel(ctx, s, o)
			if err != nil {
				return nil, err
			}
			findings = append(findings, found...)
			continue
		}
		errs = slices.DeleteFunc(errs, func(e *diag.Error) bool { return isShellCommand(file, e) })
		findings = append(findings, report(file, Error, errs)...)
		if holds[syntax.DDL](s) {
			schemas = append(schemas, s)
		} else {
			queries = append(queries, s)
		}
	}
	found, err := checkScript(ctx, append(schemas, queries...), o)
	findings = append(findings, found...)
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(files, a.File)-slices.Index(files, b.File), a.Problem.Span.Start-b.Problem.Span.Start)
	})
	return findings, err
}

// source is a file and those of its statements that parse.
type source struct {
	*diag.File
	statements []*syntax.Parsed
}

func holds[S syntax.Statement](s source) bool {
	return slices.ContainsFunc(s.statements, func(p *syntax.Parsed) bool {
		_, ok := p.Statement.(S)
		return ok
	})
}

func report(file *diag.File, severity Severity, problems []*diag.Error) []Finding {
	findings := make([]Finding, len(problems))
	for i, e := range problems {
		findings[i] = Finding{File: file, Severity: severity, Problem: *e}
	}
	return findings
}

var shellCommands = vocabulary("capture clear consistency copy exit expand login paging quit serial source tracing")

// isShellCommand reports whether a syntax error is only a command of cqlsh's
// own, which Cassandra never sees.
func isShellCommand(file *diag.File, e *diag.Error) bool {
	word := strings.ToLower(file.Text[e.Span.Start:e.Span.End])
	return shellCommands[word] && strings.Contains(e.Message, "a statement")
}

func checkScript(ctx context.Context, sources []source, o Options) (findings []Finding, err error) {
	if len(sources) == 0 {
		return nil, nil
	}
	s, err := newScript(sources, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.db.Close()) }()
	for _, source := range sources {
		s.file, s.using = source.File, ""
		for _, parsed := range source.statements {
			if query, ok := parsed.Statement.(*syntax.CreateQuery); ok {
				parsed = query.Body
			}
			if err := s.play(ctx, parsed); err != nil {
				return nil, err
			}
		}
	}
	s.reviewTables()
	return s.findings, nil
}

// checkModel reports a model's mistakes and the designer's warnings, and reviews
// its plain tables and the queries on them as it would anyone's.
func checkModel(ctx context.Context, s source, o Options) ([]Finding, error) {
	var tables, queries []*syntax.Parsed
	plain := map[string]bool{}
	for _, p := range s.statements {
		if t, ok := p.Statement.(*syntax.CreateTable); ok {
			plain[t.Name.Name] = true
		}
		if _, ok := p.Statement.(syntax.DDL); ok {
			tables = append(tables, p)
		}
	}
	for _, p := range s.statements {
		if q, ok := p.Statement.(*syntax.CreateQuery); ok && plain[subjectOf(q.Body.Statement).Name] {
			queries = append(queries, p)
		}
	}
	findings, err := checkScript(ctx, []source{{s.File, append(tables, queries...)}}, o)
	if err != nil {
		return nil, err
	}
	m, errs := model.Compile(s.Name, s.Text)
	if m != nil {
		result, err := design.Design(m)
		if err != nil {
			return nil, err
		}
		findings = append(findings, report(s.File, Warning, result.Warnings)...)
	}
	errs = slices.DeleteFunc(errs, func(e *diag.Error) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error && f.Problem.Span == e.Span })
	})
	return append(findings, report(s.File, Error, errs)...), nil
}
