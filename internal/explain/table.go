package explain

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/prose"
)

// OnTable explains a SELECT or a write on a plain table, or refuses it as
// Cassandra would.
func OnTable(catalog *schema.Catalog, t *schema.Table, parsed *syntax.Parsed) (*Explanation, error) {
	if parsed.NotCQL != nil {
		return nil, parsed.NotCQL
	}
	e, scope := &Explanation{Tables: []string{t.Name}}, eval.NewScope(catalog, t.Keyspace, len(parsed.Markers))
	if stmt, reads := parsed.Statement.(*syntax.Select); reads {
		s, err := query.NewSelect(scope, t, stmt)
		if err != nil {
			return nil, err
		}
		e.plainRead(s, stmt)
		return e, nil
	}
	w, err := query.NewWrite(scope, t, parsed.Statement)
	if err != nil {
		return nil, err
	}
	e.plainWrite(w, parsed.Statement)
	return e, nil
}

func nameOf(c *schema.Column) string { return c.Name }

// named counts the partitions that a WHERE clause names.
func named(t *schema.Table, where []syntax.Relation) string {
	var count partitionCount
	for _, r := range where {
		if name, ok := r.Left.(*syntax.Column); ok && slices.Contains(t.PartitionKey, t.Column(name.Name)) {
			count.add(r)
		}
	}
	return count.String()
}

func (e *Explanation) plainRead(s *query.Select, stmt *syntax.Select) {
	t, outline := s.Table, s.Where.Outline()
	switch {
	case !s.Where.Scans():
		e.Partitions = named(t, stmt.Where)
		e.step("Read %s by %s.", t.Name, list(t.PartitionKey, nameOf))
	case len(outline.Indexed) > 0 || s.Nearest != nil:
		e.Partitions = "those that the index finds, asking across the cluster"
	case outline.ByToken:
		e.Partitions = "those in the range of tokens"
		e.step("Scan that range of %s, a page at a time.", t.Name)
	default:
		e.Partitions = everyPartition
		e.step("Scan %s, a page at a time.", t.Name)
	}
	if len(outline.Indexed) > 0 {
		e.step("Find the rows through an index on %s.", list(outline.Indexed, nameOf))
	}
	if len(outline.Sliced) > 0 {
		e.step("Seek by %s within each partition.", list(outline.Sliced, nameOf))
	}
	if s.Reversed {
		e.step("Read the rows backwards.")
	}
	if len(outline.Filtered) > 0 {
		e.step("Filter the rows by %s.", list(outline.Filtered, nameOf))
	}
	switch {
	case s.Nearest != nil:
		e.step("Rank the rows through the index on %s.", s.Nearest.Column.Name)
	case len(s.Order) > 0 && s.Where.ListsPartitions():
		e.step("Sort the partitions' rows by %s, in memory.", list(s.Order, nameOf))
	}
	if s.Distinct {
		e.step("Give one row for each partition.")
	} else if s.Group != nil {
		e.step("Group by %s, as the rows come.", list(stmt.GroupBy, syntax.Format))
	}
	if stmt.PerPartitionLimit != nil {
		e.step("Leave each partition at PER PARTITION LIMIT %s.", syntax.Format(stmt.PerPartitionLimit))
	}
	e.limit(stmt.Limit)
}

func (e *Explanation) plainWrite(w *query.Write, stmt syntax.Statement) {
	var where []syntax.Relation
	switch stmt := stmt.(type) {
	case *syntax.Update:
		where = stmt.Where
	case *syntax.Delete:
		where = stmt.Where
	}
	t := w.Table
	e.Partitions = named(t, where)
	switch {
	case w.Conditional():
		e.step("Read the row and test the condition, which on a cluster takes a round of Paxos.")
	case t.IsCounter() && w.Verb == query.Update, slices.ContainsFunc(slices.Concat(w.Regular, w.Static), (*query.Operation).NeedsRead):
		e.step("Read the old value.")
	}
	switch {
	case w.DeletesPartitions():
		e.step("Write a tombstone over each partition of %s.", t.Name)
	case w.DeletesRows() && !w.Where.Exact():
		e.step("Write a tombstone over each range of rows in %s.", t.Name)
	case w.DeletesRows():
		e.step("Write a tombstone over each row of %s.", t.Name)
	case w.Verb == query.Delete:
		e.step("Write tombstones over those values in %s.", t.Name)
	default:
		e.step("Write the values to %s.", t.Name)
	}
	var indexes []string
	for _, index := range t.Indexes {
		indexes = append(indexes, index.Name)
	}
	if len(indexes) > 0 {
		e.step("Keep %s in step.", prose.List(indexes))
	}
}
