package storage

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomVersion returns what one statement might write to a row. The domains are
// small, so that timestamps, deadlines and values tie.
func randomVersion(r *rand.Rand) []byte {
	live := Stamp{Timestamp: r.Int64N(5) - 1}
	dead := Stamp{Timestamp: live.Timestamp, Deadline: r.Int64N(2), Dead: true}
	if r.IntN(3) == 0 {
		live.TTL = 1 + r.Int32N(2)
		live.Deadline = 2 + r.Int64N(2)
	}
	if r.IntN(8) == 0 {
		return AppendRow(nil, []Cell{{Slot: RowDeletion, Stamp: dead}})
	}
	var cells []Cell
	for range 1 + r.IntN(4) {
		c := Cell{Slot: ColumnSlot(1 + r.Uint32N(3)), Stamp: live, Value: []byte("ab")[:r.IntN(3)]}
		if c.Slot == ColumnSlot(3) {
			c.Path = []byte{byte(r.IntN(3))}
			if r.IntN(4) == 0 {
				cells = append(cells, Cell{Slot: c.Slot, Timestamp: live.Timestamp - 1, Dead: true})
			}
		}
		if r.IntN(4) == 0 {
			c.Stamp, c.Value = dead, nil
		}
		cells = append(cells, c)
	}
	return AppendRow(nil, cells)
}

// Pebble merges any run of a row's versions, at any time.
func TestMergeDoesNotDependOnOrderOrGrouping(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	mergeAtRandom := func(rows [][]byte) []byte {
		rows = slices.Clone(rows)
		for len(rows) > 1 {
			r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			merged, err := Merge(nil, rows[0], rows[1])
			if err != nil {
				t.Fatal(err)
			}
			rows = append(rows[2:], merged)
		}
		return rows[0]
	}
	for range 20_000 {
		versions := make([][]byte, 2+r.IntN(5))
		for i := range versions {
			versions[i] = randomVersion(r)
		}
		if a, b := mergeAtRandom(versions), mergeAtRandom(versions); !bytes.Equal(a, b) {
			t.Fatalf("versions %x merge to both %x and %x", versions, a, b)
		}
	}
}

func TestARowCutWithinACellIsDamaged(t *testing.T) {
	row := AppendRow(nil, []Cell{{Slot: ColumnSlot(200), Timestamp: 7, TTL: 300, Deadline: 1e9, Path: []byte("p"), Value: []byte("value")}})
	for n := 1; n < len(row); n++ {
		if _, err := Merge(nil, row[:n], nil); !errors.Is(err, ErrCorrupt) {
			t.Errorf("the first %d of %d bytes: got %v", n, len(row), err)
		}
	}
}
