package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"runtime"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

// patience is how long a client may wait for its turn to sign in.
const patience = 10 * time.Second

// queue rations the slow work of checking passwords, which anyone can ask for.
//
// An attempt first waits for those from its address with its role's name. It then
// passes at once if its password was proven before, so a pool costs one check. That
// is no quick way to guess, since each wrong password holds the line until it has
// been checked in full. The checks themselves go one to an address at a time, so
// that no address can crowd out another, and on at most half of the cores.
type queue struct {
	key   []byte // of proofs
	cores chan struct{}

	mu    sync.Mutex
	lines map[lineKey]*line // those that someone is in
}

// lineKey names the line of an address or, with a role, of both.
type lineKey struct {
	from netip.Prefix
	role string
}

type line struct {
	turn    chan struct{} // full while someone has the turn
	members int           // guarded by queue.mu
	refused proof         // the latest that was; guarded by turn
}

// proof stands for credentials, and is quick to compare. It never leaves the process.
type proof [sha256.Size]byte

// attempt is one try at signing in.
type attempt struct {
	proof  proof
	recall func() bool  // reports quickly that the credentials are known to be right
	verify func() error // finds out
}

func newQueue() *queue {
	return &queue{key: []byte(rand.Text()), cores: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)), lines: map[lineKey]*line{}}
}

// proofOf takes whatever else the verdict on the credentials depends on.
func (q *queue) proofOf(c backend.Credentials, against []byte) proof {
	mac := hmac.New(sha256.New, q.key)
	fmt.Fprintf(mac, "%q%q%q", c.Role, c.Password, against)
	return proof(mac.Sum(nil))
}

// admit returns nil if the attempt's credentials are right.
func (q *queue) admit(ctx context.Context, c backend.Credentials, a attempt) error {
	deadline := time.Now().Add(patience)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	from := networkOf(c.From)
	return q.inTurn(ctx, lineKey{from, c.Role}, func(l *line) error {
		switch {
		case a.recall():
			return nil
		case l.refused == a.proof: // such as a pool with an outdated password
			return errWrongPassword(c.Role)
		}
		// From here on, hanging up must not free the line.
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		err := q.inTurn(ctx, lineKey{from: from}, func(*line) error { return q.onCore(ctx, a.verify) })
		if isRefusal(err) {
			l.refused = a.proof
		}
		return err
	})
}

func isRefusal(err error) bool { return err != nil && diag.From(err).Code == diag.BadCredentials }

// networkOf counts an IPv6 network as one address, since one machine may have it all.
func networkOf(address netip.Addr) netip.Prefix {
	network, _ := address.Prefix(min(address.BitLen(), 64)) // which is never too long
	return network
}

func (q *queue) inTurn(ctx context.Context, key lineKey, fn func(*line) error) error {
	q.mu.Lock()
	l := q.lines[key]
	if l == nil {
		l = &line{turn: make(chan struct{}, 1)}
		q.lines[key] = l
	}
	l.members++
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if l.members--; l.members == 0 {
			delete(q.lines, key)
		}
	}()
	if err := acquire(ctx, l.turn); err != nil {
		return err
	}
	defer func() { <-l.turn }()
	return fn(l)
}

// onCore leaves the core idle after a refusal for as long again as that took.
func (q *queue) onCore(ctx context.Context, verify func() error) error {
	if err := acquire(ctx, q.cores); err != nil {
		return err
	}
	var rest time.Duration
	defer func() { time.AfterFunc(rest, func() { <-q.cores }) }()
	start := time.Now()
	err := verify()
	if isRefusal(err) {
		rest = time.Since(start)
	}
	return err
}

func acquire(ctx context.Context, places chan<- struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return diag.Errorf(diag.Overloaded, "Too many clients are waiting to sign in; try again")
	}
}
