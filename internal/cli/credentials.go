package cli

import (
	"bufio"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

// The environment variables that sign in to a cluster or a server. No flag takes a
// password, since other users of a machine can read command lines.
const (
	usernameVariable = "PARTITA_USERNAME"
	passwordVariable = "PARTITA_PASSWORD"

	credentialsAdvice = "set " + usernameVariable + " and " + passwordVariable + ", or use --credentials"
)

// readCredentials reads a file in the form of cqlsh's own credentials file or, given
// none, the environment. Its errors never quote what either holds.
func readCredentials(file string) (c backend.Credentials, err error) {
	if file == "" {
		c.Role, c.Password = os.Getenv(usernameVariable), os.Getenv(passwordVariable)
		if (c.Role == "") != (c.Password == "") {
			err = fmt.Errorf("set both %s and %s, or neither", usernameVariable, passwordVariable)
		}
		return c, err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return c, fmt.Errorf("cannot read the credentials: %w", err)
	}
	fields := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), diag.ByteOrderMark)) {
		name, value, _ := strings.Cut(line, "=")
		fields[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	if c.Role, c.Password = fields["username"], fields["password"]; c.Role == "" || c.Password == "" {
		err = fmt.Errorf("%s needs two lines: username = NAME and password = SECRET", file)
	}
	return c, err
}

// askCredentials needs a terminal for its input.
func askCredentials(cmd *cobra.Command) (role, password string, err error) {
	cmd.PrintErr("Role: ")
	if role, err = bufio.NewReader(cmd.InOrStdin()).ReadString('\n'); err != nil {
		return "", "", err
	}
	password, err = askPassword(cmd, "Password: ")
	return strings.TrimSpace(role), password, err
}

// askPassword reads a line from the terminal without showing it. Ctrl-C is read as a
// key, so that the terminal is always left as it was found.
func askPassword(cmd *cobra.Command, prompt string) (string, error) {
	in := cmd.InOrStdin().(*os.File)
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return "", err
	}
	password, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, cmd.ErrOrStderr()}, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) {
		err = context.Canceled
	}
	return password, errors.Join(err, term.Restore(int(in.Fd()), before))
}

// readAuthorities reads the PEM file that a flag names.
func readAuthorities(flag, file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s: %s holds no PEM certificate", flag, file)
	}
	return pool, nil
}
