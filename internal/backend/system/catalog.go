package system

import (
	"crypto/md5"
	_ "embed"
	"sync"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

//go:embed tables.cql
var tableDefinitions string

// builtIn returns the catalog of the system keyspaces, which never changes. A
// fault in tables.cql is a bug, and panics.
var builtIn = sync.OnceValue(func() *schema.Catalog {
	definitions, errs := syntax.ParseFile(tableDefinitions)
	if len(errs) > 0 {
		panic(errs[0])
	}
	c := schema.NewCatalog()
	for _, definition := range definitions {
		create := definition.Statement.(*syntax.CreateTable)
		name := create.Name.Keyspace
		if c.Keyspaces[name] == nil {
			c.Keyspaces[name] = &schema.Keyspace{
				Name: name, Replication: replication(name), DurableWrites: true, Tables: map[string]*schema.Table{},
			}
		}
		t, err := c.DefineTable(name, create)
		if err != nil {
			panic(err)
		}
		t.ID = nameUUID(name + t.Name)
		c.Keyspaces[name].Tables[t.Name] = t
	}
	return c
})

func replication(keyspace string) map[string]string {
	const strategies = "org.apache.cassandra.locator."
	factor, replicated := map[string]string{"system_auth": "1", "system_traces": "2", "system_distributed": "3"}[keyspace]
	if !replicated {
		return map[string]string{"class": strategies + "LocalStrategy"}
	}
	return map[string]string{"class": strategies + "SimpleStrategy", "replication_factor": factor}
}

// isVirtual reports whether a keyspace is one that system_virtual_schema lists,
// and system_schema does not.
func isVirtual(keyspace string) bool {
	return keyspace == "system_views" || keyspace == "system_virtual_schema"
}

// nameUUID returns the version 3 UUID of a name, as Java makes it.
func nameUUID(name string) [16]byte {
	id := md5.Sum([]byte(name))
	id[6] = id[6]&0x0F | 0x30
	id[8] = id[8]&0x3F | 0x80
	return id
}
