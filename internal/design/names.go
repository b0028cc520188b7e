package design

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

var legalName = regexp.MustCompile(`^\w+$`)

// nameTables gives each shape the first of its names that Cassandra accepts and
// nothing else has.
func nameTables(m *model.Model, shapes []*shape) {
	taken := map[string]bool{layout.DesignTable: true}
	free := func(name string) bool {
		return len(name) <= model.MaxNameLength && legalName.MatchString(name) && !taken[name] &&
			m.Entity(name) == nil && m.Catalog.Keyspaces[m.Keyspace].Tables[name] == nil
	}
	for _, s := range shapes {
		names := s.names()
		for n := 2; !slices.ContainsFunc(names, free); n++ {
			names = []string{squeeze(s.entity.Name, "_by_key_"+strconv.Itoa(n))}
		}
		s.name = names[slices.IndexFunc(names, free)]
		taken[s.name] = true
	}
}

// names returns names for the table, the best first: after its key, after a query
// that reads it, and after its key with the entity's name cut short.
func (s *shape) names() []string {
	entity, endings := s.entity.Name, s.endings()
	var names, readers []string
	if len(s.key.Partition) == 0 && s.key.Clustering[0].Field == (model.Field{Column: s.entity.Key[0]}) {
		names = append(names, "all_"+entity)
	}
	for _, ending := range endings {
		names = append(names, entity+ending)
	}
	for _, u := range s.uses {
		name := u.option.query.Name
		switch {
		case strings.Contains(name, prose.Singular(entity)):
		case strings.HasPrefix(name, "by_"):
			name = entity + "_" + name
		default:
			name = entity + "_for_" + name
		}
		readers = append(readers, name)
	}
	slices.Sort(readers)
	names = append(names, readers...)
	for _, ending := range append(endings, "_by_key") {
		names = append(names, squeeze(entity, ending))
	}
	return names
}

// squeeze joins an entity's name to an ending, dropping the name's last words if
// the whole would be too long. It keeps enough of them to mean something.
func squeeze(entity, ending string) string {
	const leastKept = 12
	if room := max(leastKept, model.MaxNameLength-len(ending)); len(entity) > room {
		if end := strings.LastIndex(entity[:room+1], "_"); end >= leastKept {
			room = end
		}
		entity = entity[:room]
	}
	return entity + ending
}

// endings returns what could follow the entity's name: the partition key, and then
// the order too. A key of many columns gives none.
func (s *shape) endings() []string {
	var key []string
	for _, c := range s.key.Partition {
		key = append(key, s.word(c))
	}
	for _, r := range s.entity.References {
		if len(r.Columns) > 1 && len(s.key.Clustering) > 0 && lists.SameSet(s.key.Partition, layout.Values(model.Fields(r.Columns)...)) {
			key = []string{role(r)}
		}
	}
	var endings []string
	switch short := "_by_" + strings.Join(key, "_"); len(key) {
	case 0:
		return []string{"_sorted_by_" + s.word(s.key.Clustering[0])}
	case 1, 2:
		endings = []string{"_by_" + strings.Join(key, "_and_")}
		if len(s.entity.Name+endings[0]) > model.MaxNameLength {
			endings[0] = short
		}
	case 3:
		endings = []string{short}
	default:
		return nil
	}
	if len(s.key.Clustering) > 0 && s.owner == nil {
		endings = append(endings, endings[0]+"_sorted_by_"+s.word(s.key.Clustering[0]))
	}
	return endings
}

// word names a key column as a person would: author for author_id, and the
// ancestor too where its column's name alone would mislead.
func (s *shape) word(c layout.Column) string {
	column := c.Field.Column
	name := column.Name
	if c.Kind != layout.Value {
		return prose.Singular(name)
	}
	if r, _ := column.Reference(); r != nil && len(r.Columns) == 1 {
		name = strings.TrimSuffix(name, "_"+r.Parent.Key[0].Name)
	}
	name = strings.TrimSuffix(name, "_id")
	vague := strings.HasSuffix(name, "name") || name == "title" || name == "code" || s.entity.Column(column.Name) != nil
	if refs := c.Field.Path.References(); len(refs) > 0 && (vague || hasTwin(refs[len(refs)-1])) {
		if owner := role(refs[len(refs)-1]); !strings.HasPrefix(name, owner) {
			return owner + "_" + name
		}
	}
	return name
}

// role returns what a child calls its parent.
func role(r *model.Reference) string {
	if name, ok := strings.CutSuffix(r.Columns[0].Name, "_"+r.Parent.Key[0].Name); len(r.Columns) == 1 && (ok || hasTwin(r)) {
		return name
	}
	return prose.Singular(r.Parent.Name)
}

// hasTwin reports whether the child has another reference to the same parent.
func hasTwin(r *model.Reference) bool {
	return slices.ContainsFunc(r.Child.References, func(other *model.Reference) bool { return other != r && other.Parent == r.Parent })
}
