package access

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// role never changes once it is in a roster that is in use.
type role struct {
	name string
	// serial tells a role from an earlier one of its name, whose connections may
	// still be open.
	serial           uint64
	password         *password // nil if it has none
	login, superuser bool
	memberOf         []string // in order
	grants           map[resource]syntax.Permissions
}

// roster is all the roles at one moment.
type roster struct {
	roles   map[string]*role
	created uint64   // the latest serial
	rights  sync.Map // by *role, as they are asked for
}

func (ro *roster) all() []*role { return slices.Collect(maps.Values(ro.roles)) }

// rights are what one role may do under one roster.
type rights struct {
	name      string
	superuser bool    // itself, or through a role that it is granted
	lineage   []*role // itself, and all that it is granted at any remove, the nearest first
}

func (ro *roster) rightsOf(r *role) *rights {
	if known, ok := ro.rights.Load(r); ok {
		return known.(*rights)
	}
	found := &rights{name: r.name, lineage: []*role{r}}
	seen := map[string]bool{r.name: true}
	for i := 0; i < len(found.lineage); i++ {
		found.superuser = found.superuser || found.lineage[i].superuser
		for _, name := range found.lineage[i].memberOf {
			if !seen[name] {
				seen[name], found.lineage = true, append(found.lineage, ro.roles[name])
			}
		}
	}
	known, _ := ro.rights.LoadOrStore(r, found)
	return known.(*rights)
}

// ownerRights belong to no role.
var ownerRights = &rights{superuser: true}

// rightsIn returns the rights of a request's caller.
func (ro *roster) rightsIn(ctx context.Context) (*rights, error) {
	c, _ := ctx.Value(callerKey{}).(*caller)
	switch c {
	case nil:
		return nil, errNotSignedIn()
	case owner:
		return ownerRights, nil
	}
	r := ro.roles[c.name]
	if r == nil || r.serial != c.serial || !r.login {
		return nil, unauthorized("User %s has been dropped, or may no longer log in", c.name)
	}
	return ro.rightsOf(r), nil
}

func errNotSignedIn() error { return unauthorized("You have not logged in") }

func unauthorized(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Unauthorized, format, args...)
}

// includes reports whether the role is the named one, or is granted it.
func (r *rights) includes(name string) bool {
	return slices.ContainsFunc(r.lineage, func(member *role) bool { return member.name == name })
}

// has takes a single permission. A grant on all keyspaces does not reach the
// system's own.
func (r *rights) has(permission syntax.Permissions, on resource) bool {
	if r.superuser {
		return true
	}
	system := schema.IsSystemKeyspace(on.Keyspace)
	for ; on.Kind != "" && (on != allKeyspaces || !system); on = on.parent() {
		for _, member := range r.lineage {
			if member.grants[on]&permission != 0 {
				return true
			}
		}
	}
	return false
}

// demand refuses the first need that the role does not meet.
func (r *rights) demand(needs ...need) error {
	for _, n := range needs {
		switch {
		case r.has(n.permission, n.on):
		case n == need{}:
			return unauthorized("User %s is not a superuser, and only a superuser can run this statement", r.name)
		default:
			return unauthorized("User %s has no %s permission on %s or any of its parents", r.name, n.permission, n.on)
		}
	}
	return nil
}

// draft is the next roster, while it is being made. It shares the roles that it
// has not changed with the one before.
type draft struct {
	before *roster
	after  *roster // nil until something changes
}

func (d *draft) latest() *roster {
	if d.after == nil {
		return d.before
	}
	return d.after
}

func (d *draft) open() *roster {
	if d.after == nil {
		d.after = &roster{roles: maps.Clone(d.before.roles), created: d.before.created}
	}
	return d.after
}

// edit returns a role that may be changed. It creates one if there is none.
func (d *draft) edit(name string) *role {
	after := d.open()
	switch r := after.roles[name]; r {
	case nil:
		after.created++
		after.roles[name] = &role{name: name, serial: after.created, grants: map[resource]syntax.Permissions{}}
	case d.before.roles[name]:
		own := *r
		own.memberOf, own.grants = slices.Clone(r.memberOf), maps.Clone(r.grants)
		after.roles[name] = &own
	}
	return after.roles[name]
}

// setGrant replaces what a role is granted on a resource.
func (d *draft) setGrant(name string, on resource, permissions syntax.Permissions) {
	switch {
	case d.latest().roles[name].grants[on] == permissions:
	case permissions == 0:
		delete(d.edit(name).grants, on)
	default:
		d.edit(name).grants[on] = permissions
	}
}

// reward gives a role every permission on what it has created.
func (d *draft) reward(creator *rights, created ...resource) {
	for _, on := range created {
		if creator != ownerRights {
			d.setGrant(creator.name, on, on.Kind.Applicable())
		}
	}
}

// forgetMissing revokes the grants on what is gone, so that they do not pass to the
// next thing of that name.
func (d *draft) forgetMissing(o objects) {
	for name, r := range d.before.roles {
		for on := range r.grants {
			if !o.holds(on) {
				d.setGrant(name, on, 0)
			}
		}
	}
}

func (d *draft) leave(member, name string) {
	if i := slices.Index(d.latest().roles[member].memberOf, name); i >= 0 {
		r := d.edit(member)
		r.memberOf = slices.Delete(r.memberOf, i, i+1)
	}
}

func (d *draft) drop(name string) {
	for other := range d.before.roles {
		d.leave(other, name)
		d.setGrant(other, roleNamed(name), 0)
	}
	delete(d.open().roles, name)
}
