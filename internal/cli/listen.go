package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"
)

// listenFlags say where and how serve takes connections.
type listenFlags struct {
	address              string
	cert, key, authority string
}

func (l *listenFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&l.address, "listen", "127.0.0.1:"+defaultPort, "the `HOST:PORT` to listen on; port 0 picks a free one")
	f.StringVar(&l.cert, "listen-cert", "", "take only TLS connections, and show them the PEM certificate in this `file`")
	f.StringVar(&l.key, "listen-key", "", "the `file` with that certificate's key")
	f.StringVar(&l.authority, "listen-ca", "", "ask each client for a certificate that one in this PEM `file` has signed")
	cmd.MarkFlagsRequiredTogether("listen-cert", "listen-key")
}

// open refuses any address but loopback without TLS. Whether clients sign in is
// known only once the database is open.
func (l *listenFlags) open() (net.Listener, error) {
	address, err := resolveListen("--listen", l.address)
	if err != nil {
		return nil, err
	}
	config, err := l.tlsConfig()
	if err != nil {
		return nil, err
	}
	if config == nil && !address.IP.IsLoopback() {
		return nil, l.errExposed("TLS", "Give --listen-cert and --listen-key, and a first role with partita superuser")
	}
	listener, err := listenAt("--listen", address)
	if err != nil || config == nil {
		return listener, err
	}
	return tls.NewListener(listener, config), nil
}

func (l *listenFlags) errExposed(lacking, remedy string) error {
	return usagef("--listen %s is not a loopback address, so it needs sign-in and TLS, and there is no %s\n"+
		"  %s.\n  For this machine alone, listen on 127.0.0.1.", l.address, lacking, remedy)
}

func (l *listenFlags) tlsConfig() (config *tls.Config, err error) {
	if l.cert == "" && l.authority == "" {
		return nil, nil
	} else if l.cert == "" {
		return nil, usagef("--listen-ca needs --listen-cert and --listen-key")
	}
	pair, err := tls.LoadX509KeyPair(l.cert, l.key)
	if err != nil {
		return nil, fmt.Errorf("--listen-cert and --listen-key: %w", err)
	}
	config = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}}
	if l.authority != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs, err = readAuthorities("--listen-ca", l.authority)
	}
	return config, err
}

// resolveListen reads a flag's HOST:PORT, HOST or PORT. With :PORT, the address has
// no IP, and stands for all of the machine's.
func resolveListen(flag, text string) (*net.TCPAddr, error) {
	host, port := splitAddress(text)
	if _, err := strconv.ParseUint(host, 10, 16); err == nil {
		host, port = "localhost", host
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, usagef("%s %s: the port must be a number from 0 to 65535", flag, text)
	}
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, usagef("%s %s: %v", flag, text, err)
	}
	return address, nil
}

func listenAt(flag string, address *net.TCPAddr) (net.Listener, error) {
	network := "tcp"
	if address.IP.To4() != nil { // or 0.0.0.0 would mean IPv6 too
		network = "tcp4"
	}
	listener, err := net.Listen(network, address.String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("another program already listens on %s; stop it, or choose another port with %s", address, flag)
	}
	return listener, err
}
