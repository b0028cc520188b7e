package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/partita-db/partita/bench/entities"
	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// figures are one trial's results on one server.
type figures struct {
	perCPUSecond, perSecond float64
	p99                     time.Duration
}

// results are all that was measured on one server.
type results struct {
	trials     map[trial]figures
	jobs       map[*job]time.Duration
	entityRows []entities.Row
	start      time.Duration // from the process's start to its first answer
	memory     int           // resident bytes at that time
}

// session is a server's turn to be measured.
type session struct {
	*config
	results
	server   *server
	datasets map[int]*dataset // those loaded, by their rows
}

// measureAll returns what it has measured even if it fails.
func measureAll(ctx context.Context, c *config, start starter) (*results, error) {
	s := &session{config: c, datasets: map[int]*dataset{}}
	s.results = results{trials: map[trial]figures{}, jobs: map[*job]time.Duration{}}
	var err error
	if s.server, err = start(ctx, c); err != nil {
		return &s.results, err
	}
	if err := errors.Join(s.run(ctx), s.server.stop()); err != nil {
		return &s.results, fmt.Errorf("%s: %w", s.server.name, err)
	}
	return &s.results, nil
}

// run goes on after a failure, since what is left takes long and may yet succeed.
func (s *session) run(ctx context.Context) (err error) {
	note := func(failure error) {
		if failure != nil && ctx.Err() == nil {
			log.Printf("%s: FAILED: %v", s.server.name, failure)
			err = errors.Join(err, failure)
		}
	}
	note(s.measureStart(ctx))
	var fsynced []trial
	for _, t := range s.config.trials() {
		if t.workload.fsync {
			fsynced = append(fsynced, t)
		} else {
			note(s.measureTrial(ctx, t))
		}
	}
	if s.server.isCassandra && len(s.entityKeys) > 0 {
		note(s.measureEntities(ctx))
	}
	if s.config.jobs {
		note(s.measureJobs(ctx))
	}
	if len(fsynced) > 0 && ctx.Err() == nil {
		log.Printf("%s: restarting, to fsync before each reply", s.server.name)
		note(s.server.restartFsynced(ctx))
	}
	for _, t := range fsynced {
		note(s.measureTrial(ctx, t))
	}
	for _, data := range s.datasets {
		note(s.checkEveryRow(ctx, data))
	}
	return cmp.Or(err, ctx.Err())
}

func (s *session) checkEveryRow(ctx context.Context, data *dataset) error {
	if _, err := s.bulk(data).drive(ctx, scans, func(last *protocol.Result) bool { return last.PagingState == nil }); err != nil {
		return fmt.Errorf("checking every row: %w", err)
	}
	return nil
}

// bulk returns a driver for work that is not measured, and need not be slow.
func (s *session) bulk(data *dataset) *driver {
	return &driver{&shape{inFlight: 128, connections: 1}, s.version, s.server.address, data}
}

// dataset returns the dataset of so many rows, having loaded it the first time.
func (s *session) dataset(ctx context.Context, rows int) (*dataset, error) {
	if data := s.datasets[rows]; data != nil {
		return data, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	log.Printf("%s (process %d): loading %d rows", s.server.name, s.server.pid, rows)
	data := newDataset(rows)
	s.datasets[rows] = data
	if err := s.connected(ctx, data.create); err != nil {
		return nil, err
	}
	_, err := s.bulk(data).drive(ctx, writes, func(*protocol.Result) bool { return data.written.Load() >= int64(rows) })
	return data, err
}

// connected calls do with a connection of its own.
func (s *session) connected(ctx context.Context, do func(*client.Conn) error) error {
	conn, err := client.Dial(ctx, s.server.address, client.Options{})
	if err != nil {
		return err
	}
	defer conn.Close()
	return do(conn)
}

// within is connected, in a dataset's keyspace.
func (s *session) within(ctx context.Context, data *dataset, do func(*client.Conn) error) error {
	return s.connected(ctx, func(conn *client.Conn) error {
		if err := data.use(conn); err != nil {
			return err
		}
		return do(conn)
	})
}

func (s *session) measureTrial(ctx context.Context, t trial) error {
	f, err := s.measureWarm(ctx, t)
	if err != nil {
		return fmt.Errorf("%s, %s: %w", t.shape.title, t.workload.key, err)
	}
	log.Printf("%s: %s %s: %.0f per CPU second, %.0f per second, p99 %v", s.server.name, t.shape.key, t.workload.key, f.perCPUSecond, f.perSecond, f.p99)
	s.results.trials[t] = f
	return nil
}

func (s *session) measureWarm(ctx context.Context, t trial) (figures, error) {
	w := t.workload
	data, err := s.dataset(ctx, t.shape.rows)
	if err != nil {
		return figures{}, err
	}
	if _, ready := data.work[w]; !ready && w.setup != nil {
		if err := s.within(ctx, data, func(conn *client.Conn) error { return w.setup(conn, data) }); err != nil {
			return figures{}, err
		}
	}
	d := &driver{t.shape, s.version, s.server.address, data}
	lanes, err := d.connect(ctx, w)
	defer lanes.close()
	if err != nil {
		return figures{}, err
	}
	err = launch.Warm(s.server.pid, s.warm, func(turn time.Duration, light bool) error {
		running := lanes
		if light {
			running = lanes.firstCaller()
		}
		done, err := running.run(after(turn))
		data.work[w] += done.work
		return err
	})
	if err != nil {
		return figures{}, err
	}
	before, err := launch.SettledCPU(ctx, s.server.pid)
	if err != nil {
		return figures{}, err
	}
	defer s.server.profile(t.shape.key + "-" + w.key)()
	done, err := lanes.run(after(s.measure))
	if err != nil {
		return figures{}, err
	}
	end, err := launch.SettledCPU(ctx, s.server.pid)
	if data.work[w] += done.work; err == nil && w.audit != nil {
		err = s.within(ctx, data, func(conn *client.Conn) error { return w.audit(conn, data.work[w]) })
	}
	work := float64(done.work)
	return figures{work / (end - before).Seconds(), work / done.elapsed.Seconds(), done.p99()}, err
}
