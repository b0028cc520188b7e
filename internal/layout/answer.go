package layout

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/model"
)

// Access names a table to read for a query.
type Access struct {
	Table *Table
	// At leads from the query's root to the table's entity.
	At model.Path
	// Scan reads every partition of a source. A declared query does so only if its
	// rows are too many for one list.
	Scan bool
}

// Plan is how a query is answered: by Reads, then Fetches, then Filters, and
// last by sorting if Sort is set.
type Plan struct {
	Query *model.Select
	// Reads is usually one read of a table of the root. Otherwise it starts at
	// an ancestor and descends to the root, and each read after the first is
	// made once for each row of the one before.
	Reads []Read
	// Fetches complete each row. A fetch's key comes from Reads or from the
	// fetches before it.
	Fetches []Fetch
	// Filters are the predicates, as indexes in Query.Where, that no key applies.
	Filters []int
	// Sort is set when the reads do not give the order of ORDER BY, or do not
	// keep groups together. Each page then reads all the rows that match.
	Sort bool
}

// scans reports whether there is a plan, and it reads a whole source.
func (p *Plan) scans() bool { return p != nil && p.Reads[0].Scan }

// Read is a read of one slice from each of some partitions of a table.
type Read struct {
	Access
	// Key has an entry for each column of the partition key, and then for each
	// leading clustering column that is fixed. It is empty for a scan.
	Key []Binding
	// Lower and Upper bound the next clustering column. Each is an index in
	// Query.Where, or -1.
	Lower, Upper int
	// Reversed is set when the table is read against its clustering order.
	Reversed bool
	// Order is the order in which the partitions are merged. Its fields are
	// those of the free clustering columns and those that Key takes from IN.
	Order []model.Order
	// Single is set when each combination of key values has at most one row.
	Single bool
}

// Binding says where a key column's value comes from. From zero up it is an
// index in Query.Where, of =, IN or CONTAINS.
type Binding int

// The bindings that are not predicates.
const (
	Computed Binding = -1 - iota // a constant, or the one bucket that the rest of the key implies
	Every                        // each hash bucket, or each time bucket of the range
	Joined                       // the row of the read before
)

// Fetch is a read of one row, by its identity, from an entity's source. A row
// for which it finds nothing is dropped.
type Fetch struct {
	At model.Path
	// Fields are those that the reads lack. With none, the fetch only proves
	// that the ancestor exists, or reads a TTL.
	Fields []model.Field
}

// FetchBatch is the most keys that one request of a fetch asks for. ScyllaDB
// allows a hundred.
const FetchBatch = 25

// FetchedInBatches reports whether one request can fetch several rows of a
// source table, which takes a key of one column.
func (t *Table) FetchedInBatches() bool { return len(t.Partition) == 1 && len(t.Clustering) == 0 }

// Answer says whether and how a query is answered by reading the given tables,
// and returns nil if it is not. Any number of fetches and filters may be needed,
// and a sort: whether those are worth their cost is for the caller to judge.
//
// The tables need not have been through New. Finishing a table keeps its reads
// possible, and can only spare fetches.
func Answer(q *model.Select, tables ...Access) *Plan {
	a := answerer{Query: q}
	for _, access := range tables {
		if !a.read(access) {
			return nil
		}
	}
	if len(tables) == 0 || !tables[len(tables)-1].At.IsRoot() {
		return nil
	}
	plan := a.Plan
	plan.complete()
	return &plan
}

// answerer builds a plan one read at a time.
type answerer struct {
	Plan
	joined   []model.Field // the identity of the last read's rows
	arranged bool          // some read has been asked for the query's order
}

func (a *answerer) read(access Access) bool {
	q, t := a.Query, access.Table
	if t.Entity != EntityAt(q.Root, access.At) || !a.descends(access.At) {
		return false
	}
	r := Read{Access: access, Lower: -1, Upper: -1}
	if access.Scan {
		if t.Role != Source || len(a.Reads) > 0 {
			return false
		}
	} else if !a.bind(&r) {
		return false
	}
	for _, p := range t.Required() {
		if !slices.Contains(q.Joins, extend(access.At, p)) {
			return false
		}
	}
	a.arrange(&r)
	a.Reads = append(a.Reads, r)
	if !access.At.IsRoot() {
		a.joined = access.At.ForeignKey()
	}
	return true
}

// arrange asks the first read that can find several rows for the query's order.
func (a *answerer) arrange(r *Read) {
	if q := a.Query; !a.arranged && (!r.Single || len(r.listed(q)) > 0) {
		a.arranged = true
		if a.Sort = !r.arrange(q, q.OrderBy, q.GroupBy); !a.Sort {
			return
		}
	}
	r.arrange(a.Query, nil, nil)
}

// descends reports whether the next read may be of the rows at a path.
func (a *answerer) descends(at model.Path) bool {
	if len(a.Reads) == 0 {
		return at.IsRoot() || slices.Contains(a.Query.Joins, at)
	}
	for p := a.Reads[len(a.Reads)-1].At; !p.IsRoot(); {
		if p, _ = p.Last(); p == at {
			return true
		}
	}
	return false
}

// bind finds values for the table's key, and reports whether they are enough.
func (a *answerer) bind(r *Read) bool {
	t := r.Table
	for i := range t.Partition {
		b, ok := Computed, true
		if c := &t.Partition[i]; c.matchable() {
			b, ok = a.equality(r.At, c)
		}
		if !ok {
			return false
		}
		r.Key = append(r.Key, b)
	}
	for i := range t.Clustering {
		b, ok := a.equality(r.At, &t.Clustering[i])
		if !ok {
			break
		}
		r.Key = append(r.Key, b)
	}
	free := r.Free()
	if slices.ContainsFunc(free, func(c Column) bool { return c.Kind != Value }) {
		return false // a row would be listed once for each of its elements
	}
	if len(free) > 0 {
		r.Lower, r.Upper = bounds(a.Query, Rebase(r.At, free[0].Field))
	}
	for _, f := range a.joined {
		if !r.fixes(f) {
			return false
		}
	}
	r.Single = r.fixesAll(t.Entity.Key) ||
		slices.ContainsFunc(t.Entity.Uniques, func(u *model.Unique) bool { return r.fixesAll(u.Columns) })
	return r.bindBuckets()
}

// matchable reports whether a predicate can give the column's value.
func (c *Column) matchable() bool { return c.Kind == Value || c.Kind == Element || c.Kind == MapKey }

// equality finds what fixes a key column, preferring one value to several.
func (a *answerer) equality(at model.Path, c *Column) (Binding, bool) {
	f, want := Rebase(at, c.Field), syntax.Eq
	switch {
	case c.Kind == Element:
		want = syntax.Contains
	case c.Kind == MapKey:
		want = syntax.ContainsKey
	case slices.Contains(a.joined, f):
		return Joined, true
	}
	i := predicate(a.Query, f, want)
	if i < 0 && want == syntax.Eq {
		i = predicate(a.Query, f, syntax.In)
	}
	return Binding(i), i >= 0
}

// predicate returns the index of the first predicate on f with one of the
// operators, or -1.
func predicate(q *model.Select, f model.Field, ops ...syntax.Operator) int {
	for i := range q.Where {
		if p := &q.Where[i]; p.Field == f && slices.Contains(ops, p.Op) {
			return i
		}
	}
	return -1
}

func bounds(q *model.Select, f model.Field) (lower, upper int) {
	return predicate(q, f, syntax.Greater, syntax.GreaterEq), predicate(q, f, syntax.Less, syntax.LessEq)
}

// bindBuckets marks the buckets that the key does not imply. Time buckets are
// read one after another, so they must divide the first free column.
func (r *Read) bindBuckets() bool {
	for i := range r.Table.Partition {
		switch c := &r.Table.Partition[i]; {
		case c.Kind == HashBucket && !r.fixesAll(r.Table.Entity.Key):
			r.Key[i] = Every
		case c.Kind == TimeBucket && !r.fixes(Rebase(r.At, c.Field)):
			if free := r.Free(); len(free) == 0 || free[0].Field != c.Field {
				return false
			}
			r.Key[i] = Every
		}
	}
	return true
}

// Column returns the column that Key[i] is for.
func (r *Read) Column(i int) *Column {
	if n := len(r.Table.Partition); i >= n {
		return &r.Table.Clustering[i-n]
	}
	return &r.Table.Partition[i]
}

// Free returns the clustering columns that Key does not fix.
func (r *Read) Free() []Column {
	return r.Table.Clustering[max(0, len(r.Key)-len(r.Table.Partition)):]
}

// Spreads reports whether the read visits several buckets of the given kind.
func (r *Read) Spreads(kind Kind) bool {
	for i, b := range r.Key {
		if b == Every && r.Column(i).Kind == kind {
			return true
		}
	}
	return false
}

func (r *Read) fixes(f model.Field) bool {
	for i := range r.Key {
		if c := r.Column(i); c.Kind == Value && Rebase(r.At, c.Field) == f {
			return true
		}
	}
	return false
}

func (r *Read) fixesAll(columns []*model.Column) bool {
	for _, c := range columns {
		if !r.fixes(model.FieldOf(r.At, c)) {
			return false
		}
	}
	return true
}

// Holds returns the table's column for a field of the query, or nil.
func (r *Read) Holds(f model.Field) *Column {
	if local, ok := r.localize(f); ok {
		return r.Table.Find(local)
	}
	return nil
}

// localize restates a field of the query as one of the table's entity.
func (r *Read) localize(f model.Field) (model.Field, bool) {
	if r.At.IsRoot() {
		return f, true
	}
	if i := slices.Index(r.At.ForeignKey(), f); i >= 0 {
		return model.Field{Column: r.Table.Entity.Key[i]}, true
	}
	p, ok := r.Within(f.Path)
	return model.Field{Path: p, Column: f.Column}, ok
}

// Within restates a path from the query's root as one from the table's entity,
// if it leads there or beyond.
func (r *Read) Within(p model.Path) (model.Path, bool) {
	if p == r.At || p.IsRoot() {
		return model.Path{}, p == r.At
	}
	from, via := p.Last()
	rest, ok := r.Within(from)
	if !ok {
		return rest, false
	}
	return rest.Then(via), true
}

// complete adds the filters and fetches that the reads leave to be done.
func (p *Plan) complete() {
	for i := range p.Query.Where {
		if !slices.ContainsFunc(p.Reads, func(r Read) bool {
			return r.Lower == i || r.Upper == i || slices.Contains(r.Key, Binding(i))
		}) {
			p.Filters = append(p.Filters, i)
			p.need(p.Query.Where[i].Field)
		}
	}
	for _, f := range p.Query.Outputs {
		p.need(f)
	}
	for _, f := range p.Query.Expiring {
		p.fetch(f.Path) // a copy may have it in its key, or lose it sooner
	}
	for _, f := range p.Query.GroupBy {
		p.need(f)
	}
	for _, o := range p.Query.OrderBy {
		p.need(o.Field)
	}
	for _, path := range p.Query.Joins {
		if !slices.ContainsFunc(p.Reads, func(r Read) bool { return r.proves(path) }) {
			p.fetch(path)
		}
	}
}

// proves reports whether the table tells if the ancestor at a path exists.
func (r *Read) proves(path model.Path) bool {
	local, ok := r.Within(path)
	return ok && (local.IsRoot() || slices.Contains(r.Table.Ancestors(), local))
}

func (p *Plan) need(f model.Field) {
	for i := range p.Reads {
		if r := &p.Reads[i]; r.Holds(f) != nil || r.Table.Role == Source && r.At == f.Path {
			return
		}
	}
	if fetch := p.fetch(f.Path); !slices.Contains(fetch.Fields, f) {
		fetch.Fields = append(fetch.Fields, f)
	}
}

func (p *Plan) fetch(at model.Path) *Fetch {
	i := slices.IndexFunc(p.Fetches, func(f Fetch) bool { return f.At == at })
	if i < 0 {
		for _, f := range Identity(p.Query.Root, at) {
			p.need(f)
		}
		i, p.Fetches = len(p.Fetches), append(p.Fetches, Fetch{At: at})
	}
	return &p.Fetches[i]
}
