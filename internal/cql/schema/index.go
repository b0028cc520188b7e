package schema

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

var partNames = []string{
	syntax.IndexPlain: "", syntax.IndexValues: "values", syntax.IndexKeys: "keys",
	syntax.IndexEntries: "entries", syntax.IndexFull: "full",
}

// Kind returns the index's kind in system_schema.indexes.
func (i *Index) Kind() string {
	if i.StorageAttached {
		return "CUSTOM"
	}
	return "COMPOSITES"
}

// Parameters returns the index's options in system_schema.indexes.
func (i *Index) Parameters() map[string]string {
	m := map[string]string{"target": i.Target()}
	if i.StorageAttached {
		m["class_name"] = i.Class
		maps.Copy(m, i.Options)
	}
	return m
}

// Target returns what is indexed as CQL, such as keys(m).
func (i *Index) Target() string {
	if i.Part == syntax.IndexPlain {
		return syntax.QuoteName(i.Column)
	}
	return partNames[i.Part] + "(" + syntax.QuoteName(i.Column) + ")"
}

func (c *Catalog) createIndex(keyspace string, s *syntax.CreateIndex) (Outcome, error) {
	props := readProperties(s.With)
	if err := checkModifiable("ALTER", keyspace); err != nil {
		return Outcome{}, diag.Locate(err, s.Table)
	}
	index, err := draftIndex(s, props)
	if err != nil {
		return Outcome{}, err
	}
	k := c.Keyspaces[keyspace]
	if k == nil {
		return Outcome{}, c.errMissingKeyspace(keyspace).At(s.Table)
	}
	old := k.Tables[s.Table.Name]
	if old == nil {
		err := diag.Invalidf("Table '%s' doesn't exist", s.Table.Name).At(s.Table)
		return Outcome{}, syntax.Suggest(err, s.Table.Name, sortedKeys(k.Tables))
	}
	owners := k.indexOwners()
	if owners[index.Name] != nil {
		return unless(s.IfNotExists, diag.Invalidf("Index '%s' already exists", index.Name).At(s.Name))
	}
	if err := index.aim(old, s.Targets); err != nil {
		return Outcome{}, err
	}
	if index.Name == "" {
		index.Name = freeIndexName(owners, wordOf(old.Name+"_"+index.Column+"_idx"))
	}
	return c.addIndex(old, index, s)
}

func (c *Catalog) addIndex(old *Table, index *Index, s *syntax.CreateIndex) (Outcome, error) {
	for _, other := range old.Indexes {
		if maps.Equal(other.Parameters(), index.Parameters()) {
			return unless(s.IfNotExists, diag.Invalidf("Index %s is a duplicate of existing index %s", index.Name, other.Name))
		}
	}
	if !isWord(index.Name) {
		return Outcome{}, configf("Illegal index name %s", index.Name).At(s.Name).Hintf("Use only letters, digits and underscores")
	}
	var warnings []string
	if index.StorageAttached {
		var err error
		if warnings, err = checkStorageAttached(old, index, s); err != nil {
			return Outcome{}, err
		}
	}
	t := *old
	t.Indexes = append(slices.Clone(t.Indexes), index)
	slices.SortFunc(t.Indexes, func(a, b *Index) int { return cmp.Compare(a.Name, b.Name) })
	out := c.changedTable(Updated, &t)
	out.Warnings = warnings
	return out, nil
}

// draftIndex reads all of a statement but its table and column.
func draftIndex(s *syntax.CreateIndex, props properties) (*Index, error) {
	if err := props.only("options"); err != nil {
		return nil, err
	}
	const legacy = "legacy_local_table"
	index, class := &Index{Name: s.Name.Name}, legacy
	if s.Using != nil {
		class = s.Using.Text
	}
	if !s.Custom && isOneOf(class, legacy) {
		if len(props) > 0 {
			return nil, diag.Invalidf("Cannot specify options for a non-CUSTOM index").At(props[0]).
				Hintf("Add USING 'sai' for a storage-attached index")
		}
		return index, nil
	}
	options, err := props.find("options").asMap()
	if err != nil {
		return nil, err
	}
	for _, reserved := range []string{"class_name", "target"} {
		if _, ok := options[reserved]; ok {
			return nil, diag.Invalidf("Cannot specify %s as a CUSTOM option", reserved).At(props[0])
		}
	}
	if class == "org.apache.cassandra.index.sasi.SASIIndex" {
		return nil, diag.Invalidf("SASI indexes are disabled, and not supported").At(s.Using).Hintf(useStorageAttached)
	}
	index.StorageAttached, index.Class = true, class
	if len(options) > 0 {
		index.Options = options
	}
	return index, nil
}

// aim sets the index's column and part.
func (i *Index) aim(t *Table, targets []syntax.IndexTarget) error {
	if t.IsCounter() {
		return diag.Invalidf("Secondary indexes on counter tables aren't supported")
	}
	columns := make([]*Column, len(targets))
	for n, target := range targets {
		var err error
		if columns[n], err = t.Resolve(target.Column); err != nil {
			return err
		}
	}
	switch {
	case len(targets) == 0 && !i.StorageAttached:
		return diag.Invalidf("Only CUSTOM indexes can be created without specifying a target column")
	case len(targets) > 1 && !i.StorageAttached:
		return diag.Invalidf("Only CUSTOM indexes support multiple columns").At(targets[1]).Hintf("Create an index for each")
	}
	for n, c := range slices.Backward(columns) {
		if slices.Contains(columns[:n], c) {
			return diag.Invalidf("Duplicate column '%s' in index target list", c.Name).At(targets[n])
		}
		i.Column, i.Part = c.Name, targets[n].Part
		if i.Part == syntax.IndexPlain && c.Type.IsCollection() {
			i.Part = syntax.IndexValues
		}
		if err := cmp.Or(i.checkColumn(t, c), i.checkPart(c)); err != nil {
			return diag.Locate(err, targets[n])
		}
	}
	return nil
}

func (i *Index) checkColumn(t *Table, c *Column) error {
	switch {
	case i.StorageAttached && !isWord(c.Name):
		return diag.Invalidf("Column '%s' contains non-alphanumeric-underscore characters", c.Name)
	case i.StorageAttached && len(c.Name) > maxKeyspaceName:
		return diag.Invalidf("Column '%s' is longer than the permissible name length of %d characters", c.Name, maxKeyspaceName)
	case c.Type.ContainsDuration():
		return diag.Invalidf("Secondary indexes are not supported on %s", c.Type.DurationHolder())
	case c.Kind == PartitionKey && len(t.PartitionKey) == 1:
		return diag.Invalidf("Cannot create secondary index on the only partition key column %s", c.Name)
	}
	return nil
}

func (i *Index) checkPart(c *Column) error {
	t, part := c.Type, partNames[i.Part]
	switch frozen := t.IsCollection() && t.Frozen; {
	case frozen && i.Part != syntax.IndexFull:
		return diag.Invalidf("Cannot create %s() index on frozen column %s. Frozen collections are immutable and must be fully "+
			"indexed by using the 'full(%s)' modifier", part, c.Name, syntax.QuoteName(c.Name))
	case !frozen && i.Part == syntax.IndexFull:
		return diag.Invalidf("full() indexes can only be created on frozen collections")
	case !t.IsCollection() && i.Part != syntax.IndexPlain:
		return diag.Invalidf("Cannot create %s() index on %s. Non-collection columns only support simple indexes", part, c.Name)
	case t.Kind != types.KindMap && (i.Part == syntax.IndexKeys || i.Part == syntax.IndexEntries):
		return diag.Invalidf("Cannot create index on %s of column %s with non-map type", part, c.Name)
	case t.Kind == types.KindUser && !t.Frozen:
		return diag.Invalidf("Cannot create index on non-frozen UDT column %s", c.Name)
	}
	return nil
}

// indexOwners returns the table of each index, by the index's name.
func (k *Keyspace) indexOwners() map[string]*Table {
	owners := map[string]*Table{}
	for _, t := range k.Tables {
		for _, i := range t.Indexes {
			owners[i.Name] = t
		}
	}
	return owners
}

func freeIndexName(owners map[string]*Table, base string) string {
	name := base
	for n := 1; owners[name] != nil; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

func (c *Catalog) dropIndex(keyspace string, s *syntax.Drop) (Outcome, error) {
	owners, name := c.orEmpty(keyspace).indexOwners(), s.Name.Name
	if owners[name] == nil {
		err := diag.Invalidf("Index '%s.%s' doesn't exist", keyspace, name).At(s.Name)
		return unless(s.IfExists, syntax.Suggest(err, name, sortedKeys(owners)))
	}
	t := *owners[name]
	t.Indexes = slices.DeleteFunc(slices.Clone(t.Indexes), func(i *Index) bool { return i.Name == name })
	return c.changedTable(Updated, &t), nil
}
