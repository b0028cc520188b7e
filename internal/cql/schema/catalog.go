package schema

import (
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// NewCatalog returns a catalog with no keyspaces.
func NewCatalog() *Catalog {
	return &Catalog{Keyspaces: map[string]*Keyspace{}, Version: [16]byte(types.NewUUID())}
}

// Keyspace returns the named keyspace. An empty name means that the statement
// gave none and none is in use.
func (c *Catalog) Keyspace(name string) (*Keyspace, error) {
	if k := c.Keyspaces[name]; k != nil {
		return k, nil
	}
	if name == "" {
		return nil, errNoKeyspace()
	}
	return nil, syntax.Suggest(diag.Invalidf("keyspace %s does not exist", name), name, sortedKeys(c.Keyspaces))
}

// Table returns the named table, which is in the given keyspace unless its name
// says otherwise.
func (c *Catalog) Table(keyspace string, name syntax.QualifiedName) (*Table, error) {
	if name.Keyspace != "" {
		keyspace = name.Keyspace
	}
	k, err := c.Keyspace(keyspace)
	if err != nil {
		return nil, diag.Locate(err, name)
	}
	if t := k.Tables[name.Name]; t != nil {
		return t, nil
	}
	return nil, syntax.Suggest(diag.Invalidf("table %s does not exist", name.Name).At(name), name.Name, sortedKeys(k.Tables))
}

func errNoKeyspace() *diag.Error {
	return diag.Invalidf("No keyspace has been specified").Hintf("USE a keyspace, or explicitly specify keyspace.tablename")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// qualify returns keyspace.name as CQL.
func qualify(keyspace, name string) string {
	return syntax.QuoteName(keyspace) + "." + syntax.QuoteName(name)
}

// orEmpty returns the named keyspace, or else one with nothing in it.
func (c *Catalog) orEmpty(name string) *Keyspace {
	if k := c.Keyspaces[name]; k != nil {
		return k
	}
	return &Keyspace{Name: name}
}
