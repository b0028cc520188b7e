package partita

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// Model is the text of a model file. It is designed once, when it is first
// opened, and may be opened on any number of targets.
type Model struct {
	file   diag.File
	layout func() (*layout.Layout, error)
}

// NewModel returns the model with that text. The file's name shows in errors, and
// names the keyspace if the text does not. [Open] reports any mistakes.
func NewModel(fileName, text string) *Model {
	m := &Model{file: diag.File{Name: fileName, Text: text}}
	m.layout = sync.OnceValues(m.design)
	return m
}

// InKeyspace returns the same model under another keyspace's name, as for a staging copy
// on one cluster. The name must need no quotes, and the model must leave out CREATE
// KEYSPACE; [Open] reports either mistake. A keyspace that exists keeps its replication.
func (m *Model) InKeyspace(name string) *Model {
	moved := &Model{file: diag.File{Name: name + ".cql", Text: m.file.Text}}
	moved.layout = sync.OnceValues(func() (*layout.Layout, error) {
		l, err := moved.design()
		switch {
		case err != nil || l.Model.Keyspace == name:
			return l, err
		case l.Model.KeyspaceDeclared:
			return nil, fmt.Errorf("%s cannot move to keyspace %q, since it has a CREATE KEYSPACE %s", m.file.Name, name, l.Model.Keyspace)
		}
		return nil, fmt.Errorf("%q cannot name a model's keyspace; %s could", name, l.Model.Keyspace)
	})
	return moved
}

func (m *Model) design() (*layout.Layout, error) {
	compiled, mistakes := model.Compile(m.file.Name, m.file.Text)
	if len(mistakes) > 0 {
		var report strings.Builder
		for _, mistake := range mistakes {
			report.WriteString(m.file.Render("error", mistake))
		}
		return nil, errors.New(strings.TrimSpace(report.String()))
	}
	result, err := design.Design(compiled)
	if err != nil {
		return nil, err
	}
	return result.Layout, nil
}

// Statement returns a statement on the model's entities or tables, for generated
// code to run. The name shows in errors, logs and traces. Each [DB] prepares a
// statement when it is first run and keeps it, so make it once.
func (m *Model) Statement(name, cql string) *Statement {
	return &Statement{model: m, call: Call{Name: name, CQL: cql}}
}
