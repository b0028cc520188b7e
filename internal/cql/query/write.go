package query

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Verb is the kind of a write.
type Verb string

// The verbs.
const (
	Insert Verb = "INSERT"
	Update Verb = "UPDATE"
	Delete Verb = "DELETE"
)

// Write is the plan of an INSERT, UPDATE or DELETE.
type Write struct {
	Table *schema.Table
	Verb  Verb
	Where *Where
	Using Using
	// Regular and Static change a row and the static row, in order of column
	// ID. A DELETE with neither removes whole rows.
	Regular, Static []*Operation
	// StaticOnly is set when the statement neither names nor touches any row
	// but the static one.
	StaticOnly bool

	Exists, NotExists bool
	Conditions        []*eval.Condition // those on static columns last

	span diag.Span
	json *eval.JSONRow
}

// WrittenTable returns the name of the table that a statement writes, or false
// if it is not an INSERT, UPDATE or DELETE.
func WrittenTable(stmt syntax.Statement) (syntax.QualifiedName, bool) {
	switch stmt := stmt.(type) {
	case *syntax.Insert:
		return stmt.Table, true
	case *syntax.Update:
		return stmt.Table, true
	case *syntax.Delete:
		return stmt.Table, true
	}
	return syntax.QualifiedName{}, false
}

// NewWrite plans an INSERT, UPDATE or DELETE on t, or refuses it as Cassandra
// would.
func NewWrite(scope *eval.Scope, t *schema.Table, stmt syntax.Statement) (*Write, error) {
	w := &Write{Table: t, span: stmt.Pos()}
	var err error
	switch stmt := stmt.(type) {
	case *syntax.Insert:
		err = w.planInsert(scope, stmt)
	case *syntax.Update:
		err = w.planUpdate(scope, stmt)
	case *syntax.Delete:
		err = w.planDelete(scope, stmt)
	default:
		err = diag.Invalidf("only INSERT, UPDATE and DELETE can stand here")
	}
	if err != nil {
		return nil, diag.Locate(err, stmt)
	}
	for _, ops := range [][]*Operation{w.Regular, w.Static} {
		slices.SortStableFunc(ops, func(a, b *Operation) int { return cmp.Compare(a.Column.ID, b.Column.ID) })
	}
	return w, nil
}

// Conditional reports whether the statement has an IF clause.
func (w *Write) Conditional() bool { return w.Exists || w.NotExists || len(w.Conditions) > 0 }

// NeedsRead reports whether any operation depends on its column's old value.
func (w *Write) NeedsRead() bool {
	return slices.ContainsFunc(w.Regular, (*Operation).NeedsRead) || slices.ContainsFunc(w.Static, (*Operation).NeedsRead)
}

// DeletesRows reports whether the statement removes whole rows.
func (w *Write) DeletesRows() bool { return w.Verb == Delete && len(w.Regular)+len(w.Static) == 0 }

// DeletesPartitions reports whether it removes whole partitions, static rows too.
func (w *Write) DeletesPartitions() bool { return w.DeletesRows() && len(w.Where.clustering) == 0 }

func (w *Write) begin(scope *eval.Scope, verb Verb, using syntax.Using, conditions syntax.Conditions) (err error) {
	w.Verb, w.Exists, w.NotExists = verb, conditions.Exists, conditions.NotExists
	if w.Using, err = NewUsing(scope, w.Table.Keyspace, w.Table.Name, using); err != nil {
		return err
	}
	switch counter := w.Table.IsCounter(); {
	case counter && verb == Insert:
		return diag.Invalidf("INSERT statements are not allowed on counter tables, use UPDATE instead")
	case conditions.Any() && using.Timestamp != nil:
		return diag.Invalidf("Cannot provide custom timestamp for conditional updates").At(using.Timestamp)
	case counter && (conditions.Exists || conditions.NotExists):
		return diag.Invalidf("Conditional updates are not supported on counter tables")
	case counter && using.Timestamp != nil:
		return diag.Invalidf("Cannot provide custom timestamp for counter updates").At(using.Timestamp)
	case counter && using.TTL != nil:
		return diag.Invalidf("Cannot provide custom TTL for counter updates").At(using.TTL)
	}
	var statics []*eval.Condition
	for _, rel := range conditions.If {
		condition, err := scope.Condition(w.Table, rel)
		switch {
		case err != nil:
			return err
		case condition.Column.Kind == schema.Static:
			statics = append(statics, condition)
		default:
			w.Conditions = append(w.Conditions, condition)
		}
	}
	w.Conditions = append(w.Conditions, statics...)
	return nil
}

func (w *Write) add(op *Operation) {
	if op.Column.Kind == schema.Static {
		w.Static = append(w.Static, op)
	} else {
		w.Regular = append(w.Regular, op)
	}
}

func (w *Write) planInsert(scope *eval.Scope, stmt *syntax.Insert) error {
	if err := w.begin(scope, Insert, stmt.Using, stmt.Conditions); err != nil {
		return err
	}
	w.Where = &Where{table: w.Table}
	plan := w.planValues
	if stmt.JSON != nil {
		plan = w.planJSON
	}
	if err := plan(scope, stmt); err != nil {
		return err
	}
	w.Where.planSlices()
	w.StaticOnly = len(w.Where.clustering) == 0 && w.touchesOnlyStatics()
	return w.checkKey()
}

func (w *Write) planValues(scope *eval.Scope, stmt *syntax.Insert) error {
	if len(stmt.Columns) != len(stmt.Values) {
		return diag.Invalidf("Unmatched column names/values: %d columns and %d values", len(stmt.Columns), len(stmt.Values))
	}
	seen := make([]bool, len(w.Table.Columns))
	for i, name := range stmt.Columns {
		c, err := w.Table.Resolve(name)
		if err != nil {
			return err
		}
		if seen[c.Position] {
			return diag.Invalidf("The column names contains duplicates: %s", c.Name).At(name)
		}
		seen[c.Position] = true
		value, err := scope.Term(stmt.Values[i], w.Table.Spec(c))
		if err != nil {
			return err
		}
		if err := w.insert(c, value, stmt.Values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *Write) planJSON(scope *eval.Scope, stmt *syntax.Insert) (err error) {
	if w.json, err = scope.JSONRow(stmt.JSON, w.Table, stmt.DefaultUnset); err != nil {
		return err
	}
	for _, c := range w.Table.Columns {
		if err := w.insert(c, jsonColumn(c.Position), stmt.JSON); err != nil {
			return err
		}
	}
	return nil
}

// jsonColumn is a column of INSERT JSON, whose row Bind puts in place of the
// request's values.
type jsonColumn int

func (i jsonColumn) Eval(env *eval.Env) ([]byte, error) { return env.Values[i], nil }

func (w *Write) insert(c *schema.Column, value eval.Term, at diag.Node) error {
	if !c.IsKey() {
		w.add(&Operation{Column: c, value: value})
		return nil
	}
	return w.Where.add(&restriction{
		Span: at.Pos(), kind: equal, columns: w.Table.Columns[c.Position:][:1], choices: []operand{{parts: []eval.Term{value}}},
	}, false)
}

func (w *Write) planUpdate(scope *eval.Scope, stmt *syntax.Update) error {
	if err := w.begin(scope, Update, stmt.Using, stmt.Conditions); err != nil {
		return err
	}
	for _, a := range stmt.Set {
		op, err := NewOperation(scope, w.Table, a)
		if err != nil {
			return err
		}
		// Only a conditional write reads a column in order to add to it.
		if op.Action >= Increment && op.Column.Type.Kind != types.KindCounter && (op.Action == Decrement || !w.Conditional()) {
			return diag.Locate(op.misfit(describe(a), "non counter"), a)
		}
		w.add(op)
	}
	return w.planWhere(scope, stmt.Where)
}

func (w *Write) planDelete(scope *eval.Scope, stmt *syntax.Delete) error {
	if err := w.begin(scope, Delete, stmt.Using, stmt.Conditions); err != nil {
		return err
	}
	for _, target := range stmt.Targets {
		op, err := NewRemoval(scope, w.Table, target)
		if err != nil {
			return err
		}
		w.add(op)
	}
	if err := w.planWhere(scope, stmt.Where); err != nil || !w.Conditional() || w.Where.exact || w.StaticOnly {
		return err
	}
	purpose := "delete non static columns"
	if len(w.Regular) == 0 && len(w.Static) > 0 {
		purpose = "use IF condition on non static columns"
	}
	return diag.Invalidf("DELETE statements must restrict all PRIMARY KEY columns with equality relations in order to %s", purpose)
}

func (w *Write) touchesOnlyStatics() bool {
	if len(w.Conditions) > 0 && w.Conditions[0].Column.Kind == schema.Regular {
		return false
	}
	return len(w.Regular) == 0 && len(w.Static) > 0
}

func (w *Write) planWhere(scope *eval.Scope, where []syntax.Relation) (err error) {
	for _, rel := range where {
		if rel.Op == syntax.Contains || rel.Op == syntax.ContainsKey {
			return diag.Invalidf("Cannot use %s with %s", w.Verb, rel.Op).At(rel)
		}
	}
	if w.Where, err = newWhere(scope, w.Table, where, func(*restriction) bool { return false }); err != nil {
		return err
	}
	w.StaticOnly = w.touchesOnlyStatics()
	return w.checkKey()
}

// checkKey requires a write to name its rows, or for DELETE its slices.
func (w *Write) checkKey() error {
	where := w.Where
	if where.token != nil && (len(where.partition) == 0 || where.partitionNeedsFilter()) {
		return diag.Invalidf("The token function cannot be used in WHERE clauses for %s statements", w.Verb).At(where.token)
	}
	if open := where.partition.missing(w.Table.PartitionKey); len(open) > 0 {
		return diag.Invalidf("Some partition key parts are missing: %s", names(open))
	}
	if r := where.partition.find(between); r != nil {
		return diag.Invalidf("Only EQ and IN relation are supported on the partition key (unless you use the token() function) for %s statements", w.Verb).At(r)
	}
	if w.StaticOnly && len(where.clustering) > 0 {
		return diag.Invalidf("Invalid restrictions on clustering columns since the %s statement modifies only static columns", w.Verb).At(where.clustering[0])
	}
	if w.Verb == Delete {
		if err := where.gapError(); err != nil {
			return err
		}
	} else if r := where.clustering.find(between); r != nil {
		return diag.Invalidf("Slice restrictions are not supported on the clustering columns in %s statements", w.Verb).At(r)
	} else if !where.exact && !w.StaticOnly {
		return diag.Invalidf("Some clustering keys are missing: %s", names(where.clustering.missing(w.Table.Clustering)))
	}
	if len(where.other) > 0 {
		var columns []*schema.Column
		for _, r := range where.other {
			columns = append(columns, r.first())
		}
		return diag.Invalidf("Non PRIMARY KEY columns found in where clause: %s ", names(columns)).At(where.other[0])
	}
	return nil
}

// Bind finds the statement's rows. Evaluate Using first: for INSERT JSON, Bind
// changes env to the one that the operations expect.
func (w *Write) Bind(env *eval.Env, t *Target) (err error) {
	if w.json != nil {
		if env.Values, err = w.json.Eval(env); err != nil {
			return err
		}
	}
	if err := w.Where.Bind(env, t); err != nil {
		return err
	}
	for _, row := range t.Rows {
		if err := checkKeySize(row.Values, 0); err != nil {
			return err
		}
	}
	return nil
}

// CheckRange refuses the deletion of some columns from a range of rows.
// Cassandra does so only when it comes to change a partition.
func (w *Write) CheckRange() error {
	if !w.Where.exact && !w.StaticOnly && !w.DeletesRows() {
		return diag.Invalidf("Range deletions are not supported for specific columns").At(w.span)
	}
	return nil
}
