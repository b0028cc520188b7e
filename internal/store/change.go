package store

import (
	"slices"

	"github.com/partita-db/partita/internal/layout"
)

// image is a whole row of a designed table. The zero image is no row.
type image struct {
	cells   [][]byte // by table.columns
	expires int64
}

func (m image) exists() bool { return m.cells != nil }

// change is what becomes of one row of one table. If both images exist, they
// have the same key.
type change struct {
	table         *table
	before, after image
}

// settled reports whether a row stays just as it was.
func (c change) settled() bool {
	if !c.before.exists() || c.before.expires != c.after.expires {
		return false
	}
	return slices.EqualFunc(c.before.cells[c.table.keys:], c.after.cells[c.table.keys:], same)
}

// rewrites reports whether a cell must be written along with the rest of a
// change. One that expires always is, or it might not go at the same moment.
func (c change) rewrites(i int) bool {
	v := c.after.cells[i]
	if !c.before.exists() {
		return v != nil
	}
	return !same(v, c.before.cells[i]) || v != nil && min(c.table.expiry(c.before, i), c.table.expiry(c.after, i)) != never
}

// changes appends what must happen in each of the entity's tables when one of
// its rows is replaced: in the source and its copies, and in the claims, links
// and directories. It reads and writes nothing, and leaves out no row that
// either version has, so any way of committing can start from it.
func (e *entity) changes(dst []change, a *arena, before, after row) []change {
	for _, t := range e.tables {
		old, next := t.image(a, before), t.image(a, after)
		if e.home.unfilled[t.Name] {
			if t.lacksKey(old) || old.exists() && t.checkKeySize(old.cells[:t.keys]) != nil {
				old = image{} // a row from before the table, which never got into it
			}
			if t.lacksKey(next) {
				next = image{} // the backfill brings it
			}
		}
		switch {
		case t.elements:
			dst = t.pair(dst, t.expand(a, old, before), t.expand(a, next, after))
		case old.exists() && next.exists() && !t.sameKey(old, next):
			dst = append(dst, change{t, old, image{}}, change{t, image{}, next})
		case old.exists() || next.exists():
			dst = append(dst, change{t, old, next})
		}
	}
	return dst
}

// image returns the table's row for an entity's. It expires with the entity's
// row, or with the first to go of the ancestors that the table requires.
func (t *table) image(a *arena, r row) image {
	if !r.exists() || slices.ContainsFunc(t.required, func(slot int) bool { return r.values[slot] == nil }) {
		return image{}
	}
	m := image{a.row(len(t.columns)), r.expires}
	t.fill(m.cells, r)
	for _, slot := range t.required[len(t.required)-len(t.Joins):] {
		m.expires = min(m.expires, expiryOf(r.values[slot]))
	}
	return m
}

// lacksKey reports whether an image has null where its key allows none. Until a
// migration reaches a row, that is all it has of a parent's value that it did not carry.
func (t *table) lacksKey(m image) bool {
	for i, v := range m.cells[:min(len(m.cells), t.keys)] {
		if v == nil && t.columns[i].Kind == layout.Value {
			return true
		}
	}
	return false
}

// expiry returns when one cell of an image expires, which for a value of an
// optional ancestor may be before the row does.
func (t *table) expiry(m image, i int) int64 {
	if p := t.columns[i].presence; p >= 0 && m.cells[p] != nil {
		return min(m.expires, expiryOf(m.cells[p]))
	}
	return m.expires
}

func (t *table) sameKey(a, b image) bool {
	for i, c := range t.columns[:t.keys] {
		if !same(a.cells[i], b.cells[i]) && c.Type.Compare(a.cells[i], b.cells[i]) != 0 {
			return false
		}
	}
	return true
}

// nameOf returns a name that only this row of this table has.
func (t *table) nameOf(cells [][]byte) string {
	name := append([]byte(t.Name), 0)
	for i, c := range t.columns[:t.keys] {
		name = c.Type.AppendKey(name, cells[i])
	}
	return string(name)
}

// expand repeats an image for each element of the collections in its key.
func (t *table) expand(a *arena, m image, r row) []image {
	if !m.exists() {
		return nil
	}
	images := []image{m}
	for i, c := range t.columns[:t.keys] {
		if c.Kind != layout.Element && c.Kind != layout.MapKey {
			continue
		}
		var expanded []image
		for _, element := range c.elements(r.values[c.slot]) {
			for _, m := range images {
				cells := a.row(len(m.cells))
				copy(cells, m.cells)
				cells[i] = c.Encode(element)
				expanded = append(expanded, image{cells, m.expires})
			}
		}
		images = expanded
	}
	return images
}

// elements returns the parts of a collection that the column is keyed by.
func (c *column) elements(collection []byte) (elements [][]byte) {
	typ := c.Field.Column.Type
	parts, _ := typ.Split(nil, collection) // it was validated when it was written
	first := len(typ.Elems) - 1
	if c.Kind == layout.MapKey {
		first = 0
	}
	for i := first; i < len(parts); i += len(typ.Elems) {
		if v := clean(typ.Elems[first], parts[i]); v != nil {
			elements = append(elements, v)
		}
	}
	return elements
}

// pair appends a change for each key that is among the old or the new images.
func (t *table) pair(dst []change, old, next []image) []change {
	at := make(map[string]int, len(old)+len(next))
	find := func(m image) *change {
		name := t.nameOf(m.cells)
		i, ok := at[name]
		if !ok {
			i, dst = len(dst), append(dst, change{table: t})
			at[name] = i
		}
		return &dst[i]
	}
	for _, m := range old {
		find(m).before = m
	}
	for _, m := range next {
		find(m).after = m
	}
	return dst
}
