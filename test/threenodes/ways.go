package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/store"
)

const partitaWay, handWrittenWay = "partita", "hand-written"

type writer interface {
	write(context.Context, op) error
}

func openWriter(ctx context.Context, way string) (writer, error) {
	if way == partitaWay {
		return openPartita(ctx)
	}
	c, err := connect(ctx)
	return &handWritten{session{Backend: c}}, err
}

// session runs statements at LOCAL_QUORUM, and prepares each once.
type session struct {
	backend.Backend
	statements sync.Map
}

// call is a statement's text and values.
type call struct {
	text   string
	values [][]byte
}

func cql(text string, values ...[]byte) call { return call{text, values} }

// send runs one call, or several as a logged batch.
func (s *session) send(ctx context.Context, level backend.Consistency, calls ...call) ([][][]byte, error) {
	batch := &backend.Batch{Kind: syntax.Logged}
	for _, c := range calls {
		stmt, known := s.statements.Load(c.text)
		if !known {
			parsed, err := syntax.Parse(c.text)
			if err != nil {
				return nil, err
			}
			if stmt, err = s.Prepare(ctx, *keyspace, parsed); err != nil {
				return nil, err
			}
			s.statements.Store(c.text, stmt)
		}
		batch.Statements = append(batch.Statements, backend.Bound{Statement: stmt.(backend.Statement), Values: c.values})
	}
	var table backend.Table
	requests := []backend.Request{{Batch: batch, Consistency: level, Sink: &table}}
	if len(calls) == 1 {
		requests[0].Bound, requests[0].Batch = batch.Statements[0], nil
	}
	s.Run(ctx, requests)
	return table.Rows, requests[0].Err
}

var setOfInts = types.SetOf(types.Int)

func (o op) values() (user, team, writes []byte) {
	return types.Int32(o.user), types.Int32(o.team), setOfInts.Join(nil, [][]byte{types.Int32(o.id)})
}

const modelText = `
CREATE ENTITY users (id int PRIMARY KEY, email text UNIQUE, team int DISTINCT 20, writes set<int>) WITH rows = 400;
CREATE QUERY by_email AS SELECT id, email, team FROM users WHERE email = ?;
CREATE QUERY by_team AS SELECT id, email, team FROM users WHERE team = ?;`

type partita struct {
	session
	store *store.Store
}

func openPartita(ctx context.Context) (*partita, error) {
	m, faults := model.Compile(*keyspace+".cql", modelText)
	if len(faults) > 0 {
		return nil, faults[0]
	}
	result, err := design.Design(m)
	if err != nil {
		return nil, err
	}
	c, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, c, result.Layout, store.Options{})
	return &partita{session{Backend: s}, s}, err
}

func (p *partita) tables() tables {
	l := p.store.Layouts()[0]
	read := func(query string) string { return l.Plans[l.Model.Query(query)].Reads[0].Table.Name }
	return tables{source: l.Source(l.Model.Entities[0]).Name, byEmail: read("by_email"), byTeam: read("by_team")}
}

func (p *partita) write(ctx context.Context, o op) error {
	user, team, id := o.values()
	c := cql("UPDATE users SET team = ?, writes = writes + ? WHERE id = ?", team, id, user)
	if o.email != "" {
		c = cql("UPDATE users SET email = ?, team = ?, writes = writes + ? WHERE id = ?", []byte(o.email), team, id, user)
	}
	_, err := p.send(ctx, backend.LocalQuorum, c)
	return err
}

func (p *partita) read(ctx context.Context, level backend.Consistency) error {
	rows, err := p.send(ctx, level, cql("SELECT id, email, team FROM users WHERE team = 0"))
	if err == nil && len(rows) == 0 {
		return errors.New("a read found no rows")
	}
	return err
}

// handWritten reads the row, looks whether the address is free, and then writes
// every table in one logged batch.
type handWritten struct{ session }

var handWrittenTables = tables{source: "hand_users", byEmail: "hand_by_email", byTeam: "hand_by_team"}

func createHandWritten(ctx context.Context, direct backend.Backend) error {
	for _, table := range []string{
		"hand_users (id int PRIMARY KEY, email text, team int, writes set<int>)",
		"hand_by_email (email text PRIMARY KEY, id int, team int)",
		"hand_by_team (team int, id int, email text, PRIMARY KEY (team, id))",
	} {
		if _, err := backend.Exec(ctx, direct, *keyspace, "CREATE TABLE "+table); err != nil {
			return err
		}
	}
	return nil
}

func (h *handWritten) write(ctx context.Context, o op) error {
	user, team, id := o.values()
	rows, err := h.send(ctx, backend.LocalQuorum, cql("SELECT email, team FROM hand_users WHERE id = ?", user))
	if err != nil {
		return err
	}
	var email, oldTeam []byte
	if len(rows) > 0 {
		email, oldTeam = rows[0][0], rows[0][1]
	}
	batch := []call{cql("UPDATE hand_users SET team = ?, writes = writes + ? WHERE id = ?", team, id, user)}
	if oldTeam != nil && string(oldTeam) != string(team) {
		batch = append(batch, cql("DELETE FROM hand_by_team WHERE team = ? AND id = ?", oldTeam, user))
	}
	if o.email != "" && o.email != string(email) {
		if rows, err = h.send(ctx, backend.LocalQuorum, cql("SELECT id FROM hand_by_email WHERE email = ?", []byte(o.email))); err != nil {
			return err
		} else if len(rows) > 0 {
			return fmt.Errorf("%s: %w", o.email, diag.ErrNotUnique)
		}
		if email != nil {
			batch = append(batch, cql("DELETE FROM hand_by_email WHERE email = ?", email))
		}
		email = []byte(o.email)
		batch = append(batch, cql("UPDATE hand_users SET email = ? WHERE id = ?", email, user))
	}
	batch = append(batch, cql("INSERT INTO hand_by_team (team, id, email) VALUES (?, ?, ?)", team, user, email))
	if email != nil {
		batch = append(batch, cql("INSERT INTO hand_by_email (email, id, team) VALUES (?, ?, ?)", email, user, team))
	}
	_, err = h.send(ctx, backend.LocalQuorum, batch...)
	return err
}
