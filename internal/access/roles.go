package access

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Keeper is a database that can keep roles beside its data.
type Keeper interface {
	// Roles returns what SetRoles last stored, or nil.
	Roles() ([]byte, error)
	// SetRoles returns once the roles are durable.
	SetRoles(encoded []byte) error
}

// Roles are a database's roles. Its methods may be called concurrently.
type Roles struct {
	keeper   Keeper
	current  atomic.Pointer[roster]
	changing sync.Mutex
	queue    *queue
}

// LoadRoles reads the roles that a database keeps, which may be none.
func LoadRoles(keeper Keeper) (*Roles, error) {
	encoded, err := keeper.Roles()
	if err != nil {
		return nil, fmt.Errorf("the stored roles cannot be read: %w", err)
	}
	loaded, err := decode(encoded)
	if err != nil {
		return nil, err
	}
	r := &Roles{keeper: keeper, queue: newQueue()}
	r.current.Store(loaded)
	return r, nil
}

// Any reports whether there is a role, and so whether clients must sign in.
func (r *Roles) Any() bool { return len(r.current.Load().roles) > 0 }

// SetSuperuser makes a role a superuser that signs in with the password. It creates
// the role if need be, and reports whether it did.
func (r *Roles) SetSuperuser(name, plain string) (created bool, err error) {
	if err := checkName(name); err != nil {
		return false, err
	}
	if plain == "" {
		return false, diag.Invalidf("the password is empty")
	}
	password, err := hashPassword(plain)
	if err != nil {
		return false, err
	}
	err = r.change(func(d *draft) error {
		created = d.before.roles[name] == nil
		role := d.edit(name)
		role.password, role.login, role.superuser = password, true, true
		return nil
	})
	return created, err
}

const longestName = 1024

func checkName(name string) error {
	switch {
	case name == "":
		return diag.Invalidf("Role name can't be an empty string")
	case len(name) > longestName:
		return diag.Invalidf("a role's name can have at most %d bytes", longestName)
	case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
		return diag.Invalidf("a role's name must be UTF-8 text without a NUL")
	}
	return nil
}

// change puts a draft into force once it is durable, unless edit fails.
func (r *Roles) change(edit func(*draft) error) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.changeLocked(edit)
}

func (r *Roles) changeLocked(edit func(*draft) error) error {
	d := draft{before: r.current.Load()}
	if err := edit(&d); err != nil || d.after == nil {
		return err
	}
	encoded, err := d.after.encode()
	if err == nil {
		err = r.keeper.SetRoles(encoded)
	}
	if err != nil {
		return fmt.Errorf("the roles cannot be stored: %w", err)
	}
	r.current.Store(d.after)
	return nil
}

// rolesFormat numbers the stored form, which includes the bits of syntax.Permissions.
const rolesFormat = 1

type storedRoster struct {
	Format int          `json:"format"`
	Roles  []storedRole `json:"roles"`
}

type storedRole struct {
	Name      string        `json:"name"`
	Hash      string        `json:"hash,omitempty"`
	Login     bool          `json:"login,omitempty"`
	Superuser bool          `json:"superuser,omitempty"`
	MemberOf  []string      `json:"member_of,omitempty"`
	Grants    []storedGrant `json:"grants,omitempty"`
}

type storedGrant struct {
	resource
	Permissions syntax.Permissions `json:"permissions"`
}

func (ro *roster) encode() ([]byte, error) {
	stored := storedRoster{Format: rolesFormat}
	for _, r := range ro.roles {
		s := storedRole{Name: r.name, Login: r.login, Superuser: r.superuser, MemberOf: r.memberOf}
		if r.password != nil {
			s.Hash = string(r.password.hash)
		}
		for on, permissions := range r.grants {
			s.Grants = append(s.Grants, storedGrant{on, permissions})
		}
		stored.Roles = append(stored.Roles, s)
	}
	return json.Marshal(stored)
}

func decode(encoded []byte) (*roster, error) {
	ro := &roster{roles: map[string]*role{}}
	if encoded == nil {
		return ro, nil
	}
	var stored storedRoster
	err := json.Unmarshal(encoded, &stored)
	if stored.Format > rolesFormat {
		return nil, fmt.Errorf("the stored roles have format %d, and this release reads formats up to %d: use a newer Partita", stored.Format, rolesFormat)
	} else if err != nil {
		return nil, fmt.Errorf("the stored roles are damaged: %w", err)
	}
	for _, s := range stored.Roles {
		r := &role{name: s.Name, login: s.Login, superuser: s.Superuser, memberOf: s.MemberOf, grants: map[resource]syntax.Permissions{}}
		if s.Hash != "" {
			r.password = &password{hash: []byte(s.Hash)}
		}
		for _, grant := range s.Grants {
			r.grants[grant.resource] = grant.Permissions
		}
		ro.roles[s.Name] = r
	}
	return ro, nil
}
