package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// CQL returns the statement that creates the keyspace, without what is in it.
func (k *Keyspace) CQL() string {
	entries := []string{"'class': " + syntax.QuoteString(strings.TrimPrefix(k.Replication["class"], locatorPackage))}
	for _, key := range sortedKeys(k.Replication) {
		if key != "class" {
			entries = append(entries, syntax.QuoteString(key)+": "+syntax.QuoteString(k.Replication[key]))
		}
	}
	return fmt.Sprintf("CREATE KEYSPACE %s WITH replication = {%s}  AND durable_writes = %t;",
		syntax.QuoteName(k.Name), strings.Join(entries, ", "), k.DurableWrites)
}

// TypeCQL returns the statement that creates a user type.
func TypeCQL(u *types.Type) string {
	fields := make([]string, len(u.Fields))
	for i, name := range u.Fields {
		fields[i] = columnCQL(name, u.Elems[i], Regular)
	}
	return "CREATE TYPE " + syntax.QuoteName(u.Keyspace) + "." + syntax.QuoteTypeName(u.Name) + block(fields) + ";"
}

// CQL returns the statement that creates an index of t.
func (i *Index) CQL(t *Table) string {
	on := fmt.Sprintf("INDEX %s ON %s (%s)", syntax.QuoteName(i.Name), t, i.Target())
	if !i.StorageAttached {
		return "CREATE " + on + ";"
	}
	on += " USING " + syntax.QuoteString(i.Class)
	if len(i.Options) > 0 {
		on += " WITH OPTIONS = " + mapCQL(i.Options)
	}
	return "CREATE CUSTOM " + on + ";"
}

// CQL returns the statement that creates the table, without its indexes.
func (t *Table) CQL() string {
	return "CREATE " + t.definition(nil, slices.Concat(t.orderCQL(), t.Options.cql()))
}

// InternalCQL returns the statements that create the table with its ID and its
// record of dropped columns, as DESCRIBE WITH INTERNALS does.
func (t *Table) InternalCQL() string {
	var b strings.Builder
	id := []string{"ID = " + uuidText(t.ID)}
	b.WriteString("CREATE " + t.definition(t.Dropped, slices.Concat(id, t.orderCQL(), t.Options.cql())))
	for _, d := range t.Dropped {
		fmt.Fprintf(&b, "\nALTER TABLE %s DROP %s USING TIMESTAMP %d;", t, syntax.QuoteName(d.Name), d.Timestamp)
		if c := t.Column(d.Name); c != nil {
			fmt.Fprintf(&b, "\nALTER TABLE %s ADD %s;", t, columnCQL(c.Name, c.Type, c.Kind))
		}
	}
	return b.String()
}

// VirtualCQL returns the comment by which DESCRIBE shows a virtual table.
func (t *Table) VirtualCQL() string {
	with := append(t.orderCQL(), "comment = "+syntax.QuoteString(t.Options.Comment))
	return fmt.Sprintf("/*\nWarning: Table %s is a virtual table and cannot be recreated with CQL.\n"+
		"Structure, for reference:\nVIRTUAL %s\n*/", t, t.definition(nil, with))
}

// definition returns the text from TABLE on. The dropped columns stand in for
// any present ones of the same name.
func (t *Table) definition(dropped []DroppedColumn, with []string) string {
	columns := slices.SortedStableFunc(slices.Values(t.Columns), func(a, b *Column) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), falseFirst(a.Type.IsMultiCell(), b.Type.IsMultiCell()))
	})
	var lines []string
	for _, c := range columns {
		if !slices.ContainsFunc(dropped, func(d DroppedColumn) bool { return d.Name == c.Name }) || c.IsKey() {
			lines = append(lines, columnCQL(c.Name, c.Type, c.Kind))
		}
	}
	for _, d := range dropped {
		lines = append(lines, columnCQL(d.Name, d.Type, d.Kind))
	}
	if len(t.PartitionKey) == 1 && len(t.Clustering) == 0 {
		lines[0] += " PRIMARY KEY"
	} else {
		lines = append(lines, "PRIMARY KEY ("+t.keyCQL()+")")
	}
	return "TABLE " + t.String() + block(lines) + " WITH " + strings.Join(with, "\n    AND ") + ";"
}

func (t *Table) keyCQL() string {
	key := quotedNames(t.PartitionKey)
	if len(key) > 1 {
		key = []string{"(" + strings.Join(key, ", ") + ")"}
	}
	return strings.Join(append(key, quotedNames(t.Clustering)...), ", ")
}

// orderCQL returns the CLUSTERING ORDER clause, if the table has one.
func (t *Table) orderCQL() []string {
	if len(t.Clustering) == 0 {
		return nil
	}
	terms := quotedNames(t.Clustering)
	for i, c := range t.Clustering {
		if c.Descending {
			terms[i] += " DESC"
		} else {
			terms[i] += " ASC"
		}
	}
	return []string{"CLUSTERING ORDER BY (" + strings.Join(terms, ", ") + ")"}
}

func (o Options) cql() []string {
	var terms []string
	for _, opt := range o.list() {
		terms = append(terms, opt.name+" = "+opt.cql())
	}
	return terms
}

func columnCQL(name string, t *types.Type, kind ColumnKind) string {
	text := syntax.QuoteName(name) + " " + t.String()
	if kind == Static {
		return text + " static"
	}
	return text
}

func quotedNames(columns []*Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = syntax.QuoteName(c.Name)
	}
	return names
}

func block(lines []string) string { return " (\n    " + strings.Join(lines, ",\n    ") + "\n)" }
