package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// proposal is a table in the making, which holds the rows of base under another
// key, and the edits that turn a statement on base into one on it.
type proposal struct {
	base                          *schema.Table
	partition, clustering, others []*schema.Column
	descending                    map[*schema.Column]bool
	edits                         []edit
	notes                         []string
}

// place adds to a part of the table those of the columns that it lacks.
func (p *proposal) place(part *[]*schema.Column, columns ...*schema.Column) {
	for _, c := range columns {
		if !slices.Contains(p.partition, c) && !slices.Contains(p.clustering, c) && !slices.Contains(p.others, c) {
			*part = append(*part, c)
		}
	}
}

// addColumn makes up a column that base does not have.
func (p *proposal) addColumn(name string, t *types.Type) *schema.Column {
	for p.base.Column(name) != nil {
		name += "_"
	}
	return &schema.Column{Name: name, Type: t}
}

func (p *proposal) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// definition returns what follows the table's name in its CREATE TABLE.
func (p *proposal) definition() string {
	var b strings.Builder
	var partition, clustering, order, options []string
	declare := func(c *schema.Column, t *types.Type) string {
		fmt.Fprintf(&b, "    %s %s,\n", syntax.QuoteName(c.Name), t)
		return syntax.QuoteName(c.Name)
	}
	for _, c := range p.partition {
		partition = append(partition, declare(c, c.Type.Freeze()))
	}
	for _, c := range p.clustering {
		clustering = append(clustering, declare(c, c.Type.Freeze()))
		order = append(order, syntax.QuoteName(c.Name)+map[bool]string{false: " ASC", true: " DESC"}[p.descending[c]])
	}
	for _, c := range p.others {
		declare(c, c.Type)
	}
	if slices.ContainsFunc(p.clustering, func(c *schema.Column) bool { return p.descending[c] }) {
		options = append(options, "CLUSTERING ORDER BY ("+strings.Join(order, ", ")+")")
	}
	if ttl := p.base.Options.DefaultTTL; ttl > 0 {
		options = append(options, fmt.Sprint("default_time_to_live = ", ttl))
	}
	key := append([]string{"(" + strings.Join(partition, ", ") + ")"}, clustering...)
	text := fmt.Sprintf("(\n%s    PRIMARY KEY (%s)\n)", &b, strings.Join(key, ", "))
	if len(options) > 0 {
		text += " WITH " + strings.Join(options, " AND ")
	}
	return text
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// propose names the table and tries the statement on it, as it is and then with
// leave to filter inside the partition.
func (s *script) propose(p *proposal, parsed *syntax.Parsed, by []*schema.Column, words string) *remedy {
	if len(p.partition) == 0 {
		return nil
	}
	stem, _, _ := strings.Cut(p.base.Name, "_by_")
	stem = notInName.ReplaceAllString(strings.ToLower(stem+"_by_"+strings.Join(names(by), "_")), "_")
	stem = strings.Trim(stem[:min(len(stem), model.MaxNameLength-3)], "_")
	if strings.HasSuffix(stem, "_by") { // the columns' names are not ASCII
		stem += "_key"
	}
	catalog, definition, name := s.db.Catalog(), p.definition(), stem
	taken := func(name string) bool {
		return catalog.Keyspaces[p.base.Keyspace].Tables[name] != nil || s.proposed[name] != "" && s.proposed[name] != definition
	}
	for n := 2; taken(name); n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	renamed := rename(subjectOf(parsed.Statement), name)
	create := "CREATE TABLE " + renamed.text + " " + definition
	text := model.WithoutFiltering(rewrite(parsed, append(p.edits, renamed)...))
	if !serves(catalog, p.base.Keyspace, create, text) {
		if text += " ALLOW FILTERING"; !serves(catalog, p.base.Keyspace, create, text) {
			return nil
		}
		p.notef("No order of rows fits every restriction, so some are filtered inside the one partition.")
	}
	s.proposed[name] = definition
	return &remedy{strings.Join(append(p.notes, words), " "), []string{create, text}}
}

// demands are the columns of a WHERE clause, by how they are compared.
type demands struct {
	equal, listed, ranged []*schema.Column
	tupled                []*schema.Column // these can only be clustering columns
}

// tableForRead proposes a table whose partition key is what a SELECT fixes, and
// whose rows are in the order that it wants.
func (s *script) tableForRead(t *schema.Table, parsed *syntax.Parsed, stmt *syntax.Select) *remedy {
	p := &proposal{base: t, descending: map[*schema.Column]bool{}}
	var d demands
	for _, r := range stmt.Where {
		if !p.restrict(&d, r, len(stmt.OrderBy) > 0) {
			return nil
		}
	}
	var grouped, ordered []*schema.Column
	for _, x := range stmt.GroupBy {
		grouped = append(grouped, columnOf(t, x))
	}
	if stmt.Distinct {
		grouped = mentioned(t, stmt)
	}
	for _, o := range stmt.OrderBy {
		ordered = append(ordered, columnOf(t, o.X))
		p.descending[columnOf(t, o.X)] = o.Descending
	}
	sorted := slices.Concat(d.tupled, grouped, ordered, d.ranged)
	if slices.Contains(sorted, nil) {
		return nil
	}
	switch {
	case len(t.PartitionKey) > 0 && lists.Every(t.PartitionKey, func(c *schema.Column) bool { return slices.Contains(d.equal, c) }):
		p.place(&p.partition, t.PartitionKey...)
	case len(d.equal) > 0:
		p.place(&p.partition, d.equal...)
	case len(d.listed) > 0:
		p.place(&p.partition, d.listed[0])
	case len(grouped) > 0 && len(stmt.Where)+len(ordered) == 0:
		p.place(&p.partition, grouped...)
	case len(sorted) > 0:
		p.addBucket(stmt, sorted[0])
	}
	p.place(&p.clustering, slices.Concat(d.equal, d.listed, sorted)...)
	by := slices.Concat(p.partition, p.clustering)
	p.place(&p.clustering, keyOf(t)...) // so that no two rows become one
	p.place(&p.others, mentioned(t, stmt)...)
	if slices.Equal(p.partition, t.PartitionKey) && slices.Equal(p.clustering, t.Clustering) && len(ordered) < 2 {
		if text := rewrite(parsed, p.edits...); len(p.edits) > 0 && serves(s.db.Catalog(), t.Keyspace, text) {
			return &remedy{strings.Join(p.notes, " ") + " " + t.Name + " then serves it:", []string{text}}
		}
		return nil
	}
	if lists.Every(p.partition, hasFewValues) && len(p.partition) == 1 {
		p.notef("As %s has few values, add a bucket to the partition key if any one has over 100,000 rows.", p.partition[0].Name)
	}
	return s.propose(p, parsed, by, "This table serves it, given a copy of each row:")
}

// restrict adds a relation to the demands, and reports whether a key can meet it.
func (p *proposal) restrict(d *demands, r syntax.Relation, ordered bool) bool {
	if tuple, ok := r.Left.(*syntax.TupleLiteral); ok {
		for _, x := range tuple.Elems {
			d.tupled = append(d.tupled, columnOf(p.base, x))
		}
		return true
	}
	c := columnOf(p.base, r.Left)
	switch {
	case c == nil:
		return false
	case r.Op == syntax.Eq:
		d.equal = append(d.equal, c)
	case r.Op == syntax.In && ordered:
		value := "?"
		if len(r.List) > 0 {
			value = syntax.Format(r.List[0])
		}
		d.equal = append(d.equal, c)
		p.edits = append(p.edits, edit{r.Span, syntax.QuoteName(c.Name) + " = " + value})
		p.notef("Run it once for each %s, and merge the sorted results.", c.Name)
	case r.Op == syntax.In:
		d.listed = append(d.listed, c)
	case r.Op.IsRange():
		d.ranged = append(d.ranged, c)
	case r.Op == syntax.Like:
		d.ranged = append(d.ranged, c)
		return p.prefixAsRange(c, r)
	case (r.Op == syntax.Contains || r.Op == syntax.ContainsKey) && c.Type.IsCollection():
		t, what := c.Type.Elems[len(c.Type.Elems)-1], "element"
		if r.Op == syntax.ContainsKey {
			t, what = c.Type.Elems[0], "key"
		}
		element := p.addColumn(c.Name+"_"+what, t)
		d.equal = append(d.equal, element)
		p.edits = append(p.edits, edit{r.Span, syntax.QuoteName(element.Name) + " = " + syntax.Format(r.Right)})
		p.notef("Write one row for each %s of %s.", what, c.Name)
	default:
		return false
	}
	return true
}

var prefixPattern = regexp.MustCompile(`^([^%]*)([ -}])%$`)

// prefixAsRange turns LIKE 'ab%' into >= 'ab' AND < 'ac'.
func (p *proposal) prefixAsRange(c *schema.Column, r syntax.Relation) bool {
	literal, ok := r.Right.(*syntax.Literal)
	if !ok || !prefixPattern.MatchString(literal.Text) {
		return false
	}
	m := prefixPattern.FindStringSubmatch(literal.Text)
	p.edits = append(p.edits, edit{r.Span, fmt.Sprintf("%s >= %s AND %[1]s < %[3]s",
		syntax.QuoteName(c.Name), syntax.QuoteString(m[1]+m[2]), syntax.QuoteString(m[1]+string(m[2][0]+1)))})
	return true
}

// addBucket gives a partition key to a query that fixes no column.
func (p *proposal) addBucket(stmt *syntax.Select, sorted *schema.Column) {
	bucket, value := p.addColumn("bucket", types.Int), "0"
	if isInstant(sorted) {
		bucket, value = p.addColumn("day", types.Date), "?"
		p.notef("Put each row under the day of its %s, and ask for one day after another.", sorted.Name)
	} else {
		p.notef("Keep all rows in bucket 0 up to about 100,000; " +
			"past that, spread them over more buckets and ask each.")
	}
	p.place(&p.partition, bucket)
	at, text := stmt.From.End, " WHERE "+bucket.Name+" = "+value
	if len(stmt.Where) > 0 {
		at, text = stmt.Where[0].Start, bucket.Name+" = "+value+" AND "
	}
	p.edits = append(p.edits, edit{diag.Span{Start: at, End: at}, text})
}

// tableForWrite proposes a table whose key is what an UPDATE or DELETE names, less
// the columns that it sets.
func (s *script) tableForWrite(t *schema.Table, parsed *syntax.Parsed, where []syntax.Relation, set []syntax.Assignment) *remedy {
	p := &proposal{base: t}
	var changed []*schema.Column
	for _, a := range set {
		changed = append(changed, columnOf(t, a.Target))
	}
	moved := slices.DeleteFunc(slices.Clone(keyOf(t)), func(c *schema.Column) bool { return !slices.Contains(changed, c) })
	var fixed, ranged []*schema.Column
	var kept []string
	for _, r := range where {
		switch c := columnOf(t, r.Left); {
		case c == nil:
			return nil
		case slices.Contains(moved, c), len(moved) > 0 && isOwnID(t, t.Columns[0]) && c.Kind == schema.Clustering:
			continue
		case r.Op.IsRange():
			ranged = append(ranged, c)
		default:
			fixed = append(fixed, c)
		}
		kept = append(kept, parsed.Source[r.Start:r.End])
	}
	if len(fixed) == 0 {
		return nil
	}
	if len(kept) < len(where) {
		p.edits = append(p.edits, edit{where[0].To(where[len(where)-1].Span), strings.Join(kept, " AND ")})
	}
	if lists.Every(t.PartitionKey, func(c *schema.Column) bool { return slices.Contains(fixed, c) }) {
		p.place(&p.partition, t.PartitionKey...)
		p.place(&p.clustering, fixed...)
	} else {
		p.place(&p.partition, fixed...)
	}
	words := fmt.Sprintf("If no two rows have the same %s, this table serves it:", prose.List(names(fixed)))
	if deletion, ok := parsed.Statement.(*syntax.Delete); ok && len(deletion.Targets) == 0 {
		p.place(&p.clustering, slices.Concat(ranged, keyOf(t))...)
		words = "This table serves it, in place of " + t.Name + ":"
	}
	if len(moved) > 0 {
		p.notef("Inserting the new %s alone would leave two rows.", prose.List(names(moved)))
	}
	p.place(&p.others, t.Columns...)
	if slices.Equal(p.partition, t.PartitionKey) && slices.Equal(p.clustering, t.Clustering) {
		return nil
	}
	return s.propose(p, parsed, fixed, words)
}
