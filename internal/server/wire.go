package server

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
)

const (
	// writeStep is the most that is written at once, so that progress shows.
	writeStep = 512 << 10
	// The most that is read ahead at first, at a time after that, and in all.
	firstAhead, aheadStep, maxAhead = 4 << 10, 64 << 10, 256 << 10
)

// wire is a socket as a connection's own goroutine uses it. It lets the patrol
// see whether that is waiting for the client, and read in its place while it is
// not, since only a read tells that a client has gone.
type wire struct {
	socket net.Conn
	// activity is twice the bytes moved, and one more during a Read or a Write.
	activity atomic.Int64
	// sending is held over whole frames, which keeps events from between them.
	sending sync.Mutex

	reading sync.Mutex // held over a read of the socket
	mu      sync.Mutex
	ahead   []byte // guarded by mu
}

func (w *wire) Read(p []byte) (n int, err error) {
	w.activity.Add(1)
	// What was read ahead must not wait for a later read, which may never end.
	if n = w.takeAhead(p); n == 0 {
		w.reading.Lock()
		if n = w.takeAhead(p); n == 0 {
			n, err = w.socket.Read(p)
		}
		w.reading.Unlock()
	}
	w.activity.Add(2*int64(n) - 1)
	return n, err
}

func (w *wire) takeAhead(p []byte) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := copy(p, w.ahead)
	if w.ahead = w.ahead[n:]; len(w.ahead) == 0 {
		w.ahead = nil
	}
	return n
}

func (w *wire) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		w.activity.Add(1)
		n, err = w.socket.Write(p[written:min(len(p), written+writeStep)])
		w.activity.Add(2*int64(n) - 1)
		written += n
	}
	return written, err
}

// lock starts a run of Writes. Waiting for an event to leave is waiting for the
// client too.
func (w *wire) lock() {
	if !w.sending.TryLock() {
		w.activity.Add(1)
		w.sending.Lock()
		w.activity.Add(-1)
	}
}

func (w *wire) unlock() { w.sending.Unlock() }

// progress returns the bytes moved so far, and whether the client is awaited.
func (w *wire) progress() (moved int64, waiting bool) {
	activity := w.activity.Load()
	return activity / 2, activity%2 == 1
}

// readAhead starts one read, unless there is one already, and calls gone if the
// stream ends. Read gives its bytes, and waits for it only if there are no others.
// A read that fails fails again, so its error need not be kept.
func (w *wire) readAhead(tasks *sync.WaitGroup, gone context.CancelFunc) {
	if !w.reading.TryLock() {
		return
	}
	tasks.Go(func() {
		defer w.reading.Unlock()
		w.mu.Lock()
		have := len(w.ahead)
		w.mu.Unlock()
		// A Read that has begun may be waiting for the bytes that came last.
		if _, waiting := w.progress(); waiting || have >= maxAhead {
			return
		}
		size := aheadStep
		if have == 0 {
			size = firstAhead
		}
		more := make([]byte, size)
		n, err := w.socket.Read(more)
		w.mu.Lock()
		w.ahead = append(w.ahead, more[:n]...)
		w.mu.Unlock()
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			gone()
		}
	})
}
