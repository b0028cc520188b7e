package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/stack"
)

const defaultPort = "9042"

// target is the database that a command's flags name.
type target struct {
	data    string
	memory  bool
	sync    engine.Sync
	cluster clusterFlags
	signIn  stack.SignIn
}

func (t *target) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.data, "data", "./partita-data", "keep the database in this `folder`")
	cmd.Flags().BoolVar(&t.memory, "memory", false, "keep the database in memory, and lose it on exit")
	t.cluster.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("data", "memory", "cluster")
}

// open opens the target with every design that it holds, after deploying the
// given model's, unless that is nil.
func (t *target) open(ctx context.Context, m *model.Model, node system.Node) (*stack.Database, error) {
	options := stack.Options{Node: node, SignIn: t.signIn, Store: t.cluster.storeOptions()}
	if m != nil {
		result, err := design.Design(m)
		if err != nil {
			return nil, err
		}
		options.Layout, options.Store.MigrateCommand = result.Layout, t.commandLine("migrate", m)
	}
	b, err := t.openBackend(ctx)
	if err != nil {
		return nil, err
	}
	return stack.Open(ctx, b, options)
}

// commandLine returns another command on the same model and target.
func (t *target) commandLine(verb string, m *model.Model) string {
	line := "partita " + verb + " " + shellWord(m.FileName)
	t.cluster.flags.Visit(func(f *pflag.Flag) {
		switch {
		case f.Name == "cluster":
			line += " --cluster " + shellWord(strings.Join(t.cluster.hosts, ","))
		case f.Name == "tls":
			line += " --tls=" + f.Value.String()
		case f.Name == "data" || slices.Contains(t.cluster.settings, f.Name):
			line += " --" + f.Name + " " + shellWord(f.Value.String())
		}
	})
	return line
}

// openBackend opens the target itself, which knows nothing of entities.
func (t *target) openBackend(ctx context.Context) (backend.Backend, error) {
	if t.cluster.chosen() {
		return t.cluster.connect(ctx)
	}
	if err := t.cluster.checkUnused(); err != nil {
		return nil, err
	}
	return t.openEngine()
}

func (t *target) openEngine() (*engine.Engine, error) {
	if t.memory {
		return engine.Open(engine.Options{})
	}
	if t.data == "" {
		return nil, usagef("--data needs the name of a folder")
	}
	e, err := engine.Open(engine.Options{Dir: t.data, Sync: t.sync})
	if errors.Is(err, engine.ErrHeld) {
		return nil, fmt.Errorf("another process holds the data folder %s\n"+
			"  Stop it, or name another folder with --data", t.data)
	}
	return e, err
}

// optionalModel compiles the model that a command was given, if it was.
func optionalModel(cmd *cobra.Command, args []string) (*model.Model, error) {
	if len(args) == 0 {
		return nil, nil
	}
	return compileModel(cmd, args[0])
}

// splitAddress reads HOST or HOST:PORT.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), defaultPort
	}
	return host, port
}
