package shell

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
)

type fixture struct {
	Shell
	t             *testing.T
	out, messages strings.Builder
}

// eachDatabase runs a test in process and through a server, since the two must
// print the same.
func eachDatabase(t *testing.T, test func(f *fixture)) {
	for _, remote := range []bool{false, true} {
		t.Run(fmt.Sprint("remote=", remote), func(t *testing.T) {
			f := &fixture{t: t}
			f.Shell = Shell{Database: open(t, remote), Reads: backend.One, Writes: backend.One, Out: &f.out, Messages: &f.messages}
			f.expect(`CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
				USE k; CREATE TABLE t (p int, c int, v text, PRIMARY KEY (p, c))`, "", "")
			test(f)
		})
	}
}

func open(t *testing.T, remote bool) Database {
	e, err := engine.Open(engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	b := system.Wrap(e, system.Node{})
	if !remote {
		return Local{Backend: b}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := server.New(b, server.Options{})
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(s.Close)
	r := &Remote{Address: listener.Addr().String()}
	t.Cleanup(func() { r.Close() })
	return r
}

func (f *fixture) run(script string) (out, messages string) {
	f.t.Helper()
	f.out.Reset()
	f.messages.Reset()
	err := f.Run(f.t.Context(), diag.File{Name: "a.cql", Text: script})
	if failed := strings.Contains(f.messages.String(), "error:"); failed != errors.Is(err, ErrRefused) || !failed && err != nil {
		f.t.Fatalf("got %v with %q", err, f.messages.String())
	}
	return f.out.String(), f.messages.String()
}

// expect wants exactly the given output, and messages that hold the phrase.
func (f *fixture) expect(script, want, phrase string) {
	f.t.Helper()
	out, messages := f.run(script)
	if out != strings.TrimPrefix(want, "\n") || !strings.Contains(messages, phrase) || phrase == "" && messages != "" {
		f.t.Errorf("%s\ngave\n%s%s\nwant\n%s%s", script, out, messages, want, phrase)
	}
}

func (f *fixture) insert(texts ...string) {
	for c, text := range texts {
		f.expect(fmt.Sprintf("INSERT INTO t (p, c, v) VALUES (1, %d, %s)", c-1, text), "", "")
	}
}

func TestFormats(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		f.insert("null", "''", "'車, \"x\"'", "'a\x1b[2J\n\u009b\u202e'")
		const query = "SELECT v, c FROM t"
		f.expect(query, `
 v                        |  c
--------------------------+----
 null                     | -1
                          |  0
 車, "x"                  |  1
 a\u001b[2J\n\u009b\u202e |  2
(4 rows)
`, "")
		f.Format = JSON
		f.expect(query, `
{"v": null, "c": -1}
{"v": "", "c": 0}
{"v": "車, \"x\"", "c": 1}
{"v": "a\u001B[2J\n\u009b\u202e", "c": 2}
`, "")
		f.Format = CSV
		const plain = "v,c\n,-1\n\"\",0\n\"車, \"\"x\"\"\",1\n"
		f.expect(query, plain+"\"a\x1b[2J\n\u009b\u202e\",2\n", "")
		f.Terminal = true
		f.expect(query, plain+`a\u001b[2J\n\u009b\u202e,2`+"\n", "")
	})
}

func TestCSVRunsNoFormula(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		f.insert("'=1+1'", "'-2'", "' @a'", "'''+b'", "'\tc'", "'a;=1'", "'''d'")
		f.Format = CSV
		f.expect(`SELECT v AS "=v" FROM t`, "'=v\n'=1+1\n'-2\n' @a\n''+b\n\"'\tc\"\n\"a;=1\"\n'd\n", "")
		f.expect("SELECT c, (double) -Infinity AS d FROM t LIMIT 1", "c,d\n-1,'-Infinity\n", "")
	})
}

func TestEveryPageIsPrinted(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		var script strings.Builder
		for c := range pageSize + 1 {
			fmt.Fprintf(&script, "INSERT INTO t (p, c) VALUES (1, %d);", c)
		}
		out, _ := f.run(script.String() + "SELECT c FROM t")
		if !strings.HasSuffix(out, " 4999\n 5000\n(5001 rows)\n") || strings.Count(out, "\n") != 5004 {
			f.t.Errorf("the output ends with %q", out[len(out)-50:])
		}
	})
}

func TestMistakes(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		const write, none = "INSERT INTO t (p, c) VALUES (1, 1);\r\n", " p\n---\n(0 rows)\n"
		f.expect(write+"SELECT p FORM t", "", "a.cql:2:10: error:")
		f.expect(write+"SELECT p FROM t WHERE p = ?", "", "a.cql:2:27: error: the shell has no value")
		f.expect("\uFEFFSELECT p FROM t;\r\n-- next\r\nSELECT w FROM t;\r\n"+write, none, `a.cql:3:8: error: Undefined column name w in table k.t
    3 | SELECT w FROM t;
      |        ^
`)
		f.expect("SELECT p FROM t -- none of the writes ran", none, "")
		f.expect("SELECT \"\x1b\" FROM t", "", `column name "\u001b"`)
	})
}

func TestDescribePrintsStatements(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		f.expect("CREATE TYPE pair (a int); DESCRIBE TYPE pair", "CREATE TYPE k.pair (\n    a int\n);\n\n", "")
	})
}

func TestConversation(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		f.Format = CSV
		typed := `
			SELECT * FROM;
			BEGIN BATCH
				INSERT INTO t (p, c, v) VALUES (1, 1, 'one;
two');
			APPLY BATCH; -- done
			SELECT v
			FROM t;
			exit
			SELECT c FROM t;`
		err := f.Interact(f.t.Context(), strings.NewReader(typed))
		if err != nil || f.out.String() != "v\n\"one;\ntwo\"\n" || strings.Count(f.messages.String(), "error:") != 1 {
			f.t.Errorf("got %v\n%s%s", err, &f.out, &f.messages)
		}
	})
}

func TestCommands(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		f.Format = CSV
		f.expect("consistency", "", "level is ONE.")
		f.expect("CONSISTENCY any -- for writes\nINSERT INTO t (p, c, v) VALUES (1, 1, 'x;\nexit;')", "", "level is ANY.")
		f.expect("SELECT c FROM t", "", "a.cql:1:1: error: ANY")
		f.expect("CONSISTENCY ALL; PAGING 1; SELECT c, v AS help FROM t", "c,help\n1,\"x;\nexit;\"\n", "page size is 1.")
		f.expect("serial consistency local_serial", "", "level is LOCAL_SERIAL.")
		f.expect("TRUNCATE t;\nCONSISTENCY MOST", "", "a.cql:2:1: error: MOST is not a level")
		f.expect("SELECT c FROM t; EXIT; SELECT c FROM t", "c\n1\n", "")
	})
}

func TestWholeStatements(t *testing.T) {
	for typed, want := range map[string]bool{
		"": true, "help": true, "paging x": true, "SELECT 1 FROM;": true, "SELECT FROM; -- c": true, "EXPLAIN SELECT * FROM t WHERE p = ?;": true,
		"EXPLAIN": false, "EXPLAIN SELECT * FROM t": false, "SELECT ';": false, "SELECT a,\nhelp": false, "/* a;": false,
		"BEGIN BATCH DELETE FROM t WHERE p = 1;": false, "SELECT * FROM t -- ;": false,
	} {
		if isWhole(typed+"\n") != want {
			t.Errorf("%q: want %v", typed, want)
		}
	}
	if line, _ := oneLine("SELECT a -- why\n  FROM t /* x */ WHERE v = 'a  -- b';\n"); line != "SELECT a FROM t WHERE v = 'a  -- b';" {
		t.Error(line)
	}
}

func TestCompletion(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		f.expect(`CREATE TABLE "Trips" (id int PRIMARY KEY, venue text, "Fare" int)`, "", "")
		for typed, want := range map[string]string{
			"sel|": "select", "SEL|": "SELECT", "SELECT * FROM tr|": `"Trips"`, "select * from k|": "k.", "SELECT * FROM k.|": `"Trips" t`,
			`SELECT * FROM "Trips" WHERE ve|`: "venue", `SELECT "Fa| FROM "Trips"`: `"Fare"`, "SELECT ve| FROM t": "", "use system_sc|": "system_schema",
			"SELECT 'é', ve|": "venue", "SELECT * FROM system.local WHERE cluster_|": "cluster_name", "CONSISTENCY LOCAL_Q|": "LOCAL_QUORUM",
			"INSERT INTO t (v) VALUES ('ve|": "", "|": "", "use k; desc|": "describe",
		} {
			head, tail, _ := strings.Cut(typed, "|")
			_, words, _ := (&conversation{Shell: &f.Shell}).complete(f.t.Context(), head+tail, len([]rune(head)))
			if got := strings.Join(words, " "); got != want {
				f.t.Errorf("%s: got %s, want %s", typed, got, want)
			}
		}
	})
}

func TestExplainPlainTables(t *testing.T) {
	eachDatabase(t, func(f *fixture) {
		f.expect("EXPLAIN SELECT * FROM t WHERE p IN (1, 2) AND c > ? AND v = 'x' LIMIT 3 ALLOW FILTERING", `
 Tables      t
 Partitions  2
 Step 1      Read t by p.
 Step 2      Seek by c within each partition.
 Step 3      Filter the rows by v.
 Step 4      Stop at LIMIT 3.
`, "")
		f.expect("explain SELECT * FROM t WHERE v = 'x'", "", "ALLOW FILTERING")
		f.expect("CREATE INDEX by_v ON t (v) USING 'sai'; EXPLAIN SELECT * FROM t WHERE v = 'x'; EXPLAIN DELETE FROM t WHERE p = 1", `
 Tables      t
 Partitions  those that the index finds, asking across the cluster
 Step 1      Find the rows through an index on v.
 Tables      t
 Partitions  1
 Step 1      Write a tombstone over each partition of t.
 Step 2      Keep by_v in step.
`, "")
		f.run("EXPLAIN INSERT INTO t (p, c) VALUES (1, 1)")
		f.expect("SELECT p FROM t", " p\n---\n(0 rows)\n", "")
		f.expect("EXPLAIN TRUNCATE t", "", "EXPLAIN takes a SELECT")
		f.expect("EXPLAIN SELECT w FROM t", "", "a.cql:1:16: error: Undefined column name w")
	})
}
