package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/shell"
	"github.com/partita-db/partita/internal/transfer"
)

type dumpCommand struct {
	target
	dump  transfer.Dump
	force bool
}

func newDumpCommand() *cobra.Command {
	var c dumpCommand
	cmd := &cobra.Command{
		Use:   "dump [MODEL] TABLE [FILE]",
		Short: "Write an entity's or table's rows as CSV or JSON Lines",
		Long: `Write an entity's or table's rows to a new file, or to standard output.

partita load reads the same values back, and a spreadsheet runs none of them as a formula.
The file appears only when it is whole.`,
		Example: `  partita dump vehicles vehicles.csv
  partita dump --cluster 127.0.0.1 shop.items items.jsonl
  partita dump vehicles | partita load --cluster 127.0.0.1 app.cql vehicles -`,
		Args: cobra.RangeArgs(1, 3),
		RunE: c.run,
	}
	c.addFlags(cmd)
	choiceFlag(cmd, &c.dump.Format, "format", "the file's format, unless its name ends in .jsonl", bulk.CSV, bulk.JSONLines)
	cmd.Flags().StringSliceVar(&c.dump.Names, "columns", nil, "write only the columns of these `names`")
	cmd.Flags().BoolVar(&c.force, "force", false, "replace the file if it exists")
	return cmd
}

func (c *dumpCommand) run(cmd *cobra.Command, args []string) (err error) {
	name := "-"
	if len(args) == 3 || len(args) == 2 && !isModelName(args[0]) {
		args, name = args[:len(args)-1], args[len(args)-1]
	}
	if !cmd.Flags().Changed("format") {
		c.dump.Format = bulk.FormatOf(name)
	}
	if err := c.checkFree(name); err != nil {
		return err
	}
	table, db, err := c.openTable(cmd, args)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	defer catchSignals(cmd)()

	out, bar := cmd.OutOrStdout(), newProgress(cmd.ErrOrStderr())
	if name == "-" && isTerminal(out) {
		out, bar = shell.Visible{Writer: out}, newProgress(io.Discard)
	}
	c.dump.Table, c.dump.Progress = table, bar.show
	var rows int64
	write := func(out io.Writer) (err error) {
		defer bar.clear()
		rows, err = c.dump.Run(cmd.Context(), out)
		return err
	}
	if name == "-" {
		return write(out)
	}
	if err := c.writeWhole(name, write); err != nil {
		return err
	}
	cmd.PrintErrf("Dumped %s of %s to %s.\n", countRows(rows), table, name)
	return nil
}

// checkFree refuses to replace a file unasked. A pipe or a device loses nothing.
func (c *dumpCommand) checkFree(name string) error {
	if info, err := os.Stat(name); name != "-" && err == nil && info.Mode().IsRegular() && !c.force {
		return fmt.Errorf("%s exists already; to replace it, pass --force", name)
	}
	return nil
}

// writeWhole gives a file its name only once it is written and synced.
func (c *dumpCommand) writeWhole(name string, write func(io.Writer) error) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	if linked, err := filepath.EvalSymlinks(name); err == nil {
		name = linked
	}
	file, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+".*.partial")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close(), c.checkFree(name)); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

func isModelName(arg string) bool { return strings.EqualFold(filepath.Ext(arg), ".cql") }

// openTable opens the target, and finds the table that [MODEL] TABLE names.
func (t *target) openTable(cmd *cobra.Command, args []string) (*transfer.Table, io.Closer, error) {
	m, err := optionalModel(cmd, args[:len(args)-1])
	if err != nil {
		return nil, nil, err
	}
	keyspace := ""
	if m != nil {
		keyspace = m.Keyspace
	} else if _, err := os.Stat(t.data); errors.Is(err, fs.ErrNotExist) && !t.memory && !t.cluster.chosen() {
		return nil, nil, fmt.Errorf("there is no database in %s; name one with --data or --cluster, or give a model", t.data)
	}
	if t.cluster.chosen() && os.Getenv("GOGC") == "" {
		// With only a few megabytes live, collecting would take much of the time.
		debug.SetGCPercent(400)
	}
	db, err := t.open(cmd.Context(), m, system.Node{})
	if err != nil {
		return nil, nil, err
	}
	table, err := transfer.Find(db, t.cluster.chosen(), keyspace, args[len(args)-1])
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return table, db, nil
}
