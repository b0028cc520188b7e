package main

import (
	"context"
	"errors"
	"os"

	"github.com/partita-db/partita/bench/entities"
	"github.com/partita-db/partita/internal/launch"
)

// measureEntities runs in Cassandra's turn, since it compares with Cassandra and runs on it.
func (s *session) measureEntities(ctx context.Context) (err error) {
	dir, err := scratchFolder()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	program, err := launch.Build(ctx, dir)
	if err != nil {
		return err
	}
	s.entityRows, err = entities.Run(ctx, entities.Options{
		Cassandra: s.server.address, CassandraPID: s.server.pid, Partita: program, Dir: dir,
		Warm: s.warm, Measure: s.measure, Quick: s.quick, Only: s.entityKeys,
	})
	return err
}
