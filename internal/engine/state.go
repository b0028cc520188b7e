package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// Format numbers the layout of a data folder: its manifest, keys and rows.
const Format = 1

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

func (st *state) newSpace() *storage.Space {
	st.nextSpace++
	return storage.NewSpace(st.nextSpace - 1)
}

// manifest is the stored form of a state.
type manifest struct {
	Format    int             `json:"format"`
	NextSpace uint32          `json:"next_space"`
	Tables    []storedTable   `json:"tables"`
	Schema    json.RawMessage `json:"schema"`
}

type storedTable struct {
	Keyspace string            `json:"keyspace"`
	Name     string            `json:"name"`
	Space    uint32            `json:"space"`
	Indexes  map[string]uint32 `json:"indexes,omitempty"`
}

func (st *state) encode() ([]byte, error) {
	m := manifest{Format: Format, NextSpace: st.nextSpace, Schema: st.catalog.Encode()}
	for _, t := range st.tables {
		stored := storedTable{t.Keyspace, t.Name, t.space.Number(), map[string]uint32{}}
		for _, x := range t.indexes {
			stored.Indexes[x.Name] = x.space.Number()
		}
		m.Tables = append(m.Tables, stored)
	}
	return json.Marshal(m)
}

func loadState(db *storage.DB) (*state, error) {
	st := &state{catalog: schema.NewCatalog(), tables: map[*schema.Table]*table{}, nextSpace: 1}
	stored, err := db.Manifest()
	if stored == nil || err != nil {
		return st, err
	}
	var m manifest
	err = json.Unmarshal(stored, &m)
	if m.Format > Format {
		return nil, fmt.Errorf("the data folder has format %d, and this release reads formats up to %d: use a newer Partita", m.Format, Format)
	}
	if err == nil {
		st.catalog, err = schema.Decode(m.Schema)
	}
	if err != nil {
		return nil, fmt.Errorf("the stored schema is damaged: %w", err)
	}
	st.nextSpace = m.NextSpace
	for _, stored := range m.Tables {
		if err := st.open(db, stored); err != nil {
			return nil, err
		}
	}
	s := db.NewSession()
	defer s.Abort()
	if err := s.Exclude(); err != nil {
		return nil, err
	}
	return st, dropUnrecorded(s, st)
}

func (st *state) open(db *storage.DB, stored storedTable) error {
	ks := st.catalog.Keyspaces[stored.Keyspace]
	if ks == nil || ks.Tables[stored.Name] == nil {
		return fmt.Errorf("the stored schema is damaged: it lacks %s.%s", stored.Keyspace, stored.Name)
	}
	space, err := db.OpenSpace(stored.Space)
	if err != nil {
		return err
	}
	t := newTable(ks.Tables[stored.Name], space)
	for _, def := range t.Indexes {
		t.indexes = append(t.indexes, newIndex(t.Table, def, storage.NewSpace(stored.Indexes[def.Name])))
	}
	st.tables[t.Table] = t
	return nil
}

// dropUnrecorded deletes what an unfinished index build left in spaces whose
// numbers are yet to be given out. The session must be exclusive.
func dropUnrecorded(s *storage.Session, st *state) error {
	return cmp.Or(s.Checkpoint(), s.DropSpaces(st.nextSpace, math.MaxUint32), s.Checkpoint())
}
