package harness

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/client"
)

// Server is where a session runs.
type Server interface {
	Address() string
	// SetClock tells the server the time that requests will claim from now on.
	SetClock(seconds int64)
	// Do carries out an action. After Restart, connections are lost.
	Do(Action) error
}

// Cassandra is the address of a real Cassandra, which needs no upkeep.
type Cassandra string

// FindCassandra skips the test unless PARTITA_CASSANDRA holds an address.
func FindCassandra(t testing.TB) Cassandra {
	address := os.Getenv("PARTITA_CASSANDRA")
	if address == "" {
		t.Skip("PARTITA_CASSANDRA is not set")
	}
	return Cassandra(address)
}

// Address implements Server.
func (c Cassandra) Address() string { return string(c) }

// SetClock implements Server.
func (Cassandra) SetClock(int64) {}

// Do implements Server.
func (Cassandra) Do(Action) error { return nil }

const (
	keyspaceVariable = "$ks"
	replyTimeout     = 2 * time.Minute
	buildTimeout     = 20 * time.Second
	maxPages         = 10_000
)

// Session plays steps in a keyspace of its own. Its clock stands still between
// waits, so that TTLs read the same on every run.
type Session struct {
	ctx      context.Context
	server   Server
	conn     *client.Conn
	keyspace string
	now      int64
	more     bool // a statement may have made more keyspaces
}

// NewKeyspaceName returns a name that no other session has.
func NewKeyspaceName() string { return fmt.Sprintf("harness_%08x", rand.Uint32()) }

// Open creates the keyspace and connects to it.
func Open(ctx context.Context, server Server, keyspace string) (*Session, error) {
	// The clock is ahead of Cassandra's own, so that compaction purges nothing early.
	s := &Session{ctx: ctx, server: server, keyspace: keyspace, now: time.Now().Add(time.Hour).Unix()}
	server.SetClock(s.now)
	create := "CREATE KEYSPACE " + keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
	return s, s.connect(create)
}

func (s *Session) connect(first ...string) (err error) {
	if s.conn, err = client.Dial(s.ctx, s.server.Address(), client.Options{}); err != nil {
		return err
	}
	for _, text := range append(first, "USE "+s.keyspace) {
		if _, err := s.conn.Exec(text); err != nil {
			s.conn.Close()
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	return nil
}

// Close drops the session's keyspaces.
func (s *Session) Close() error {
	defer s.conn.Close()
	names := []string{s.keyspace}
	if s.more {
		all, err := s.conn.Exec("SELECT keyspace_name FROM system_schema.keyspaces")
		if err != nil {
			return err
		}
		for _, row := range all.Rows {
			if name := string(row[0]); name != s.keyspace && strings.HasPrefix(name, s.keyspace) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if _, err := s.conn.Exec(`DROP KEYSPACE IF EXISTS "` + name + `"`); err != nil {
			return err
		}
	}
	return nil
}

// Play runs a step. A refusal is an answer; an error means that the session
// cannot go on.
func (s *Session) Play(step Step) (*Answer, error) {
	s.now += int64(step.Wait)
	s.server.SetClock(s.now)
	if err := s.upkeep(step.After); err != nil {
		return nil, err
	}
	s.more = s.more || strings.Contains(step.CQL, keyspaceVariable)
	answer := &Answer{Keyspace: s.keyspace}
	err := s.run(step, answer)
	_, isCassandra := s.server.(Cassandra)
	// Cassandra may evict a prepared statement before it is first run.
	for tries := 0; isCassandra && err != nil && diag.From(err).Code == diag.Unprepared && tries < 10; tries++ {
		*answer = Answer{Keyspace: s.keyspace}
		err = s.run(step, answer)
	}
	if isCassandra && err == nil && createIndex.MatchString(step.CQL) {
		err = s.awaitIndexes()
	}
	if refusal, ok := errors.AsType[*diag.Error](err); ok {
		answer.Err, answer.Pages, err = refusal, nil, nil
	}
	return answer, err
}

var createIndex = regexp.MustCompile(`(?i)^CREATE (CUSTOM )?INDEX`)

// awaitIndexes waits for Cassandra, which builds an index in the background.
func (s *Session) awaitIndexes() error {
	declared, err := s.conn.Exec("SELECT index_name FROM system_schema.indexes WHERE keyspace_name = ?", []byte(s.keyspace))
	for deadline := time.Now().Add(buildTimeout); err == nil; time.Sleep(5 * time.Millisecond) {
		var built *client.Result
		built, err = s.conn.Exec(`SELECT index_name FROM system."IndexInfo" WHERE table_name = ?`, []byte(s.keyspace))
		if err == nil && len(built.Rows) >= len(declared.Rows) {
			return nil
		}
		if time.Now().After(deadline) {
			return diag.Errorf(diag.Server, "the index was never built")
		}
	}
	return err
}

func (s *Session) upkeep(action Action) error {
	if action == "" {
		return nil
	}
	if err := s.server.Do(action); err != nil || action != Restart {
		return err
	}
	s.conn.Close()
	return s.connect()
}

func (s *Session) run(step Step, answer *Answer) (err error) {
	if err := s.conn.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return err
	}
	text := strings.ReplaceAll(step.CQL, keyspaceVariable, s.keyspace)
	params := client.Params{
		PageSize:   step.PageSize,
		Timestamp:  backend.Optional{Value: int64(step.Timestamp), Set: step.Timestamp != 0},
		NowSeconds: backend.Some(s.now),
	}
	fetch := func() (*client.Result, error) { return s.conn.Query(text, params) }
	if step.Batch {
		fetch = func() (*client.Result, error) { return s.batch(text, step.Values, params) }
	} else if step.Prepare {
		statement, err := s.conn.Prepare(text)
		if err != nil {
			return err
		}
		answer.Signature = new(statement.Signature)
		if params.Values, err = bind(step.Values, statement.Params); err != nil {
			return err
		}
		fetch = func() (*client.Result, error) { return s.conn.Execute(statement, params) }
	}
	for range maxPages {
		page, err := fetch()
		if err != nil {
			return err
		}
		answer.Pages = append(answer.Pages, page)
		if params.PagingState = page.PagingState; page.PagingState == nil {
			return nil
		}
	}
	return diag.Errorf(diag.Server, "the pages do not end")
}
