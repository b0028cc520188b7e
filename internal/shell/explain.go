package shell

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/explain"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/prose"
)

// explain prints how a statement would run. It learns the schema and the design by
// asking the database, so that it works the same through a connection.
func (s *Shell) explain(ctx context.Context, parsed *syntax.Parsed) error {
	statements := []syntax.Statement{parsed.Statement}
	if batch, ok := parsed.Statement.(*syntax.Batch); ok {
		statements = batch.Statements
	}
	var text strings.Builder
	for i, statement := range statements {
		part := *parsed
		part.Statement = statement
		e, err := s.explainOne(ctx, &part)
		if err != nil {
			return err
		}
		if len(statements) > 1 {
			fmt.Fprintf(&text, "Statement %d of the batch\n", i+1)
		}
		hang(&text, "Tables", strings.Join(e.Tables, ", "))
		hang(&text, "Partitions", e.Partitions)
		for n, step := range e.Steps {
			hang(&text, fmt.Sprint("Step ", n+1), step)
		}
	}
	_, err := Visible{s.Out}.Write([]byte(text.String()))
	return err
}

func hang(text *strings.Builder, label, paragraph string) {
	for _, line := range prose.Wrap(paragraph, 66) {
		fmt.Fprintf(text, " %-11s %s\n", label, line)
		label = ""
	}
}

func (s *Shell) explainOne(ctx context.Context, parsed *syntax.Parsed) (*explain.Explanation, error) {
	name, ok := query.WrittenTable(parsed.Statement)
	if read, reads := parsed.Statement.(*syntax.Select); reads {
		name = read.From
	} else if !ok {
		return nil, diag.Invalidf("EXPLAIN takes a SELECT, INSERT, UPDATE, DELETE or batch")
	}
	keyspace := cmp.Or(name.Keyspace, s.Keyspace)
	if schema.IsSystemKeyspace(keyspace) {
		return nil, diag.Invalidf("EXPLAIN does not cover the system keyspaces").At(name)
	}
	catalog, err := s.catalog(ctx, keyspace)
	if err != nil {
		return nil, err
	}
	table, missing := catalog.Table(keyspace, name)
	if k := catalog.Keyspaces[keyspace]; k != nil && k.Tables[layout.DesignTable] != nil {
		if l, err := s.layout(ctx, keyspace); err != nil {
			return nil, err
		} else if l != nil && l.Model.Entity(name.Name) != nil {
			return explain.OnEntities(l, parsed)
		} else if l != nil && ok && l.Table(name.Name) != nil {
			return nil, diag.Invalidf("%s is a designed table, which only writes to entities change", name.Name).At(name)
		}
	}
	if missing != nil {
		return nil, missing
	}
	return explain.OnTable(catalog, table, parsed)
}

// catalog builds a keyspace's schema from its description, passing over whatever
// Partita does not have, such as views.
func (s *Shell) catalog(ctx context.Context, keyspace string) (*schema.Catalog, error) {
	catalog := schema.NewCatalog()
	if keyspace == "" {
		return catalog, nil
	}
	rows, err := s.ask(ctx, "DESCRIBE KEYSPACE "+syntax.QuoteName(keyspace))
	if err != nil {
		return nil, diag.Invalidf("%v", err)
	}
	for _, row := range rows {
		statements, _ := syntax.ParseFile(string(row[len(row)-1]))
		for _, statement := range statements {
			if ddl, ok := statement.Statement.(syntax.DDL); ok {
				if outcome, err := catalog.Apply(keyspace, ddl); err == nil {
					catalog = outcome.Catalog
				}
			}
		}
	}
	return catalog, nil
}

// layout returns the design that a keyspace holds, or nil.
func (s *Shell) layout(ctx context.Context, keyspace string) (*layout.Layout, error) {
	rows, err := s.ask(ctx, "SELECT value FROM "+syntax.QuoteName(keyspace)+"."+layout.DesignTable+" WHERE name = 'layout'")
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return layout.Decode(rows[0][0])
}
