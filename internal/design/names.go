package design

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// nameTables gives each shape the first of its names that fits and is free.
func nameTables(shapes []*shape) {
	taken := map[string]bool{}
	for _, s := range shapes {
		wanted := s.names()
		free := slices.IndexFunc(wanted, func(name string) bool {
			return len(name) <= model.MaxNameLength && !taken[name]
		})
		s.name = wanted[max(0, free)]
		taken[s.name] = true
	}
}

// names returns names for the table, the best first: by its partition key, then
// by its order too, then after a query.
func (s *shape) names() []string {
	const mostWords = 3
	entity := s.entity.Name
	var key, names []string
	for _, c := range s.key.Partition {
		key = append(key, s.word(c))
	}
	for _, r := range s.entity.References {
		if len(r.Columns) > 1 && len(s.key.Clustering) > 0 && sameSet(s.key.Partition, layout.Values(model.Fields(r.Columns)...)) {
			key = []string{role(r)}
		}
	}
	order := ""
	if len(s.key.Clustering) > 0 {
		order = "_sorted_by_" + s.word(s.key.Clustering[0])
	}
	by := entity + "_by_" + strings.Join(key, "_and_")
	switch {
	case s == s.entity.plainSource && len(key) > 2:
		names = []string{entity + "_by_key"}
	case len(key) == 0 && s.key.Clustering[0].Field == model.Field{Column: s.entity.Key[0]}:
		names = []string{"all_" + entity, entity + order}
	case len(key) == 0:
		names = []string{entity + order}
	case len(key) <= mostWords:
		short := entity + "_by_" + strings.Join(key, "_")
		if len(key) <= 2 {
			names = []string{by}
		}
		if len(key) > 2 || len(by) > model.MaxNameLength {
			names, by = []string{short}, short
		}
		names = append(names, by+order)
	}
	var readers []string
	for _, u := range s.uses {
		name := u.option.query.Name
		if !strings.Contains(name, strings.TrimSuffix(entity, "s")) {
			name = entity + "_for_" + name
		}
		readers = append(readers, name)
	}
	slices.Sort(readers)
	return append(append(names, readers...), entity+"_by_key")
}

// word names a key column as a person would: author for author_id, and the
// ancestor too where its column's name alone would mislead.
func (s *shape) word(c layout.Column) string {
	column := c.Field.Column
	name := column.Name
	if c.Kind != layout.Value {
		return singular(name)
	}
	if r, _ := column.Reference(); r != nil && len(r.Columns) == 1 {
		name = strings.TrimSuffix(name, "_"+r.Parent.Key[0].Name)
	}
	name = strings.TrimSuffix(name, "_id")
	vague := strings.HasSuffix(name, "name") || name == "title" || name == "code" || s.entity.Column(column.Name) != nil
	if refs := c.Field.Path.References(); len(refs) > 0 && vague {
		if owner := role(refs[len(refs)-1]); !strings.HasPrefix(name, owner) {
			return owner + "_" + name
		}
	}
	return name
}

// role returns what a child calls its parent.
func role(r *model.Reference) string {
	if name, ok := strings.CutSuffix(r.Columns[0].Name, "_"+r.Parent.Key[0].Name); ok && len(r.Columns) == 1 {
		return name
	}
	return singular(r.Parent.Name)
}

func singular(name string) string {
	if stem, ok := strings.CutSuffix(name, "ies"); ok {
		return stem + "y"
	}
	if strings.HasSuffix(name, "ss") || strings.HasSuffix(name, "ses") {
		return name
	}
	return strings.TrimSuffix(name, "s")
}
