package schema

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Outcome is what a statement did.
type Outcome struct {
	Catalog  *Catalog // the one that it was applied to, if nothing changed
	Change   Change   // for the reply
	Events   []Change // for watchers: Change, and all that followed from it
	Warnings []string
}

// Apply returns the outcome of a statement, whose names without a keyspace
// belong to the given one. It leaves c as it is.
func (c *Catalog) Apply(keyspace string, ddl syntax.DDL) (Outcome, error) {
	out, err := c.apply(keyspace, ddl)
	if err != nil {
		return Outcome{}, diag.Locate(err, ddl)
	}
	out.Catalog = cmp.Or(out.Catalog, c)
	return out, nil
}

// Check refuses what Cassandra refuses when it prepares a statement, without a
// look at the schema. Apply makes these checks too.
func Check(ddl syntax.DDL) error {
	if s, ok := ddl.(*syntax.CreateTable); ok {
		return checkOutline(s)
	}
	return nil
}

// CheckAbsent judges a DROP or ALTER of a kind of object that no catalog holds.
// If it returns nil, the statement succeeds and does nothing.
func CheckAbsent(current string, s *syntax.Unsupported) error {
	subject := s.Subject
	keyspace := cmp.Or(subject.Name.Keyspace, current)
	switch {
	case keyspace == "":
		return errNoKeyspace().At(subject.Name)
	case IsSystemKeyspace(keyspace):
		return errSystemKeyspace(keyspace).At(subject.Name)
	case subject.IfExists:
		return nil
	}
	return diag.Invalidf("%s '%s.%s' doesn't exist", subject.Kind, keyspace, subject.Name.Name).At(subject.Name).
		Hintf("%s.", s.Err().Message)
}

// apply and those it calls return no Catalog when nothing changed.
func (c *Catalog) apply(current string, ddl syntax.DDL) (Outcome, error) {
	switch s := ddl.(type) {
	case *syntax.CreateKeyspace:
		return c.createKeyspace(s)
	case *syntax.AlterKeyspace:
		return c.alterKeyspace(s)
	case *syntax.CreateTable:
		return c.createTable(cmp.Or(s.Name.Keyspace, current), s)
	case *syntax.AlterTable:
		return c.alterTable(cmp.Or(s.Name.Keyspace, current), s)
	case *syntax.CreateType:
		return c.createType(cmp.Or(s.Name.Keyspace, current), s)
	case *syntax.AlterType:
		return c.alterType(cmp.Or(s.Name.Keyspace, current), s)
	case *syntax.CreateIndex:
		return c.createIndex(cmp.Or(s.Table.Keyspace, current), s)
	case *syntax.Drop:
		return c.drop(cmp.Or(s.Name.Keyspace, current), s)
	}
	return Outcome{}, fmt.Errorf("schema: unknown statement %T", ddl)
}

func (c *Catalog) drop(keyspace string, s *syntax.Drop) (Outcome, error) {
	if s.Kind == syntax.KeyspaceObject {
		return c.dropKeyspace(s)
	}
	if s.Kind == syntax.IndexObject && isLocalSystem(keyspace) {
		return Outcome{}, errSystemKeyspace(keyspace)
	}
	if err := checkModifiable("DROP", keyspace); err != nil {
		return Outcome{}, err
	}
	switch s.Kind {
	case syntax.TableObject:
		return c.dropTable(keyspace, s)
	case syntax.TypeObject:
		return c.dropType(keyspace, s)
	}
	return c.dropIndex(keyspace, s)
}

// unless returns err, or changes nothing if IF [NOT] EXISTS excuses it.
func unless(excused bool, err *diag.Error) (Outcome, error) {
	if excused {
		return Outcome{}, nil
	}
	return Outcome{}, err
}

// changed returns the outcome in which the keyspace that change names is k, or
// is gone if k is nil. Its effects on other objects come before it in Events.
func (c *Catalog) changed(k *Keyspace, change Change, effects ...Change) Outcome {
	next := NewCatalog()
	maps.Copy(next.Keyspaces, c.Keyspaces)
	if k == nil {
		delete(next.Keyspaces, change.Keyspace)
	} else {
		next.Keyspaces[k.Name] = k
	}
	return Outcome{Catalog: next, Change: change, Events: append(effects, change)}
}

// changedTable returns the outcome of an action on t.
func (c *Catalog) changedTable(action Action, t *Table) Outcome {
	k := c.Keyspaces[t.Keyspace].clone()
	if action == Dropped {
		delete(k.Tables, t.Name)
	} else {
		k.Tables[t.Name] = t
	}
	return c.changed(k, Change{action, syntax.TableObject, t.Keyspace, t.Name})
}

// clone returns a copy whose tables and types may be replaced.
func (k *Keyspace) clone() *Keyspace {
	next := *k
	next.Tables = make(map[string]*Table, len(k.Tables)+1)
	next.Types = make(map[string]*types.Type, len(k.Types)+1)
	maps.Copy(next.Tables, k.Tables)
	maps.Copy(next.Types, k.Types)
	return &next
}

func (c *Catalog) errMissingKeyspace(name string) *diag.Error {
	return syntax.Suggest(diag.Invalidf("Keyspace '%s' doesn't exist", name), name, sortedKeys(c.Keyspaces))
}

// IsSystemKeyspace reports whether Cassandra keeps the name for itself.
func IsSystemKeyspace(name string) bool {
	return isLocalSystem(name) || isOneOf(name, "system_auth", "system_distributed", "system_traces")
}

func isLocalSystem(name string) bool {
	return isOneOf(name, "system", "system_schema", "system_views", "system_virtual_schema")
}

func errSystemKeyspace(name string) *diag.Error {
	return diag.Invalidf("System keyspace '%s' is not user-modifiable", name)
}

// checkModifiable refuses a statement on what is in a keyspace that users
// cannot change, or that could not exist.
func checkModifiable(verb, keyspace string) error {
	switch {
	case keyspace == "":
		return errNoKeyspace()
	case isLocalSystem(keyspace):
		return diag.Errorf(diag.Unauthorized, "%s keyspace is not user-modifiable.", keyspace)
	case IsSystemKeyspace(keyspace):
		return diag.Errorf(diag.Unauthorized, "Cannot %s <keyspace %s> or anything in it: it is not user-modifiable", verb, keyspace)
	}
	return checkKeyspaceName(keyspace)
}

const (
	maxKeyspaceName = 48
	maxTableName    = 222 // what is left of a file name beside the table's ID
)

func checkKeyspaceName(name string) error {
	if !isWord(name) {
		return diag.Invalidf("Keyspace name must not be empty and must contain alphanumeric or underscore characters only (got \"%s\")", name)
	}
	if len(name) > maxKeyspaceName {
		return diag.Invalidf("Keyspace name must not be more than %d characters long (got %d characters for \"%s\")",
			maxKeyspaceName, len(name), name)
	}
	return nil
}

// isWord reports whether name is made of ASCII letters, digits and underscores.
func isWord(name string) bool { return name != "" && wordOf(name) == name }

func wordOf(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return -1
	}, name)
}
