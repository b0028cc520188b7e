package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// Processes that start together on a cluster must not create the same tables at
// once, nor two different designs. So one at a time holds a lease, which is a row
// of the design table that expires unless it is renewed.
const (
	leaseRow     = " WHERE name = 'lease'"
	takeLease    = "UPDATE " + layout.DesignTable + " USING TTL 30 SET value = ?" + leaseRow + " IF value IN (null, ?)"
	releaseLease = "DELETE FROM " + layout.DesignTable + leaseRow + " IF value = ?"
	leasePoll    = 200 * time.Millisecond
	schemaLag    = 4 * time.Second // the longest pause for nodes to learn of the table
)

// withLease calls fn once no other process is deploying the keyspace, whose
// design table must exist.
func (k *keyspace) withLease(ctx context.Context, fn func() error) error {
	if k.protocol == nil {
		return fn()
	}
	k.lease = types.UUID.AppendText(nil, types.NewUUID())
	defer func() { k.lease = nil }()
	take := func() (bool, error) { return k.onLease(ctx, takeLease, k.lease, k.lease) }
	for {
		if held, err := k.onceKnown(ctx, take); err != nil {
			return err
		} else if held {
			break
		}
		sleep(ctx, leasePoll)
	}
	defer func() { _, _ = k.onLease(ctx, releaseLease, k.lease) }() // or else it expires
	if err := k.refresh(ctx); err != nil {
		return err
	}
	return fn()
}

// onceKnown runs a statement on the design table, which another process may have
// only just created. A node lists a table a moment before it can use it, and other
// nodes hear of it later still, so the errors that this gives are tried again.
func (k *keyspace) onceKnown[T any](ctx context.Context, run func() (T, error)) (T, error) {
	tooEarly := []diag.Code{diag.Server, diag.Invalid, diag.ReadFailure, diag.WriteFailure}
	for pause := leasePoll / 4; ; pause *= 2 {
		result, err := run()
		failure, fromNode := errors.AsType[*diag.Error](err)
		if k.protocol == nil || !fromNode || !slices.Contains(tooEarly, failure.Code) || pause > schemaLag || ctx.Err() != nil {
			return result, err
		}
		sleep(ctx, pause)
	}
}

// renewLease makes sure that a lease, if one was taken, is held for a while yet.
func (k *keyspace) renewLease(ctx context.Context) error {
	if k.lease == nil {
		return nil
	}
	held, err := k.onLease(ctx, takeLease, k.lease, k.lease)
	if err == nil && !held {
		return fmt.Errorf("another process took over the deployment of keyspace %s: start this one again", k.name)
	}
	return err
}

func (k *keyspace) onLease(ctx context.Context, text string, values ...[]byte) (applied bool, err error) {
	stmt, err := k.prepare(ctx, text)
	if err != nil {
		return false, err
	}
	t := k.newTxn(ctx, k.inner)
	defer t.release()
	a, _, err := t.insist(backend.Bound{Statement: stmt, Values: values})
	return a.applied, err
}

// refresh brings a cluster's catalog up to date with what others have created.
func (k *keyspace) refresh(ctx context.Context) error {
	if cluster, ok := k.inner.(backend.Distributed); ok {
		return cluster.Refresh(ctx)
	}
	return nil
}

// createKeyspace returns the statement for a model's keyspace. If the model does
// not declare one, it has three replicas in each data centre, or one on each node
// where there are fewer.
func (k *keyspace) createKeyspace(l *layout.Layout) string {
	declared := *l.Model.Catalog.Keyspaces[k.name]
	if cluster, ok := k.inner.(backend.Distributed); ok && !l.Model.KeyspaceDeclared {
		declared.Replication = map[string]string{"class": "NetworkTopologyStrategy"}
		for name, nodes := range cluster.DataCenters() {
			declared.Replication[name] = fmt.Sprint(min(nodes, 3))
		}
	}
	return strings.Replace(declared.CQL(), "CREATE KEYSPACE", "CREATE KEYSPACE IF NOT EXISTS", 1)
}
