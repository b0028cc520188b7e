package store

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// versioning is what a source row holds on a cluster beside its values. It
// outlasts them: a deleted or expired row leaves it as a marker.
type versioning struct {
	version int64  // the timestamp of the row's copies; 0 if it was never written
	intent  []byte // of the last write, which is unfinished while that exists
	oldKeys []oldKey
	history history
}

// oldKey is a copy, link or claim that a write left, or may have to remove later
// because it shortened its life.
type oldKey struct {
	table *table
	cells [][]byte
}

var versioningColumns = []string{layout.VersionColumn, layout.IntentColumn, layout.OldKeysColumn}

// values returns what the versioningColumns store. Old keys name their tables.
func (v *versioning) values() [][]byte {
	record := [][]byte{v.history}
	for _, k := range v.oldKeys {
		record = append(record, []byte(k.table.Name), pack(k.cells...))
	}
	return [][]byte{types.Int64(v.version), v.intent, pack(record...)}
}

// versioningOf returns the versioning of the row that askRow found.
func (e *entity) versioningOf(found *keeper) (v versioning) {
	if len(found.rows) == 0 {
		return v
	}
	stored := found.rows[0][e.liveAt+1:]
	v.version, v.intent = versionOf(stored[0]), stored[1]
	if record := unpack(stored[2]); len(record) > 0 {
		v.history = record[0]
		for pair := range slices.Chunk(record[1:], 2) {
			if i := slices.IndexFunc(e.tables, func(t *table) bool { return t.Name == string(pair[0]) }); i >= 0 {
				v.oldKeys = append(v.oldKeys, oldKey{e.tables[i], unpack(pair[1])})
			}
		}
	}
	return v
}

// prepareSwap prepares the writes of a versioned source row. They take a TTL,
// the regular columns, the versioningColumns, the key and, to swap, the base.
func (e *entity) prepareSwap(p *preparer) {
	if e.path == layout.Plain {
		return
	}
	var sets []string
	for _, c := range e.source.columns[e.source.keys:] {
		sets = append(sets, condition(c.Column, syntax.Eq))
	}
	using := "UPDATE " + syntax.QuoteName(e.source.Name) + " USING TTL ?"
	rest := " SET " + strings.Join(sets, ", ") + ", " + strings.Join(versioningColumns, " = ?, ") + " = ?" + whereText(equalities(e.source.Key()))
	e.create, e.set = p.prepare(using+" AND TIMESTAMP 1"+rest), p.prepare(using+rest)
	e.swap = p.prepare(using + rest + " IF " + layout.VersionColumn + " = ?")
}

// sourceWrites returns the statements that make one change to a source row. The
// first writes the versioning.
func (t *txn) sourceWrites(e *entity, c change, key [][]byte, v *versioning, whole bool) []backend.Bound {
	keys, unset := e.source.keys, slices.Repeat([][]byte{types.Unset}, len(e.source.columns))
	bind := func(expires int64, cells, versioning [][]byte) backend.Bound {
		return backend.Bound{Statement: e.set, Values: slices.Concat([][]byte{t.ttl(expires)}, cells[keys:], versioning, key)}
	}
	if !c.after.exists() {
		cleared := slices.Clone(unset)
		for i, old := range c.before.cells {
			if old != nil {
				cleared[i] = nil
			}
		}
		return []backend.Bound{bind(e.outlast(t.seconds), cleared, v.values())}
	}
	statements := []backend.Bound{bind(e.outlast(c.after.expires), unset, v.values())}
	t.eachExpiry(c, whole, func(expires int64, cells [][]byte) {
		if expires == never {
			statements[0] = bind(never, cells, v.values())
		} else {
			statements = append(statements, bind(expires, cells, slices.Repeat([][]byte{types.Unset}, len(versioningColumns))))
		}
	})
	return statements
}

// sourceChange returns the one of a row's changes that is to its source.
func (e *entity) sourceChange(changes []change) change {
	if i := slices.IndexFunc(changes, func(c change) bool { return c.table == e.source }); i >= 0 {
		return changes[i]
	}
	return change{table: e.source}
}
