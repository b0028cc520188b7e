package layout

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// check enforces the rules that Table states for a data table.
func (t *Table) check() error {
	key := t.Key()
	for _, c := range t.Entity.Key {
		if !slices.ContainsFunc(key, func(k Column) bool { return k.Kind == Value && k.Field == model.Field{Column: c} }) {
			return fmt.Errorf("lacks %s in its key", c)
		}
	}
	if t.Role == Source && (len(t.Joins) > 0 || t.Moves()) {
		return errors.New("is a source, but depends on more than the identity")
	}
	for i, c := range key {
		switch {
		case c.matchable() && c.valueType().ContainsDuration():
			return fmt.Errorf("has %s in its key, where Cassandra allows no duration", c.Field)
		case c.Kind == TimeBucket && (!c.Field.Column.FollowsTime() || t.Find(c.Field) == nil):
			return fmt.Errorf("has time buckets of %s, which is not one of its columns of time", c.Field)
		case !c.matchable() && i >= len(t.Partition):
			return errors.New("has a bucket outside its partition key")
		}
	}
	return nil
}

// finish returns a data table with the columns that the designer leaves out.
func (t *Table) finish(u *Upkeep) *Table {
	f := &Table{
		Name: t.Name, Role: t.Role, Entity: t.Entity, Joins: t.Required(),
		Partition: slices.Clone(t.Partition), Clustering: slices.Clone(t.Clustering),
	}
	if t.Role == Source {
		f.hold(model.Fields(t.Entity.Columns)...)
	}
	for _, c := range t.Columns {
		if c.Kind == Value {
			f.hold(c.Field)
		}
	}
	for _, c := range t.Partition {
		if c.Kind == Value && losesScale(c.Field.Column.Type) {
			f.Columns = append(f.Columns, c)
		}
	}
	ancestors := t.Ancestors()
	if t.Role == Source {
		f.hold(u.Carried...)
		ancestors = u.Ancestors
	}
	for _, p := range ancestors {
		if !slices.Contains(f.Joins, p) {
			f.Columns = append(f.Columns, Column{Kind: Presence, Field: model.Field{Path: p}})
		}
	}
	if t.Role == Source {
		f.Columns = append(f.Columns, bookkeeping(t.Entity, u.Path)...)
	}
	return f
}

// hold adds a regular column for each field that the table lacks.
func (t *Table) hold(fields ...model.Field) {
	for _, f := range fields {
		if t.Find(f) == nil {
			t.Columns = append(t.Columns, Column{Kind: Value, Field: f})
		}
	}
}

// The names of Protocol columns.
const (
	// A source row has the timestamp of its last write, that write's intent, and
	// the copies, links and claims that it left behind.
	VersionColumn = "partita_version"
	IntentColumn  = "partita_intent"
	OldKeysColumn = "partita_old_keys"
	// A claim has its holder's version when it claimed, and its own expiry.
	BaseColumn  = "partita_base"
	UntilColumn = "partita_until"
	// A link is kept by this cell until the write that made it has committed.
	PendingColumn = "partita_pending"
)

func bookkeeping(e *model.Entity, path WritePath) []Column {
	switch {
	case path != Plain:
		return []Column{
			{Kind: Live}, {Kind: Expiry},
			protocol(VersionColumn, types.Bigint), protocol(IntentColumn, types.TimeUUID), protocol(OldKeysColumn, types.Blob),
		}
	case e.AppendOnly || e.TTL > 0:
		return nil // every write sets the expiry, so none needs the old one
	}
	return []Column{{Kind: Expiry}}
}

func protocol(name string, t *types.Type) Column { return Column{Kind: Protocol, Name: name, Type: t} }

// addSupport adds the tables that the data tables need beside them, and lack.
func (l *Layout) addSupport(linkBuckets map[*model.Reference]int) {
	for _, t := range slices.Clone(l.Tables) {
		if t.Bucket(TimeBucket) != nil && l.Directory(t) == nil {
			l.add(directory(t))
		}
	}
	for _, e := range l.Model.Entities {
		for _, u := range e.Uniques {
			if !slices.ContainsFunc(l.Tables, func(t *Table) bool { return t.enforces(u) }) {
				l.add(claims(e, u))
			}
		}
		for _, r := range l.Upkeeps[e].Parents {
			if l.Links(r) == nil {
				l.add(links(r, linkBuckets[r]))
			}
		}
	}
	if len(l.Model.Entities) > 0 && l.Journal() == nil {
		l.add(&Table{
			Name: "partita_journal", Role: Support, Purpose: Journal,
			Partition:  []Column{protocol("shard", types.Int)},
			Clustering: []Column{protocol("id", types.TimeUUID)},
			Columns:    []Column{protocol("entity", types.Text), protocol("key", types.Blob), protocol("row", types.Blob)},
		})
	}
}

func (t *Table) enforces(u *model.Unique) bool {
	return t.Purpose == Claims && slices.Equal(lists.Map(t.Partition, func(c Column) *model.Column { return c.Field.Column }), u.Columns)
}

func directory(of *Table) *Table {
	t := &Table{
		Name: supportName(of.Name, "_buckets"), Role: Support, Purpose: Directory, Entity: of.Entity, Of: of,
		Clustering: []Column{*of.Bucket(TimeBucket)}, Joins: of.Joins,
	}
	for _, c := range of.Partition {
		if c.matchable() {
			t.Partition = append(t.Partition, c)
		}
	}
	return t
}

func claims(e *model.Entity, u *model.Unique) *Table {
	t := &Table{
		Name: supportName(e.Name+"_"+joinNames(u.Columns), "_claims"), Role: Support, Purpose: Claims, Entity: e,
		Partition: Values(model.Fields(u.Columns)...),
	}
	t.hold(model.Fields(e.Key)...)
	t.Columns = append(t.Columns, protocol(BaseColumn, types.Bigint), protocol(UntilColumn, types.Timestamp))
	return t
}

func links(r *model.Reference, buckets int) *Table {
	t := &Table{
		Name: supportName(r.Child.Name+"_"+joinNames(r.Columns), "_links"), Role: Support, Purpose: Links, Entity: r.Child,
		Reference: r, Partition: Values(model.Fields(r.Columns)...), Columns: []Column{protocol(PendingColumn, types.Boolean)},
	}
	for _, f := range model.Fields(r.Child.Key) {
		if t.Find(f) == nil {
			t.Clustering = append(t.Clustering, Values(f)...)
		}
	}
	if buckets > 1 {
		t.Partition = append(t.Partition, Column{Kind: HashBucket, Buckets: buckets})
	}
	return t
}

func joinNames(columns []*model.Column) string { return strings.Join(columnNames(columns), "_") }

// add settles a table's names, encodings and types, and adds it to the layout.
func (l *Layout) add(t *Table) {
	if len(t.Partition) == 0 {
		t.Partition = []Column{{Kind: Constant}}
	}
	for i := range t.Partition {
		t.Partition[i].Encoding = partitionEncoding(&t.Partition[i], len(t.Partition) == 1)
	}
	for i := range t.Clustering {
		t.Clustering[i].Encoding = clusteringEncoding(&t.Clustering[i])
	}
	t.setTypes()
	t.nameColumns()
	t.Name = l.freeName(t.Name)
	l.Tables = append(l.Tables, t)
}

// columns returns a pointer to each column, in the order of All.
func (t *Table) columns() []*Column {
	var all []*Column
	for _, columns := range [...][]Column{t.Partition, t.Clustering, t.Columns} {
		for i := range columns {
			all = append(all, &columns[i])
		}
	}
	return all
}

func (t *Table) setTypes() {
	for _, c := range t.columns() {
		switch c.Kind {
		case Value, Element, MapKey:
			// Values are only ever written whole. Frozen, that leaves no tombstone,
			// and a write that is sent twice does no harm.
			c.Type = c.Encoding.stored(c.valueType().Freeze())
		case Live:
			c.Type = types.Boolean
		case TimeBucket:
			if c.Type = types.Timestamp; c.Width > 0 {
				c.Type = types.Bigint
			}
		case Presence, Expiry:
			c.Type = types.Timestamp
		case HashBucket, Constant:
			c.Type = types.Int
		case Protocol:
		}
	}
}

// valueType returns the type of a matchable column's values before encoding.
func (c *Column) valueType() *types.Type {
	t := c.Field.Column.Type
	switch c.Kind {
	case Element:
		return model.ElementType(t, syntax.Contains)
	case MapKey:
		return model.ElementType(t, syntax.ContainsKey)
	default:
		return t
	}
}
