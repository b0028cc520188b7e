package server

import "time"

// patrolPeriod is how often every connection is looked at. Timing them from one
// goroutine spares each request a timer and each read a deadline.
const patrolPeriod = 500 * time.Millisecond

// sighting is what the patrol remembers of a connection.
type sighting struct {
	age     time.Duration
	moved   int64
	working bool

	stalledAt  int64 // the bytes moved when it was last seen to make progress
	stalledFor time.Duration
	dropped    bool // and counted as such
}

func (s *Server) patrol() {
	ticker := time.NewTicker(patrolPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		s.mu.Lock()
		for c := range s.conns {
			reason := c.inspect()
			if reason == "" {
				continue
			}
			if c.drop(); !c.seen.dropped {
				c.seen.dropped = true
				s.past.Dropped[reason]++
			}
		}
		s.mu.Unlock()
	}
}

// inspect returns the reason to drop a connection, if there is one. The server's
// lock must be held.
func (c *conn) inspect() Reason {
	seen := &c.seen
	moved, waiting := c.wire.progress()
	if !waiting && seen.working && moved == seen.moved {
		c.wire.readAhead(&c.server.tasks, c.cancel) // one round has lasted a whole period
	}
	seen.age, seen.moved, seen.working = seen.age+patrolPeriod, moved, !waiting
	if seen.stalledFor += patrolPeriod; !waiting || moved-seen.stalledAt >= stallBytes {
		seen.stalledAt, seen.stalledFor = moved, 0
	}
	switch {
	case c.turnedAway && seen.age > stallTime:
		return TooMany
	case !c.admitted.Load() && seen.age > greetingTimeout:
		return NoGreeting
	case seen.stalledFor >= stallTime && (c.server.closed || c.frames.isWanted() || c.work.isWanted() || c.rows.isWanted()):
		return Stalled
	}
	return ""
}

// drop makes the connection's goroutine end. Closing the socket here could block.
func (c *conn) drop() {
	c.cancel()
	_ = c.socket.SetDeadline(time.Now()) // it fails only on a socket that is closed already
}
