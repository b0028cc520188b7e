// Package transfer moves rows between a file and a table or entity, in memory
// that does not grow with their number.
package transfer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/stack"
)

// Table is a plain table or an entity, in an open database.
type Table struct {
	*schema.Table
	db      *stack.Database
	cluster bool
	entity  *model.Entity // nil for a plain table
	source  *layout.Table // of the entity
}

// Find returns the table that a name means, as CQL would spell it. With no keyspace
// given either way, it may be in any, if only one has it.
func Find(db *stack.Database, layouts []*layout.Layout, cluster bool, keyspace, name string) (*Table, error) {
	parsed, err := syntax.Parse("TRUNCATE TABLE " + name) // only for its grammar of names
	if err != nil {
		return nil, fmt.Errorf("%q is not the name of a table; write TABLE or KEYSPACE.TABLE", name)
	}
	qualified, catalog := parsed.Statement.(*syntax.Truncate).Table, db.Catalog()
	if keyspace = cmp.Or(qualified.Keyspace, keyspace); keyspace == "" {
		if keyspace, err = onlyKeyspace(catalog, qualified.Name); err != nil {
			return nil, err
		}
	}
	t := &Table{db: db, cluster: cluster}
	if t.Table, err = catalog.Table(keyspace, qualified); err != nil {
		return nil, err
	}
	for _, l := range layouts {
		if e := l.Model.Entity(t.Name); e != nil && l.Model.Keyspace == t.Keyspace {
			t.entity, t.source = e, l.Source(e)
		}
	}
	return t, nil
}

func onlyKeyspace(catalog *schema.Catalog, table string) (string, error) {
	var found, all []string
	for _, name := range slices.Sorted(maps.Keys(catalog.Keyspaces)) {
		tables := catalog.Keyspaces[name].Tables
		if all = slices.AppendSeq(all, maps.Keys(tables)); tables[table] != nil {
			found = append(found, name)
		}
	}
	switch near := diag.Suggest(table, all); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fmt.Errorf("%s is in the keyspaces %s; say which, as in %s.%[1]s", table, strings.Join(found, ", "), found[0])
	case near != "":
		return "", fmt.Errorf("table %s does not exist; did you mean %s?", table, near)
	}
	return "", fmt.Errorf("table %s does not exist; name its model first, or create it with partita shell", table)
}

// fileColumns returns the columns as a file has them: an entity's as declared.
func (t *Table) fileColumns() []*schema.Column {
	if t.entity == nil {
		return t.Columns
	}
	var columns []*schema.Column
	for _, c := range t.entity.Columns {
		columns = append(columns, t.Column(c.Name))
	}
	return columns
}

// describe returns columns for a file.
func (t *Table) describe(columns []*schema.Column) []bulk.Column {
	described := make([]bulk.Column, len(columns))
	for i, c := range columns {
		described[i] = bulk.Column{Name: c.Name, Type: c.Type, Key: c.IsKey() && !t.needsDefault(c)}
	}
	return described
}

// needsDefault reports whether a column cannot be null, and has a DEFAULT for that.
func (t *Table) needsDefault(c *schema.Column) bool {
	return t.entity != nil && t.entity.Column(c.Name).NotNull && t.entity.Column(c.Name).Default != nil
}

func (t *Table) prepare(ctx context.Context, text string) (backend.Statement, error) {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return t.db.Prepare(ctx, t.Keyspace, parsed)
}

// spell returns the columns' quoted names, each put in a pattern.
func spell(columns []*schema.Column, pattern string) []string {
	spelled := make([]string, len(columns))
	for i, c := range columns {
		spelled[i] = fmt.Sprintf(pattern, syntax.QuoteName(c.Name))
	}
	return spelled
}

func names(columns []*schema.Column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Name
	}
	return list
}
