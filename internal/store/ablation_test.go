package store_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var ablate = flag.Int("ablate", 0, "how many schedules each missing safeguard has in which to show")

// safeguards are the lines that the protocol cannot do without, each with what
// would take its place.
var safeguards = []struct{ name, file, line, without string }{
	{"versions rise whatever the clock", "versioned.go", "max(w.now.UnixMicro(), w.last.version+1)", "w.now.UnixMicro()"},
	{"a deleted row keeps its version", "versioned.go", "w.last.version+1)", "map[bool]int64{true: w.last.version + 1}[w.before.exists()])"},
	{"a sweeper touches the row", "sweep.go", "_, err := touch.run()", "var err error"},
	{"a write that changes nothing finishes the row", "versioned.go", "if err := w.writeCopies(); err != nil {",
		"if slices.EqualFunc(w.before.values, w.after.values, same) { w.withdraw(w.intent); return w.after, nil }; if err := w.writeCopies(); err != nil {"},
	{"old keys are carried over", "versioned.go", "candidates = append(candidates, w.last.oldKeys...)", ""},
	{"old keys that are current again are kept", "versioned.go", "if seen[name] || current[name].expires == never {", "if delete(current, name); seen[name] {"},
	{"keys whose life is shortened are noted", "versioned.go", " || c.after.expires < c.before.expires)", ")"},
	{"an unfinished row's copies are written whole", "versioned.go", "w.put(c, version, whole ||", "w.put(c, version, whole && false ||"},
	{"an intent outlives a doubt", "versioned.go", "if err != nil && !errors.Is(err, errUnfinished) {", "if err != nil {"},
	{"the history settles a doubt", "swap.go", "case !doubted && err == nil:", "case err == nil:"},
	{"a stale claim is taken over", "claims.go", "case has(r):", "case true:"},
	{"a claim's holder is touched first", "claims.go", "if err == nil && !has(r) {", "if false {"},
	{"only older claims are freed", "claims.go", "append(values, versionValue(version))", "append(values, versionValue(1<<62))"},
	{"a row raises its own claim", "claims.go", "versionOf(found.base) >= w.last.version && ", ""},
	{"a claim is extended with its row", "claims.go", " && e.outlast(c.after.expires) <= e.outlast(c.before.expires)", ""},
	{"a generated row is journaled whole", "generated.go", "s.encode(e), nil)", "stamped{0, t.copyOf(e, row{key, 0})}.encode(e), nil)"},
	{"a generated row has the lowest timestamp", "source.go", `" AND TIMESTAMP 1"+rest`, "rest"},
	{"a writer who finds no row looks for its birth", "generated.go", "return e.birthOf(key)", "return nil"},
	{"a link is made before its parent is read", "versioned.go", "{w.announce, w.readParents,", "{w.readParents, w.announce,"},
	{"absent children are touched", "versioned.go", "_, err := child.run()",
		"if r, err := child.load(l.child, key); !r.exists() { return err }; _, err := child.run()"},
	{"matching children are touched", "versioned.go", "_, err := child.run()",
		"if r, _ := child.load(l.child, key); r.exists() { c := child.copyOf(l.child, r); " +
			"if l.inherit(c, w.after); slices.EqualFunc(r.values, c.values, same) { return nil } }; _, err := child.run()"},
	{"an unfinished row touches its children", "versioned.go", "!w.unfinished && !l.passesOn", "!l.passesOn"},
	{"old links go last", "versioned.go", "if k.table.Role != layout.Support {", "if k.table.Purpose != layout.Claims {"},
	{"only a committed write sets a link's expiry", "versioned.go", "case c.after.expires == never:", "case true:"},
	{"a wide plain write is journaled", "plain.go", "return t.journaled(t.newIntent(e, s.values[:len(e.Key)], s.encode(e), nil), func",
		"return func(write func() error) error { return write() }(func"},
	{"a plain write that expires is whole", "plain.go", "return after.expires == never && (!before.exists() || before.expires == never)", "return after.exists()"},
	{"a turn repeats the last", "turns.go", "last != nil {", "last != nil && false {"},
	{"a careful write waits for the blind", "gate.go", "next.granted, err = g.isEmpty(t, false)", "next.granted = true"},
	{"the blind give way", "gate.go", "p.granted, err = g.isEmpty(t, true)", "p.granted = len(t.writes) == 0 || !t.writes[0].readsRow"},
	{"a late blind write is not acknowledged", "plain.go", "|| g.unbroken(&g.blind, held) {", "|| true {"},
	{"a careful write looks at its permit after its read", "turns.go", "if u.careful && !e.gate", "if false && !e.gate"},
	{"a careful write is of the whole row", "turns.go", "return u.commit(base, h)",
		"if u.careful { for i, v := range before.values { if i >= len(e.Key) && after.expires == never && before.expires == never && " +
			"same(v, u.decided.values[i]) { u.decided.values[i] = types.Unset } } }; return u.commit(base, h)"},
	{"a parent's source comes first", "generated.go", "if len(e.children) > 0 {", "if false {"},
	{"a migration closes the fence", "migrate.go", "return m.closeFences(ctx)", "return nil"},
}

// staged has the tests of the safeguards whose absence the simulator cannot show: its
// generated rows have no children, its design never changes, and its writes have no conditions.
var staged = map[string]string{
	"a careful write looks at its permit after its read": "TestConditionPausedPastItsPermitStartsAgain",
	"a parent's source comes first":                      "TestChildOfARowThatIsBeingBorn",
	"a migration closes the fence":                       "TestPausedWriterCausesNoDrift",
}

// TestEachSafeguardIsNeeded builds the store without one safeguard at a time, and
// expects the simulator to find a schedule that breaks a promise.
func TestEachSafeguardIsNeeded(t *testing.T) {
	for _, s := range safeguards {
		t.Run(s.name, func(t *testing.T) {
			source := string(must(os.ReadFile(s.file)))
			if strings.Count(source, s.line) != 1 {
				t.Fatalf("%s does not have %q once", s.file, s.line)
			}
			if *ablate == 0 {
				t.Skip("building without it takes long: run with -ablate 30000 -timeout 2h")
			}
			changed, overlay := filepath.Join(t.TempDir(), s.file), filepath.Join(t.TempDir(), "overlay.json")
			replace := must(json.Marshal(map[string]any{"Replace": map[string]string{must(filepath.Abs(s.file)): changed}}))
			for name, content := range map[string]string{changed: strings.Replace(source, s.line, s.without, 1), overlay: string(replace)} {
				if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, ".",
				"-run", cmp.Or(staged[s.name], "TestSchedules"), "-seeds", fmt.Sprint(*ablate)).CombinedOutput()
			if failure := regexp.MustCompile(`\w+_test.go:\d+: (schedule \d+:|verification finds|SELECT) .{0,80}`).Find(output); failure != nil {
				t.Logf("%s", failure)
			} else {
				t.Errorf("no schedule failed:\n%s", output)
			}
		})
	}
}
