package cli

import (
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/metrics"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/stack"
)

// metricsFlags say where serve answers Prometheus and health checks, if anywhere.
type metricsFlags struct {
	address  string
	public   bool
	listener net.Listener // once open
}

func (m *metricsFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.address, "metrics", "", "answer /metrics and /health over HTTP on this `HOST:PORT`")
	cmd.Flags().BoolVar(&m.public, "metrics-public", false, "allow that on any address, though it has no sign-in and shows the names and sizes of tables")
}

// open takes the address before the database is opened, so that a mistake in it
// changes nothing.
func (m *metricsFlags) open() error {
	if m.address == "" && m.public {
		return usagef("--metrics-public needs --metrics HOST:PORT")
	} else if m.address == "" {
		return nil
	}
	_, _, notPair := net.SplitHostPort(m.address)
	if _, notPort := strconv.Atoi(m.address); notPair != nil && notPort != nil {
		return usagef("--metrics %s has no port: write it as in 127.0.0.1:9180", m.address)
	}
	address, err := resolveListen("--metrics", m.address)
	if err != nil {
		return err
	}
	if !address.IP.IsLoopback() && !m.public {
		return usagef("--metrics %s is not a loopback address\n"+
			"  It has no sign-in, so whoever could reach it would see the names and sizes of the tables, and how busy the server is.\n"+
			"  Use --metrics 127.0.0.1:%d, or add --metrics-public if only those who may know that can reach it.", m.address, address.Port)
	}
	m.listener, err = listenAt("--metrics", address)
	return err
}

func (m *metricsFlags) close() {
	if m.listener != nil {
		m.listener.Close()
	}
}

// serve answers until stop is called.
func (m *metricsFlags) serve(out io.Writer, s *server.Server, db *stack.Database) (stop func()) {
	if m.listener == nil {
		return func() {}
	}
	fmt.Fprintf(out, "Metrics are at http://%s/metrics, and the health check at http://%[1]s/health\n", m.listener.Addr())
	return metrics.Serve(m.listener, metrics.Sources{Server: s, Store: db.Store, Target: db.Target, Public: m.public}).Close
}
