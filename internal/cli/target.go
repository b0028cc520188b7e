package cli

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/engine"
)

const defaultPort = "9042"

// target is the database that a command's flags name.
type target struct {
	data   string
	memory bool
	sync   engine.Sync
}

func (t *target) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.data, "data", "./partita-data", "keep the database in this `folder`")
	cmd.Flags().BoolVar(&t.memory, "memory", false, "keep the database in memory, and lose it on exit")
	cmd.MarkFlagsMutuallyExclusive("data", "memory")
}

// database is an open target.
type database struct {
	backend.Backend
}

// open opens the target.
func (t *target) open(node system.Node) (*database, error) {
	e, err := t.openEngine()
	if err != nil {
		return nil, err
	}
	return &database{Backend: system.Wrap(e, node)}, nil
}

func (t *target) openEngine() (*engine.Engine, error) {
	if t.memory {
		return engine.Open(engine.Options{})
	}
	if t.data == "" {
		return nil, usagef("--data needs the name of a folder")
	}
	e, err := engine.Open(engine.Options{Dir: t.data, Sync: t.sync})
	if errors.Is(err, syscall.EAGAIN) {
		return nil, fmt.Errorf("another process holds the data folder %s\n"+
			"  If that is partita serve, reach it with: partita shell --connect HOST:PORT\n"+
			"  Otherwise stop it, or name another folder with --data.", t.data)
	}
	return e, err
}

// splitAddress reads HOST or HOST:PORT.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), defaultPort
	}
	return host, port
}
