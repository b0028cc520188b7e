package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Decode reads what Encode wrote. It does not hold the schema to the rules of
// DDL again, which a later version may have tightened. An error means damage,
// or a format that is too new.
func Decode(data []byte) (*Catalog, error) {
	var stored storedCatalog
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, fmt.Errorf("the stored schema is damaged: %w", err)
	}
	if stored.Format != storedFormat {
		return nil, fmt.Errorf("the stored schema has format %d, and this version of Partita reads format %d", stored.Format, storedFormat)
	}
	version, ok := parseUUID(stored.Version)
	if !ok {
		return nil, errors.New("the stored schema is damaged: it has no version")
	}
	c := &Catalog{Keyspaces: map[string]*Keyspace{}, Version: version}
	for _, s := range stored.Keyspaces {
		k, err := s.load()
		if err != nil {
			return nil, fmt.Errorf("the stored schema of keyspace %s is damaged: %w", s.Name, err)
		}
		c.Keyspaces[k.Name] = k
	}
	return c, nil
}

func (s storedKeyspace) load() (*Keyspace, error) {
	k := (&Keyspace{Name: s.Name, Replication: s.Replication, DurableWrites: s.DurableWrites}).clone()
	for _, stored := range s.Types {
		u := &types.Type{Kind: types.KindUser, Keyspace: k.Name, Name: stored.Name}
		for _, field := range stored.Fields {
			t, err := field.load(k)
			if err != nil {
				return nil, fmt.Errorf("type %s: %w", stored.Name, err)
			}
			u.Fields, u.Elems = append(u.Fields, field.Name), append(u.Elems, t)
		}
		k.Types[u.Name] = u
	}
	for _, stored := range s.Tables {
		t, err := stored.load(k)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", stored.Name, err)
		}
		k.Tables[t.Name] = t
	}
	return k, nil
}

func (s storedTable) load(k *Keyspace) (*Table, error) {
	id, ok := parseUUID(s.ID)
	if !ok {
		return nil, errors.New("it has no id")
	}
	t := &Table{Keyspace: k.Name, Name: s.Name, ID: id, NextColumnID: s.NextColumnID, Options: defaultOptions}
	if s.Options != nil {
		t.Options = *s.Options
	}
	columns := make([]Column, len(s.Columns))
	for i, stored := range s.Columns {
		c, err := stored.column(k, stored.Kind)
		if err != nil {
			return nil, err
		}
		c.ID, c.Descending = stored.ID, stored.Descending
		columns[i] = c
	}
	if t.setColumns(columns); len(t.PartitionKey) == 0 {
		return nil, errors.New("it has no partition key")
	}
	for _, stored := range s.Dropped {
		c, err := stored.column(k, stored.Kind)
		if err != nil {
			return nil, err
		}
		t.Dropped = append(t.Dropped, DroppedColumn{c.Name, c.Type, c.Kind, stored.Timestamp, stored.ID})
	}
	for _, stored := range s.Indexes {
		part := slices.Index(partNames, stored.Part)
		if part < 0 || t.Column(stored.Column) == nil {
			return nil, fmt.Errorf("index %s has no target", stored.Name)
		}
		t.Indexes = append(t.Indexes, &Index{
			Name: stored.Name, Column: stored.Column, Part: syntax.IndexPart(part),
			StorageAttached: stored.Class != "", Class: stored.Class, Options: stored.Options,
		})
	}
	return t, nil
}

func (s storedField) column(k *Keyspace, kindName string) (Column, error) {
	kind := slices.Index(kindNames, kindName)
	if kind < 0 {
		return Column{}, fmt.Errorf("column %s has the unknown kind %q", s.Name, kindName)
	}
	t, err := s.load(k)
	return Column{Name: s.Name, Type: t, Kind: ColumnKind(kind)}, err
}

func (s storedType) load(k *Keyspace) (*types.Type, error) {
	elems := make([]*types.Type, len(s.Of))
	for i, e := range s.Of {
		var err error
		if elems[i], err = e.load(k); err != nil {
			return nil, err
		}
	}
	t := types.Native(s.Type)
	switch {
	case s.Type == types.LexicalUUID.String():
		t = types.LexicalUUID
	case s.Type == "user":
		t = k.Types[s.User]
	case s.Type == "list" && len(elems) == 1:
		t = types.ListOf(elems[0])
	case s.Type == "set" && len(elems) == 1:
		t = types.SetOf(elems[0])
	case s.Type == "map" && len(elems) == 2:
		t = types.MapOf(elems[0], elems[1])
	case s.Type == "vector" && len(elems) == 1:
		t = types.VectorOf(elems[0], s.Dimension)
	case s.Type == "tuple":
		t = types.TupleOf(elems...)
	}
	if t == nil {
		return nil, fmt.Errorf("unknown type %s %s", s.Type, s.User)
	}
	if s.Frozen {
		return t.Freeze(), nil
	}
	return t, nil
}
