package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

const useStorageAttached = "Use a storage-attached index: CREATE INDEX ... USING 'sai'"

// vectorWarning is Cassandra's, since its limits apply on a cluster too.
const vectorWarning = "SAI ANN indexes on vector columns are experimental and are not recommended for production use.\n" +
	"They don't yet support SELECT queries with:\n" +
	" * Consistency level higher than ONE/LOCAL_ONE.\n" +
	" * Paging.\n" +
	" * No LIMIT clauses.\n" +
	" * PER PARTITION LIMIT clauses.\n" +
	" * GROUP BY clauses.\n" +
	" * Aggregation functions.\n" +
	" * Filters on columns without a SAI index."

var (
	textIndexOptions   = []string{"ascii", "case_sensitive", "normalize"}
	vectorIndexOptions = []string{"construction_beam_width", "maximum_node_connections", "optimize_for", "similarity_function"}
)

// Similarity returns how an index on a vector column ranks rows: cosine,
// dot_product or euclidean.
func (i *Index) Similarity() string {
	return strings.ToLower(cmp.Or(i.Options["similarity_function"], "cosine"))
}

// checkStorageAttached checks an index that is not of the legacy kind.
func checkStorageAttached(t *Table, i *Index, s *syntax.CreateIndex) (warnings []string, err error) {
	if !isOneOf(i.Class, "sai", "StorageAttachedIndex") && i.Class != "org.apache.cassandra.index.sai.StorageAttachedIndex" {
		return nil, configf("Unable to find custom indexer class '%s'", i.Class).Hintf(useStorageAttached)
	}
	known := slices.Concat(textIndexOptions, vectorIndexOptions)
	unknown := slices.DeleteFunc(sortedKeys(i.Options), func(name string) bool { return slices.Contains(known, name) })
	switch {
	case len(unknown) > 0:
		return nil, syntax.Suggest(errNotUnderstood(unknown, "StorageAttachedIndex"), unknown[0], known)
	case len(s.Targets) == 0:
		return nil, diag.Invalidf("Failed to retrieve target column for: ()").Hintf("Name the column to index")
	case len(s.Targets) > 1:
		return nil, diag.Invalidf("A storage-attached index cannot be created over multiple columns").
			At(s.Targets[1]).Hintf("Create an index for each; a query can use them together")
	}
	c := t.Column(i.Column)
	for _, other := range t.IndexesOn(c) {
		if other.StorageAttached && other.Part == i.Part {
			return nil, diag.Invalidf("Cannot create more than one storage-attached index on the same column: %s", c.Name).
				Hintf("It has %s", other.Name)
		}
	}
	terms := i.termTypes(c)
	if err := cmp.Or(i.checkTextOptions(c, terms), i.checkVectorOptions(terms)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(terms, func(t *types.Type) bool { return t.Kind == types.KindBlob }) {
		return nil, diag.Invalidf("Unsupported type: blob").Hintf("An index without USING can hold blobs")
	}
	if len(terms) == 1 && terms[0].Kind == types.KindVector {
		return []string{vectorWarning}, i.checkVector(terms[0])
	}
	return nil, nil
}

// HoldsStrings reports whether Cassandra keeps the terms of a storage-attached
// index of t as strings, and not as numbers or vectors.
func (i *Index) HoldsStrings(t *Table) bool {
	terms := i.termTypes(t.Column(i.Column))
	return len(terms) > 1 || !terms[0].IsNative() || terms[0].IsText() || terms[0].Kind == types.KindBoolean
}

// termTypes returns the type of what is indexed: two types for a map's entries.
func (i *Index) termTypes(c *Column) []*types.Type {
	switch i.Part {
	case syntax.IndexKeys:
		return c.Type.Elems[:1]
	case syntax.IndexValues:
		return []*types.Type{c.Type.ValueType()}
	case syntax.IndexEntries:
		return c.Type.Elems
	}
	return []*types.Type{c.Type}
}

// given returns the index's options that have one of the names.
func (i *Index) given(names []string) map[string]string {
	m := map[string]string{}
	for _, name := range names {
		if value, ok := i.Options[name]; ok {
			m[name] = value
		}
	}
	return m
}

func (i *Index) checkTextOptions(c *Column, terms []*types.Type) error {
	options := i.given(textIndexOptions)
	switch {
	case len(options) == 0:
		return nil
	case c.IsKey():
		return diag.Invalidf("Analysis options are not supported on primary key columns, but found %s", mapCQL(options))
	case len(terms) > 1 || terms[0].Kind != types.KindText && terms[0].Kind != types.KindASCII:
		return diag.Invalidf("CQL type %s cannot be analyzed.", termText(terms))
	}
	for _, name := range sortedKeys(options) {
		if value := options[name]; value == "" {
			return diag.Invalidf("Empty value for boolean option '%s'", name)
		} else if !isBool(value) {
			return diag.Invalidf("Illegal value for boolean option '%s': %s", name, value)
		}
	}
	return nil
}

func (i *Index) checkVectorOptions(terms []*types.Type) error {
	options := i.given(vectorIndexOptions)
	if len(options) > 0 && (len(terms) > 1 || terms[0].Kind != types.KindVector) {
		return diag.Invalidf("CQL type %s cannot have vector options", termText(terms))
	}
	const gate = "cannot be set without enabling SAI_VECTOR_ALLOW_CUSTOM_PARAMETERS, which Cassandra leaves off"
	if _, ok := options["maximum_node_connections"]; ok {
		return diag.Invalidf("Maximum node connections " + gate)
	}
	if _, ok := options["construction_beam_width"]; ok {
		return diag.Invalidf("Construction beam width " + gate)
	}
	if name, ok := options["similarity_function"]; ok && !isOneOf(name, "cosine", "dot_product", "euclidean") {
		return diag.Invalidf("Similarity function %s was not recognized for index %s. Valid values are: EUCLIDEAN, DOT_PRODUCT, COSINE",
			strings.ToUpper(name), i.Name)
	}
	if goal, ok := options["optimize_for"]; ok && !isOneOf(goal, "latency", "recall") {
		return diag.Invalidf("optimize_for '%s' was not recognized for index %s. Valid values are: LATENCY, RECALL",
			strings.ToUpper(goal), i.Name)
	}
	return nil
}

func (i *Index) checkVector(t *types.Type) error {
	switch {
	case t.Elems[0].Kind != types.KindFloat:
		return diag.Invalidf("SAI ANN indexes are only allowed on vector columns with float elements")
	case t.Dimension == 1 && i.Similarity() == "cosine":
		return diag.Invalidf("Cosine similarity is not supported for single-dimension vectors").
			Hintf("Add WITH OPTIONS = {'similarity_function': 'euclidean'}")
	}
	return nil
}

func termText(terms []*types.Type) string {
	if len(terms) > 1 {
		return "(" + terms[0].String() + ", " + terms[1].String() + ")"
	}
	return terms[0].String()
}
