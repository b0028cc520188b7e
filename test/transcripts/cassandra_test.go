//go:build external

package transcripts

import (
	"flag"
	"testing"

	"github.com/partita-db/partita/test/harness"
)

var update = flag.Bool("update", false, "record Cassandra's answers in the transcripts")

func TestCassandra(t *testing.T) {
	cassandra := harness.FindCassandra(t)
	eachFile(t, func(t *testing.T, file string) { play(t, cassandra, file, *update) })
}
