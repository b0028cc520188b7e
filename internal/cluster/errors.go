package cluster

import (
	"context"
	"errors"
	"fmt"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/cql/diag"
)

const unknownOutcome = "The write may still take effect."

// translate gives an error of gocql's the code that a client expects.
func translate(err error, e effect) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	refusal, fromServer := errors.AsType[gocql.RequestError](err)
	switch {
	case errors.Is(err, gocql.ErrNoConnections):
		return diag.Errorf(diag.Unavailable, "no node of the cluster can be reached")
	case !fromServer && e == reads:
		return diag.Errorf(diag.ReadTimeout, "no answer from the cluster: %v", err)
	case !fromServer:
		return diag.Errorf(diag.WriteTimeout, "no answer from the cluster: %v", err).Hintf(unknownOutcome)
	}
	out := &diag.Error{Code: diag.Code(refusal.Code()), Message: refusal.Message()}
	switch refusal := refusal.(type) {
	case *gocql.RequestErrUnavailable:
		out.Hint = fmt.Sprintf("%s needs %d replicas, and %d are up.", refusal.Consistency, refusal.Required, refusal.Alive)
	case *gocql.RequestErrWriteTimeout, *gocql.RequestErrCASWriteUnknown:
		out.Code, out.Hint = diag.WriteTimeout, unknownOutcome
	case *gocql.RequestErrAlreadyExists:
		out.Keyspace, out.Name = refusal.Keyspace, refusal.Table
	case *gocql.RequestErrFunctionFailure:
		out.Keyspace, out.Name, out.ArgTypes = refusal.Keyspace, refusal.Function, refusal.ArgTypes
	}
	return out
}

// retryElsewhere gives a request two more tries, on other nodes, after a failure
// that may be one node's alone. gocql asks it only about idempotent requests.
type retryElsewhere struct{}

func (retryElsewhere) Attempt(q gocql.RetryableQuery) bool { return q.Attempts() <= 2 }

func (retryElsewhere) GetRetryType(err error) gocql.RetryType {
	if refusal, fromServer := errors.AsType[gocql.RequestError](err); fromServer {
		switch refusal.Code() {
		case gocql.ErrCodeReadTimeout, gocql.ErrCodeWriteTimeout, gocql.ErrCodeUnavailable, gocql.ErrCodeOverloaded, gocql.ErrCodeBootstrapping:
		default:
			return gocql.Rethrow
		}
	}
	return gocql.RetryNextHost
}
