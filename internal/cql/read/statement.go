// Package read runs a SELECT over any ordered source of rows: the embedded
// engine's storage, or rows made up in memory.
//
// A Reader walks the partitions and slices that package query chose, tests each
// row, and hands those that pass to its output, which groups, sorts, limits and
// pages them. Rows are borrowed all the way from the source to the sink.
package read

import (
	"iter"
	"sync/atomic"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Cursor walks one table's rows in the order of their keys (see rowkey). The
// methods that move it return the key that it is on, borrowed until it moves
// again, or nil if there is none or it has failed.
type Cursor interface {
	// Bound confines the seeks that follow, until Find.
	Bound(keys rowkey.Range)
	SeekGE(key []byte) []byte
	SeekLT(key []byte) []byte
	Next() []byte
	Prev() []byte
	// Find moves to exactly this key. Only Load may follow it.
	Find(key []byte) bool
	// Load sets the regular or static columns of row that the statement Reads,
	// and the clustering columns of a table whose keys do not keep them. Static
	// values are good until the next static row is loaded, and others until the
	// cursor moves. A row that is not live has been deleted or has expired.
	Load(row *eval.Row, static bool) (live bool, tombstones int, err error)
	// Candidates yields, in order and once each, the key of every row within a
	// range that may pass tests which share an index; for tests OnPartition, the
	// key of the partition's static row. It returns nil if reading the whole
	// range would be cheaper. The cursor may be moved meanwhile.
	Candidates(tests []query.Test, within rowkey.Range) iter.Seq[[]byte]
	Err() error
}

// Statement is a prepared SELECT.
type Statement struct {
	plan      *query.Select
	signature backend.Signature

	readsStatics      bool
	decodesClustering bool
	idle              atomic.Pointer[eval.Projector]
}

// Prepare plans a SELECT.
func Prepare(catalog *schema.Catalog, keyspace string, parsed *syntax.Parsed) (*Statement, error) {
	stmt, ok := parsed.Statement.(*syntax.Select)
	if !ok {
		return nil, diag.Invalidf("only SELECT can stand here").At(parsed.Statement)
	}
	if parsed.NotCQL != nil {
		return nil, parsed.NotCQL
	}
	t, err := catalog.Table(keyspace, stmt.From)
	if err != nil {
		return nil, err
	}
	scope := eval.NewScope(catalog, t.Keyspace, len(parsed.Markers))
	plan, err := query.NewSelect(scope, t, stmt)
	if err != nil {
		return nil, err
	}
	s := &Statement{
		plan:         plan,
		signature:    backend.Signature{Params: scope.Params(), PartitionKey: query.KeyMarkers(plan.Where), Columns: plan.Selection.Columns},
		readsStatics: t.HasStatics() && plan.StaticRows,
	}
	for _, c := range plan.Reads {
		s.readsStatics = s.readsStatics || c.Kind == schema.Static
		s.decodesClustering = s.decodesClustering || c.Kind == schema.Clustering && rowkey.KeepsClustering(t)
	}
	return s, nil
}

// Signature implements backend.Statement.
func (s *Statement) Signature() *backend.Signature { return &s.signature }

// Table returns the table that the statement reads.
func (s *Statement) Table() *schema.Table { return s.plan.Table }

// Plan returns the statement's plan.
func (s *Statement) Plan() *query.Select { return s.plan }
