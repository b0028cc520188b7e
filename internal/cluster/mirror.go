package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// schemaPoll is how often the schema's version is looked at. Events would be
// sooner, but are lost with their connection.
const schemaPoll = time.Second

// Rows of system_schema, as SELECT JSON gives them.
type (
	keyspaceRow struct {
		Name          string            `json:"keyspace_name"`
		DurableWrites bool              `json:"durable_writes"`
		Replication   map[string]string `json:"replication"`
	}
	typeRow struct {
		Keyspace string   `json:"keyspace_name"`
		Name     string   `json:"type_name"`
		Fields   []string `json:"field_names"`
		Types    []string `json:"field_types"`
	}
	tableName struct {
		Keyspace string `json:"keyspace_name"`
		Table    string `json:"table_name"`
	}
	tableRow struct {
		tableName
		ID gocql.UUID `json:"id"`
		schema.Options
	}
	columnRow struct {
		tableName
		Name     string `json:"column_name"`
		Kind     string `json:"kind"`
		Order    string `json:"clustering_order"`
		Position int    `json:"position"`
		Type     string `json:"type"`
	}
	indexRow struct {
		tableName
		Name    string            `json:"index_name"`
		Options map[string]string `json:"options"`
	}
)

// description is a cluster's schema as one of its nodes has it.
type description struct {
	keyspaces []keyspaceRow
	types     []typeRow
	tables    []tableRow
	columns   []columnRow
	indexes   []indexRow
}

func (c *Cluster) followSchema(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(schemaPoll):
			_ = c.Refresh(ctx) // the next one tries again
		}
	}
}

// Refresh implements backend.Distributed.
func (c *Cluster) Refresh(ctx context.Context) error {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	for {
		version, host, err := c.schemaVersion(ctx, "")
		if err != nil || version == c.version {
			return err
		}
		d, err := c.describe(ctx, host)
		if err != nil {
			return err
		}
		// The tables were read one by one, so they fit only if nothing changed.
		if after, _, err := c.schemaVersion(ctx, host); err != nil {
			return err
		} else if after == version {
			catalog, changes := reconcile(c.Catalog(), d.catalog())
			catalog.Version, c.version = version, version
			c.catalog.Store(catalog)
			c.watchers.Notify(changes...)
			return nil
		}
	}
}

func (c *Cluster) local(host, text string) *gocql.Query {
	return c.session.Query(text).SetHostID(host).Consistency(gocql.One).Idempotent(true)
}

func (c *Cluster) schemaVersion(ctx context.Context, host string) (version gocql.UUID, hostID string, err error) {
	err = c.local(host, "SELECT schema_version, host_id FROM system.local WHERE key = 'local'").ScanContext(ctx, &version, &hostID)
	return version, hostID, translate(err, reads)
}

func (c *Cluster) describe(ctx context.Context, host string) (d description, err error) {
	rows := func(table string) *gocql.Iter {
		return c.local(host, "SELECT JSON * FROM system_schema."+table).IterContext(ctx)
	}
	// These options are null while they have their default values.
	unchanged := tableRow{AllowAutoSnapshot: true, IncrementalBackups: true, Memtable: "default"}
	err = cmp.Or(
		decodeRows(rows("keyspaces"), keyspaceRow{}, &d.keyspaces),
		decodeRows(rows("types"), typeRow{}, &d.types),
		decodeRows(rows("tables"), unchanged, &d.tables),
		decodeRows(rows("columns"), columnRow{}, &d.columns),
		decodeRows(rows("indexes"), indexRow{}, &d.indexes))
	return d, err
}

func decodeRows[T keyspaceRow | typeRow | tableRow | columnRow | indexRow](rows *gocql.Iter, blank T, into *[]T) error {
	for text := new(raw); rows.Scan(text); {
		row := blank
		if err := json.Unmarshal(*text, &row); err != nil {
			return cmp.Or(rows.Close(), fmt.Errorf("reading the cluster's schema: %w", err))
		}
		*into = append(*into, row)
	}
	return translate(rows.Close(), reads)
}

// catalog builds the schema of the users' keyspaces.
func (d description) catalog() *schema.Catalog {
	c := schema.NewCatalog()
	for _, row := range d.keyspaces {
		if !schema.IsSystemKeyspace(row.Name) {
			c.Keyspaces[row.Name] = &schema.Keyspace{
				Name: row.Name, Replication: row.Replication, DurableWrites: row.DurableWrites,
				Tables: map[string]*schema.Table{}, Types: map[string]*types.Type{},
			}
		}
	}
	// Each pass adds the user types whose own types the last one added.
	for pending, before := d.types, -1; len(pending) != before; {
		before = len(pending)
		pending = slices.DeleteFunc(pending, func(row typeRow) bool { return addType(c, row) })
	}
	slices.SortStableFunc(d.columns, func(a, b columnRow) int { return a.Position - b.Position })
	columns := map[tableName][]schema.Column{}
	for _, row := range d.columns {
		column := schema.Column{Name: row.Name, Type: cmp.Or(resolve(c, row.Keyspace, row.Type), types.Blob), Descending: row.Order == "desc"}
		for column.Kind < schema.Regular && column.Kind.String() != row.Kind {
			column.Kind++
		}
		columns[row.tableName] = append(columns[row.tableName], column)
	}
	for _, row := range d.tables {
		if ks := c.Keyspaces[row.Keyspace]; ks != nil && len(columns[row.tableName]) > 0 {
			t := schema.NewTable(row.Keyspace, row.Table, columns[row.tableName])
			t.ID, t.Options = row.ID, row.Options
			ks.Tables[t.Name] = t
		}
	}
	for _, row := range d.indexes {
		addIndex(c, row)
	}
	return c
}

// resolve returns the type with this name, or nil.
func resolve(c *schema.Catalog, keyspace, text string) *types.Type {
	name, err := syntax.ParseType(text)
	if err != nil {
		return nil
	}
	t, _ := c.ResolveType(keyspace, name)
	return t
}

func addType(c *schema.Catalog, row typeRow) bool {
	t := &types.Type{Kind: types.KindUser, Keyspace: row.Keyspace, Name: row.Name, Fields: row.Fields}
	for _, text := range row.Types {
		t.Elems = append(t.Elems, resolve(c, row.Keyspace, text))
	}
	ks := c.Keyspaces[row.Keyspace]
	if ks == nil || slices.Contains(t.Elems, nil) {
		return false
	}
	ks.Types[t.Name] = t
	return true
}

// addIndex adds an index by the statement that would create it. One of a kind
// that Partita does not know stays out of the catalog, and still serves queries.
func addIndex(c *schema.Catalog, row indexRow) {
	options := maps.Clone(row.Options)
	delete(options, "target")
	delete(options, "class_name")
	text := fmt.Sprintf("CREATE INDEX %s ON %s (%s)", syntax.QuoteName(row.Name), syntax.QuoteName(row.Table), row.Options["target"])
	if class := row.Options["class_name"]; class != "" {
		text += " USING " + syntax.QuoteString(class)
	}
	if len(options) > 0 {
		text += " WITH OPTIONS = " + string(types.MapOf(types.Text, types.Text).AppendLiteral(nil, schema.TextMap(options)))
	}
	if parsed, err := syntax.Parse(text); err == nil {
		if outcome, err := c.Apply(row.Keyspace, parsed.Statement.(syntax.DDL)); err == nil {
			*c = *outcome.Catalog
		}
	}
}
