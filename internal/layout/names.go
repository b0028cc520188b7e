package layout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// The tables that a store adds to a model's keyspace.
const (
	DesignTable    = "partita_design"    // holds the layout
	TurnsTable     = "partita_turns"     // on a cluster, orders the writes that read a Plain row
	WritersTable   = "partita_writers"   // on a cluster, keeps blind writes apart from those
	ProcessesTable = "partita_processes" // on a cluster, says which design each process writes by
)

// IsReserved reports whether a table's name is one that a store needs.
func IsReserved(name string) bool {
	return name == DesignTable || name == TurnsTable || name == WritersTable || name == ProcessesTable
}

var notInTableName = regexp.MustCompile(`\W+`)

// freeName returns a legal table name like want, which is not that of an entity
// or another table.
func (l *Layout) freeName(want string) string {
	want = notInTableName.ReplaceAllString(want, "_")
	plain := l.Model.Catalog.Keyspaces[l.Model.Keyspace].Tables
	return numbered(want, model.MaxNameLength, func(name string) bool {
		return name == "" || IsReserved(name) || plain[name] != nil || l.Model.Entity(name) != nil || l.Table(name) != nil ||
			slices.Contains(l.Dropping, name)
	})
}

// numbered returns the first of want, want_2, want_3 and so on that is not
// taken, cutting want to fit the limit.
func numbered(want string, limit int, taken func(string) bool) string {
	for n, suffix := 2, ""; ; n++ {
		if name := want[:min(len(want), limit-len(suffix))] + suffix; !taken(name) {
			return name
		}
		suffix = "_" + strconv.Itoa(n)
	}
}

// nameColumns gives the entity's own columns their own names, unless a Protocol
// column has one of those, and the others names that are left.
func (t *Table) nameColumns() {
	taken := map[string]bool{}
	for _, c := range t.columns() {
		taken[c.Name] = c.Kind == Protocol
	}
	for _, own := range []bool{true, false} {
		for _, c := range t.columns() {
			if c.Kind != Protocol && own == (c.Kind == Value && c.Field.Path.IsRoot()) {
				want := c.wantedName()
				c.Name = numbered(want, len(want)+8, func(name string) bool { return taken[name] })
				taken[c.Name] = true
			}
		}
	}
}

func (c *Column) wantedName() string {
	prefix := pathPrefix(c.Field.Path)
	switch c.Kind {
	case Value:
		return prefix + c.Field.Column.Name
	case Element:
		return prefix + c.Field.Column.Name + "_element"
	case MapKey:
		return prefix + c.Field.Column.Name + "_key"
	case TimeBucket:
		return prefix + c.Field.Column.Name + "_" + string(c.Period)
	case HashBucket, Constant:
		return "bucket"
	case Presence:
		return "partita_" + prefix + "until"
	case Live:
		return "partita_live"
	default:
		return "partita_expires"
	}
}

// pathPrefix names an ancestor as its children do: seller_id REFERENCES users
// gives "seller_".
func pathPrefix(p model.Path) string {
	prefix := ""
	for _, r := range p.References() {
		name := prose.Singular(r.Parent.Name)
		if len(r.Columns) == 1 && r.Columns[0].Name != r.Parent.Key[0].Name {
			name = strings.TrimSuffix(r.Columns[0].Name, "_"+r.Parent.Key[0].Name)
		}
		prefix += name + "_"
	}
	return prefix
}

// supportName joins a stem and a suffix, shortening the stem to fit.
func supportName(stem, suffix string) string {
	stem = notInTableName.ReplaceAllString(stem, "_")
	return strings.TrimRight(stem[:min(len(stem), model.MaxNameLength-len(suffix))], "_") + suffix
}

func columnNames(columns []*model.Column) []string {
	return lists.Map(columns, func(c *model.Column) string { return c.Name })
}
