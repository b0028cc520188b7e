package cluster

import (
	"context"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// effect is what running a statement does, which decides what it may run beside
// and whether it may be sent twice.
type effect uint8

const (
	reads effect = iota
	// overwrites is a write that leaves the same result however often it is sent
	// with one timestamp.
	overwrites
	// accumulates is any other write without a condition.
	accumulates
	conditional
	changesSchema
)

type statement struct {
	signature backend.Signature
	text      string
	effect    effect
	single    bool // an INSERT, UPDATE or DELETE, which may stand in a batch

	// Of DDL, whose reply gocql does not pass on.
	keyspace string
	ddl      syntax.DDL
}

func (s *statement) Signature() *backend.Signature { return &s.signature }

// Prepare implements backend.Backend. USE and DESCRIBE are for package system.
func (c *Cluster) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	if parsed.NotCQL != nil {
		return nil, parsed.NotCQL
	}
	s := &statement{text: qualified(parsed, keyspace), keyspace: keyspace}
	switch node := parsed.Statement.(type) {
	case *syntax.Select:
	case *syntax.Insert, *syntax.Update, *syntax.Delete, *syntax.Batch:
		s.effect = c.effectOf(keyspace, parsed)
		_, s.single = query.WrittenTable(node)
	case syntax.DDL:
		s.effect, s.ddl = changesSchema, node
		return s, nil
	case *syntax.Truncate, syntax.Access:
		s.effect = changesSchema
		return s, nil
	case *syntax.Unsupported:
		return nil, node.Err()
	default:
		return nil, diag.Invalidf("this statement needs a connection; it cannot be run on the database itself").At(node)
	}
	meta, err := c.session.StatementMetadata(ctx, s.text, "")
	if err != nil {
		return nil, translate(err, reads)
	}
	s.signature = backend.Signature{Params: specs(meta.BindColumns), PartitionKey: meta.PKBindColumnIndexes}
	if s.effect == reads {
		s.signature.Columns = specs(meta.ResultColumns)
	}
	return s, nil
}

// qualified returns a statement's text with the keyspace before each name that
// lacks one, since the connections are shared by all keyspaces.
func qualified(parsed *syntax.Parsed, keyspace string) string {
	span := parsed.Statement.Pos()
	var b strings.Builder
	for _, name := range namesIn(parsed.Statement) {
		if name.Keyspace == "" && keyspace != "" {
			b.WriteString(parsed.Source[span.Start:name.Start] + " " + syntax.QuoteName(keyspace) + ".")
			span.Start = name.Start
		}
	}
	text := b.String() + parsed.Source[span.Start:span.End]
	// gocql prepares a statement only if its first and, for a batch, its last
	// word stand between spaces.
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	first := len(text) - len(strings.TrimLeft(text, letters))
	if _, isBatch := parsed.Statement.(*syntax.Batch); isBatch {
		last := len(strings.TrimRight(text, letters))
		text = text[:last] + " " + text[last:]
	}
	return text[:first] + " " + text[first:]
}

// namesIn lists, in the order of the text, the names that belong to a keyspace.
func namesIn(stmt syntax.Statement) (names []syntax.QualifiedName) {
	switch s := stmt.(type) {
	case *syntax.Batch:
		for _, inner := range s.Statements {
			names = append(names, namesIn(inner)...)
		}
	case *syntax.Select:
		names = append(names, s.From)
	case *syntax.Truncate:
		names = append(names, s.Table)
	case *syntax.CreateTable:
		names = append(names, s.Name)
	case *syntax.AlterTable:
		names = append(names, s.Name)
	case *syntax.CreateType:
		names = append(names, s.Name)
	case *syntax.AlterType:
		names = append(names, s.Name)
	case *syntax.CreateIndex:
		names = append(names, s.Table)
	case *syntax.Drop:
		if s.Kind != syntax.KeyspaceObject {
			names = append(names, s.Name)
		}
	case *syntax.Grant:
		names = tableIn(s.On)
	case *syntax.ListPermissions:
		names = tableIn(s.On)
	default:
		if name, ok := query.WrittenTable(stmt); ok {
			names = append(names, name)
		}
	}
	return names
}

func tableIn(on syntax.Resource) []syntax.QualifiedName {
	if on.Kind != syntax.OneTable {
		return nil
	}
	return []syntax.QualifiedName{on.QualifiedName}
}

// effectOf classifies a write or batch. Where in doubt, it is not sent twice.
func (c *Cluster) effectOf(keyspace string, parsed *syntax.Parsed) effect {
	writes := []syntax.Statement{parsed.Statement}
	if batch, ok := parsed.Statement.(*syntax.Batch); ok {
		writes = batch.Statements
	}
	result := overwrites
	for _, write := range writes {
		if syntax.ConditionsOf(write).Any() {
			return conditional
		}
		if !repeatable(c.Catalog(), keyspace, write, len(parsed.Markers)) {
			result = accumulates
		}
	}
	return result
}

// repeatable reports a write that touches no counter and no list (whose cells
// are new each time, even when it is overwritten), and calls no function, which
// might be now or uuid.
func repeatable(catalog *schema.Catalog, keyspace string, write syntax.Statement, markers int) bool {
	batch, err := query.NewBatch(eval.NewScope(catalog, keyspace, markers), catalog, keyspace, write)
	if err != nil {
		return false
	}
	plan := batch.Writes[0]
	return !callsFunction(write) && !slices.ContainsFunc(slices.Concat(plan.Regular, plan.Static), func(op *query.Operation) bool {
		t := op.Column.Type
		return op.Action != query.Clear && (t.Kind == types.KindCounter || t.Kind == types.KindList && !t.Frozen)
	})
}

func callsFunction(write syntax.Statement) (calls bool) {
	var terms []syntax.Expr
	var where []syntax.Relation
	switch w := write.(type) {
	case *syntax.Insert:
		terms = slices.Clip(w.Values)
	case *syntax.Update:
		for _, a := range w.Set {
			terms = append(terms, a.Target, a.Value)
		}
		where = w.Where
	case *syntax.Delete:
		terms, where = slices.Clip(w.Targets), w.Where
	}
	for _, rel := range where {
		if terms = append(terms, rel.List...); rel.Right != nil {
			terms = append(terms, rel.Right)
		}
	}
	for _, term := range terms {
		syntax.Walk(term, func(x syntax.Expr) bool {
			_, isCall := x.(*syntax.Call)
			calls = calls || isCall
			return !calls
		})
	}
	return calls
}
