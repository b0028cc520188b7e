// Package cluster has the target that keeps rows on a Cassandra or ScyllaDB cluster.
// A program that imports it, and not package embedded, does not link the embedded
// database.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cluster"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/stack"
	"github.com/partita-db/partita/internal/store"
)

// Config says how to reach a cluster.
type Config struct {
	// Hosts are some of its nodes, each HOST or HOST:PORT.
	Hosts []string
	// DataCenter is the one to send requests to. It must be given if the cluster has
	// several.
	DataCenter         string
	Username, Password string
	// TLS, if set, encrypts connections.
	TLS *tls.Config
	// Consistency is the level of writes: LocalQuorum unless set, which is right if one
	// data centre takes them all. Otherwise it must be Quorum, EachQuorum or All, and
	// conditions are then SERIAL. Reads take the lowest quorum that sees every write.
	Consistency gocql.Consistency
	// Driver, if set, is the starting point in place of Partita's own settings for
	// gocql, and the fields above add to it. It is not changed. Its keyspace,
	// consistency, retry policy, types and metadata cache are not used.
	Driver *gocql.ClusterConfig
}

// Deploy implements partita.Target.
func (c Config) Deploy(ctx context.Context, l *layout.Layout) (*stack.Database, error) {
	if len(c.Hosts) == 0 && (c.Driver == nil || len(c.Driver.Hosts) == 0) {
		return nil, errors.New("cluster.Config has no Hosts")
	}
	connection, err := cluster.Open(ctx, cluster.Options{
		Hosts: c.Hosts, DataCenter: c.DataCenter, Username: c.Username, Password: c.Password, TLS: c.TLS, Config: c.Driver,
	})
	if err != nil {
		return nil, err
	}
	return stack.Open(ctx, connection, stack.Options{Layout: l, Store: store.Options{Consistency: backend.Consistency(c.Consistency)}})
}
