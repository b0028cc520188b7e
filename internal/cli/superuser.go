package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/access"
	"github.com/partita-db/partita/internal/cql/diag"
)

func newSuperuserCommand() *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use:   "superuser NAME",
		Short: "Give a data folder its first role, or replace a lost password",
		Long: `Make NAME a superuser of the embedded database, creating the role if need be, and set its
password. At a terminal it asks for the password; otherwise that is the first line of
standard input. No server may be using the folder; to reach one that is, run ALTER ROLE
in partita shell --data.

Once a folder has a role, serve makes every client sign in.`,
		Example: `  partita superuser admin
  partita superuser admin --data /var/lib/partita < password.txt`,
		Args: takes("a NAME", 1),
		RunE: func(cmd *cobra.Command, args []string) error { return t.setSuperuser(cmd, args[0]) },
	}
	cmd.Flags().StringVar(&t.data, "data", "./partita-data", "the `folder` of the database")
	return cmd
}

func (t *target) setSuperuser(cmd *cobra.Command, name string) (err error) {
	password, err := readNewPassword(cmd, name)
	if err != nil {
		return err
	}
	if password != strings.TrimSpace(password) {
		return errors.New("the password begins or ends with a space, which no credentials file could give")
	}
	e, err := t.openEngine()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	roles, err := access.LoadRoles(e)
	if err != nil {
		return err
	}
	created, err := roles.SetSuperuser(name, password)
	if err != nil {
		return err
	}
	done := "Set the password of"
	if created {
		done = "Created"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s the superuser %s in %s. Clients of that folder must sign in.\n", done, name, t.data)
	return nil
}

func readNewPassword(cmd *cobra.Command, name string) (string, error) {
	if !isTerminal(cmd.InOrStdin()) {
		line, err := bufio.NewReader(io.LimitReader(cmd.InOrStdin(), 1<<10)).ReadString('\n')
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return strings.TrimRight(strings.TrimPrefix(line, diag.ByteOrderMark), "\r\n"), err
	}
	password, err := askPassword(cmd, "New password for "+name+": ")
	if err != nil {
		return "", err
	}
	again, err := askPassword(cmd, "The same again: ")
	if err == nil && again != password {
		err = errors.New("the two passwords differ, so nothing was changed")
	}
	return password, err
}
