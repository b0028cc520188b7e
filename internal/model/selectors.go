package model

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// storageFunctions tell of one physical table, which an entity is not.
var storageFunctions = []string{"token", "writetime", "maxwritetime"}

// IsAggregate reports whether a call folds rows.
func IsAggregate(call *syntax.Call) bool {
	return slices.Contains([]string{"count", "count_rows", "min", "max", "sum", "avg"}, call.Func.Name)
}

// looseField is a selector's use of a field outside any aggregate.
type looseField struct {
	diag.Span
	Field
}

// selectors fills in Flat and Outputs.
func (c *selectCompiler) selectors() {
	flat := &syntax.Select{Span: c.sel.Span, JSON: c.sel.JSON}
	c.out.Flat = flat
	for _, s := range c.sel.Selectors {
		if star, ok := s.X.(*syntax.Star); ok {
			flat.Selectors = append(flat.Selectors, c.expand(star)...)
			continue
		}
		if !c.isColumn(s.X) {
			flat.Selectors = append(flat.Selectors, syntax.Selector{X: c.flatten(s.X, false), Alias: s.Alias})
		} else if n, ok := c.resolve(s.X); ok {
			flat.Selectors = append(flat.Selectors, c.columnSelector(n, s.X, s.Alias))
		}
	}
	c.out.Outputs = slices.Clone(c.out.Fields)
}

func (c *selectCompiler) expand(star *syntax.Star) []syntax.Selector {
	tables := c.tables
	if star.Table.Name != "" {
		t := c.resolveTable(star.Table)
		if t == nil {
			return nil
		}
		tables = []*joined{t}
	}
	var selectors []syntax.Selector
	for _, t := range tables {
		for _, column := range t.entity.Columns {
			selectors = append(selectors, c.columnSelector(named{t, column}, star, syntax.Ident{}))
		}
	}
	return selectors
}

func (c *selectCompiler) columnSelector(n named, at diag.Node, alias syntax.Ident) syntax.Selector {
	x := c.viewColumn(n.field(), at, false)
	if alias.Name == "" && x.Name != n.column.Name {
		alias = syntax.Ident{Span: at.Pos(), Name: n.column.Name}
	}
	return syntax.Selector{X: x, Alias: alias}
}

func isComputed(s syntax.Selector) bool {
	_, plain := s.X.(*syntax.Column)
	return !plain
}

func (c *selectCompiler) viewColumn(f Field, at diag.Node, folded bool) *syntax.Column {
	if !folded {
		c.loose = append(c.loose, looseField{at.Pos(), f})
	}
	return &syntax.Column{Span: at.Pos(), Name: c.use(f)}
}

// use adds a field to the view, and returns its name there.
func (c *selectCompiler) use(f Field) string {
	if name, ok := c.viewNames[f]; ok {
		return name
	}
	name := f.Column.Name
	for slices.ContainsFunc(c.out.Fields, func(other Field) bool { return c.viewNames[other] == name }) {
		name = f.Column.Entity.Name + "_" + name
	}
	c.viewNames[f] = name
	c.out.Fields = append(c.out.Fields, f)
	return name
}

// flatten copies a selector, naming the view's columns in place of the
// entities'. It is folded when inside an aggregate.
func (c *selectCompiler) flatten(x syntax.Expr, folded bool) syntax.Expr {
	if c.isColumn(x) {
		if n, ok := c.resolve(x); ok {
			return c.viewColumn(n.field(), x, folded)
		}
		return x
	}
	one := func(x syntax.Expr) syntax.Expr { return c.flatten(x, folded) }
	all := func(list []syntax.Expr) []syntax.Expr {
		list = slices.Clone(list)
		for i := range list {
			list[i] = one(list[i])
		}
		return list
	}
	switch x := x.(type) {
	case *syntax.Call:
		if slices.Contains(storageFunctions, x.Func.Name) {
			c.refuse(x, "%s() does not apply to an entity, which may be stored in several tables", x.Func.Name).
				advise("Read one of the designed tables directly, or keep the value in a column.")
		}
		if x.Func.Name == "ttl" && len(x.Args) == 1 {
			c.timeToLive(x.Args[0])
		}
		if IsAggregate(x) {
			c.out.Aggregates, folded = true, true
		}
		return &syntax.Call{Span: x.Span, Func: x.Func, Args: all(x.Args)}
	case *syntax.Field:
		return &syntax.Field{Span: x.Span, X: one(x.X), Name: x.Name}
	case *syntax.Element:
		return &syntax.Element{Span: x.Span, X: one(x.X), Key: x.Key}
	case *syntax.Slice:
		return &syntax.Slice{Span: x.Span, X: one(x.X), From: x.From, To: x.To}
	case *syntax.Cast:
		return &syntax.Cast{Span: x.Span, X: one(x.X), Type: x.Type}
	case *syntax.TypeHint:
		return &syntax.TypeHint{Span: x.Span, Type: x.Type, X: one(x.X)}
	case *syntax.Negation:
		return &syntax.Negation{Span: x.Span, X: one(x.X)}
	case *syntax.Arithmetic:
		return &syntax.Arithmetic{Span: x.Span, Op: x.Op, X: one(x.X), Y: one(x.Y)}
	case *syntax.ListLiteral:
		return &syntax.ListLiteral{Span: x.Span, Elems: all(x.Elems)}
	case *syntax.SetLiteral:
		return &syntax.SetLiteral{Span: x.Span, Elems: all(x.Elems)}
	case *syntax.TupleLiteral:
		return &syntax.TupleLiteral{Span: x.Span, Elems: all(x.Elems)}
	case *syntax.MapLiteral:
		return &syntax.MapLiteral{Span: x.Span, Keys: all(x.Keys), Values: all(x.Values)}
	case *syntax.UserLiteral:
		return &syntax.UserLiteral{Span: x.Span, Fields: x.Fields, Values: all(x.Values)}
	}
	return x
}

// timeToLive notes the argument of ttl().
func (c *selectCompiler) timeToLive(x syntax.Expr) {
	if !c.isColumn(x) {
		c.refuse(x, "on an entity, ttl() takes a whole column").advise("A row has one expiry, which all its values share.")
		return
	}
	before := len(c.errs)
	n, ok := c.resolve(x)
	c.errs = c.errs[:before] // flattening the argument reports it
	switch {
	case !ok:
	case n.column.IsKey():
		c.refuse(x, "Cannot use selection function ttl on PRIMARY KEY part %s", n.column.Name).advise("Name any other column that has a value.")
	case !slices.Contains(c.out.Expiring, n.field()):
		c.out.Expiring = append(c.out.Expiring, n.field())
	}
}

// buildView makes the view, puts Fields in its order, and checks the selectors'
// types against it.
func (c *selectCompiler) buildView() {
	columns := make([]schema.Column, len(c.out.Fields))
	for i, f := range c.out.Fields {
		columns[i] = schema.Column{Name: c.viewNames[f], Type: f.Column.Type, Kind: schema.Regular}
	}
	view := schema.NewTable(c.model.Keyspace, c.out.Root.Name, columns)
	for f, name := range c.viewNames {
		c.out.Fields[view.Column(name).Position] = f
	}
	c.out.View = view
	_, err := c.scope.Selection(view, c.out.Flat)
	if c.accept(err, c.sel) && c.out.Ranking != nil {
		c.checkRanking()
	}
}

func (c *selectCompiler) checkRanking() {
	rank, err := c.scope.Selection(c.out.View, c.out.Ranking.Flat)
	if !c.accept(err, c.sel) {
		return
	}
	for i, term := range rank.Columns {
		if term.Type.ContainsDuration() {
			c.refuse(c.sel.OrderBy[i], "groups cannot be sorted by a duration, which has no order").advise("Store a number of seconds instead.")
		}
	}
}
