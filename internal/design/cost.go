package design

// Server CPU time in microseconds, measured on one node of Cassandra by
// bench/calibrate. docs/designer.md has the run.
const (
	cpuRequest   = 22.0 // to take a request and answer it, apart from its work
	cpuPartition = 20.0 // to find a partition
	cpuRow       = 1.6  // to read a row of it
	cpuByteRead  = 0.0025
	cpuWrite     = 11.0 // to write a row
	cpuByteWrite = 0.004
	cpuLogged    = 140.0 // what a logged batch adds to its rows
	cpuCAS       = 480.0 // what a compare-and-set adds to its row
)

// What one node cannot show. These are judgements and not measurements.
const (
	// Each replica but one is reached by a message, which costs as much as a request.
	readReplicas  = 2 // a quorum of three
	writeReplicas = 3
	batchLogs     = 2 // the nodes that keep a logged batch
	// compactions is how often a written byte is written in all.
	compactions = 3
	// reversedRows makes a read against the clustering order a little dearer.
	reversedRows = 1.2
	// pointRead is the yardstick for the standing charges. Disk is cheap, so they
	// decide only between designs that otherwise cost about the same.
	pointRead   = readReplicas * (cpuRequest + cpuPartition + cpuRow)
	tableCharge = pointRead / 5    // a second, for each table
	byteCharge  = pointRead / 10e9 // a second, for each stored byte
	// copyMargin is what a copy must save its busiest reader, as a share of the
	// least that it can cost. Without it, a busy query would get a table of its own
	// to spare it a few bytes a row.
	copyMargin = 0.25
	// lastResort multiplies the cost of reading a table that needs more than
	// manyBuckets, and again if even mostBuckets cannot keep it within the limits.
	lastResort = 1000

	// pageRows is the page size of most drivers.
	pageRows = 5000
	// fetchRows is the most rows whose fetches the store gathers and makes together.
	fetchRows = 500
	// batchBytes is the size at which Cassandra refuses a batch.
	batchBytes = 50 << 10
)

// load is the work of some requests.
type load struct{ requests, partitions, rows, cost float64 }

func (l load) plus(m load) load {
	return load{l.requests + m.requests, l.partitions + m.partitions, l.rows + m.rows, l.cost + m.cost}
}

func (l load) times(n float64) load {
	return load{l.requests * n, l.partitions * n, l.rows * n, l.cost * n}
}

func reading(requests, partitions, rows, rowBytes float64) load {
	work := partitions*cpuPartition + rows*(cpuRow+rowBytes*cpuByteRead)
	messages := requests + (readReplicas-1)*partitions
	return load{requests, partitions, rows, messages*cpuRequest + readReplicas*work}
}

// writing is one request that writes or deletes one row.
func writing(rowBytes float64) load {
	return load{requests: 1, cost: writeReplicas * (cpuRequest + cpuWrite + rowBytes*cpuByteWrite*compactions)}
}

func comparingAndSetting(rowBytes float64) load {
	// Paxos stores the proposal and the commit as well as the row.
	return writing(3 * rowBytes).plus(load{cost: writeReplicas * cpuCAS})
}

// batched turns separate writes into one logged batch, which is also written
// whole to the batch log.
func batched(writes load, bytes float64) load {
	saved := (writes.requests - 1) * cpuRequest
	return load{requests: 1, cost: writes.cost - saved + batchLogs*(cpuRequest+cpuLogged+bytes*cpuByteWrite)}
}
