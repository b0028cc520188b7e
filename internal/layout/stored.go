package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// Format is the newest version of the stored form. Every later release must decode
// it. Format 2 added time buckets of numbers, and declared scans.
const Format = 2

// stored is a Layout as JSON. It spells out every table, support tables too, so
// that a release which designs differently still reads the same rows. It refers
// to the model by names, so that it also fits a model that is only reordered.
type stored struct {
	Format  int                     `json:"format"`
	File    string                  `json:"file"`
	Model   string                  `json:"model"`
	Tables  []storedTable           `json:"tables"`
	Writes  map[string]WritePath    `json:"writes"`
	Queries map[string][]storedRead `json:"queries"`

	Next     *stored  `json:"next,omitempty"`
	Dropping []string `json:"dropping,omitempty"`
}

type storedTable struct {
	Name       string         `json:"name"`
	Role       Role           `json:"role"`
	Entity     string         `json:"entity,omitempty"`
	Partition  []storedColumn `json:"partition_key"`
	Clustering []storedColumn `json:"clustering,omitempty"`
	Columns    []storedColumn `json:"columns,omitempty"`
	Joins      []storedPath   `json:"joins,omitempty"`
	Purpose    Purpose        `json:"purpose,omitempty"`
	Reference  storedPath     `json:"reference,omitempty"`
	Of         string         `json:"of,omitempty"`
}

type storedColumn struct {
	Name       string       `json:"name"`
	Kind       Kind         `json:"kind"`
	Path       storedPath   `json:"path,omitempty"`
	Column     *string      `json:"column,omitempty"`
	Period     model.Period `json:"period,omitempty"`
	Width      int64        `json:"width,omitempty"`
	Buckets    int          `json:"buckets,omitempty"`
	Descending bool         `json:"descending,omitempty"`
	Encoding   Encoding     `json:"encoding,omitempty"`
	Type       string       `json:"type,omitempty"` // of a Protocol column
}

type storedPath []storedReference

type storedReference struct {
	Columns []string `json:"columns"`
	Parent  string   `json:"parent"`
}

type storedRead struct {
	Table string     `json:"table"`
	At    storedPath `json:"at,omitempty"`
	Scan  bool       `json:"scan,omitempty"`
}

// Encode returns the layout's stored form.
func (l *Layout) Encode() ([]byte, error) { return json.Marshal(l.store()) }

func (l *Layout) store() *stored {
	s := &stored{
		Format: l.format(), File: filepath.Base(l.Model.FileName), Model: l.Model.Text,
		Writes: map[string]WritePath{}, Queries: map[string][]storedRead{}, Dropping: l.Dropping,
	}
	if l.Next != nil {
		s.Next = l.Next.store()
	}
	for _, t := range l.Tables {
		s.Tables = append(s.Tables, storeTable(t))
	}
	for e, u := range l.Upkeeps {
		s.Writes[e.Name] = u.Path
	}
	for q, p := range l.Plans {
		for _, r := range p.Reads {
			s.Queries[q.Name] = append(s.Queries[q.Name], storedRead{r.Table.Name, storePath(r.At), r.Scan})
		}
	}
	return s
}

// format returns the oldest format that can hold the layout, so that during an
// upgrade the processes of an earlier release can still follow it.
func (l *Layout) format() int {
	cutsNumbers := slices.ContainsFunc(l.Tables, func(t *Table) bool {
		bucket := t.Bucket(TimeBucket)
		return bucket != nil && bucket.Width > 0
	})
	switch {
	case cutsNumbers, slices.ContainsFunc(slices.Collect(maps.Values(l.Plans)), (*Plan).scans):
		return 2
	case l.Next != nil:
		return l.Next.format()
	}
	return 1
}

func storeTable(t *Table) storedTable {
	s := storedTable{
		Name: t.Name, Role: t.Role, Purpose: t.Purpose, Joins: lists.Map(t.Joins, storePath),
		Partition:  lists.Map(t.Partition, storeColumn),
		Clustering: lists.Map(t.Clustering, storeColumn),
		Columns:    lists.Map(t.Columns, storeColumn),
	}
	if t.Entity != nil {
		s.Entity = t.Entity.Name
	}
	if t.Reference != nil {
		s.Reference = storedPath{storeReference(t.Reference)}
	}
	if t.Of != nil {
		s.Of = t.Of.Name
	}
	return s
}

func storeColumn(c Column) storedColumn {
	s := storedColumn{
		Name: c.Name, Kind: c.Kind, Path: storePath(c.Field.Path), Period: c.Period, Width: c.Width,
		Buckets: c.Buckets, Descending: c.Descending, Encoding: c.Encoding,
	}
	if c.Field.Column != nil {
		s.Column = &c.Field.Column.Name
	}
	if c.Kind == Protocol {
		s.Type = c.Type.String()
	}
	return s
}

func storePath(p model.Path) storedPath { return lists.Map(p.References(), storeReference) }

func storeReference(r *model.Reference) storedReference {
	return storedReference{columnNames(r.Columns), r.Parent.Name}
}

// Decode reverses Encode.
func Decode(data []byte) (*Layout, error) {
	var version struct{ Format int }
	if err := json.Unmarshal(data, &version); err != nil {
		return nil, fmt.Errorf("the stored design is damaged: %w", err)
	}
	if version.Format > Format {
		return nil, fmt.Errorf("the stored design has format %d, and this release reads up to %d: use a newer Partita", version.Format, Format)
	}
	l, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("the stored design is damaged: %w", err)
	}
	return l, nil
}

func decode(data []byte) (*Layout, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	return s.layout()
}

func (s *stored) layout() (*Layout, error) {
	m, faults := model.Compile(s.File, s.Model)
	if len(faults) > 0 {
		return nil, errors.New(faults[0].Message)
	}
	b := s.bind(m)
	if b.planAll(s); b.err == nil && s.Next != nil {
		b.Next, b.err = s.Next.layout()
	}
	return b.Layout, b.err
}

// planAll gives each query the plan that was stored for it.
func (b *binder) planAll(s *stored) {
	for _, q := range b.Model.Queries {
		if q.Select != nil && b.err == nil {
			if b.Plans[q] = b.plan(q.Select, s.Queries[q.Name]); b.Plans[q] == nil {
				b.fail("no plan answers query %s", q.Name)
			}
		}
	}
}

// binder ties a stored form to a model, and keeps the first misfit.
type binder struct {
	*Layout
	err error
}

func (b *binder) fail(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

// bindTables returns a layout of m that has nothing but the stored tables.
func (s *stored) bindTables(m *model.Model) *binder {
	b := &binder{Layout: &Layout{Model: m, Plans: map[*model.Query]*Plan{}, Dropping: s.Dropping}}
	for _, t := range s.Tables {
		b.Tables = append(b.Tables, b.table(t))
	}
	return b
}

// bind returns the stored tables as a layout of m that has no plans yet.
func (s *stored) bind(m *model.Model) *binder {
	b := s.bindTables(m)
	for _, e := range m.Entities {
		if b.Source(e) == nil {
			b.fail("entity %s has no source table", e.Name)
		}
	}
	if b.err != nil {
		return b
	}
	b.Upkeeps = Upkeeps(m, b.data())
	for e, u := range b.Upkeeps {
		u.Path = s.Writes[e.Name]
	}
	return b
}

// data returns the data tables.
func (l *Layout) data() []*Table {
	return slices.DeleteFunc(slices.Clone(l.Tables), func(t *Table) bool { return t.Role == Support })
}

func (b *binder) table(s storedTable) *Table {
	t := &Table{Name: s.Name, Role: s.Role, Purpose: s.Purpose, Entity: b.Model.Entity(s.Entity), Of: b.Table(s.Of)}
	if t.Entity == nil && t.Purpose != Journal {
		b.fail("table %s is of the unknown entity %s", s.Name, s.Entity)
		return t
	}
	column := func(c storedColumn) Column { return b.column(t.Entity, c) }
	t.Partition, t.Clustering, t.Columns = lists.Map(s.Partition, column), lists.Map(s.Clustering, column), lists.Map(s.Columns, column)
	t.Joins = lists.Map(s.Joins, func(p storedPath) model.Path { return b.path(t.Entity, p) })
	if p := b.path(t.Entity, s.Reference); !p.IsRoot() {
		_, t.Reference = p.Last()
	}
	if b.err == nil {
		t.setTypes()
	}
	return t
}

func (b *binder) column(e *model.Entity, s storedColumn) Column {
	c := Column{
		Name: s.Name, Kind: s.Kind, Period: s.Period, Width: s.Width, Buckets: s.Buckets,
		Descending: s.Descending, Encoding: s.Encoding, Type: types.Native(s.Type),
	}
	c.Field.Path = b.path(e, s.Path)
	if s.Column != nil {
		c.Field.Column = EntityAt(e, c.Field.Path).Column(*s.Column)
	}
	if c.Field.Column == nil && (c.matchable() || c.Kind == TimeBucket) {
		b.fail("column %s comes from no column of the model", syntax.QuoteName(s.Name))
	}
	return c
}

func (b *binder) path(e *model.Entity, s storedPath) model.Path {
	var p model.Path
	for _, hop := range s {
		i := slices.IndexFunc(e.References, func(r *model.Reference) bool {
			return r.Parent.Name == hop.Parent && slices.Equal(columnNames(r.Columns), hop.Columns)
		})
		if i < 0 {
			b.fail("entity %s has no reference to %s", e.Name, hop.Parent)
			break
		}
		p, e = p.Then(e.References[i]), e.References[i].Parent
	}
	return p
}

// plan answers a query by stored reads, or returns nil.
func (b *binder) plan(q *model.Select, reads []storedRead) *Plan {
	var tables []Access
	for _, r := range reads {
		t := b.Table(r.Table)
		if t == nil {
			return nil
		}
		tables = append(tables, Access{Table: t, At: b.path(q.Root, r.At), Scan: r.Scan})
	}
	return Answer(q, tables...)
}
