package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/partita-db/partita/internal/holder"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/stack"
	"github.com/partita-db/partita/internal/store"
)

// This file lets commands work on a data folder that serve holds.

// server returns the serve that holds the target, or nil. A model that is given
// must be one that it runs, since only the holder could deploy another.
func (t *target) server(ctx context.Context, m *model.Model) (*holder.Server, error) {
	if t.memory || t.cluster.chosen() || t.data == "" {
		return nil, nil
	}
	s, err := holder.Reach(ctx, t.data)
	if errors.Is(err, holder.ErrAbsent) {
		return nil, nil
	} else if err = errors.Join(err, t.cluster.checkUnused()); err != nil || m == nil {
		return s, err
	}
	switch i := slices.IndexFunc(s.Layouts, func(l *layout.Layout) bool { return l.Model.Keyspace == m.Keyspace }); {
	case i < 0:
		return nil, fmt.Errorf("partita serve holds the data folder %s, which has no design for keyspace %s\n"+
			"  To deploy it, start serve again with %s", t.data, m.Keyspace, shellWord(m.FileName))
	case s.Layouts[i].Model.Text != m.Text:
		return nil, fmt.Errorf("partita serve holds the data folder %s, and runs another version of %s\n"+
			"  Leave the model out, or first run: %s", t.data, m.FileName, t.commandLine("migrate", m))
	}
	return s, nil
}

// forward has the server run a command that takes a model.
func forward(cmd *cobra.Command, s *holder.Server, path string, m *model.Model) error {
	args := []string{cmd.Name()}
	cmd.Flags().Visit(func(f *pflag.Flag) { args = append(args, "--"+f.Name+"="+f.Value.String()) })
	command := holder.Command{Args: append(args, "--", path), Model: []byte(m.Text)}
	exit, err := s.Command(cmd.Context(), command, cmd.OutOrStdout(), cmd.ErrOrStderr())
	if err == nil && exit != exitOK {
		return errReported
	}
	return err
}

// forwarded is in the context of a command that serve runs for another process.
type forwarded struct {
	store *store.Store
	model string
}

type forwardedKey struct{}

// offer lets other commands reach the folder until stop is called. Where a folder
// can have no socket, they are told that it is held.
func (t *target) offer(ctx context.Context, db *stack.Database) (stop func()) {
	if t.memory || t.cluster.chosen() {
		return func() {}
	}
	stop, err := holder.Offer(ctx, t.data, db, func(ctx context.Context, c holder.Command, stdout, stderr io.Writer) int {
		if len(c.Args) == 0 || c.Args[0] != "verify" && c.Args[0] != "migrate" {
			fmt.Fprintln(stderr, "partita: this release of serve runs only verify and migrate for other processes")
			return exitUsage
		}
		return Run(context.WithValue(ctx, forwardedKey{}, forwarded{db.Store, string(c.Model)}), c.Args, nil, stdout, stderr)
	})
	if err != nil {
		return func() {}
	}
	return stop
}
