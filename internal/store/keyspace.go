package store

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// keyspace is one deployed design.
type keyspace struct {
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

// maxStatements bounds a keyspace's cache. Ad hoc queries can choose columns in
// more ways than are worth remembering.
const maxStatements = 4096

// prepare returns the database's statement for a text, which is on designed
// tables and so never goes stale.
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

// timeToLive is the kind of a column that stands for the TTL of its namesake.
const timeToLive layout.Kind = "time to live"

// selectText returns a SELECT of the columns that meet all the conditions.
func selectText(t *layout.Table, columns []*layout.Column, conditions []string) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		if names[i] = syntax.QuoteName(c.Name); c.Kind == timeToLive {
			names[i] = "ttl(" + names[i] + ")"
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
