package system

import "context"

// RoleRows returns the rows of a table of system_auth that a request may see, each
// as its values by column.
type RoleRows func(ctx context.Context, table string) []map[string][]byte

type roleKey struct{}

// WithRole returns a context whose requests see only the traces of that role,
// since a trace holds the values written in its statement.
func WithRole(ctx context.Context, role string) context.Context {
	return context.WithValue(ctx, roleKey{}, role)
}

func (v view) role() string {
	role, _ := v.ctx.Value(roleKey{}).(string)
	return role
}

func (s *sheet) addRoleRows() {
	if s.Roles == nil {
		return
	}
	for _, row := range s.Roles(s.ctx, s.table.Name) {
		s.add(row)
	}
}

// Has reports whether a system keyspace has a table or, given none, whether there
// is such a system keyspace.
func Has(keyspace, table string) bool {
	k := builtIn().Keyspaces[keyspace]
	return k != nil && (table == "" || k.Tables[table] != nil)
}
