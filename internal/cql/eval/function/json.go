package function

import (
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

func (l *library) addJSON() {
	l.unary("to_json", "any", toJSON)
	l.unary("tojson", "any", toJSON)
	l.unary("from_json", "text", fromJSON)
	l.unary("fromjson", "text", fromJSON)
}

func toJSON(c *instance) (*Function, error) {
	t, err := c.typeOf(0, nil)
	return &Function{Params: []*types.Type{t}, Returns: types.Text, Call: func(c *Context, args [][]byte) ([]byte, error) {
		v := args[0]
		if t.IsNative() && IsNull(t, v) {
			v = nil
		}
		return c.keep(t.AppendJSON(c.buf, v)), nil
	}}, err
}

func fromJSON(c *instance) (*Function, error) {
	if _, err := c.expect(0, types.Text); err != nil {
		return nil, err
	}
	t := c.Receiver
	if t == nil {
		return nil, diag.Invalidf("%s() cannot be used in the selection clause of a SELECT statement", c.Name.Name)
	}
	var f *Function
	f = strict("", t, func(_ *Context, args [][]byte) ([]byte, error) {
		v, err := t.ParseJSON(args[0])
		if err != nil && !misspeltDuration(err) {
			return nil, f.failure("execution of '%s[text]' failed: %v", f.FullName(), err)
		}
		return v, err
	}, types.Text)
	return f, nil
}

// misspeltDuration picks out the one fault that Cassandra's from_json reports
// as Invalid, and not as a failure of the function.
func misspeltDuration(err error) bool {
	message := diag.From(err).Message
	return strings.HasPrefix(message, "Invalid duration") ||
		strings.HasPrefix(message, "Unable to convert") && strings.HasSuffix(message, "to a duration")
}
