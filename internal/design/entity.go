package design

import (
	"slices"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// entity is an entity with its part of the design so far. Every cost belongs to
// one entity, so that a step of the search need recompute only those it touches.
type entity struct {
	*model.Entity
	rows       float64
	parents    []*link // beside References
	children   []*link
	queries    []*query // whose root it is
	timelines  []model.Field
	operations []*operation
	writeRate  float64 // of its own operations
	// fields are those of its own or its ancestors' that any option names. One
	// with no column stands for whether the ancestor exists.
	fields      []model.Field
	changes     []change
	candidates  []*shape
	plainSource *shape                    // partitioned by the whole identity
	paths       [2][2][2]layout.WritePath // by whether it has parents, has children, and can move

	// The rest changes during the search.
	source  *shape // nil while no query reads one
	copies  []*shape
	carried []int // for each of fields, the options that need the source to carry it
	path    layout.WritePath
	stale   bool
	cost    float64 // a second
}

// link is a reference between two entities of the search.
type link struct {
	*model.Reference
	child, parent *entity
	presence      int // the index, in the child's fields, of the parent's existence
	buckets       int // of its table of links
}

// isFollowed reports whether the child copies anything through the reference.
func (l *link) isFollowed() bool { return l.child.carried[l.presence] > 0 }

func newEntities(m *model.Model) []*entity {
	entities := make([]*entity, len(m.Entities))
	for i, e := range m.Entities {
		entities[i] = &entity{Entity: e, rows: totalRows(e), operations: operationsOf(m, e), stale: true}
	}
	for _, e := range entities {
		for _, op := range e.operations {
			e.writeRate += op.perSecond
		}
		for _, r := range e.References {
			l := &link{Reference: r, child: e, parent: entities[slices.Index(m.Entities, r.Parent)]}
			l.presence = e.fieldIndex(model.Field{Path: model.Path{}.Then(r)})
			spread := linkSpread(r)
			l.buckets = spread.fit(linkWidth(r), spread.heat(e.writeRate, hotRequests)).hash
			e.parents, l.parent.children = append(e.parents, l), append(l.parent.children, l)
		}
		for i := range 8 {
			e.paths[i>>2][i>>1&1][i&1] = layout.PathOf(m, e.Entity, i&4 != 0, i&2 != 0, i&1 != 0)
		}
	}
	return entities
}

func (e *entity) fieldIndex(f model.Field) int {
	e.fields = lists.AppendNew(e.fields, f)
	return slices.Index(e.fields, f)
}

// prepare readies the entity for the search, once every option is known.
func (e *entity) prepare() {
	e.carried = make([]int, len(e.fields))
	e.listChanges()
	for _, s := range e.candidates {
		s.held = make([]int, len(e.fields))
		key := s.key.Key()
		for _, c := range e.changes {
			s.moves = append(s.moves, slices.ContainsFunc(key, func(k layout.Column) bool { return c.affects(k.Field) }))
		}
	}
}

// home returns the entity's source in the design so far.
func (e *entity) home() *shape {
	if e.source == nil {
		return e.plainSource
	}
	return e.source
}

// add counts a use into the design, and remove takes it out again.
func (u *use) add() {
	s, e := u.shape, u.shape.entity
	if s.isSource() {
		e.source = s
	} else if len(s.uses) == 0 {
		e.copies = append(e.copies, s)
	}
	s.uses = append(s.uses, u)
	u.count(1)
}

func (u *use) remove() {
	s, e := u.shape, u.shape.entity
	s.uses = remove(s.uses, u)
	switch {
	case len(s.uses) > 0:
	case s.isSource():
		e.source = nil
	default:
		e.copies = remove(e.copies, s)
	}
	u.count(-1)
}

func (u *use) count(n int) {
	for _, f := range u.fields {
		u.shape.held[f] += n
	}
	u.shape.stale, u.shape.entity.stale = true, true
}

// remove works in place, since the search does it at every step.
func remove[T comparable](list []T, x T) []T {
	i := slices.Index(list, x)
	return slices.Delete(list, i, i+1)
}

func (c carry) count(n int) {
	e := c.entity
	e.carried[c.field] += n
	e.stale = true
	for _, l := range e.parents {
		l.parent.stale = l.parent.stale || l.presence == c.field
	}
}

// currentCost returns the cost of a second of reading and writing the entity's
// tables, and of keeping them.
func (e *entity) currentCost() float64 {
	if !e.stale {
		return e.cost
	}
	e.stale = false
	moves := slices.ContainsFunc(e.copies, func(s *shape) bool { return s.key.Moves() })
	e.path = e.paths[bit(slices.ContainsFunc(e.parents, (*link).isFollowed))][bit(slices.ContainsFunc(e.children, (*link).isFollowed))][bit(moves)]

	e.home().stale = true // its width follows the path and what it carries
	e.cost = e.home().currentCost()
	for _, s := range e.copies {
		e.cost += s.currentCost()
	}
	for _, q := range e.queries {
		if q.chosen != nil {
			e.cost += q.PerSecond.Value * q.chosen.fetches.cost
		}
	}
	for _, l := range e.parents {
		if l.isFollowed() {
			e.cost += tableCharge
		}
	}
	for i := range e.changes {
		if c := &e.changes[i]; e.feels(c) {
			var t tally
			e.commit(&t, i)
			e.cost += c.operation.perSecond * (c.rows.mean*t.cost + c.finding.cost)
		}
	}
	return e.cost
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// currentCost returns the cost of a second of reading the shape, and of keeping
// it.
func (s *shape) currentCost() float64 {
	if s.stale {
		s.stale = false
		s.width = s.currentWidth()
		s.buckets = s.fit(s.width, s.entity.path)
		s.rewriting = writing(s.width.written()).times(s.rowsPerRow())
		s.readCost = 0
		var busiest float64
		for _, u := range s.uses {
			s.readCost += u.option.query.PerSecond.Value * u.demand.load(s.width, s.buckets).cost
			busiest = max(busiest, u.option.query.floor)
		}
		if !s.isSource() {
			s.readCost += copyMargin * busiest
		}
		if s.buckets.hash > manyBuckets {
			s.readCost *= lastResort
		}
		if s.buckets.hash == mostBuckets && s.overflows() {
			s.readCost *= lastResort
		}
	}
	return s.readCost + tableCharge + byteCharge*s.spread.total*s.width.written()
}

// currentWidth is close to what layout.New will make of the shape. The buckets
// are fitted again to the real thing.
func (s *shape) currentWidth() width {
	w, e, counts := s.bare, s.entity, s.held
	if s.isSource() {
		counts = e.carried
		if e.path != layout.Plain {
			w.bytes, w.cells = w.bytes+bookkeeping.bytes, w.cells+bookkeeping.cells
		}
	}
	for i, n := range counts {
		switch f := e.fields[i]; {
		case n == 0:
		case f.Column != nil:
			w.bytes, w.cells = w.bytes+f.Column.Bytes.Value, w.cells+1
		case s.isSource():
			w = w.with(layout.Column{Kind: layout.Presence})
		}
	}
	return w
}

// bookkeeping is what a source row holds off the plain path: a mark that it is
// live, its version, and the id of its last intent.
var bookkeeping = width{bytes: 1 + 8 + 16, cells: 3}
