// Package handshake puts into plain words why a client was not let in.
package handshake

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
)

// Explain adds the likely cause to the error of connecting to a server, with TLS
// or without. It returns any other error as it is.
func Explain(err error, withTLS bool) error {
	if cause := causeOf(err, withTLS); cause != "" {
		return fmt.Errorf("%s (%w)", cause, err)
	}
	return err
}

func causeOf(err error, withTLS bool) string {
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case is[x509.UnknownAuthorityError](err):
		return "the server's certificate is not trusted: give the client the certificate of the authority that signed it"
	case is[x509.HostnameError](err):
		return "the server's certificate is for another host: connect by a name that it lists"
	case is[tls.RecordHeaderError](err):
		return "the server does not speak TLS"
	case network != nil && network.Op == "remote error":
		return "the server refused the TLS handshake, as it does if it wants a client certificate that it trusts"
	case hungUp && withTLS:
		return "the server hung up, as it does if it has no TLS or wants a client certificate"
	case hungUp:
		return "the server hung up, as it does if it takes only TLS"
	}
	return ""
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
