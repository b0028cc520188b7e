package query

import (
	"math"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// maxExpiry is the last second at which Cassandra 5, in its default storage
// compatibility mode, lets a cell expire: 2038-01-19T03:14:06Z.
const maxExpiry = math.MaxInt32 - 1

// Using is a USING clause.
type Using struct{ timestamp, ttl eval.Term }

// NewUsing checks the USING clause of a write to the named table.
func NewUsing(scope *eval.Scope, keyspace, table string, using syntax.Using) (u Using, err error) {
	receiver := schema.ColumnSpec{Keyspace: keyspace, Table: table, Name: "[timestamp]", Type: types.Bigint}
	if u.timestamp, err = optionalTerm(scope, using.Timestamp, receiver); err != nil {
		return u, err
	}
	receiver.Name, receiver.Type = "[ttl]", types.Int
	u.ttl, err = optionalTerm(scope, using.TTL, receiver)
	return u, err
}

// Timestamp returns the write's timestamp, which by default is given.
func (u Using) Timestamp(env *eval.Env, timestamp int64) (int64, error) {
	switch v, err := optionalValue(env, u.timestamp); {
	case err != nil:
		return 0, err
	case types.IsUnset(v):
	case len(v) == 0:
		return 0, diag.Invalidf("Invalid null value of timestamp")
	default:
		timestamp = types.AsInt(v)
	}
	if timestamp == math.MinInt64 {
		return 0, diag.Invalidf("Out of bound timestamp, must be in [%d, %d]", math.MinInt64+1, math.MaxInt64)
	}
	return timestamp, nil
}

// TTL returns the write's time to live in seconds, which by default is given.
// Zero means for ever.
func (u Using) TTL(env *eval.Env, ttl int32) (int32, error) {
	source := "default ttl"
	switch v, err := optionalValue(env, u.ttl); {
	case err != nil:
		return 0, err
	case types.IsUnset(v):
	case len(v) == 0:
		return 0, nil
	default:
		ttl, source = int32(types.AsInt(v)), "ttl"
	}
	switch {
	case ttl < 0:
		return 0, diag.Invalidf("A TTL must be greater or equal to 0, but was %d", ttl)
	case ttl > schema.MaxTTL:
		return 0, diag.Invalidf("ttl is too large. requested (%d) maximum (%d)", ttl, schema.MaxTTL)
	case ttl > 0 && env.Now.Unix()+int64(ttl) > maxExpiry:
		return 0, diag.Invalidf("A request with %s of %d seconds exceeds maximum supported expiration date of 2038-01-19T03:14:06+00:00", source, ttl).
			Hintf("Use a lower TTL, or 0 to keep the data for ever.")
	}
	return ttl, nil
}
