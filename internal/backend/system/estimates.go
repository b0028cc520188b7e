package system

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Tools such as Spark's connector split a table's scan by its estimated size.
// Tokens are spread evenly, so the first partitions of a scan are a fair sample,
// and how much of the ring they span tells how many there are in all.
const (
	sampledPartitions = 256
	sampledRows       = 10_000
)

// addEstimates adds a row of each range type for each of the user's tables. One
// that cannot be scanned, such as an entity, has none.
func (s *sheet) addEstimates(rangeTypes ...string) {
	for _, t := range s.tables(false) {
		if schema.IsSystemKeyspace(t.Keyspace) {
			continue
		}
		partitions, meanSize, err := estimate(s.ctx, s.inner, t)
		if err != nil {
			continue
		}
		for _, rangeType := range rangeTypes {
			s.add(cells{
				"keyspace_name": text(t.Keyspace), "table_name": text(t.Name),
				"range_type": text(rangeType), "range_start": text(nodeToken), "range_end": text(nodeToken),
				"partitions_count": types.Int64(partitions), "mean_partition_size": types.Int64(meanSize),
			})
		}
	}
}

func estimate(ctx context.Context, b backend.Backend, t *schema.Table) (partitions, meanSize int64, err error) {
	var names []string
	for _, c := range t.Columns {
		names = append(names, syntax.QuoteName(c.Name))
	}
	token := "token(" + strings.Join(names[:len(t.PartitionKey)], ", ") + ")"
	var keys, rows tally
	if _, err := backend.Stream(ctx, b, "", fmt.Sprintf("SELECT DISTINCT %s FROM %s LIMIT %d", token, t, sampledPartitions), &keys); err != nil {
		return 0, 0, err
	}
	if _, err := backend.Stream(ctx, b, "", fmt.Sprintf("SELECT %s, %s FROM %s LIMIT %d", token, strings.Join(names, ", "), t, sampledRows), &rows); err != nil {
		return 0, 0, err
	}
	if partitions = keys.partitions; partitions == sampledPartitions {
		share := (float64(keys.token) - math.MinInt64) / math.MaxUint64
		partitions = int64(float64(partitions) / share)
	}
	return partitions, rows.bytes / max(rows.partitions, 1), nil
}

// tally is a Sink for rows that start with their token.
type tally struct {
	partitions, bytes int64
	token             int64 // of the latest row
}

func (t *tally) Row(values [][]byte) error {
	if token := types.AsInt(values[0]); t.partitions == 0 || token != t.token {
		t.partitions, t.token = t.partitions+1, token
	}
	for _, v := range values[1:] {
		t.bytes += int64(len(v))
	}
	return nil
}
