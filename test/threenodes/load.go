package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
)

// The shape of the load. There are few enough rows and addresses that writers
// often meet on one.
const (
	processes = 2
	workers   = 16 // in each
	users     = 400
	emails    = 1200
	teams     = 20
	kills     = 10 // of writers, before the last two
)

// op moves a user to a team, and perhaps to an address. It also adds its id to
// the user's set of writes, which shows afterwards whether it was lost.
type op struct {
	user, id, team int32
	email          string
}

func randomOp() op {
	o := op{user: rand.Int32N(users), id: rand.Int32(), team: rand.Int32N(teams)}
	if rand.IntN(5) == 0 {
		o.email = fmt.Sprintf("u%d@example.test", rand.IntN(emails))
	}
	return o
}

// writeUntilKilled prints the outcome of each write once it is known. It ends
// with its standard input, and so with its parent.
func writeUntilKilled(ctx context.Context, way string) error {
	w, err := openWriter(ctx, way)
	if err != nil {
		return err
	}
	for range workers {
		go func() {
			for {
				o, outcome := randomOp(), "acknowledged"
				if err := w.write(ctx, o); errors.Is(err, diag.ErrNotUnique) {
					outcome = "refused"
				} else if err != nil {
					outcome = "failed"
					log.Print(err)
				}
				fmt.Println(outcome, o.user, o.id)
			}
		}()
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// load is one way's writing processes, and what they have said.
type load struct {
	way          string
	began, ended time.Time

	writers  [processes]*exec.Cmd
	outcomes chan string
	reading  sync.WaitGroup

	acknowledged           []op
	refused, failed, kills int
}

// run kills node 2 a fifth of the way through, and restarts it at two fifths. If
// need be it makes more writes, so that a tenth come after the node is back. It
// kills a writer now and then, and both at the end.
func (l *load) run(ctx context.Context) error {
	l.began, l.outcomes = time.Now(), make(chan string, 1<<16)
	ctx, killWriters := context.WithCancel(ctx)
	defer killWriters()
	for i := range l.writers {
		if err := l.start(ctx, i); err != nil {
			return err
		}
	}
	killNode, restartNode, back := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() { back <- harmNode(ctx, killNode, restartNode) }()
	for enough := math.MaxInt; len(l.acknowledged) < enough; {
		select {
		case err := <-back:
			if err != nil {
				return err
			}
			enough = max(*writes, len(l.acknowledged)+*writes/10)
			continue
		case line := <-l.outcomes:
			if !l.note(line) {
				continue
			}
		case <-time.After(2 * time.Minute):
			return errors.New("the writers have stopped")
		}
		n := len(l.acknowledged)
		switch n {
		case *writes / 5:
			close(killNode)
		case *writes * 2 / 5:
			close(restartNode)
		}
		if l.kills < kills && n == (l.kills+1)**writes/(kills+1) {
			log.Printf("%s: %d writes; killing a writer", l.way, n)
			if err := errors.Join(l.writers[l.kills%processes].Process.Kill(), l.start(ctx, l.kills%processes)); err != nil {
				return err
			}
			l.kills++
		}
	}
	killWriters()
	l.ended, l.kills = time.Now(), l.kills+processes
	l.reading.Wait()
	close(l.outcomes)
	for line := range l.outcomes {
		l.note(line)
	}
	return nil
}

func harmNode(ctx context.Context, kill, restart <-chan struct{}) error {
	if !*harm {
		return nil
	}
	<-kill
	if err := onNode(ctx, "kill", "2"); err != nil {
		return err
	}
	<-restart
	defer log.Print("node 2 is back")
	return onNode(ctx, "restart", "2")
}

func (l *load) start(ctx context.Context, i int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "-writer", l.way, "-port", *port, "-keyspace", *keyspace)
	cmd.Stderr = os.Stderr
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	l.writers[i] = cmd
	l.reading.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			l.outcomes <- lines.Text()
		}
		_ = cmd.Wait() // it was killed
	})
	return nil
}

// note counts an outcome, and reports whether it is an acknowledgement.
func (l *load) note(line string) bool {
	var outcome string
	var o op
	if _, err := fmt.Sscan(line, &outcome, &o.user, &o.id); err != nil {
		log.Fatalf("a writer said %q", line)
	}
	switch outcome {
	case "acknowledged":
		l.acknowledged = append(l.acknowledged, o)
		return true
	case "refused":
		l.refused++
	default:
		l.failed++
	}
	return false
}
