package partita

import (
	"context"
	"fmt"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// prepared is a Statement as one DB has it.
type prepared struct {
	statement           backend.Statement
	writes, conditional bool
}

func (db *DB) prepare(ctx context.Context, s *Statement) (*prepared, error) {
	if p, ok := db.prepared.Load(s); ok {
		return p.(*prepared), nil
	}
	if s.model.file.Text != db.source.file.Text {
		return nil, fmt.Errorf("this code was generated from %s, and the DB was opened with another model: open one with this package's Model", s.model.file.Name)
	}
	parsed, err := syntax.Parse(s.call.CQL)
	if err != nil {
		return nil, err
	}
	table, _ := query.WrittenTable(parsed.Statement)
	sel, reads := parsed.Statement.(*syntax.Select)
	if reads {
		table = sel.From
	}
	p := &prepared{writes: !reads, conditional: syntax.ConditionsOf(parsed.Statement).Any()}
	if p.statement, err = db.database.Prepare(ctx, db.model.Keyspace, parsed); err != nil {
		return nil, err
	}
	if err := db.checkTypes(table); err != nil {
		return nil, err
	}
	db.prepared.Store(s, p)
	return p, nil
}

// checkTypes refuses a plain table that has been made anew with other types than
// the model's, whose bytes generated code would misread.
func (db *DB) checkTypes(name syntax.QualifiedName) error {
	declared := db.model.Catalog.Keyspaces[db.model.Keyspace].Tables[name.Name]
	if declared == nil {
		return nil
	}
	live, err := db.database.Catalog().Table(db.model.Keyspace, name)
	if err != nil {
		return err
	}
	for _, want := range declared.Columns {
		if have := live.Column(want.Name); have != nil && !extends(have.Type, want.Type) {
			return fmt.Errorf("column %s of %s is now %s, and %s has it as %s: edit the model, and run partita gen again",
				want.Name, live, have.Type, db.source.file.Name, want.Type)
		}
	}
	return nil
}

// extends reports whether have is want, but for fields added to its user types.
func extends(have, want *types.Type) bool {
	if have.Kind != want.Kind || have.Dimension != want.Dimension || len(have.Elems) < len(want.Elems) {
		return false
	}
	for i, elem := range want.Elems {
		if !extends(have.Elems[i], elem) {
			return false
		}
	}
	return true
}
