package shell

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/server/client"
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
			f.Shell = Shell{Database: open(t, remote), Out: &f.out, Messages: &f.messages}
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
		return &Local{Backend: b}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := server.New(b, server.Options{})
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(s.Close)
	conn, err := client.Dial(t.Context(), listener.Addr().String(), client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return Remote{conn}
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
		err := f.Converse(f.t.Context(), strings.NewReader(typed))
		if err != nil || f.out.String() != "v\n\"one;\ntwo\"\n" || strings.Count(f.messages.String(), "error:") != 1 {
			f.t.Errorf("got %v\n%s%s", err, &f.out, &f.messages)
		}
	})
}
