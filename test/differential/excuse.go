package differential

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/test/harness"
)

// An excuse is a kind of difference that is Cassandra's fault or that it leaves
// undefined. Each is counted, and listed in docs/compatibility.md.
type excuse struct {
	name    string
	applies func(outcome) bool
}

const truncateError diag.Code = 0x1003

var excuses = []excuse{
	{"Cassandra crashes", func(o outcome) bool { return crashed(o.want) && (o.unpaged == nil || crashed(o.unpaged)) }},
	{"Cassandra crashes only when it pages", func(o outcome) bool { return crashed(o.want) && o.agreesUnpaged() }},
	{"Cassandra times out", func(o outcome) bool { return o.wantCode(diag.ReadTimeout) || o.wantCode(diag.WriteTimeout) }},
	{"Cassandra refuses its own paging state", func(o outcome) bool {
		return o.refusesOwnPagingState() && o.agreesUnpaged()
	}},
	{"Cassandra's filter ignores what follows a null in IN", func(o outcome) bool {
		return isRead(o.step) && has(o.step, nullInList) && o.lacksRows(o.want, o.got)
	}},
	{"Cassandra misplaces the bounds of a multi-column slice", func(o outcome) bool {
		return widensSlice(o.step) && (o.bothAnswer() || has(o.step, oddBound))
	}},
	{"Cassandra compares a map's value as if it were a key", func(o outcome) bool {
		return has(o.step, unlikeMapEntry) && (o.want.Err == nil || o.got.Err == nil) && o.preparedAlike()
	}},
	{"Cassandra takes a constant that is no value of the type", func(o outcome) bool {
		return has(o.step, looseConstant) && o.got.Err != nil && o.got.Err.Code == diag.Invalid
	}},
	{"Cassandra blanks values when two selected parts of a collection overlap", func(o outcome) bool {
		return has(o.step, twoParts) && o.bothAnswer() && len(cells(o.want)) == len(cells(o.got))
	}},
	{"Cassandra's filter matches dead elements of a static collection", func(o outcome) bool {
		return isRead(o.step) && staticElement.MatchString(o.step.CQL) && o.lacksRows(o.got, o.want)
	}},
	{"Cassandra takes an empty value in a multi-column IN for unset", func(o outcome) bool {
		return strings.Contains(o.step.CQL, ") IN ") && strings.HasPrefix(o.want.Message(), "Invalid unset value for column c") &&
			o.got.Err == nil && !slices.Contains(o.step.Values, "unset")
	}},
	{"Cassandra sorts SELECT JSON * by its text", func(o outcome) bool {
		return sortsJSON.MatchString(o.step.CQL) && o.reordersRows()
	}},
	{"Cassandra cuts groups into other pages", func(o outcome) bool {
		return strings.Contains(o.step.CQL, "GROUP BY") && sameRows(o.want, o.got)
	}},
	{"Cassandra's pages contradict its answer in one page", func(o outcome) bool {
		return o.unpaged != nil && sameRows(o.unpaged, o.got) && !sameRows(o.unpaged, o.want) && !o.wantCode(diag.Invalid)
	}},
	{"Cassandra's index contradicts its own data", func(o outcome) bool {
		return o.unindexed != nil && sameRows(o.unindexed, o.got) && !sameRows(o.unindexed, o.want)
	}},
	{"Cassandra's index differs, and without it Cassandra crashes", func(o outcome) bool {
		return o.unindexed != nil && crashed(o.unindexed)
	}},
	{"the bits of a computed NaN depend on the processor", differsInNaN},
	{"Cassandra selects a collection whose elements are of the wrong type", mixesElementTypes},
	{"Cassandra looks for a generic function's user type in the system keyspace", func(o outcome) bool {
		return strings.HasPrefix(o.want.Message(), "Unknown type system.")
	}},
	{"Cassandra reports now one of two faults, and now the other", func(o outcome) bool {
		return o.again != nil && slices.Equal(o.again.Lines(o.step), o.got.Lines(o.step))
	}},
	{"one condition is false and another is invalid", func(o outcome) bool {
		return o.want.Err == nil && severalConditions.MatchString(o.step.CQL) && badCondition.MatchString(o.got.Message()) &&
			bytes.Equal(cells(o.want)[0], types.Bool(false))
	}},
}

var (
	severalConditions = regexp.MustCompile(` IF [^;]* AND | IF .* IF `)
	sortsJSON         = regexp.MustCompile(`^SELECT JSON \* .*\bp\d IN .*ORDER BY`)
	staticElement     = regexp.MustCompile(`WHERE .*\bs\d+(\[| CONTAINS)`)
	condensesRows     = regexp.MustCompile(` LIMIT | GROUP BY |\b(count|min|max)\(`)
	badCondition      = regexp.MustCompile(`^Invalid (comparison with|'unset' value in condition|null value for \w+ element access|negative list index)`)
)

// sameRows ignores where pages end.
func sameRows(a, b *harness.Answer) bool {
	return a.Err == nil && b.Err == nil && a.Lines(harness.Step{})[0] == b.Lines(harness.Step{})[0] &&
		slices.EqualFunc(cells(a), cells(b), sameValue)
}

func isSubsequence(part, whole [][]byte) bool {
	for _, v := range whole {
		if len(part) > 0 && sameValue(part[0], v) {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// lacksRows reports whether one answer is the other without some rows. A limit
// or an aggregate hides which rows were read, and then any two answers pass.
func (o outcome) lacksRows(part, whole *harness.Answer) bool {
	return o.bothAnswer() && (condensesRows.MatchString(o.step.CQL) || isSubsequence(cells(part), cells(whole)))
}

// reordersRows reports whether the answers hold the same rows or, under a limit,
// as many.
func (o outcome) reordersRows() bool {
	sorted := harness.Step{Unordered: true}
	return o.bothAnswer() && len(cells(o.want)) == len(cells(o.got)) &&
		(strings.Contains(o.step.CQL, " LIMIT ") || slices.Equal(o.want.Lines(sorted), o.got.Lines(sorted)))
}

func crashed(a *harness.Answer) bool {
	return a.Err != nil && slices.Contains([]diag.Code{diag.Server, diag.ReadFailure, diag.WriteFailure, truncateError}, a.Err.Code)
}

func (o outcome) agreesUnpaged() bool {
	return o.unpaged != nil && (sameRows(o.unpaged, o.got) || o.unpaged.Err != nil && o.got.Err != nil && o.unpaged.Err.Code == o.got.Err.Code)
}

func (o outcome) refusesOwnPagingState() bool {
	return o.wantCode(diag.Protocol) && strings.Contains(o.want.Message(), "paging state")
}

func (o outcome) bothAnswer() bool { return o.want.Err == nil && o.got.Err == nil }

func (o outcome) wantCode(code diag.Code) bool { return o.want.Err != nil && o.want.Err.Code == code }

// excuse returns why a difference does not count, or "". Nothing excuses a
// server error from Partita, and only one thing other markers or columns.
func (o outcome) excuse() string {
	switch {
	case o.got.Err != nil && o.got.Err.Code == diag.Server:
		return ""
	case differsInTimeUUIDType(o):
		return "Cassandra gives some computed timeuuids a custom type"
	case !o.describedAlike():
		return ""
	}
	for _, e := range excuses {
		if e.applies(o) {
			return e.name
		}
	}
	if (o.refusesOwnPagingState() || crashed(o.want)) && o.unpaged != nil { // its answer in one page may have a fault of its own
		o.want, o.unpaged = o.unpaged, nil
		return o.excuse()
	}
	return ""
}

// describedAlike compares the markers and columns, where both servers gave them.
// A timeuuid may stand for the blob that the client makes of Cassandra's custom type.
func (o outcome) describedAlike() bool {
	want, got := described(o.want), described(o.got)
	return want == nil || got == nil || !isRead(o.step) && o.want.Signature == nil ||
		slices.EqualFunc(want, got, func(w, g schema.ColumnSpec) bool {
			return w.Name == g.Name && (w.Type.SameValues(g.Type) || isLegacyTimeUUID(w.Type, g.Type))
		})
}
