package check

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// pageSize only has to be positive: drivers and cqlsh page by default, and some
// statements are refused for it.
const pageSize = 10

// execute prepares and runs a statement. One with markers is run with made-up
// values, and a refusal then counts only if other values meet the same one.
func (s *script) execute(ctx context.Context, keyspace string, parsed *syntax.Parsed) error {
	stmt, err := s.db.Prepare(ctx, keyspace, parsed)
	if err != nil {
		return err
	}
	first := s.run(ctx, stmt, 1)
	if first == nil || len(parsed.Markers) == 0 {
		return first
	}
	if _, batch := parsed.Statement.(*syntax.Batch); batch {
		return nil // which of its rows are the same is up to the values
	}
	if second := s.run(ctx, stmt, 2); second == nil || second.Error() != first.Error() {
		return nil
	}
	return first
}

func (s *script) run(ctx context.Context, stmt backend.Statement, seed int) error {
	requests := []backend.Request{{Statement: stmt, Consistency: backend.LocalQuorum, PageSize: pageSize}}
	for _, param := range stmt.Signature().Params {
		requests[0].Values = append(requests[0].Values, madeUp(param.Type, seed))
	}
	s.db.Run(ctx, requests)
	return requests[0].Err
}

// madeUp returns a valid value that differs for each small, positive seed.
func madeUp(t *types.Type, seed int) []byte {
	if !t.IsNative() {
		parts := make([][]byte, max(len(t.Elems), t.Dimension))
		for i := range parts {
			parts[i] = madeUp(t.Part(i), seed)
		}
		return t.Join(nil, parts)
	}
	text := strconv.Itoa(seed)
	switch t.Kind {
	case types.KindUUID, types.KindTimeUUID:
		return types.MinTimeUUID(int64(seed))
	case types.KindBoolean:
		return types.Bool(seed == 1)
	case types.KindBlob:
		return bytes.Repeat([]byte{1}, seed)
	case types.KindDuration:
		text = fmt.Sprintf("%dh", seed)
	}
	v, _ := t.Parse(text) // every other type reads a number
	return v
}
