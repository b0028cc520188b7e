package engine

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/engine/storage"
)

// Format numbers the layout of a data folder: its manifest, keys and rows.
//
// Format 1 kept every table in the manifest, and no ceiling on a space's
// timestamps. Such a folder becomes one of format 2 when it is opened.
const Format = 2

// manifest is the stored form of a state, but for its tables. Each of those
// describes its own space, so that a change of schema stores only what it changed.
type manifest struct {
	Format    int             `json:"format"`
	NextSpace uint32          `json:"next_space"`
	Schema    json.RawMessage `json:"schema"`
	Tables    []storedTable   `json:"tables,omitempty"` // in format 1
}

type storedTable struct {
	Keyspace string            `json:"keyspace"`
	Name     string            `json:"name"`
	Space    uint32            `json:"space"`
	Indexes  map[string]uint32 `json:"indexes,omitempty"`
	Schema   json.RawMessage   `json:"schema"` // in format 1, part of the manifest's
}

// record stages a state, given the tables that it has lost and gained since it was
// last recorded. An altered table is among both.
func (st *state) record(s *storage.Session, lost, gained []*table) error {
	for _, t := range lost {
		if err := s.Describe(t.space, nil); err != nil {
			return err
		}
	}
	for _, t := range gained {
		stored := storedTable{t.Keyspace, t.Name, t.space.Number(), map[string]uint32{}, t.Encode()}
		for _, x := range t.indexes {
			stored.Indexes[x.Name] = x.space.Number()
		}
		description, err := json.Marshal(stored)
		if err = cmp.Or(err, s.Describe(t.space, description)); err != nil {
			return err
		}
	}
	m, err := json.Marshal(manifest{Format: Format, NextSpace: st.nextSpace, Schema: st.catalog.EncodeOutline()})
	return cmp.Or(err, s.SetManifest(m))
}

// readManifest refuses a newer format. A database that has never had a schema has
// no manifest.
func readManifest(db *storage.DB) (*manifest, error) {
	stored, err := db.Manifest()
	if stored == nil || err != nil {
		return nil, err
	}
	var m manifest
	err = json.Unmarshal(stored, &m)
	if m.Format > Format {
		return nil, fmt.Errorf("the data folder has format %d, and this release reads formats up to %d: use a newer Partita", m.Format, Format)
	} else if err != nil {
		return nil, fmt.Errorf("the stored schema is damaged: %w", err)
	}
	return &m, nil
}

func loadState(db *storage.DB) (*state, error) {
	st := &state{catalog: schema.NewCatalog(), tables: map[*schema.Table]*table{}, nextSpace: 1}
	m, err := readManifest(db)
	if m == nil {
		return st, err
	}
	if st.catalog, err = schema.Decode(m.Schema); err != nil {
		return nil, err
	}
	st.nextSpace = m.NextSpace
	if err := st.openTables(db, m.Tables); err != nil {
		return nil, err
	}
	s := db.NewSession()
	defer s.Abort()
	if err := s.Exclude(); err != nil {
		return nil, err
	}
	if m.Format < Format {
		if err := st.record(s, nil, st.tablesNotIn(new(state))); err != nil {
			return nil, err
		}
	}
	return st, cmp.Or(dropUnrecorded(s, st), s.Settle())
}

func (st *state) openTables(db *storage.DB, tables []storedTable) error {
	err := db.Descriptions(func(description []byte) error {
		var stored storedTable
		if err := json.Unmarshal(description, &stored); err != nil {
			return fmt.Errorf("the stored schema is damaged: %w", err)
		}
		tables = append(tables, stored)
		return st.catalog.DecodeTable(stored.Keyspace, stored.Schema)
	})
	for _, stored := range tables {
		if err == nil {
			err = st.openTable(db, stored)
		}
	}
	return err
}

func (st *state) openTable(db *storage.DB, stored storedTable) error {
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
