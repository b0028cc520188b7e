package store_test

import (
	"flag"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/test/harness"
)

var update = flag.Bool("update", false, "record the embedded engine's answers in the transcripts")

// TestTranscripts plays each testdata/NAME.txt, through the native protocol, to
// the model in NAME.cql. $model stands for the model's keyspace.
func TestTranscripts(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		for _, file := range must(filepath.Glob("testdata/*.txt")) {
			name := strings.TrimSuffix(file, ".txt")
			t.Run(filepath.Base(name), func(t *testing.T) {
				t.Parallel()
				db := target.start(t)
				db.deploy(db.design(string(must(os.ReadFile(name + ".cql")))))
				play(t, db, file, *update && target.name == "embedded")
			})
		}
	})
}

func play(t *testing.T, db *database, file string, record bool) {
	steps := must(harness.Parse(string(must(os.ReadFile(file)))))
	served := &served{database: db}
	served.start()
	session := must(harness.Open(t.Context(), served, harness.NewKeyspaceName()))
	defer func() {
		if err := session.Close(); err != nil {
			t.Error(err)
		}
		served.server.Close()
	}()
	use := harness.Step{CQL: "USE " + db.keyspace}
	for i, step := range steps {
		if step.After != "" {
			must(session.Play(harness.Step{CQL: use.CQL, After: step.After}))
		}
		must(session.Play(use))
		step.CQL, step.After = strings.ReplaceAll(step.CQL, "$model", db.keyspace), ""
		answer := must(session.Play(step))
		if record {
			steps[i].Want = answer.Lines(steps[i])
		}
		if err := answer.Check(steps[i]); err != nil {
			t.Errorf("%s:%d: %s\n%v", file, step.Line, step.CQL, err)
		}
	}
	if record {
		if err := os.WriteFile(file, []byte(harness.Format(steps...)), 0o644); err != nil {
			t.Error(err)
		}
	}
}

// served is a harness.Server for a database.
type served struct {
	*database
	server   *server.Server
	listener net.Listener
	seconds  int64
}

func (s *served) start() {
	s.listener = must(net.Listen("tcp", "127.0.0.1:0"))
	node := system.Node{Address: s.listener.Addr().(*net.TCPAddr).AddrPort()}
	s.server = server.New(system.Wrap(s.Store, node), server.Options{})
	go func(server *server.Server, l net.Listener) { _ = server.Serve(l) }(s.server, s.listener)
}

func (s *served) Address() string { return s.listener.Addr().String() }

func (s *served) SetClock(seconds int64) {
	if s.seconds != 0 {
		s.wait(int(seconds - s.seconds))
	}
	s.seconds = seconds
}

// Do restarts the store without its model.
func (s *served) Do(harness.Action) error {
	s.server.Close()
	s.deploy(nil)
	s.start()
	return nil
}
