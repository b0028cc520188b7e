package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/transfer"
)

// errRejected ends a load that has read its whole file, and not taken every row.
var errRejected = errors.New("some rows were rejected")

type loadCommand struct {
	target
	into        string
	options     bulk.Options
	skipUnknown bool
	maxErrors   int
	rejects     rejectFile
}

func newLoadCommand() *cobra.Command {
	var c loadCommand
	cmd := &cobra.Command{
		Use:   "load [MODEL] --into NAME FILE",
		Short: "Load a CSV or JSON Lines file into an entity or table",
		Long: `Load a CSV or JSON Lines file, or standard input for -, into an entity or table.

It reads what spreadsheets, cqlsh's COPY and partita dump write. A row replaces the one
with its key. A bad row is reported and kept in a new file, to be mended and loaded, and
the exit code is then 3.`,
		Example: `  partita load app.cql --into vehicles vehicles.csv
  partita load --cluster 127.0.0.1 --into shop.items items.jsonl
  partita load --dates dmy --columns id,name,added --into items export.csv`,
		Args: takes("a FILE", 2),
		RunE: c.run,
	}
	c.addFlags(cmd)
	addSpellingFlags(cmd, &c.options)
	f := cmd.Flags()
	f.StringVar(&c.into, "into", "", "load into the entity or table of this `name`")
	_ = cmd.MarkFlagRequired("into") // it exists
	f.StringSliceVar(&c.options.Fields, "columns", nil, "the `names` of the fields of a CSV file that has no header")
	f.BoolVar(&c.skipUnknown, "skip-unknown", false, "leave out the file's columns that the table lacks")
	f.IntVar(&c.maxErrors, "max-errors", 1000, "stop once more than `N` rows are rejected; -1 for never")
	f.StringVar(&c.rejects.name, "rejects", "", "keep rejected rows in this new `file` (default NAME.rejected.csv, beside the input)")
	return cmd
}

// addSpellingFlags adds the flags that settle what a file leaves open. They have no default.
func addSpellingFlags(cmd *cobra.Command, o *bulk.Options) {
	const where = ", where the file does not show it"
	choiceFlag(cmd, &o.Dates, "dates", "the order of day and month"+where, bulk.DayFirst, bulk.MonthFirst)
	choiceFlag(cmd, &o.Decimal, "decimal", "the decimal mark"+where, bulk.Point, bulk.Comma)
	choiceFlag(cmd, &o.Backslash, "backslash", "what a backslash in CSV is"+where, bulk.Literal, bulk.Cqlsh)
	choiceFlag(cmd, &o.Apostrophe, "apostrophe", "what the apostrophe of '=1 is"+where, bulk.Guard, bulk.Kept)
	for _, name := range []string{"dates", "decimal", "backslash", "apostrophe"} {
		cmd.Flags().Lookup(name).DefValue = ""
	}
	*o = bulk.Options{}
}

func (c *loadCommand) run(cmd *cobra.Command, args []string) (err error) {
	modelArgs, name := args[:len(args)-1], args[len(args)-1]
	if isModelName(name) {
		return usagef("name the file of rows last, or - for standard input")
	}
	if _, err := os.Lstat(c.rejects.name); err == nil {
		return fmt.Errorf("%s exists already; give --rejects the name of a new file", c.rejects.name)
	}
	in := &meter{Reader: cmd.InOrStdin()}
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = newMeter(file)
	}
	table, db, err := c.openTable(cmd, modelArgs, c.into)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	c.options.Strict = !c.skipUnknown
	load, err := transfer.NewLoad(cmd.Context(), table, name, in, c.options)
	if err != nil {
		return err
	}
	defer catchSignals(cmd)()
	c.rejects.input, c.rejects.header = name, load.File().Header()

	bar := newProgress(cmd.ErrOrStderr())
	load.Progress = func(rows int64) { bar.show(rows, in.share()) }
	load.Reject = func(source []byte, why *bulk.Error) error {
		bar.clear()
		return c.reject(cmd, source, why)
	}
	loaded, line, err := load.Run(cmd.Context())
	bar.clear()
	if err = errors.Join(err, c.rejects.close()); err != nil {
		cmd.PrintErrf("Stopped before line %d, with %s loaded into %s.\n", line, countRows(loaded), table)
		if c.rejects.file != nil {
			cmd.PrintErrf("Rejected %s, kept in %s.\n", countRows(c.rejects.rows), c.rejects.name)
		}
		return err
	}
	for _, note := range load.File().Notes() {
		cmd.PrintErrf("%s: %s\n", name, note)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Loaded %s into %s.\n", countRows(loaded), table)
	if c.rejects.rows == 0 {
		return nil
	}
	cmd.PrintErrf("Rejected %s, kept in %s. Mend that file, then run:\n  %s\n",
		countRows(c.rejects.rows), c.rejects.name, c.commandForRejects(cmd, modelArgs, load.File().Habits()))
	return errRejected
}

func (c *loadCommand) reject(cmd *cobra.Command, source []byte, why *bulk.Error) error {
	cmd.PrintErrln(printable(why.Error()))
	if err := c.rejects.add(source); err != nil {
		return fmt.Errorf("cannot keep the rejected rows; name another file with --rejects: %w", err)
	}
	if c.maxErrors >= 0 && c.rejects.rows > int64(c.maxErrors) {
		return fmt.Errorf("more than %s rejected; to go on regardless, pass --max-errors -1", countRows(int64(c.maxErrors)))
	}
	return nil
}

// commandForRejects passes on the file's habits, which its bad rows alone may not show.
func (c *loadCommand) commandForRejects(cmd *cobra.Command, modelArgs []string, habits bulk.Options) string {
	line := []string{cmd.CommandPath()}
	c.options = habits
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value := f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		}
		if value != f.DefValue && value != "" && f.Name != "rejects" && f.Name != "columns" {
			line = append(line, "--"+f.Name+"="+shellWord(value))
		}
	})
	for _, arg := range modelArgs {
		line = append(line, shellWord(arg))
	}
	return strings.Join(append(line, shellWord(c.rejects.name)), " ")
}

// rejectFile is made when its first row comes, and never over another file.
type rejectFile struct {
	name, input string
	header      []byte
	file        io.WriteCloser
	rows        int64
}

func (r *rejectFile) add(source []byte) error {
	if r.rows++; r.file == nil {
		if err := r.create(); err != nil {
			return err
		}
		if r.header != nil {
			source = bytes.Join([][]byte{r.header, source}, []byte("\n"))
		}
	}
	_, err := r.file.Write(append(source, '\n'))
	return err
}

func (r *rejectFile) create() error {
	extension := "csv"
	if r.header == nil {
		extension = "jsonl"
	}
	stem := strings.TrimSuffix(r.input, filepath.Ext(r.input))
	if info, err := os.Stat(r.input); err != nil || !info.Mode().IsRegular() {
		stem = filepath.Base(stem) // a pipe has no folder
	}
	stem = strings.TrimSuffix(stem, ".rejected")
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint("-", n) {
		name := cmp.Or(r.name, fmt.Sprintf("%s.rejected%s.%s", stem, suffix, extension))
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			r.name, r.file = name, file
		}
		if !errors.Is(err, fs.ErrExist) || r.name != "" {
			return err
		}
	}
}

func (r *rejectFile) close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}
