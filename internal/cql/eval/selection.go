package eval

import (
	"cmp"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Stamp is when a cell was written, and when it will expire.
type Stamp struct {
	Timestamp int64
	TTL       int32 // seconds left, 0 for none
	Live      bool  // false for a user type's field that has no cell
}

// Row is a stored row, by Column.Position.
type Row struct {
	// Values holds a multi-cell column as its whole serialised value, or nil
	// when it has no cell.
	Values [][]byte
	// Stamps is needed only for Selection.Stamped. A column has one stamp for
	// each cell, element or field of a user type, and none when it is null.
	Stamps [][]Stamp
}

// Selection is the compiled selectors of a SELECT.
type Selection struct {
	Columns        []schema.ColumnSpec // of the result
	Reads, Stamped []*schema.Column    // whose values, and whose stamps, it needs
	Aggregates     bool                // it calls an aggregate function
	Wildcard       bool                // it is SELECT *

	width        int // of a Row
	nodes        []node
	positions    []int // set when every selector is a plain column
	aggregations []aggregation
	checks       []node
	json         []jsonMember // set for SELECT JSON
}

// jsonMember is one selector's place in the object of SELECT JSON.
type jsonMember struct {
	prefix []byte // all the text between the last value and this one
	typ    *types.Type
}

// Selection compiles the selectors of sel, and its JSON option.
func (s *Scope) Selection(t *schema.Table, sel *syntax.Select) (*Selection, error) {
	c := s.selectorCompiler(t)
	out := &Selection{width: len(t.Columns), Wildcard: isWildcard(sel)}
	if out.Wildcard {
		c.reads = t.Columns
		for _, col := range t.Columns {
			out.add(column(col.Position), t.Spec(col))
		}
	} else {
		for _, written := range sel.Selectors {
			compiled, err := c.outermost(written.X)
			if err != nil {
				return nil, err
			}
			out.add(compiled.node, c.spec(cmp.Or(written.Alias.Name, c.text(written.X)), compiled.typ))
		}
	}
	out.Reads, out.Stamped, out.checks = c.reads, c.stamped, c.checks
	out.aggregations, out.Aggregates = c.aggregates, len(c.aggregates) > 0
	if len(out.positions) < len(out.nodes) {
		out.positions = nil
	}
	if sel.JSON {
		out.json = jsonMembers(out.Columns)
		out.Columns = []schema.ColumnSpec{c.spec(jsonColumn, types.Text)}
	}
	return out, nil
}

func isWildcard(sel *syntax.Select) bool {
	if len(sel.Selectors) != 1 {
		return false
	}
	star, ok := sel.Selectors[0].X.(*syntax.Star)
	return ok && star.Table.Name == ""
}

func (sel *Selection) add(n node, spec schema.ColumnSpec) {
	sel.nodes = append(sel.nodes, n)
	sel.Columns = append(sel.Columns, spec)
	if position, ok := n.(column); ok {
		sel.positions = append(sel.positions, int(position))
	}
}

func jsonMembers(columns []schema.ColumnSpec) []jsonMember {
	members := make([]jsonMember, len(columns))
	separator := "{"
	for i, c := range columns {
		prefix := types.AppendJSONName([]byte(separator), c.Name)
		members[i] = jsonMember{append(prefix, ": "...), c.Type}
		separator = ", "
	}
	return members
}

// Check reports what is wrong with a run whatever its rows are, such as a null
// bound as a map's key. Cassandra refuses such a run even if it finds no row.
func (sel *Selection) Check(env *Env) error { return runChecks(sel.checks, env) }

func runChecks(checks []node, env *Env) error {
	for _, n := range checks {
		if _, err := (computed{n}).Eval(env); err != nil {
			return err
		}
	}
	return nil
}
