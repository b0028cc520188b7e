package store

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// table is a designed table, tied to the slots of its entity's rows.
type table struct {
	*layout.Table
	columns  []column // the key, then the rest, less those of the cluster protocol
	keys     int      // how many columns are the key
	required []int    // the slots that are null when the table leaves a row out
	elements bool     // the key has an element of a collection

	insert backend.Statement // takes every column, then a TTL
	update backend.Statement // the same for some cells alone; takes a TTL, the rest, then the key
	remove backend.Statement // takes the key
	holder backend.Statement // of Claims; takes the key, and finds any claim

	// On a cluster:
	claims *claims
	pend   backend.Statement // of Links; takes a TTL and the key
	purge  backend.Statement // remove, taking a timestamp first
}

type column struct {
	*layout.Column
	slot int
	// presence is the column that says when this one's ancestor expires, or -1.
	presence int
}

func prepareTable(p *preparer, e *entity, designed *layout.Table) *table {
	t := &table{Table: designed, keys: len(designed.Partition) + len(designed.Clustering)}
	all := slices.DeleteFunc(designed.All(), func(c layout.Column) bool { return c.Kind == layout.Protocol })
	for i := range all {
		c := &all[i]
		presence := slices.IndexFunc(all, func(o layout.Column) bool { return o.Kind == layout.Presence && o.Field.Path == c.Field.Path })
		t.columns = append(t.columns, column{c, e.slots[c.Field], presence})
		element := c.Kind == layout.Element || c.Kind == layout.MapKey
		if element || c.Kind == layout.Value && i < len(designed.Partition) {
			t.required = append(t.required, e.slots[c.Field])
		}
		t.elements = t.elements || element
	}
	for _, path := range designed.Joins {
		t.required = append(t.required, e.slots[model.Field{Path: path}])
	}
	t.prepareStatements(p, all)
	return t
}

func (t *table) prepareStatements(p *preparer, all []layout.Column) {
	name, key := syntax.QuoteName(t.Name), equalities(all[:t.keys])
	t.insert = p.prepare(insertText(t.Table, layout.QuotedNames(all)) + " USING TTL ?")
	t.remove = p.prepare("DELETE FROM " + name + whereText(key))
	if t.Regular(layout.Presence) != nil {
		t.update = p.prepare("UPDATE " + name + " USING TTL ? SET " + strings.Join(equalities(all[t.keys:]), ", ") + whereText(key))
	}
	if t.Purpose == layout.Claims {
		t.holder = p.prepare(selectText(t.Table, nil, key))
	}
}

// identity returns the columns that hold the entity's key. Where a value also has
// a regular column it returns the one in the table's key, which a marker keeps.
func (t *table) identity() []*layout.Column {
	columns := make([]*layout.Column, len(t.Entity.Key))
	for i, f := range model.Fields(t.Entity.Key) {
		columns[i] = t.columns[slices.IndexFunc(t.columns, func(c column) bool { return c.Kind == layout.Value && c.Field == f })].Column
	}
	return columns
}

var zero, yes = types.Int32(0), types.Bool(true)

// fill computes the table's leading columns from a row, all but elements.
func (t *table) fill(cells [][]byte, r row) {
	for i := range cells {
		switch c := &t.columns[i]; c.Kind {
		case layout.Value, layout.Presence:
			cells[i] = c.Encode(r.values[c.slot])
		case layout.TimeBucket:
			cells[i] = c.Start(r.values[c.slot])
		case layout.HashBucket:
			cells[i] = c.Hash(t.Entity, r.values[:len(t.Entity.Key)])
		case layout.Constant:
			cells[i] = zero
		case layout.Live:
			cells[i] = yes
		case layout.Expiry:
			if r.expires != never {
				cells[i] = expiryValue(r.expires)
			}
		default:
		}
	}
}

// fillKey computes a source's key from an identity, and reports whether any row
// can have it.
func (t *table) fillKey(key, identity [][]byte) bool {
	if slices.ContainsFunc(identity, isNull) {
		return false
	}
	t.fill(key, row{values: identity})
	return t.checkKeySize(key) == nil
}
