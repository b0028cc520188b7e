package access

import (
	"cmp"
	"context"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

// caller is a client that has signed in to the embedded database.
type caller struct {
	name   string
	serial uint64
}

// owner is the process that opened the database.
var owner = new(caller)

type callerKey struct{}

func (c *caller) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

func (*caller) SignOut() {}

// SignIn implements backend.Guarded.
func (g *Gate) SignIn(ctx context.Context, c backend.Credentials) (backend.Caller, error) {
	r := cmp.Or(g.roles.current.Load().roles[c.Role], &role{})
	password := cmp.Or(r.password, decoy)
	offered := g.roles.queue.proofOf(c, password.hash)
	err := g.roles.queue.admit(ctx, c, attempt{
		proof: offered,
		recall: func() bool {
			proven := password.proven.Load()
			return proven != nil && *proven == offered
		},
		verify: func() error {
			if !password.matches(c.Password) {
				return errWrongPassword(c.Role)
			}
			password.proven.Store(&offered)
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	// The role may have changed during the wait.
	switch r = g.roles.current.Load().roles[c.Role]; {
	case r == nil || r.password != password:
		return nil, errWrongPassword(c.Role)
	case !r.login:
		return nil, diag.Errorf(diag.BadCredentials, "%s is not permitted to log in", c.Role)
	}
	return &caller{r.name, r.serial}, nil
}

func errWrongPassword(role string) error {
	return diag.Errorf(diag.BadCredentials, "Provided username %s and/or password are incorrect", role)
}
