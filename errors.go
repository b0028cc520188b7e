package partita

import (
	"errors"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
)

// The errors to look for with [errors.Is]. One failure may match several.
var (
	// ErrNotFound means that a query for one row found none.
	ErrNotFound = errors.New("no such row")
	// ErrNotUnique means that another row has the value of a UNIQUE column. Nothing
	// was changed.
	ErrNotUnique = diag.ErrNotUnique
	// ErrConditionFailed means that a write's IF clause did not hold. Nothing was
	// changed.
	ErrConditionFailed = errors.New("the write's condition does not hold")
	// ErrInvalid means that a value or cursor was refused, or that a write would
	// break a rule, UNIQUE included. Nothing was changed.
	ErrInvalid = errors.New("the request is invalid")
	// ErrUnavailable means that the database timed out, or had too few nodes up. A
	// later try may succeed.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrOutcomeUnknown means that a write failed after it was sent, so it may have
	// taken effect or may yet. The cause may also be the end of the context.
	ErrOutcomeUnknown = errors.New("the outcome of the write is unknown")
)

var errClosed = errors.New("the DB is closed")

// failure is an error with the public errors that it matches.
type failure struct {
	cause error
	kinds []error
}

func (f *failure) Error() string {
	if f.Is(ErrOutcomeUnknown) {
		return ErrOutcomeUnknown.Error() + ": " + f.cause.Error()
	}
	return f.cause.Error()
}

func (f *failure) Is(target error) bool { return slices.Contains(f.kinds, target) }
func (f *failure) Unwrap() error        { return f.cause }

func invalid(cause error) error { return &failure{cause, []error{ErrInvalid}} }

// classify sorts the database's error, which may be nil. A write that was sent
// is known to have changed nothing only if it was refused outright.
func classify(err error, sentWrite bool) error {
	if err == nil {
		return nil
	}
	f := &failure{cause: err}
	switch diag.From(err).Code {
	case diag.Invalid, diag.FunctionFailure:
		return invalid(err)
	case diag.Syntax, diag.Unauthorized, diag.BadCredentials, diag.Config, diag.AlreadyExists, diag.Unprepared:
		return err
	case diag.Unavailable, diag.Overloaded, diag.ReadTimeout, diag.WriteTimeout:
		f.kinds = append(f.kinds, ErrUnavailable)
	}
	if sentWrite {
		f.kinds = append(f.kinds, ErrOutcomeUnknown)
	}
	return f
}
