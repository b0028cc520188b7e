package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// jsonColumn names the result of SELECT JSON and the marker of INSERT JSON.
const jsonColumn = "[json]"

// JSONRow is the object of INSERT JSON.
type JSONRow struct {
	table   *schema.Table
	text    Term
	omitted []byte   // null or unset
	parsed  [][]byte // of a literal
}

// JSONRow compiles x, a string or a marker, as a row of t.
func (s *Scope) JSONRow(x syntax.Expr, t *schema.Table, defaultUnset bool) (*JSONRow, error) {
	text, err := s.Term(x, schema.ColumnSpec{Keyspace: t.Keyspace, Table: t.Name, Name: jsonColumn, Type: types.Text})
	if err != nil {
		return nil, err
	}
	j := &JSONRow{table: t, text: text}
	if defaultUnset {
		j.omitted = types.Unset
	}
	if literal, ok := text.(constant); ok {
		if j.parsed, err = j.parse(literal); err != nil {
			return nil, diag.Locate(err, x)
		}
	}
	return j, nil
}

// Eval returns the row by Column.Position. It may be shared: do not change it.
func (j *JSONRow) Eval(env *Env) ([][]byte, error) {
	if j.parsed != nil {
		return j.parsed, nil
	}
	text, err := j.text.Eval(env)
	if err != nil {
		return nil, err
	}
	return j.parse(text)
}

func (j *JSONRow) parse(text []byte) ([][]byte, error) {
	members, err := decodeObject(text)
	if err != nil {
		return nil, err
	}
	row := make([][]byte, len(j.table.Columns))
	for i, c := range j.table.Columns {
		row[i] = j.omitted
		if member, ok := members[c.Name]; ok {
			if row[i], err = c.Type.ParseJSON(member); err != nil {
				return nil, diag.Invalidf("Error decoding JSON value for %s: %v", c.Name, err)
			}
			delete(members, c.Name)
		}
	}
	if len(members) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(members)))
		var columns []string
		for _, c := range j.table.Columns {
			columns = append(columns, c.Name)
		}
		return nil, syntax.Suggest(diag.Invalidf("JSON values map contains unrecognized column: %s", name), name, columns)
	}
	return row, nil
}

// decodeObject returns an object's members by the columns that they stand for.
// Like Cassandra, it ignores what follows the object, and lets a name with
// capitals or quotes beat the same name without.
func decodeObject(text []byte) (map[string]json.RawMessage, error) {
	var members map[string]json.RawMessage
	if text != nil {
		err := json.NewDecoder(bytes.NewReader(text)).Decode(&members)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = errors.New("expected an object, but got this kind of value: " + wrong.Value)
		}
		if err != nil {
			return nil, diag.Invalidf("Could not decode JSON string as a map: %v. (String was: %.200s)", err, text)
		}
	}
	if members == nil {
		return nil, diag.Invalidf("Got null for INSERT JSON values")
	}
	var respelt []string
	for key := range members {
		if types.JSONName(key) != key {
			respelt = append(respelt, key)
		}
	}
	if respelt == nil {
		return members, nil
	}
	slices.Sort(respelt)
	named := maps.Clone(members)
	for _, key := range respelt {
		delete(named, key)
	}
	for _, key := range respelt {
		named[types.JSONName(key)] = members[key]
	}
	return named, nil
}
