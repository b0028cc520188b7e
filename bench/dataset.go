package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
)

const (
	columns       = "p, c, version, name, body"
	width         = 5
	versionColumn = 2
	partitionRows = 20
	nameBytes     = 20
	textBytes     = 80 // of name and body together; with the numbers, a row has 100
)

// dataset is what the table should hold. Row i is in partition i/partitionRows.
type dataset struct {
	rows     int
	text     []byte
	versions []atomic.Int64 // how often each row has been written
	order    []int          // in which writes go round the rows
	written  atomic.Int64
	work     map[*workload]int // done so far by each that has been set up
	runs     int               // of workloads, which seeds their random numbers
}

func newDataset(rows int) *dataset {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(1, 1))
	d := &dataset{
		rows:     rows,
		text:     make([]byte, rows*textBytes),
		versions: make([]atomic.Int64, rows),
		order:    random.Perm(rows),
		work:     map[*workload]int{},
	}
	for i := range d.text {
		d.text[i] = letters[random.IntN(len(letters))]
	}
	return d
}

func createKeyspace(name string) string {
	return "CREATE KEYSPACE " + name + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
}

func (d *dataset) keyspace() string { return fmt.Sprint("bench", d.rows) }

func (d *dataset) create(conn *client.Conn) error {
	return execAll(conn, createKeyspace(d.keyspace()),
		"CREATE TABLE "+d.keyspace()+".items (p bigint, c int, version bigint, name text, body text, PRIMARY KEY (p, c))")
}

func (d *dataset) use(conn *client.Conn) error { return execAll(conn, "USE "+d.keyspace()) }

// featureKeys is the number of rows in the tables of features.
func (d *dataset) featureKeys() int { return max(d.rows/10, 32_000) }

// own returns a random one of the feature keys that caller i of n has to itself.
func (d *dataset) own(random *rand.Rand, i, n int) int { return i + n*random.IntN(d.featureKeys()/n) }

// row holds one row's values, in the order of columns.
type row struct {
	numbers [20]byte
	values  [width][]byte
}

// get returns row i as it is now. The values are borrowed from r.
func (d *dataset) get(i int, r *row) [][]byte {
	p, c, version := r.numbers[:8], r.numbers[8:12], r.numbers[12:]
	binary.BigEndian.PutUint64(p, uint64(i/partitionRows))
	binary.BigEndian.PutUint32(c, uint32(i%partitionRows))
	binary.BigEndian.PutUint64(version, uint64(d.versions[i].Load()))
	text := d.text[i*textBytes:][:textBytes]
	r.values = [width][]byte{p, c, version, text[:nameBytes], text[nameBytes:]}
	return r.values[:]
}

func (d *dataset) nextInTurn() int { return d.order[int(d.written.Add(1)-1)%d.rows] }

// rewrite sets params to write the next version of row i, and returns that. It
// is also the timestamp, so that of two racing writes the later version stays.
func (d *dataset) rewrite(i int, r *row, params *client.Params) int64 {
	version := d.versions[i].Add(1)
	params.Values, params.Timestamp = d.get(i, r), backend.Some(version)
	binary.BigEndian.PutUint64(params.Values[versionColumn], uint64(version))
	return version
}

// expect checks that cells are the n rows from first on.
func (d *dataset) expect(cells [][]byte, first, n int) error {
	if len(cells) != n*width {
		return fmt.Errorf("got %d rows, and not %d", len(cells)/width, n)
	}
	var r row
	for i := range n {
		for j, want := range d.get(first+i, &r) {
			if got := cells[i*width+j]; !bytes.Equal(got, want) {
				return fmt.Errorf("column %d of row %d is %x, and not %x", j, first+i, got, want)
			}
		}
	}
	return nil
}

func partitionToken(p int) int64 { return types.Token(types.Int64(int64(p))) }
