package design

import (
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// rareRate is the most that a write which no query names is taken to happen, a
// second. In a small entity it is less: once a year for each row.
const rareRate = 0.001

// operation is a kind of write to an entity, declared or assumed.
type operation struct {
	query     *model.Query // nil if assumed
	kind      model.WriteKind
	sets      []*model.Column // that it can change in a row that exists
	gives     []*model.Column // that have a value in a row that it makes
	generated bool            // it makes up a new key
	partial   bool            // it is an UPDATE, or an INSERT that leaves a column as it was
	perSecond float64
}

func operationsOf(m *model.Model, e *model.Entity) []*operation {
	mutable := func(c *model.Column) bool { return !c.Immutable }
	var ops []*operation
	for _, q := range m.Queries {
		w := q.Write
		if w == nil || w.Entity != e {
			continue
		}
		op := &operation{query: q, kind: w.Kind, generated: w.GeneratesKey, perSecond: q.PerSecond.Value}
		op.partial = w.Kind == model.Update || w.Kind == model.Insert && len(w.Sets)+len(e.Key) < len(e.Columns) && !w.GeneratesKey
		if w.Kind == model.Insert && overwrites(q) {
			op.kind = model.Update
		}
		switch op.kind {
		case model.Insert:
			op.gives = lists.Filter(e.Columns, func(c *model.Column) bool { return c.IsKey() || c.Default != nil || slices.Contains(w.Sets, c) })
		case model.Update:
			op.sets = lists.Filter(w.Sets, mutable)
		case model.Delete:
		}
		ops = append(ops, op)
	}

	rare := min(rareRate, e.Basis()/(365*model.SecondsPerDay))
	if !slices.ContainsFunc(ops, func(op *operation) bool { return op.kind == model.Insert }) {
		ops = append(ops, &operation{
			kind: model.Insert, gives: e.Columns, generated: slices.ContainsFunc(e.Key, (*model.Column).Generated),
			perSecond: max(rare, e.RowsPerDay.Value/model.SecondsPerDay),
		})
	}
	unnamed := lists.Filter(e.Columns, func(c *model.Column) bool {
		return mutable(c) && !slices.ContainsFunc(ops, func(op *operation) bool { return slices.Contains(op.sets, c) })
	})
	if len(unnamed) > 0 && !e.AppendOnly {
		ops = append(ops, &operation{kind: model.Update, sets: unnamed, partial: true, perSecond: rare})
	}
	return ops
}

// overwrites reports whether an INSERT must mostly be replacing rows, because in
// one day it runs more often than the entity will ever have rows.
func overwrites(q *model.Query) bool {
	w := q.Write
	return !w.GeneratesKey && !w.Conditional && !w.Entity.AppendOnly && w.Entity.TTL == 0 && !q.PerSecond.Assumed &&
		q.PerSecond.Value*model.SecondsPerDay > totalRows(w.Entity)
}

// change is an operation as one entity feels it: its own write, or a touch that
// follows a write to an ancestor.
type change struct {
	operation *operation
	at        model.Path // of the entity that is written
	rows      estimate   // of this entity that one call rewrites
	// triggers are the fields, by index, that a touch is needed for if carried.
	triggers []int
	finding  load // the reads of links that find the rows to touch
}

func (e *entity) listChanges() {
	for _, op := range e.operations {
		e.changes = append(e.changes, change{operation: op, rows: estimate{1, 1}})
	}
	for _, f := range e.fields {
		if f.Column != nil {
			continue
		}
		first, rest := layout.SplitPath(f.Path)
		l := e.parents[first.Index]
		n, children := float64(l.buckets), fanOut(e.Entity, model.Path{}.Then(first)).mean
		finding := reading(n, n, children, linkWidth(first).rowBytes()).times(fanOut(first.Parent, rest).mean)
		for _, op := range e.ancestor(f.Path).operations {
			c := change{operation: op, at: f.Path, rows: fanOut(e.Entity, f.Path), finding: finding}
			for i, carried := range e.fields {
				if c.affects(carried) {
					c.triggers = append(c.triggers, i)
				}
			}
			if len(c.triggers) > 0 {
				e.changes = append(e.changes, c)
			}
		}
	}
}

func (c *change) creates() bool { return c.at.IsRoot() && c.operation.kind == model.Insert }

// affects reports whether the change can alter a field of a row that exists.
func (c *change) affects(f model.Field) bool {
	switch {
	case !hasPrefix(f.Path, c.at):
		return false
	case c.operation.kind == model.Delete:
		return !c.at.IsRoot()
	case f.Path == c.at:
		return slices.Contains(c.operation.sets, f.Column)
	}
	next := f.Path.References()[len(c.at.References())]
	return overlap(next.Columns, c.operation.sets)
}

func overlap(a, b []*model.Column) bool {
	return slices.ContainsFunc(a, func(c *model.Column) bool { return slices.Contains(b, c) })
}

// feels reports whether a change rewrites the entity's rows in the design so far.
func (e *entity) feels(c *change) bool {
	return c.at.IsRoot() || slices.ContainsFunc(c.triggers, func(f int) bool { return e.carried[f] > 0 })
}

// pathOf returns the path that a change takes when the entity's is given.
func (c *change) pathOf(entityPath layout.WritePath) layout.WritePath {
	if entityPath == layout.Generated && (!c.operation.generated || !c.at.IsRoot()) {
		return layout.Versioned
	}
	return entityPath
}

// versionedRate returns the entity's own compare-and-sets, a second, if it takes
// the given path.
func (e *entity) versionedRate(path layout.WritePath) (perSecond float64) {
	for _, op := range e.operations {
		if (&change{operation: op}).pathOf(path) == layout.Versioned {
			perSecond += op.perSecond
		}
	}
	return perSecond
}
