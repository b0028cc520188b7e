package query

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

type restrictionKind uint8

const (
	equal restrictionKind = iota
	oneOf
	between
	holds // CONTAINS, CONTAINS KEY and m[k] = v
)

// restriction is all that a WHERE clause says about one column, or about a run
// of clustering columns that it compares as a tuple.
type restriction struct {
	diag.Span
	kind    restrictionKind
	columns []*schema.Column
	tuple   *types.Type // of the columns, when they are written as (a, b)

	choices      []operand      // of equal and oneOf
	list         *eval.TermList // of IN ?, in place of choices
	lower, upper *bound         // of between
	members      []member       // of holds
}

// operand gives a value for each of a restriction's columns: through a term
// each, or through one marker for the whole tuple.
type operand struct {
	parts []eval.Term
	whole eval.Term
}

type bound struct {
	operand
	op syntax.Operator
}

func (b *bound) inclusive() bool { return b.op == syntax.LessEq || b.op == syntax.GreaterEq }

// member is one demand on a collection. With op Eq it is m[key] = value.
type member struct {
	op         syntax.Operator
	key, value eval.Term
}

func (r *restriction) first() *schema.Column { return r.columns[0] }
func (r *restriction) last() *schema.Column  { return r.columns[len(r.columns)-1] }

// tupleName spells the columns as the name of a marker for all of them does.
func (r *restriction) tupleName() string {
	return "(" + strings.ReplaceAll(names(r.columns), ", ", ",") + ")"
}

// operators lists the comparisons that r makes.
func (r *restriction) operators() []syntax.Operator {
	var ops []syntax.Operator
	switch r.kind {
	case equal:
		ops = append(ops, syntax.Eq)
	case oneOf:
		ops = append(ops, syntax.In)
	case between:
		for _, b := range r.bounds() {
			ops = append(ops, b.op)
		}
	case holds:
		for _, m := range r.members {
			ops = append(ops, m.op)
		}
	}
	return ops
}

func (r *restriction) bounds() []*bound {
	return slices.DeleteFunc([]*bound{r.lower, r.upper}, func(b *bound) bool { return b == nil })
}

func (r *restriction) overlaps(o *restriction) bool {
	return r.first().Position <= o.last().Position && o.first().Position <= r.last().Position
}

// absorb adds a later restriction on some of the same columns.
func (r *restriction) absorb(o *restriction) error {
	name := names(slices.DeleteFunc(slices.Clone(r.columns), func(c *schema.Column) bool {
		return !slices.Contains(o.columns, c)
	}))
	refuse := func(format string) error { return diag.Invalidf(format, name).At(o) }
	switch {
	case r.kind == equal:
		return refuse("%s cannot be restricted by more than one relation if it includes an Equal")
	case r.kind == oneOf:
		return refuse("%s cannot be restricted by more than one relation if it includes a IN")
	case r.kind == holds && o.kind != holds:
		return refuse("Collection column %s can only be restricted by CONTAINS, CONTAINS KEY, or map-entry equality together")
	case r.kind == holds:
		r.members = append(r.members, o.members...)
	case o.kind != between:
		return refuse("Column \"%s\" cannot be restricted by both an equality and an inequality relation")
	case r.first() != o.first():
		return refuse("Column \"%s\" cannot be restricted by two inequalities not starting with the same column")
	case r.lower != nil && o.lower != nil:
		return refuse("More than one restriction was found for the start bound on %s")
	case r.upper != nil && o.upper != nil:
		return refuse("More than one restriction was found for the end bound on %s")
	default:
		if o.lower != nil {
			r.lower = o.lower
		} else {
			r.upper = o.upper
		}
		if len(o.columns) > len(r.columns) {
			r.columns = o.columns
		}
		if r.tuple == nil || len(o.columns) == len(r.columns) && o.tuple != nil {
			r.tuple = o.tuple
		}
	}
	return nil
}

// restrictions is a set of restrictions on distinct columns, in table order.
type restrictions []*restriction

func (rs *restrictions) add(r *restriction) error {
	if i := slices.IndexFunc(*rs, r.overlaps); i >= 0 {
		for _, later := range (*rs)[i+1:] {
			if later.overlaps(r) {
				return later.absorb(r)
			}
		}
		return (*rs)[i].absorb(r)
	}
	at, _ := slices.BinarySearchFunc(*rs, r, func(a, b *restriction) int {
		return a.first().Position - b.first().Position
	})
	*rs = slices.Insert(*rs, at, r)
	return nil
}

// find returns the first restriction of one of the given kinds, or nil.
func (rs restrictions) find(kinds ...restrictionKind) *restriction {
	for _, r := range rs {
		if slices.Contains(kinds, r.kind) {
			return r
		}
	}
	return nil
}

// on returns the restriction that covers c, or nil.
func (rs restrictions) on(c *schema.Column) *restriction {
	for _, r := range rs {
		if slices.Contains(r.columns, c) {
			return r
		}
	}
	return nil
}

// missing returns those of the columns that nothing restricts.
func (rs restrictions) missing(columns []*schema.Column) []*schema.Column {
	var out []*schema.Column
	for _, c := range columns {
		if rs.on(c) == nil {
			out = append(out, c)
		}
	}
	return out
}

func names(columns []*schema.Column) string { return joinNames(columns, ", ") }

func joinNames(columns []*schema.Column, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = c.Name
	}
	return strings.Join(parts, separator)
}
