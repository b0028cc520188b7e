package store

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// clean returns null for each value that an entity takes to mean null: no bytes
// where the type is not text or a blob, and a collection or user type that is
// not frozen and holds nothing. Unset stays unset.
func clean(t *types.Type, v []byte) []byte {
	switch {
	case len(v) == 0:
		if layout.CanBeEmpty(t) || types.IsUnset(v) {
			return v
		}
		return nil
	case t.IsMultiCell():
		var room [16][]byte
		parts, _ := t.Split(room[:0], v) // it was validated when it was evaluated
		if !slices.ContainsFunc(parts, func(part []byte) bool { return part != nil }) {
			return nil
		}
	}
	return v
}

// zeroOf returns the value that adding to leaves as it is, for a number or text.
func zeroOf(t *types.Type) []byte {
	if layout.CanBeEmpty(t) {
		return []byte{}
	}
	v, _ := t.Parse("0") // every type of number has it
	return v
}

// checkRules holds a row to the rules that concern it alone. Where a column
// may not change, after takes the old spelling of an equal value.
func (e *entity) checkRules(before, after row) error {
	for slot := len(e.Key); slot < len(e.columns); slot++ {
		c, v := e.columns[slot], after.values[slot]
		if c.NotNull && v == nil {
			return diag.Invalidf("%s is NOT NULL, and this write would leave it null", c).Hintf("Give it a value.")
		}
		if !before.exists() || !c.Immutable {
			continue
		}
		old := before.values[slot]
		if !same(old, v) && (old == nil || v == nil || c.Type.Compare(old, v) != 0) {
			return diag.Invalidf("%s is IMMUTABLE, and this write would change it", c).
				Hintf("Leave it out of the write, or delete the row and insert another.")
		}
		after.values[slot] = old
	}
	return nil
}

// notUnique is the error for a row whose values another has claimed.
func (e *entity) notUnique(claims *table, r row) error {
	const longest = 100
	var names, values []string
	for _, c := range claims.columns[:claims.keys] {
		literal := []rune(string(c.Field.Column.Type.AppendLiteral(nil, r.values[c.slot])))
		if len(literal) > longest {
			literal = append(literal[:longest], '…')
		}
		names, values = append(names, syntax.QuoteName(c.Field.Column.Name)), append(values, string(literal))
	}
	err := diag.Invalidf("%s has UNIQUE (%s), and another row already has (%s)", e.Name, strings.Join(names, ", "), strings.Join(values, ", "))
	err.Cause = diag.ErrNotUnique
	return err
}
