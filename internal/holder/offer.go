// Package holder lets commands work on a data folder while partita serve holds it.
//
// The server listens on two sockets in the folder's private part. Whoever can
// reach them could read and change the files, so they ask for no password. One
// speaks the native protocol. The other, in HTTP, gives the schema and the
// designs, and runs the commands that need the server's own store.
package holder

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/stack"
)

const (
	cqlSocket     = "cql"
	commandSocket = "commands"
)

// Command is a command line for the server to run.
type Command struct {
	Args []string
	// Model is the text of the model file that Args name. The server opens no file
	// for a command.
	Model []byte
}

// Runner runs a Command, and returns its exit code.
type Runner func(ctx context.Context, c Command, stdout, stderr io.Writer) int

// description is a database's schema and designs, each in its stored form.
type description struct {
	Outline json.RawMessage
	Tables  map[string][]json.RawMessage // by keyspace
	Layouts []json.RawMessage
}

// event is one thing that a command does. Exit comes last.
type event struct {
	Stdout, Stderr []byte `json:",omitempty"`
	Exit           *int   `json:",omitempty"`
}

// Offer serves db, which is open on the folder dir, until stop is called. That
// interrupts the commands that are running, and waits for them.
func Offer(ctx context.Context, dir string, db *stack.Database, run Runner) (stop func(), err error) {
	cql, err := engine.Socket{Dir: dir, Name: cqlSocket}.Listen(ctx)
	if err != nil {
		return nil, err
	}
	commands, err := engine.Socket{Dir: dir, Name: commandSocket}.Listen(ctx)
	if err != nil {
		return nil, errors.Join(err, cql.Close())
	}
	o := &offer{db: db, run: run}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /database", o.describe)
	routes.HandleFunc("POST /command", o.command)
	ctx, interrupt := context.WithCancel(ctx)
	native := server.New(db, server.Options{})
	control := &http.Server{Handler: routes, BaseContext: func(net.Listener) context.Context { return ctx }}
	// Each of these ends only when it is closed.
	var serving sync.WaitGroup
	serving.Go(func() { _ = native.Serve(cql) })
	serving.Go(func() { _ = control.Serve(commands) })
	return func() {
		interrupt()
		control.Close()
		native.Close()
		serving.Wait()
		o.busy.Lock() // for good
	}, nil
}

type offer struct {
	db   *stack.Database
	run  Runner
	busy sync.Mutex // held by the one command that may run
}

func (o *offer) describe(w http.ResponseWriter, _ *http.Request) {
	catalog := o.db.Catalog()
	d := description{Outline: catalog.EncodeOutline(), Tables: map[string][]json.RawMessage{}}
	for name, keyspace := range catalog.Keyspaces {
		for _, t := range keyspace.Tables {
			d.Tables[name] = append(d.Tables[name], t.Encode())
		}
	}
	for _, l := range o.db.Store.Layouts() {
		stored, err := l.Encode()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		d.Layouts = append(d.Layouts, stored)
	}
	_ = json.NewEncoder(w).Encode(d) // it fails only if the client has gone
}

func (o *offer) command(w http.ResponseWriter, r *http.Request) {
	var c Command
	// Only once the body has been read to its end does a client that goes end r's context.
	body, err := io.ReadAll(r.Body)
	if err = errors.Join(err, json.Unmarshal(body, &c)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if !o.busy.TryLock() {
		http.Error(w, "it is running another verify or migrate; try again when that has ended", http.StatusConflict)
		return
	}
	var sending sync.Mutex
	send := func(e event) error {
		sending.Lock()
		defer sending.Unlock()
		return errors.Join(json.NewEncoder(w).Encode(e), http.NewResponseController(w).Flush())
	}
	exit := func() int {
		defer o.busy.Unlock() // before the client hears of the end, and sends its next
		return o.run(r.Context(), c,
			writer(func(p []byte) error { return send(event{Stdout: p}) }),
			writer(func(p []byte) error { return send(event{Stderr: p}) }))
	}()
	_ = send(event{Exit: &exit}) // it fails only if the client has gone
}

type writer func(p []byte) error

func (w writer) Write(p []byte) (int, error) { return len(p), w(p) }
