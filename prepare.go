package partita

import (
	"context"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// prepared is a Statement as one DB has it.
type prepared struct {
	statement           backend.Statement
	writes, conditional bool
	// unpaged is set for a query that Cassandra answers only whole.
	unpaged bool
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
	if plain := db.model.Catalog.Keyspaces[db.model.Keyspace].Tables[table.Name]; plain != nil {
		if err := db.checkTypes(plain, table); err != nil {
			return nil, err
		}
		p.unpaged = reads && sortsInMemory(sel, plain)
	}
	db.prepared.Store(s, p)
	return p, nil
}

// sortsInMemory reports an ORDER BY of nearest vectors, or one over several partitions.
func sortsInMemory(sel *syntax.Select, t *schema.Table) bool {
	return len(sel.OrderBy) > 0 && (sel.OrderBy[0].Nearest != nil || slices.ContainsFunc(sel.Where, func(r syntax.Relation) bool {
		name, ok := r.Left.(*syntax.Column)
		return ok && r.Op == syntax.In && slices.Contains(t.PartitionKey, t.Column(name.Name))
	}))
}

// checkTypes refuses a plain table that has been made anew with other types than
// the model's, whose bytes generated code would misread.
func (db *DB) checkTypes(declared *schema.Table, name syntax.QualifiedName) error {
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
