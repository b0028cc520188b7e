//go:build external

package cluster

import (
	"testing"

	"github.com/partita-db/partita/test/harness"
)

func TestOnCassandra(t *testing.T) { suite(t, harness.FindCassandra(t).Address()) }
