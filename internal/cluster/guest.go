package cluster

import (
	"context"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/backend"
)

// guest is a set of connections on which another role has signed in.
type guest struct{ session *gocql.Session }

type guestKey struct{}

// SignInAs connects again as another role. The requests of that caller go over its
// own connections, so the cluster judges them by its rights alone.
func (c *Cluster) SignInAs(role, password string) (backend.Caller, error) {
	o := c.options
	o.Username, o.Password = role, password
	session, err := o.connect()
	if err != nil {
		return nil, err
	}
	return guest{session}, nil
}

func (g guest) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, guestKey{}, g.session)
}

func (g guest) SignOut() { g.session.Close() }

// sessionFor returns the connections of whoever makes a request.
func (c *Cluster) sessionFor(ctx context.Context) *gocql.Session {
	if session, ok := ctx.Value(guestKey{}).(*gocql.Session); ok {
		return session
	}
	return c.session
}
