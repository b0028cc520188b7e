package query

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// answers reports whether an index finds the rows in which c op some value.
func answers(index *schema.Index, c *schema.Column, op syntax.Operator) bool {
	if index.Column != c.Name {
		return false
	}
	switch index.Part {
	case syntax.IndexKeys:
		return op == syntax.ContainsKey
	case syntax.IndexValues:
		return op == syntax.Contains
	case syntax.IndexPlain:
		return op == syntax.Eq || op.IsRange() && index.StorageAttached && hasRanges(c.Type)
	}
	return op == syntax.Eq
}

// hasRanges reports whether a storage-attached index on the type serves ranges.
func hasRanges(t *types.Type) bool {
	switch t.Kind {
	case types.KindText, types.KindASCII, types.KindBoolean, types.KindUUID, types.KindTuple, types.KindUser:
		return false
	}
	return true
}

// HasEntries reports whether the indexes on a column list its values. Vectors
// outside the primary key are searched by reading them.
func HasEntries(c *schema.Column) bool { return c.Type.Kind != types.KindVector || c.IsKey() }

// indexFor returns an index in which to look up c op some value, or nil.
func indexFor(t *schema.Table, c *schema.Column, op syntax.Operator) *schema.Index {
	if !HasEntries(c) {
		return nil
	}
	var found *schema.Index
	for _, index := range t.Indexes {
		// Of a legacy and a storage-attached index, Cassandra prefers the first.
		if answers(index, c, op) && (found == nil || !index.StorageAttached) {
			found = index
		}
	}
	return found
}

// helps reports whether one of the indexes answers part of r on column c.
func (r *restriction) helps(indexes []*schema.Index, c *schema.Column) bool {
	return slices.ContainsFunc(indexes, func(index *schema.Index) bool {
		return slices.ContainsFunc(r.operators(), func(op syntax.Operator) bool { return answers(index, c, op) })
	})
}

func (r *restriction) hasIndex(t *schema.Table) bool {
	return slices.ContainsFunc(r.columns, func(c *schema.Column) bool { return r.helps(t.Indexes, c) })
}

func (rs restrictions) haveIndex(t *schema.Table) bool {
	return slices.ContainsFunc(rs, func(r *restriction) bool { return r.hasIndex(t) })
}

// answeredWhole reports whether indexes leave nothing to filter. A table's
// storage-attached indexes work together; a legacy index works alone.
func (rs restrictions) answeredWhole(t *schema.Table) bool {
	var attached []*schema.Index
	for _, index := range t.Indexes {
		if index.StorageAttached {
			attached = append(attached, index)
		} else if rs.answeredBy([]*schema.Index{index}, 1) {
			return true
		}
	}
	return rs.answeredBy(attached, maxCombinations)
}

func (rs restrictions) answeredBy(indexes []*schema.Index, maxMembers int) bool {
	for _, r := range rs {
		for _, c := range r.columns {
			if len(r.members) > maxMembers || !r.helps(indexes, c) {
				return false
			}
		}
	}
	return true
}
