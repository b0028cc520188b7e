package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// Cassandra's default limits on a batch that spans partitions.
const (
	batchWarnSize       = 5 << 10
	batchFailSize       = 50 << 10
	batchWarnPartitions = 10
)

// What Cassandra adds to the size of a batch for each thing in it.
const (
	deletionSize  = 12
	rowSize       = 8 + deletionSize + 1
	cellSize      = 8 + 4 + 8
	partitionSize = rowSize + 8
	listPathSize  = 16
)

// guard measures a batch as Cassandra does, so that one too large for a cluster
// is refused here too.
type guard struct {
	on         bool
	size       int
	partitions map[guardedPartition]bool
}

type guardedPartition struct {
	table *table
	key   string
}

func (g *guard) reset(on bool) {
	g.on, g.size = on, 0
	if len(g.partitions) > 0 {
		clear(g.partitions)
	}
}

func (g *guard) addPartition(t *table, key []byte) {
	if !g.on {
		return
	}
	if g.partitions == nil {
		g.partitions = map[guardedPartition]bool{}
	}
	g.partitions[guardedPartition{t, string(key)}] = true
}

func (g *guard) addDeletion(slice rowkey.Range) {
	g.size += deletionSize + len(slice.Lo) + len(slice.Hi)
}

func (g *guard) addRow(clustering [][]byte, cells []storage.Cell, t *table) {
	if !g.on {
		return
	}
	g.size += rowSize
	for _, v := range clustering {
		g.size += len(v)
	}
	for i, c := range cells {
		if c.Slot <= storage.Clustering {
			continue
		}
		s := t.whole.slots[c.Slot]
		if s.multiCell && (i == 0 || cells[i-1].Slot != c.Slot) {
			g.size += deletionSize
		}
		switch {
		case !s.multiCell:
			g.size += cellSize + len(c.Value)
		case c.Path != nil && s.column.Type.Kind == types.KindList:
			g.size += cellSize + len(c.Value) + listPathSize
		case c.Path != nil:
			g.size += cellSize + len(c.Value) + len(c.Path)
		}
	}
}

// judge refuses a batch, or adds warnings about it to its result.
func (g *guard) judge(batch *query.Batch, result *backend.Result) error {
	if !g.on {
		return nil
	}
	warn := func(format string, args ...any) {
		result.Warnings = append(result.Warnings, fmt.Sprintf(format, args...))
	}
	if batch.Kind == syntax.Logged && slices.ContainsFunc(batch.Writes, func(w *query.Write) bool { return w.Table.Options.GCGrace == 0 }) {
		warn("Executing a LOGGED BATCH on a table with a gc_grace_seconds of 0: on a cluster, it may expire before it is replayed")
	}
	size := g.size + partitionSize*len(g.partitions)
	if size <= batchWarnSize && len(g.partitions) <= batchWarnPartitions {
		return nil
	}
	// Rows under one key in one keyspace travel together, whatever their tables.
	keys := map[[2]string]bool{}
	var tables []string
	for p := range g.partitions {
		keys[[2]string{p.table.Keyspace, p.key}] = true
		tables = append(tables, p.table.Keyspace+"."+p.table.Name)
	}
	slices.Sort(tables)
	tables = slices.Compact(tables)
	names := strings.Join(tables, ", ")
	switch {
	case len(keys) > 1 && size > batchFailSize:
		return diag.Invalidf("Batch too large").
			Hintf("It is %d bytes over %d partitions, and the limit is %d. Send each partition's writes on their own.", size, len(keys), batchFailSize)
	case len(keys) > 1 && size > batchWarnSize:
		warn("Batch for [%s] is of size %d, exceeding specified threshold of %d by %d.", names, size, batchWarnSize, size-batchWarnSize)
	}
	if len(keys) > batchWarnPartitions && batch.Kind != syntax.Logged {
		noun := "table"
		if len(tables) > 1 {
			noun = "tables"
		}
		warn("Unlogged batch covering %d partitions detected against %s [%s]. Separate writes are faster on a cluster.", len(keys), noun, names)
	}
	return nil
}

// checkConsistency refuses the levels that Cassandra refuses for a write. All
// others are met by the one node.
func checkConsistency(batch *query.Batch, single bool, req *backend.Request) error {
	serial := func(level backend.Consistency) bool { return level == backend.Serial || level == backend.LocalSerial }
	switch {
	case serial(req.Consistency) && batch.Conditional():
		return diag.Invalidf("SERIAL is not supported as conditional update commit consistency").Hintf("Give it as the serial consistency.")
	case serial(req.Consistency):
		return diag.Invalidf("You must use conditional updates for serializable writes")
	case req.SerialConsistency != backend.Any && !serial(req.SerialConsistency) && batch.Conditional():
		return diag.Invalidf("Invalid consistency for conditional update. Must be one of SERIAL or LOCAL_SERIAL")
	case req.Consistency == backend.Any && !batch.Conditional() && slices.ContainsFunc(batch.Writes, readsList):
		return diag.Invalidf("Write operation require a read but consistency ANY is not supported on reads").
			Hintf("A list is read before it is changed by index or by value. Use ONE or above.")
	case req.Consistency == backend.Any && single && batch.Writes[0].Table.IsCounter():
		return diag.Invalidf("Consistency level ANY is not yet supported for counter table %s", batch.Writes[0].Table.Name)
	}
	return nil
}

func readsList(plan *query.Write) bool {
	return !plan.Table.IsCounter() && plan.NeedsRead()
}
