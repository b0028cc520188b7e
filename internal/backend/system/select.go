package system

import (
	"iter"
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/read"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

func prepareSelect(keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	sel := *parsed.Statement.(*syntax.Select)
	t, err := builtIn().Table(keyspace, sel.From)
	if err != nil {
		return nil, err
	}
	sel.AllowFiltering = sel.AllowFiltering || isVirtual(t.Keyspace) // as in Cassandra
	filtering := *parsed
	filtering.Statement = &sel
	prepared, err := read.Prepare(builtIn(), keyspace, &filtering)
	if err != nil {
		return nil, err
	}
	fill := sources[t.Keyspace+"."+t.Name]
	return &statement{prepared.Signature(), func(v view, r *backend.Request) error {
		s := sheet{view: v, table: t, where: sel.Where, values: r.Values}
		if fill != nil {
			fill(&s)
		}
		prepared.RunOn(s.rows, r)
		return r.Err
	}}, nil
}

// sheet gathers a system table's rows for one request. It may hold more than
// the WHERE clause selects, since that is applied afterwards.
type sheet struct {
	view
	table  *schema.Table
	where  []syntax.Relation
	values [][]byte
	rows   [][][]byte
}

// cells holds a row's values by column. One that is left out is null.
type cells = map[string][]byte

func (s *sheet) add(values cells) {
	row := make([][]byte, len(s.table.Columns))
	for i, c := range s.table.Columns {
		row[i] = values[c.Name]
	}
	s.rows = append(s.rows, row)
}

// wanted returns the only names that the request can match in a column, if its
// WHERE clause plainly lists them.
func (s *sheet) wanted(column string) (names []string, listed bool) {
	for _, r := range s.where {
		if c, ok := r.Left.(*syntax.Column); !ok || c.Name != column {
			continue
		}
		switch {
		case r.Op == syntax.Eq:
			return s.texts([]syntax.Expr{r.Right})
		case r.Op == syntax.In && r.Right == nil:
			return s.texts(r.List)
		}
	}
	return nil, false
}

// texts returns the distinct values of terms, unless one is more than a
// constant or a marker.
func (s *sheet) texts(terms []syntax.Expr) (texts []string, plain bool) {
	for _, term := range terms {
		if literal, ok := term.(*syntax.Literal); ok {
			texts = append(texts, literal.Text)
		} else if marker, ok := term.(*syntax.Marker); ok && marker.Index < len(s.values) {
			texts = append(texts, string(s.values[marker.Index]))
		} else {
			return nil, false
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts), true
}

// keyspaces yields the virtual keyspaces or the others, as far as the request
// can match them.
func (s *sheet) keyspaces(virtual bool) iter.Seq[*schema.Keyspace] {
	names, listed := s.wanted("keyspace_name")
	if !listed {
		names = s.keyspaceNames()
	}
	return func(yield func(*schema.Keyspace) bool) {
		for _, name := range names {
			if k := s.keyspace(name); k != nil && isVirtual(name) == virtual && !yield(k) {
				return
			}
		}
	}
}

// tables returns the tables of those keyspaces that the request can match.
func (s *sheet) tables(virtual bool) []*schema.Table {
	// system."IndexInfo" has a keyspace's name under table_name.
	names, listed := s.wanted("table_name")
	listed = listed && s.table.Column("keyspace_name") != nil
	var tables []*schema.Table
	for k := range s.keyspaces(virtual) {
		if !listed {
			tables = slices.AppendSeq(tables, maps.Values(k.Tables))
			continue
		}
		for _, name := range names {
			if t := k.Tables[name]; t != nil {
				tables = append(tables, t)
			}
		}
	}
	return tables
}
