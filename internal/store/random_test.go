package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// This file makes random models, and random layouts for them.

type entity struct {
	name       string
	columns    []*column // the key first
	keys       int
	uniques    [][]*column
	references []*reference
	ttl        int
	figures    string
}

type column struct {
	*domain
	name               string
	index              int
	notNull, immutable bool
	preset             int // the rank of its DEFAULT
}

type reference struct {
	columns []*column
	parent  *entity
}

func (e *entity) add(d *domain) *column {
	// Names that need quotes, and that Partita would like for its own columns.
	names := []string{"a", "bucket", `"Select ""x"""`, "partita_version", "a_day", "f", "g", "h", "i", "j", "k", "l", "m"}
	c := &column{domain: d, name: names[len(e.columns)], index: len(e.columns)}
	e.columns = append(e.columns, c)
	return c
}

func (e *entity) refer(parent *entity) {
	ref := &reference{parent: parent}
	for _, key := range parent.columns[:parent.keys] {
		ref.columns = append(ref.columns, e.add(key.domain))
	}
	e.references = append(e.references, ref)
}

func randomEntity(r *rand.Rand, earlier []*entity, ttl int) *entity {
	e := &entity{name: fmt.Sprint("e", len(earlier))}
	if len(earlier) > 0 && r.IntN(3) == 0 {
		e.refer(oneOf(r, earlier))
	}
	for len(e.columns) == 0 || len(e.columns) < 3 && r.IntN(3) == 0 {
		e.add(oneOf(r, scalars))
	}
	e.keys = len(e.columns)
	if len(earlier) > 0 && r.IntN(4) > 0 {
		e.refer(earlier[len(earlier)-1])
	}
	if r.IntN(5) == 0 {
		e.refer(oneOf(r, append(earlier[:len(earlier):len(earlier)], e)))
	}
	ruled := r.IntN(2) == 0
	for range r.IntN(4) {
		c := e.add(oneOf(r, oneOf(r, [][]*domain{scalars, scalars, times, collections})))
		if ruled && c.elements == nil {
			c.notNull, c.immutable = r.IntN(8) == 0, r.IntN(8) == 0
			if c.domain == ints && r.IntN(2) == 0 {
				c.preset = c.pick(r)
			}
		}
	}
	for ruled && len(e.uniques) < 2 && r.IntN(2) == 0 {
		e.uniques = append(e.uniques, someOf(r, only(e.columns, func(c *column) bool { return c.elements == nil }), 1+r.IntN(2)))
	}
	if r.IntN(5) == 0 {
		e.ttl = 3 * ttl
	}
	e.figures = oneOf(r, []string{"rows = 20", "rows = 100000", "rows = 3000000", "rows = 1000000 AND rows_per_day = 2000"})
	return e
}

func names(columns []*column) string {
	return strings.Join(each(columns, func(c *column) string { return c.name }), ", ")
}

func (e *entity) String() string {
	lines := each(e.columns, func(c *column) string {
		line := c.name + " " + c.domain.name
		if c.notNull {
			line += " NOT NULL"
		}
		if c.immutable {
			line += " IMMUTABLE"
		}
		if c.preset != null {
			line += " DEFAULT " + string(c.typ.AppendLiteral(nil, c.spellings[c.preset][0]))
		}
		return line
	})
	lines = append(lines, "PRIMARY KEY ("+names(e.columns[:e.keys])+")")
	for _, u := range e.uniques {
		lines = append(lines, "UNIQUE ("+names(u)+")")
	}
	for _, ref := range e.references {
		lines = append(lines, "FOREIGN KEY ("+names(ref.columns)+") REFERENCES "+ref.parent.name)
	}
	return fmt.Sprintf("CREATE ENTITY %s (%s) WITH %s AND default_time_to_live = %d;\n", e.name, strings.Join(lines, ", "), e.figures, e.ttl)
}

// query is a SELECT. Its first table is the root, and each other is a parent of
// an earlier one.
type query struct {
	tables  []joinedTable
	outputs []field
	where   []comparison
	order   []ordering
	counts  bool // it groups by outputs, and adds count(*)
	limit   int
	pin     string
}

type joinedTable struct {
	*entity
	child int
	via   *reference
}

type field struct {
	table int
	*column
}

func (f field) String() string { return fmt.Sprintf("t%d.%s", f.table, f.name) }

type comparison struct {
	field
	op syntax.Operator
}

func (c comparison) operand() *domain {
	switch c.op {
	case syntax.Contains:
		return c.elements
	case syntax.ContainsKey:
		return c.keys
	default:
		return c.domain
	}
}

type ordering struct {
	field
	descending bool
}

func randomQuery(r *rand.Rand, entities []*entity) *query {
	q := &query{tables: []joinedTable{{entity: oneOf(r, entities)}}}
	var fields []field
	for i := 0; i < len(q.tables); i++ {
		for _, ref := range q.tables[i].references {
			if len(q.tables) < 4 && r.IntN(3) > 0 {
				q.tables = append(q.tables, joinedTable{ref.parent, i, ref})
			}
		}
		fields = append(fields, each(q.tables[i].columns, func(c *column) field { return field{i, c} })...)
	}
	sortable := only(fields, func(f field) bool { return f.elements == nil })
	for _, f := range someOf(r, fields, r.IntN(3)) {
		ops := []syntax.Operator{syntax.Eq, syntax.Eq, syntax.In}
		if f.keys != nil {
			ops = []syntax.Operator{syntax.Contains, syntax.ContainsKey}
		} else if f.elements != nil {
			ops = []syntax.Operator{syntax.Contains}
		}
		q.where = append(q.where, comparison{f, oneOf(r, ops)})
	}
	sorted := someOf(r, sortable, 3)
	if timed := only(sortable, func(f field) bool { return slices.Contains(times, f.domain) }); len(timed) > 0 && r.IntN(2) == 0 {
		f := oneOf(r, timed)
		sorted = append([]field{f}, only(sorted, func(other field) bool { return other != f })...)
	}
	for _, ops := range [][]syntax.Operator{{syntax.Greater, syntax.GreaterEq}, {syntax.Less, syntax.LessEq}} {
		if r.IntN(3) == 0 {
			q.where = append(q.where, comparison{oneOf(r, []field{sorted[0], sorted[0], oneOf(r, sorted)}), oneOf(r, ops)})
		}
	}
	q.outputs = sorted[:r.IntN(len(sorted)+1)]
	q.order = each(q.outputs, func(f field) ordering { return ordering{f, r.IntN(2) == 0} })
	if q.counts = r.IntN(5) == 0; q.counts {
		q.order = q.order[:r.IntN(len(q.order)+1)]
	} else {
		q.outputs = append(slices.Clone(q.outputs), someOf(r, fields, 1+r.IntN(4))...)
	}
	q.limit = oneOf(r, []int{0, 0, 1, 4})
	q.pin = oneOf(r, []string{"", "", "layout = 'copy'", "layout = 'lookup'", "bucket = 3", "bucket = 'hour'", "bucket = 'week'", "bucket = 'year'"})
	return q
}

// text returns the query as CQL, with the given right side for each comparison.
func (q *query) text(operand func(i int) string) string {
	outputs := each(q.outputs, field.String)
	selectors := outputs
	if q.counts {
		selectors = append(selectors, "count(*)")
	}
	text := "SELECT " + strings.Join(selectors, ", ") + " FROM " + q.tables[0].name + " t0"
	for i, t := range q.tables[1:] {
		var on []string
		for j, c := range t.via.columns {
			on = append(on, fmt.Sprint(field{t.child, c}, " = ", field{i + 1, t.columns[j]}))
		}
		text += fmt.Sprintf(" JOIN %s t%d ON %s", t.name, i+1, strings.Join(on, " AND "))
	}
	var where []string
	for i, c := range q.where {
		where = append(where, fmt.Sprint(c.field, " ", c.op, " ", operand(i)))
	}
	text += clause(" WHERE ", " AND ", where)
	if q.counts {
		text += clause(" GROUP BY ", ", ", outputs)
	}
	text += clause(" ORDER BY ", ", ", each(q.order, func(o ordering) string { return o.String() + " " + layout.Direction(o.descending) }))
	if q.limit > 0 {
		text += fmt.Sprint(" LIMIT ", q.limit)
	}
	return text
}

func marker(int) string { return "?" }

func clause(keyword, separator string, terms []string) string {
	if len(terms) == 0 {
		return ""
	}
	return keyword + strings.Join(terms, separator)
}

// world is a random model.
type world struct {
	entities        []*entity
	declared, adHoc []*query
	model           *model.Model
}

// randomWorld returns a model for a keyspace, whose TTLs are multiples of ttl.
func randomWorld(r *rand.Rand, keyspace string, ttl int) *world {
	w, text := &world{}, ""
	for range 1 + r.IntN(3) {
		e := randomEntity(r, w.entities, ttl)
		w.entities, text = append(w.entities, e), text+e.String()
	}
	compiles := func(more string) bool {
		m, faults := model.Compile(keyspace+".cql", text+more)
		if len(faults) == 0 {
			w.model, text = m, text+more
		}
		return len(faults) == 0
	}
	if !compiles("") {
		panic("a random model does not compile:\n" + text)
	}
	for i := range 6 {
		q := randomQuery(r, w.entities)
		declaration := func(pin []string) string {
			return fmt.Sprintf("CREATE QUERY q%d%s AS %s;\n", i, clause(" WITH ", "", pin), q.text(marker))
		}
		// A pin may not suit the query, and a cyclic join may not be designable.
		if i < 5 && (q.pin != "" && compiles(declaration([]string{q.pin})) || compiles(declaration(nil))) {
			w.declared = append(w.declared, q)
		} else {
			w.adHoc = append(w.adHoc, q)
		}
	}
	return w
}

// randomLayout gives each query any tables that answer it, however foolish, and
// so reaches plans that the designer seldom chooses.
func randomLayout(r *rand.Rand, m *model.Model) *layout.Layout {
	d := layout.Design{Model: m, Reads: map[*model.Query][]layout.Access{}, LinkBuckets: map[*model.Reference]int{}}
	for _, e := range m.Entities {
		key := someOf(r, layout.Values(model.Fields(e.Key)...), len(e.Key))
		n := r.IntN(len(key) + 1)
		source := &layout.Table{Name: e.Name, Role: layout.Source, Entity: e, Partition: key[:n:n], Clustering: key[n:]}
		for _, ref := range e.References {
			if d.LinkBuckets[ref] = r.IntN(3); ref.Parent != e && r.IntN(3) == 0 {
				f := model.FieldOf(model.Path{}.Then(ref), oneOf(r, ref.Parent.Columns))
				source.Columns = append(source.Columns, layout.Values(f)...)
			}
		}
		d.Tables = append(d.Tables, addBuckets(r, source))
	}
	for _, q := range m.Queries {
		for q.Select != nil && d.Reads[q] == nil {
			if reads := randomReads(r, q.Select, d.Tables); layout.Answer(q.Select, reads...) != nil {
				d.Reads[q] = reads
			}
		}
		for _, read := range d.Reads[q] {
			if !slices.Contains(d.Tables, read.Table) {
				d.Tables = append(d.Tables, read.Table)
			}
		}
	}
	return must(layout.New(d))
}

func randomReads(r *rand.Rand, q *model.Select, existing []*layout.Table) (reads []layout.Access) {
	if r.IntN(3) == 0 {
		return []layout.Access{{Table: oneOf(r, existing)}}
	}
	var at model.Path
	if len(q.Joins) > 0 && r.IntN(3) == 0 {
		at = oneOf(r, q.Joins)
	}
	for joined := []model.Field(nil); ; at, _ = at.Last() {
		reads = append(reads, layout.Access{Table: randomTable(r, q, at, joined), At: at})
		if at.IsRoot() {
			return reads
		}
		_, via := at.Last()
		joined = model.Fields(via.Columns)
	}
}

// randomTable returns a table of the entity at a path, which is keyed by the
// given fields and more or less suits the query.
func randomTable(r *rand.Rand, q *model.Select, at model.Path, fixed []model.Field) *layout.Table {
	t := &layout.Table{Name: "copy", Role: layout.Copy, Entity: layout.EntityAt(q.Root, at)}
	read := layout.Read{At: at}
	local := func(p model.Path) (model.Path, bool) {
		p, ok := read.Within(p)
		return p, ok && !slices.ContainsFunc(p.References(), func(ref *model.Reference) bool { return ref.Cyclic })
	}
	key := layout.Values(fixed...)
	add := func(to *[]layout.Column, kind layout.Kind, f model.Field, descending bool) {
		var ok bool
		f.Path, ok = local(f.Path)
		if ok && !slices.ContainsFunc(*to, func(c layout.Column) bool { return c.Kind == kind && c.Field == f }) {
			*to = append(*to, layout.Column{Kind: kind, Field: f, Descending: descending})
		}
	}
	kinds := map[syntax.Operator]layout.Kind{
		syntax.Eq: layout.Value, syntax.In: layout.Value, syntax.Contains: layout.Element, syntax.ContainsKey: layout.MapKey,
	}
	for _, p := range q.Where {
		if kinds[p.Op] != "" && r.IntN(6) > 0 {
			add(&key, kinds[p.Op], p.Field, false)
		}
	}
	n, reversed := r.IntN(len(key)+1), r.IntN(2) == 0
	if r.IntN(6) > 0 {
		for _, o := range q.OrderBy {
			add(&key, layout.Value, o.Field, o.Descending != reversed)
		}
		for _, f := range q.GroupBy {
			add(&key, layout.Value, f, r.IntN(2) == 0)
		}
	}
	if f, ok := q.Range(); ok {
		add(&key, layout.Value, f, r.IntN(2) == 0)
	}
	for _, c := range t.Entity.Key {
		add(&key, layout.Value, model.Field{Path: at, Column: c}, r.IntN(2) == 0)
	}
	t.Partition, t.Clustering = key[:n:n], key[n:]
	for _, f := range someOf(r, q.Fields, r.IntN(2*len(q.Fields)+1)) {
		add(&t.Columns, layout.Value, f, false)
	}
	for _, p := range q.Joins {
		if p, ok := local(p); ok && !p.IsRoot() && r.IntN(2) == 0 {
			t.Joins = append(t.Joins, p)
		}
	}
	return addBuckets(r, t)
}

func addBuckets(r *rand.Rand, t *layout.Table) *layout.Table {
	timed := only(t.Clustering, func(c layout.Column) bool { return c.Kind == layout.Value && c.Field.Column.IsTime() })
	if len(timed) > 0 && r.IntN(3) > 0 {
		t.Partition = append(t.Partition, layout.Column{Kind: layout.TimeBucket, Field: timed[0].Field, Period: oneOf(r, model.Periods)})
	}
	if r.IntN(4) == 0 {
		t.Partition = append(t.Partition, layout.Column{Kind: layout.HashBucket, Buckets: 2 + r.IntN(2)})
	}
	return t
}
