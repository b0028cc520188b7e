package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
	"github.com/partita-db/partita/internal/store"
)

type verifyCommand struct {
	target
	repair bool
}

func newVerifyCommand() *cobra.Command {
	var c verifyCommand
	cmd := &cobra.Command{
		Use:   "verify MODEL",
		Short: "Find missing, stale and orphaned copies",
		Long: `Compare every table that is deployed for a model with its entity's source table, and exit
with 1 if any differs. Other processes may go on writing meanwhile.

With --repair, make the copies agree with the source, and then verify again.`,
		Example: `  partita verify app.cql --cluster 10.0.0.1
  partita verify app.cql --data ./partita-data --repair`,
		Args: takes("a MODEL file", 1),
		RunE: c.onDeployed(c.run),
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&c.repair, "repair", false, "mend what differs")
	return cmd
}

func (c *verifyCommand) run(cmd *cobra.Command, m *model.Model, s *store.Store) error {
	reports, err := s.Verify(cmd.Context(), m.Keyspace, c.repair)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	printReports(out, reports)
	if n := store.Mismatches(reports); n > 0 && !c.repair {
		fmt.Fprintf(out, "Found %s. To mend them, run: %s --repair\n", wrongRows(n), c.commandLine("verify", m))
		return errReported
	} else if n > 0 {
		fmt.Fprintf(out, "Rewrote %s. Verifying again.\n\n", wrongRows(n))
		if reports, err = s.Verify(cmd.Context(), m.Keyspace, false); err != nil {
			return err
		}
		printReports(out, reports)
	}
	if n := store.Mismatches(reports); n > 0 {
		fmt.Fprintf(out, "Could not mend %s. Look for a timestamp in the future, a value too long for a key, or two source rows that share a UNIQUE value.\n", wrongRows(n))
		return errReported
	}
	fmt.Fprintln(out, "No mismatch.")
	return nil
}

func wrongRows(n int) string { return prose.Count(float64(n), "wrong row") }

func printReports(out io.Writer, reports []*store.TableReport) {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "table\tscanned\tmissing\tstale\torphaned")
	for _, r := range reports {
		fmt.Fprintf(columns, "%s\t%d\t%d\t%d\t%d\n", r.Name, r.Rows, r.Faults[store.Missing], r.Faults[store.Stale], r.Faults[store.Orphaned])
	}
	columns.Flush()
	fmt.Fprintln(out)
	for _, r := range reports {
		for _, example := range r.Examples {
			fmt.Fprintf(out, "%s: %s\n", r.Name, printable(example))
		}
		if n := r.Faults[store.Leftover]; n > 0 {
			fmt.Fprintf(out, "%s: %s left by refused writes or expired rows, which does no harm\n", r.Name, prose.Count(float64(n), "unused row"))
		}
		if r.Busy > 0 {
			fmt.Fprintf(out, "%s: %s not judged, being written all the while\n", r.Name, prose.Count(float64(r.Busy), "row"))
		}
	}
}
