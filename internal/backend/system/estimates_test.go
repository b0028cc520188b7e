package system_test

import (
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine"
)

func TestEstimatesAreNearTheTruth(t *testing.T) {
	db, err := engine.Open(engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	exec := func(text string, values ...[]byte) [][][]byte {
		t.Helper()
		table, err := backend.Exec(t.Context(), system.Wrap(db, system.Node{}), "", text, values...)
		if err != nil {
			t.Fatal(err)
		}
		return table.Rows
	}
	exec("CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy'}")
	exec("CREATE TABLE k.t (p int, c int, v blob, PRIMARY KEY (p, c))")
	written := int32(0)
	for _, want := range []struct{ partitions, slack, size int64 }{{0, 0, 0}, {100, 0, 2 * 108}, {2000, 300, 2 * 108}} {
		for ; int64(written) < want.partitions; written++ {
			exec("UPDATE k.t SET v = ? WHERE p = ? AND c IN (1, 2)", make([]byte, 100), types.Int32(written))
		}
		rows := exec("SELECT partitions_count, mean_partition_size FROM system.size_estimates WHERE keyspace_name = 'k'")
		partitions, size := types.AsInt(rows[0][0]), types.AsInt(rows[0][1])
		if len(rows) != 1 || max(partitions-want.partitions, want.partitions-partitions) > want.slack || size != want.size {
			t.Errorf("%d partitions of %d bytes were estimated as %d of %d", want.partitions, want.size, partitions, size)
		}
	}
}
