package harness

import (
	"bytes"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// Spell returns a value as a step binds it: in JSON where that gives the same
// bytes back, and else raw.
func Spell(t *types.Type, v []byte) string {
	if types.IsUnset(v) {
		return "unset"
	}
	if t.Validate(v) == nil && (v == nil || len(v) > 0) {
		text := t.AppendJSON(nil, v)
		if back, err := t.ParseJSON(text); err == nil && bytes.Equal(back, v) && !bytes.Contains(text, []byte(separator)) {
			return string(text)
		}
	}
	return string(types.Blob.AppendText(nil, v))
}

func bind(spelled []string, markers []schema.ColumnSpec) ([][]byte, error) {
	values := make([][]byte, len(spelled))
	for i, text := range spelled {
		var err error
		switch {
		case text == "unset":
			values[i] = types.Unset
		case strings.HasPrefix(text, "0x"):
			values[i], err = types.Blob.Parse(text)
		case i < len(markers):
			values[i], err = markers[i].Type.ParseJSON([]byte(text))
		}
		if err != nil {
			// No server gives this code for a value, so it cannot pass for an answer.
			return nil, diag.Errorf(diag.BadCredentials, "the harness cannot bind %s: %v", text, err)
		}
	}
	return values, nil
}
