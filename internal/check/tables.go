package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/prose"
)

// usage is where a table was declared, and what the statements do to it.
type usage struct {
	key     declaration
	columns map[string]declaration

	filled            bool // it has been given rows by statements of literals
	expiring, lasting bool // it has writes with a TTL, and without
	grown, shrunk     map[string]bool
}

type declaration struct {
	file *diag.File
	span diag.Span
}

func (s *script) usageOf(t *schema.Table) *usage {
	name := tableName{t.Keyspace, t.Name}
	if s.tables[name] == nil {
		s.tables[name] = &usage{columns: map[string]declaration{}, grown: map[string]bool{}, shrunk: map[string]bool{}}
	}
	return s.tables[name]
}

func (u *usage) record(file *diag.File, parsed *syntax.Parsed) {
	var declared []syntax.ColumnDef
	write := func(using syntax.Using) {
		u.filled = u.filled || len(parsed.Markers) == 0
		u.expiring, u.lasting = u.expiring || using.TTL != nil, u.lasting || using.TTL == nil
	}
	switch stmt := parsed.Statement.(type) {
	case *syntax.CreateTable:
		if declared = stmt.Columns; len(stmt.Keys) > 0 {
			u.key = declaration{file, stmt.Keys[0].Span}
		}
	case *syntax.AlterTable:
		declared = stmt.Add
	case *syntax.Insert:
		write(stmt.Using)
	case *syntax.Update:
		write(stmt.Using)
		for _, a := range stmt.Set {
			if c, ok := a.Target.(*syntax.Column); ok && a.Op == syntax.Subtract {
				u.shrunk[c.Name] = true
			} else if ok && a.Op != syntax.Assign && stmt.Using.TTL == nil {
				u.grown[c.Name] = true
			}
		}
	}
	for _, c := range declared {
		u.columns[c.Name.Name] = declaration{file, c.Span}
	}
}

// review is the search for faults in one table's design.
type review struct {
	*schema.Table
	*usage
	script *script
	// keyed holds, by subject, the table that keeps each such row under its
	// identity alone, or failing that under its id as the partition key.
	keyed map[string]*schema.Table
}

// reviewTables warns of the tables as the script leaves them.
func (s *script) reviewTables() {
	keyspaces := s.db.Catalog().Keyspaces
	for _, keyspace := range slices.Sorted(maps.Keys(keyspaces)) {
		tables, keyed := keyspaces[keyspace].Tables, map[string]*schema.Table{}
		sorted := slices.Sorted(maps.Keys(tables))
		for _, name := range sorted {
			t := tables[name]
			first := t.PartitionKey[0]
			if len(t.PartitionKey) == 1 && (isOwnID(t, first) || keyed[subject(name)] == nil && len(t.Clustering) == 0 && isDistinctive(first)) {
				keyed[subject(name)] = t
			}
		}
		for _, name := range sorted {
			r := review{tables[name], s.usageOf(tables[name]), s, keyed}
			r.partitions()
			r.identity()
			for _, c := range r.Columns {
				r.collection(c)
				r.idType(c)
			}
		}
	}
}

// alarm is a warning that awaits its reason.
type alarm struct {
	script  *script
	at      declaration
	message string
}

func (r review) warn(at declaration, format string, args ...any) alarm {
	return alarm{r.script, at, fmt.Sprintf(format, args...)}
}

// because raises the alarm, unless it is about a view or a renamed column, which
// has no declaration.
func (a alarm) because(format string, args ...any) {
	if a.at.file != nil {
		e := diag.Error{Message: a.message, Hint: fmt.Sprintf(format, args...), Span: a.at.span}
		a.script.findings = append(a.script.findings, Finding{File: a.at.file, Severity: Warning, Problem: e})
	}
}

func (r review) expires() bool { return r.Options.DefaultTTL > 0 || r.expiring && !r.lasting }

func (r review) partitionNames() string { return prose.List(names(r.PartitionKey)) }

// partitions warns of too few partitions, and of those that never stop growing.
func (r review) partitions() {
	many := func(c *schema.Column) bool {
		return isID(c) || isInstant(c) || handleWords.ends(c.Name) || personWords.ends(subject(r.Name)) || r.PartitionKey[0].Type == types.Boolean
	}
	switch {
	case lists.Every(r.PartitionKey, hasFewValues) && (slices.ContainsFunc(r.Clustering, many) || slices.ContainsFunc(valuesOf(r.Table), r.grows)):
		verb := "has"
		if len(r.PartitionKey) > 1 {
			verb = "have"
		}
		r.warn(r.key, "the partition key of %s has low cardinality: %s %s few values", r.Name, r.partitionNames(), verb).
			because("All the data falls into a few large, hot partitions on a few nodes, however many nodes there are. " +
				"Add a bucket to the partition key, such as a hash of the row's id or its month, and read the buckets concurrently.")
	case !slices.ContainsFunc(r.Clustering, isInstant):
	case lists.Every(r.PartitionKey, isPeriod) && streamWords.within(subject(r.Name)):
		r.warn(r.key, "every write to %s goes to one hot partition, that of the current %s", r.Name, r.partitionNames()).
			because("Its replicas take all the load while the other nodes idle. Add the rows' source, or a hash bucket, to the partition key.")
	case !r.expires() && !slices.ContainsFunc(r.PartitionKey, isBucket) && r.isStream():
		clock := r.Clustering[slices.IndexFunc(r.Clustering, isInstant)]
		r.warn(r.key, "the partitions of %s are unbounded: each %s gains a row for every %s, for ever", r.Name, r.partitionNames(), clock.Name).
			because("Past about 100,000 cells or 100 MB, a partition slows reads, compaction and repair. "+
				"Add a time bucket, such as the day or month of %s, to the partition key, or set default_time_to_live.", clock.Name)
	}
}

// isStream reports whether rows in order of time seem to arrive faster than one
// person could make them, and without end.
func (r review) isStream() bool {
	numeric := func(c *schema.Column) bool { return c.Type == types.Float || c.Type == types.Double }
	switch owner := r.PartitionKey; {
	case briefWords.among(owner):
		return false
	case streamWords.within(subject(r.Name)), machineWords.among(owner), crowdWords.among(owner):
		return true
	default:
		return !personWords.among(owner) && len(r.Clustering) == 1 && slices.ContainsFunc(valuesOf(r.Table), numeric)
	}
}

// grows reports whether a column is a collection that keeps gaining elements.
func (r review) grows(c *schema.Column) bool {
	if !c.Type.IsCollection() || r.expires() {
		return false
	}
	element, words := c.Type.Elems[0], wordsOf(c.Name)
	if len(words) > 1 && words[len(words)-1] == "id" {
		words = words[:len(words)-1]
	}
	switch {
	case latestWords.within(c.Name), slices.Contains(words, "recent"), briefWords.among(r.PartitionKey):
		return false
	case element == types.Text && !isID(c) && slices.ContainsFunc(keyOf(r.Table), isPeriod):
		return false // a calendar
	case growingWords[words[len(words)-1]]:
		return true
	case element == types.UUID || element == types.TimeUUID || element == types.Timestamp:
		if r.grown[c.Name] && !r.shrunk[c.Name] {
			return true
		}
	}
	// An inverted index lists the table's own subject.
	return len(r.Clustering) == 0 && words[len(words)-1] == subject(r.Name) && !isOwnID(r.Table, r.PartitionKey[0])
}

func (r review) collection(c *schema.Column) {
	if !r.grows(c) {
		return
	}
	r.warn(r.columns[c.Name], "the %s %s grows without bound in one partition of %s", c.Type.Kind, c.Name, r.Name).
		because("A collection is read whole and cannot be paged, so it suits a few dozen elements. "+
			"Give each element a row: make it a clustering column under %s, with a bucket if there may be over 100,000.", r.partitionNames())
}
