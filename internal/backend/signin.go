package backend

import (
	"context"
	"net/netip"
)

// Credentials are what a client offers to prove who it is.
type Credentials struct {
	Role, Password string
	From           netip.Addr
}

// Guarded is a Backend that runs a request only for a Caller.
type Guarded interface {
	Backend
	// SignIn fails with diag.BadCredentials unless the password is the role's.
	SignIn(ctx context.Context, c Credentials) (Caller, error)
}

// Caller is a client that has signed in.
type Caller interface {
	// Attach returns a context whose requests run with the caller's rights.
	Attach(ctx context.Context) context.Context
	// SignOut is called once, after the last of those requests.
	SignOut()
}
