//go:build external

package system_test

import (
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/test/harness"
)

func dialCassandra(t *testing.T) func(text string) []string {
	conn, err := client.Dial(t.Context(), string(harness.FindCassandra(t)), client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return func(text string) []string {
		t.Helper()
		result, err := conn.Exec(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return spell(&backend.Table{Columns: result.Columns, Rows: result.Rows})
	}
}

func TestSystemTablesAreCassandras(t *testing.T) {
	cassandra, n := dialCassandra(t), start(t, system.Node{}, "")
	for _, catalog := range []string{"system_schema", "system_virtual_schema"} {
		tables := n.rows("SELECT keyspace_name, table_name FROM " + catalog + ".tables")
		if len(tables) < 5 {
			t.Errorf("%s lists only %v", catalog, tables)
		}
		for _, table := range tables {
			keyspace, name, _ := strings.Cut(table, "|")
			where := " WHERE keyspace_name = '" + keyspace + "' AND table_name = '" + name + "'"
			columns := "SELECT * FROM " + catalog + ".columns" + where
			n.expect(columns, cassandra(columns)...)
		}
	}
	for _, text := range []string{
		"SELECT table_name, id, flags FROM system_schema.tables WHERE keyspace_name = 'system_schema'",
		"SELECT table_name FROM system_virtual_schema.tables WHERE keyspace_name = 'system_virtual_schema'",
	} {
		n.expect(text, cassandra(text)...)
	}
}

// What we describe, Cassandra creates, and then describes in the same words.
func TestCassandraRecreatesTheSchema(t *testing.T) {
	cassandra, keyspace := dialCassandra(t), harness.NewKeyspaceName()
	describe := "DESCRIBE KEYSPACE " + keyspace + " WITH INTERNALS"
	var script strings.Builder
	for _, row := range start(t, system.Node{}, richSchema).rows("DESCRIBE SCHEMA WITH INTERNALS") {
		script.WriteString(strings.SplitN(row, "|", 4)[3] + "\n")
	}
	renamed := strings.NewReplacer("KEYSPACE ks", "KEYSPACE "+keyspace, " ks.", " "+keyspace+".").Replace(script.String())
	defer cassandra("DROP KEYSPACE IF EXISTS " + keyspace)
	for statement := range strings.SplitSeq(strings.TrimSuffix(renamed, ";\n"), ";\n") {
		cassandra(statement)
	}
	start(t, system.Node{}, renamed).expect(describe, cassandra(describe)...)
}
