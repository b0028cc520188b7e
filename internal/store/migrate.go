package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// A migration is a few steps from one layout to the next. One that changes tables
// goes like this, and can be taken up again from any point:
//
//  1. Create the tables and columns, and store the old layout with the next inside.
//     Every process then writes to all the tables, and reads from the old ones.
//  2. Wait until none holds an older design (generation.go), have the cluster refuse
//     writes by one (fence.go), and sweep the journal.
//  3. Write each stored row to the tables that lack it (backfill.go).
//  4. Verify those entities, and mend what differs (verify.go).
//  5. Store the next layout alone. Every process then reads from it.

// MigrateOptions say how far a migration may go.
type MigrateOptions struct {
	// Redesign gives every query the tables that the designer would choose today.
	Redesign bool
	// Drop removes the tables that no query reads any more.
	Drop bool
}

// Migration is the plan that takes a keyspace to a new model.
type Migration struct {
	// Layouts are the deployed one, and then those to deploy in turn.
	Layouts []*layout.Layout
	// Resumed is set if the first step was begun earlier.
	Resumed bool
	// Unused names the tables that no query will read. They are dropped if Drop is set.
	Unused []string
	Drop   bool

	deployment *deployment
	generation int64 // that the plan has got to
	report     func(Progress)
}

// Progress is how far a migration has come.
type Progress struct {
	Stage Stage
	// Subject is the entity that is being filled or verified, or the table that is
	// being dropped.
	Subject string
	Count   int     // of rows filled so far in this run, or of processes waited for
	Share   float64 // of the entity that has been filled, from 0 to 1
}

// Stage is a part of a migration.
type Stage string

// The stages.
const (
	Creating  Stage = "creating"
	Waiting   Stage = "waiting"
	Filling   Stage = "filling"
	Verifying Stage = "verifying"
	Switching Stage = "switching"
	Dropping  Stage = "dropping"
)

func (s *Store) deployed(keyspace string) (*deployment, error) {
	if d := s.keyspaces[keyspace]; d != nil {
		return d, nil
	}
	return nil, diag.Invalidf("keyspace %s has no deployed design", keyspace).
		Hintf("Check that this is the right database. A model is first deployed by whatever opens it, such as partita serve or partita shell.")
}

// PlanMigration works out how to take a keyspace to the model of which fresh is
// the designer's layout. It changes nothing.
func (s *Store) PlanMigration(ctx context.Context, fresh *layout.Layout, o MigrateOptions) (*Migration, error) {
	d, err := s.deployed(fresh.Model.Keyspace)
	if err != nil {
		return nil, err
	}
	k := d.newKeyspace()
	notes, err := k.notes(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := k.decode(notes[layoutNote])
	if err != nil {
		return nil, err
	}
	m := &Migration{Layouts: []*layout.Layout{stored}, Resumed: stored.Next != nil, Drop: o.Drop, deployment: d, generation: notes[layoutNote].written}
	if m.Resumed {
		m.Layouts = append(m.Layouts, stored.Next)
	}
	k.layout, k.stored = m.last(), stored
	steps, refusals := k.layout.Evolve(fresh, o.Redesign)
	for _, next := range steps {
		taken, err := k.tablesInTheWay(ctx, next)
		if err != nil {
			return nil, err
		}
		refusals = slices.Concat(refusals, taken, k.conflicts(next), k.columnsInTheWay(next))
		if !sameForm(m.last(), next) {
			m.Layouts = append(m.Layouts, next)
		}
	}
	if slices.Sort(refusals); len(refusals) > 0 {
		return nil, k.refusal("has changes that cannot be migrated", fresh, slices.Compact(refusals)).Hintf(
			"Nothing was changed. A migration adds queries, entities and columns that may be null. " +
				"For any other change, add a new column or entity, or dump the rows and load them into another keyspace.")
	}
	m.Unused = m.last().Pruned().Dropping
	return m, nil
}

func (m *Migration) last() *layout.Layout { return m.Layouts[len(m.Layouts)-1] }

func sameForm(a, b *layout.Layout) bool {
	first, err := a.Encode()
	second, _ := b.Encode()
	return err == nil && slices.Equal(first, second)
}

// columnsInTheWay lists the columns to be added that exist with another type, as
// a migration to another model leaves them if it is stopped at once.
func (k *keyspace) columnsInTheWay(next *layout.Layout) (taken []string) {
	for _, change := range k.layout.Changes(next) {
		for _, c := range change.Added {
			if t := k.table(change.Name); t != nil && t.Column(c.Name) != nil && !t.Column(c.Name).Type.Equal(c.Type) {
				taken = append(taken, fmt.Sprintf("table %s has a column %s of another type", change.Name, c.Name))
			}
		}
	}
	return taken
}

// Run carries the migration out. If it fails or is killed, the database stays in
// use, and a migration that is planned again goes on from there.
func (m *Migration) Run(ctx context.Context, report func(Progress)) error {
	m.report = report
	for i, next := range m.Layouts[1:] {
		if from := m.Layouts[i]; len(from.Changes(next)) > 0 {
			if err := m.build(ctx, from, next); err != nil {
				return err
			}
		}
		report(Progress{Stage: Switching})
		if err := m.publish(ctx, next, next); err != nil {
			return err
		}
	}
	if m.Drop && len(m.Unused) > 0 {
		return m.drop(ctx)
	}
	return nil
}

// build takes a step up to where reads can switch.
func (m *Migration) build(ctx context.Context, from, next *layout.Layout) error {
	if from.Next == nil {
		// Writes will wait for every listed process, so let any that has died expire first.
		if err := m.await(ctx, func(_, silent int) int { return silent }); err != nil {
			return err
		}
		m.report(Progress{Stage: Creating})
		if err := m.publish(ctx, from.Toward(next), next); err != nil {
			return err
		}
	} else if err := m.catchUp(ctx); err != nil {
		return err
	}
	k := m.deployment.current.Load()
	if err := k.sweep(ctx, func(entry) bool { return true }); err != nil {
		return err
	}
	entities := k.unfilledEntities()
	if err := k.backfill(ctx, entities, m.report); err != nil {
		return err
	}
	for _, e := range entities {
		m.report(Progress{Stage: Verifying, Subject: e.Name})
		if err := e.mendAll(ctx); err != nil {
			return err
		}
	}
	return nil
}

// publish creates what is needed for a layout, stores another as the next
// generation, and returns once no process holds an older one.
func (m *Migration) publish(ctx context.Context, l, needed *layout.Layout) error {
	err := m.alone(ctx, func(k *keyspace, current note) error {
		k.layout = needed
		if err := k.exec(ctx, append(k.missing(), k.missingColumns()...)...); err != nil {
			return err
		}
		if err := k.save(ctx, layoutNote, l, current); err != nil {
			return err
		}
		m.generation = k.generation
		return nil
	})
	if err != nil {
		return err
	}
	return m.catchUp(ctx)
}

// alone calls fn while no other process deploys, if the stored layout is still the
// one that the migration has got to.
func (m *Migration) alone(ctx context.Context, fn func(k *keyspace, current note) error) error {
	k := m.deployment.newKeyspace()
	return k.withLease(ctx, func() error {
		notes, err := k.notes(ctx)
		if err != nil {
			return err
		}
		if k.generation = notes[layoutNote].written; k.generation != m.generation {
			return errOvertaken(k.name)
		}
		return fn(k, notes[layoutNote])
	})
}

func errOvertaken(keyspace string) error {
	return fmt.Errorf("another process changed the design of keyspace %s meanwhile: run the migration again", keyspace)
}

func (k *keyspace) missingColumns() (statements []string) {
	for _, t := range k.layout.Tables {
		for _, c := range t.Columns {
			if existing := k.table(t.Name); existing != nil && existing.Column(c.Name) == nil {
				statements = append(statements, t.AddCQL(k.name, c))
			}
		}
	}
	return statements
}

// catchUp has this process take the migration's generation, waits for the rest, and
// fences off any that did not follow.
func (m *Migration) catchUp(ctx context.Context) error {
	d := m.deployment
	d.mu.Lock()
	err := d.load(ctx)
	d.mu.Unlock()
	if err != nil {
		return err
	}
	if d.current.Load().generation != m.generation {
		return errOvertaken(d.name)
	}
	if err := m.await(ctx, func(outdated, _ int) int { return outdated }); err != nil {
		return err
	}
	return m.closeFences(ctx)
}

// await returns when none of the listed processes is of a chosen kind.
func (m *Migration) await(ctx context.Context, choose func(outdated, silent int) int) error {
	d := m.deployment
	for polls := 0; ; polls++ {
		outdated, silent, err := d.current.Load().otherProcesses(ctx)
		n := choose(outdated, silent)
		if err != nil || n == 0 {
			return err
		}
		if polls == 8 { // by when those that are running have had their turn
			m.report(Progress{Stage: Waiting, Count: n})
		}
		if sleep(ctx, d.poll()/2); ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// drop takes the unused tables out of the design, and out of the database once
// no process writes to them.
func (m *Migration) drop(ctx context.Context) error {
	pruned := m.last().Pruned()
	if err := m.publish(ctx, pruned, pruned); err != nil {
		return err
	}
	for _, name := range pruned.Dropping {
		m.report(Progress{Stage: Dropping, Subject: name})
		if err := m.deployment.newKeyspace().exec(ctx, "DROP TABLE IF EXISTS "+syntax.QuoteName(name)); err != nil {
			return err
		}
	}
	pruned.Dropping = nil
	return m.publish(ctx, pruned, pruned)
}
