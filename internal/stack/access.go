package stack

import (
	"errors"

	"github.com/partita-db/partita/internal/access"
	"github.com/partita-db/partita/internal/backend"
)

// SignIn are the settings of a database that will be served to clients. The
// embedded one makes them sign in whenever it has roles, whatever these say.
type SignIn struct {
	// FirstSuperuser, if set, is created in an embedded database that has no roles.
	FirstSuperuser *backend.Credentials
	// ToCluster has clients sign in with a cluster's own roles.
	ToCluster bool
	// Required makes Open fail with ErrNoSignIn if clients would not sign in.
	Required bool
}

// ErrNoSignIn reports a database that would let anyone in.
var ErrNoSignIn = errors.New("the database has no roles")

// rolesOf returns nil unless the target is the embedded database, and has roles.
func (s SignIn) rolesOf(target backend.Backend) (roles *access.Roles, err error) {
	if keeper, ok := target.(access.Keeper); ok {
		if roles, err = access.LoadRoles(keeper); err != nil {
			return nil, err
		}
		if first := s.FirstSuperuser; first != nil && !roles.Any() {
			if _, err := roles.SetSuperuser(first.Role, first.Password); err != nil {
				return nil, err
			}
		}
		if roles.Any() {
			return roles, nil
		}
	}
	if s.Required && !s.ToCluster {
		return nil, ErrNoSignIn
	}
	return nil, nil
}

// guard puts the outermost layer on, where there is one.
func (d *Database) guard(target backend.Backend, roles *access.Roles, s SignIn) (err error) {
	switch {
	case roles != nil:
		gate, err := access.NewGate(d.Backend, roles, d.Store.Layouts)
		d.Backend, d.ForClients = gate.Owner(), gate
		return err
	case s.ToCluster:
		d.ForClients, err = access.NewDelegate(d.Backend, target.(access.Cluster))
	default:
		d.ForClients = d.Backend
	}
	return err
}
