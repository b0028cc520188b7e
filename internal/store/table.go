package store

import (
	"context"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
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
	holder backend.Statement // of Claims; takes the key, and selects the holder's
}

type column struct {
	*layout.Column
	slot int
	// presence is the column that says when this one's ancestor expires, or -1.
	presence int
}

func prepareTable(ctx context.Context, e *entity, designed *layout.Table) (*table, error) {
	t := &table{Table: designed, keys: len(designed.Partition) + len(designed.Clustering)}
	all := slices.DeleteFunc(designed.All(), func(c layout.Column) bool { return c.Kind == layout.Protocol })
	for i := range all {
		c := &all[i]
		presence := slices.IndexFunc(all, func(p layout.Column) bool { return p.Kind == layout.Presence && p.Field.Path == c.Field.Path })
		t.columns = append(t.columns, column{c, e.slots[c.Field], presence})
		element := c.Kind == layout.Element || c.Kind == layout.MapKey
		if element || c.Kind == layout.Value && i < len(designed.Partition) {
			t.required = append(t.required, e.slots[c.Field])
		}
		t.elements = t.elements || element
	}
	for _, p := range designed.Joins {
		t.required = append(t.required, e.slots[model.Field{Path: p}])
	}
	return t, t.prepareStatements(ctx, e.home, all)
}

func (t *table) prepareStatements(ctx context.Context, k *keyspace, all []layout.Column) (err error) {
	prepare := func(text string) (stmt backend.Statement) {
		if err == nil {
			stmt, err = k.prepare(ctx, text)
		}
		return stmt
	}
	name, key := syntax.QuoteName(t.Name), equalities(all[:t.keys])
	t.insert = prepare("INSERT INTO " + name + " (" + strings.Join(layout.QuotedNames(all), ", ") +
		") VALUES (?" + strings.Repeat(", ?", len(all)-1) + ") USING TTL ?")
	t.remove = prepare("DELETE FROM " + name + whereText(key))
	if t.Has(layout.Presence) {
		t.update = prepare("UPDATE " + name + " USING TTL ? SET " + strings.Join(equalities(all[t.keys:]), ", ") + whereText(key))
	}
	if t.Purpose == layout.Claims {
		t.holder = prepare(selectText(t.Table, nil, key))
	}
	return err
}

// identity returns the columns that hold the entity's key.
func (t *table) identity() []*layout.Column {
	columns := make([]*layout.Column, len(t.Entity.Key))
	for i, f := range model.Fields(t.Entity.Key) {
		columns[i] = t.Find(f)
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
	if slices.ContainsFunc(identity, func(v []byte) bool { return v == nil }) {
		return false
	}
	t.fill(key, row{values: identity})
	return t.checkKeySize(key) == nil
}

// maxKeySize is Cassandra's limit on a partition key, and on a row's clustering
// values together.
const maxKeySize = 65535

// checkKeySize refuses a key that the database would, in the entity's terms.
func (t *table) checkKeySize(key [][]byte) error {
	var sizes [2]int
	longest := 0
	for i, v := range key {
		if i >= len(t.Partition) {
			sizes[1] += len(v)
		} else {
			sizes[0] += len(v) + 3*min(len(t.Partition)-1, 1) // the parts of a composite key are framed
		}
		if len(v) > len(key[longest]) {
			longest = i
		}
	}
	if size := max(sizes[0], sizes[1]); size > maxKeySize {
		return diag.Invalidf("%s is too long for table %s: Key length of %d is longer than maximum of %d",
			t.columns[longest].Field, t.Name, size, maxKeySize).Hintf("A value that rows are found or sorted by must fit in a key.")
	}
	return nil
}
