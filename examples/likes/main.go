// Likes is a small shop where users like items: an HTTP service on the code that is
// generated from likes.cql.
//
//	go run ./examples/likes                            # on the embedded database
//	go run ./examples/likes --cluster 127.0.0.1:9042   # on Cassandra
//
//	curl localhost:8080/users --json '{"name": "otter"}'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/cluster"
	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/examples/likes/shop"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "likes:", err)
		os.Exit(1)
	}
}

// run serves until ctx ends.
func run(ctx context.Context, args []string, out io.Writer) (err error) {
	flags := flag.NewFlagSet("likes", flag.ExitOnError)
	listen := flags.String("listen", "127.0.0.1:8080", "the `HOST:PORT` to listen on; the shop has no sign-in, so keep it private")
	data := flags.String("data", "partita-data", "the `folder` of the embedded database")
	hosts := flags.String("cluster", "", "use the cluster at `HOST[:PORT],...` instead")
	_ = flags.Parse(args) // it exits on a mistake

	var target partita.Target = embedded.Folder{Path: *data}
	if *hosts != "" {
		target = cluster.Config{Hosts: strings.Split(*hosts, ",")}
	}
	db, err := partita.Open(ctx, target, shop.Model, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Listening on http://%s\n", listener.Addr())
	return serve(ctx, listener, newService(shop.New(db)))
}

// serve lets the requests in progress finish once ctx has ended.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	const patience = 10 * time.Second
	server := &http.Server{Handler: handler, ReadTimeout: patience}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return server.Shutdown(ctx)
}
