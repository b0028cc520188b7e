package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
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
		Use:   "shell",
		Short: "Run CQL and print the rows",
		Long: `Run CQL from -e, from a file or from standard input, and print the rows.

The shell opens the database itself, unless --connect names a server. A script stops
at the first statement that fails, and one with a syntax error is not started.`,
		Example: `  partita shell --connect 127.0.0.1:9042 -e "DESCRIBE TABLES"
  partita shell --format csv -e "SELECT * FROM shop.items" > items.csv`,
		Args: cobra.NoArgs,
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
	return cmd
}

func (c *shellCommand) run(cmd *cobra.Command, _ []string) (err error) {
	script, err := c.readScript(cmd)
	if err != nil {
		return err
	}
	db, closer, err := c.reach(cmd)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closer.Close()) }()

	out := cmd.OutOrStdout()
	sh := shell.Shell{Database: db, Format: c.format, Out: out, Messages: cmd.ErrOrStderr(), Terminal: isTerminal(out)}
	if script == nil {
		return sh.Converse(cmd.Context(), cmd.InOrStdin())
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

func (c *shellCommand) reach(cmd *cobra.Command) (shell.Database, io.Closer, error) {
	if !cmd.Flags().Changed("connect") {
		db, err := c.open(system.Node{})
		if err != nil {
			return nil, nil, err
		}
		return &shell.Local{Backend: db}, db, nil
	}
	address := net.JoinHostPort(splitAddress(c.connect))
	conn, err := client.Dial(cmd.Context(), address, client.Options{})
	if err != nil {
		return nil, nil, fmt.Errorf("cannot reach a server at %s: %w", address, err)
	}
	return shell.Remote{Conn: conn}, conn, nil
}

// isTerminal takes a reader or a writer.
func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
