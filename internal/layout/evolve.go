package layout

import (
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// Evolve works out how to get from a deployed layout to one for an edited model,
// of which fresh is the designer's own layout. It only adds: tables, and columns
// to tables. A query keeps the tables that serve it well, unless redesign is set.
//
// It returns the layouts to deploy in turn or else, in words, each change that it
// cannot make. There are two where an entity leaves the Plain path, because each
// of its rows must be marked live before a marker can stand among them.
func (l *Layout) Evolve(fresh *Layout, redesign bool) (steps []*Layout, refusals []string) {
	if refusals = impossibleChanges(l.Model, fresh.Model); len(refusals) > 0 {
		return nil, refusals
	}
	next, err := l.evolve(fresh, redesign)
	if err != nil {
		return nil, []string{err.Error()}
	}
	if refusals = append(l.unknownExpiries(next), next.sharedNames()...); len(refusals) > 0 {
		return nil, refusals
	}
	marked := l.rebind()
	for _, e := range l.Model.Entities {
		if next.Upkeeps[next.Model.Entity(e.Name)].Path != Plain {
			marked.Source(e).widen(bookkeeping(e, Versioned)...)
		}
	}
	if len(l.Changes(marked)) == 0 {
		return []*Layout{next}, nil
	}
	if next, err = marked.evolve(fresh, redesign); err != nil {
		return nil, []string{err.Error()}
	}
	return []*Layout{marked, next}, nil
}

// impossibleChanges lists the edits that stored rows could break or contradict.
func impossibleChanges(old, edited *model.Model) []string {
	var additions []string
	for _, e := range edited.Entities {
		was := old.Entity(e.Name)
		if was == nil {
			additions = append(additions, entityName(e)+isNew)
			continue
		}
		added := func(c *model.Column) bool { return was.Column(c.Name) == nil }
		for _, c := range e.Columns {
			additions = append(additions, entityName(e)+nowHas+columnFact(c))
		}
		for _, u := range e.Uniques {
			if slices.ContainsFunc(u.Columns, added) { // no stored row has such a value
				additions = append(additions, entityName(e)+nowHas+uniqueFact(u))
			}
		}
	}
	return lists.Without(compareModels(old, edited), additions)
}

// unknownExpiries lists the entities whose rows cannot be copied, because nothing
// tells when they expire: Cassandra shows the TTL of a cell, but not of a key.
func (l *Layout) unknownExpiries(next *Layout) (refusals []string) {
	for _, c := range l.Changes(next) {
		if !c.Fill {
			continue
		}
		if e := l.Model.Entity(c.Entity.Name); e.TTL > 0 && len(l.Source(e).Columns) == 0 {
			refusals = lists.AppendNew(refusals, fmt.Sprintf("entity %s has a TTL and only key columns, so its rows' expiry cannot be read to copy them", e.Name))
		}
	}
	return refusals
}

// sharedNames lists the columns that stand where bookkeeping now has to.
func (l *Layout) sharedNames() (refusals []string) {
	for _, t := range l.Tables {
		for _, c := range t.Columns {
			if c.Kind == Protocol && slices.ContainsFunc(t.All(), func(own Column) bool { return own.Kind != Protocol && own.Name == c.Name }) {
				refusals = append(refusals, fmt.Sprintf("table %s needs the name of its column %s for bookkeeping", t.Name, c.Name))
			}
		}
	}
	return refusals
}

// rebind returns a copy of the layout that may be changed.
func (l *Layout) rebind() *Layout {
	s := l.store()
	b := s.bind(l.Model)
	b.planAll(s)
	return b.Layout
}

// evolution is a layout on its way from the old one's tables to the new model.
type evolution struct {
	*binder
	old, fresh *Layout
}

func (l *Layout) evolve(fresh *Layout, redesign bool) (*Layout, error) {
	s := l.store()
	v := &evolution{s.bindTables(fresh.Model), l, fresh}
	if v.err != nil {
		return nil, v.err
	}
	for _, e := range v.Model.Entities {
		if v.Source(e) == nil {
			v.add(fresh.Source(e).clone())
		}
		v.Source(e).widen(Values(model.Fields(e.Columns)...)...)
	}
	reads := v.chooseReads(s, redesign)
	if redesign {
		for _, e := range v.Model.Entities {
			if v.mayMoveSource(e) {
				v.place(fresh.Source(e))
			}
		}
	}
	v.settleWrites()
	v.completeSupport()
	for q, tables := range reads {
		if tables[0].Scan { // of whichever table is the source now
			tables[0].Table = v.Source(q.Select.Root)
		}
		if v.Plans[q] = Answer(q.Select, tables...); v.Plans[q] == nil {
			return nil, fmt.Errorf("query %s is not answered by the tables designed for it", q.Name)
		}
	}
	return v.Layout, nil
}

// chooseReads finds tables for each query, among those deployed or else the fresh.
func (v *evolution) chooseReads(s *stored, redesign bool) map[*model.Query][]Access {
	precedents := v.precedents(v.old, s)
	plans := map[*model.Query]*Plan{}
	for q := range v.fresh.Plans {
		if p, thrifty := v.route(q.Select, precedents); !redesign && v.old.objection(q, p, thrifty, v.fresh) == "" && v.isAsDirect(q, p) {
			plans[q] = p
		}
	}
	reads := map[*model.Query][]Access{}
	for _, q := range v.Model.Queries {
		if kept := plans[q]; kept != nil {
			reads[q] = lists.Map(kept.Reads, func(r Read) Access { return r.Access })
		} else if v.fresh.Plans[q].scans() {
			reads[q] = []Access{{Scan: true}}
		} else if q.Select != nil {
			reads[q] = lists.Map(v.fresh.Plans[q].Reads, func(r Read) Access { return Access{Table: v.place(r.Table), At: r.At} })
		}
	}
	return reads
}

// isAsDirect reports whether a plan takes no more steps than the query took
// before, or than the designer would have it take.
func (v *evolution) isAsDirect(q *model.Query, p *Plan) bool {
	steps := func(p *Plan) int {
		if p == nil {
			return 0
		}
		return len(p.Reads) + len(p.Fetches)
	}
	return steps(p) <= max(steps(v.fresh.Plans[q]), steps(v.old.Plans[v.old.Model.Query(q.Name)]))
}

// place returns the table that does a fresh one's work: one with the same rows,
// given any columns that it lacks, or else a new one.
func (v *evolution) place(want *Table) *Table {
	t := lists.Find(v.Tables, want.sameRows)
	if t == nil {
		t = want.clone()
		t.Role, t.Columns = Lookup, nil
		v.add(t)
	}
	if t.Role == Lookup && want.Role != Lookup {
		t.Role = Copy
	}
	for _, c := range want.Columns {
		if c.Kind == Value || c.Kind == Presence {
			t.widen(c)
		}
	}
	if want.Role == Source {
		v.Source(t.Entity).widen(slices.DeleteFunc(slices.Clone(want.Columns), func(c Column) bool { return c.Field.Path.IsRoot() })...)
	}
	return t
}

// mayMoveSource reports whether another table can become an entity's source. The
// versions of rows cannot follow, so only a Plain entity's can, whose tables all
// get the same writes.
func (v *evolution) mayMoveSource(e *model.Entity) bool {
	was := v.old.Model.Entity(e.Name)
	return was != nil && v.old.Upkeeps[was].Path == Plain && v.fresh.Upkeeps[e].Path == Plain
}

// settleWrites has each source carry what its copies need, and picks the paths.
func (v *evolution) settleWrites() {
	v.Upkeeps = Upkeeps(v.Model, v.data())
	for _, e := range v.Model.Entities {
		u, source := v.Upkeeps[e], v.Source(e)
		source.widen(Values(u.Carried...)...)
		for _, p := range u.Ancestors {
			source.widen(Column{Kind: Presence, Field: model.Field{Path: p}})
		}
		if u.Path == Plain && (source.Regular(Live) != nil || len(bookkeeping(e, Plain)) > 0 && source.Regular(Expiry) == nil) {
			u.Path = Versioned
		}
		if u.Path != Plain {
			source.widen(bookkeeping(e, u.Path)...)
		} else if heir := lists.Find(v.Tables, v.fresh.Source(e).sameRows); heir != nil && heir != source && v.old.Table(heir.Name) == nil {
			heir.widen(source.Columns...)
			source.Role, heir.Role = Copy, Source
		}
	}
}

// completeSupport adds the support tables that are missing.
func (v *evolution) completeSupport() {
	buckets := map[*model.Reference]int{}
	for _, t := range v.fresh.Tables {
		if hash := t.Bucket(HashBucket); t.Purpose == Links && hash != nil {
			buckets[t.Reference] = hash.Buckets
		}
	}
	v.addSupport(buckets)
	v.Tables = slices.Concat(v.data(), lists.Without(v.Tables, v.data()))
}

func (t *Table) clone() *Table {
	c := *t
	c.Partition, c.Clustering, c.Columns = slices.Clone(t.Partition), slices.Clone(t.Clustering), slices.Clone(t.Columns)
	return &c
}

// sameRows reports whether two data tables have the same rows under the same keys.
func (t *Table) sameRows(other *Table) bool {
	same := func(a, b Column) bool {
		a.Name, a.Type = b.Name, b.Type
		return a == b
	}
	return other.Role != Support && t.Entity == other.Entity && lists.SameSet(t.Joins, other.Joins) &&
		slices.EqualFunc(t.Partition, other.Partition, same) && slices.EqualFunc(t.Clustering, other.Clustering, same)
}

// widen gives a finished table those of some regular columns that it lacks.
func (t *Table) widen(columns ...Column) {
	for _, c := range columns {
		holders := t.All()
		if c.Kind == Value && losesScale(c.Field.Column.Type) {
			holders = slices.Concat(t.Clustering, t.Columns)
		}
		if slices.ContainsFunc(holders, func(has Column) bool {
			return has.Kind == c.Kind && has.Field == c.Field && (c.Kind != Protocol || has.Name == c.Name)
		}) {
			continue
		}
		if c.Encoding = AsIs; c.Kind != Protocol {
			want := c.wantedName()
			c.Name = numbered(want, len(want)+8, t.hasColumn)
		}
		t.Columns = append(t.Columns, c)
	}
	t.setTypes()
}

func (t *Table) hasColumn(name string) bool {
	return slices.ContainsFunc(t.All(), func(c Column) bool { return c.Name == name })
}
