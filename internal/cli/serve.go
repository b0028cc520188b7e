package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/access"
	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/stack"
)

type serveCommand struct {
	target
	listen                   listenFlags
	metrics                  metricsFlags
	syncMode, firstSuperuser string
	maxConnections           int
}

func newServeCommand() *cobra.Command {
	var c serveCommand
	cmd := &cobra.Command{
		Use:   "serve [MODEL]",
		Short: "Serve the database to any CQL driver",
		Long: `Serve the embedded database, or a cluster, over Cassandra's native protocol, until SIGINT or SIGTERM.

With a model, it first creates the tables that the model needs, and each entity appears
to drivers as a table. Without one, it serves whatever the data folder holds.

Clients must sign in once the database has a role; see partita superuser. Any address
but loopback needs both that and TLS.`,
		Example: `  partita serve examples/vehicles/vehicles.cql
  partita serve --memory --listen 127.0.0.1:9043
  partita serve --listen 0.0.0.0:9042 --listen-cert server.pem --listen-key server.key
  partita serve app.cql --cluster 10.0.0.1,10.0.0.2`,
		Args: takes("", 1),
		RunE: c.run,
	}
	c.addFlags(cmd)
	c.listen.add(cmd)
	c.metrics.add(cmd)
	cmd.Flags().IntVar(&c.maxConnections, "max-connections", 0, "refuse clients beyond this `number` (default 10000, or what ulimit -n allows)")
	cmd.Flags().StringVar(&c.firstSuperuser, "first-superuser", "", "if there are no roles, create the superuser whose username and password are in this `file`")
	cmd.MarkFlagsMutuallyExclusive("first-superuser", "cluster")
	choiceFlag(cmd, &c.syncMode, "sync", "fsync each write before its reply, or every 100 ms", "commit", "periodic")
	cmd.MarkFlagsMutuallyExclusive("sync", "cluster")
	return cmd
}

func (c *serveCommand) run(cmd *cobra.Command, args []string) (err error) {
	if c.cluster.cert != "" && !c.cluster.chosen() {
		return usagef("--tls-cert is shown to a cluster; the certificate that clients see is --listen-cert, with --listen-key")
	}
	if c.maxConnections < 1 && cmd.Flags().Changed("max-connections") {
		return usagef("--max-connections must be at least 1")
	}
	m, err := optionalModel(cmd, args)
	if err != nil {
		return err
	}
	if c.syncMode == "periodic" {
		c.sync = engine.SyncPeriodic
	}
	listener, err := c.listen.open()
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := c.metrics.open(); err != nil {
		return err
	}
	defer c.metrics.close()
	defer catchSignals(cmd)()
	node := system.Node{Address: listener.Addr().(*net.TCPAddr).AddrPort(), Traces: new(system.Traces), Clients: new(system.Clients)}
	db, err := c.openFor(cmd.Context(), m, node)
	if err != nil {
		return err
	}
	var stuck error // the folder is then left as a crash would leave it, which loses nothing
	defer func() {
		if err = errors.Join(err, stuck); stuck == nil {
			err = errors.Join(err, db.Close())
		}
	}()
	defer c.offer(cmd.Context(), db)()

	s := server.New(db.ForClients, server.Options{
		Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)), Traces: node.Traces, Clients: node.Clients,
		MaxConnections: c.maxConnections, Measure: c.metrics.listener != nil,
	})
	defer c.metrics.serve(cmd.OutOrStdout(), s, db)()
	defer func() { stuck = s.Drain() }()
	defer context.AfterFunc(cmd.Context(), s.Close)()
	c.welcome(cmd, db, m, listener.Addr())
	return s.Serve(listener)
}

func (c *serveCommand) whereabouts() string {
	if c.cluster.chosen() {
		return "the data on the cluster at " + strings.Join(c.cluster.hosts, ",")
	}
	if c.memory {
		return "the data in memory"
	}
	return "the data in " + c.data
}

// openFor opens the database for the clients of an address.
func (c *serveCommand) openFor(ctx context.Context, m *model.Model, node system.Node) (*stack.Database, error) {
	// A role of the cluster is lent to nobody: clients must then bring their own.
	c.signIn = stack.SignIn{ToCluster: c.cluster.signsIn(), Required: !node.Address.Addr().IsLoopback()}
	if c.signIn.ToCluster {
		node.Clients = nil // whether a role may list them is not the cluster's to say
	}
	if c.firstSuperuser != "" {
		first, err := readCredentials(c.firstSuperuser)
		if err != nil {
			return nil, err
		}
		c.signIn.FirstSuperuser = &first
	}
	db, err := c.open(ctx, m, node)
	switch {
	case errors.Is(err, stack.ErrNoSignIn) && c.cluster.chosen():
		return nil, c.listen.errExposed("sign-in", "Clients sign in with the cluster's roles, once serve has one of its own: give it --credentials")
	case errors.Is(err, stack.ErrNoSignIn):
		return nil, c.listen.errExposed("sign-in", "Give the database its first role with partita superuser NAME, or with --first-superuser")
	case errors.Is(err, access.ErrNoPasswords):
		return nil, fmt.Errorf("%w, so serve cannot tell who its clients are, and will not lend them its own credentials\n"+
			"  Turn on PasswordAuthenticator there, or leave out --credentials and --tls-cert and unset %s and %s", err, usernameVariable, passwordVariable)
	}
	return db, err
}

// welcome ends with the line that says that the server is ready.
func (c *serveCommand) welcome(cmd *cobra.Command, db *stack.Database, m *model.Model, address net.Addr) {
	out := cmd.OutOrStdout()
	for _, l := range db.Store.Layouts() {
		if m == nil || l.Model.Keyspace == m.Keyspace {
			if printTables(out, l); c.listen.cert == "" { // a TLS client needs settings that are not known here
				printTrial(cmd.Context(), out, db, l, address)
			}
		}
	}
	if _, guarded := db.ForClients.(backend.Guarded); guarded {
		fmt.Fprintln(out, "Clients must sign in.")
	}
	if c.listen.cert != "" {
		fmt.Fprintln(out, "Connections must use TLS.")
	}
	fmt.Fprintf(out, "Listening on %s, with %s. Ctrl-C stops it.\n", address, c.whereabouts())
}
