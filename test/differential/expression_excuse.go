package differential

import (
	"bytes"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/test/harness"
)

// differsInNaN reports answers that read the same, and whose bytes differ only
// in values that hold NaN.
func differsInNaN(o outcome) bool {
	if o.bothAnswer() && differsInNaNSign(cells(o.want), cells(o.got)) {
		return true
	}
	if !o.bothAnswer() || !slices.Equal(o.want.Lines(o.step), o.got.Lines(o.step)) {
		return false
	}
	columns, got := o.got.Pages[0].Columns, cells(o.got)
	for i, v := range cells(o.want) {
		if !sameValue(v, got[i]) && !bytes.Contains(columns[i%len(columns)].Type.AppendLiteral(nil, v), []byte("NaN")) {
			return false
		}
	}
	return true
}

var unsignedNaNs = strings.NewReplacer("\xff\xc0\x00\x00", "\x7f\xc0\x00\x00", "\xff\xf8\x00\x00", "\x7f\xf8\x00\x00")

// differsInNaNSign serves for a selected list that also holds null, which the
// harness can show only as bytes.
func differsInNaNSign(want, got [][]byte) bool {
	return !slices.EqualFunc(want, got, bytes.Equal) &&
		slices.EqualFunc(want, got, func(a, b []byte) bool { return unsignedNaNs.Replace(string(a)) == string(b) })
}

// isLegacyTimeUUID relies on the client, which reads a custom type as blob.
func isLegacyTimeUUID(want, got *types.Type) bool {
	return holds(want, types.KindBlob) && holds(got, types.KindTimeUUID) && !want.Equal(got)
}

func differsInTimeUUIDType(o outcome) bool {
	want, got := described(o.want), described(o.got)
	for i := range min(len(want), len(got)) {
		if isLegacyTimeUUID(want[i].Type, got[i].Type) {
			return o.sameApartFromTypes()
		}
	}
	return false
}

func (o outcome) sameApartFromTypes() bool {
	if o.wantCode(diag.BadCredentials) { // the harness could not bind a uuid to the marker
		return true
	}
	if o.want.Err != nil {
		return o.got.Err != nil && o.got.Err.Code == o.want.Err.Code
	}
	return o.got.Err == nil && slices.EqualFunc(cells(o.want), cells(o.got), bytes.Equal)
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
