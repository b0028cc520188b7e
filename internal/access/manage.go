package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// act is one run of a statement about roles. Like Cassandra, each asks first
// whether its caller may, and then whether it makes sense, so that a refusal does
// not tell which roles exist.
type act struct {
	*draft
	objects
	by       *rights
	keyspace string    // the one in use
	password *password // the hash of the statement's PASSWORD
	request  *backend.Request
}

// manage runs a statement about roles. Hashing is slow, so it is done outside the
// lock, once a rehearsal has shown that the statement would succeed.
func (g *Gate) manage(ctx context.Context, keyspace string, s syntax.Access, r *backend.Request) (err error) {
	a := act{keyspace: keyspace, request: r}
	play := func(d *draft) (err error) {
		a.draft, a.objects = d, g.objects()
		if a.by, err = d.before.rightsIn(ctx); err != nil {
			return err
		}
		return a.run(s)
	}
	unlocked := &draft{before: g.roles.current.Load()}
	switch s.(type) {
	case *syntax.ListRoles, *syntax.ListPermissions:
		return play(unlocked)
	}
	if plain := syntax.RoleOptionsOf(s).Password; plain != nil {
		if err := play(unlocked); err != nil {
			return err
		}
		if a.password, err = hashPassword(plain.Text); err != nil {
			return err
		}
	}
	return g.roles.change(play)
}

func (a *act) run(s syntax.Access) error {
	switch s := s.(type) {
	case *syntax.CreateRole:
		return a.createRole(s)
	case *syntax.AlterRole:
		return a.alterRole(s)
	case *syntax.DropRole:
		return a.dropRole(s)
	case *syntax.GrantRole:
		return a.grantRole(s)
	case *syntax.Grant:
		return a.grant(s)
	case *syntax.ListRoles:
		return a.listRoles(s)
	case *syntax.ListPermissions:
		return a.listPermissions(s)
	}
	return fmt.Errorf("access: unknown statement %T", s)
}

func (a *act) demandOnRole(permission syntax.Permissions, on resource) error {
	if a.by.has(permission, on) {
		return nil
	}
	return unauthorized("User %s does not have sufficient privileges to perform the requested operation", a.by.name).
		Hintf("It takes %s on %s.", permission, on)
}

// outranks reports whether the named role is a superuser, and the caller is not.
func (a *act) outranks(name string) bool {
	r := a.before.roles[name]
	return r != nil && !a.by.superuser && a.before.rightsOf(r).superuser
}

// find returns the rights of a role that a statement names.
func (a *act) find(name syntax.Ident) (*rights, error) {
	if r := a.before.roles[name.Name]; r != nil {
		return a.before.rightsOf(r), nil
	}
	return nil, diag.Invalidf("Role %s doesn't exist", name.Name).At(name)
}

func (a *act) createRole(s *syntax.CreateRole) error {
	name := s.Name.Name
	if err := a.demandOnRole(syntax.MayCreate, allRoles); err != nil {
		return err
	}
	if s.Superuser != nil && *s.Superuser && !a.by.superuser {
		return unauthorized("Only superusers can create a role with superuser status")
	}
	if err := cmp.Or(a.checkOptions(s.RoleOptions), checkName(name)); err != nil {
		return err
	}
	if exists := a.before.roles[name] != nil; exists && s.IfNotExists {
		return nil
	} else if exists {
		return diag.Invalidf("%s already exists", name).At(s.Name)
	}
	a.setOptions(name, s.RoleOptions)
	a.reward(a.by, roleNamed(name))
	return nil
}

func (a *act) alterRole(s *syntax.AlterRole) error {
	if err := cmp.Or(a.mayAlter(s), a.checkOptions(s.RoleOptions)); err != nil {
		return err
	}
	if a.password == nil && s.Password == nil && s.Login == nil && s.Superuser == nil && s.DataCenters == nil && s.CIDRs == nil {
		return diag.Invalidf("ALTER [ROLE|USER] can't be empty")
	}
	if _, err := a.find(s.Name); err != nil && s.IfExists {
		return nil
	} else if err != nil {
		return err
	}
	a.setOptions(s.Name.Name, s.RoleOptions)
	return nil
}

func (a *act) mayAlter(s *syntax.AlterRole) error {
	switch name := s.Name.Name; {
	case s.Superuser != nil && a.by.includes(name):
		return unauthorized("You aren't allowed to alter your own superuser status or that of a role granted to you")
	case a.by.superuser:
		return nil
	case s.Superuser != nil:
		return unauthorized("Only superusers are allowed to alter superuser status")
	case s.DataCenters != nil || s.CIDRs != nil:
		return unauthorized("Only superusers are allowed to alter access")
	case name == a.by.name && s.Login != nil:
		return unauthorized("You aren't allowed to alter LOGIN")
	case name == a.by.name && s.Custom != nil:
		return unauthorized("You aren't allowed to alter OPTIONS")
	case name == a.by.name:
		return nil
	}
	if err := a.demandOnRole(syntax.MayAlter, roleNamed(s.Name.Name)); err != nil || !a.outranks(s.Name.Name) {
		return err
	}
	return unauthorized("Only superusers can alter a role with superuser status")
}

// checkOptions also takes the statement's HASHED PASSWORD. A limit on access that
// nothing would enforce is refused.
func (a *act) checkOptions(o syntax.RoleOptions) (err error) {
	elsewhere := slices.IndexFunc(o.DataCenters, func(name *syntax.Literal) bool { return name.Text != schema.DataCenter })
	switch {
	case o.Custom != nil:
		return diag.Invalidf("Partita doesn't support OPTIONS of a role").At(o.Custom)
	case elsewhere >= 0:
		return diag.Invalidf("Invalid value(s) for DATACENTERS: the only data centre is %s", schema.DataCenter).At(o.DataCenters[elsewhere])
	case len(o.CIDRs) > 0:
		return diag.Invalidf("Invalid CIDR group(s): Partita has none").At(o.CIDRs[0]).Hintf("Limit addresses with a firewall.")
	case o.HashedPassword != nil:
		a.password, err = adoptHash(o.HashedPassword.Text)
	}
	return err
}

func (a *act) setOptions(name string, o syntax.RoleOptions) {
	r := a.edit(name)
	r.password = cmp.Or(a.password, r.password)
	r.login, r.superuser = *cmp.Or(o.Login, &r.login), *cmp.Or(o.Superuser, &r.superuser)
}

func (a *act) dropRole(s *syntax.DropRole) error {
	name := s.Name.Name
	if err := a.demandOnRole(syntax.MayDrop, roleNamed(name)); err != nil {
		return err
	}
	switch _, err := a.find(s.Name); {
	case err != nil && s.IfExists:
		return nil
	case err != nil:
		return err
	case a.outranks(name):
		return unauthorized("Only superusers can drop a role with superuser status")
	case name == a.by.name:
		return diag.Invalidf("Cannot DROP primary role for current login")
	}
	a.drop(name)
	return nil
}

func (a *act) grantRole(s *syntax.GrantRole) error {
	name, member := s.Role.Name, s.Grantee.Name
	if err := a.demandOnRole(syntax.MayAuthorize, roleNamed(name)); err != nil {
		return err
	}
	granted, noRole := a.find(s.Role)
	grantee, noGrantee := a.find(s.Grantee)
	switch {
	case noRole != nil || noGrantee != nil:
		return cmp.Or(noRole, noGrantee)
	case a.outranks(name):
		return unauthorized("Only superusers can grant or revoke a role with superuser status")
	case s.Revoke && !slices.Contains(a.before.roles[member].memberOf, name):
		return diag.Invalidf("%s is not a member of %s", member, name)
	case s.Revoke:
		a.leave(member, name)
	case grantee.includes(name):
		return diag.Invalidf("%s is a member of %s", member, name)
	case granted.includes(member):
		return diag.Invalidf("%s is a member of %s", name, member).Hintf("Roles cannot be granted in a circle.")
	default:
		r := a.edit(member)
		r.memberOf = append(r.memberOf, name)
		slices.Sort(r.memberOf)
	}
	return nil
}

// resolve gives a table or a function the keyspace in use, unless it names one.
func (a *act) resolve(on syntax.Resource) (resource, error) {
	r := resource{on.Kind, on.Keyspace, on.Name}
	if r.Kind == syntax.OneTable || r.Kind == syntax.OneFunction {
		r.Keyspace = cmp.Or(r.Keyspace, a.keyspace)
	}
	return r, a.checkNamed(r)
}

func (a *act) checkExists(r resource) error {
	if !a.holds(r) || r.Kind == syntax.OneRole && a.before.roles[r.Name] == nil {
		return diag.Invalidf("Resource %s doesn't exist", r)
	}
	return nil
}

func (a *act) grant(s *syntax.Grant) error {
	on, err := a.resolve(s.On)
	if err != nil {
		return err
	}
	needs := []need{{syntax.MayAuthorize, on}}
	for permission := range s.Permissions.Each() {
		needs = append(needs, need{permission, on})
	}
	_, noGrantee := a.find(s.Grantee)
	if err := cmp.Or(a.by.demand(needs...), noGrantee, a.checkExists(on)); err != nil {
		return err
	}
	name := s.Grantee.Name
	held := a.before.roles[name].grants[on]
	if s.Revoke {
		a.warn(name, "was not granted", s.Permissions&^held, on)
		a.setGrant(name, on, held&^s.Permissions)
		return nil
	}
	if err := a.checkGrantable(s.Permissions, on); err != nil {
		return err
	}
	a.warn(name, "was already granted", s.Permissions&held, on)
	a.setGrant(name, on, held|s.Permissions)
	return nil
}

func (a *act) checkGrantable(permissions syntax.Permissions, on resource) error {
	if _, owned := a.designed(on); owned && on.Kind == syntax.OneTable {
		return diag.Invalidf("%s is a designed table, which has no permissions of its own", on.Name).
			Hintf("Grant them on the entities whose columns it holds.")
	}
	isData := on.Kind == syntax.OneKeyspace || on.Kind == syntax.AllTables || on.Kind == syntax.OneTable
	if isData && schema.IsSystemKeyspace(on.Keyspace) && permissions&^(syntax.MaySelect|syntax.MayAlter) != 0 {
		return unauthorized("Granting permissions on system keyspaces is strictly limited, this operation is not permitted")
	}
	return nil
}

// warn tells of the permissions, if any, that a statement left as they were.
func (a *act) warn(name, state string, unchanged syntax.Permissions, on resource) {
	if unchanged != 0 {
		a.request.Result.Warnings = []string{fmt.Sprintf("Role '%s' %s %s on %s", name, state, unchanged, on)}
	}
}
