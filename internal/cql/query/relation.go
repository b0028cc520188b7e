package query

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// relations turns the relations of one WHERE clause into restrictions.
type relations struct {
	scope *eval.Scope
	table *schema.Table
}

func (b relations) restriction(rel syntax.Relation) (*restriction, error) {
	switch rel.Op {
	case syntax.NotEq:
		return nil, diag.Invalidf(`Unsupported "!=" relation: %s != %s`, syntax.Format(rel.Left), syntax.Format(rel.Right)).
			At(rel).Hintf("WHERE can select only one value, a list or a range.")
	case syntax.IsNotNull:
		return nil, diag.Invalidf("Unsupported restriction: %s IS NOT NULL", syntax.Format(rel.Left)).At(rel)
	}
	r := &restriction{Span: rel.Span}
	var err error
	switch left := rel.Left.(type) {
	case *syntax.Column:
		err = b.onColumn(r, left, rel)
	case *syntax.Element:
		err = b.onEntry(r, left, rel)
	case *syntax.TupleLiteral:
		err = b.onTuple(r, left, rel)
	case *syntax.Call:
		err = b.onToken(r, left, rel)
	default:
		_, err = column(b.table, left)
	}
	return r, diag.Locate(err, rel)
}

// column resolves an expression that has to be a bare column.
func column(t *schema.Table, x syntax.Expr) (*schema.Column, error) {
	if c, ok := x.(*syntax.Column); ok {
		return t.Resolve(c.Ident)
	}
	return nil, diag.Errorf(diag.Syntax, "expected the name of a column of %s, not %s", t.Name, syntax.Format(x)).At(x)
}

func (b relations) columns(xs []syntax.Expr) ([]*schema.Column, error) {
	columns := make([]*schema.Column, len(xs))
	for i, x := range xs {
		var err error
		if columns[i], err = column(b.table, x); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (b relations) onColumn(r *restriction, left *syntax.Column, rel syntax.Relation) error {
	c, err := b.table.Resolve(left.Ident)
	if err != nil {
		return err
	}
	r.columns = []*schema.Column{c}
	t := c.Type
	switch {
	case rel.Op.IsRange() && t.ContainsDuration():
		return diag.Invalidf("Slice restrictions are not supported on %s, such as %s: durations have no order", t.DurationHolder(), c.Name)
	case rel.Op == syntax.ContainsKey && (t.Kind != types.KindMap || c.Descending):
		return diag.Invalidf("Cannot use CONTAINS KEY on non-map column %s", c.Name).Hintf("%s", containsAdvice(c))
	case rel.Op == syntax.Contains && (!t.IsCollection() || c.Descending):
		return diag.Invalidf("Cannot use CONTAINS on non-collection column %s", c.Name).Hintf("%s", containsAdvice(c))
	case rel.Op == syntax.Contains || rel.Op == syntax.ContainsKey:
		spec := eval.ValueSpec(b.table.Spec(c))
		if rel.Op == syntax.ContainsKey {
			spec = eval.KeySpec(b.table.Spec(c))
		}
		value, err := b.scope.Term(rel.Right, spec)
		r.kind, r.members = holds, []member{{op: rel.Op, value: value}}
		return err
	case t.IsMultiCell() && t.Kind == types.KindUser:
		return diag.Invalidf("Non-frozen UDT column '%s' (%s) cannot be restricted by any relation", c.Name, t)
	case t.IsMultiCell():
		return diag.Invalidf("Collection column '%s' (%s) cannot be restricted by a '%s' relation", c.Name, t, rel.Op).
			Hintf("Use CONTAINS, or freeze the column to compare it whole.")
	}
	if err := b.compare(r, rel, b.table.Spec(c)); err != nil || rel.Op != syntax.Like {
		return err
	}
	return diag.Invalidf("LIKE restriction is only supported on properly indexed columns. %s LIKE %s is not valid.",
		syntax.Format(left), syntax.Format(rel.Right)).
		Hintf("It takes a SASI index, which is not supported. For a prefix, use a range on a clustering column.")
}

func containsAdvice(c *schema.Column) string {
	if c.Descending && c.Type.IsCollection() {
		return "Cassandra does not look inside a clustering column that is in descending order."
	}
	return c.Name + " is " + c.Type.String() + "."
}

func (b relations) onEntry(r *restriction, left *syntax.Element, rel syntax.Relation) error {
	c, err := column(b.table, left.X)
	switch {
	case err != nil:
		return err
	case c.Type.Kind == types.KindList:
		return diag.Invalidf("Indexes on list entries (%s[index] = value) are not currently supported", c.Name)
	case c.Type.Kind != types.KindMap:
		return diag.Invalidf("Column %s cannot be used as a map: it is %s", c.Name, c.Type)
	case c.Type.Frozen:
		return diag.Invalidf("Map-entry equality predicates on frozen map column %s are not supported", c.Name)
	case rel.Op != syntax.Eq:
		return diag.Invalidf("Only EQ relations are supported on map entries, not %s", rel.Op)
	}
	m := member{op: syntax.Eq}
	if m.key, err = b.scope.Term(left.Key, eval.KeySpec(b.table.Spec(c))); err != nil {
		return err
	}
	m.value, err = b.scope.Term(rel.Right, eval.ValueSpec(b.table.Spec(c)))
	r.kind, r.columns, r.members = holds, []*schema.Column{c}, []member{m}
	return err
}

func (b relations) onTuple(r *restriction, left *syntax.TupleLiteral, rel syntax.Relation) (err error) {
	if r.columns, err = b.columns(left.Elems); err != nil {
		return err
	}
	fields := make([]*types.Type, len(r.columns))
	for i, c := range r.columns {
		switch {
		case c.Kind != schema.Clustering:
			return diag.Invalidf("Multi-column relations can only be applied to clustering columns but was applied to: %s", c.Name)
		case slices.Contains(r.columns[:i], c):
			return diag.Invalidf("Column \"%s\" appeared twice in a relation: %s", c.Name, syntax.Format(left))
		case c.Position != r.first().Position+i:
			return diag.Invalidf("Clustering columns must appear in the PRIMARY KEY order in multi-column relations: %s", syntax.Format(left)).
				Hintf("%s", sortOrder(b.table))
		}
		fields[i] = c.Type
	}
	if rel.Op == syntax.Contains || rel.Op == syntax.ContainsKey {
		return diag.Invalidf("%s cannot be used for multi-column relations", rel.Op)
	}
	r.tuple = types.TupleOf(fields...)
	return b.compare(r, rel, spec(b.table, "("+joinNames(r.columns, ",")+")", r.tuple))
}

func (b relations) onToken(r *restriction, left *syntax.Call, rel syntax.Relation) (err error) {
	if r.columns, err = b.columns(left.Args); err != nil {
		return err
	}
	key := b.table.PartitionKey
	var problem string
	switch {
	case rel.Op != syntax.Eq && !rel.Op.IsRange():
		return diag.Invalidf("%s cannot be used with the token function", rel.Op)
	case slices.Equal(r.columns, key):
		return b.compare(r, rel, spec(b.table, "partition key token", types.Bigint))
	case len((restrictions{r}).missing(key)) > 0:
		problem = "The token() function must be applied to all partition key components or none of them"
	case slices.ContainsFunc(r.columns, func(c *schema.Column) bool { return c.Kind != schema.PartitionKey }):
		problem = "The token() function must contains only partition key components"
	case len(r.columns) > len(key):
		problem = "The token() function contains duplicate partition key components"
	default:
		problem = "The token function arguments must be in the partition key order: " + names(key)
	}
	return diag.Invalidf("%s", problem).Hintf("Write token(%s).", names(key))
}

// compare completes a restriction by =, IN or a range. One value fits receiver.
func (b relations) compare(r *restriction, rel syntax.Relation, receiver schema.ColumnSpec) (err error) {
	values := rel.List
	if rel.Op == syntax.In && rel.Right != nil {
		r.kind = oneOf
		r.list, err = b.scope.TermList(rel, receiver)
		return err
	} else if rel.Op != syntax.In {
		values = []syntax.Expr{rel.Right}
	}
	choices := make([]operand, len(values))
	for i, x := range values {
		if choices[i], err = b.operand(r, x, receiver); err != nil {
			return err
		}
	}
	switch {
	case rel.Op == syntax.Less || rel.Op == syntax.LessEq:
		r.kind, r.upper = between, &bound{choices[0], rel.Op}
	case rel.Op.IsRange():
		r.kind, r.lower = between, &bound{choices[0], rel.Op}
	case len(choices) == 1:
		r.kind, r.choices = equal, choices
	default:
		r.kind, r.choices = oneOf, choices
	}
	return nil
}

func (b relations) operand(r *restriction, x syntax.Expr, receiver schema.ColumnSpec) (operand, error) {
	tuple, spelledOut := x.(*syntax.TupleLiteral)
	if r.tuple == nil || !spelledOut {
		term, err := b.scope.Term(x, receiver)
		if r.tuple != nil {
			return operand{whole: term}, err
		}
		return operand{parts: []eval.Term{term}}, err
	}
	if len(tuple.Elems) != len(r.columns) {
		return operand{}, diag.Invalidf("Expected %d elements in value tuple, but got %d: %s",
			len(r.columns), len(tuple.Elems), syntax.Format(x)).At(x)
	}
	parts := make([]eval.Term, len(r.columns))
	for i, c := range r.columns {
		var err error
		if parts[i], err = b.scope.Term(tuple.Elems[i], b.table.Spec(c)); err != nil {
			return operand{}, err
		}
	}
	return operand{parts: parts}, nil
}

func spec(t *schema.Table, name string, typ *types.Type) schema.ColumnSpec {
	return schema.ColumnSpec{Keyspace: t.Keyspace, Table: t.Name, Name: name, Type: typ}
}

// sortOrder says how a table's rows are sorted, for hints.
func sortOrder(t *schema.Table) string {
	if len(t.Clustering) == 0 {
		return t.Name + " has no clustering columns."
	}
	return t.Name + "'s rows are sorted by " + names(t.Clustering) + "."
}
