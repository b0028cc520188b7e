package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/term"

	"github.com/partita-db/partita/internal/cql/diag"
)

// prompter reads a line. It returns liner.ErrPromptAborted for Ctrl-C, and io.EOF
// for Ctrl-D.
type prompter func(prompt string) (string, error)

// conversation is a shell with a person at it.
type conversation struct {
	*Shell
	prompt   prompter
	remember func(typed string)
	typed    string // the lines of a statement that is not whole yet
	names    names  // for completion; nil until they are needed
}

// Interact prompts for statements and runs each as soon as it is whole, until the
// input ends or says exit. A failure does not stop it, and neither does Ctrl-C.
// Lines can be edited if Out is a terminal, which must then be the process's own.
func (s *Shell) Interact(ctx context.Context, in io.Reader) error {
	c := &conversation{Shell: s, prompt: plainPrompter(in, s.Messages), remember: func(string) {}}
	if s.Terminal {
		editor := liner.NewLiner()
		defer editor.Close()
		editor.SetCtrlCAborts(true)
		editor.SetMultiLineMode(true)
		editor.SetTabCompletionStyle(liner.TabPrints)
		editor.SetWordCompleter(func(line string, at int) (string, []string, string) { return c.complete(ctx, line, at) })
		c.prompt, c.remember = editor.Prompt, openHistory(editor, s.Messages).add

		s.paging, s.more = defaultPaging, func() bool { return c.askMore(ctx) }
		if _, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && height > 10 {
			s.paging = height - 4 // leaves room for the statement, the header and the question
		}
	}
	return c.run(ctx)
}

func plainPrompter(in io.Reader, messages io.Writer) prompter {
	reader := bufio.NewReader(in)
	return func(prompt string) (string, error) {
		fmt.Fprint(messages, prompt)
		line, err := reader.ReadString('\n')
		if line != "" {
			err = nil
		}
		return strings.TrimSuffix(line, "\n"), err
	}
}

func (c *conversation) run(ctx context.Context) error {
	// From here on Ctrl-C never ends the process, even between two statements.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt)
	defer signal.Stop(ignored)

	fmt.Fprintln(c.Messages, "End each statement with a semicolon. HELP lists the commands, and EXIT leaves.")
	for !c.exited {
		line, err := c.read(ctx, c.promptText())
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			c.typed = ""
		case errors.Is(err, io.EOF):
			if fmt.Fprintln(c.Messages); strings.TrimSpace(c.typed) != "" {
				fmt.Fprintln(c.Messages, "The unfinished statement was not run.")
			}
			return nil
		case err != nil:
			return err
		default:
			if c.typed += line + "\n"; isWhole(c.typed) {
				c.submit(ctx)
			}
		}
	}
	return nil
}

func (c *conversation) promptText() string {
	text := "partita"
	if c.Keyspace != "" {
		text += ":" + c.Keyspace
	}
	if c.typed != "" {
		return fmt.Sprintf("%*s ", len(text)+1, "...")
	}
	return text + "> "
}

// read prompts on a goroutine, since a read of a terminal cannot be cancelled.
func (c *conversation) read(ctx context.Context, prompt string) (string, error) {
	type answer struct {
		line string
		err  error
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	answers := make(chan answer, 1)
	go func() {
		line, err := c.prompt(prompt)
		answers <- answer{line, err}
	}()
	select {
	case a := <-answers:
		return a.line, a.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// submit runs what has been typed, until Ctrl-C.
func (c *conversation) submit(ctx context.Context) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if c.Terminal {
		defer wakeOutputAfter(ctx)()
	}
	c.remember(c.typed)
	err := c.Run(ctx, diag.File{Name: "<input>", Text: c.typed})
	c.typed, c.names = "", nil
	switch {
	case errors.Is(err, context.Canceled):
		if c.Terminal {
			fmt.Fprintln(c.Messages) // Ctrl-C discards what was yet to be shown, which may cut a line short
		}
		fmt.Fprintln(c.Messages, "Cancelled. A write that was under way may still take effect.")
	case err != nil && !errors.Is(err, ErrRefused):
		fmt.Fprintln(Visible{c.Messages}, "error:", err)
	}
}

// wakeOutputAfter keeps Ctrl-C from hanging the shell. Linux then empties the
// terminal's buffer but, with echo off, does not wake a thread that waits for room in
// it. Setting the terminal's mode does. The result must be called before the next prompt.
func wakeOutputAfter(ctx context.Context) (finish func()) {
	woken := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(woken)
		if mode, err := liner.TerminalMode(); err == nil {
			_ = mode.ApplyMode() // a terminal that is gone has no one waiting
		}
	})
	return func() {
		if !stop() {
			<-woken
		}
	}
}

// askMore takes its question off the screen again, so that the table stays whole.
func (c *conversation) askMore(ctx context.Context) bool {
	answer, err := c.read(ctx, "-- Enter for more, q to stop -- ")
	if errors.Is(err, io.EOF) {
		fmt.Fprintln(c.Out)
	}
	if err != nil || strings.TrimSpace(answer) != "" {
		return false
	}
	fmt.Fprint(c.Out, "\x1b[A\r\x1b[K")
	return true
}
