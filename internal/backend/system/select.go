package system

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/read"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

func (d *decorator) prepareSelect(keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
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
	return &statement{prepared.Signature(), func(v view, r *backend.Request) error {
		s := sheet{view: v, table: t, where: sel.Where, values: r.Values}
		built := d.resume(&s)
		prepared.RunOn(built.rows, r)
		// Only the rows of system_schema follow from the catalog alone.
		if r.Result.PagingState != nil && t.Keyspace == "system_schema" {
			d.unfinished.Store(t, built)
		}
		return r.Err
	}}, nil
}

// builtRows are a table's rows, with what they were built from.
type builtRows struct {
	rows    read.Rows
	catalog *schema.Catalog
	scope   string
}

// resume returns the rows that were left by the table's last page if they serve
// s, or else builds them. Without this, the time that a driver takes to page
// through a schema would grow with the square of its size.
func (d *decorator) resume(s *sheet) builtRows {
	scope := fmt.Sprintf("%#v %#v", s.wanted("keyspace_name"), s.wanted("table_name"))
	left, _ := d.unfinished.LoadAndDelete(s.table)
	if built, ok := left.(builtRows); ok && built.catalog == s.catalog && built.scope == scope {
		return built
	}
	if fill := sources[s.table.Keyspace+"."+s.table.Name]; fill != nil {
		fill(s)
	}
	return builtRows{read.NewRows(s.table, s.rows), s.catalog, scope}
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

// wanted returns the only names that the request can match in a column, or nil
// unless its WHERE clause plainly lists some.
func (s *sheet) wanted(column string) []string {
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
	return nil
}

// texts returns the distinct values of terms, or nil if one is more than a
// constant or a marker.
func (s *sheet) texts(terms []syntax.Expr) (texts []string) {
	for _, term := range terms {
		if literal, ok := term.(*syntax.Literal); ok {
			texts = append(texts, literal.Text)
		} else if marker, ok := term.(*syntax.Marker); ok && marker.Index < len(s.values) {
			texts = append(texts, string(s.values[marker.Index]))
		} else {
			return nil
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// keyspaces yields the virtual keyspaces or the others, as far as the request
// can match them.
func (s *sheet) keyspaces(virtual bool) iter.Seq[*schema.Keyspace] {
	names := s.wanted("keyspace_name")
	if names == nil {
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
	var names []string
	if s.table.Name != "IndexInfo" { // whose table_name holds a keyspace's name
		names = s.wanted("table_name")
	}
	var tables []*schema.Table
	for k := range s.keyspaces(virtual) {
		if names == nil {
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
