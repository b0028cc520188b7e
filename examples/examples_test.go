// Package examples holds the example models. Each folder has the model, some rows
// for it, and a transcript of its queries' answers, in which a query's name stands
// for its statement.
package examples

import (
	"flag"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/store"
	"github.com/partita-db/partita/test/harness"
)

var update = flag.Bool("update", false, "rewrite the answers")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(text)
}

// forEach runs a test on every example's model, before its figures are assumed.
func forEach(t *testing.T, test func(t *testing.T, name string, m *model.Model)) {
	folders, err := os.ReadDir(".")
	check(t, err)
	for _, folder := range folders {
		if name := folder.Name(); folder.IsDir() {
			t.Run(name, func(t *testing.T) {
				m, errs := model.Declare(name+".cql", read(t, name, name+".cql"))
				if errs != nil {
					t.Fatal(errs)
				}
				test(t, name, m)
			})
		}
	}
}

func designOf(t *testing.T, m *model.Model) *design.Result {
	t.Helper()
	m.AssumeFigures()
	r, err := design.Design(m)
	check(t, err)
	return r
}

func embedded(t *testing.T) *engine.Engine {
	t.Helper()
	db, err := engine.Open(engine.Options{})
	check(t, err)
	return db
}

func deploy(t *testing.T, r *design.Result) *store.Store { return deployOn(t, embedded(t), r) }

func deployOn(t *testing.T, db backend.Backend, r *design.Result) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), db, r.Layout, store.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// serve returns a session with a server for s.
func serve(t *testing.T, s *store.Store) *harness.Session {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	srv := server.New(system.Wrap(s, system.Node{Address: address}), server.Options{})
	go func() { _ = srv.Serve(listener) }() // a failure shows as a lost connection
	t.Cleanup(func() { srv.Close() })
	return open(t, harness.Cassandra(address.String()), harness.NewKeyspaceName())
}

func open(t *testing.T, srv harness.Server, keyspace string) *harness.Session {
	t.Helper()
	session, err := harness.Open(t.Context(), srv, keyspace)
	check(t, err)
	t.Cleanup(func() { check(t, session.Close()) })
	return session
}

func play(t *testing.T, session *harness.Session, statement string) {
	t.Helper()
	answer, err := session.Play(harness.Step{CQL: statement})
	check(t, err)
	if answer.Err != nil {
		t.Fatalf("%s: %v", statement, answer.Err)
	}
}

func sampleRows(t *testing.T, name string) []*syntax.Parsed {
	t.Helper()
	inserts, errs := syntax.ParseFile(read(t, name, "rows.cql"))
	if errs != nil {
		t.Fatal(errs)
	}
	return inserts
}

func TestAnswers(t *testing.T) {
	forEach(t, func(t *testing.T, name string, m *model.Model) { checkAnswers(t, name, m, deploy(t, designOf(t, m))) })
}

// TestAnswersByTheClusterProtocol hides from the store that the engine is local.
func TestAnswersByTheClusterProtocol(t *testing.T) {
	forEach(t, func(t *testing.T, name string, m *model.Model) {
		checkAnswers(t, name, m, deployOn(t, struct{ backend.Backend }{embedded(t)}, designOf(t, m)))
	})
}

func checkAnswers(t *testing.T, name string, m *model.Model, s *store.Store) {
	for _, insert := range sampleRows(t, name) {
		_, err := backend.Exec(t.Context(), s, m.Keyspace, insert.Text())
		check(t, err)
	}
	session := serve(t, s)
	play(t, session, "USE "+m.Keyspace)

	steps, err := harness.Parse(read(t, name, "answers.txt"))
	check(t, err)
	asked := map[*model.Query]bool{}
	for i, step := range steps {
		if q := m.Query(strings.TrimSuffix(step.CQL, ";")); q != nil {
			step.CQL, asked[q] = q.Parsed.Text(), true
		}
		answer, err := session.Play(step)
		check(t, err)
		if *update {
			steps[i].Want = answer.Lines(step)
		} else if err := answer.Check(step); err != nil {
			t.Errorf("%s/answers.txt:%d: %v", name, step.Line, err)
		}
	}
	for _, q := range m.Queries {
		if q.Write == nil && !asked[q] {
			t.Errorf("answers.txt never asks %s", q.Name)
		}
	}
	if *update {
		check(t, os.WriteFile(filepath.Join(name, "answers.txt"), []byte(harness.Format(steps...)), 0o644))
	}
}
