package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/report"
	"github.com/partita-db/partita/internal/sample"
)

func newDesignCommand() *cobra.Command {
	var (
		format    report.Format
		samples   []string
		spellings bulk.Options
	)
	cmd := &cobra.Command{
		Use:   "design MODEL",
		Short: "Show the tables that answer a model's queries, and why",
		Long: `Design works out a model's tables and explains them: which serves each query and
why, what was rejected, what each write costs, and how large partitions grow.
It needs no database, and changes none. Warnings go to standard error.`,
		Example: `  partita design app.cql
  partita design app.cql --format cql > schema.cql
  partita design app.cql --sample users=users.csv --format html > design.html`,
		Args: takes("a MODEL file", 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := compileModel(cmd, args[0])
			if err != nil {
				return err
			}
			var r report.Report
			if len(samples) > 0 {
				if m, r.Samples, err = measure(cmd, m, samples, spellings); err != nil {
					return err
				}
			}
			if r.Result, err = design.Design(m); err != nil {
				return err
			}
			for _, warning := range r.Warnings {
				fmt.Fprint(cmd.ErrOrStderr(), diag.File{Name: m.FileName, Text: m.Text}.Render("warning", warning))
			}
			return r.Write(cmd.OutOrStdout(), format)
		},
	}
	choiceFlag(cmd, &format, "format", "the form of the report", report.Text, report.CQL, report.JSON, report.HTML)
	cmd.Flags().StringArrayVar(&samples, "sample", nil, "take an entity's figures from a CSV or JSON Lines file, as `ENTITY=FILE`; repeatable")
	addSpellingFlags(cmd, &spellings)
	return cmd
}

// measure compiles a model again with the figures of some samples, which must be
// there before any others are assumed. It also returns what there is to say of them.
func measure(cmd *cobra.Command, compiled *model.Model, flags []string, o bulk.Options) (*model.Model, []string, error) {
	m, _ := model.Declare(compiled.FileName, compiled.Text)
	var samples []*sample.Sample
	seen := map[*model.Entity]bool{}
	for _, flag := range flags {
		e, path, err := sampledEntity(m, flag)
		if err != nil {
			return nil, nil, err
		}
		if seen[e] {
			return nil, nil, usagef("--sample names %s twice: join its files into one", e.Name)
		}
		seen[e] = true
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read the sample: %w", err)
		}
		s, err := sample.Read(cmd.Context(), e, path, file, o)
		file.Close()
		if err != nil {
			return nil, nil, err
		}
		for _, remark := range s.Remarks {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: note: %s\n", path, remark)
		}
		samples = append(samples, s)
	}
	notes := sample.Apply(samples)
	m.AssumeFigures()
	return m, notes, nil
}

func sampledEntity(m *model.Model, flag string) (e *model.Entity, path string, err error) {
	name, path, _ := strings.Cut(flag, "=")
	if path == "" {
		return nil, "", usagef("--sample takes ENTITY=FILE, such as users=users.csv, and not %q", flag)
	}
	for _, spelling := range []string{name, strings.ToLower(name)} {
		if e := m.Entity(spelling); e != nil {
			return e, path, nil
		}
	}
	return nil, "", usagef("--sample names %s, but the model's entities are: %s", name, strings.Join(entityNames(m), ", "))
}
