package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/backend"
)

// proofLife is how long a cluster's word on a password is trusted. Cassandra keeps
// its own for as long.
const proofLife = 2 * time.Second

// Cluster is a database that has roles of its own.
type Cluster interface {
	// SignInAs fails with diag.BadCredentials if the cluster refuses the password.
	SignInAs(role, password string) (backend.Caller, error)
}

// Delegate is a backend.Guarded whose clients sign in with the roles of a cluster.
// Their requests reach it as those roles, and never as the one that opened it.
type Delegate struct {
	backend.Backend
	cluster Cluster
	queue   *queue

	mu     sync.Mutex
	visits map[proof]*visit
}

// visit is the connections to the cluster that clients with the same credentials share.
type visit struct {
	backend.Caller
	delegate *Delegate
	proof    proof
	// These are guarded by the delegate's lock.
	clients int
	proven  time.Time
}

// NewDelegate guards b, which runs on the cluster. It fails if the cluster lets a
// made-up role in, as it would if it had no passwords or went by the certificate
// of this process.
func NewDelegate(b backend.Backend, cluster Cluster) (*Delegate, error) {
	stranger, err := cluster.SignInAs("partita_probe", rand.Text())
	if err == nil {
		stranger.SignOut()
		return nil, ErrNoPasswords
	}
	if !isRefusal(err) {
		return nil, fmt.Errorf("finding out whether the cluster checks passwords: %w", err)
	}
	return &Delegate{Backend: b, cluster: cluster, queue: newQueue(), visits: map[proof]*visit{}}, nil
}

// ErrNoPasswords reports a cluster that cannot tell who a client is.
var ErrNoPasswords = errors.New("the cluster accepts any password")

// SignIn implements backend.Guarded.
func (d *Delegate) SignIn(ctx context.Context, c backend.Credentials) (backend.Caller, error) {
	var joined *visit
	offered := d.queue.proofOf(c, nil)
	err := d.queue.admit(ctx, c, attempt{
		proof: offered,
		recall: func() bool {
			joined = d.rejoin(offered)
			return joined != nil
		},
		verify: func() error {
			fresh, err := d.cluster.SignInAs(c.Role, c.Password)
			if isRefusal(err) {
				return errWrongPassword(c.Role) // without the cluster's address
			} else if err != nil {
				return err
			}
			if joined = d.join(offered, fresh); joined.Caller != fresh {
				fresh.SignOut()
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	return joined, nil
}

// rejoin returns nil unless the cluster accepted the credentials just now.
func (d *Delegate) rejoin(p proof) *visit {
	d.mu.Lock()
	defer d.mu.Unlock()
	v := d.visits[p]
	if v == nil || time.Since(v.proven) > proofLife {
		return nil
	}
	v.clients++
	return v
}

// join begins a visit on fresh connections, unless one is under way.
func (d *Delegate) join(p proof, fresh backend.Caller) *visit {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.visits[p] == nil {
		d.visits[p] = &visit{Caller: fresh, delegate: d, proof: p}
	}
	v := d.visits[p]
	v.clients, v.proven = v.clients+1, time.Now()
	return v
}

type visitKey struct{}

func (v *visit) Attach(ctx context.Context) context.Context {
	return v.Caller.Attach(context.WithValue(ctx, visitKey{}, v))
}

func (v *visit) SignOut() {
	v.delegate.mu.Lock()
	v.clients--
	last := v.clients == 0
	if last {
		delete(v.delegate.visits, v.proof)
	}
	v.delegate.mu.Unlock()
	if last {
		v.Caller.SignOut()
	}
}

// Run implements backend.Backend.
func (d *Delegate) Run(ctx context.Context, requests []backend.Request) {
	if ctx.Value(visitKey{}) != nil {
		d.Backend.Run(ctx, requests)
		return
	}
	for i := range requests {
		requests[i].Result, requests[i].Err = backend.Result{}, errNotSignedIn()
	}
}
