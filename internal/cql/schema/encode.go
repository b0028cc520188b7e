package schema

import (
	"encoding/json"
	"fmt"

	"github.com/partita-db/partita/internal/cql/types"
)

// The stored form of a catalog is JSON. It is on users' disks, so its names
// never change; a change that an older program would misread needs a new
// storedFormat.
const storedFormat = 1

type storedCatalog struct {
	Format    int              `json:"format"`
	Version   string           `json:"version"`
	Keyspaces []storedKeyspace `json:"keyspaces"`
}

type storedKeyspace struct {
	Name          string            `json:"name"`
	Replication   map[string]string `json:"replication"`
	DurableWrites bool              `json:"durable_writes"`
	Types         []storedUserType  `json:"types,omitempty"`  // each after those it uses
	Tables        []storedTable     `json:"tables,omitempty"` // only in a data folder of format 1
}

type storedUserType struct {
	Name   string        `json:"name"`
	Fields []storedField `json:"fields"`
}

type storedField struct {
	Name string `json:"name"`
	storedType
}

// storedType names a user type, which its keyspace defines.
type storedType struct {
	Type      string       `json:"type"` // a native type, or one of compoundNames
	User      string       `json:"user,omitempty"`
	Of        []storedType `json:"of,omitempty"`
	Frozen    bool         `json:"frozen,omitempty"`
	Dimension int          `json:"dimension,omitempty"`
}

var compoundNames = map[types.Kind]string{
	types.KindList: "list", types.KindSet: "set", types.KindMap: "map",
	types.KindTuple: "tuple", types.KindUser: "user", types.KindVector: "vector",
}

type storedTable struct {
	Name         string          `json:"name"`
	ID           string          `json:"id"`
	Columns      []storedColumn  `json:"columns"`
	NextColumnID uint32          `json:"next_column_id"`
	Dropped      []storedDropped `json:"dropped,omitempty"`
	Indexes      []storedIndex   `json:"indexes,omitempty"`
	Options      *Options        `json:"options,omitempty"` // absent if all are the defaults
}

type storedColumn struct {
	ID uint32 `json:"id"`
	storedField
	Kind       string `json:"kind"`
	Descending bool   `json:"descending,omitempty"`
}

type storedDropped struct {
	storedField
	Kind      string `json:"kind"`
	Timestamp int64  `json:"timestamp"`
	ID        uint32 `json:"id,omitempty"`
}

type storedIndex struct {
	Name    string            `json:"name"`
	Column  string            `json:"column"`
	Part    string            `json:"part,omitempty"`
	Class   string            `json:"class,omitempty"` // absent for a legacy index
	Options map[string]string `json:"options,omitempty"`
}

// Encode returns the table's stored form.
func (t *Table) Encode() []byte { return marshal(storeTable(t)) }

// DecodeTable adds a stored table to a catalog that has come from Decode, and is
// not yet in use.
func (c *Catalog) DecodeTable(keyspace string, data []byte) error {
	k := c.Keyspaces[keyspace]
	if k == nil {
		return fmt.Errorf("the stored schema is damaged: it lacks the keyspace %s", keyspace)
	}
	var stored storedTable
	err := json.Unmarshal(data, &stored)
	if err == nil {
		k.Tables[stored.Name], err = stored.load(k)
	}
	if err != nil {
		return fmt.Errorf("the stored schema of table %s.%s is damaged: %w", keyspace, stored.Name, err)
	}
	return nil
}

// EncodeOutline returns the stored form of all but the catalog's tables.
func (c *Catalog) EncodeOutline() []byte {
	stored := storedCatalog{Format: storedFormat, Version: uuidText(c.Version)}
	for _, name := range sortedKeys(c.Keyspaces) {
		stored.Keyspaces = append(stored.Keyspaces, storeKeyspace(c.Keyspaces[name]))
	}
	return marshal(stored)
}

func marshal[T storedCatalog | storedTable](stored T) []byte {
	data, err := json.Marshal(stored)
	if err != nil {
		panic(fmt.Sprintf("schema: %v", err)) // only NaN can fail, and no option may be that
	}
	return data
}

func storeKeyspace(k *Keyspace) storedKeyspace {
	stored := storedKeyspace{Name: k.Name, Replication: k.Replication, DurableWrites: k.DurableWrites}
	for _, u := range k.OrderedTypes() {
		fields := make([]storedField, len(u.Fields))
		for i, name := range u.Fields {
			fields[i] = storedField{name, storeType(u.Elems[i])}
		}
		stored.Types = append(stored.Types, storedUserType{u.Name, fields})
	}
	return stored
}

func storeTable(t *Table) storedTable {
	stored := storedTable{Name: t.Name, ID: uuidText(t.ID), NextColumnID: t.NextColumnID}
	stored.Columns = make([]storedColumn, len(t.Columns))
	for i, c := range t.Columns {
		stored.Columns[i] = storedColumn{c.ID, storedField{c.Name, storeType(c.Type)}, c.Kind.String(), c.Descending}
	}
	for _, d := range t.Dropped {
		stored.Dropped = append(stored.Dropped, storedDropped{storedField{d.Name, storeType(d.Type)}, d.Kind.String(), d.Timestamp, d.ID})
	}
	for _, i := range t.Indexes {
		stored.Indexes = append(stored.Indexes, storedIndex{i.Name, i.Column, partNames[i.Part], i.Class, i.Options})
	}
	if !t.Options.equal(defaultOptions) {
		stored.Options = &t.Options
	}
	return stored
}

func storeType(t *types.Type) storedType {
	name, compound := compoundNames[t.Kind]
	if !compound {
		return storedType{Type: t.String()}
	}
	stored := storedType{Type: name, User: t.Name, Dimension: t.Dimension}
	stored.Frozen = t.Frozen && (t.IsCollection() || t.Kind == types.KindUser)
	if t.Kind != types.KindUser {
		for _, e := range t.Elems {
			stored.Of = append(stored.Of, storeType(e))
		}
	}
	return stored
}
