package engine

import (
	"encoding/binary"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// The cells of a multi-cell column sort by their paths:
//
//	set, map   the element or key, in its type's order-preserving form
//	list       a position: appends count up from the clock, prepends down
//	user type  the field's index

func appendPosition(dst []byte, position int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(position)^1<<63)
}

func appendField(dst []byte, field int) []byte {
	return binary.BigEndian.AppendUint16(dst, uint16(field))
}

func fieldOf(path []byte) int { return int(binary.BigEndian.Uint16(path)) }

// appendElement appends the set element or map key of a live cell.
func appendElement(dst []byte, collection *types.Type, c *storage.Cell) []byte {
	if c.Element != nil {
		return append(dst, c.Element...)
	}
	dst, _, _ = collection.Elems[0].DecodeKey(dst, c.Path, 0)
	return dst
}

// joinClustering appends the value of a row's storage.Clustering cell.
func joinClustering(dst []byte, values [][]byte) []byte {
	for _, v := range values {
		dst = append(binary.AppendUvarint(dst, uint64(len(v))), v...)
	}
	return dst
}

// splitClustering sets the clustering columns of row from that value.
func splitClustering(t *schema.Table, joined []byte, row [][]byte) error {
	for _, c := range t.Clustering {
		size, n := binary.Uvarint(joined)
		if n <= 0 || size > uint64(len(joined)-n) {
			return storage.ErrCorrupt
		}
		row[c.Position], joined = joined[n:][:size], joined[n+int(size):]
	}
	return nil
}
