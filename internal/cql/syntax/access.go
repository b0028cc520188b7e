package syntax

import (
	"iter"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// Permissions is a set of the things that a role may be allowed to do.
type Permissions uint16

// The permissions, in the order that LIST gives them. Data folders hold these bits.
const (
	MayCreate Permissions = 1 << iota
	MayAlter
	MayDrop
	MaySelect
	MayModify
	MayAuthorize
	MayDescribe
	MayExecute
	MayUnmask
	MaySelectMasked

	AllPermissions = MaySelectMasked<<1 - 1
)

var permissionWords = []string{
	"create", "alter", "drop", "select", "modify", "authorize", "describe", "execute", "unmask", "select_masked",
}

// Each yields the set's members, each with its name.
func (set Permissions) Each() iter.Seq2[Permissions, string] {
	return func(yield func(Permissions, string) bool) {
		for i, word := range permissionWords {
			if one := Permissions(1) << i; set&one != 0 && !yield(one, strings.ToUpper(word)) {
				return
			}
		}
	}
}

// Names returns the names of the set's members.
func (set Permissions) Names() (names []string) {
	for _, name := range set.Each() {
		names = append(names, name)
	}
	return names
}

func (set Permissions) String() string { return strings.Join(set.Names(), ", ") }

// ResourceKind is a kind of thing on which permissions are granted, by the
// words that name it in CQL.
type ResourceKind string

// The kinds of resource.
const (
	AllKeyspaces      ResourceKind = "ALL KEYSPACES"
	OneKeyspace       ResourceKind = "KEYSPACE"
	AllTables         ResourceKind = "ALL TABLES IN KEYSPACE"
	OneTable          ResourceKind = "TABLE"
	AllRoles          ResourceKind = "ALL ROLES"
	OneRole           ResourceKind = "ROLE"
	AllFunctions      ResourceKind = "ALL FUNCTIONS"
	KeyspaceFunctions ResourceKind = "ALL FUNCTIONS IN KEYSPACE"
	OneFunction       ResourceKind = "FUNCTION"
	AllMBeans         ResourceKind = "ALL MBEANS"
	OneMBean          ResourceKind = "MBEAN"
)

// Applicable returns the permissions that mean something on this kind of resource.
func (k ResourceKind) Applicable() Permissions {
	const owned = MayAlter | MayDrop | MayAuthorize
	const rows = MaySelect | MayModify | MayUnmask | MaySelectMasked
	switch k {
	case AllKeyspaces, OneKeyspace, AllTables:
		return MayCreate | owned | rows
	case OneTable:
		return owned | rows
	case AllRoles:
		return MayCreate | owned | MayDescribe
	case OneRole:
		return owned | MayDescribe
	case AllFunctions, KeyspaceFunctions:
		return MayCreate | owned | MayExecute
	case OneFunction:
		return owned | MayExecute
	case AllMBeans, OneMBean:
		return MayAuthorize | MayDescribe | MayExecute | MayModify | MaySelect
	}
	return 0
}

// Resource is what stands after ON. Its zero value is none.
type Resource struct {
	Kind ResourceKind
	// Name is that of a table, role, function or MBean.
	QualifiedName
}

// Access is a statement about roles or permissions.
type Access interface {
	Statement
	access()
}

// RoleOptions are what CREATE or ALTER says of a role. Each is nil unless given.
type RoleOptions struct {
	Password, HashedPassword *Literal
	Login, Superuser         *bool
	Custom                   Expr // OPTIONS
	// DataCenters and CIDRs are empty, and not nil, for ALL.
	DataCenters, CIDRs []*Literal
}

type (
	// CreateRole is CREATE ROLE or CREATE USER.
	CreateRole struct {
		diag.Span
		IfNotExists bool
		Name        Ident
		RoleOptions
	}

	// AlterRole is ALTER ROLE or ALTER USER.
	AlterRole struct {
		diag.Span
		IfExists bool
		Name     Ident
		RoleOptions
	}

	// DropRole is DROP ROLE or DROP USER.
	DropRole struct {
		diag.Span
		IfExists bool
		Name     Ident
	}

	// GrantRole is GRANT or REVOKE of a role.
	GrantRole struct {
		diag.Span
		Revoke        bool
		Role, Grantee Ident
	}

	// Grant is GRANT or REVOKE of permissions, all of which apply to the resource.
	Grant struct {
		diag.Span
		Revoke      bool
		Permissions Permissions
		On          Resource
		Grantee     Ident
	}

	// ListRoles is LIST ROLES or LIST USERS.
	ListRoles struct {
		diag.Span
		Users, NoRecursive bool
		Of                 *Ident
	}

	// ListPermissions is LIST of permissions.
	ListPermissions struct {
		diag.Span
		Permissions Permissions
		On          Resource
		Of          *Ident
		NoRecursive bool
	}
)

func (*CreateRole) statement()      {}
func (*AlterRole) statement()       {}
func (*DropRole) statement()        {}
func (*GrantRole) statement()       {}
func (*Grant) statement()           {}
func (*ListRoles) statement()       {}
func (*ListPermissions) statement() {}

func (*CreateRole) access()      {}
func (*AlterRole) access()       {}
func (*DropRole) access()        {}
func (*GrantRole) access()       {}
func (*Grant) access()           {}
func (*ListRoles) access()       {}
func (*ListPermissions) access() {}

// RefuseAnonymous returns the answer to s of a database that has no sign-in. Like
// Cassandra, it looks at the options before it asks who is there.
func RefuseAnonymous(s Access) *diag.Error {
	const hint = "This database has no roles, so nobody signs in. To give it its first: partita superuser NAME"
	_, alters := s.(*AlterRole)
	switch o := RoleOptionsOf(s); {
	case o.Superuser != nil && (*o.Superuser || alters):
		return diag.Errorf(diag.Unauthorized, "Only superusers can set superuser status").At(s).Hintf(hint)
	case o.Password != nil:
		return diag.Invalidf("A database without sign-in doesn't support PASSWORD").At(s).Hintf(hint)
	case o.HashedPassword != nil:
		return diag.Invalidf("A database without sign-in doesn't support HASHED_PASSWORD").At(s).Hintf(hint)
	case o.Custom != nil:
		return diag.Invalidf("Partita doesn't support OPTIONS of a role").At(s)
	}
	return diag.Errorf(diag.Unauthorized, "You have to be logged in and not anonymous to perform this request").At(s).Hintf(hint)
}

// RoleOptionsOf returns the options of CREATE or ALTER. Any other statement has none.
func RoleOptionsOf(s Access) RoleOptions {
	switch s := s.(type) {
	case *CreateRole:
		return s.RoleOptions
	case *AlterRole:
		return s.RoleOptions
	}
	return RoleOptions{}
}
