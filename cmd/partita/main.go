// Command partita designs Cassandra tables from queries, and serves them.
package main

import (
	"context"
	"os"

	"github.com/partita-db/partita/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
