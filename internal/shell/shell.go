// Package shell runs CQL that people write, and prints the answers.
package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// ErrRefused says that a statement failed, and that the reason has been printed.
var ErrRefused = errors.New("a statement was refused")

// Shell prints rows to Out, and errors and warnings to Messages.
type Shell struct {
	Database Database
	Format   Format
	Out      io.Writer
	Messages io.Writer
	// Terminal says that Out is one. CSV then escapes control characters, which
	// it otherwise keeps, being data. The other formats always escape them.
	Terminal bool
}

// Run runs a script up to the first statement that fails. One with a syntax
// error anywhere is not started.
func (s *Shell) Run(ctx context.Context, script diag.File) error {
	statements, mistakes := syntax.ParseFile(script.Text)
	for _, statement := range statements {
		if len(statement.Markers) > 0 {
			mistakes = append(mistakes, diag.Invalidf("the shell has no value to bind to this marker").
				At(statement.Markers[0]).Hintf("Write the value in its place."))
		}
	}
	if len(mistakes) > 0 {
		slices.SortStableFunc(mistakes, func(a, b *diag.Error) int { return a.Span.Start - b.Span.Start })
		for _, mistake := range mistakes {
			s.tell(script, "error", mistake)
		}
		return ErrRefused
	}
	for _, statement := range statements {
		err := s.execute(ctx, script, statement)
		if refusal, ok := errors.AsType[*diag.Error](diag.Locate(err, statement.Statement)); ok {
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
	_, _ = s.Messages.Write(appendVisibleLines(nil, []byte(script.Render(severity, e))))
}

// execute runs one statement, and prints each page of rows as it comes.
func (s *Shell) execute(ctx context.Context, script diag.File, statement *syntax.Parsed) error {
	printer := s.newPrinter(statement)
	var text, pagingState []byte
	for ctx.Err() == nil {
		page, err := s.Database.Page(ctx, statement, pagingState)
		if err != nil {
			return err
		}
		for _, warning := range page.Warnings {
			s.tell(script, "warning", &diag.Error{Message: warning, Span: statement.Statement.Pos()})
		}
		if page.Kind != backend.Rows {
			return nil
		}
		text = printer.appendPage(text[:0], page)
		if _, err := s.Out.Write(text); err != nil {
			return err
		}
		if pagingState = page.PagingState; len(pagingState) == 0 {
			return nil
		}
	}
	return ctx.Err()
}

// Converse prompts for statements and runs each as soon as it is whole, until
// the input ends or says exit. A refusal does not stop it.
func (s *Shell) Converse(ctx context.Context, in io.Reader) error {
	lines := readLines(ctx, in)
	fmt.Fprintln(s.Messages, "End each statement with a semicolon. DESCRIBE TABLES lists the tables, and exit leaves.")
	var typed string
	for {
		if typed == "" {
			fmt.Fprint(s.Messages, "partita> ")
		} else {
			fmt.Fprint(s.Messages, "     ... ")
		}
		var line string
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line = <-lines:
		}
		word := strings.ToLower(strings.Trim(line, "; \t\r\n"))
		if typed == "" && (line == "" || word == "exit" || word == "quit") {
			return nil
		}
		if typed += line; line != "" && !isWhole(typed) {
			continue
		}
		if err := s.Run(ctx, diag.File{Name: "<input>", Text: typed}); err != nil && !errors.Is(err, ErrRefused) {
			return err
		}
		typed = ""
	}
}

// readLines reads on a goroutine, since a read of a terminal cannot be cancelled.
func readLines(ctx context.Context, in io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for reader := bufio.NewReader(in); ; {
			line, err := reader.ReadString('\n')
			select {
			case lines <- line:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	return lines
}

// isWhole reports whether typed ends with a semicolon that ends a statement, and
// is not inside a string or a batch. Only then is a statement put after it no
// mistake.
func isWhole(typed string) bool {
	statements, mistakes := syntax.ParseFile(typed + "USE next")
	if len(mistakes) == 0 {
		return len(statements) > 0 && statements[len(statements)-1].Statement.Pos().Start == len(typed)
	}
	// A mistake that more text cannot mend need not wait for it.
	return mistakes[0].Span.End < len(typed) && strings.HasSuffix(strings.TrimSpace(typed), ";")
}
