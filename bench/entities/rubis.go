package entities

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/model"
)

// transactionRate is how many of RUBiS's transactions a second its queries' rates stand for.
const transactionRate = 69.13

var declaredSelect = regexp.MustCompile(`AS\s+SELECT`)

// rubis runs the bidding mix on a tenth of the example's items, and of what refers to
// them. All the users and categories are there, and a tenth of them are used, so
// every list is as long as in the whole.
func (b *bench) rubis(ctx context.Context) error {
	root, err := launch.Root(ctx)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(root, "examples/rubis/rubis.cql"))
	if err != nil {
		return err
	}
	ours, err := b.newAuction(ctx, "rubis", string(text))
	if err != nil {
		return err
	}
	pinned, err := b.newAuction(ctx, "rubis_pinned", declaredSelect.ReplaceAllString(string(text), "AND layout = 'lookup' $0"))
	if err != nil {
		return err
	}
	if err := forEach(ctx, 5*len(ours.statements), func(ctx context.Context, i int) error { return ours.agrees(ctx, pinned, i) }); err != nil {
		return err
	}
	costs, err := b.compare(ctx, b.crowd(ours.mix), b.crowd(pinned.mix))
	if err == nil {
		calls := ours.rates[len(ours.rates)-1] / transactionRate
		b.report("Cluster: a RUBiS transaction", serverCPU, costs[0].cpu*calls, costs[1].cpu*calls, "every query pinned to `lookup`", timesLess(4))
	}
	return err
}

// auction is RUBiS in one design. Its rows follow from their numbers, all but their keys.
type auction struct {
	*database
	ids        map[string][][]byte // by entity
	parents    map[string]string   // the entity that a column's name refers to
	statements []backend.Statement // beside the model's queries
	rates      []float64           // of those, summed up to each
}

func (b *bench) newAuction(ctx context.Context, name, text string) (*auction, error) {
	db, err := b.deploy(ctx, name, text, true)
	if err != nil {
		return nil, err
	}
	a := &auction{database: db, ids: map[string][][]byte{}, parents: map[string]string{}}
	for _, e := range db.model.Entities {
		rows := int(e.Rows.Value)
		used := max(b.sized(rows/10), 1)
		switch e.Name {
		case "regions":
			used = rows
		case "users", "categories":
		default:
			rows = used
		}
		if err := a.load(ctx, e, rows); err != nil {
			return nil, fmt.Errorf("loading %s: %w", e.Name, err)
		}
		a.ids[e.Name] = a.ids[e.Name][:used]
	}
	total := 0.0
	for _, q := range db.model.Queries {
		stmt, err := db.prepare(ctx, q.Parsed.Text())
		if err != nil {
			return nil, err
		}
		total += q.PerSecond.Value
		a.statements, a.rates = append(a.statements, stmt), append(a.rates, total)
	}
	return a, nil
}

func (a *auction) load(ctx context.Context, e *model.Entity, rows int) error {
	for _, ref := range e.References {
		a.parents[ref.Columns[0].Name] = ref.Parent.Name
	}
	var columns []string
	for _, c := range e.Columns {
		if c.Default == nil {
			columns = append(columns, c.Name)
		}
	}
	insert, err := a.prepare(ctx, "INSERT INTO "+e.Name+" ("+strings.Join(columns, ", ")+") VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")")
	if err != nil {
		return err
	}
	ids := make([][]byte, rows)
	err = forEach(ctx, rows, func(ctx context.Context, i int) error {
		values := a.values(insert, rand.New(rand.NewPCG(uint64(i), uint64(rows))))
		generated, err := a.run(ctx, insert, values...)
		if ids[i] = values[0]; len(generated) > 0 {
			ids[i] = generated[0][0]
		}
		return err
	})
	a.ids[e.Name] = ids
	return err
}

func (a *auction) values(stmt backend.Statement, r *rand.Rand) [][]byte {
	values := make([][]byte, len(stmt.Signature().Params))
	for i, p := range stmt.Signature().Params {
		values[i] = a.value(p, r, len(stmt.Signature().Columns) > 0)
	}
	return values
}

func (a *auction) value(p schema.ColumnSpec, r *rand.Rand, reading bool) []byte {
	entity, refers := a.parents[p.Name]
	if !refers {
		entity = p.Table
	}
	switch n := r.Int64N(1e9); {
	case p.Type.Kind == types.KindUUID && a.ids[entity] == nil:
		return types.NewUUID()
	case p.Type.Kind == types.KindUUID:
		return a.ids[entity][n%int64(len(a.ids[entity]))]
	case p.Type.Kind == types.KindText:
		text := make([]byte, int(a.model.Entity(entity).Column(p.Name).Bytes.Value))
		for i := range text {
			text[i] = 'a' + byte(r.IntN(26))
		}
		return text
	case p.Type.Kind == types.KindDouble:
		return types.Float64(float64(n))
	case reading: // a range that holds every row
		return types.Int64(0)
	default:
		return types.Int64(n)
	}
}

// mix makes one call, chosen by the queries' rates.
func (a *auction) mix(ctx context.Context, i int) error {
	r := rand.New(rand.NewPCG(uint64(i), 1))
	q, _ := slices.BinarySearch(a.rates, r.Float64()*a.rates[len(a.rates)-1])
	stmt := a.statements[q]
	rows, err := a.run(ctx, stmt, a.values(stmt, r)...)
	if params := stmt.Signature().Params; err == nil && len(params) == 1 && params[0].Name == "id" && len(rows) != 1 {
		return fmt.Errorf("%s has %d rows", a.model.Queries[q].Name, len(rows))
	}
	return err
}

// agrees checks that two designs give a query the same answer, keys aside.
func (a *auction) agrees(ctx context.Context, other *auction, i int) error {
	i, seed := i%len(a.statements), uint64(i)
	q := a.model.Queries[i]
	if q.Select == nil {
		return nil
	}
	var answers [2][]string
	for side, design := range []*auction{a, other} {
		stmt := design.statements[i]
		rows, err := design.run(ctx, stmt, design.values(stmt, rand.New(rand.NewPCG(seed, 2)))...)
		if err != nil {
			return err
		}
		for _, row := range rows {
			var text []byte
			for n, c := range stmt.Signature().Columns {
				if c.Type.Kind != types.KindUUID && (q.Select.Limit == nil || len(q.Select.OrderBy) > 0) { // or else any rows will do
					text = types.AppendPart(text, row[n])
				}
			}
			answers[side] = append(answers[side], string(text))
		}
		slices.Sort(answers[side])
	}
	if !slices.Equal(answers[0], answers[1]) {
		return fmt.Errorf("the designs answer %s differently, with %d and %d rows", q.Name, len(answers[0]), len(answers[1]))
	}
	return nil
}
