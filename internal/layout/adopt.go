package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// Adopt fits an edited model to the tables of a deployed layout. Fresh is what
// the designer makes of that model today; its tables matter only where a pin
// has changed, so that new figures never re-key anything.
//
// It returns the layout to run from or else, in words, each difference that the
// deployed tables cannot absorb.
func (l *Layout) Adopt(fresh *Layout) (*Layout, []string) {
	m := fresh.Model
	if differences := compareModels(l.Model, m); len(differences) > 0 {
		return nil, differences
	}
	s := l.store()
	b := s.bind(m)
	if b.err != nil {
		return nil, []string{b.err.Error()}
	}
	differences := b.keepWritePaths()
	precedents := b.precedents(l, s)
	for _, q := range m.Queries {
		if q.Select == nil {
			continue
		}
		p, thrifty := b.route(q.Select, precedents)
		b.Plans[q] = p
		if objection := l.objection(q, p, thrifty, fresh); objection != "" {
			differences = append(differences, objection)
		}
	}
	if len(differences) > 0 {
		return nil, differences
	}
	return b.Layout, nil
}

// precedents returns the plans of a deployed layout, whose stored form is s, that
// still hold for the binder's model.
func (b *binder) precedents(deployed *Layout, s *stored) (plans []*Plan) {
	for _, old := range deployed.Model.Queries {
		if old.Select == nil {
			continue
		}
		if q, err := b.Model.Select(old.Parsed); err == nil {
			plans = append(plans, b.plan(q, s.Queries[old.Name]))
		}
	}
	return slices.DeleteFunc(plans, func(p *Plan) bool { return p == nil })
}

// objection says why the best plan on the deployed tables will not do for a
// query, or nothing if it will.
func (l *Layout) objection(q *model.Query, p *Plan, thrifty bool, fresh *Layout) string {
	switch {
	case p.scans() && fresh.Plans[q].scans():
	case !thrifty || p.scans() && !l.Plans[l.Model.Query(q.Name)].scans():
		return "no deployed table answers query " + q.Name
	case l.repinned(q) && !sameLayout(p, fresh.Plans[q]):
		return fmt.Sprintf("query %s is pinned to a layout that table %s does not have", q.Name, p.Reads[0].Table.Name)
	}
	return ""
}

// keepWritePaths reports the entities whose source tables lack the bookkeeping
// that the model now calls for.
func (l *Layout) keepWritePaths() (differences []string) {
	needed := Upkeeps(l.Model, l.data())
	for _, e := range l.Model.Entities {
		u, path := l.Upkeeps[e], needed[e].Path
		switch {
		case u.Path == Plain && (path != Plain || len(bookkeeping(e, path)) > 0 && l.Source(e).Regular(Expiry) == nil):
			differences = append(differences,
				fmt.Sprintf("a write to %s must now read its row first, and table %s has no columns for that", e.Name, l.Source(e).Name))
		case path != Plain:
			u.Path = path
		case u.Path != Plain:
			u.Path = Versioned // its rows have versions, which a plain write would ignore
		}
	}
	return differences
}

// repinned reports whether a query has pins that its deployed namesake lacks.
func (l *Layout) repinned(q *model.Query) bool {
	old := l.Model.Query(q.Name)
	return q.Pins != (model.Pins{}) && (old == nil || old.Pins != q.Pins)
}

// sameLayout reports whether two plans agree on all that pins can decide.
func sameLayout(a, b *Plan) bool {
	shape := func(p *Plan) (pins model.Pins) {
		for _, c := range p.Reads[0].Table.Partition {
			pins.Period, pins.Hash = max(pins.Period, c.Period), max(pins.Hash, c.Buckets)
		}
		if len(p.Reads)+len(p.Fetches) > 1 {
			pins.Layout = model.PinLookup
		}
		return pins
	}
	return shape(a) == shape(b)
}

const isNew, nowHas = " is new", " now has "

// compareModels lists the changes that stored rows would have to follow.
func compareModels(old, edited *model.Model) []string {
	var differences []string
	before, after := declarations(old), declarations(edited)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == nil && strings.HasPrefix(name, "entity") {
			differences = append(differences, name+isNew)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] == nil {
			differences = append(differences, name+" is gone")
			continue
		}
		for _, fact := range lists.Without(before[name], after[name]) {
			differences = append(differences, name+" no longer has "+fact)
		}
		for _, fact := range lists.Without(after[name], before[name]) {
			differences = append(differences, name+nowHas+fact)
		}
	}
	return differences
}

// declarations returns, for each entity and user type, the facts about it that
// its tables are built on.
func declarations(m *model.Model) map[string][]string {
	all := map[string][]string{}
	for name, t := range m.Catalog.Keyspaces[m.Keyspace].Types {
		all["type "+name] = []string{"the definition " + strings.Join(strings.Fields(schema.TypeCQL(t)), " ")}
	}
	for _, e := range m.Entities {
		facts := []string{"PRIMARY KEY " + columnList(e.Key)}
		for _, c := range e.Columns {
			facts = append(facts, columnFact(c))
			if c.NotNull && !c.IsKey() {
				facts = append(facts, "NOT NULL on "+syntax.QuoteName(c.Name))
			}
		}
		for _, u := range e.Uniques {
			facts = append(facts, uniqueFact(u))
		}
		all[entityName(e)] = append(facts, lists.Map(e.Options, optionCQL)...)
	}
	return all
}

func entityName(e *model.Entity) string { return "entity " + e.Name }

func columnFact(c *model.Column) string {
	return fmt.Sprintf("column %s %s", syntax.QuoteName(c.Name), c.Type)
}

func uniqueFact(u *model.Unique) string { return "UNIQUE " + columnList(u.Columns) }

func columnList(columns []*model.Column) string {
	return "(" + strings.Join(lists.Map(columnNames(columns), syntax.QuoteName), ", ") + ")"
}
