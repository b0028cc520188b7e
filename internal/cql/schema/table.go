package schema

import (
	"cmp"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// NewTable returns a table with a fresh ID and default options. It reads each
// column's Name, Type, Kind and Descending, keeps key columns in the order
// given, and checks nothing.
func NewTable(keyspace, name string, columns []Column) *Table {
	t := &Table{
		Keyspace: keyspace, Name: name, ID: [16]byte(types.NewTimeUUID(time.Now())),
		Options: defaultOptions, NextColumnID: uint32(len(columns)) + 1,
	}
	t.setColumns(slices.Clone(columns))
	for i, c := range t.Columns {
		c.ID = uint32(i) + 1
	}
	return t
}

// setColumns takes over columns, and puts them in the order of SELECT *.
func (t *Table) setColumns(columns []Column) {
	slices.SortStableFunc(columns, compareColumns)
	t.Columns = make([]*Column, len(columns))
	t.byName = make(map[string]*Column, len(columns))
	var count [Regular + 1]int
	for i := range columns {
		c := &columns[i]
		c.Position = i
		t.Columns[i], t.byName[c.Name] = c, c
		count[c.Kind]++
	}
	partition, key := count[PartitionKey], count[PartitionKey]+count[Clustering]
	t.PartitionKey, t.Clustering = t.Columns[:partition:partition], t.Columns[partition:key:key]
}

// compareColumns leaves key columns as they are. Among the others Cassandra puts
// first a single-cell column whose name starts outside ASCII.
func compareColumns(a, b Column) int {
	if a.Kind != b.Kind || a.IsKey() {
		return cmp.Compare(a.Kind, b.Kind)
	}
	ordinary := func(c Column) bool { return c.Name < "\x80" || c.Type.IsMultiCell() }
	return cmp.Or(falseFirst(ordinary(a), ordinary(b)), cmp.Compare(a.Name, b.Name))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// copyColumns returns the columns for editing.
func (t *Table) copyColumns() []Column {
	columns := make([]Column, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = *c
	}
	return columns
}

// String returns keyspace.table as CQL.
func (t *Table) String() string { return qualify(t.Keyspace, t.Name) }

// Column returns the named column, or nil.
func (t *Table) Column(name string) *Column { return t.byName[name] }

// Resolve returns the column that a statement names.
func (t *Table) Resolve(id syntax.Ident) (*Column, error) {
	if c := t.Column(id.Name); c != nil {
		return c, nil
	}
	err := diag.Invalidf("Undefined column name %s in table %s", syntax.QuoteName(id.Name), t).At(id)
	return nil, syntax.Suggest(err, id.Name, sortedKeys(t.byName))
}

// Spec describes one of the table's columns to a client.
func (t *Table) Spec(c *Column) ColumnSpec {
	return ColumnSpec{Keyspace: t.Keyspace, Table: t.Name, Name: c.Name, Type: c.Type}
}

// HasStatics reports whether the table has a static column.
func (t *Table) HasStatics() bool {
	first := len(t.PartitionKey) + len(t.Clustering)
	return first < len(t.Columns) && t.Columns[first].Kind == Static
}

// IsCounter reports whether the table is for counters. It stays so when the
// last of them is dropped.
func (t *Table) IsCounter() bool {
	if last := t.Columns[len(t.Columns)-1]; !last.IsKey() {
		return last.Type.Kind == types.KindCounter
	}
	return len(t.Dropped) > 0 && t.Dropped[0].Type.Kind == types.KindCounter
}

// IndexesOn returns the indexes of a column.
func (t *Table) IndexesOn(c *Column) []*Index {
	var on []*Index
	for _, i := range t.Indexes {
		if i.Column == c.Name {
			on = append(on, i)
		}
	}
	return on
}
