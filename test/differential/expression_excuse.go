package differential

import (
	"bytes"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/test/harness"
)

func init() {
	scenarios = append(scenarios, scenario{"expressions", expressionRound})
	excuses = append(excuses,
		excuse{"the sign of a computed NaN depends on the processor", differsInNaN},
		excuse{"Cassandra gives some computed timeuuids a custom type", differsInTimeUUIDType},
		excuse{"Cassandra selects a collection whose elements are of the wrong type", mixesElementTypes},
		excuse{"Cassandra looks for a generic function's user type in the system keyspace", func(o outcome) bool {
			return strings.HasPrefix(o.want.Message(), "Unknown type system.")
		}},
	)
}

var unsignedNaNs = strings.NewReplacer("\xff\xc0\x00\x00", "\x7f\xc0\x00\x00", "\xff\xf8\x00\x00", "\x7f\xf8\x00\x00")

func differsInNaN(o outcome) bool {
	want, got := cells(o.want), cells(o.got)
	return !slices.EqualFunc(want, got, bytes.Equal) &&
		slices.EqualFunc(want, got, func(a, b []byte) bool { return unsignedNaNs.Replace(string(a)) == string(b) })
}

// differsInTimeUUIDType relies on the client, which reads a custom type as blob.
func differsInTimeUUIDType(o outcome) bool {
	want, got := described(o.want), described(o.got)
	for i := range min(len(want), len(got)) {
		if holds(want[i].Type, types.KindBlob) && holds(got[i].Type, types.KindTimeUUID) && !want[i].Type.Equal(got[i].Type) {
			return o.want.Err != nil || slices.EqualFunc(cells(o.want), cells(o.got), bytes.Equal)
		}
	}
	return false
}

// described returns an answer's markers and columns.
func described(a *harness.Answer) []schema.ColumnSpec {
	switch {
	case a.Signature != nil:
		return slices.Concat(a.Signature.Params, a.Signature.Columns)
	case len(a.Pages) > 0:
		return a.Pages[0].Columns
	}
	return nil
}

func mixesElementTypes(o outcome) bool {
	return strings.Contains(o.got.Message(), "to an element of type")
}
