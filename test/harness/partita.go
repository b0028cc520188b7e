package harness

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
)

// Partita is the embedded engine on a temporary directory, served on loopback.
type Partita struct {
	dir     string
	address string
	engine  *engine.Engine
	server  *server.Server
	micros  atomic.Int64 // the engine's clock
}

// StartPartita starts a server with no data.
func StartPartita() (p *Partita, err error) {
	p = new(Partita)
	p.SetClock(time.Now().Unix())
	if p.dir, err = os.MkdirTemp("", "partita-harness-"); err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	return p, nil
}

func (p *Partita) start() (err error) {
	clock := func() time.Time { return time.UnixMicro(p.micros.Add(1)) }
	if p.engine, err = engine.Open(engine.Options{Dir: p.dir, Sync: engine.SyncPeriodic, Clock: clock}); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return errors.Join(err, p.engine.Close())
	}
	p.address = listener.Addr().String()
	node := system.Node{Address: listener.Addr().(*net.TCPAddr).AddrPort()}
	p.server = server.New(system.Wrap(p.engine, node), server.Options{})
	go func(s *server.Server) { _ = s.Serve(listener) }(p.server) // a failure shows as a lost connection
	return nil
}

func (p *Partita) stop() error {
	p.server.Close()
	return p.engine.Close()
}

// Close stops the server and deletes its data.
func (p *Partita) Close() error { return errors.Join(p.stop(), os.RemoveAll(p.dir)) }

// Address implements Server.
func (p *Partita) Address() string { return p.address }

// SetClock implements Server, so that a sweep finds the cells that have expired.
func (p *Partita) SetClock(seconds int64) {
	if micros := seconds * 1e6; micros > p.micros.Load() {
		p.micros.Store(micros)
	}
}

// Do implements Server.
func (p *Partita) Do(action Action) error {
	switch action {
	case Flush:
		return p.engine.Flush()
	case Sweep:
		return p.engine.Sweep(context.Background())
	case Restart:
		if err := p.stop(); err != nil {
			return err
		}
		return p.start()
	}
	return fmt.Errorf("unknown action %q", action)
}
