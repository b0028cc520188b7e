package function

import "github.com/partita-db/partita/internal/cql/types"

// Fit is how well an expression would do as a value of some type.
type Fit uint8

// The fits, from worst to best.
const (
	NoFit Fit = iota
	Weak
	Exact
)

// Store tells how well values of type from can be kept in type to.
func Store(from, to *types.Type) Fit {
	switch {
	case to.Equal(from):
		return Exact
	case to.Decodes(from):
		return Weak
	}
	return NoFit
}

// Assign is as Store, but a frozen value also fits a type that is not frozen.
func Assign(from, to *types.Type) Fit {
	if from.Frozen {
		to = to.Freeze()
	}
	return Store(from, to)
}
