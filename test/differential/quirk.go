package differential

import (
	"slices"

	"github.com/partita-db/partita/test/harness"
)

// A trait is something about a statement that only the generator can tell, and
// on which Cassandra is known to go wrong. It travels as the step's comment.
type trait = string

const (
	nullInList      trait = "# An IN list holds null."
	repeatInList    trait = "# An IN list repeats a value."
	multiColumn     trait = "# A slice spans columns."
	oddBound        trait = "# A range on one column ends at a tuple, or at unset."
	unlikeMapEntry  trait = "# A condition tests an entry of a map whose keys and values differ in type."
	looseConstant   trait = "# A constant stands where Cassandra does not check its type."
	unsetField      trait = "# A user type that is not frozen has an unset field."
	twoParts        trait = "# Two selectors take parts of one collection."
	unreadListWrite trait = "# A conditional write changes a list in a row that no condition reads."
)

func (g *gen) note(t trait) {
	if !has(g.next, t) {
		g.next.Comments = append(g.next.Comments, t)
	}
}

func has(step harness.Step, traits ...trait) bool {
	return !slices.ContainsFunc(traits, func(t trait) bool { return !slices.Contains(step.Comments, t) })
}

func widensSlice(step harness.Step) bool {
	return has(step, multiColumn, repeatInList) || has(step, multiColumn, oddBound)
}

// corrupts reports a write that Cassandra may apply wrongly with no sign of it
// in the answer, or that stores a value on which its flushes then fail. It is never sent.
func corrupts(step harness.Step) bool {
	return !isRead(step) && (widensSlice(step) || has(step, looseConstant)) || has(step, unreadListWrite) || has(step, unsetField)
}
