package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/report"
)

func newDesignCommand() *cobra.Command {
	var format report.Format
	cmd := &cobra.Command{
		Use:   "design MODEL",
		Short: "Show the tables that answer a model's queries, and why",
		Long: `Design works out a model's tables and explains them: which serves each query and
why, what was rejected, what each write costs, and how large partitions grow.
It needs no database, and changes none. Warnings go to standard error.`,
		Example: `  partita design app.cql
  partita design app.cql --format cql > schema.cql
  partita design app.cql --format html > design.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			m, errs := model.Compile(args[0], string(text))
			for _, e := range errs {
				fmt.Fprint(cmd.ErrOrStderr(), diag.File{Name: args[0], Text: string(text)}.Render("error", e))
			}
			if m == nil {
				return errReported
			}
			result, err := design.Design(m)
			if err != nil {
				return err
			}
			for _, e := range result.Warnings {
				fmt.Fprint(cmd.ErrOrStderr(), diag.File{Name: args[0], Text: string(text)}.Render("warning", e))
			}
			return report.Report{Result: result}.Write(cmd.OutOrStdout(), format)
		},
	}
	choiceFlag(cmd, &format, "format", "the form of the report", report.Text, report.CQL, report.JSON, report.HTML)
	return cmd
}
