package client

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"github.com/partita-db/partita/internal/server/protocol"
)

// ErrNoPassword is the error of Dial without a role, to a server that asks for one.
var ErrNoPassword = errors.New("the server asks for a role and its password, and none was given")

func (o Options) dial(ctx context.Context, address string) (net.Conn, error) {
	if o.Socket != nil {
		return o.Socket(ctx)
	} else if o.TLS == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	return (&tls.Dialer{Config: o.TLS}).DialContext(ctx, "tcp", address)
}

func (c *Conn) signIn(o Options) error {
	if o.Role == "" {
		return ErrNoPassword
	}
	reply, err := c.call(&protocol.AuthResponse{Role: o.Role, Password: o.Password})
	if err == nil && reply.Opcode != protocol.OpAuthSuccess {
		return errors.New("the server asks for more than a password")
	}
	return err
}
