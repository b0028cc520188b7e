package cli

import (
	"context"
	"crypto/tls"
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

var levels = map[string]backend.Consistency{
	"local_quorum": backend.LocalQuorum, "quorum": backend.Quorum, "each_quorum": backend.EachQuorum, "all": backend.All,
	"local_serial": backend.LocalSerial, "serial": backend.Serial,
}

// clusterFlags say how to reach a cluster. Those for sign-in and TLS also serve
// shell --connect.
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
	f.BoolVar(&c.tls, "tls", false, "encrypt the connections that this command makes")
	f.StringVar(&c.authority, "tls-ca", "", "trust the PEM certificates in this `file`, not the system's; implies --tls")
	f.StringVar(&c.cert, "tls-cert", "", "show the PEM certificate in this `file` when connecting; implies --tls")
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
			return nil, usagef("--cluster takes no user or password: %s", credentialsAdvice)
		}
		if host = strings.TrimSpace(host); host != "" {
			o.Hosts = append(o.Hosts, host)
		}
	}
	if len(o.Hosts) == 0 {
		return nil, usagef("--cluster needs at least one HOST or HOST:PORT")
	}
	credentials, err := readCredentials(c.credentials)
	if err != nil {
		return nil, err
	}
	o.Username, o.Password = credentials.Role, credentials.Password
	if o.TLS, err = c.tlsConfig(); err != nil {
		return nil, err
	}
	return cluster.Open(ctx, o)
}

func (c *clusterFlags) tlsConfig() (config *tls.Config, err error) {
	if !c.tls && c.authority == "" && c.cert == "" {
		return nil, nil
	}
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if c.authority != "" {
		if config.RootCAs, err = readAuthorities("--tls-ca", c.authority); err != nil {
			return nil, err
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
