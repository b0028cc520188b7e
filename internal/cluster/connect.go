package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/handshake"
)

// connect fails with diag.BadCredentials if the cluster refuses the password.
func (o Options) connect() (*gocql.Session, error) {
	config, err := o.config()
	if err != nil {
		return nil, err
	}
	if o.TLS != nil && o.TLS.ServerName == "" && config.HostDialer == nil {
		config.HostDialer = newTLSDialer(config, o.TLS)
	}
	if config.Authenticator == nil && config.AuthProvider == nil {
		config.Authenticator = noPassword{}
	}
	failures := &dialFailures{next: config.ConnectObserver}
	config.ConnectObserver = failures
	session, err := config.CreateSession()
	if err == nil {
		return session, nil
	}
	hosts := strings.Join(config.Hosts, ", ")
	err = failures.or(err)
	if isBadCredentials(err) {
		return nil, diag.Errorf(diag.BadCredentials, "cannot sign in to the cluster at %s: %v", hosts, err)
	}
	return nil, fmt.Errorf("cannot reach the cluster at %s: %w", hosts, handshake.Explain(err, config.SslOpts != nil))
}

var errNoPassword = errors.New("it asks for a role and its password, and none was given")

// noPassword answers a cluster that wants one.
type noPassword struct{}

func (noPassword) Challenge([]byte) ([]byte, gocql.Authenticator, error) {
	return nil, nil, errNoPassword
}
func (noPassword) Success([]byte) error { return nil }

func isBadCredentials(err error) bool {
	refusal, fromServer := errors.AsType[gocql.RequestError](err)
	return fromServer && refusal.Code() == gocql.ErrCodeCredentials || errors.Is(err, errNoPassword)
}

// dialFailures keeps the most telling error of connecting, which gocql gives only
// as text: a node that refuses the password says more than one that is down.
type dialFailures struct {
	next gocql.ConnectObserver

	mu  sync.Mutex
	err error
}

func (f *dialFailures) ObserveConnect(attempt gocql.ObservedConnect) {
	if f.next != nil {
		f.next.ObserveConnect(attempt)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !isBadCredentials(f.err) {
		f.err = attempt.Err
	}
}

func (f *dialFailures) or(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil {
		return f.err
	}
	return err
}

// tlsDialer accepts a certificate for a node's address, or for any name by which
// the cluster was given. By itself gocql knows nodes only by their addresses, and
// would refuse a certificate for the very name that the user wrote.
type tlsDialer struct {
	dialer  gocql.Dialer
	config  *tls.Config
	names   []string
	timeout time.Duration
}

func newTLSDialer(cluster *gocql.ClusterConfig, config *tls.Config) *tlsDialer {
	d := &tlsDialer{dialer: cluster.Dialer, config: config, timeout: cluster.ConnectTimeout}
	if d.dialer == nil {
		d.dialer = &net.Dialer{KeepAlive: cluster.SocketKeepalive}
	}
	for _, host := range cluster.Hosts {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		if net.ParseIP(host) == nil {
			d.names = append(d.names, host)
		}
	}
	return d
}

func (d *tlsDialer) DialHost(ctx context.Context, host *gocql.HostInfo) (*gocql.DialedHost, error) {
	names := append(slices.Clip(d.names), host.ConnectAddress().String())
	dialed, err := d.dialAs(ctx, host, names[0])
	if other, ok := errors.AsType[x509.HostnameError](err); ok {
		if i := slices.IndexFunc(names, func(name string) bool { return other.Certificate.VerifyHostname(name) == nil }); i >= 0 {
			return d.dialAs(ctx, host, names[i])
		}
	}
	return dialed, err
}

func (d *tlsDialer) dialAs(ctx context.Context, host *gocql.HostInfo, name string) (*gocql.DialedHost, error) {
	if d.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.timeout)
		defer cancel()
	}
	socket, err := d.dialer.DialContext(ctx, "tcp", host.ConnectAddressAndPort())
	if err != nil {
		return nil, err
	}
	config := d.config.Clone()
	config.ServerName = name
	return gocql.WrapTLS(ctx, socket, host.ConnectAddressAndPort(), config)
}
