package system

import (
	"bytes"
	"encoding/binary"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

func describeColumn(name string, t *types.Type) schema.ColumnSpec {
	return schema.ColumnSpec{Keyspace: "system", Table: "describe", Name: name, Type: t}
}

// In each of these, some results leave out the last column.
var (
	elementColumns = []schema.ColumnSpec{
		describeColumn("keyspace_name", types.Text), describeColumn("type", types.Text),
		describeColumn("name", types.Text), describeColumn("create_statement", types.Text),
	}
	clusterColumns = []schema.ColumnSpec{
		describeColumn("cluster", types.Text), describeColumn("partitioner", types.Text),
		describeColumn("snitch", types.Text), describeColumn("range_ownership", ownershipType),
	}
	ownershipType = types.MapOf(types.Text, listOfText).Freeze()
)

// description is one run of a DESCRIBE statement.
type description struct {
	view
	*syntax.Describe
	current string // the keyspace in use, if any
}

// prepareDescribe resolves no names: as in Cassandra, each run does that.
func prepareDescribe(keyspace string, s *syntax.Describe) *statement {
	return &statement{&backend.Signature{}, func(v view, r *backend.Request) error {
		return diag.Locate(description{v, s, keyspace}.run(r), s)
	}}
}

func (d description) run(r *backend.Request) error {
	if d.Kind == syntax.DescribeCluster {
		row := d.cluster()
		return d.page(r, clusterColumns[:len(row)], 1, func(int) [][]byte { return row })
	}
	elements, listing, err := d.elements()
	if err != nil {
		return err
	}
	columns := elementColumns
	if listing {
		columns = columns[:3]
	}
	return d.page(r, columns, len(elements), func(i int) [][]byte {
		e := elements[i]
		row := [][]byte{text(syntax.QuoteName(e.keyspace)), text(e.kind), text(syntax.QuoteName(e.name))}
		if listing {
			return row
		}
		return append(row, text(e.cql()))
	})
}

func (d description) cluster() [][]byte {
	row := [][]byte{text(clusterName), text(partitioner), text("SimpleSnitch")}
	if d.current == "" || schema.IsSystemKeyspace(d.current) {
		return row
	}
	return append(row, ownershipType.Join(nil, [][]byte{text(nodeToken), textList("/" + d.Address.String())}))
}

// page sends the request's share of count rows. A paging state is the schema's
// version, followed by the number of rows already sent.
func (d description) page(r *backend.Request, columns []schema.ColumnSpec, count int, row func(int) [][]byte) error {
	version := d.catalog.Version
	start, end := 0, count
	if state := r.PagingState; len(state) > 0 {
		if len(state) != len(version)+4 {
			return diag.Invalidf("Invalid paging state").Hintf("Pass back the one that the same DESCRIBE returned.")
		}
		if !bytes.HasPrefix(state, version[:]) {
			return diag.Invalidf("The schema has changed since the previous page of the DESCRIBE statement result").
				Hintf("Please retry the DESCRIBE statement.")
		}
		start = int(min(binary.BigEndian.Uint32(state[len(version):]), uint32(count)))
	}
	r.Result = backend.Result{Kind: backend.Rows, Columns: columns}
	if r.PageSize > 0 && r.PageSize <= count-start {
		end = start + r.PageSize
		r.Result.PagingState = binary.BigEndian.AppendUint32(version[:], uint32(end))
	}
	for i := start; i < end && r.Sink != nil; i++ {
		if err := r.Sink.Row(row(i)); err != nil {
			return err
		}
	}
	return nil
}
