package read

import (
	"encoding/binary"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
)

// position is where a page ended. As paging state it is two counts and the key
// of the last row, so it stays good across writes and restarts.
type position struct {
	remaining         int // of LIMIT
	inPartition       int // result rows that the partition has given
	partition, suffix []byte
	next              []byte // the least suffix above suffix
}

func encodePosition(remaining, inPartition int, key, rest []byte) []byte {
	state := make([]byte, 0, 2*binary.MaxVarintLen32+len(key)+len(rest))
	state = binary.AppendUvarint(binary.AppendUvarint(state, uint64(remaining)), uint64(inPartition))
	return append(append(state, key...), rest...)
}

func decodePosition(t *schema.Table, state []byte) (position, error) {
	var p position
	for _, count := range []*int{&p.remaining, &p.inPartition} {
		v, n := binary.Uvarint(state)
		if n <= 0 || v > query.NoLimit {
			return p, PagingStateError()
		}
		*count, state = int(v), state[n:]
	}
	n, err := new(rowkey.Decoder).Partition(t, state, make([][]byte, len(t.PartitionKey)))
	if err != nil || p.remaining == 0 || n == len(state) || state[n] > rowkey.RowMark {
		return p, PagingStateError()
	}
	p.partition, p.suffix = state[:n], state[n:]
	p.next = append(slices.Clip(p.suffix), 0)
	return p, nil
}

// PagingStateError refuses paging state that no page of the statement gave.
func PagingStateError() error {
	return diag.Errorf(diag.Protocol, "Invalid value for the paging state").
		Hintf("Pass it back unchanged, with the statement and values that gave it.")
}
