package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/shell"
)

type shellCommand struct {
	target
	connect, execute, file string
	format                 shell.Format
}

func newShellCommand() *cobra.Command {
	var c shellCommand
	cmd := &cobra.Command{
		Use:   "shell [MODEL]",
		Short: "Run CQL and print the rows",
		Long: `Run CQL from -e, from a file or from standard input, and print the rows. At a terminal
it prompts, with history and completion; type HELP there.

The shell opens the database itself, unless serve holds the folder or --connect names a
server. With a model, it starts in the model's keyspace. A script stops at the first
statement that fails, and one with a syntax error is not started.`,
		Example: `  partita shell examples/vehicles/vehicles.cql -f examples/vehicles/rows.cql
  partita shell --connect 127.0.0.1:9042 -e "DESCRIBE TABLES"
  partita shell --format csv -e "SELECT * FROM shop.items" > items.csv`,
		Args: takes("", 1),
		RunE: c.run,
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&c.connect, "connect", "", "use the running server at `HOST:PORT`")
	cmd.Flags().StringVarP(&c.execute, "execute", "e", "", "run these `statements`")
	cmd.Flags().StringVarP(&c.file, "file", "f", "", "run the statements in this `file`")
	choiceFlag(cmd, &c.format, "format", "how to print rows; json is one object a line", shell.Table, shell.CSV, shell.JSON)
	cmd.MarkFlagsMutuallyExclusive("execute", "file")
	cmd.MarkFlagsMutuallyExclusive("connect", "data")
	cmd.MarkFlagsMutuallyExclusive("connect", "memory")
	cmd.MarkFlagsMutuallyExclusive("connect", "cluster")
	return cmd
}

func (c *shellCommand) run(cmd *cobra.Command, args []string) (err error) {
	m, err := optionalModel(cmd, args)
	if errors.Is(err, errReported) && c.execute == "" && c.file == "" {
		cmd.PrintErrln("That file was read as a model. To run it as a script: partita shell -f", shellWord(args[0]))
	}
	if err != nil {
		return err
	}
	script, err := c.readScript(cmd)
	if err != nil {
		return err
	}
	if script != nil {
		defer catchSignals(cmd)()
	}
	out := cmd.OutOrStdout()
	sh := &shell.Shell{Format: c.format, Out: out, Messages: cmd.ErrOrStderr(), Terminal: isTerminal(out)}
	closer, err := c.reach(cmd, m, sh)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closer.Close()) }()

	if script == nil {
		// Ctrl-C is for the statement, and not for the shell.
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		return sh.Interact(ctx, cmd.InOrStdin())
	}
	if err := sh.Run(cmd.Context(), *script); !errors.Is(err, shell.ErrRefused) {
		return err
	}
	return errReported
}

// readScript returns nil if the statements will be typed.
func (c *shellCommand) readScript(cmd *cobra.Command) (*diag.File, error) {
	switch {
	case cmd.Flags().Changed("execute"):
		return &diag.File{Name: "<command>", Text: c.execute}, nil
	case cmd.Flags().Changed("file") && c.file != "-":
		text, err := os.ReadFile(c.file)
		return &diag.File{Name: c.file, Text: string(text)}, err
	case isTerminal(cmd.InOrStdin()):
		return nil, nil
	}
	text, err := io.ReadAll(cmd.InOrStdin())
	return &diag.File{Name: "<input>", Text: string(text)}, err
}

// reach gives the shell its database, and starts it in the keyspace of m.
func (c *shellCommand) reach(cmd *cobra.Command, m *model.Model, sh *shell.Shell) (io.Closer, error) {
	if m != nil {
		sh.Keyspace = m.Keyspace
	}
	if cmd.Flags().Changed("connect") {
		remote, err := c.dial(cmd, sh.Keyspace)
		sh.Database, sh.Reads, sh.Writes = remote, backend.LocalQuorum, backend.LocalQuorum
		return remote, err
	}
	if held, err := c.server(cmd.Context(), m); err != nil {
		return nil, err
	} else if held != nil {
		remote := &shell.Remote{Address: c.data, Options: held.ClientOptions()}
		sh.Database, sh.Reads, sh.Writes = remote, backend.LocalQuorum, backend.LocalQuorum
		return remote, remote.Connect(cmd.Context(), sh.Keyspace)
	}
	db, err := c.open(cmd.Context(), m, system.Node{})
	if err != nil {
		return nil, err
	}
	sh.Database, sh.Reads, sh.Writes = shell.Local{Backend: db}, db.Reads, db.Writes
	return db, nil
}

// dial connects to a server, and asks a person for the credentials that it lacks.
func (c *shellCommand) dial(cmd *cobra.Command, keyspace string) (*shell.Remote, error) {
	if strings.Contains(c.connect, "@") { // not echoed, since it may hold a password
		return nil, usagef("--connect takes no user or password: %s", credentialsAdvice)
	}
	credentials, err := readCredentials(c.cluster.credentials)
	if err != nil {
		return nil, err
	}
	remote := &shell.Remote{
		Address: net.JoinHostPort(splitAddress(c.connect)),
		Options: client.Options{Role: credentials.Role, Password: credentials.Password},
	}
	if remote.Options.TLS, err = c.cluster.tlsConfig(); err != nil {
		return nil, err
	}
	if err = remote.Connect(cmd.Context(), keyspace); !errors.Is(err, client.ErrNoPassword) {
		return remote, err
	}
	if !isTerminal(cmd.InOrStdin()) {
		return nil, fmt.Errorf("%w: %s", err, credentialsAdvice)
	}
	if remote.Options.Role, remote.Options.Password, err = askCredentials(cmd); err != nil {
		return nil, err
	}
	return remote, remote.Connect(cmd.Context(), keyspace)
}

// isTerminal takes a reader or a writer.
func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
