package access

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t testing.TB, err error, code diag.Code) {
	t.Helper()
	if err == nil || diag.From(err).Code != code {
		t.Errorf("got %v, not %s", err, code)
	}
}

// shelf is a Keeper that may fail.
type shelf struct {
	stored []byte
	err    error
}

func (s *shelf) Roles() ([]byte, error) { return s.stored, nil }

func (s *shelf) SetRoles(encoded []byte) error {
	if s.err == nil {
		s.stored = encoded
	}
	return s.err
}

// schemaOnly is a database that runs DDL, and does nothing for any other statement.
type schemaOnly struct {
	backend.Backend
	catalog *schema.Catalog
}

type parsedStatement struct{ *syntax.Parsed }

func (parsedStatement) Signature() *backend.Signature { return &noMarkers }

func (s *schemaOnly) Catalog() *schema.Catalog { return s.catalog }

func (*schemaOnly) Prepare(_ context.Context, _ string, parsed *syntax.Parsed) (backend.Statement, error) {
	return parsedStatement{parsed}, nil
}

func (s *schemaOnly) Run(_ context.Context, requests []backend.Request) {
	for i := range requests {
		r := &requests[i]
		if ddl, ok := r.Statement.(parsedStatement).Statement.(syntax.DDL); ok {
			outcome, err := s.catalog.Apply("", ddl)
			if r.Err = err; err == nil {
				s.catalog, r.Result = outcome.Catalog, backend.Result{Kind: backend.SchemaChanged, Change: outcome.Change}
			}
		}
	}
}

// formatOne is how roles are stored, and must always open. The password is hashed-secret.
const formatOne = `{"format":1,"roles":[
{"name":"ann","hash":"$2a$04$tg/Ec9sMRw08hWknW4ElTuySN4O8DkA9rJD9hrSIDEVb2/Q.43l9W","login":true,"member_of":["team"]},
{"name":"team","grants":[{"kind":"TABLE","keyspace":"k","name":"t","permissions":8}]}]}`

const createTable = "CREATE TABLE k.t (k int PRIMARY KEY)"

// open returns a gate with formatOne's roles, and a context in which ann has signed in.
func open(t testing.TB) (*Gate, *shelf, context.Context) {
	db, kept := &schemaOnly{catalog: schema.NewCatalog()}, &shelf{stored: []byte(formatOne)}
	check(t, exec(t.Context(), db, "CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"))
	check(t, exec(t.Context(), db, createTable))
	roles, err := LoadRoles(kept)
	check(t, err)
	g, err := NewGate(db, roles, func() []*layout.Layout { return nil })
	check(t, err)
	ann, err := g.SignIn(t.Context(), backend.Credentials{Role: "ann", Password: "hashed-secret"})
	check(t, err)
	return g, kept, ann.Attach(t.Context())
}

func exec(ctx context.Context, b backend.Backend, text string) error {
	_, err := backend.Exec(ctx, b, "", text)
	return err
}

func TestStoredRoles(t *testing.T) {
	g, _, ann := open(t)
	check(t, exec(ann, g, "SELECT * FROM k.t"))
	wantCode(t, exec(ann, g, "TRUNCATE k.t"), diag.Unauthorized)
	for stored, phrase := range map[string]string{`{"format":2,"roles":7}`: "use a newer Partita", formatOne[:40]: "damaged"} {
		if _, err := LoadRoles(&shelf{stored: []byte(stored)}); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s got %v", stored, err)
		}
	}
}

func TestNoCallerMayDoNothing(t *testing.T) {
	g, _, ann := open(t)
	requests := reads(t, g, ann, 1)
	for _, b := range []backend.Backend{g, &Delegate{Backend: g.Owner()}} {
		b.Run(t.Context(), requests)
		wantCode(t, requests[0].Err, diag.Unauthorized)
	}
}

func TestAChangeThatIsNotStoredHasNoEffect(t *testing.T) {
	g, kept, ann := open(t)
	kept.err = errors.New("the disk is full")
	wantCode(t, exec(t.Context(), g.Owner(), "GRANT MODIFY ON k.t TO ann"), diag.Server)
	wantCode(t, exec(ann, g, "TRUNCATE k.t"), diag.Unauthorized)

	// The table goes, but not its grants, which must not pass to the next.
	wantCode(t, exec(t.Context(), g.Owner(), "DROP TABLE k.t"), diag.Server)
	wantCode(t, exec(t.Context(), g.Owner(), createTable), diag.Server)
	kept.err = nil
	check(t, exec(t.Context(), g.Owner(), createTable))
	wantCode(t, exec(ann, g, "SELECT * FROM k.t"), diag.Unauthorized)
}

func TestColumnsThatAMigrationIsAdding(t *testing.T) {
	g, _, ann := open(t)
	copied := &layout.Table{Name: "copy", Entity: &model.Entity{Name: "t"}, Partition: []layout.Column{{Name: "k"}}}
	g.designs = func() []*layout.Layout {
		return []*layout.Layout{{Model: &model.Model{Keyspace: "k"}, Tables: []*layout.Table{copied}}}
	}
	check(t, exec(t.Context(), g.Owner(), "CREATE TABLE k.copy (k int PRIMARY KEY)"))
	check(t, exec(ann, g, "SELECT * FROM k.copy"))
	check(t, exec(t.Context(), g.Owner(), "ALTER TABLE k.copy ADD parent_name text"))
	wantCode(t, exec(ann, g, "SELECT * FROM k.copy"), diag.Unauthorized)
}

func reads(t testing.TB, g *Gate, ctx context.Context, n int) []backend.Request {
	parsed, err := syntax.Parse("SELECT * FROM k.t")
	check(t, err)
	statement, err := g.Prepare(ctx, "", parsed)
	check(t, err)
	requests := make([]backend.Request, n)
	for i := range requests {
		requests[i].Statement = statement
	}
	return requests
}

// BenchmarkGate measures what the gate adds to a request, alone and in a round of 64.
func BenchmarkGate(b *testing.B) {
	for _, n := range []int{1, 64} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			g, _, ann := open(b)
			requests := reads(b, g, ann, n)
			b.ReportAllocs()
			for b.Loop() {
				g.Run(ann, requests)
			}
			check(b, requests[0].Err)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/request")
		})
	}
}

// A decoy that bcrypt could not read would be refused at once.
func TestTheDecoyCostsAsMuchAsAPassword(t *testing.T) {
	cost, err := bcrypt.Cost(decoy.hash)
	check(t, err)
	if err := bcrypt.CompareHashAndPassword(decoy.hash, nil); cost != hashCost || !errors.Is(err, bcrypt.ErrMismatchedHashAndPassword) {
		t.Errorf("its cost is %d, and it gives %v", cost, err)
	}
}

const checkTime = 50 * time.Millisecond

// slowCluster takes checkTime to learn that every role's password is "right".
type slowCluster struct{ checks, open atomic.Int64 }

func (c *slowCluster) SignInAs(role, password string) (backend.Caller, error) {
	c.checks.Add(1)
	if time.Sleep(checkTime); password != "right" {
		return nil, errWrongPassword(role)
	}
	c.open.Add(1)
	return &session{c}, nil
}

type session struct{ cluster *slowCluster }

func (*session) Attach(ctx context.Context) context.Context { return ctx }
func (s *session) SignOut()                                 { s.cluster.open.Add(-1) }

// onOneCore runs a test on a made-up clock.
func onOneCore(t *testing.T, test func(*testing.T, *Delegate, *slowCluster)) {
	synctest.Test(t, func(t *testing.T) {
		cluster := new(slowCluster)
		d, err := NewDelegate(nil, cluster)
		check(t, err)
		d.queue.cores = make(chan struct{}, 1)
		cluster.checks.Store(0)
		if test(t, d, cluster); len(d.queue.lines) > 0 {
			t.Errorf("%d lines are left", len(d.queue.lines))
		}
	})
}

func from(address, role, password string) backend.Credentials {
	return backend.Credentials{Role: role, Password: password, From: netip.MustParseAddr(address)}
}

func TestAPoolCostsOneCheck(t *testing.T) {
	onOneCore(t, func(t *testing.T, d *Delegate, cluster *slowCluster) {
		var pool sync.WaitGroup
		callers := make([]backend.Caller, 500)
		for i := range callers {
			pool.Go(func() { callers[i], _ = d.SignIn(t.Context(), from("192.0.2.1", "ann", "right")) })
			pool.Go(func() {
				_, err := d.SignIn(t.Context(), from("192.0.2.1", "bob", "outdated"))
				wantCode(t, err, diag.BadCredentials)
			})
		}
		if pool.Wait(); cluster.checks.Load() != 2 {
			t.Errorf("two pools took %d checks", cluster.checks.Load())
		}
		time.Sleep(2 * proofLife)
		late, err := d.SignIn(t.Context(), from("192.0.2.1", "ann", "right"))
		if check(t, err); cluster.checks.Load() != 3 || cluster.open.Load() != 1 {
			t.Errorf("after a later client there were %d checks, and %d sessions", cluster.checks.Load(), cluster.open.Load())
		}
		for _, caller := range callers {
			caller.SignOut()
		}
		held := cluster.open.Load()
		if late.SignOut(); held != 1 || cluster.open.Load() != 0 {
			t.Error("the session did not end with its last client")
		}
	})
}

func TestWrongPasswordsHoldUpOnlyTheirOwnAddress(t *testing.T) {
	onOneCore(t, func(t *testing.T, d *Delegate, cluster *slowCluster) {
		var flood sync.WaitGroup
		start := time.Now()
		for i := range 1000 {
			flood.Go(func() {
				_, err := d.SignIn(t.Context(), from(fmt.Sprintf("2001:db8::%x", i), fmt.Sprint("role", i%10), fmt.Sprint(i)))
				if err == nil {
					t.Error("a wrong password was let in")
				}
			})
		}
		synctest.Wait()
		_, err := d.SignIn(t.Context(), from("192.0.2.1", "role1", "right"))
		if check(t, err); time.Since(start) > 5*checkTime {
			t.Errorf("another address waited for %s", time.Since(start))
		}
		flood.Wait()
		if busy, all := time.Duration(cluster.checks.Load())*checkTime, time.Since(start); all > patience+checkTime || busy > all/2+2*checkTime {
			t.Errorf("checks took %s of %s", busy, all)
		}
	})
}

func TestHangingUpSavesNoCheck(t *testing.T) {
	onOneCore(t, func(t *testing.T, d *Delegate, cluster *slowCluster) {
		d.queue.cores <- struct{}{}
		ctx, hangUp := context.WithCancel(t.Context())
		var client sync.WaitGroup
		client.Go(func() { _, _ = d.SignIn(ctx, from("192.0.2.1", "ann", "wrong")) })
		synctest.Wait()
		hangUp()
		synctest.Wait()
		<-d.queue.cores
		if client.Wait(); cluster.checks.Load() != 1 {
			t.Error("the line was freed without a check")
		}
	})
}
