package store

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// keyspace is one deployed design. A migration makes another in its place.
type keyspace struct {
	*tenure
	// reads is the keyspace that answers queries: this one, except that during a
	// migration it has the old design, while this has all the tables to write.
	reads    *keyspace
	stored   *layout.Layout  // as deployed, and so with any migration under way
	unfilled map[string]bool // the tables that such a migration is filling

	inner    backend.Backend
	options  Options
	name     string
	layout   *layout.Layout
	entities map[string]*entity
	clock    clock
	protocol *protocol // nil on a local database
	lease    []byte    // names this process while it deploys on a cluster

	mu         sync.Mutex
	statements map[string]backend.Statement // by their text
}

// prepareDesign readies the keyspace to run the layout that it was given.
func (k *keyspace) prepareDesign(ctx context.Context) error {
	k.reads, k.stored = k, k.layout
	if k.stored.Next == nil {
		return k.prepareEntities(ctx)
	}
	k.unfilled = map[string]bool{}
	for _, c := range k.stored.Changes(k.stored.Next) {
		k.unfilled[c.Name] = c.Fill
	}
	k.reads = k.deployment.newKeyspace()
	k.reads.tenure, k.reads.stored = k.tenure, k.stored
	k.reads.layout, k.layout = k.stored.During()
	return cmp.Or(k.reads.prepareEntities(ctx), k.prepareEntities(ctx))
}

// maxStatements bounds a keyspace's cache. Ad hoc queries can choose columns in
// more ways than are worth remembering.
const maxStatements = 4096

// prepare returns the database's statement for a text, which is on designed
// tables and so lasts as long as the design.
func (k *keyspace) prepare(ctx context.Context, text string) (backend.Statement, error) {
	k.mu.Lock()
	stmt := k.statements[text]
	k.mu.Unlock()
	if stmt != nil {
		return stmt, nil
	}
	parsed, err := syntax.Parse(text)
	if err == nil {
		stmt, err = k.inner.Prepare(ctx, k.name, parsed)
	}
	if err != nil {
		return nil, diag.Errorf(diag.From(err).Code, "preparing %s: %v", text, err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.statements == nil || len(k.statements) == maxStatements {
		k.statements = map[string]backend.Statement{}
	}
	k.statements[text] = stmt
	return stmt, nil
}

// The kinds of column that stand for a CQL function of their namesakes.
const timeToLive, writeTime layout.Kind = "ttl", "writetime"

// selectText returns a SELECT of the columns that meet all the conditions.
func selectText(t *layout.Table, columns []*layout.Column, conditions []string) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		if names[i] = syntax.QuoteName(c.Name); c.Kind == timeToLive || c.Kind == writeTime {
			names[i] = string(c.Kind) + "(" + names[i] + ")"
		}
	}
	if len(names) == 0 {
		names = layout.QuotedNames(t.Partition[:1])
	}
	return "SELECT " + strings.Join(names, ", ") + " FROM " + syntax.QuoteName(t.Name) + whereText(conditions)
}

func insertText(t *layout.Table, quotedColumns []string) string {
	return "INSERT INTO " + syntax.QuoteName(t.Name) + " (" + strings.Join(quotedColumns, ", ") +
		") VALUES (?" + strings.Repeat(", ?", len(quotedColumns)-1) + ")"
}

func whereText(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func condition(c *layout.Column, op syntax.Operator) string {
	return syntax.QuoteName(c.Name) + " " + op.String() + " ?"
}

// equalities returns "column = ?" for each column.
func equalities(columns []layout.Column) []string {
	conditions := make([]string, len(columns))
	for i := range columns {
		conditions[i] = condition(&columns[i], syntax.Eq)
	}
	return conditions
}

// unplaced returns the database's error without its position, which is in the
// store's statement and not in the user's.
func unplaced(err error) error {
	if e, ok := errors.AsType[*diag.Error](err); ok && e.Span != (diag.Span{}) {
		moved := *e
		moved.Span = diag.Span{}
		return &moved
	}
	return err
}

// preparer prepares statements, and keeps the first error.
type preparer struct {
	ctx  context.Context
	home *keyspace
	err  error
}

func (p *preparer) prepare(text string) (stmt backend.Statement) {
	if p.err == nil {
		stmt, p.err = p.home.prepare(p.ctx, text)
	}
	return stmt
}
