package engine

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/partita-db/partita/internal/engine/storage"
)

// Socket is a way to reach the process that holds a data folder. It is a Unix
// socket in the folder's private part, so whoever can use it can read the files.
type Socket struct {
	Dir  string // the data folder
	Name string
}

// maxSocketPath is the longest path of a socket that every system takes.
const maxSocketPath = 100

func (s Socket) path() (string, error) {
	return filepath.Abs(filepath.Join(storage.StorePath(s.Dir), s.Name+".socket"))
}

// Listen replaces any socket that an earlier process left, so the caller must
// hold the folder, and close the listener before it lets go.
func (s Socket) Listen(ctx context.Context) (net.Listener, error) {
	path, err := s.path()
	if err != nil {
		return nil, err
	}
	_ = os.Remove(path) // if it is still there, listening fails
	l, err := byShortPath(path, func(short string) (net.Listener, error) { return new(net.ListenConfig).Listen(ctx, "unix", short) })
	if err != nil {
		return nil, err
	}
	l.(*net.UnixListener).SetUnlinkOnClose(false) // the short path is gone
	_ = os.Chmod(path, 0o600)                     // not every system has modes, and its folder is private already
	return &socketListener{Listener: l, path: path}, nil
}

// Dial connects to the process that listens.
func (s Socket) Dial(ctx context.Context) (net.Conn, error) {
	path, err := s.path()
	if err != nil {
		return nil, err
	}
	return byShortPath(path, func(short string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", short) })
}

// byShortPath calls use with path or, if that is too long for a socket, with a
// way to it through a temporary link.
func byShortPath[T any](path string, use func(string) (T, error)) (none T, _ error) {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	temporary, err := os.MkdirTemp("", "")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(temporary)
	link := filepath.Join(temporary, "s")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}

type socketListener struct {
	net.Listener
	path   string
	remove sync.Once
}

func (l *socketListener) Close() error {
	l.remove.Do(func() { _ = os.Remove(l.path) }) // the next holder replaces one that stays
	return l.Listener.Close()
}
