package eval

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/decimal"
	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// literalKinds gives each kind of constant's name in messages, and the types
// that it can spell.
var literalKinds = [...]struct {
	name   string
	spells []types.Kind
}{
	syntax.StringLiteral: {"STRING", []types.Kind{
		types.KindText, types.KindASCII, types.KindInet, types.KindDate, types.KindTime, types.KindTimestamp}},
	syntax.IntegerLiteral: {"INTEGER", []types.Kind{
		types.KindInt, types.KindBigint, types.KindCounter, types.KindSmallint, types.KindTinyint, types.KindVarint,
		types.KindDecimal, types.KindDouble, types.KindFloat,
		types.KindDate, types.KindTime, types.KindTimestamp, types.KindDuration}},
	syntax.FloatLiteral:    {"FLOAT", []types.Kind{types.KindDouble, types.KindFloat, types.KindDecimal}},
	syntax.BooleanLiteral:  {"BOOLEAN", []types.Kind{types.KindBoolean}},
	syntax.UUIDLiteral:     {"UUID", []types.Kind{types.KindUUID, types.KindTimeUUID}},
	syntax.HexLiteral:      {"HEX", []types.Kind{types.KindBlob, types.KindTinyint}},
	syntax.DurationLiteral: {"DURATION", []types.Kind{types.KindDuration}},
}

// spells reports whether x is the kind of constant that t is written with.
func spells(x *syntax.Literal, t *types.Type) bool {
	if x.Kind == syntax.NullLiteral {
		return t.Kind != types.KindCounter
	}
	return t.Kind == types.KindTuple || slices.Contains(literalKinds[x.Kind].spells, t.Kind)
}

func literalFit(x *syntax.Literal, t *types.Type) function.Fit {
	if !spells(x, t) {
		return function.NoFit
	}
	if preferred := preferredType(x); preferred != nil && preferred.Kind == t.Kind {
		return function.Exact
	}
	return function.Weak
}

// preferredType is the type that x takes when nothing else decides.
func preferredType(x *syntax.Literal) *types.Type {
	switch x.Kind {
	case syntax.StringLiteral:
		if utf8.RuneCountInString(x.Text) == len(x.Text) {
			return types.ASCII
		}
		return types.Text
	case syntax.IntegerLiteral:
		n, err := strconv.ParseInt(x.Text, 10, 64)
		switch {
		case err != nil:
			return types.Varint
		case n < math.MinInt32 || n > math.MaxInt32:
			return types.Bigint
		}
		return types.Int
	case syntax.FloatLiteral:
		if survivesDouble(x.Text) {
			return types.Double
		}
		return types.Decimal
	case syntax.BooleanLiteral:
		return types.Boolean
	case syntax.UUIDLiteral:
		if strings.HasPrefix(x.Text[len("00000000-0000-"):], "1") {
			return types.TimeUUID
		}
		return types.UUID
	case syntax.HexLiteral:
		if len(x.Text) == len("0x00") {
			return types.Tinyint // as in Cassandra, odd though it is
		}
		return types.Blob
	case syntax.DurationLiteral:
		return types.Duration
	}
	return nil
}

// survivesDouble reports whether a number reads the same after a trip through
// a double.
func survivesDouble(text string) bool {
	exact, err := types.Decimal.Parse(text)
	if err != nil {
		return true // NaN or an infinity
	}
	d := decimal.Decode(exact)
	rounded, err := decimal.FromFloat(d.Float(64), 64)
	return err == nil && d.Equal(rounded)
}

// literal compiles a constant.
func literal(x *syntax.Literal, receiver schema.ColumnSpec) (constant, error) {
	t := receiver.Type
	switch ok := spells(x, t); {
	case x.Kind == syntax.NullLiteral && ok:
		return nil, nil
	case x.Kind == syntax.NullLiteral:
		return nil, diag.Invalidf("Invalid null value for counter increment/decrement").At(x)
	case !ok:
		err := diag.Invalidf(`Invalid %s constant (%s) for "%s" of type %s`, literalKinds[x.Kind].name, x.Text, receiver.Name, t).At(x)
		err.Hint = quotingAdvice(x, t)
		return nil, err
	}
	v, err := parseLiteral(x, t)
	return v, diag.Locate(err, x)
}

// quotingAdvice explains the commonest misfits, those of quotes.
func quotingAdvice(x *syntax.Literal, t *types.Type) string {
	if x.Kind != syntax.StringLiteral {
		if t.Kind == types.KindText || t.Kind == types.KindASCII {
			return "Put it in single quotes: " + syntax.QuoteString(x.Text)
		}
		return ""
	}
	if t.IsNative() && x.Text != "" && t.Kind != types.KindBlob {
		if _, err := t.Parse(x.Text); err == nil {
			return "Write it without quotes: " + x.Text
		}
	}
	return ""
}

func parseLiteral(x *syntax.Literal, t *types.Type) ([]byte, error) {
	switch {
	case x.Kind == syntax.HexLiteral:
		digits := x.Text[len("0x"):]
		v, err := hex.AppendDecode([]byte{}, []byte(digits))
		if err != nil {
			return nil, diag.Invalidf("cannot parse '%s' as hex bytes", digits).Hintf("Each byte takes two digits")
		}
		return t.Canonical(v)
	case t.Kind == types.KindCounter:
		return types.Bigint.Parse(x.Text)
	case t.Kind == types.KindTuple:
		return parseTuple(t, x.Text)
	}
	return t.Parse(x.Text)
}

// parseTuple reads the old spelling of a tuple, 'a:b:c', in which @ is null and
// a backslash escapes either sign.
func parseTuple(t *types.Type, text string) ([]byte, error) {
	fields := splitAtColons(text)
	if len(fields) > len(t.Elems) {
		return nil, diag.Invalidf("Invalid tuple literal: too many elements. Type %s expects %d but got %d", t, len(t.Elems), len(fields))
	}
	unescape := strings.NewReplacer(`\:`, ":", `\@`, "@")
	parts := make([][]byte, len(fields))
	for i, field := range fields {
		if field == "@" {
			continue
		}
		var err error
		if parts[i], err = t.Elems[i].Parse(unescape.Replace(field)); err != nil {
			return nil, err
		}
	}
	return t.Join([]byte{}, parts), nil
}

func splitAtColons(text string) []string {
	if text == "" {
		return nil
	}
	var fields []string
	start := 0
	for i := range len(text) {
		if text[i] == ':' && (i == 0 || text[i-1] != '\\') {
			fields = append(fields, text[start:i])
			start = i + 1
		}
	}
	return append(fields, text[start:])
}
