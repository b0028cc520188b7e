package server

import (
	"crypto/tls"
	"encoding/binary"
	"errors"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/protocol"
)

// secure completes the handshake of a connection from a TLS listener, and reports
// whether the connection can go on.
func (c *conn) secure() bool {
	socket, ok := c.socket.(*tls.Conn)
	if !ok {
		return true
	}
	err := socket.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		refusePlain(plain)
	}
	state := socket.ConnectionState()
	c.client.Protocol, c.client.Cipher = tls.VersionName(state.Version), tls.CipherSuiteName(state.CipherSuite)
	return err == nil
}

// refusePlain tells a driver that began without TLS what is wrong, in the version
// and on the stream of its first frame. A driver would take a Protocol error to be
// about the version.
func refusePlain(first tls.RecordHeaderError) {
	header := protocol.Header{
		Version:  min(max(protocol.Version(first.RecordHeader[0]), protocol.V3), protocol.V5),
		Response: true, Stream: int16(binary.BigEndian.Uint16(first.RecordHeader[2:])), Opcode: protocol.OpError,
	}
	failure := protocol.Failure{Error: diag.Errorf(diag.Unauthorized, "This server takes only TLS connections: turn TLS on in the client")}
	var w protocol.Writer
	w.End(failure.Append(w.Begin(header), header.Version))
	_ = w.Flush(first.Conn) // the connection ends either way
}

// greet answers STARTUP.
func (c *conn) greet(stream int16) {
	if c.server.guarded != nil {
		c.writer.End(protocol.AppendAuthenticate(c.begin(stream, protocol.OpAuthenticate)))
		return
	}
	c.letIn()
	c.writer.End(c.begin(stream, protocol.OpReady))
}

// mustSignIn reports whether the client may send nothing but AUTH_RESPONSE.
func (c *conn) mustSignIn() bool { return c.server.guarded != nil && c.caller == nil }

// signIn answers AUTH_RESPONSE. After a refusal, the client may try again.
func (c *conn) signIn(op protocol.Opcode, stream int16, d *protocol.Decoder) error {
	if op != protocol.OpAuthResponse {
		return violation("Unexpected message %s, expecting SASL_RESPONSE: sign in first", op)
	}
	var response protocol.AuthResponse
	if err := response.Decode(d); err != nil {
		return err
	}
	caller, err := c.server.guarded.SignIn(c.ctx, backend.Credentials{
		Role: response.Role, Password: response.Password, From: c.client.Address.Addr(),
	})
	if err != nil {
		return err
	}
	c.caller, c.ctx, c.client.Role = caller, caller.Attach(system.WithRole(c.ctx, response.Role)), response.Role
	c.letIn()
	c.writer.End(protocol.AppendAuthSuccess(c.begin(stream, protocol.OpAuthSuccess)))
	return nil
}

// letIn makes the connection ready for requests.
func (c *conn) letIn() {
	if listening := addrPort(c.socket.LocalAddr()); listening.Port() != 0 {
		c.ctx = system.WithAddress(c.ctx, listening)
	}
	c.reader.Limit = maxRequest
	c.admitted.Store(true)
	c.server.clients.Add(&c.client)
}

func (c *conn) signOut() {
	if c.caller != nil {
		c.caller.SignOut()
	}
}
