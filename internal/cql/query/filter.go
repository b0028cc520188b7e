package query

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Test is one comparison that a row must pass.
type Test struct {
	Column *schema.Column
	Op     syntax.Operator
	Key    []byte   // of m[key] = value, whose Op is Eq
	Value  []byte   // folded by the index's analyzer, as is Key
	Values [][]byte // of In, sorted
	// Index, if set, finds all rows that may pass.
	Index *schema.Index

	analyzer Analyzer
}

// OnPartition reports whether all rows of a partition fare alike.
func (t *Test) OnPartition() bool {
	return t.Column.Kind == schema.PartitionKey || t.Column.Kind == schema.Static
}

// Passes reports whether a column's value, which may be null, passes the test.
func (t *Test) Passes(have []byte) bool {
	typ := t.Column.Type
	switch {
	case have == nil:
		return false
	case t.Op == syntax.In:
		_, found := slices.BinarySearchFunc(t.Values, have, typ.Compare)
		return found
	case t.Key != nil:
		have = eval.Element(typ, have, t.Key)
		return have != nil && typ.Elems[1].Compare(have, t.Value) == 0
	case t.analyzer != Analyzer{}:
		have = t.fold(have)
	}
	return eval.Matches(typ, t.Op, have, t.Value)
}

// fold applies the analyzer to text, or to the indexed parts of a collection.
func (t *Test) fold(v []byte) []byte {
	typ := t.Column.Type
	if !typ.IsCollection() {
		return t.analyzer.Fold(v)
	}
	parts, err := typ.Split(nil, v)
	if err != nil {
		return v
	}
	width, first := len(typ.Elems), len(typ.Elems)-1
	if t.Op == syntax.ContainsKey {
		first = 0
	}
	for i := first; i < len(parts); i += width {
		parts[i] = t.analyzer.Fold(parts[i])
	}
	return typ.Join(nil, parts)
}

func (w *Where) bindTests(env *eval.Env, t *Target) error {
	for _, r := range w.filtered {
		if err := w.bindRestriction(env, t, r); err != nil {
			return diag.Locate(err, r)
		}
	}
	return nil
}

func (w *Where) bindRestriction(env *eval.Env, t *Target, r *restriction) error {
	switch {
	case r.kind == between && r.tuple != nil:
		return diag.Invalidf("Multi-column slice restrictions cannot be used for filtering.")
	case r.kind == oneOf && len(r.columns) > 1:
		return diag.Invalidf("Multicolumn IN filters are not supported")
	case r.kind == equal || r.kind == oneOf:
		return w.bindChoices(env, t, r)
	}
	members := slices.Clip(r.members)
	for _, b := range r.bounds() {
		members = append(members, member{op: b.op, value: b.parts[0]})
	}
	for _, m := range members {
		test := Test{Column: r.first(), Op: m.op}
		var err error
		if test.Value, err = m.value.Eval(env); err != nil {
			return err
		}
		what := "value"
		if m.key != nil {
			if test.Key, err = m.key.Eval(env); err != nil {
				return err
			}
			if err := checkTestValue(test.Column, "map key", test.Key); err != nil {
				return err
			}
			what = "map value"
		}
		if err := w.addTest(t, test, what); err != nil {
			return err
		}
	}
	return nil
}

func (w *Where) bindChoices(env *eval.Env, t *Target, r *restriction) error {
	start := len(t.values)
	if err := t.appendChoices(env, r); err != nil {
		return err
	}
	values := t.values[start:]
	if r.kind == equal {
		for i, c := range r.columns {
			if err := w.addTest(t, Test{Column: c, Op: syntax.Eq, Value: values[i]}, "value"); err != nil {
				return err
			}
		}
		return nil
	}
	slices.SortFunc(values, r.first().Type.Compare)
	t.Tests = append(t.Tests, Test{Column: r.first(), Op: syntax.In, Values: values})
	return nil
}

func (w *Where) addTest(t *Target, test Test, what string) error {
	if err := checkTestValue(test.Column, what, test.Value); err != nil {
		return err
	}
	if test.Index = indexFor(w.table, test.Column, test.Op); test.Index != nil {
		if !test.Index.StorageAttached && len(test.Key)+len(test.Value) > maxKeySize {
			return diag.Invalidf("Index expression values may not be larger than 64K")
		}
		if test.Key == nil {
			test.analyzer = AnalyzerOf(test.Index)
			test.Value = test.analyzer.Fold(test.Value)
		}
	}
	t.Tests = append(t.Tests, test)
	return nil
}

func checkTestValue(c *schema.Column, what string, v []byte) error {
	switch {
	case v == nil:
		return diag.Invalidf("Unsupported null %s for column %s", what, c.Name)
	case types.IsUnset(v):
		return diag.Invalidf("Unsupported unset %s for column %s", what, c.Name)
	}
	return nil
}
