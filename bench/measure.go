package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// figures are one workload's results on one server.
type figures struct {
	perCPUSecond, perSecond float64
	p99                     time.Duration
}

// measureAll starts a fresh server for each kind of durability that the
// workloads need.
func measureAll(ctx context.Context, c *config, start starter) (map[*workload]figures, error) {
	results := map[*workload]figures{}
	for _, fsync := range []bool{false, true} {
		group := slices.DeleteFunc(slices.Clone(c.workloads), func(w *workload) bool { return w.fsync != fsync })
		if len(group) == 0 {
			continue
		}
		s, err := start(ctx, c, fsync)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(measureGroup(ctx, c, s, group, results), s.stop()); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return results, nil
}

func measureGroup(ctx context.Context, c *config, s *server, group []*workload, results map[*workload]figures) error {
	d := &driver{config: c, address: s.address, data: newDataset(c.rows)}
	log.Printf("%s (process %d): loading %d rows", s.name, s.pid, c.rows)
	if err := d.load(ctx); err != nil {
		return fmt.Errorf("loading: %w", err)
	}
	for i, w := range group {
		warm := s.warm
		if i == 0 {
			warm *= 2
		}
		f, err := d.measureOne(ctx, s, w, warm)
		if err != nil {
			return fmt.Errorf("%s: %w", w.key, err)
		}
		log.Printf("%s: %s: %.0f per CPU second, %.0f per second", s.name, w.key, f.perCPUSecond, f.perSecond)
		results[w] = f
	}
	if _, err := d.drive(ctx, scans, func(last *protocol.Result) bool { return last.PagingState == nil }); err != nil {
		return fmt.Errorf("checking every row: %w", err)
	}
	return nil
}

// once calls a workload's setup or audit on a connection of its own.
func (d *driver) once(ctx context.Context, do func(*client.Conn) error) error {
	conn, err := client.Dial(ctx, d.address, client.Options{})
	if err != nil {
		return err
	}
	defer conn.Close()
	return do(conn)
}

func (d *driver) load(ctx context.Context) error {
	if err := d.once(ctx, func(conn *client.Conn) error { return execAll(conn, schemaStatements...) }); err != nil {
		return err
	}
	// However few requests are measured at a time, loading need not be slow.
	loader := driver{&config{inFlight: 128, connections: 1, version: d.version}, d.address, d.data}
	_, err := loader.drive(ctx, writes, func(*protocol.Result) bool { return d.data.written.Load() >= int64(d.rows) })
	return err
}

func (d *driver) measureOne(ctx context.Context, s *server, w *workload, warm time.Duration) (figures, error) {
	if w.setup != nil {
		if err := d.once(ctx, w.setup); err != nil {
			return figures{}, err
		}
	}
	warmed, err := d.drive(ctx, w, after(warm))
	if err != nil {
		return figures{}, err
	}
	before, err := launch.SettledCPU(ctx, s.pid)
	if err != nil {
		return figures{}, err
	}
	defer s.profile(w.key)()
	done, err := d.drive(ctx, w, after(d.measure))
	if err != nil {
		return figures{}, err
	}
	end, err := launch.SettledCPU(ctx, s.pid)
	if err == nil && w.audit != nil {
		err = d.once(ctx, func(conn *client.Conn) error { return w.audit(conn, warmed.work+done.work) })
	}
	work := float64(done.work)
	return figures{work / (end - before).Seconds(), work / done.elapsed.Seconds(), done.p99()}, err
}
