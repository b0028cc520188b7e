package query

import (
	"bytes"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

const (
	// maxCombinations bounds the product of a statement's IN lists.
	maxCombinations = 100_000
	// maxCombinedSize bounds the bytes of the keys that they combine to.
	maxCombinedSize = 32 << 20
	// maxKeySize is Cassandra's limit on a partition key, and on a row's
	// clustering values together.
	maxKeySize = math.MaxUint16
)

// Target is a WHERE clause bound to one request's values. It borrows those,
// and is meant to be reused: binding allocates only while its buffers grow.
type Target struct {
	// Partitions are those named, in the order of their values. A scan has
	// Tokens instead, a range of whole keys.
	Partitions []Key
	Tokens     rowkey.Range
	// Rows are the rows that an Exact clause names in each partition, in order.
	Rows []Key
	// Slices are ranges of suffixes, in order and apart. An Exact clause has
	// one for each of Rows.
	Slices []rowkey.Range
	Tests  []Test
	// Idle is set when Cassandra would not even start the read, and so raises
	// none of the objections that come later.
	Idle bool

	wraps  bool // Tokens, beside named partitions, runs round the end of the ring
	bytes  []byte
	values [][]byte
}

// Key is part of a row key, with the values that it was made from.
type Key struct {
	Bytes  []byte
	Values [][]byte
}

// since returns what was appended to the byte buffer from start on. It stays
// good when the buffer grows, since the old array is left as it was.
func (t *Target) since(start int) []byte { return slices.Clip(t.bytes[start:]) }

func (t *Target) successor(prefix []byte) []byte {
	start := len(t.bytes)
	t.bytes = rowkey.AppendSuccessor(t.bytes, prefix)
	return t.since(start)
}

// Bind evaluates the clause into t. Like Cassandra, it stops as soon as the
// clause is known to select nothing, and so overlooks bad values in the rest.
func (w *Where) Bind(env *eval.Env, t *Target) error {
	t.Partitions, t.Rows, t.Slices, t.Tests = t.Partitions[:0], t.Rows[:0], t.Slices[:0], t.Tests[:0]
	t.bytes, t.values = t.bytes[:0], t.values[:0]
	t.Idle = true
	if err := w.bindTests(env, t); err != nil {
		return err
	}
	if w.scans {
		if err := w.bindSlices(env, t); err != nil || len(t.Slices) == 0 && !w.fetchesStatics {
			return err
		}
		t.Idle = false
		return w.bindTokens(env, t)
	}
	if err := w.bindTokens(env, t); err != nil {
		return err
	}
	if err := w.bindPartitions(env, t); err != nil || len(t.Partitions) == 0 && w.reads {
		return err
	}
	if err := w.bindSlices(env, t); err != nil || len(t.Slices) == 0 && w.reads && (!w.exact || !w.fetchesStatics) {
		return err
	}
	t.Idle = false
	for _, key := range t.Partitions {
		if len(key.Values) == 1 && len(key.Values[0]) == 0 {
			return diag.Invalidf("Key may not be empty: %s is the whole partition key", w.table.PartitionKey[0].Name)
		}
	}
	return checkProduct(len(t.Partitions), len(t.Rows))
}

func checkProduct(a, b int) error {
	if a*b > maxCombinations {
		return diag.Invalidf("the IN lists of this statement combine to more than %d keys", maxCombinations).
			Hintf("Split it into several statements.")
	}
	return nil
}

func (w *Where) bindTokens(env *eval.Env, t *Target) error {
	t.Tokens = rowkey.WholeTable
	if w.token == nil {
		return nil
	}
	bounds := w.token.bounds()
	if w.token.kind == equal {
		bounds = []*bound{{w.token.choices[0], syntax.GreaterEq}, {w.token.choices[0], syntax.LessEq}}
	}
	var lower int64
	for i, b := range bounds {
		v, err := b.parts[0].Eval(env)
		if err != nil {
			return err
		}
		if len(v) == 0 {
			return diag.Invalidf("Invalid null token value").At(w.token)
		}
		token, start := types.AsInt(v), len(t.bytes)
		lower, t.wraps = token, i == 1 && lower > token
		t.bytes = rowkey.AppendToken(t.bytes, token)
		key := t.since(start)
		switch b.op {
		case syntax.GreaterEq:
			t.Tokens.Lo = key
		case syntax.Greater:
			t.Tokens.Lo = t.successor(key)
		case syntax.Less:
			t.Tokens.Hi = key
		default:
			t.Tokens.Hi = t.successor(key)
		}
		// The ring closes at the least token, so a scan up to it runs to the end.
		if token == math.MinInt64 && w.scans && (b.op == syntax.Less || b.op == syntax.LessEq) {
			t.Tokens.Hi = rowkey.WholeTable.Hi
		}
	}
	return nil
}

func (w *Where) bindPartitions(env *eval.Env, t *Target) error {
	keys, err := t.combine(env, w.partition, t.Partitions)
	if err != nil {
		return err
	}
	if len(keys) > 1 {
		keys = t.sortKeys(keys, w.table.PartitionKey)
	}
	t.Partitions = keys[:0]
	for _, key := range keys {
		if err := checkKeySize(key.Values, 3*min(len(key.Values)-1, 1)); err != nil {
			return err
		}
		start := len(t.bytes)
		t.bytes = types.AppendPartitionKey(t.bytes, key.Values)
		serialised := t.since(start)
		t.bytes = rowkey.AppendPartition(t.bytes, serialised)
		key.Bytes = t.since(start + len(serialised))
		if w.token == nil || t.admits(key.Bytes) {
			t.Partitions = append(t.Partitions, key)
		}
	}
	return nil
}

// admits reports whether a named partition passes the token restrictions,
// which then may wrap around the ring.
func (t *Target) admits(partition []byte) bool {
	if t.wraps {
		return !rowkey.Range{Lo: t.Tokens.Hi, Hi: t.Tokens.Lo}.Contains(partition)
	}
	return t.Tokens.Contains(partition)
}

// checkKeySize refuses values too long for a key, given each one's overhead.
func checkKeySize(values [][]byte, overhead int) error {
	size := 0
	for _, v := range values {
		size += len(v)
	}
	// Cassandra reports the bare size if that is already too large.
	if size <= maxKeySize {
		size += overhead * len(values)
	}
	if size > maxKeySize {
		return diag.Invalidf("Key length of %d is longer than maximum of %d", size, maxKeySize)
	}
	return nil
}

// sortKeys orders keys as the columns order their values, and drops repeats.
// It sets each key's Bytes to those of its values.
func (t *Target) sortKeys(keys []Key, columns []*schema.Column, prefix ...byte) []Key {
	for i := range keys {
		start := len(t.bytes)
		t.bytes = append(t.bytes, prefix...)
		for j, v := range keys[i].Values {
			t.bytes = rowkey.AppendValue(t.bytes, columns[j], v)
		}
		keys[i].Bytes = t.since(start)
	}
	if len(keys) < 2 {
		return keys
	}
	slices.SortStableFunc(keys, func(a, b Key) int { return bytes.Compare(a.Bytes, b.Bytes) })
	return slices.CompactFunc(keys, func(a, b Key) bool { return bytes.Equal(a.Bytes, b.Bytes) })
}

// combine appends to keys every combination of the values that restrictions by
// = and IN allow. With no restrictions that is one key with no values.
func (t *Target) combine(env *eval.Env, rs restrictions, keys []Key) ([]Key, error) {
	var room [8][][]byte
	choices, start, total := room[:0], len(t.values), 1
	for _, r := range rs {
		from := len(t.values)
		if err := t.appendChoices(env, r); err != nil {
			return nil, err
		}
		values := t.values[from:]
		for i, v := range values {
			if len(v) == 0 {
				if err := r.checkKeyValue(i%len(r.columns), v); err != nil {
					return nil, diag.Locate(err, r)
				}
			}
		}
		count := len(values) / len(r.columns)
		if err := checkProduct(total, count); count == 0 || err != nil {
			return keys, err
		}
		choices, total = append(choices, values), total*count
	}
	if total == 1 {
		return append(keys, Key{Values: t.values[start:]}), nil
	}
	if combinedSize(rs, choices, total) > maxCombinedSize {
		return nil, diag.Invalidf("the IN lists of this statement combine to more than %d MiB of keys", maxCombinedSize>>20).
			Hintf("Split it into several statements.")
	}
	for n := range total {
		from, rest := len(t.values), n
		for i, values := range choices {
			width := len(rs[i].columns)
			count := len(values) / width
			t.values = append(t.values, values[rest%count*width:][:width]...)
			rest /= count
		}
		keys = append(keys, Key{Values: t.values[from:]})
	}
	return keys, nil
}

// combinedSize returns the bytes of all the combinations, and of the slices that
// will hold their values.
func combinedSize(rs restrictions, choices [][][]byte, total int) (size int) {
	const sliceSize = 24
	for i, values := range choices {
		repeats := total / (len(values) / len(rs[i].columns))
		for _, v := range values {
			size += repeats * (sliceSize + len(v))
		}
	}
	return size
}

// checkKeyValue refuses null and unset for the restriction's column i.
func (r *restriction) checkKeyValue(i int, v []byte) error {
	switch c := r.columns[i]; {
	case v == nil && r.tuple != nil && r.kind != between:
		return diag.Invalidf("Invalid null value for column %s", c.Name)
	case types.IsUnset(v) && r.tuple != nil:
		return diag.Invalidf("Invalid unset value for tuple field number %d, which is column %s", i, c.Name)
	case v == nil:
		return diag.Invalidf("Invalid null value in condition for column %s", c.Name)
	case types.IsUnset(v):
		return diag.Invalidf("Invalid unset value for column %s", c.Name)
	}
	return nil
}

// appendChoices appends to t.values a value for each column of each choice.
func (t *Target) appendChoices(env *eval.Env, r *restriction) error {
	for i := range r.choices {
		start := len(t.values)
		if err := t.appendOperand(env, r, &r.choices[i]); err != nil {
			return err
		}
		t.padTo(start + len(r.columns))
	}
	if r.list == nil {
		return nil
	}
	start := len(t.values)
	values, unset, err := r.list.Eval(env, t.values)
	switch {
	case err != nil:
		return err
	case unset && r.tuple != nil:
		return diag.Invalidf("Invalid unset value for in%s", r.tupleName()).At(r)
	case unset:
		return diag.Invalidf("Invalid unset value for column %s", names(r.columns)).At(r)
	}
	if t.values = values; r.tuple == nil {
		return nil
	}
	tuples := slices.Clone(t.values[start:])
	t.values = t.values[:start]
	for i, tuple := range tuples {
		if t.values, err = r.tuple.Split(t.values, tuple); err != nil {
			return err
		}
		t.padTo(start + (i+1)*len(r.columns))
	}
	return nil
}

// padTo fills the fields that a short tuple left out with null.
func (t *Target) padTo(n int) {
	for len(t.values) < n {
		t.values = append(t.values, nil)
	}
}

func (t *Target) appendOperand(env *eval.Env, r *restriction, o *operand) error {
	for i, term := range o.parts {
		v, err := term.Eval(env)
		if err != nil {
			return err
		}
		if r.tuple != nil && types.IsUnset(v) {
			return diag.Invalidf("Invalid unset value for tuple field number %d", i).At(r)
		}
		t.values = append(t.values, v)
	}
	if o.whole == nil {
		return nil
	}
	v, err := o.whole.Eval(env)
	switch {
	case err != nil:
	case v == nil:
		err = diag.Invalidf("Invalid null value for tuple %s", r.tupleName()).At(r)
	case types.IsUnset(v):
		err = diag.Invalidf("Invalid unset value for tuple %s", r.tupleName()).At(r)
	default:
		t.values, err = r.tuple.Split(t.values, v)
	}
	return err
}
