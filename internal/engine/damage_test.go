package engine

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/engine/storage"
)

var faults = flag.Int("faults", 5, "how many cuts, flipped bits and zeroed runs each file gets")

const storeDir = "data/partita-store/"

// image is the files of a store, by name.
type image map[string][]byte

func imageOf(t *testing.T, files vfs.FS) image {
	names, err := files.List(storeDir)
	must(t, err)
	all := image{}
	for _, name := range names {
		f, err := files.Open(storeDir + name)
		must(t, err)
		all[name], err = io.ReadAll(f)
		must(t, err, f.Close())
	}
	return all
}

// with returns the image with other contents for a file; nil deletes it.
func (all image) with(name string, contents []byte) image {
	changed := maps.Clone(all)
	if changed[name] = contents; contents == nil {
		delete(changed, name)
	}
	return changed
}

func (all image) options(t *testing.T) Options {
	files := vfs.NewMem()
	must(t, files.MkdirAll(storeDir, 0o700))
	for name, contents := range all {
		f, err := files.Create(storeDir+name, vfs.WriteCategoryUnspecified)
		must(t, err)
		_, err = f.Write(slices.Clone(contents))
		must(t, err, f.Close())
	}
	return Options{Dir: "data", FS: files}
}

// last returns the name of the newest file that has part in its name.
func (all image) last(part string) string {
	return slices.Max(slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool { return !strings.Contains(name, part) }))
}

// silenceLog is for a test whose databases are meant to fail.
func silenceLog(t *testing.T) {
	old := slog.Default()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	t.Cleanup(func() { slog.SetDefault(old) })
}

// layered returns a database as kill -9 leaves it, and as Close does. Table t has
// versions in two files and in the log, and u has a file of its own.
func layered(t *testing.T) (killed, closed image) {
	files := vfs.NewCrashableMem()
	f := open(t, Options{Dir: "data", FS: files},
		"CREATE TABLE t (p int, c int, v int, text text, PRIMARY KEY (p, c))", "CREATE INDEX ON t (v)", "CREATE TABLE u (p int PRIMARY KEY)")
	must(t, f.Flush())
	for round := range 3 {
		for i := range 120 {
			f.do(fmt.Sprintf("INSERT INTO t (p, c, v, text) VALUES (%d, %d, %d, '%s')", i%4, i+40*round, (i+round)%3, strings.Repeat(fmt.Sprint(i*round), 100)))
		}
		f.do(fmt.Sprintf("DELETE FROM t WHERE p = %d AND c < 30", round))
		if round < 2 {
			must(t, f.Flush())
		}
	}
	killed = imageOf(t, files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))}))
	must(t, f.Close())
	return killed, imageOf(t, files)
}

var questions = []string{
	"SELECT * FROM t", "SELECT * FROM t WHERE p = 1 ORDER BY c DESC", "SELECT * FROM t WHERE p = 2 AND c = 50",
	"SELECT p, c FROM t WHERE v = 1", "SELECT count(*) FROM t",
	"INSERT INTO t (p, c) VALUES (3, 3) IF NOT EXISTS", "SELECT * FROM u",
}

// answers returns what a database says to each question, with nil where it
// reports damage.
func answers(t *testing.T, o Options, fault string) [][][][]byte {
	got := make([][][][]byte, len(questions))
	e, err := Open(o)
	if err != nil {
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", fault, err)
		}
		return got
	}
	for i, text := range questions {
		if table, err := backend.Exec(t.Context(), e, "ks", text); err == nil {
			got[i] = append([][][]byte{}, table.Rows...)
		} else if !errors.Is(err, ErrDamaged) || !errors.Is(e.Err(), ErrDamaged) {
			t.Errorf("%s: %s: %v", fault, text, err)
		}
	}
	must(t, e.Close())
	return got
}

func TestDamageGivesAnErrorAndNeverAWrongAnswer(t *testing.T) {
	silenceLog(t)
	killed, closed := layered(t)
	want := answers(t, killed.options(t), "no fault")
	if slices.ContainsFunc(want, func(rows [][][]byte) bool { return rows == nil }) {
		t.Fatal("the whole database reports damage")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	tried, reported := 0, 0
	for _, whole := range []image{killed, closed} {
		for _, name := range slices.Sorted(maps.Keys(whole)) {
			for fault, contents := range faultsOf(whole[name], rng) {
				fault = name + " " + fault
				got := answers(t, whole.with(name, contents).options(t), fault)
				for i := range got {
					if got[i] != nil && !reflect.DeepEqual(got[i], want[i]) {
						t.Errorf("%s: a wrong answer to %s", fault, questions[i])
					}
				}
				if tried++; !reflect.DeepEqual(got, want) {
					reported++
				}
			}
		}
	}
	t.Logf("%d faults: %d were reported, and the others changed no answer", tried, reported)
}

func faultsOf(whole []byte, rng *rand.Rand) map[string][]byte {
	all := map[string][]byte{"deleted": nil, "emptied": {}}
	for i := range min(*faults, len(whole)) {
		at := rng.IntN(len(whole))
		if i%4 == 0 { // where files keep their footers, and logs their newest records
			at = max(0, len(whole)-1-rng.IntN(100))
		}
		flipped, zeroed := slices.Clone(whole), slices.Clone(whole)
		flipped[at] ^= 1 << rng.IntN(8)
		clear(zeroed[at:min(at+512, len(whole))])
		all[fmt.Sprint("cut at ", at)], all[fmt.Sprint("flipped at ", at)], all[fmt.Sprint("zeroed at ", at)] = whole[:at], flipped, zeroed
	}
	return all
}

func TestARefusalNamesTheFileAndChangesNothing(t *testing.T) {
	whole, _ := layered(t)
	log, manifest := whole.last(".log"), strings.TrimPrefix(filepath.Ext(whole.last("marker.manifest")), ".")
	for phrase, damaged := range map[string]image{
		log + " is missing":                               whole.with(log, nil),
		log + " has 100 of the":                           whole.with(log, whole[log][:100]),
		manifest + " is missing":                          whole.with(manifest, nil),
		manifest + " has 60 of the":                       whole.with(manifest, whole[manifest][:60]),
		"marker.manifest.* is missing":                    whole.with(whole.last("marker.manifest"), nil),
		"format 99, and this release reads formats up to": whole.with("marker.format-version.000099.099", []byte{}),
	} {
		o := damaged.options(t)
		_, err := Open(o)
		failsWith(t, err, phrase)
		if !maps.EqualFunc(imageOf(t, o.FS), damaged, slices.Equal) {
			t.Errorf("%s: the files were changed", phrase)
		}
	}
}

func TestATornTailIsNoDamageAndWhatIsLeftCanBeOpened(t *testing.T) {
	whole, _ := layered(t)
	log, want := whole.last(".log"), answers(t, whole.options(t), "no fault")
	synced := strings.Fields(string(whole["SYNCED"]))
	var size int
	_, err := fmt.Sscan(synced[slices.Index(synced, log)+1], &size)
	must(t, err)
	torn := whole.with(log, slices.Concat(whole[log][:size], whole[log][:40]))
	if got := answers(t, torn.options(t), "a torn tail"); !reflect.DeepEqual(got, want) {
		t.Error("a torn tail changed an answer")
	}
	cut := whole.with(log, whole[log][:size/2])
	_, err = Open(cut.options(t))
	failsWith(t, err, "delete partita-store/SYNCED from the copy")
	open(t, cut.with("SYNCED", nil).options(t)).expect("SELECT v FROM t WHERE p = 3 AND c = 3", "0")
}

func TestADamagedTableLeavesTheOthersReadable(t *testing.T) {
	silenceLog(t)
	o := Options{Dir: "data", FS: vfs.NewMem()}
	f := open(t, o, "CREATE TABLE u (p int PRIMARY KEY)", "INSERT INTO u (p) VALUES (1)", "CREATE TABLE t (p int PRIMARY KEY, v blob)")
	f.fill("t", 2000, "")
	must(t, f.Flush(), f.Close())
	whole := imageOf(t, o.FS)
	name := slices.MaxFunc(slices.Collect(maps.Keys(whole)), func(a, b string) int {
		return strings.Count(a, ".sst")*len(whole[a]) - strings.Count(b, ".sst")*len(whole[b])
	})
	whole[name][len(whole[name])/2] ^= 1

	e, err := Open(whole.options(t))
	must(t, err)
	defer func() { must(t, e.Close()) }()
	for _, text := range []string{"SELECT * FROM t", "INSERT INTO u (p) VALUES (2)"} {
		_, err = backend.Exec(t.Context(), e, "ks", text)
		failsWith(t, err, "the data folder data is damaged: "+name)
	}
	fixture{Engine: e, t: t}.expect("SELECT * FROM u", "1")
	var export strings.Builder
	must(t, e.db.Export(&export))
	failsWith(t, storage.Import(vfs.NewMem(), "copy", strings.NewReader(export.String())), "is damaged: "+name)
}
