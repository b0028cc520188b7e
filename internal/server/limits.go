package server

import "time"

// What clients may ask of a server. docs/limits.md tells users the same.
const (
	// usualConnections is how many clients may be connected at once.
	usualConnections = 10_000
	// reservedFiles is the open files that connections leave to the database.
	reservedFiles = 2000
	// maxTurnedAway is how many more may wait to be told so. The rest are only
	// disconnected.
	maxTurnedAway = 256

	// maxRequest is the largest body of a request, as in Cassandra.
	maxRequest = 16 << 20
	// maxGreeting stands for it until a client has been let in.
	maxGreeting = 64 << 10
	// maxPreparedText keeps one statement from pushing all others out of the cache.
	maxPreparedText = 4 << 20

	// The bytes that all connections share: see budget.
	frameBudget = 128 << 20
	workBudget  = 256 << 20
	rowBudget   = 256 << 20

	// greetingTimeout is how long a new client has to be let in.
	greetingTimeout = 30 * time.Second
	// memoryTimeout is how long a request waits for its part of a budget.
	memoryTimeout = 10 * time.Second
	// A client is stalled once it has moved less than stallBytes in stallTime.
	stallTime  = 2 * time.Second
	stallBytes = 64 << 10
	// drainTimeout is how long Close lets requests in progress go on.
	drainTimeout = 10 * time.Second
	// abortTimeout is how long they then have to notice.
	abortTimeout = 2 * time.Second
)

// defaultMaxConnections leaves the database its files, however few there are.
func defaultMaxConnections() int {
	files := openFileLimit()
	return min(usualConnections, max(files-reservedFiles, files/2))
}
