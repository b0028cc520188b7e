package query

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Batch is the plan of a batch.
type Batch struct {
	Kind   syntax.BatchKind
	Using  Using
	Writes []*Write
}

// NewBatch plans BEGIN BATCH, or refuses it as Cassandra would. It also takes a
// single write, as an unlogged batch of one.
func NewBatch(scope *eval.Scope, catalog *schema.Catalog, keyspace string, stmt syntax.Statement) (*Batch, error) {
	batch, ok := stmt.(*syntax.Batch)
	if !ok {
		batch = &syntax.Batch{Kind: syntax.Unlogged, Statements: []syntax.Statement{stmt}}
	}
	b := &Batch{Kind: batch.Kind, Writes: make([]*Write, len(batch.Statements))}
	for i, inner := range batch.Statements {
		name, _ := WrittenTable(inner)
		t, err := catalog.Table(keyspace, name)
		if err != nil {
			return nil, err
		}
		if b.Writes[i], err = NewWrite(scope, t, inner); err != nil {
			return nil, err
		}
	}
	var err error
	if b.Using, err = NewUsing(scope, "[batch]", "[batch]", batch.Using); err != nil {
		return nil, err
	}
	return b, diag.Locate(b.Check(), stmt)
}

// Conditional reports whether any of the batch's writes has an IF clause.
func (b *Batch) Conditional() bool { return slices.ContainsFunc(b.Writes, (*Write).Conditional) }

// Check refuses writes that cannot share a batch.
func (b *Batch) Check() error {
	var counters, others, ownTimestamps, manyTables bool
	for _, w := range b.Writes {
		counter := w.Table.IsCounter()
		counters, others = counters || counter, others || !counter
		ownTimestamps = ownTimestamps || w.Using.timestamp != nil
		manyTables = manyTables || w.Table != b.Writes[0].Table
	}
	var problem string
	switch stamped := b.Using.timestamp != nil; {
	case b.Using.ttl != nil:
		problem = "Global TTL on the BATCH statement is not supported."
	case stamped && b.Conditional():
		problem = "Cannot provide custom timestamp for conditional BATCH"
	case stamped && b.Kind == syntax.CounterBatch:
		problem = "Cannot provide custom timestamp for counter BATCH"
	case stamped && ownTimestamps:
		problem = "Timestamp must be set either on BATCH or individual statements"
	case stamped && counters:
		problem = "Cannot provide custom timestamp for a BATCH containing counters"
	case b.Kind == syntax.CounterBatch && others:
		problem = "Cannot include non-counter statement in a counter batch"
	case counters && others:
		problem = "Counter and non-counter mutations cannot exist in the same batch"
	case counters && b.Kind == syntax.Logged:
		problem = "Cannot include a counter statement in a logged batch"
	case manyTables && b.Conditional():
		problem = "Batch with conditions cannot span multiple tables"
	default:
		return nil
	}
	return diag.Invalidf("%s", problem)
}

// CheckSingleRow refuses IN in a write that is conditional, or that stands in a
// conditional batch.
func (w *Write) CheckSingleRow() error {
	what := "deletions"
	if w.Verb != Delete {
		what = "updates"
	}
	if r := w.Where.partition.find(oneOf); r != nil {
		return diag.Invalidf("IN on the partition key is not supported with conditional %s", what).At(r)
	}
	if r := w.Where.clustering.find(oneOf); r != nil {
		return diag.Invalidf("IN on the clustering key columns is not supported with conditional %s", what).At(r)
	}
	return nil
}
