package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/shell"
	"github.com/partita-db/partita/internal/transfer"
)

type dumpCommand struct {
	target
	dump      transfer.Dump
	from, out string
	force     bool
}

func newDumpCommand() *cobra.Command {
	var c dumpCommand
	cmd := &cobra.Command{
		Use:   "dump [MODEL] --from NAME",
		Short: "Write an entity's or table's rows as CSV or JSON Lines",
		Long: `Write an entity's or table's rows to standard output, or to a new file.

partita load reads the same values back, and a spreadsheet runs none of them as a formula.
A file given by --out appears only when it is whole.`,
		Example: `  partita dump --from vehicles > vehicles.csv
  partita dump --cluster 127.0.0.1 --from shop.items --out items.jsonl
  partita dump --from vehicles | partita load app.cql --cluster 127.0.0.1 --into vehicles -`,
		Args: takes("", 1),
		RunE: c.run,
	}
	c.addFlags(cmd)
	cmd.Flags().StringVar(&c.from, "from", "", "dump the entity or table of this `name`")
	_ = cmd.MarkFlagRequired("from") // it exists
	cmd.Flags().StringVarP(&c.out, "out", "o", "-", "write this new `file`; one named .jsonl or .json implies --format json")
	choiceFlag(cmd, &c.dump.Format, "format", "how to write rows; json is one object a line", bulk.CSV, bulk.JSONLines)
	cmd.Flags().StringSliceVar(&c.dump.Names, "columns", nil, "write only the columns of these `names`")
	cmd.Flags().BoolVar(&c.force, "force", false, "replace the file if it exists")
	return cmd
}

func (c *dumpCommand) run(cmd *cobra.Command, args []string) (err error) {
	name := c.out
	if len(args) == 1 && !isModelName(args[0]) {
		if _, err := os.Stat(args[0]); err != nil {
			return usagef("there is no model %s; to write that file, put --out before it", args[0])
		}
	}
	if !cmd.Flags().Changed("format") {
		c.dump.Format = bulk.FormatOf(name)
	}
	if err := cmp.Or(c.checkFree(name), c.mustExist()); err != nil {
		return err
	}
	table, db, err := c.openTable(cmd, args, c.from)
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
