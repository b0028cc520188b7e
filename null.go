package partita

import (
	"encoding/json"
	"fmt"
)

// Null is the value of a column that may be null, which its zero value is. In
// JSON it is the value, or null. Slices, maps and *big.Int use nil instead.
type Null[T any] struct {
	Value T
	Valid bool // false for null
}

// Some returns a value that is not null.
func Some[T any](v T) Null[T] { return Null[T]{v, true} }

// Or returns the value or, for null, the fallback.
func (n Null[T]) Or(fallback T) T {
	if !n.Valid {
		return fallback
	}
	return n.Value
}

// String returns the value as package fmt prints it, or "null".
func (n Null[T]) String() string {
	if !n.Valid {
		return "null"
	}
	return fmt.Sprint(n.Value)
}

// MarshalJSON implements [json.Marshaler].
func (n Null[T]) MarshalJSON() ([]byte, error) {
	if !n.Valid {
		return []byte("null"), nil
	}
	return json.Marshal(n.Value)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Null[T]) UnmarshalJSON(data []byte) error {
	var v *T
	if err := json.Unmarshal(data, &v); err != nil {
		return err
	}
	if *n = (Null[T]{}); v != nil {
		*n = Some(*v)
	}
	return nil
}

// Change is what a write does to a column: [Set] it, [Clear] it or, as the zero
// value does, leave it. In a new row, a column that is left takes its DEFAULT.
//
// In JSON, a member that is missing leaves the column and null clears it, so the
// body of a PATCH request decodes straight into an entity's changes.
type Change[T any] struct {
	to    Null[T]
	given bool
}

// Set returns the change that gives a column a value.
func Set[T any](v T) Change[T] { return Change[T]{Some(v), true} }

// Clear returns the change that makes a column null.
func Clear[T any]() Change[T] { return Change[T]{given: true} }

// Get returns the column's new value, and false if the column is left.
func (c Change[T]) Get() (Null[T], bool) { return c.to, c.given }

// MarshalJSON implements [json.Marshaler]. Under the omitzero option, which
// generated structs have, a column that is left is not written.
func (c Change[T]) MarshalJSON() ([]byte, error) { return c.to.MarshalJSON() }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Change[T]) UnmarshalJSON(data []byte) error {
	c.given = true
	return c.to.UnmarshalJSON(data)
}
