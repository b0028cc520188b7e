package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

func (c *Catalog) alterTable(keyspace string, s *syntax.AlterTable) (Outcome, error) {
	props := readProperties(s.With)
	if err := checkModifiable("ALTER", keyspace); err != nil {
		return Outcome{}, diag.Locate(err, s.Name)
	}
	alone, err := defaultOptions.with(props)
	if err != nil {
		return Outcome{}, err
	}
	k := c.orEmpty(keyspace)
	old := k.Tables[s.Name.Name]
	if old == nil {
		return unless(s.IfExists, k.errMissingTable(s.Name))
	}
	t := *old
	switch {
	case s.Retype != nil:
		err = diag.Invalidf("Altering column types is no longer supported").At(s.Retype).
			Hintf("Add a column of the new type, and copy the values to it")
	case s.Unmask != nil: // no column has a mask to drop
		if t.Column(s.Unmask.Name) == nil && !s.Lenient {
			err = diag.Invalidf("Column with name '%s' doesn't exist on table '%s'", s.Unmask.Name, t.Name).At(s.Unmask)
		}
	case len(s.Add) > 0:
		err = t.addColumns(k, s)
	case len(s.Drop) > 0:
		err = t.dropColumns(s)
	case len(s.Rename) > 0:
		err = t.renameColumns(s.Rename)
	default:
		// Cassandra checks the new options beside the defaults, not beside
		// the table's own.
		err = cmp.Or(alone.check(props), t.alterOptions(props))
	}
	if err != nil || t.sameAs(old) {
		return Outcome{}, err
	}
	return c.changedTable(Updated, &t), nil
}

func (t *Table) sameAs(old *Table) bool {
	return t.Options.equal(old.Options) &&
		slices.EqualFunc(t.Columns, old.Columns, func(a, b *Column) bool { return *a == *b })
}

func (t *Table) alterOptions(props properties) (err error) {
	if p := props.find("id"); p != nil {
		_, err := readTableID(p)
		return cmp.Or[error](err, configf("Cannot alter table id.").At(p))
	}
	if t.Options, err = t.Options.with(props); err != nil {
		return err
	}
	if t.IsCounter() {
		return cmp.Or(checkCounterOptions(t.Options), t.Options.check(props))
	}
	return t.Options.check(props)
}

func (t *Table) addColumns(k *Keyspace, s *syntax.AlterTable) error {
	columns := t.copyColumns()
	added := map[string]bool{}
	var misfit error
	for _, def := range s.Add {
		c, err := k.defineColumn(def)
		if err != nil {
			return err
		}
		if t.Column(c.Name) != nil || added[c.Name] {
			if s.Lenient {
				continue
			}
			return diag.Invalidf("Column with name '%s' already exists", c.Name).At(def.Name)
		}
		if def.Static && len(t.Clustering) == 0 {
			return errUselessStatic(def)
		}
		if err := cmp.Or(checkUnfrozenFields(def, c.Type), t.checkReturn(c)); err != nil {
			return diag.Locate(err, def)
		}
		misfit = cmp.Or(misfit, diag.Locate(t.checkCounterFit(c), def))
		c.ID = t.takeColumnID(c)
		columns = append(columns, c)
		added[c.Name] = true
	}
	t.setColumns(columns)
	return misfit
}

func (t *Table) takeColumnID(c Column) uint32 {
	if i, ok := t.findDropped(c.Name); ok && t.Dropped[i].ID != 0 && t.Dropped[i].Type.Equal(c.Type) {
		return t.Dropped[i].ID
	}
	t.NextColumnID++
	return t.NextColumnID - 1
}

func (t *Table) checkCounterFit(c Column) error {
	switch isCounter := c.Type.Kind == types.KindCounter; {
	case t.IsCounter() && !isCounter:
		return configf("Cannot have a non counter column (\"%s\") in a counter table", c.Name)
	case !t.IsCounter() && isCounter:
		return configf("Cannot have a counter column (\"%s\") in a non counter table", c.Name)
	}
	return nil
}

// checkReturn refuses a column that Cassandra could not tell from a dropped one
// of the same name, whose cells may still be on its disks.
func (t *Table) checkReturn(c Column) error {
	i, wasDropped := t.findDropped(c.Name)
	if !wasDropped {
		return nil
	}
	var err *diag.Error
	switch old := t.Dropped[i]; {
	case !c.Type.ReadsCellsOf(old.Type):
		err = diag.Invalidf("Cannot add a column '%s' of type %s, incompatible with previously dropped column '%s' of type %s",
			c.Name, c.Type, c.Name, old.Type)
	case c.Kind != old.Kind:
		err = diag.Invalidf("Cannot re-add previously dropped column '%s' of kind %s, incompatible with previous kind %s",
			c.Name, strings.ToUpper(c.Kind.String()), strings.ToUpper(old.Kind.String()))
	case t.IsCounter():
		err = diag.Invalidf("Cannot re-add previously dropped counter column %s", c.Name)
	default:
		return nil
	}
	return err.Hintf("Give the new column another name")
}

func (t *Table) findDropped(name string) (int, bool) {
	return slices.BinarySearchFunc(t.Dropped, name, func(d DroppedColumn, name string) int { return cmp.Compare(d.Name, name) })
}

func (t *Table) dropColumns(s *syntax.AlterTable) error {
	timestamp, err := dropTimestamp(s)
	if err != nil {
		return err
	}
	t.Dropped = slices.Clone(t.Dropped)
	gone := map[string]bool{}
	for _, id := range s.Drop {
		c := t.Column(id.Name)
		if c == nil {
			if s.Lenient {
				continue
			}
			err := diag.Invalidf("Column %s was not found in table '%s'", id.Name, t).At(id)
			return syntax.Suggest(err, id.Name, sortedKeys(t.byName))
		}
		if err := t.checkDrop(c); err != nil {
			return diag.Locate(err, id)
		}
		gone[c.Name] = true
		i, again := t.findDropped(c.Name)
		if !again {
			t.Dropped = slices.Insert(t.Dropped, i, DroppedColumn{})
		}
		t.Dropped[i] = DroppedColumn{Name: c.Name, Type: withoutUserTypes(c.Type), Kind: c.Kind, Timestamp: timestamp}
		if s.DropTime != nil {
			t.Dropped[i].ID = c.ID
		}
	}
	t.setColumns(slices.DeleteFunc(t.copyColumns(), func(c Column) bool { return gone[c.Name] }))
	return nil
}

func dropTimestamp(s *syntax.AlterTable) (int64, error) {
	if s.DropTime == nil {
		return time.Now().UnixMicro(), nil
	}
	timestamp, err := strconv.ParseInt(s.DropTime.Text, 10, 64)
	if err != nil {
		return 0, syntaxf("The timestamp %s does not fit in a bigint", s.DropTime.Text).At(s.DropTime)
	}
	return timestamp, nil
}

func (t *Table) checkDrop(c *Column) error {
	switch {
	case c.IsKey():
		return diag.Invalidf("Cannot drop PRIMARY KEY column %s", c.Name)
	case c.Type.Kind == types.KindUser && c.Type.IsMultiCell():
		return diag.Invalidf("Cannot drop non-frozen column %s of user type %s", c.Name, c.Type)
	}
	return t.checkUnindexed("Cannot drop", c)
}

func (t *Table) checkUnindexed(refusal string, c *Column) error {
	var names []string
	for _, i := range t.IndexesOn(c) {
		names = append(names, i.Name)
	}
	if len(names) == 0 {
		return nil
	}
	return diag.Invalidf("%s column %s because it has dependent secondary indexes (%s)", refusal, c.Name, strings.Join(names, ", ")).
		Hintf("Drop them first")
}

// renameColumns checks every term against the table as it was, so names cannot
// be swapped or chained. IF EXISTS excuses nothing here, as in Cassandra 5.0.
func (t *Table) renameColumns(renames []syntax.Rename) error {
	columns := t.copyColumns()
	taken := map[string]bool{}
	for _, r := range lastRenames(renames) {
		c, err := t.Resolve(r.From)
		if err != nil {
			return err
		}
		if !c.IsKey() {
			return diag.Invalidf("Cannot rename non PRIMARY KEY column %s", c.Name).At(r.From)
		}
		if t.Column(r.To.Name) != nil || taken[r.To.Name] {
			return diag.Invalidf("Cannot rename column %s to %s in table '%s'; another column with that name already exists",
				c.Name, r.To.Name, t).At(r.To)
		}
		if err := t.checkUnindexed("Can't rename", c); err != nil {
			return diag.Locate(err, r.From)
		}
		columns[c.Position].Name = r.To.Name
		taken[r.To.Name] = true
	}
	t.setColumns(columns)
	return nil
}

// lastRenames keeps the last term for each old name, as Cassandra does.
func lastRenames(renames []syntax.Rename) []syntax.Rename {
	last := map[string]syntax.Rename{}
	for _, r := range renames {
		last[r.From.Name] = r
	}
	return slices.DeleteFunc(slices.Clone(renames), func(r syntax.Rename) bool { return last[r.From.Name] != r })
}
