package cli

import (
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/check"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/prose"
)

func newCheckCommand() *cobra.Command {
	var options check.Options
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Find the faults in CQL schemas, queries and models",
		Long: `Check reports as errors the statements that Cassandra 5 would refuse, each query
with a table that would serve it, and warns of designs that run but will hurt.
It needs no database. The exit code is 1 if there is an error.`,
		Example: `  partita check schema.cql queries.cql
  partita check --views migrations/*.cql`,
		Args: takes("a FILE", math.MaxInt),
		RunE: func(cmd *cobra.Command, paths []string) error {
			files := make([]*diag.File, len(paths))
			for i, path := range paths {
				text, err := os.ReadFile(path)
				if err != nil {
					return err
				}
				files[i] = &diag.File{Name: path, Text: string(text)}
			}
			findings, err := check.Files(cmd.Context(), files, options)
			if err != nil {
				return err
			}
			return printFindings(cmd.OutOrStdout(), findings)
		},
	}
	cmd.Flags().BoolVar(&options.Views, "views", false, "the cluster has materialized views enabled")
	cmd.Flags().BoolVar(&options.Functions, "functions", false, "the cluster has user-defined functions enabled")
	return cmd
}

func printFindings(out io.Writer, findings []check.Finding) error {
	counts := map[check.Severity]float64{}
	for _, f := range findings {
		counts[f.Severity]++
		fmt.Fprintln(out, f)
	}
	summary := "No faults found."
	if len(findings) > 0 {
		summary = prose.Count(counts[check.Error], "error") + ", " + prose.Count(counts[check.Warning], "warning") + "."
	}
	if _, err := fmt.Fprintln(out, summary); err != nil || counts[check.Error] == 0 {
		return err
	}
	return errReported
}
