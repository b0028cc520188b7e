package entities

import (
	"context"
	"errors"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cluster"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/store"
)

// database is a model without generated code, open in this process.
type database struct {
	*store.Store
	model *model.Model
}

func designed(keyspace, text string) (*layout.Layout, error) {
	m, mistakes := model.Compile(keyspace+".cql", text)
	if len(mistakes) > 0 {
		return nil, mistakes[0]
	}
	result, err := design.Design(m)
	if err != nil {
		return nil, err
	}
	return result.Layout, nil
}

// deploy opens a model in a new keyspace on Cassandra, or in a new folder.
func (b *bench) deploy(ctx context.Context, name, text string, onCassandra bool) (*database, error) {
	keyspace, err := b.keyspace(name)
	if err != nil {
		return nil, err
	}
	l, err := designed(keyspace, text)
	if err != nil {
		return nil, err
	}
	inner, err := b.target(ctx, onCassandra)
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, inner, l, store.Options{})
	if err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	b.later(s.Close)
	return &database{s, l.Model}, nil
}

func (b *bench) target(ctx context.Context, onCassandra bool) (backend.Backend, error) {
	if onCassandra {
		return cluster.Open(ctx, cluster.Options{Hosts: []string{b.Cassandra}})
	}
	dir, err := b.folder()
	if err != nil {
		return nil, err
	}
	return engine.Open(engine.Options{Dir: dir, Sync: engine.SyncPeriodic})
}

func (db *database) prepare(ctx context.Context, text string) (backend.Statement, error) {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return db.Prepare(ctx, db.model.Keyspace, parsed)
}

// run returns the first page of a statement's rows.
func (db *database) run(ctx context.Context, stmt backend.Statement, values ...[]byte) ([][][]byte, error) {
	var rows backend.Table
	requests := []backend.Request{{Statement: stmt, Values: values, Consistency: backend.LocalQuorum, PageSize: 5000, Sink: &rows}}
	db.Run(ctx, requests)
	return rows.Rows, requests[0].Err
}
