package schema

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

func (c *Catalog) createType(keyspace string, s *syntax.CreateType) (Outcome, error) {
	if err := checkModifiable("CREATE", keyspace); err != nil {
		return Outcome{}, diag.Locate(err, s.Name)
	}
	k, name := c.Keyspaces[keyspace], s.Name.Name
	if k == nil {
		return Outcome{}, c.errMissingKeyspace(keyspace).At(s.Name)
	}
	if k.Types[name] != nil {
		return unless(s.IfNotExists, diag.Invalidf("A user type with name '%s' already exists", name).At(s.Name))
	}
	u := &types.Type{Kind: types.KindUser, Keyspace: keyspace, Name: name}
	seen := map[string]bool{}
	for _, def := range s.Fields {
		if seen[def.Name.Name] {
			return Outcome{}, diag.Invalidf("Duplicate field name '%s' in type '%s'", def.Name.Name, name).At(def.Name)
		}
		seen[def.Name.Name] = true
		if err := checkFieldType(def.Type); err != nil {
			return Outcome{}, err
		}
		t, err := k.resolveType(def.Type)
		if err != nil {
			return Outcome{}, err
		}
		u.Fields, u.Elems = append(u.Fields, def.Name.Name), append(u.Elems, t)
	}
	if err := checkTypeSize(u); err != nil {
		return Outcome{}, err
	}
	k = k.clone()
	k.Types[name] = u
	return c.changed(k, Change{Created, syntax.TypeObject, keyspace, name}), nil
}

func checkFieldType(t *syntax.TypeName) error {
	switch {
	case isNamed(t, "counter"):
		return diag.Invalidf("A user type cannot contain counters").At(t)
	case t.User:
		return diag.Invalidf("A user type cannot contain non-frozen UDTs").At(t).Hintf("Write frozen<%s>", t)
	}
	return nil
}

func (c *Catalog) alterType(keyspace string, s *syntax.AlterType) (Outcome, error) {
	if err := checkModifiable("ALTER", keyspace); err != nil {
		return Outcome{}, diag.Locate(err, s.Name)
	}
	k := c.orEmpty(keyspace)
	old := k.Types[s.Name.Name]
	if old == nil {
		err := diag.Invalidf("Type %s.%s doesn't exist", keyspace, s.Name.Name).At(s.Name)
		return unless(s.IfExists, syntax.Suggest(err, s.Name.Name, sortedKeys(k.Types)))
	}
	u := *old
	var err error
	switch {
	case s.Retype != nil:
		err = diag.Invalidf("Altering field types is no longer supported").At(s.Retype).Hintf("Add a field of the new type")
	case s.Add != nil:
		err = k.addField(&u, *s.Add, s.Lenient)
	default:
		err = renameFields(&u, s.Rename, s.Lenient)
	}
	if err != nil || slices.Equal(u.Fields, old.Fields) {
		return Outcome{}, err
	}
	k = k.clone()
	effects, err := k.replaceType(&u)
	if err != nil {
		return Outcome{}, err
	}
	return c.changed(k, Change{Updated, syntax.TypeObject, keyspace, u.Name}, effects...), nil
}

func (k *Keyspace) addField(u *types.Type, def syntax.ColumnDef, lenient bool) error {
	name, owner := def.Name.Name, qualify(u.Keyspace, u.Name)
	if err := checkFieldType(def.Type); err != nil {
		return err
	}
	if u.FieldIndex(name) >= 0 {
		if lenient {
			return nil
		}
		return diag.Invalidf("Cannot add field %s to type %s: a field with name %s already exists", name, owner, name).At(def.Name)
	}
	t, err := k.resolveType(def.Type)
	if err != nil {
		return err
	}
	if uses(t, u.Name) {
		return diag.Invalidf("Cannot add new field %s of type %s to user type %s as it would create a circular reference",
			name, t, owner).At(def.Type)
	}
	var keyed []string
	for _, table := range sortedKeys(k.Tables) {
		if anyUses(k.Tables[table].PartitionKey, u.Name) {
			keyed = append(keyed, k.Tables[table].String())
		}
	}
	if len(keyed) > 0 {
		return diag.Invalidf("Cannot add new field %s of type %s to user type %s as the type is being used in partition key "+
			"by the following tables: %s", name, t, owner, strings.Join(keyed, ", ")).At(def)
	}
	u.Fields, u.Elems = append(slices.Clip(u.Fields), name), append(slices.Clip(u.Elems), t)
	return nil
}

func renameFields(u *types.Type, renames []syntax.Rename, lenient bool) error {
	fields := slices.Clone(u.Fields)
	for _, r := range renames {
		if i := u.FieldIndex(r.From.Name); i >= 0 {
			fields[i] = r.To.Name
		} else if !lenient {
			// The slip in the spelling is Cassandra's, and programs match on it.
			err := diag.Invalidf("Unkown field %s in user type %s", r.From.Name, qualify(u.Keyspace, u.Name)) //nolint:misspell
			return syntax.Suggest(err.At(r.From), r.From.Name, u.Fields)
		}
	}
	seen := map[string]bool{}
	for _, name := range fields {
		if seen[name] {
			return diag.Invalidf("Duplicate field name %s in type %s", name, qualify(u.Keyspace, u.Name))
		}
		seen[name] = true
	}
	u.Fields = fields
	return nil
}

// replaceType puts a new version of a user type into k, and into every type and
// table that uses it. It returns the changes to those.
func (k *Keyspace) replaceType(u *types.Type) (effects []Change, err error) {
	for _, name := range sortedKeys(k.Types) {
		if !uses(k.Types[name], u.Name) {
			continue
		}
		if k.Types[name], err = substitute(k.Types[name], u); err != nil {
			return nil, err
		}
		if name != u.Name {
			effects = append(effects, Change{Updated, syntax.TypeObject, k.Name, name})
		}
	}
	for _, name := range k.tablesUsing(u.Name) {
		t := *k.Tables[name]
		columns := t.copyColumns()
		for i := range columns {
			if columns[i].Type, err = substitute(columns[i].Type, u); err != nil {
				return nil, err
			}
		}
		t.setColumns(columns)
		k.Tables[name] = &t
		effects = append(effects, Change{Updated, syntax.TableObject, k.Name, name})
	}
	return effects, nil
}

// substitute returns t with u in place of the user type of the same name.
func substitute(t, u *types.Type) (*types.Type, error) {
	frozen := u.Freeze()
	var replace func(t *types.Type) *types.Type
	replace = func(t *types.Type) *types.Type {
		switch isU := t.Kind == types.KindUser && t.Name == u.Name; {
		case isU && t.Frozen:
			return frozen
		case isU:
			return u
		}
		next := *t
		next.Elems = slices.Clone(t.Elems)
		for i, e := range t.Elems {
			next.Elems[i] = replace(e)
		}
		if slices.Equal(next.Elems, t.Elems) {
			return t
		}
		return &next
	}
	t = replace(t)
	return t, checkTypeSize(t)
}

func (c *Catalog) dropType(keyspace string, s *syntax.Drop) (Outcome, error) {
	k, name := c.orEmpty(keyspace), s.Name.Name
	if k.Types[name] == nil {
		err := diag.Invalidf("Type '%s.%s' doesn't exist", keyspace, name).At(s.Name)
		return unless(s.IfExists, syntax.Suggest(err, name, sortedKeys(k.Types)))
	}
	kind, users := "user types", slices.DeleteFunc(sortedKeys(k.Types), func(other string) bool {
		return other == name || !uses(k.Types[other], name)
	})
	if len(users) == 0 {
		kind, users = "tables", k.tablesUsing(name)
	}
	if len(users) > 0 {
		return Outcome{}, diag.Invalidf("Cannot drop user type '%s.%s' as it is still used by %s %s",
			keyspace, name, kind, strings.Join(users, ", ")).At(s.Name)
	}
	k = k.clone()
	delete(k.Types, name)
	return c.changed(k, Change{Dropped, syntax.TypeObject, keyspace, name}), nil
}

// uses reports whether t is or holds the named user type.
func uses(t *types.Type, name string) bool {
	return t.Kind == types.KindUser && t.Name == name ||
		slices.ContainsFunc(t.Elems, func(e *types.Type) bool { return uses(e, name) })
}

func anyUses(columns []*Column, name string) bool {
	return slices.ContainsFunc(columns, func(c *Column) bool { return uses(c.Type, name) })
}

func (k *Keyspace) tablesUsing(name string) []string {
	return slices.DeleteFunc(sortedKeys(k.Tables), func(t string) bool { return !anyUses(k.Tables[t].Columns, name) })
}

// OrderedTypes returns the user types by name, but each after those it uses.
func (k *Keyspace) OrderedTypes() []*types.Type {
	var ordered []*types.Type
	seen := map[string]bool{}
	var visit func(t *types.Type)
	visit = func(t *types.Type) {
		if t.Kind == types.KindUser && seen[t.Name] {
			return
		}
		for _, e := range t.Elems {
			visit(e)
		}
		if t.Kind == types.KindUser {
			seen[t.Name] = true
			ordered = append(ordered, k.Types[t.Name])
		}
	}
	for _, name := range sortedKeys(k.Types) {
		visit(k.Types[name])
	}
	return ordered
}

// withoutUserTypes returns t with a tuple for each user type in it.
func withoutUserTypes(t *types.Type) *types.Type {
	if len(t.Elems) == 0 {
		return t
	}
	next := *t
	next.Elems = make([]*types.Type, len(t.Elems))
	for i, e := range t.Elems {
		next.Elems[i] = withoutUserTypes(e)
	}
	if t.Kind == types.KindUser {
		return types.TupleOf(next.Elems...)
	}
	return &next
}
