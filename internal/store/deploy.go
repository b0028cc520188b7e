package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// The design table holds a few named notes. A deployment first writes its plan,
// then creates what is missing, and last writes the layout. So a keyspace with a
// plan and no layout is half deployed, and its tables have never held a row.
const (
	planNote     = "plan"
	layoutNote   = "layout"
	clockNote    = "clock"
	progressNote = "progress"

	createDesignTable = "CREATE TABLE IF NOT EXISTS " + layout.DesignTable + " (name text PRIMARY KEY, value text)"
	writeNote         = "INSERT INTO " + layout.DesignTable + " (name, value) VALUES (?, ?)"
)

// note is a row of the design table.
type note struct {
	value   string
	written int64 // its timestamp
}

// deploy settles the keyspace's layout, from what is stored and from the wanted
// one, which may be nil. With neither, the layout stays nil.
func (k *keyspace) deploy(ctx context.Context, wanted *layout.Layout) error {
	if k.protocol == nil && k.table(layout.TurnsTable) != nil {
		return diag.Invalidf("keyspace %s was deployed by a client that took this database for a cluster", k.name).
			Hintf("Serve the database without the model, and go on connecting that way.")
	}
	notes, err := k.onceKnown(ctx, func() (map[string]note, error) { return k.notes(ctx) })
	if err != nil {
		return err
	}
	k.clock.last = notes[clockNote].written
	if current, live := notes[layoutNote]; live {
		k.generation = current.written
		k.layout, err = k.adopt(current, wanted)
		if err != nil || k.isDeployed(current, wanted) {
			return err
		}
	} else if wanted == nil && (notes[planNote].value == "" || k.protocol != nil) {
		return nil // on a cluster, a process with the model is seeing to it
	} else if k.table(layout.DesignTable) == nil {
		if err := k.begin(ctx, wanted); err != nil {
			return err
		}
	}
	return k.withLease(ctx, func() error { return k.change(ctx, wanted) })
}

// isDeployed reports whether nothing is left to store or create.
func (k *keyspace) isDeployed(current note, wanted *layout.Layout) bool {
	if len(k.missingProtocolTables()) > 0 {
		return false
	}
	encoded, err := k.layout.Encode()
	return wanted == nil || err == nil && string(encoded) == current.value && len(k.missing()) == 0
}

// begin makes the keyspace and its design table, unless a first deployment is
// bound to be refused.
func (k *keyspace) begin(ctx context.Context, wanted *layout.Layout) error {
	if err := k.checkRoom(ctx, wanted); err != nil {
		if k.refresh(ctx) != nil || k.table(layout.DesignTable) == nil {
			return err
		}
		return nil // what is in the way is another process's deployment
	}
	if k.inner.Catalog().Keyspaces[k.name] == nil {
		if err := k.exec(ctx, k.createKeyspace(wanted)); err != nil {
			return err
		}
	}
	if k.protocol != nil {
		if err := k.exec(ctx, createTurnsTable(wanted)); err != nil {
			return err
		}
	}
	return k.exec(ctx, createDesignTable)
}

// change deploys, while no other process does.
func (k *keyspace) change(ctx context.Context, wanted *layout.Layout) error {
	notes, err := k.notes(ctx)
	if err != nil {
		return err
	}
	current, live := notes[layoutNote]
	if k.generation = current.written; live {
		k.layout, err = k.adopt(current, wanted)
	} else {
		k.layout, err = k.plan(ctx, notes[planNote], wanted)
	}
	if err != nil {
		return err
	}
	if err := k.exec(ctx, k.missing()...); err != nil {
		return err
	}
	return k.save(ctx, layoutNote, k.layout, current)
}

func (k *keyspace) notes(ctx context.Context) (map[string]note, error) {
	if k.table(layout.DesignTable) == nil {
		return nil, nil
	}
	rows, err := k.ask(ctx, "SELECT name, value, writetime(value) FROM "+layout.DesignTable+
		" WHERE name IN ('"+planNote+"', '"+layoutNote+"', '"+clockNote+"', '"+progressNote+"')")
	if err != nil {
		return nil, fmt.Errorf("reading the design of keyspace %s: %w", k.name, err)
	}
	notes := map[string]note{}
	for _, r := range rows {
		notes[string(r[0])] = note{string(r[1]), versionOf(r[2])}
	}
	return notes, nil
}

func (k *keyspace) decode(n note) (*layout.Layout, error) {
	l, err := layout.Decode([]byte(n.value))
	if err != nil {
		return nil, fmt.Errorf("keyspace %s: %w", k.name, err)
	}
	return l, nil
}

// adopt returns the stored layout, fitted to the wanted one's model.
func (k *keyspace) adopt(current note, wanted *layout.Layout) (*layout.Layout, error) {
	stored, err := k.decode(current)
	if err != nil || wanted == nil || wanted.Model.Text == stored.Model.Text {
		return stored, err
	}
	l, differences := stored.Adopt(wanted)
	if l != nil {
		differences = k.conflicts(l)
	}
	switch {
	case len(differences) > 0:
		return nil, k.refusal("needs other tables than those deployed", wanted, differences).Hintf(
			"Nothing was changed. To go on with the deployed design, use the model that it was made for, or none. "+
				"To change it, run: %s", cmp.Or(k.options.MigrateCommand, "partita migrate MODEL --data DIR (or --cluster HOSTS)"))
	case stored.Next != nil:
		return stored, nil // only the migration may change it now
	}
	return l, nil
}

func (k *keyspace) refusal(problem string, l *layout.Layout, differences []string) *diag.Error {
	return diag.Invalidf("%s %s in keyspace %s: %s", l.Model.FileName, problem, k.name, strings.Join(differences, "; "))
}

// plan starts a first deployment, or takes up one that was cut short.
func (k *keyspace) plan(ctx context.Context, earlier note, wanted *layout.Layout) (*layout.Layout, error) {
	if earlier.value != "" {
		planned, err := k.decode(earlier)
		if err != nil || wanted == nil || wanted.Model.Text == planned.Model.Text {
			return planned, err
		}
		for _, t := range planned.Tables {
			if err := k.exec(ctx, "DROP TABLE IF EXISTS "+syntax.QuoteName(t.Name)); err != nil {
				return nil, err
			}
		}
	}
	if err := k.checkRoom(ctx, wanted); err != nil {
		return nil, err
	}
	return wanted, k.save(ctx, planNote, wanted, earlier)
}

// checkRoom refuses a first deployment over what the keyspace already holds.
func (k *keyspace) checkRoom(ctx context.Context, l *layout.Layout) error {
	taken, err := k.tablesInTheWay(ctx, l)
	if taken = append(taken, k.conflicts(l)...); err != nil || len(taken) == 0 {
		return err
	}
	return k.refusal("clashes with what is already", l, taken).
		Hintf("Nothing was changed. Give the model another keyspace, or drop or rename what is in the way.")
}

// tablesInTheWay lists the existing tables whose names a deployment needs.
// An empty one that is just as designed will do: someone ran the design's CQL.
func (k *keyspace) tablesInTheWay(ctx context.Context, l *layout.Layout) (taken []string, err error) {
	for _, e := range l.Model.Entities {
		if k.table(e.Name) != nil || l.Table(e.Name) != nil {
			taken = append(taken, fmt.Sprintf("table %s has the name of an entity", e.Name))
		}
	}
	for _, t := range l.Tables {
		existing := k.table(t.Name)
		if existing == nil || k.stored != nil && k.layout.Table(t.Name) != nil {
			continue
		}
		rows, err := backend.Exec(ctx, k.inner, k.name, selectText(t, nil, nil)+" LIMIT 1")
		if fits := isAsDesigned(existing, t); fits && err != nil {
			return nil, unplaced(err)
		} else if !fits || len(rows.Rows) > 0 {
			taken = append(taken, fmt.Sprintf("table %s has the name of a designed table", t.Name))
		}
	}
	return taken, nil
}

func isAsDesigned(existing *schema.Table, t *layout.Table) bool {
	all := t.All()
	for i, want := range all {
		c := existing.Column(want.Name)
		if c == nil || !c.Type.Equal(want.Type) || c.Kind == schema.Static ||
			c.IsKey() && (c.Position != i || c.Descending != want.Descending) {
			return false
		}
	}
	return len(existing.Columns) == len(all) && len(existing.Indexes) == 0 &&
		len(existing.PartitionKey) == len(t.Partition) && len(existing.Clustering) == len(t.Clustering)
}

// conflicts lists the model's user types and plain tables that the database
// has in another form. A plain table may have gained columns since.
func (k *keyspace) conflicts(l *layout.Layout) (differences []string) {
	existing, declared := k.inner.Catalog().Keyspaces[k.name], l.Model.Catalog.Keyspaces[k.name]
	if existing == nil {
		return nil
	}
	for name, t := range declared.Types {
		if have := existing.Types[name]; have != nil && schema.TypeCQL(have) != schema.TypeCQL(t) {
			differences = append(differences, fmt.Sprintf("type %s exists with other fields", name))
		}
	}
	for name, t := range declared.Tables {
		if have := existing.Tables[name]; have != nil && (l.Table(name) != nil || !covers(have, t)) {
			differences = append(differences, fmt.Sprintf("table %s exists with other columns or another key", name))
		}
	}
	slices.Sort(differences)
	return differences
}

func covers(have, want *schema.Table) bool {
	return len(have.PartitionKey) == len(want.PartitionKey) && len(have.Clustering) == len(want.Clustering) &&
		!slices.ContainsFunc(want.Columns, func(w *schema.Column) bool {
			c := have.Column(w.Name)
			return c == nil || c.Kind != w.Kind || !c.Type.Equal(w.Type) ||
				c.IsKey() && (c.Position != w.Position || c.Descending != w.Descending)
		})
}

// missing returns the statements for those of the model's plain objects and the
// designed tables that do not exist.
func (k *keyspace) missing() (statements []string) {
	for _, p := range k.layout.Model.Plain {
		if !k.has(p.Statement) {
			statements = append(statements, p.Text())
		}
	}
	for _, t := range k.layout.Tables {
		if k.table(t.Name) == nil {
			statements = append(statements, t.CQL(k.name))
		}
	}
	return append(statements, k.missingProtocolTables()...)
}

// missingProtocolTables returns the statements for what a cluster lacks of the
// store's own tables, and of the layout's fence.
func (k *keyspace) missingProtocolTables() (statements []string) {
	if k.protocol == nil {
		return nil
	}
	if turns := k.table(layout.TurnsTable); turns == nil {
		statements = append(statements, createTurnsTable(k.layout))
	} else if fence := fenceOf(k.layout); turns.Column(fence) == nil {
		statements = append(statements, "ALTER TABLE "+layout.TurnsTable+" ADD "+fence+" boolean")
	}
	if k.table(layout.WritersTable) == nil {
		statements = append(statements, createWritersTable)
	}
	if k.table(layout.ProcessesTable) == nil {
		statements = append(statements, createProcessesTable)
	}
	return statements
}

// has reports whether what a model's plain statement creates is already there.
func (k *keyspace) has(stmt syntax.Statement) bool {
	catalog := k.inner.Catalog()
	switch stmt := stmt.(type) {
	case *syntax.CreateType:
		return catalog.Keyspaces[k.name].Types[stmt.Name.Name] != nil
	case *syntax.CreateTable:
		return k.table(stmt.Name.Name) != nil
	case *syntax.CreateIndex:
		lenient := *stmt
		lenient.IfNotExists = true
		outcome, err := catalog.Apply(k.name, &lenient)
		return err == nil && outcome.Catalog == catalog
	}
	return true // the keyspace
}

func (k *keyspace) table(name string) *schema.Table {
	if existing := k.inner.Catalog().Keyspaces[k.name]; existing != nil {
		return existing.Tables[name]
	}
	return nil
}

func (k *keyspace) exec(ctx context.Context, statements ...string) error {
	for _, text := range statements {
		if err := k.renewLease(ctx); err != nil {
			return err
		}
		if _, err := backend.Exec(ctx, k.inner, k.name, text); err != nil {
			return fmt.Errorf("deploying keyspace %s: %w", k.name, unplaced(err))
		}
	}
	return nil
}

// save stores a layout in place of an earlier note, unless they are the same.
func (k *keyspace) save(ctx context.Context, name string, l *layout.Layout, earlier note) error {
	encoded, err := l.Encode()
	if err != nil || string(encoded) == earlier.value {
		return err
	}
	if err := k.renewLease(ctx); err != nil {
		return err
	}
	if name == layoutNote {
		k.generation = earlier.written + 1
	}
	return k.note(ctx, k.inner, name, string(encoded), earlier.written+1)
}

func (k *keyspace) note(ctx context.Context, runner backend.Runner, name, value string, timestamp int64) error {
	stmt, err := k.prepare(ctx, writeNote)
	if err != nil {
		return err
	}
	requests := []backend.Request{{
		Statement: stmt, Values: [][]byte{[]byte(name), []byte(value)},
		Consistency: k.options.Consistency, Timestamp: backend.Some(timestamp),
	}}
	runner.Run(ctx, requests)
	return requests[0].Err
}
