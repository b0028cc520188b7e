// Package shell runs CQL that people write, and prints the answers.
package shell

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

const pageSize = 5000

// ErrRefused says that a statement failed, and that the reason has been printed.
var ErrRefused = errors.New("a statement was refused")

// Shell prints rows to Out, and errors and warnings to Messages.
type Shell struct {
	Database Database
	Keyspace string
	// Reads and Writes are the consistency levels, until CONSISTENCY sets both.
	Reads, Writes backend.Consistency
	Format        Format
	Out           io.Writer
	Messages      io.Writer
	// Terminal says that Out is one. CSV then escapes control characters, which
	// it otherwise keeps, being data. The other formats always escape them.
	Terminal bool

	serial backend.Consistency
	// paging is the rows to show before asking more whether to go on; 0 for all.
	paging int
	more   func() bool // nil in a script
	exited bool
}

// Run runs a script up to the first statement that fails. One with a syntax
// error anywhere is not started.
func (s *Shell) Run(ctx context.Context, script diag.File) error {
	steps, mistakes := parseScript(script.Text)
	for _, mistake := range mistakes {
		s.tell(script, "error", mistake)
	}
	if len(mistakes) > 0 {
		return ErrRefused
	}
	for _, step := range steps {
		var err error
		switch {
		case s.exited:
		case step.statement == nil:
			err = step.command(s)
		case step.explain:
			err = s.explain(ctx, step.statement)
		default:
			err = s.execute(ctx, script, step.statement)
		}
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if refusal, ok := errors.AsType[*diag.Error](diag.Locate(err, step)); ok {
			s.tell(script, "error", refusal)
			return ErrRefused
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Shell) tell(script diag.File, severity string, e *diag.Error) {
	script.Text = syntax.WithoutPasswords(script.Text)
	_, _ = s.Messages.Write(appendVisibleLines(nil, []byte(script.Render(severity, e))))
}

// execute runs one statement, and prints each page of rows as it comes.
func (s *Shell) execute(ctx context.Context, script diag.File, statement *syntax.Parsed) error {
	printer := s.newPrinter(statement)
	request := backend.Request{Consistency: s.Writes, SerialConsistency: s.serial, PageSize: pageSize}
	_, selects := statement.Statement.(*syntax.Select)
	if selects {
		request.Consistency, request.PageSize = s.Reads, cmp.Or(s.paging, pageSize)
	}
	var text []byte
	for ctx.Err() == nil {
		page, err := s.Database.Page(ctx, s.Keyspace, statement, request)
		if err != nil {
			return err
		}
		for _, warning := range page.Warnings {
			s.tell(script, "warning", &diag.Error{Message: warning, Span: statement.Statement.Pos()})
		}
		if page.Kind == backend.KeyspaceSet {
			s.Keyspace = page.Keyspace
		}
		if page.Kind != backend.Rows {
			return nil
		}
		text = printer.appendPage(text[:0], page)
		if _, err := s.Out.Write(text); err != nil {
			return err
		}
		request.PagingState = page.PagingState
		if pauses := selects && s.more != nil && s.paging > 0 && len(page.Rows) > 0; len(page.PagingState) == 0 || pauses && !s.more() {
			return nil
		}
	}
	return ctx.Err()
}
