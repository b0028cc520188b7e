package holder

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
)

// ErrAbsent is the error of reaching for a server where none holds the folder.
var ErrAbsent = errors.New("no server holds the data folder")

// Server is the partita serve that holds a data folder. It is a backend.Backend,
// whose catalog stays as it was when the server was reached.
type Server struct {
	Layouts []*layout.Layout
	dir     string
	catalog *schema.Catalog
}

// Reach finds the server that holds dir.
func Reach(ctx context.Context, dir string) (*Server, error) {
	s := &Server{dir: dir}
	body, err := s.ask(ctx, http.MethodGet, "database", nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var d description
	if err := json.NewDecoder(body).Decode(&d); err != nil {
		return nil, s.lost(ctx, err)
	}
	for _, stored := range d.Layouts {
		l, err := layout.Decode(stored)
		if err != nil {
			return nil, err
		}
		s.Layouts = append(s.Layouts, l)
	}
	if s.catalog, err = schema.Decode(d.Outline); err != nil {
		return nil, err
	}
	for keyspace, tables := range d.Tables {
		for _, stored := range tables {
			if err := s.catalog.DecodeTable(keyspace, stored); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// Command has the server run a command, and returns its exit code. If ctx ends,
// the command is interrupted.
func (s *Server) Command(ctx context.Context, c Command, stdout, stderr io.Writer) (exit int, err error) {
	request, err := json.Marshal(c)
	if err != nil {
		return 0, err
	}
	body, err := s.ask(ctx, http.MethodPost, "command", request)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	for events := json.NewDecoder(body); ; {
		var e event
		if err := events.Decode(&e); err != nil {
			return 0, s.lost(ctx, err)
		}
		if e.Exit != nil {
			return *e.Exit, nil
		}
		if len(e.Stderr) > 0 {
			_, err = stderr.Write(e.Stderr)
		} else {
			_, err = stdout.Write(e.Stdout)
		}
		if err != nil {
			return 0, err
		}
	}
}

func (s *Server) ask(ctx context.Context, method, route string, body []byte) (io.ReadCloser, error) {
	socket, err := engine.Socket{Dir: s.dir, Name: commandSocket}.Dial(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), ErrAbsent)
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://partita/"+route, bytes.NewReader(body))
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	transport := http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return socket, nil }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, s.lost(ctx, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		why, _ := io.ReadAll(response.Body) // as much as arrives
		return nil, fmt.Errorf("the server that holds %s refuses: %s", s.dir, bytes.TrimSpace(why))
	}
	return response.Body, nil
}

func (s *Server) lost(ctx context.Context, err error) error {
	return cmp.Or(ctx.Err(), fmt.Errorf("the server that holds %s has stopped: %w", s.dir, err))
}
