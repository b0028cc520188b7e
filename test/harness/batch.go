package harness

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/server/client"
)

var (
	batchText  = regexp.MustCompile(`(?s)^BEGIN +(UNLOGGED |COUNTER )?BATCH\s(.*)APPLY BATCH;$`)
	batchKinds = map[string]syntax.BatchKind{"": syntax.Logged, "UNLOGGED ": syntax.Unlogged, "COUNTER ": syntax.CounterBatch}
	anyMarker  = regexp.MustCompile(`\?|:[a-z]`)
)

// batch sends the statements of BEGIN BATCH in one BATCH request. Those with
// markers are prepared, and share out the values in order. The rest go as text.
func (s *Session) batch(text string, values []string, params client.Params) (*client.Result, error) {
	parts := batchText.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("this is not a batch: %s", text)
	}
	var entries []client.BatchEntry
	for member := range strings.SplitSeq(parts[2], ";") {
		switch member = strings.TrimSpace(member); {
		case member == "":
		case !anyMarker.MatchString(member):
			entries = append(entries, client.BatchEntry{Text: []byte(member)})
		default:
			statement, err := s.conn.Prepare(member)
			if err != nil {
				return nil, err
			}
			n := min(len(statement.Params), len(values))
			bound, err := bind(values[:n], statement.Params)
			if err != nil {
				return nil, err
			}
			entries, values = append(entries, client.BatchEntry{ID: statement.ID, Values: bound}), values[n:]
		}
	}
	return s.conn.Batch(batchKinds[parts[1]], entries, params)
}
