package engine

import (
	"cmp"
	"math"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// state is the schema, and where each of its tables is stored. It never changes.
type state struct {
	catalog   *schema.Catalog
	tables    map[*schema.Table]*table
	nextSpace uint32
}

// table is a table in storage.
type table struct {
	*schema.Table
	space           *storage.Space
	indexes         []*index
	keepsClustering bool
	whole           *loader             // of every column
	applied         []schema.ColumnSpec // the first column of a conditional write's result
}

func newTable(t *schema.Table, space *storage.Space) *table {
	if t.IsCounter() {
		space.Unbound() // a counter's cell counts its timestamp up
	}
	return &table{
		Table: t, space: space, keepsClustering: rowkey.KeepsClustering(t), whole: newLoader(t, t.Columns, nil),
		applied: []schema.ColumnSpec{{Keyspace: t.Keyspace, Table: t.Name, Name: "[applied]", Type: types.Boolean}},
	}
}

// spaces lists the numbers of the table's space and of its indexes'.
func (t *table) spaces() []uint32 {
	numbers := []uint32{t.space.Number()}
	for _, x := range t.indexes {
		numbers = append(numbers, x.space.Number())
	}
	return numbers
}

// find returns the table that a statement was prepared on, unless it has changed.
func (st *state) find(t *schema.Table) (*table, error) {
	if found := st.tables[t]; found != nil {
		return found, nil
	}
	return nil, diag.Errorf(diag.Unprepared, "%s.%s has changed since the statement was prepared", t.Keyspace, t.Name)
}

// tablesNotIn lists the tables that another state lacks, or has in another form.
func (st *state) tablesNotIn(other *state) (tables []*table) {
	for def, t := range st.tables {
		if other.tables[def] != t {
			tables = append(tables, t)
		}
	}
	return tables
}

func (st *state) newSpace() *storage.Space {
	st.nextSpace++
	return storage.NewSpace(st.nextSpace - 1)
}

// dropUnrecorded deletes what an unfinished index build left in spaces whose
// numbers are yet to be given out. The session must be exclusive.
func dropUnrecorded(s *storage.Session, st *state) error {
	return cmp.Or(s.Checkpoint(), s.DropSpaces(st.nextSpace, math.MaxUint32), s.Checkpoint())
}
