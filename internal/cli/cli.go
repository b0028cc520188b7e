// Package cli is the partita command. Each subcommand has a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRejected    = 3
	exitInterrupted = 130
)

// errReported ends a command that has already printed why it failed.
var errReported = errors.New("the failure has been reported")

// Run runs the command line that follows the program's name, and returns the
// exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// What fails before a command starts is a mistake on the command line.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}

	cmd, err := root.ExecuteContextC(ctx)
	switch _, misused := errors.AsType[usageError](err); {
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailed
	case errors.Is(err, errRejected):
		return exitRejected
	case misused || !started:
		fmt.Fprintf(stderr, "partita: %s\nRun '%s --help' for usage.\n", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return exitUsage
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "partita: interrupted")
		return exitInterrupted
	}
	fmt.Fprintf(stderr, "partita: %v\n", err)
	return exitFailed
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "partita",
		Short: "Design Cassandra tables from your queries, and run them",
		Long: `Partita works out the Cassandra tables that answer a model's queries, keeps every
copy of a row in step, and serves them to any CQL driver from its own database.`,
		Example: `  partita serve app.cql
  partita shell --connect 127.0.0.1:9042 -e "DESCRIBE TABLES"`,
		Version:           describeVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(newServeCommand(), newShellCommand(), newDesignCommand(), newCheckCommand(), newGenCommand())
	root.AddCommand(newLoadCommand(), newDumpCommand())
	root.AddCommand(newVerifyCommand(), newMigrateCommand(), newBackupCommand(), newSuperuserCommand())
	root.AddCommand(newVersionCommand(), newCompletionCommand())
	root.SetVersionTemplate("partita {{.Version}}\n")
	for _, cmd := range root.Commands() {
		addCompletions(cmd)
	}
	return root
}

// catchSignals lets a command finish in good order: the first SIGINT or SIGTERM
// ends its context, and only a second kills the process.
func catchSignals(cmd *cobra.Command) (stop func()) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	cmd.SetContext(ctx)
	return stop
}

// usageError is a mistake on the command line that a command itself finds.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// takes checks a command's arguments, given what the first must be, if it is needed.
func takes(needed string, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 && needed != "":
			return fmt.Errorf("%s needs %s: %s", cmd.Name(), needed, cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("the argument %q is one too many: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

// choiceFlag adds a flag that sets *value to one of allowed, the first by default.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	*value = allowed[0]
	cmd.Flags().Var(choice[T]{value, allowed}, name, usage)
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return strings.Join(words, "|")
}

func (c choice[T]) Set(text string) error {
	word := T(strings.ToLower(text))
	if !slices.Contains(c.allowed, word) {
		return fmt.Errorf("choose one of %s", c.Type())
	}
	*c.value = word
	return nil
}
