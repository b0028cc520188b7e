package system

import (
	"cmp"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// Client is a connection, as system_views.clients shows it. Once it has been
// added, only its atomic fields may change.
type Client struct {
	Address netip.AddrPort
	Version int               // of the protocol
	Options map[string]string // of STARTUP, with keys in upper case
	Role    string            // empty without sign-in
	// Protocol and Cipher are those of TLS, and empty without it.
	Protocol, Cipher string

	Requests atomic.Int64
	Keyspace atomic.Pointer[string] // nil before USE
}

// Clients holds the open connections. Its zero value is ready for concurrent
// use, and a nil one holds nothing.
type Clients struct{ open sync.Map }

// Add lists c until Remove.
func (cs *Clients) Add(c *Client) {
	if cs != nil {
		cs.open.Store(c, nil)
	}
}

// Remove forgets c, if it is listed.
func (cs *Clients) Remove(c *Client) {
	if cs != nil {
		cs.open.Delete(c)
	}
}

func (s *sheet) addClients() {
	if s.Clients == nil {
		return
	}
	for key := range s.Clients.open.Range {
		s.add(key.(*Client).row())
	}
}

func (c *Client) row() cells {
	row := cells{
		"address": c.Address.Addr().AsSlice(), "port": types.Int32(int32(c.Address.Port())),
		"hostname": text(c.Address.Addr().String()), "connection_stage": text("ready"),
		"protocol_version": types.Int32(int32(c.Version)), "client_options": schema.TextMap(c.Options),
		"request_count": types.Int64(c.Requests.Load()), "ssl_enabled": types.Bool(c.Protocol != ""),
		"username": text(cmp.Or(c.Role, "anonymous")),
	}
	if c.Protocol != "" {
		row["ssl_protocol"], row["ssl_cipher_suite"] = text(strings.Replace(c.Protocol, " ", "v", 1)), text(c.Cipher)
	}
	for column, option := range map[string]string{"driver_name": "DRIVER_NAME", "driver_version": "DRIVER_VERSION"} {
		if value, ok := c.Options[option]; ok {
			row[column] = text(value)
		}
	}
	if keyspace := c.Keyspace.Load(); keyspace != nil {
		row["keyspace_name"] = text(*keyspace)
	}
	return row
}
