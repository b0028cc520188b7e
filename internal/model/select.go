package model

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Select compiles a SELECT on the model's entities that the model need not
// declare. A mistake is a *diag.Error.
func (m *Model) Select(parsed *syntax.Parsed) (*Select, error) {
	var p problems
	return m.compileSelect(&p, parsed, false), p.first()
}

var allowFiltering = regexp.MustCompile(`(?i)\s*\ballow\s+filtering$`)

// WithoutFiltering takes any ALLOW FILTERING off the end of a statement.
func WithoutFiltering(text string) string { return allowFiltering.ReplaceAllString(text, "") }

// Declaration returns the CREATE QUERY statement that declares s.
func (s *Select) Declaration(name string) string {
	return "CREATE QUERY " + syntax.QuoteName(name) + " AS " + WithoutFiltering(s.Parsed.Text()) + ";"
}

// selectCompiler holds what is known of one SELECT so far.
type selectCompiler struct {
	*from
	model *Model
	scope *eval.Scope
	sel   *syntax.Select
	out   *Select

	viewNames map[Field]string
	loose     []looseField
}

// compileSelect returns nil if the statement is wrong.
func (m *Model) compileSelect(p *problems, parsed *syntax.Parsed, declared bool) *Select {
	sel := parsed.Statement.(*syntax.Select)
	before := len(p.errs)
	f := m.compileFrom(p, sel)
	if f == nil {
		return nil
	}
	c := &selectCompiler{
		from: f, model: m, sel: sel, viewNames: map[Field]string{},
		scope: eval.NewScope(m.Catalog, m.Keyspace, len(parsed.Markers)).AsSQL(),
		out:   &Select{Parsed: parsed, Root: f.root(), Joins: f.paths(), AllowFiltering: sel.AllowFiltering},
	}
	c.selectors()
	selectorsResolved := len(p.errs) == before
	for _, r := range sel.Where {
		if call, ok := r.Left.(*syntax.Call); ok {
			c.tokenBound(r, call, declared)
		} else {
			c.predicate(r)
		}
	}
	c.groupBy()
	c.orderBy()
	c.limit()
	if len(p.errs) == before {
		c.checkLoose()
	}
	if selectorsResolved && (c.out.Ranking == nil || len(p.errs) == before) {
		c.buildView()
	}
	if len(p.errs) > before {
		return nil
	}
	return c.out
}

// field resolves a column in the given clause.
func (c *selectCompiler) field(x syntax.Expr, clause string) (Field, bool) {
	if !c.isColumn(x) {
		c.refuse(x, "on an entity, %s takes whole columns, one at a time", clause).
			advise("Name a column here. If you need part of one, store that part in a column of its own.")
		return Field{}, false
	}
	n, ok := c.resolve(x)
	if !ok {
		return Field{}, false
	}
	c.use(n.field())
	return n.field(), true
}

// tokenBound takes one end of the range of tokens by which a tool splits a scan.
func (c *selectCompiler) tokenBound(r syntax.Relation, call *syntax.Call, declared bool) {
	key := c.out.Root.Key
	isKey := slices.EqualFunc(call.Args, key, func(x syntax.Expr, k *Column) bool {
		name, ok := x.(*syntax.Column)
		return ok && name.Name == k.Name
	})
	_, computed := r.Right.(*syntax.Call)
	switch {
	case declared:
		c.refuse(call, "a declared query cannot use token(), which only splits a scan").
			advise("Leave the query out of the model. A driver can send it all the same.")
	case !isKey:
		c.refuse(call, "The token() function must be applied to all partition key components, in order").advise("Write token(%s).", nameList(key))
	case !r.Op.IsRange() || computed:
		c.refuse(r, "on an entity, token() takes a range of numbers, since a row's token need not follow from its key").
			advise("Use <, <=, > or >= with a bigint. To go on from the last row, use the driver's paging.")
	default:
		_, err := c.scope.Term(r.Right, c.out.Root.TokenSpec())
		c.accept(err, r)
		c.out.Tokens = append(c.out.Tokens, r)
	}
}

// TokenSpec describes a marker that token() is compared with.
func (e *Entity) TokenSpec() schema.ColumnSpec {
	return schema.ColumnSpec{Keyspace: e.Table.Keyspace, Table: e.Name, Name: "partition key token", Type: types.Bigint}
}

func (c *selectCompiler) predicate(r syntax.Relation) {
	f, ok := c.field(r.Left, "WHERE")
	if !ok {
		return
	}
	spec := c.model.spec(f.Column)
	switch {
	case r.Op == syntax.Contains || r.Op == syntax.ContainsKey:
		spec.Type = c.elementType(f.Column, r)
		ok = spec.Type != nil
	case r.Op == syntax.Eq || r.Op == syntax.In || r.Op.IsRange():
		ok = c.keyable(f.Column, r.Left, "be compared with "+r.Op.String())
	default:
		c.refuse(r, "no table can find rows by %s", r.Op).advise("A query on entities takes =, IN, CONTAINS, <, <=, > and >=.")
		return
	}
	if !ok {
		return
	}
	var err error
	if r.Op == syntax.In {
		_, err = c.scope.TermList(r, spec)
	} else {
		_, err = c.scope.Term(r.Right, spec)
	}
	c.acceptValue(err, r, spec)
	c.out.Where = append(c.out.Where, Predicate{r, f})
}

// elementType returns the type that CONTAINS looks for, or nil if it cannot.
func (c *selectCompiler) elementType(column *Column, r syntax.Relation) *types.Type {
	t := column.Type
	switch {
	case !t.IsCollection():
		c.refuse(r, "%s is %s, and %s needs a collection", column.Name, t, r.Op).advise("Compare it with = instead.")
	case r.Op == syntax.ContainsKey && t.Kind != types.KindMap:
		c.refuse(r, "%s is %s, and CONTAINS KEY needs a map", column.Name, t).advise("Use CONTAINS.")
	case ElementType(t, r.Op).ContainsDuration():
		c.refuse(r, "%s cannot be searched, because durations cannot be in a key", column.Name).
			advise("Store them as numbers of seconds instead.")
	default:
		return ElementType(t, r.Op)
	}
	return nil
}

// ElementType returns the type that CONTAINS or CONTAINS KEY looks for in a
// collection.
func ElementType(collection *types.Type, op syntax.Operator) *types.Type {
	if op == syntax.ContainsKey {
		return collection.Elems[0]
	}
	return collection.Elems[len(collection.Elems)-1]
}

func (c *selectCompiler) groupBy() {
	add := func(f Field, at diag.Node) {
		if c.keyable(f.Column, at, "be grouped by") && !slices.Contains(c.out.GroupBy, f) {
			c.out.GroupBy = append(c.out.GroupBy, f)
		}
	}
	for _, x := range c.sel.GroupBy {
		if f, ok := c.field(c.unalias(x), "GROUP BY"); ok {
			add(f, x)
		}
	}
	if c.sel.Distinct {
		if c.out.Aggregates || len(c.sel.GroupBy) > 0 || slices.ContainsFunc(c.out.Flat.Selectors, isComputed) {
			c.refuse(c.sel.Selectors[0].X, "SELECT DISTINCT takes only plain columns, and no GROUP BY").advise("Use GROUP BY alone.")
			return
		}
		for _, l := range c.loose {
			add(l.Field, l)
		}
	}
	c.out.Aggregates = c.out.Aggregates || len(c.out.GroupBy) > 0
}

// ranks reports whether ORDER BY sorts groups by something computed from them.
func (c *selectCompiler) ranks() bool {
	return c.out.Aggregates && !c.sel.Distinct &&
		!slices.ContainsFunc(c.sel.OrderBy, func(o syntax.Ordering) bool { return o.Nearest != nil }) &&
		slices.ContainsFunc(c.sel.OrderBy, func(o syntax.Ordering) bool { return !c.isColumn(c.unalias(o.X)) })
}

// ranking compiles all of ORDER BY as selectors, because no key can give it.
func (c *selectCompiler) ranking() {
	r := &Ranking{Flat: &syntax.Select{Span: c.sel.Span}}
	for _, o := range c.sel.OrderBy {
		r.Flat.Selectors = append(r.Flat.Selectors, syntax.Selector{X: c.flatten(c.unalias(o.X), false)})
		r.Descending = append(r.Descending, o.Descending)
	}
	if len(c.out.GroupBy) > 0 { // or else there is only one row
		c.out.Ranking = r
		c.out.Outputs = slices.Clone(c.out.Fields)
	}
}

func (c *selectCompiler) orderBy() {
	if c.ranks() {
		c.ranking()
		return
	}
	for _, o := range c.sel.OrderBy {
		if o.Nearest != nil {
			c.refuse(o, "an entity cannot be searched with ANN OF").advise("Keep the vectors in a plain table with an index.")
			continue
		}
		f, ok := c.field(c.unalias(o.X), "ORDER BY")
		if !ok || !c.keyable(f.Column, o, "be sorted by") {
			continue
		}
		if c.out.Fixes(f) || slices.ContainsFunc(c.out.OrderBy, func(o Order) bool { return o.Field == f }) {
			continue
		}
		if c.out.Aggregates && !slices.Contains(c.out.GroupBy, f) {
			if len(c.out.GroupBy) == 0 {
				continue // there is only one row
			}
			if !c.constantInGroup(f) {
				c.refuse(o, "groups cannot be sorted by %s, which varies within one", f.Column.Name).advise("Add it to GROUP BY.")
				continue
			}
			c.out.GroupBy = append(c.out.GroupBy, f)
		}
		c.out.OrderBy = append(c.out.OrderBy, Order{f, o.Descending})
	}
}

// unalias returns the selector that x names by its alias, or else x.
func (c *selectCompiler) unalias(x syntax.Expr) syntax.Expr {
	if name, ok := x.(*syntax.Column); ok {
		for _, s := range c.sel.Selectors {
			if s.Alias.Name == name.Name {
				return s.X
			}
		}
	}
	return x
}

func (c *selectCompiler) limit() {
	if x := c.sel.PerPartitionLimit; x != nil {
		c.refuse(x, "an entity has no partitions of its own, and so no PER PARTITION LIMIT").advise("Use LIMIT.")
	}
	x := c.sel.Limit
	if x == nil {
		return
	}
	c.out.Limit = x
	_, err := c.scope.Term(x, schema.ColumnSpec{Keyspace: c.model.Keyspace, Table: c.out.Root.Name, Name: "[limit]", Type: types.Int})
	if n, fixed := c.out.FixedLimit(); c.accept(err, x) && fixed && n <= 0 {
		c.refuse(x, "LIMIT must be strictly positive").advise("Leave it out to get every row.")
	}
}

// checkLoose refuses a column beside aggregates that has no one value.
func (c *selectCompiler) checkLoose() {
	for _, l := range c.loose {
		if c.out.Aggregates && !c.constantInGroup(l.Field) {
			c.refuse(l, "%s has no single value among the rows that this query folds together", l.Column.Name).
				advise("Add it to GROUP BY, or put it in an aggregate such as max(%s).", syntax.QuoteName(l.Column.Name))
		}
	}
}

func (c *selectCompiler) constantInGroup(f Field) bool {
	return Determines(append(c.out.Fixed(), c.out.GroupBy...), c.out.Root, f)
}

// FixedLimit returns the query's LIMIT if that is a number and not a marker.
func (s *Select) FixedLimit() (int, bool) {
	n, err := strconv.Atoi(word(s.Limit))
	return n, err == nil
}

// Fixes reports whether WHERE compares the field with =.
func (s *Select) Fixes(f Field) bool { return slices.Contains(s.Fixed(), f) }

// Fixed returns the fields that WHERE compares with =.
func (s *Select) Fixed() []Field {
	var fields []Field
	for _, p := range s.Where {
		if p.Op == syntax.Eq && !slices.Contains(fields, p.Field) {
			fields = append(fields, p.Field)
		}
	}
	return fields
}

// SortFields returns the fields by which rows must arrive: those of ORDER BY,
// then the rest of GROUP BY.
func (s *Select) SortFields() []Field {
	var fields []Field
	for _, o := range s.OrderBy {
		fields = append(fields, o.Field)
	}
	for _, f := range s.GroupBy {
		if !slices.Contains(fields, f) && !s.Fixes(f) {
			fields = append(fields, f)
		}
	}
	return fields
}

// Range returns the field whose range the span option describes: the first
// column of time that has a range, or else the first of any type.
func (s *Select) Range() (field Field, ok bool) {
	for _, p := range s.Where {
		if p.Op.IsRange() && (!ok || p.Field.Column.FollowsTime() && !field.Column.FollowsTime()) {
			field, ok = p.Field, true
		}
	}
	return field, ok
}

// Timeline returns the field by which the query's rows could be cut into time
// buckets and still be read in order: a column of time that it sorts first by
// or, if it does not sort, takes a range of.
func (s *Select) Timeline() (Field, bool) {
	f, ok := s.Range()
	if sorted := s.SortFields(); len(sorted) > 0 {
		f, ok = sorted[0], true
	}
	listed := slices.ContainsFunc(s.Where, func(p Predicate) bool { return p.Field == f && !p.Op.IsRange() })
	return f, ok && f.Column.FollowsTime() && !f.Path.Cyclic() && !listed
}
