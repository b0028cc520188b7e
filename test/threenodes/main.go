// Threenodes holds Partita to its promises on a real cluster that is being
// damaged, and runs the usual hand-written way under the same load. It takes
// minutes, and leaves two nodes down. From the repository's root:
//
//	test/cassandra/cassandra.sh start --nodes 3 --port 19342 --sync batch
//	go run ./test/threenodes -port 19342
//	test/cassandra/cassandra.sh stop --port 19342
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os/exec"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cluster"
	"github.com/partita-db/partita/internal/cql/diag"
)

var (
	port   = flag.String("port", "19342", "the CQL port of the three nodes")
	writes = flag.Int("writes", 50_000, "how many acknowledged writes each way makes")
	script = flag.String("script", "test/cassandra/cassandra.sh", "the script that started the nodes")
	harm   = flag.Bool("harm", true, "kill nodes as well as writers")

	asWriter = flag.String("writer", "", "be one writing process, of this way")
	keyspace = flag.String("keyspace", fmt.Sprintf("three_%08x", rand.Uint32()), "the keyspace to create")
)

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *asWriter != "" {
		return writeUntilKilled(ctx, *asWriter)
	}
	direct, err := connect(ctx)
	if err != nil {
		return err
	}
	defer direct.Close()
	ours, err := openPartita(ctx) // which deploys, and then sweeps as every open store does
	if err != nil {
		return err
	}
	defer ours.Close()
	if err := createHandWritten(ctx, direct); err != nil {
		return err
	}
	found, err := trial(ctx, direct, partitaWay, ours.tables())
	if err != nil {
		return err
	}
	if found.total() > 0 {
		return errors.New("a promise was broken")
	}
	if _, err := trial(ctx, direct, handWrittenWay, handWrittenTables); err != nil || !*harm {
		return err
	}
	return outages(ctx, ours)
}

func connect(ctx context.Context) (*cluster.Cluster, error) {
	return cluster.Open(ctx, cluster.Options{Hosts: []string{"127.0.0.1:" + *port}})
}

func onNode(ctx context.Context, verb, node string) error {
	log.Printf("%s node %s", verb, node)
	if output, err := exec.CommandContext(ctx, *script, verb, "--node", node, "--port", *port).CombinedOutput(); err != nil {
		return fmt.Errorf("%s node %s: %w: %s", verb, node, err, output)
	}
	return nil
}

// patience is how long after the writers' death the tables may still differ.
const patience = 30 * time.Second

// trial runs one way's load, and compares its tables until they agree.
func trial(ctx context.Context, direct backend.Backend, way string, t tables) (found drift, err error) {
	l := &load{way: way}
	if err := l.run(ctx); err != nil {
		return found, err
	}
	var looked time.Duration
	for {
		if found, err = compare(ctx, direct, t, l.acknowledged); err != nil {
			return found, err
		}
		if looked = time.Since(l.ended); found.total() == 0 || looked > patience-time.Second {
			break
		}
		time.Sleep(time.Second)
	}
	fmt.Printf("%s: %d writes acknowledged in %.0f s, %d refused as duplicates, %d failed; %d writers killed\n",
		way, len(l.acknowledged), l.ended.Sub(l.began).Seconds(), l.refused, l.failed, l.kills)
	fmt.Printf("%s: %.0f s after the last kill: %+v\n", way, looked.Seconds(), found)
	return found, nil
}

// outages takes one node down, and then another.
func outages(ctx context.Context, ours *partita) error {
	if err := onNode(ctx, "kill", "3"); err != nil {
		return err
	}
	const tries = 100
	for i := range tries {
		if err := errors.Join(ours.write(ctx, op{user: int32(i), id: -1}), ours.read(ctx, backend.LocalQuorum)); err != nil {
			return fmt.Errorf("with one node down: %w", err)
		}
	}
	fmt.Printf("one node down: %d quorum writes and reads succeeded\n", tries)
	if err := onNode(ctx, "kill", "2"); err != nil {
		return err
	}
	time.Sleep(patience) // for the last node to conclude that the others are down
	for name, err := range map[string]error{"write": ours.write(ctx, op{id: -2}), "read": ours.read(ctx, backend.LocalQuorum)} {
		if err == nil || diag.From(err).Code != diag.Unavailable {
			return errors.Join(fmt.Errorf("with two nodes down, a quorum %s was not refused as unavailable", name), err)
		}
		fmt.Printf("two nodes down: a quorum %s fails: %s. %s\n", name, diag.From(err).Message, diag.From(err).Hint)
	}
	if err := ours.read(ctx, backend.One); err != nil {
		return fmt.Errorf("with two nodes down, at ONE: %w", err)
	}
	fmt.Println("two nodes down: a read at ONE answers")
	return nil
}
