// Package cluster is the Backend on a real Cassandra or ScyllaDB cluster,
// through gocql.
//
// Values pass through as wire bytes. Statements are checked by the cluster
// itself; only its schema is mirrored here. Nothing is used that ScyllaDB lacks:
// in particular nothing of protocol version 5, so Request.NowSeconds is ignored.
package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
)

// Options say how to reach a cluster.
type Options struct {
	// Hosts are some of its nodes, each HOST or HOST:PORT.
	Hosts []string
	// DataCenter is the one to send requests to. It must be given if the cluster
	// has several.
	DataCenter         string
	Username, Password string
	// TLS, if set, encrypts connections.
	TLS *tls.Config
	// Config, if set, is the starting point in place of Partita's defaults. The
	// other options add to it. Its types, retry policy, metadata cache and
	// keyspace are not used.
	Config *gocql.ClusterConfig
}

// Cluster is a connection to a cluster. It is a backend.Distributed.
type Cluster struct {
	session *gocql.Session // as the role of options; see sessionFor
	options Options

	catalog    atomic.Pointer[schema.Catalog]
	refreshing sync.Mutex
	version    gocql.UUID // of the schema that catalog mirrors; guarded by refreshing
	watchers   schema.Watchers

	clock      backend.Sequence
	stop       context.CancelFunc
	background sync.WaitGroup
}

var _ backend.Distributed = (*Cluster)(nil)

// Open connects to a cluster and reads its schema.
func Open(ctx context.Context, o Options) (*Cluster, error) {
	session, err := o.connect()
	if err != nil {
		return nil, err
	}
	c := &Cluster{session: session, options: o}
	c.catalog.Store(schema.NewCatalog())
	centers := c.DataCenters()
	if _, known := centers[o.DataCenter]; o.DataCenter != "" && !known {
		err = fmt.Errorf("the cluster has no data centre %q; it has %s", o.DataCenter, names(centers))
	} else if len(centers) > 1 && o.DataCenter == "" && (o.Config == nil || o.Config.PoolConfig.HostSelectionPolicy == nil) {
		// Local quorums in different data centres do not overlap.
		err = fmt.Errorf("the cluster has several data centres (%s): name the one to use", names(centers))
	} else {
		err = c.Refresh(ctx)
	}
	if err != nil {
		c.session.Close()
		return nil, err
	}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.background.Go(func() { c.followSchema(ctx) })
	return c, nil
}

func names(centers map[string]int) string {
	return strings.Join(slices.Sorted(maps.Keys(centers)), ", ")
}

func (o Options) config() (*gocql.ClusterConfig, error) {
	config := gocql.NewCluster()
	if o.Config != nil {
		*config = *o.Config
	} else {
		config.ProtoVersion = 4
		config.Timeout = 15 * time.Second // above the servers' own timeouts, so that theirs are the ones reported
		config.ConnectTimeout = 5 * time.Second
		config.ReconnectInterval = 2 * time.Second
		config.WriteCoalesceWaitTime = 0
		config.MaxPreparedStmts, config.MaxRoutingKeyInfo = 10_000, 10_000
	}
	if len(o.Hosts) > 0 {
		config.Hosts = o.Hosts
		// Nodes found through the first one are assumed to share its port.
		if _, port, err := net.SplitHostPort(o.Hosts[0]); err == nil {
			if config.Port, err = net.LookupPort("tcp", port); err != nil {
				return nil, fmt.Errorf("%s: %w", o.Hosts[0], err)
			}
		}
	}
	if o.Username != "" {
		config.Authenticator = gocql.PasswordAuthenticator{Username: o.Username, Password: o.Password}
	}
	if o.TLS != nil {
		config.SslOpts = &gocql.SslOptions{Config: o.TLS}
	}
	if o.DataCenter != "" {
		config.PoolConfig.HostSelectionPolicy = gocql.ShuffledTokenAwareHostPolicy(gocql.DCAwareRoundRobinPolicy(o.DataCenter))
	} else if config.PoolConfig.HostSelectionPolicy == nil {
		config.PoolConfig.HostSelectionPolicy = gocql.ShuffledTokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	}
	config.Keyspace, config.DefaultIdempotence, config.RetryPolicy = "", false, retryElsewhere{}
	config.Metadata = gocql.MetadataConfig{CacheMode: gocql.KeyspaceOnly, HostListener: config.Metadata.HostListener}
	var err error
	config.RegisteredTypes, err = wireTypes()
	return config, err
}

// DataCenters implements backend.Distributed.
func (c *Cluster) DataCenters() map[string]int {
	nodes := map[string]int{}
	for _, host := range c.session.GetHosts() {
		nodes[host.DataCenter()]++
	}
	return nodes
}

// Catalog implements backend.Backend.
func (c *Cluster) Catalog() *schema.Catalog { return c.catalog.Load() }

// Watch implements backend.Backend.
func (c *Cluster) Watch(notify func(schema.Change)) (stop func()) { return c.watchers.Watch(notify) }

// Close ends the connection.
func (c *Cluster) Close() error {
	c.stop()
	c.background.Wait()
	c.session.Close()
	return nil
}
