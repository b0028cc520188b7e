package codegen

import (
	"regexp"
	"slices"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// partOfColumn matches the names that CQL gives to markers such as those of IN ? and
// m[?], which read better the other way round: id_in, m_key.
var partOfColumn = regexp.MustCompile(`^(in|key|value|idx)\((.*)\)$`)

// parametersOf returns a statement's parameters, and which of them each marker is.
// Markers of one name and type share one. Written is the table that a write is to.
func parametersOf(parsed *syntax.Parsed, specs []schema.ColumnSpec, written *table) (parameters []column, ofMarker []int) {
	markers := make(markerColumns, len(specs))
	for i, spec := range specs {
		markers[i] = column{partOfColumn.ReplaceAllString(spec.Name, "${2}_$1"), spec.Type, required}
	}
	markers.describe(parsed.Statement, written)

	byName := map[[2]string]int{}
	for i, c := range markers {
		key := [2]string{parsed.Markers[i].Name, c.typ.Freeze().String()}
		at, shared := byName[key]
		if key[0] != "" {
			c.name = key[0]
		}
		if !shared || key[0] == "" {
			at, parameters = len(parameters), append(parameters, c)
		}
		parameters[at].presence = min(parameters[at].presence, c.presence)
		byName[key], ofMarker = at, append(ofMarker, at)
	}
	return parameters, ofMarker
}

// markerColumns has a column for each marker of a statement.
type markerColumns []column

// describe lets a marker be null where it is the whole of a column that may be, and
// tells apart the markers that a statement has for one column.
func (m markerColumns) describe(statement syntax.Statement, written *table) {
	switch s := statement.(type) {
	case *syntax.Select:
		for _, r := range s.Where {
			switch r.Op {
			case syntax.Greater, syntax.GreaterEq:
				m.rename(r.Right, "", "_from")
			case syntax.Less, syntax.LessEq:
				m.rename(r.Right, "", "_to")
			}
		}
	case *syntax.Insert:
		for i, name := range s.Columns {
			m.likeColumn(s.Values[i], written, name.Name)
		}
	case *syntax.Update:
		for _, a := range s.Set {
			if a.Op == syntax.Assign {
				m.likeColumn(a.Value, written, columnName(a.Target))
			}
		}
	}
	for _, r := range syntax.ConditionsOf(statement).If {
		m.rename(r.Right, "if_", "")
		if r.Op == syntax.Eq || r.Op == syntax.NotEq {
			m.likeColumn(r.Right, written, columnName(r.Left))
		}
	}
}

func (m markerColumns) rename(x syntax.Expr, prefix, suffix string) {
	if marker, ok := x.(*syntax.Marker); ok {
		m[marker.Index].name = prefix + m[marker.Index].name + suffix
	}
}

// likeColumn lets x be null if the named column may be. Without a name it stands for
// an element or a field, which always may.
func (m markerColumns) likeColumn(x syntax.Expr, t *table, name string) {
	if marker, ok := x.(*syntax.Marker); ok {
		m[marker.Index].presence = nullableUnless(slices.ContainsFunc(t.columns, func(c column) bool {
			return c.name == name && c.presence == required
		}))
	}
}
