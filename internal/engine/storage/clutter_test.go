package storage

import (
	"cmp"
	"testing"

	"github.com/partita-db/partita/internal/cql/rowkey"
)

func TestReadsOfAQueueAskForItsCleanUp(t *testing.T) {
	db, err := Open(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.shut() // the test stands in for the background
	db.background.Wait()
	db.open = t.Context()

	const items = 1000
	s, space := db.NewSession(), NewSpace(1)
	key := func(i int) []byte { return []byte{7, 7, byte(i >> 8), byte(i)} }
	row := AppendRow(nil, []Cell{{Slot: RowMarker, Value: []byte{}}})
	for i := range items {
		if err = cmp.Or(s.Share(), s.Put(space, key(i), 2, 1, row)); err == nil && i > 0 {
			err = s.Delete(space, key(i-1))
		}
		if err = cmp.Or(err, s.Commit()); err != nil {
			t.Fatal(err)
		}
		if i > 0 {
			continue
		}
		// With no older file below it, Pebble would move the queue's file down as it
		// is, and drop the deleted keys a moment later, in the background.
		if err := db.pebble.Compact(t.Context(), []byte{0}, []byte{0xFF}, false); err != nil {
			t.Fatal(err)
		}
	}
	asksForCleanUp := func() bool {
		for range 100 {
			if err := s.Snapshot(); err != nil {
				t.Fatal(err)
			}
			var c Cursor
			s.Open(&c, space)
			c.Bound(rowkey.Range{Lo: key(0), Hi: key(items)})
			if head := string(c.SeekGE(key(0))); head != string(key(items-1)) || s.Refresh() != nil {
				t.Fatalf("the head is %x", head)
			}
		}
		return len(db.cluttered) > 0
	}
	if !asksForCleanUp() {
		t.Fatal("reads behind a thousand deleted keys did not ask for a clean-up")
	}
	db.cleanUp(<-db.cluttered)
	db.lost.Store(0)
	if asksForCleanUp() {
		t.Error("reads still step over the deleted keys")
	}
}
