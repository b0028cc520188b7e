package check

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/prose"
)

// identity warns of a key that holds less than identifies a row, or more.
func (r review) identity() {
	if r.IsCounter() {
		return
	}
	key, noun := keyOf(r.Table), subject(r.Name)
	keyNames := prose.List(names(key))
	if slices.ContainsFunc(key, r.identifies) {
		r.overfullKey()
		return
	}
	if slices.ContainsFunc(key, isDistinctive) || latestWords.within(r.Name) {
		return
	}
	const upsert = "An INSERT never fails on an existing key: it silently replaces the row. "
	overwrites := func() alarm {
		return r.warn(r.key, "rows of %s overwrite each other: two can have the same %s", r.Name, keyNames)
	}
	id := slices.IndexFunc(r.Columns, r.identifies)
	last := key[len(key)-1]
	person := func(c *schema.Column) bool { return personalName.MatchString(c.Name) }
	switch {
	case placeWords.among(key) && slices.ContainsFunc(key, isPeriod): // a room is let once a night
	case id >= 0:
		overwrites().because(upsert+"Add %s, which identifies one %s, as the last clustering column.", r.Columns[id].Name, noun)
	case slices.ContainsFunc(key, person) && !personWords.among(slices.DeleteFunc(slices.Clone(key), person)) && !isInstant(last):
		overwrites().because(upsert + "People share names, so add a unique id as the last clustering column.")
	case last.Kind == schema.Clustering && measureWords.ends(last.Name) && personWords.among(valuesOf(r.Table)):
		overwrites().because(upsert+"A tie in %s loses a row, so add a unique id after it.", last.Name)
	case last.Kind == schema.Clustering && last.Type == types.Date && happeningWords.ends(noun) && !strings.Contains(r.Name, "daily"):
		overwrites().because(upsert+"A second %s on one day is lost, so add a unique id after %s.", noun, last.Name)
	case last.Kind == schema.Clustering && last.Type == types.Timestamp && r.hasManyWriters():
		overwrites().because(upsert+"Two writers can meet in one millisecond, so make %s a timeuuid, or add a unique id after it.", last.Name)
	}
}

// identifies reports whether a column alone tells which thing a row is about.
func (r review) identifies(c *schema.Column) bool {
	source, words := r.keyed[subject(r.Name)], wordsOf(c.Name)
	return isOwnID(r.Table, c) || c.Type.IsNative() && referent(r.Table, c) == lastWord(subject(r.Name)) ||
		source != nil && source.PartitionKey[0].Name == c.Name ||
		source == nil && r.isStandardID(c) ||
		len(words) == 2 && referenceWords[words[1]] && (words[0] == subject(r.Name) || receiptWords[words[0]])
}

// isStandardID reports a code such as a book's ISBN, in a table that gives its
// rows no id of their own.
func (r review) isStandardID(c *schema.Column) bool {
	own := func(c *schema.Column) bool { return isOwnID(r.Table, c) }
	return standardIDs[c.Name].ends(subject(r.Name)) && !slices.ContainsFunc(r.Columns, own)
}

// hasManyWriters reports whether the rows of one partition come from many people.
func (r review) hasManyWriters() bool {
	return !personWords.among(keyOf(r.Table)) && !machineWords.among(r.PartitionKey) && !briefWords.among(r.PartitionKey) &&
		personWords.among(valuesOf(r.Table))
}

// overfullKey warns of attributes in the key of a table that has a partition for
// each thing.
func (r review) overfullKey() {
	attribute := func(c *schema.Column) bool {
		words := wordsOf(c.Name) // item_name, in a cart, is not the cart's
		own := len(words) == 1 || words[0] == subject(r.Name) || personalName.MatchString(c.Name)
		return hasFewValues(c) || own && attributeWords.ends(c.Name)
	}
	member := func(c *schema.Column) bool {
		return isID(c) || isInstant(c) || distinctWords.ends(c.Name) && !attribute(c)
	}
	first := slices.IndexFunc(r.Clustering, attribute)
	if len(r.PartitionKey) > 1 || !isOwnID(r.Table, r.PartitionKey[0]) || r.HasStatics() || first < 0 || slices.ContainsFunc(r.Clustering, member) {
		return
	}
	id, noun := r.PartitionKey[0].Name, subject(r.Name)
	r.warn(r.key, "a new %s leaves two rows for one %s, because it is part of the key", r.Clustering[first].Name, noun).
		because("%[1]s alone identifies a %[2]s. A key column cannot be updated, and an INSERT with another value adds a row beside the old one. "+
			"Nor can clustering columns be searched without %[1]s. Use PRIMARY KEY (%[1]s), and a table for each way of finding a %[2]s.", id, noun)
}

// idType warns of a column that holds another table's ids as some other type.
func (r review) idType(c *schema.Column) {
	source, held := r.keyed[referent(r.Table, c)], c.Type
	if held.IsCollection() {
		held = held.Elems[0]
	}
	if source == nil || source == r.Table || !isOwnID(source, source.PartitionKey[0]) {
		return
	}
	id := source.PartitionKey[0]
	if family(held) == family(id.Type) || family(held) == "" {
		return
	}
	want := id.Type.String()
	if c.Type.Kind == types.KindSet || c.Type.Kind == types.KindList {
		want = c.Type.Kind.String() + "<" + want + ">"
	}
	r.warn(r.columns[c.Name], "%s holds %s, but the ids in %s.%s are of type %s", c.Name, held, source.Name, id.Name, id.Type).
		because("Its values must be converted before %s can be asked for them, nothing checks their form, and they sort differently. Use %s.", source.Name, want)
}

// family groups the types whose values can stand for each other as ids.
func family(t *types.Type) string {
	switch t.Kind {
	case types.KindText, types.KindASCII:
		return "text"
	case types.KindUUID, types.KindTimeUUID:
		return "uuid"
	case types.KindSmallint, types.KindInt, types.KindBigint, types.KindVarint:
		return "integer"
	}
	return ""
}
