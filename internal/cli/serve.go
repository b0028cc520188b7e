package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
)

type serveCommand struct {
	target
	listen, syncMode string
}

func newServeCommand() *cobra.Command {
	var c serveCommand
	cmd := &cobra.Command{
		Use:   "serve [MODEL]",
		Short: "Serve the database to any CQL driver",
		Long: `Serve the embedded database, or a cluster, over Cassandra's native protocol, until SIGINT or SIGTERM.

With a model, it first creates the tables that the model needs, and each entity appears
to drivers as a table. Without one, it serves whatever the data folder holds.

There is no authentication, so it listens only on loopback.`,
		Example: `  partita serve examples/vehicles/vehicles.cql
  partita serve --memory --listen 127.0.0.1:9043
  partita serve app.cql --cluster 10.0.0.1,10.0.0.2`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&c.listen, "listen", "127.0.0.1:"+defaultPort, "the loopback `HOST:PORT` to listen on; port 0 picks a free one")
	choiceFlag(cmd, &c.syncMode, "sync", "fsync each write before its reply, or every 100 ms", "commit", "periodic")
	cmd.MarkFlagsMutuallyExclusive("sync", "cluster")
	return cmd
}

func (c *serveCommand) run(cmd *cobra.Command, args []string) (err error) {
	if c.cluster.signsIn() {
		return usagef("serve cannot sign in to a cluster: its own clients do not sign in, so every user of this machine would act as that role\n"+
			"  Use the Go package or partita shell, or leave out --credentials and --tls-cert, and unset %s and %s.", usernameVariable, passwordVariable)
	}
	m, err := optionalModel(cmd, args)
	if err != nil {
		return err
	}
	if c.syncMode == "periodic" {
		c.sync = engine.SyncPeriodic
	}
	listener, err := listenOnLoopback(c.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	defer catchSignals(cmd)()
	node := system.Node{Address: listener.Addr().(*net.TCPAddr).AddrPort(), Traces: new(system.Traces), Clients: new(system.Clients)}
	db, err := c.open(cmd.Context(), m, node)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	s := server.New(db, server.Options{
		Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)), Traces: node.Traces, Clients: node.Clients,
	})
	defer s.Close()
	defer context.AfterFunc(cmd.Context(), s.Close)()
	for _, l := range db.Store.Layouts() {
		if m == nil || l.Model.Keyspace == m.Keyspace {
			printTables(cmd.OutOrStdout(), l)
			printTrial(cmd.Context(), cmd.OutOrStdout(), db, l, listener.Addr())
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Listening on %s, with %s. Ctrl-C stops it.\n", listener.Addr(), c.whereabouts())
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

func listenOnLoopback(address string) (net.Listener, error) {
	host, port := splitAddress(address)
	if _, err := strconv.ParseUint(host, 10, 16); err == nil {
		host, port = "localhost", host
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return nil, usagef("--listen %s: the port must be a number from 0 to 65535", address)
	}
	ip, err := netip.ParseAddr(host)
	if err != nil || !ip.IsLoopback() {
		return nil, usagef("--listen %s is not a loopback address\n"+
			"  Partita has no authentication, so whoever could reach it could read and change all the data.\n"+
			"  Use --listen 127.0.0.1:%d, and an SSH tunnel for other machines.", address, number)
	}
	listener, err := net.Listen("tcp", netip.AddrPortFrom(ip, uint16(number)).String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("another program already listens on %s; stop it, or choose another port with --listen", address)
	}
	return listener, err
}
