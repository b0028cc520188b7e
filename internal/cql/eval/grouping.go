package eval

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Grouping is a function in GROUP BY. It must keep the order of its clustering
// column, so that the rows of a group lie together.
type Grouping struct {
	Column *schema.Column

	node   node
	checks []node
}

// Grouping compiles x, which is a call or an operation.
func (s *Scope) Grouping(t *schema.Table, x syntax.Expr) (*Grouping, error) {
	c := s.selectorCompiler(t)
	compiled, err := c.outermost(x)
	if err != nil {
		return nil, err
	}
	if err := c.checkGrouping(compiled.node); err != nil {
		return nil, diag.Locate(err, x)
	}
	return &Grouping{Column: c.reads[0], node: compiled.node, checks: c.checks}, nil
}

func (c *selectorCompiler) checkGrouping(n node) error {
	switch {
	case len(c.aggregates) > 0:
		return diag.Invalidf("Aggregate functions are not supported within the GROUP BY clause, got: %s", c.aggregates[0].fn.FullName())
	case len(c.reads) == 0:
		return diag.Invalidf("GROUP BY functions must have one clustering column name as parameter")
	case len(c.reads) > 1:
		var names []string
		for _, col := range c.reads {
			names = append(names, syntax.QuoteName(col.Name))
		}
		return diag.Invalidf("GROUP BY functions accept only one clustering column as parameter, got: %s", strings.Join(names, ","))
	case c.reads[0].Kind != schema.Clustering:
		return diag.Invalidf("Group by functions are only supported on clustering columns, got %s", c.reads[0].Name)
	}
	return checkMonotonic(n)
}

// checkMonotonic follows first arguments down to the column. All the other
// arguments must be the same for every row.
func checkMonotonic(n node) error {
	switch n := n.(type) {
	case column:
		return nil
	case *call:
		if !n.fn.Monotonic || slices.ContainsFunc(n.args[1:], varies) {
			return diag.Invalidf("Only monotonic functions are supported in the GROUP BY clause. Got: %s", n.fn).
				Hintf("Group by floor, to_date, to_timestamp or to_unix_timestamp of the column")
		}
		return checkMonotonic(n.args[0])
	}
	return diag.Invalidf("Only column names and monotonic scalar functions are supported in the GROUP BY clause")
}

func varies(n node) bool {
	switch n := n.(type) {
	case constant, *marker:
		return false
	case *call:
		return n.fn.Volatile || slices.ContainsFunc(n.args, varies)
	}
	return true
}

// Check is as Selection.Check.
func (g *Grouping) Check(env *Env) error { return runChecks(g.checks, env) }

// Eval returns the row's group, in bytes that may be the row's own.
func (g *Grouping) Eval(env *Env, row *Row) ([]byte, error) {
	var f frame
	f.begin(env, row)
	return g.node.eval(&f)
}
