package backend

import "github.com/partita-db/partita/internal/cql/diag"

// MaxResult is the most bytes of rows that one request may gather in memory: the
// native protocol's limit on a frame, with room for the metadata.
const MaxResult = 255 << 20

// ErrResultTooLarge returns the refusal of a result past MaxResult.
func ErrResultTooLarge() error {
	return diag.Invalidf("The result is larger than the %d MiB that one reply can hold", MaxResult>>20).
		Hintf("Ask for it in smaller pages, or with a LIMIT")
}
