package design

import (
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// maxDescent is the most hops that a plan descends.
const maxDescent = 3

// proposeDescents returns plans that copy nothing across entities: they find the
// ancestors that the query names, and then the children of each, hop by hop.
// They spare the root's writes the upkeep of copied values, at the price of many
// reads.
func (q *query) proposeDescents() [][]proposal {
	var plans [][]proposal
	for _, top := range q.Select.Joins {
		if len(top.References()) <= maxDescent {
			plans = append(plans, q.descentsFrom(top)...)
		}
	}
	return plans
}

func (q *query) descentsFrom(top model.Path) [][]proposal {
	plans := [][]proposal{nil}
	var joined []layout.Column // the columns that hold the key of the read before
	for at := top; ; {
		t := termsOf(q.Select, func(f model.Field) bool { return f.Path == at }).local()
		if at == top && len(t.equal)+len(t.listed) == 0 {
			return nil
		}
		var longer [][]proposal
		for _, s := range q.root.ancestor(at).descentShapes(t.keys()[0], joined, at.IsRoot()) {
			for _, plan := range plans {
				longer = append(longer, append(slices.Clip(plan), proposal{shape: s, at: at, fields: q.localNeeds(s, at)}))
			}
		}
		if plans = longer; at.IsRoot() {
			return plans
		}
		var via *model.Reference
		at, via = at.Last()
		joined = layout.Values(model.Fields(via.Columns)...)
	}
}

// descentShapes returns shapes for one hop: with the given key, under the joined
// columns if there are any. The last hop, which reads the most, may keep the key's
// own partition columns beside those.
func (e *entity) descentShapes(key layout.Table, joined []layout.Column, last bool) []*shape {
	if joined == nil {
		return e.shapes(key, model.Pins{})
	}
	var shapes []*shape
	if last {
		shapes = e.shapes(newKey(lists.AppendNew(slices.Clone(joined), key.Partition...), key.Clustering), model.Pins{})
	}
	rest := lists.Filter(key.Partition, func(c layout.Column) bool { return c.Kind == layout.Value && !slices.Contains(joined, c) })
	return lists.AppendNew(shapes, e.coarseShapes(newKey(joined, slices.Concat(rest, key.Clustering)), model.Pins{}, len(rest))...)
}

// local restates terms on one ancestor's fields as terms on its own columns.
func (t terms) local() terms {
	for _, columns := range [][]layout.Column{t.equal, t.listed, t.sorted, t.ranged} {
		for i := range columns {
			columns[i].Field.Path = model.Path{}
		}
	}
	return t
}

// localNeeds returns the columns that the query needs of the entity at a path.
func (q *query) localNeeds(s *shape, at model.Path) []model.Field {
	fields := slices.Clone(q.Select.Fields)
	for _, p := range q.Select.Joins {
		fields = append(fields, p.ForeignKey()...)
	}
	var needs []model.Field
	for _, f := range fields {
		if own := (model.Field{Column: f.Column}); f.Path == at && !s.has(own) {
			needs = lists.AppendNew(needs, own)
		}
	}
	return needs
}

func (e *entity) ancestor(at model.Path) *entity {
	for _, r := range at.References() {
		e = e.parents[r.Index].parent
	}
	return e
}
