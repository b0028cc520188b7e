package store

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// claims are the compare-and-sets on a table of claims.
//
// A claim is made before the write that needs it commits, and so only says that
// its holder may have the value. It records the version that the write started
// from. Once the holder has a later version without the value, no write that
// relies on the claim can commit, and it may be freed.
type claims struct {
	table *table
	// Where a statement takes a holder, that is the part of its key which is not
	// among the claimed values.
	take      backend.Statement // the columns, base, until, TTL
	raise     backend.Statement // TTL, holder, base, until; key; holder, base, until as they were
	free      backend.Statement // key, holder, base
	freeOlder backend.Statement // key, holder, a version above the base
}

func prepareClaims(p *preparer, t *table) *claims {
	var names, holder []string
	for i, c := range t.columns {
		if names = append(names, syntax.QuoteName(c.Name)); i >= t.keys {
			holder = append(holder, condition(c.Column, syntax.Eq))
		}
	}
	const base, until = layout.BaseColumn, layout.UntilColumn
	name, key, all := syntax.QuoteName(t.Name), whereText(equalities(t.Partition)), slices.Concat(holder, []string{base + " = ?", until + " = ?"})
	remove := "DELETE FROM " + name + key + " IF " + strings.Join(holder, " AND ") + " AND " + base
	return &claims{
		table:     t,
		take:      p.prepare(insertText(t.Table, append(names, base, until)) + " IF NOT EXISTS USING TTL ?"),
		raise:     p.prepare("UPDATE " + name + " USING TTL ? SET " + strings.Join(all, ", ") + key + " IF " + strings.Join(all, " AND ")),
		free:      p.prepare(remove + " = ?"),
		freeOlder: p.prepare(remove + " < ?"),
	}
}

// freeing returns the values of freeOlder.
func (c *claims) freeing(key, holder [][]byte, version int64) [][]byte {
	values := slices.Clone(key)
	for _, column := range c.table.columns[c.table.keys:] {
		values = append(values, holder[column.slot])
	}
	return append(values, versionValue(version))
}

// claim is a row of claims, as a refused compare-and-set showed it.
type claim struct {
	holder      [][]byte // the regular columns
	base, until []byte
}

func (c *claims) claimOf(a answer) claim {
	found := claim{base: a.current[layout.BaseColumn], until: a.current[layout.UntilColumn]}
	for _, column := range c.table.columns[c.table.keys:] {
		found.holder = append(found.holder, a.current[column.Name])
	}
	return found
}

// claimValues makes sure of each claim that is new, or must last longer.
func (w *rewrite) claimValues() error {
	e := w.entity
	for _, c := range w.changes {
		if c.table.Purpose != layout.Claims || !c.after.exists() ||
			c.before.exists() && !w.mayLack(c.table) && e.outlast(c.after.expires) <= e.outlast(c.before.expires) {
			continue
		}
		if err := w.retry(e, func() error { return w.claim(c.table.claims, c.after) }); err != nil {
			return err
		}
	}
	return nil
}

// claim tries once to hold a value. It returns errLost to be called again.
func (w *rewrite) claim(c *claims, wanted image) error {
	keys, until := c.table.keys, w.entity.outlast(wanted.expires)
	base := types.Int64(w.last.version)
	a, _, err := w.insist(backend.Bound{Statement: c.take, Values: slices.Concat(wanted.cells, [][]byte{base, expiryValue(until), w.ttl(until)})})
	if err != nil || a.applied {
		return err
	}
	found, key := c.claimOf(a), wanted.cells[:keys]
	for i, column := range c.table.columns[keys:] {
		if column.Type.Compare(found.holder[i], wanted.cells[keys+i]) != 0 {
			return w.dispute(c, wanted, found)
		}
	}
	// It is this row's own, but an earlier write may be about to free it. Neither
	// number ever falls, since this write may be the one to lose.
	lasts := int64(never)
	if found.until != nil {
		lasts = expiryOf(found.until)
	}
	if found.base != nil && versionOf(found.base) >= w.last.version && lasts >= until {
		return nil
	}
	until, base = max(until, lasts), types.Int64(max(w.last.version, versionOf(found.base)))
	a, _, err = w.insist(backend.Bound{Statement: c.raise, Values: slices.Concat(
		[][]byte{w.ttl(until)}, found.holder, [][]byte{base, expiryValue(until)}, key, found.holder, [][]byte{found.base, found.until})})
	if err == nil && !a.applied {
		return errLost
	}
	return err
}

// holderOf returns the key of a claim's holder, given the claim's regular cells
// and the key of a rival. Whatever part of it is claimed is the same for both.
func (t *table) holderOf(rival, cells [][]byte) [][]byte {
	holder := slices.Clone(rival)
	for i, column := range t.columns[t.keys:] {
		holder[column.slot] = cells[i]
	}
	return holder
}

// dispute refuses the write if a claim's holder has the value, and otherwise
// frees the claim. The holder is touched first, which stops any write of its
// that is still on its way to having the value.
func (w *rewrite) dispute(c *claims, wanted image, found claim) error {
	e, key := w.entity, wanted.cells[:c.table.keys]
	holder := c.table.holderOf(w.key, found.holder)
	has := func(r row) bool {
		m := c.table.image(&w.arena, r)
		return m.exists() && c.table.sameKey(m, wanted)
	}
	r, err := w.load(e, holder)
	if err == nil && !has(r) {
		touch := w.touch(e, holder)
		defer touch.release()
		touch.within = w.intent
		r, err = touch.run()
	}
	switch {
	case err != nil:
		return diag.Errorf(diag.From(err).Code, "checking a UNIQUE rule of %s: %s", e.Name, diag.From(err).Message)
	case has(r):
		return e.notUnique(c.table, w.after)
	}
	if _, _, err := w.insist(backend.Bound{Statement: c.free, Values: slices.Concat(key, found.holder, [][]byte{found.base})}); err != nil {
		return err
	}
	return errLost
}
