package access

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

func column(table, name string, t *types.Type) schema.ColumnSpec {
	return schema.ColumnSpec{Keyspace: "system_auth", Table: table, Name: name, Type: t}
}

var (
	roleColumns = []schema.ColumnSpec{
		column("roles", "role", types.Text), column("roles", "super", types.Boolean), column("roles", "login", types.Boolean),
		column("roles", "options", types.MapOf(types.Text, types.Text).Freeze()), column("roles", "datacenters", types.Text),
	}
	userColumns = []schema.ColumnSpec{
		column("users", "name", types.Text), column("users", "super", types.Boolean), column("users", "datacenters", types.Text),
	}
	permissionColumns = []schema.ColumnSpec{
		column("permissions", "role", types.Text), column("permissions", "username", types.Text),
		column("permissions", "resource", types.Text), column("permissions", "permission", types.Text),
	}
)

func (a *act) listRoles(s *syntax.ListRoles) error {
	roles, err := a.rolesListed(s)
	if err != nil {
		return err
	}
	var rows [][][]byte
	for _, r := range inOrder(roles) {
		switch name, everywhere := []byte(r.name), []byte("ALL"); {
		case !s.Users:
			rows = append(rows, [][]byte{name, types.Bool(r.superuser), types.Bool(r.login), types.Int32(0), everywhere})
		case r.login:
			rows = append(rows, [][]byte{name, types.Bool(a.before.rightsOf(r).superuser), everywhere})
		}
	}
	if s.Users {
		return a.answer(userColumns, rows)
	}
	return a.answer(roleColumns, rows)
}

// rolesListed shows a role that may not describe all roles only those that it has.
func (a *act) rolesListed(s *syntax.ListRoles) (_ []*role, err error) {
	of, seesAll := a.by, a.by.has(syntax.MayDescribe, allRoles)
	if s.Of == nil && seesAll {
		return a.before.all(), nil
	}
	if s.Of != nil {
		if of, err = a.find(*s.Of); err != nil {
			return nil, err
		}
		if !seesAll && !a.by.includes(of.name) {
			return nil, unauthorized("You are not authorized to view roles granted to %s", of.name)
		}
	}
	if s.NoRecursive { // those granted directly come first
		return of.lineage[:1+len(of.lineage[0].memberOf)], nil
	}
	return of.lineage, nil
}

func inOrder(roles []*role) []*role {
	return slices.SortedFunc(slices.Values(roles), func(a, b *role) int { return strings.Compare(a.name, b.name) })
}

func (a *act) listPermissions(s *syntax.ListPermissions) error {
	on, err := a.resolve(s.On)
	if err == nil {
		err = a.checkExists(on)
	}
	if err != nil {
		return err
	}
	roles, err := a.granteesListed(s.Of)
	if err != nil {
		return err
	}
	asked := []resource{on}
	for r := on.parent(); r.Kind != "" && !s.NoRecursive; r = r.parent() {
		asked = append(asked, r)
	}
	var rows [][][]byte
	for _, r := range inOrder(roles) {
		for _, granted := range slices.SortedFunc(maps.Keys(r.grants), func(a, b resource) int { return strings.Compare(a.path(), b.path()) }) {
			if on.Kind != "" && !slices.Contains(asked, granted) {
				continue
			}
			for _, name := range (r.grants[granted] & s.Permissions).Each() {
				rows = append(rows, [][]byte{[]byte(r.name), []byte(r.name), []byte(granted.String()), []byte(name)})
			}
		}
	}
	if rows == nil {
		return nil // as in Cassandra, there are then no columns either
	}
	return a.answer(permissionColumns, rows)
}

func (a *act) granteesListed(name *syntax.Ident) ([]*role, error) {
	if name == nil {
		if !a.by.has(syntax.MayDescribe, allRoles) {
			return nil, unauthorized("You are not authorized to view everyone's permissions")
		}
		return a.before.all(), nil
	}
	of, err := a.find(*name)
	if err != nil {
		return nil, err
	}
	if !a.by.includes(of.name) && !a.by.has(syntax.MayDescribe, roleNamed(of.name)) {
		return nil, unauthorized("You are not authorized to view %s's permissions", of.name)
	}
	return of.lineage, nil
}

// answer sends all the rows as one page.
func (a *act) answer(columns []schema.ColumnSpec, rows [][][]byte) error {
	r := a.request
	r.Result = backend.Result{Kind: backend.Rows, Columns: columns}
	for i := 0; i < len(rows) && r.Sink != nil; i++ {
		if err := r.Sink.Row(rows[i]); err != nil {
			return err
		}
	}
	return nil
}

// Rows is a system.RoleRows. The hashes are null to all but a superuser, whatever
// has been granted.
func (r *Roles) Rows(ctx context.Context, table string) (rows []map[string][]byte) {
	roster := r.current.Load()
	reader, err := roster.rightsIn(ctx)
	if err != nil {
		return nil
	}
	for _, role := range roster.roles {
		name := []byte(role.name)
		switch table {
		case "roles":
			row := map[string][]byte{
				"role": name, "can_login": types.Bool(role.login), "is_superuser": types.Bool(role.superuser), "member_of": textSet(role.memberOf),
			}
			if rows = append(rows, row); reader.superuser && role.password != nil {
				row["salted_hash"] = role.password.hash
			}
		case "role_members":
			for _, granted := range role.memberOf {
				rows = append(rows, map[string][]byte{"role": []byte(granted), "member": name})
			}
		case "role_permissions":
			for on, permissions := range role.grants {
				rows = append(rows, map[string][]byte{"role": name, "resource": []byte(on.path()), "permissions": textSet(permissions.Names())})
			}
		}
	}
	return rows
}

// textSet returns null for no items.
func textSet(items []string) []byte {
	var parts [][]byte
	for _, item := range slices.Sorted(slices.Values(items)) {
		parts = append(parts, []byte(item))
	}
	if parts == nil {
		return nil
	}
	return types.SetOf(types.Text).Join(nil, parts)
}
