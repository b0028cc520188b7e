// Package system gives any Backend what drivers and tools expect of a Cassandra
// node besides its data: USE, DESCRIBE and the system keyspaces.
//
// None of this is stored. Each request builds its rows from the inner backend's
// catalog, and a SELECT then reads them as it would any table's. The node always
// appears to be alone: a driver that learned of a cluster's other nodes would
// connect to them directly, past the store.
package system

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Node is what the system keyspaces say about this server.
type Node struct {
	Address netip.AddrPort // where clients connect; by default 127.0.0.1:9042
	Traces  *Traces        // what system_traces shows; may be nil
	Clients *Clients       // what system_views.clients shows; may be nil
	Roles   RoleRows       // what system_auth shows; may be nil
}

type addressKey struct{}

// WithAddress returns a context whose requests see address in place of the
// Node's. A server that listens on every interface has one for each.
func WithAddress(ctx context.Context, address netip.AddrPort) context.Context {
	return context.WithValue(ctx, addressKey{}, address)
}

// Wrap returns b with the system keyspaces added. They are not in its Catalog.
func Wrap(b backend.Backend, node Node) backend.Backend {
	node.Address = cmp.Or(node.Address, netip.MustParseAddrPort("127.0.0.1:9042"))
	return &decorator{Backend: b, node: node}
}

type decorator struct {
	backend.Backend
	node Node
	// unfinished holds, by *schema.Table, the builtRows of a read that has more pages.
	unfinished sync.Map
}

// statement is one that the decorator answers itself.
type statement struct {
	signature *backend.Signature
	run       func(view, *backend.Request) error
}

func (s *statement) Signature() *backend.Signature { return s.signature }

func (d *decorator) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	switch s := parsed.Statement.(type) {
	case *syntax.Unsupported:
		if s.Subject == nil { // only the database knows whether a subject exists
			return nil, s.Err()
		}
	case *syntax.Use:
		return prepareUse(s), nil
	case *syntax.Describe:
		return prepareDescribe(keyspace, s), nil
	case *syntax.Select:
		if schema.IsSystemKeyspace(cmp.Or(s.From.Keyspace, keyspace)) {
			return d.prepareSelect(keyspace, parsed)
		}
	}
	if err := refuseWrites(keyspace, parsed.Statement); err != nil {
		return nil, err
	}
	return d.Backend.Prepare(ctx, keyspace, parsed)
}

func prepareUse(use *syntax.Use) *statement {
	name := use.Keyspace.Name
	return &statement{&backend.Signature{}, func(v view, r *backend.Request) error {
		if v.keyspace(name) == nil {
			return syntax.Suggest(diag.Invalidf("Keyspace '%s' does not exist", name).At(use.Keyspace), name, v.keyspaceNames())
		}
		r.Result = backend.Result{Kind: backend.KeyspaceSet, Keyspace: name}
		return nil
	}}
}

// refuseWrites returns an error if s would change a system table's rows. DDL is
// refused by schema.Apply.
func refuseWrites(keyspace string, s syntax.Statement) error {
	var name syntax.QualifiedName
	action := "Modification"
	switch s := s.(type) {
	case *syntax.Insert:
		name = s.Table
	case *syntax.Update:
		name = s.Table
	case *syntax.Delete:
		name = s.Table
	case *syntax.Truncate:
		name, action = s.Table, "Truncation"
	case *syntax.Batch:
		for _, write := range s.Statements {
			if err := refuseWrites(keyspace, write); err != nil {
				return err
			}
		}
	}
	if name.Name == "" || !schema.IsSystemKeyspace(cmp.Or(name.Keyspace, keyspace)) {
		return nil
	}
	t, err := builtIn().Table(keyspace, name)
	if err != nil {
		return err
	}
	if isVirtual(t.Keyspace) {
		return diag.Invalidf("%s is not supported by table %s", action, t).At(name)
	}
	return diag.Errorf(diag.Unauthorized, "%s keyspace is not user-modifiable", t.Keyspace).At(name).
		Hintf("Its rows describe the server and the schema. Change the schema with CREATE, ALTER and DROP.")
}

// Run hands each unbroken run of other requests to the inner backend whole, so
// that they still share a commit.
func (d *decorator) Run(ctx context.Context, requests []backend.Request) {
	start := 0
	for i := range requests {
		own := ownStatement(&requests[i])
		if own == nil {
			continue
		}
		if start < i {
			d.Backend.Run(ctx, requests[start:i])
		}
		requests[i].Result = backend.Result{}
		requests[i].Err = own.run(d.view(ctx), &requests[i])
		start = i + 1
	}
	if start < len(requests) {
		d.Backend.Run(ctx, requests[start:])
	}
}

// ownStatement returns what answers r, or nil if the inner backend does.
func ownStatement(r *backend.Request) *statement {
	if r.Batch == nil {
		own, _ := r.Statement.(*statement)
		return own
	}
	for _, bound := range r.Batch.Statements {
		if _, ok := bound.Statement.(*statement); ok {
			return badBatch
		}
	}
	return nil
}

var badBatch = &statement{run: func(view, *backend.Request) error { return backend.ErrNotInBatch() }}

// view is the node as one request sees it.
type view struct {
	Node
	ctx     context.Context
	catalog *schema.Catalog
	inner   backend.Backend
}

func (d *decorator) view(ctx context.Context) view {
	v := view{d.node, ctx, d.Catalog(), d.Backend}
	if address, ok := ctx.Value(addressKey{}).(netip.AddrPort); ok {
		v.Address = address
	}
	v.Address = netip.AddrPortFrom(v.Address.Addr().Unmap(), v.Address.Port())
	return v
}

func (v view) ip() []byte   { return v.Address.Addr().AsSlice() }
func (v view) port() []byte { return types.Int32(int32(v.Address.Port())) }

// keyspace returns a system keyspace or a user's, or nil.
func (v view) keyspace(name string) *schema.Keyspace {
	return cmp.Or(builtIn().Keyspaces[name], v.catalog.Keyspaces[name])
}

// keyspaceNames lists every keyspace, in the order of DESCRIBE.
func (v view) keyspaceNames() []string {
	all := maps.Clone(builtIn().Keyspaces)
	maps.Copy(all, v.catalog.Keyspaces)
	return sortedNames(all)
}

func sortedNames[V any](m map[string]V) []string {
	return slices.SortedFunc(maps.Keys(m), compareNames)
}
