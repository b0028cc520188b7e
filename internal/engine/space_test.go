package engine

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

var spaceRows = flag.Int("space-rows", 3000, "how many rows of 1,000 bytes go away in the tests of disk space")

// fill writes rows of 1,000 bytes that do not compress.
func (f fixture) fill(table string, rows int, using string) {
	insert, random := f.prepare("INSERT INTO "+table+" (p, v) VALUES (?, ?) "+using), rand.NewChaCha8([32]byte{})
	f.runAll(rows, func(i int) backend.Request {
		v := make([]byte, 1000)
		_, _ = random.Read(v)
		return request(insert, types.Int32(int32(i)), v)
	})
}

func folderSize(t *testing.T, files vfs.FS) (size int64) {
	names, err := files.List(storeDir)
	must(t, err)
	for _, name := range names {
		if info, err := files.Stat(storeDir + name); err == nil {
			size += info.Size()
		}
	}
	return size
}

// No process here lives longer than its statements take, or calls Sweep.
func TestShortLivedProcessesGiveSpaceBack(t *testing.T) {
	run := func(text string) func(fixture) { return func(f fixture) { f.do(text) } }
	for _, c := range []struct {
		name, using string
		remove      func(fixture)
		atOnce      bool
	}{
		{name: "DROP TABLE", remove: run("DROP TABLE t"), atOnce: true},
		{name: "TRUNCATE", remove: run("TRUNCATE t"), atOnce: true},
		{name: "dropped column", remove: run("ALTER TABLE t DROP v")},
		{name: "expired", using: "USING TTL 600", remove: func(fixture) {}},
		{name: "deleted", remove: func(f fixture) {
			remove := f.prepare("DELETE FROM t WHERE p = ?")
			f.runAll(*spaceRows, func(i int) backend.Request { return request(remove, types.Int32(int32(i))) })
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := Options{Dir: "data", FS: vfs.NewMem()}
			f := open(t, o, "CREATE TABLE t (p int PRIMARY KEY, v blob)", "CREATE TABLE kept (p int PRIMARY KEY, v blob)")
			f.fill("t", *spaceRows, c.using)
			f.fill("kept", 10, "")
			must(t, f.Close())
			full := folderSize(t, o.FS)
			f = open(t, o)
			c.remove(f)
			must(t, f.Close())
			o.Clock = func() time.Time { return time.Now().Add(maxSweepPause) }
			opens := 0
			for ; !c.atOnce && opens <= *spaceRows/100 && folderSize(t, o.FS) > full/10; opens++ {
				e, err := Open(o)
				must(t, err, e.Close())
			}
			left := folderSize(t, o.FS)
			if t.Logf("%d bytes became %d, after %d more opens", full, left, opens); left > full/10 {
				t.Error("the space was not given back")
			}
			open(t, o).expect("SELECT count(*) FROM kept", "10")
		})
	}
}

func TestASweepGoesOnFromItsBookmark(t *testing.T) {
	o := Options{Dir: "data", FS: vfs.NewMem()}
	f := open(t, o, "CREATE TABLE t (p int PRIMARY KEY, v blob)")
	f.fill("t", chunkKeys+100, "")
	f.do("ALTER TABLE t DROP v")
	f.do("ALTER TABLE t WITH gc_grace_seconds = 0")
	var at bookmark
	if done, err := f.sweepWhile(&at, func() bool { return at.Key == nil }); done || err != nil {
		t.Fatalf("one chunk: %v, %v", done, err)
	}
	// Garbage on both sides of the bookmark shows where the next turn starts.
	remove := f.prepare("DELETE FROM t WHERE p = ?")
	f.runAll(chunkKeys+100, func(i int) backend.Request { return request(remove, types.Int32(int32(i))) })
	must(t, f.mark(&at), f.Close())

	e, err := Open(Options{Dir: "data", FS: o.FS, Clock: func() time.Time { return time.Now().Add(time.Minute) }})
	must(t, err, e.Close())
	if keys := open(t, o).storedKeys("t"); keys[0] != chunkKeys {
		t.Errorf("%d keys are left", keys[0])
	}
}
