package access

import (
	"cmp"
	"fmt"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// resource is a thing on which permissions are granted. Its zero value is none.
type resource struct {
	Kind     syntax.ResourceKind `json:"kind"`
	Keyspace string              `json:"keyspace,omitempty"`
	Name     string              `json:"name,omitempty"`
}

var (
	allKeyspaces = resource{Kind: syntax.AllKeyspaces}
	allRoles     = resource{Kind: syntax.AllRoles}
)

func keyspaceOf(name string) resource      { return resource{syntax.OneKeyspace, name, ""} }
func tablesIn(keyspace string) resource    { return resource{syntax.AllTables, keyspace, ""} }
func roleNamed(name string) resource       { return resource{syntax.OneRole, "", name} }
func table(keyspace, name string) resource { return resource{syntax.OneTable, keyspace, name} }

// tableAt resolves a name as a statement that runs in the given keyspace means it.
func tableAt(current string, name syntax.QualifiedName) resource {
	return table(cmp.Or(name.Keyspace, current), name.Name)
}

// kinds has each kind's parent, and Cassandra's two ways to write it: for people,
// and in system_auth. The formats take the keyspace and then the name.
var kinds = map[syntax.ResourceKind]struct {
	parent       syntax.ResourceKind
	phrase, path string
}{
	syntax.AllKeyspaces:      {"", "<all keyspaces>%s%s", "data%s%s"},
	syntax.OneKeyspace:       {syntax.AllKeyspaces, "<keyspace %s>%s", "data/%s%s"},
	syntax.AllTables:         {syntax.OneKeyspace, "<all tables in %s>%s", "data/%s/*%s"},
	syntax.OneTable:          {syntax.AllTables, "<table %s.%s>", "data/%s/%s"},
	syntax.AllRoles:          {"", "<all roles>%s%s", "roles%s%s"},
	syntax.OneRole:           {syntax.AllRoles, "<role %s%s>", "roles/%s%s"},
	syntax.AllFunctions:      {"", "<all functions>%s%s", "functions%s%s"},
	syntax.KeyspaceFunctions: {syntax.AllFunctions, "<all functions in %s>%s", "functions/%s%s"},
	syntax.OneFunction:       {syntax.KeyspaceFunctions, "<function %s.%s>", "functions/%s/%s"},
	syntax.AllMBeans:         {"", "<all mbeans>%s%s", "mbean%s%s"},
	syntax.OneMBean:          {syntax.AllMBeans, "<mbean %s%s>", "mbean/%s%s"},
}

func (r resource) String() string { return fmt.Sprintf(kinds[r.Kind].phrase, r.Keyspace, r.Name) }

func (r resource) path() string { return fmt.Sprintf(kinds[r.Kind].path, r.Keyspace, r.Name) }

// parent returns the resource whose grants hold for r too, or none.
func (r resource) parent() resource {
	parent := resource{Kind: kinds[r.Kind].parent}
	if kinds[parent.Kind].parent != "" {
		parent.Keyspace = r.Keyspace
	}
	return parent
}

// createdBy returns the resources that a change of schema brought into being.
func createdBy(c schema.Change) []resource {
	switch {
	case c.Action == schema.Created && c.Kind == syntax.KeyspaceObject:
		return []resource{keyspaceOf(c.Keyspace), {Kind: syntax.KeyspaceFunctions, Keyspace: c.Keyspace}}
	case c.Action == schema.Created && c.Kind == syntax.TableObject:
		return []resource{table(c.Keyspace, c.Name)}
	}
	return nil
}
