package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

func (c *Catalog) createTable(keyspace string, s *syntax.CreateTable) (Outcome, error) {
	d, err := draftTable(s)
	if err != nil {
		return Outcome{}, err
	}
	if err := checkModifiable("CREATE", keyspace); err != nil {
		return Outcome{}, diag.Locate(err, s.Name)
	}
	k := c.Keyspaces[keyspace]
	if k == nil {
		return Outcome{}, c.errMissingKeyspace(keyspace).At(s.Name)
	}
	if k.Tables[s.Name.Name] != nil {
		return unless(s.IfNotExists, errTableExists(keyspace, s.Name.Name).At(s.Name))
	}
	t, err := d.build(k)
	if err != nil {
		return Outcome{}, err
	}
	if p := d.props.find("id"); p != nil {
		if owner := c.tableWithID(t.ID); owner != nil {
			return Outcome{}, errTableExists(owner.Keyspace, owner.Name).At(p).Hintf("It has the id %s", p.text)
		}
	}
	return c.changedTable(Created, t), nil
}

// DefineTable returns the table that a statement describes, without adding it
// to the catalog. The keyspace need not exist.
func (c *Catalog) DefineTable(keyspace string, s *syntax.CreateTable) (*Table, error) {
	d, err := draftTable(s)
	if err != nil {
		return nil, err
	}
	return d.build(c.orEmpty(cmp.Or(s.Name.Keyspace, keyspace)))
}

func (c *Catalog) dropTable(keyspace string, s *syntax.Drop) (Outcome, error) {
	k := c.orEmpty(keyspace)
	t := k.Tables[s.Name.Name]
	if t == nil {
		return unless(s.IfExists, k.errMissingTable(s.Name))
	}
	return c.changedTable(Dropped, t), nil
}

func (c *Catalog) tableWithID(id [16]byte) *Table {
	for _, k := range c.Keyspaces {
		for _, t := range k.Tables {
			if t.ID == id {
				return t
			}
		}
	}
	return nil
}

func errTableExists(keyspace, name string) *diag.Error {
	err := diag.Errorf(diag.AlreadyExists, "Cannot add already existing table \"%s\" to keyspace \"%s\"", name, keyspace)
	err.Keyspace, err.Name = keyspace, name
	return err
}

func (k *Keyspace) errMissingTable(name syntax.QualifiedName) *diag.Error {
	err := diag.Invalidf("Table '%s.%s' doesn't exist", k.Name, name.Name).At(name)
	return syntax.Suggest(err, name.Name, sortedKeys(k.Tables))
}

// tableDraft is a CREATE TABLE on its way to being a Table.
type tableDraft struct {
	*syntax.CreateTable
	props    properties
	options  Options
	declared map[string]int // each column's index in Columns
}

// checkOutline makes the checks that need nothing but the statement's names.
func checkOutline(s *syntax.CreateTable) error {
	declared := make(map[string]bool, len(s.Columns))
	for _, def := range s.Columns {
		if declared[def.Name.Name] {
			return diag.Invalidf("Duplicate column '%s' declaration for table '%s'", def.Name.Name, s.Name.Name).At(def.Name)
		}
		declared[def.Name.Name] = true
	}
	if len(s.Keys) > 1 {
		return diag.Invalidf("Multiple PRIMARY KEY specified for table '%s' (exactly one required)", s.Name.Name).At(s.Keys[1])
	}
	ordered := map[string]bool{}
	for _, o := range s.Order {
		if ordered[o.Column.Name] {
			return diag.Invalidf("Duplicate column '%s' in CLUSTERING ORDER BY clause for table '%s'",
				o.Column.Name, s.Name.Name).At(o.Column)
		}
		ordered[o.Column.Name] = true
	}
	if len(s.Keys) == 0 {
		// The slip in the spelling is Cassandra's, and programs match on it.
		return diag.Invalidf("No PRIMARY KEY specifed for table '%s' (exactly one required)", s.Name.Name).At(s.Name) //nolint:misspell
	}
	return nil
}

// draftTable makes the checks that hold even if the table exists already.
func draftTable(s *syntax.CreateTable) (*tableDraft, error) {
	if err := checkOutline(s); err != nil {
		return nil, err
	}
	d := &tableDraft{CreateTable: s, props: readProperties(s.With), declared: make(map[string]int, len(s.Columns))}
	for i, def := range s.Columns {
		d.declared[def.Name.Name] = i
	}
	var err error
	if d.options, err = defaultOptions.with(d.props); err != nil {
		return nil, err
	}
	if d.props.find("bloom_filter_fp_chance") == nil && d.options.Compaction["class"] == leveled {
		d.options.BloomFilterFPChance = leveledBloomFilterFPChance
	}
	return d, nil
}

func (d *tableDraft) build(k *Keyspace) (*Table, error) {
	if err := d.options.check(d.props); err != nil {
		return nil, err
	}
	columns := make([]Column, len(d.Columns))
	for i, def := range d.Columns {
		var err error
		if columns[i], err = k.defineColumn(def); err != nil {
			return nil, err
		}
		if err := checkUnfrozenFields(def, columns[i].Type); err != nil {
			return nil, err
		}
	}
	key, err := d.takeKey(columns)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(d.orderClustering(key), d.checkLayout(), d.checkCounters(columns)); err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(columns, func(c Column) bool { return c.IsKey() })
	t := NewTable(k.Name, d.Name.Name, append(key, rest...))
	t.Options = d.options
	if p := d.props.find("id"); p != nil {
		if t.ID, err = readTableID(p); err != nil {
			return nil, err
		}
	}
	if err := checkTableName(t.Name); err != nil {
		return nil, diag.Locate(err, d.Name)
	}
	return t, nil
}

// defineColumn returns a static or regular column.
func (k *Keyspace) defineColumn(def syntax.ColumnDef) (Column, error) {
	t, err := k.resolveType(def.Type)
	if def.Static {
		return Column{Name: def.Name.Name, Type: t, Kind: Static}, err
	}
	return Column{Name: def.Name.Name, Type: t, Kind: Regular}, err
}

func checkUnfrozenFields(def syntax.ColumnDef, t *types.Type) error {
	if t.Kind == types.KindUser && t.IsMultiCell() && slices.ContainsFunc(t.Elems, (*types.Type).IsMultiCell) {
		return diag.Invalidf("Non-frozen UDTs with nested non-frozen collections are not supported for column %s", def.Name.Name).
			At(def.Type).Hintf("Write frozen<%s>, or freeze the collections in it", t)
	}
	return nil
}

// maxKeyColumns is as many positions as Cassandra can number.
const maxKeyColumns = 1 << 12

// takeKey marks the columns of the primary key, and returns them in its order.
func (d *tableDraft) takeKey(columns []Column) ([]Column, error) {
	if max(len(d.Keys[0].Partition), len(d.Keys[0].Clustering)) > maxKeyColumns {
		return nil, diag.Invalidf("A table may have at most %d partition key columns, and as many clustering columns", maxKeyColumns).
			At(d.Keys[0])
	}
	var key []Column
	for n, id := range slices.Concat(d.Keys[0].Partition, d.Keys[0].Clustering) {
		i, ok := d.declared[id.Name]
		if !ok {
			err := diag.Invalidf("Unknown column '%s' referenced in PRIMARY KEY for table '%s'", id.Name, d.Name.Name)
			return nil, syntax.Suggest(err.At(id), id.Name, sortedKeys(d.declared))
		}
		c := &columns[i]
		if c.IsKey() {
			return nil, diag.Invalidf("Duplicate column '%s' in PRIMARY KEY clause for table '%s'", id.Name, d.Name.Name).At(id)
		}
		if err := checkKeyColumn(c); err != nil {
			return nil, diag.Locate(err, id)
		}
		c.Kind = Clustering
		if n < len(d.Keys[0].Partition) {
			c.Kind = PartitionKey
		}
		key = append(key, *c)
	}
	return key, nil
}

func checkKeyColumn(c *Column) error {
	switch t := c.Type; {
	case t.IsMultiCell() && t.IsCollection():
		return diag.Invalidf("Invalid non-frozen collection type %s for PRIMARY KEY column '%s'", t, c.Name).
			Hintf("Declare it frozen<%s>", t)
	case t.IsMultiCell():
		return diag.Invalidf("Invalid non-frozen user-defined type %s for PRIMARY KEY column '%s'",
			syntax.QuoteName(t.Keyspace+"."+t.Name), c.Name).Hintf("Declare it frozen<%s>", t)
	case t.Kind == types.KindCounter:
		return diag.Invalidf("counter type is not supported for PRIMARY KEY column '%s'", c.Name)
	case t.ContainsDuration():
		return diag.Invalidf("duration type is not supported for PRIMARY KEY column '%s'", c.Name)
	case c.Kind == Static:
		return diag.Invalidf("Static column '%s' cannot be part of the PRIMARY KEY", c.Name)
	}
	return nil
}

// orderClustering applies CLUSTERING ORDER BY, which must name the first
// clustering columns, in order.
func (d *tableDraft) orderClustering(key []Column) error {
	clustering := key[len(d.Keys[0].Partition):]
	var strangers []string
	for _, o := range d.Order {
		if !slices.ContainsFunc(clustering, func(c Column) bool { return c.Name == o.Column.Name }) {
			strangers = append(strangers, o.Column.Name)
		}
	}
	if len(strangers) > 0 {
		return diag.Invalidf("Only clustering key columns can be defined in CLUSTERING ORDER directive: [%s] are not clustering columns",
			strings.Join(strangers, ", ")).At(d.Order[0].Column.To(d.Order[len(d.Order)-1].Column.Span))
	}
	for i, o := range d.Order {
		c := &clustering[i]
		if c.Name == o.Column.Name {
			c.Descending = o.Descending
			continue
		}
		if slices.ContainsFunc(d.Order, func(o syntax.ClusteringOrder) bool { return o.Column.Name == c.Name }) {
			return diag.Invalidf("The order of columns in the CLUSTERING ORDER directive must match that of the clustering columns "+
				"(%s must appear before %s)", c.Name, o.Column.Name).At(o.Column)
		}
		return diag.Invalidf("Missing CLUSTERING ORDER for column %s", c.Name).At(o.Column)
	}
	return nil
}

func (d *tableDraft) checkLayout() error {
	if d.CompactStorage {
		return diag.Invalidf("COMPACT STORAGE is not supported").At(d.Name).
			Hintf("Leave it out: since Cassandra 3.0 an ordinary table takes no more room")
	}
	for _, def := range d.Columns {
		if def.Static && len(d.Keys[0].Clustering) == 0 {
			return errUselessStatic(def)
		}
	}
	return nil
}

func errUselessStatic(def syntax.ColumnDef) error {
	return diag.Invalidf("Static columns are only useful (and thus allowed) if the table has at least one clustering column").
		At(def).Hintf("Each partition has one row, so %s need not be static", syntax.QuoteName(def.Name.Name))
}

func (d *tableDraft) checkCounters(columns []Column) error {
	isCounter := func(c Column) bool { return c.Type.Kind == types.KindCounter }
	if !slices.ContainsFunc(columns, isCounter) {
		return nil
	}
	for i, c := range columns {
		if !c.IsKey() && !isCounter(c) {
			return diag.Invalidf("Cannot mix counter and non counter columns in the same table").At(d.Columns[i]).
				Hintf("Move %s into the primary key, or to another table", syntax.QuoteName(c.Name))
		}
	}
	return checkCounterOptions(d.options)
}

func checkCounterOptions(o Options) error {
	if o.DefaultTTL > 0 {
		return diag.Invalidf("Cannot set default_time_to_live on a table with counters")
	}
	return nil
}

func readTableID(p *property) ([16]byte, error) {
	text, err := p.asText()
	if err != nil {
		return [16]byte{}, err
	}
	id, ok := parseUUID(text)
	if !ok {
		return id, configf("Invalid table id %s", text).At(p)
	}
	return id, nil
}

func parseUUID(text string) (id [16]byte, ok bool) {
	v, err := types.UUID.Parse(text)
	if err != nil || len(v) != len(id) {
		return id, false
	}
	return [16]byte(v), true
}

func uuidText(id [16]byte) string { return string(types.UUID.AppendText(nil, id[:])) }

func checkTableName(name string) error {
	if !isWord(name) {
		return configf("Table name must not be empty or not contain non-alphanumeric-underscore characters (got \"%s\")", name)
	}
	if len(name) > maxTableName {
		return configf("Table name must not be more than %d characters long (got %d characters for \"%s\")",
			maxTableName, len(name), name)
	}
	return nil
}
