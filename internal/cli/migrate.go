package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
	"github.com/partita-db/partita/internal/store"
)

type migrateCommand struct {
	target
	store.MigrateOptions
	dryRun bool
}

func newMigrateCommand() *cobra.Command {
	var c migrateCommand
	cmd := &cobra.Command{
		Use:   "migrate MODEL",
		Short: "Take a live database to an edited model",
		Long: `Create the tables and columns that an edited model needs, fill them from the rows that are
stored, verify them, and then switch reads to them. On a cluster, other processes go on
meanwhile, and follow by themselves.

If it is stopped, run it again, and it goes on from where it was.`,
		Example: `  partita migrate app.cql --dry-run
  partita migrate app.cql --cluster 10.0.0.1
  partita migrate app.cql --cluster 10.0.0.1 --redesign --drop`,
		Args: takes("a MODEL file", 1),
		RunE: c.onDeployed(c.run),
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan, and change nothing")
	cmd.Flags().BoolVar(&c.Redesign, "redesign", false, "also move queries that are answered to the tables and bucket sizes that the figures now call for")
	cmd.Flags().BoolVar(&c.Drop, "drop", false, "drop the tables that no query reads any more")
	return cmd
}

func (c *migrateCommand) run(cmd *cobra.Command, m *model.Model, s *store.Store) error {
	fresh, err := design.Design(m)
	if err != nil {
		return err
	}
	plan, err := s.PlanMigration(cmd.Context(), fresh.Layout, c.MigrateOptions)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if !printPlan(out, plan) {
		return nil
	}
	if c.dryRun {
		fmt.Fprintln(out, "Nothing was changed, since this is a dry run.")
		return nil
	}
	if err := plan.Run(cmd.Context(), (&progressLog{out: out}).report); err != nil {
		cmd.PrintErrln("The migration has stopped, and the database can still be used. Run the same command to go on.")
		return cmp.Or(cmd.Context().Err(), err)
	}
	fmt.Fprintf(out, "Keyspace %s now runs %s.\n", m.Keyspace, m.FileName)
	return nil
}

// printPlan reports whether there is anything to do.
func printPlan(out io.Writer, plan *store.Migration) bool {
	var actions []string
	for i, next := range plan.Layouts[1:] {
		step := stepActions(plan.Layouts[i], next)
		if i == 0 && plan.Resumed {
			step[0] = "go on with the migration that was stopped: " + step[0]
		}
		actions = append(actions, step...)
	}
	if plan.Drop && len(plan.Unused) > 0 {
		actions = append(actions, "drop "+prose.List(plan.Unused))
	}
	keyspace := plan.Layouts[0].Model.Keyspace
	if len(actions) == 0 {
		fmt.Fprintf(out, "Keyspace %s already runs this model.\n", keyspace)
	} else {
		fmt.Fprintf(out, "Plan for keyspace %s:\n", keyspace)
	}
	for i, action := range actions {
		fmt.Fprintf(out, "%3d. %s\n", i+1, action)
	}
	if !plan.Drop && len(plan.Unused) > 0 {
		fmt.Fprintf(out, "No query of this model reads %s. Writes keep such tables in step until you migrate with --drop.\n", prose.List(plan.Unused))
	}
	return len(actions) > 0
}

func stepActions(from, next *layout.Layout) (actions []string) {
	var filled []string
	for _, c := range from.Changes(next) {
		if c.New {
			actions = append(actions, fmt.Sprintf("create table %s, keyed by %s", c.Name, keyText(c.Table)))
		} else if len(c.Added) > 0 {
			actions = append(actions, fmt.Sprintf("add %s to table %s", prose.List(layout.QuotedNames(c.Added)), c.Name))
		}
		if c.Fill {
			filled = append(filled, c.Name)
		}
	}
	for _, e := range next.Model.Entities {
		if was := from.Model.Entity(e.Name); was != nil && from.Upkeeps[was].Path != next.Upkeeps[e].Path {
			actions = append(actions, fmt.Sprintf("write %s by the %s path", e.Name, next.Upkeeps[e].Path))
		}
	}
	if len(filled) > 0 {
		actions = append(actions, "fill and verify "+prose.List(filled))
	}
	for _, q := range next.Model.Queries {
		if tables := tablesRead(next, q.Name); len(tables) > 0 && !slices.Equal(tables, tablesRead(from, q.Name)) {
			actions = append(actions, fmt.Sprintf("answer %s from %s", q.Name, prose.List(tables)))
		}
	}
	if from.Model.Text != next.Model.Text || len(actions) == 0 {
		actions = append(actions, "store the model")
	}
	return actions
}

func tablesRead(l *layout.Layout, query string) (names []string) {
	if p := l.Plans[l.Model.Query(query)]; p != nil {
		for _, t := range l.TablesOf(p) {
			names = append(names, t.Name)
		}
	}
	return names
}

func keyText(t *layout.Table) string {
	partition := layout.QuotedNames(t.Partition)
	for i, c := range t.Partition {
		if c.Kind == layout.HashBucket {
			partition[i] += fmt.Sprintf(" of %d", c.Buckets)
		}
	}
	return strings.Join(append([]string{"(" + strings.Join(partition, ", ") + ")"}, layout.QuotedNames(t.Clustering)...), ", ")
}

// progressLog prints a migration's progress, a line at a time.
type progressLog struct {
	out  io.Writer
	last time.Time
}

// progressInterval is the least time between two lines about one backfill.
const progressInterval = 2 * time.Second

func (l *progressLog) report(p store.Progress) {
	switch p.Stage {
	case store.Creating:
		fmt.Fprintln(l.out, "Creating tables and columns")
	case store.Waiting:
		fmt.Fprintf(l.out, "Waiting for %s to be renewed or to expire\n", prose.Count(float64(p.Count), "lease"))
	case store.Filling:
		if p.Share < 1 && time.Since(l.last) < progressInterval {
			return
		}
		fmt.Fprintf(l.out, "Filling %s: %.0f%%, %s\n", p.Subject, 100*p.Share, prose.Count(float64(p.Count), "row"))
	case store.Verifying:
		fmt.Fprintln(l.out, "Verifying", p.Subject)
	case store.Switching:
		fmt.Fprintln(l.out, "Switching reads")
	case store.Dropping:
		fmt.Fprintln(l.out, "Dropping", p.Subject)
	}
	l.last = time.Now()
}
