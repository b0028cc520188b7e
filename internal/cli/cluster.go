package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cluster"
	"github.com/partita-db/partita/internal/store"
)

// The environment variables that sign in to a cluster. No flag takes a password,
// since other users of a machine can read command lines.
const (
	usernameVariable = "PARTITA_USERNAME"
	passwordVariable = "PARTITA_PASSWORD"
)

var levels = map[string]backend.Consistency{
	"local_quorum": backend.LocalQuorum, "quorum": backend.Quorum, "each_quorum": backend.EachQuorum, "all": backend.All,
	"local_serial": backend.LocalSerial, "serial": backend.Serial,
}

// clusterFlags say how to reach a cluster.
type clusterFlags struct {
	flags                   *pflag.FlagSet
	settings                []string // the flags that mean nothing without --cluster
	hosts                   []string
	consistency, serial     string
	dataCenter, credentials string
	tls                     bool
	authority, cert, key    string
}

func (c *clusterFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&c.hosts, "cluster", nil, "use the Cassandra cluster that has these `HOST[:PORT],...`")
	choiceFlag(cmd, &c.consistency, "consistency", "the level of writes to entities on a cluster", "local_quorum", "quorum", "each_quorum", "all")
	choiceFlag(cmd, &c.serial, "serial-consistency", "the level of their compare-and-sets", "auto", "local_serial", "serial")
	f.StringVar(&c.dataCenter, "datacenter", "", "send requests to the data centre of this `name`")
	f.StringVar(&c.credentials, "credentials", "", "sign in with the username and password in this `file`, not $"+usernameVariable+" and $"+passwordVariable)
	f.BoolVar(&c.tls, "tls", false, "encrypt connections to the cluster")
	f.StringVar(&c.authority, "tls-ca", "", "trust the PEM certificates in this `file`, not the system's; implies --tls")
	f.StringVar(&c.cert, "tls-cert", "", "show the cluster the PEM certificate in this `file`; implies --tls")
	f.StringVar(&c.key, "tls-key", "", "the `file` with that certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	c.flags = f
	c.settings = []string{"consistency", "serial-consistency", "datacenter", "credentials", "tls", "tls-ca", "tls-cert", "tls-key"}
}

// chosen reports whether the target is a cluster.
func (c *clusterFlags) chosen() bool { return c.flags.Changed("cluster") }

// checkUnused refuses settings for a cluster when there is none.
func (c *clusterFlags) checkUnused() error {
	if i := slices.IndexFunc(c.settings, c.flags.Changed); i >= 0 {
		return usagef("--%s is a setting for a cluster, so it needs --cluster", c.settings[i])
	}
	return nil
}

// signsIn reports whether a connection would prove who it is.
func (c *clusterFlags) signsIn() bool {
	return c.chosen() && (c.credentials != "" || c.cert != "" || os.Getenv(usernameVariable)+os.Getenv(passwordVariable) != "")
}

func (c *clusterFlags) storeOptions() store.Options {
	return store.Options{Consistency: levels[c.consistency], SerialConsistency: levels[c.serial]}
}

func (c *clusterFlags) connect(ctx context.Context) (*cluster.Cluster, error) {
	o := cluster.Options{DataCenter: c.dataCenter}
	for _, host := range c.hosts {
		if strings.Contains(host, "@") { // not echoed, since it may hold a password
			return nil, usagef("--cluster takes no user or password: set %s and %s, or use --credentials", usernameVariable, passwordVariable)
		}
		if host = strings.TrimSpace(host); host != "" {
			o.Hosts = append(o.Hosts, host)
		}
	}
	if len(o.Hosts) == 0 {
		return nil, usagef("--cluster needs at least one HOST or HOST:PORT")
	}
	var err error
	if o.Username, o.Password, err = c.readCredentials(); err != nil {
		return nil, err
	}
	if o.TLS, err = c.tlsConfig(); err != nil {
		return nil, err
	}
	return cluster.Open(ctx, o)
}

// readCredentials reads the environment, or a file in the form of cqlsh's own
// credentials file. Its errors never quote what either holds.
func (c *clusterFlags) readCredentials() (username, password string, err error) {
	if c.credentials == "" {
		username, password = os.Getenv(usernameVariable), os.Getenv(passwordVariable)
		if (username == "") != (password == "") {
			err = fmt.Errorf("set both %s and %s, or neither", usernameVariable, passwordVariable)
		}
		return username, password, err
	}
	text, err := os.ReadFile(c.credentials)
	if err != nil {
		return "", "", fmt.Errorf("cannot read the credentials: %w", err)
	}
	fields := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		name, value, _ := strings.Cut(line, "=")
		fields[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	if fields["username"] == "" || fields["password"] == "" {
		return "", "", fmt.Errorf("%s needs two lines: username = NAME and password = SECRET", c.credentials)
	}
	return fields["username"], fields["password"], nil
}

func (c *clusterFlags) tlsConfig() (*tls.Config, error) {
	if !c.tls && c.authority == "" && c.cert == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.authority != "" {
		pem, err := os.ReadFile(c.authority)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", c.authority)
		}
	}
	if c.cert != "" {
		pair, err := tls.LoadX509KeyPair(c.cert, c.key)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
