package store

import (
	"context"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// prepareDDL passes on all DDL that leaves the deployed designs as they are.
func (s *Store) prepareDDL(ctx context.Context, keyspace string, parsed *syntax.Parsed, ddl syntax.DDL) (backend.Statement, error) {
	var err error
	switch ddl := ddl.(type) {
	case *syntax.CreateTable:
		if k := s.home(keyspace, ddl.Name); k != nil && k.entities[ddl.Name.Name] != nil {
			return k.createAgain(ddl)
		}
		if s.home(keyspace, ddl.Name) != nil && layout.IsReserved(ddl.Name.Name) {
			err = diag.Invalidf("the table name %s is reserved for a keyspace's deployed design", ddl.Name.Name).At(ddl.Name).
				Hintf("This server runs the keyspace's model itself. To stand in for a cluster it must have none: " +
					"start it with --memory, or with a data folder of its own.")
		}
	case *syntax.AlterKeyspace:
		err = s.guard(keyspace, syntax.KeyspaceObject, syntax.QualifiedName{Span: ddl.Name.Span, Name: ddl.Name.Name}, "altered")
	case *syntax.AlterTable:
		err = s.guard(keyspace, syntax.TableObject, ddl.Name, "altered")
	case *syntax.AlterType:
		err = s.guard(keyspace, syntax.TypeObject, ddl.Name, "altered")
	case *syntax.CreateIndex:
		err = s.guard(keyspace, syntax.TableObject, ddl.Table, "indexed")
	case *syntax.Drop:
		err = s.guard(keyspace, ddl.Kind, ddl.Name, "dropped")
	}
	if err != nil {
		return nil, err
	}
	return s.inner.Prepare(ctx, keyspace, parsed)
}

// guard refuses DDL on an object that a design depends on.
func (s *Store) guard(keyspace string, kind syntax.ObjectKind, name syntax.QualifiedName, verb string) error {
	if kind == syntax.KeyspaceObject {
		keyspace = name.Name
	}
	var what string
	switch k := s.home(keyspace, name); {
	case k == nil:
		return nil
	case kind == syntax.KeyspaceObject:
		what = "the keyspace of a model"
	case kind == syntax.TableObject && k.entities[name.Name] != nil:
		what = "an entity"
	case kind == syntax.TableObject && k.owns(name.Name):
		what = "a designed table"
	case kind == syntax.TypeObject && k.layout.Model.Catalog.Keyspaces[k.name].Types[name.Name] != nil:
		what = "a type of the model"
	default:
		return nil
	}
	return diag.Invalidf("%s is %s, and cannot be %s", name.Name, what, verb).At(name).
		Hintf("The model file defines it. To remove an entity's rows, TRUNCATE the entity; to find them another way, declare a query.")
}

// owns reports whether a table belongs to the design.
func (k *keyspace) owns(table string) bool {
	return layout.IsReserved(table) || k.layout.Table(table) != nil
}

func (k *keyspace) readOnly(name syntax.QualifiedName) error {
	err := diag.Invalidf("%s is a designed table, which can be read but not written", name.Name).At(name)
	if t := k.layout.Table(name.Name); t != nil && t.Entity != nil {
		return err.Hintf("Write to the entity %s, and every copy follows.", syntax.QuoteName(t.Entity.Name))
	}
	return err
}

// createAgain answers CREATE TABLE with an entity's name as for any table that
// exists.
func (k *keyspace) createAgain(ddl *syntax.CreateTable) (backend.Statement, error) {
	if ddl.IfNotExists {
		return &nothing{}, nil
	}
	err := diag.Errorf(diag.AlreadyExists, "Cannot add already existing table %q to keyspace %q: it is an entity", ddl.Name.Name, k.name)
	err.Keyspace, err.Name = k.name, ddl.Name.Name
	return nil, err.At(ddl.Name)
}

// nothing is a statement with no effect.
type nothing struct{ signature }

func (*nothing) run(context.Context, backend.Runner, *backend.Request) error { return nil }
