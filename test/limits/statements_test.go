//go:build linux

package limits

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// series joins the format's texts for the numbers from 0 to n-1.
func series(format, separator string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func list(format string, n int) string { return series(format, ", ", n) }

func nest(open, core, shut string, n int) string {
	return strings.Repeat(open, n) + core + strings.Repeat(shut, n)
}

// trial is a statement, and a phrase of its refusal unless it must succeed.
type trial struct {
	name, text string
	value      []byte // of its one marker
	code       diag.Code
	phrase     string
}

func try(t *testing.T, trials []trial) {
	t.Parallel()
	f := serve(t)
	f.exec(f.dial(client.Options{}), "INSERT INTO k.t (p, c, v, s, d) VALUES (0, 0, ?, '\"', 1e2000000000)", make([]byte, 1<<20))
	for _, trial := range trials {
		c := f.dial(client.Options{})
		t.Run(trial.name, func(t *testing.T) {
			var params client.Params
			if trial.value != nil {
				params.Values = [][]byte{trial.value}
			}
			if _, err := c.Query(trial.text, params); trial.phrase != "" {
				wantRefusal(t, err, trial.code, trial.phrase)
			} else if err != nil {
				t.Errorf("%.300v", err)
			}
			_, err := c.Exec("SELECT p FROM k.t LIMIT 1")
			check(t, err)
		})
	}
}

const (
	set = "UPDATE k.t SET "
	row = " WHERE p = 1 AND c = 1"
	// stored is the row with 1 MiB in v, a quote in s, and a huge exponent in d.
	stored = " FROM k.t WHERE p = 0 AND c = 0"
)

func TestLengthAndNesting(t *testing.T) {
	try(t, []trial{
		{name: "a large value", text: set + "v = ?" + row, value: make([]byte, 16<<20-100)},
		{"a larger one", set + "v = ?" + row, make([]byte, 16<<20), diag.Invalid, "Request is too big"},
		{name: "a long list", text: set + "l = [" + list("#", 400_000) + "]" + row},
		{"a longer one", set + "l = [" + strings.Repeat("1,", 8_000_000) + "1]" + row, nil, diag.Invalid, "statement is too long"},
		{"too many markers", set + "l = [" + list("?", 65_536) + "]" + row, nil, diag.Invalid, "Too many markers"},
		{name: "many selectors", text: "SELECT " + list("c AS c#", 50_000) + stored},
		{name: "many filters", text: "SELECT p" + stored + " AND " + series("l CONTAINS #", " AND ", 50_000) + " ALLOW FILTERING"},
		{name: "many operations", text: set + list("l = l + [#]", 20_000) + row},
		{name: "many conditions", text: set + "s = ''" + row + " IF " + series("i != #", " AND ", 20_000)},
		{name: "a long batch", text: "BEGIN BATCH " + series(set+"s = '' WHERE p = 2 AND c = #", ";", 20_000) + " APPLY BATCH"},
		{name: "deep calls", text: "SELECT " + nest("abs(", "c", ")", 200) + stored},
		{name: "a long sum", text: set + "i = " + series("#", " + ", 400) + row},
		{"deeper calls", "SELECT " + nest("abs(", "c", ")", 100_000) + stored, nil, diag.Syntax, "nested"},
		{"a deep literal", set + "l = " + nest("[", "1", "]", 400_000) + row, nil, diag.Syntax, "nested"},
		{"a deep type", "CREATE TYPE k.u (f " + nest("frozen<list<", "int", ">>", 100_000) + ")", nil, diag.Syntax, "nested"},
		{"deep JSON", "INSERT INTO k.t JSON ?", []byte(`{"l": ` + nest("[", "1", "]", 4_000_000) + "}"), diag.Invalid, "depth"},
	})
}

func TestNumbers(t *testing.T) {
	const tooLarge = "number is too large"
	try(t, []trial{
		{name: "a long varint", text: set + "i = " + strings.Repeat("7", 300_000) + row},
		{name: "its text", text: "SELECT cast(i AS text), cast(i AS double) FROM k.t" + row},
		{"its square", "SELECT i * i FROM k.t" + row, nil, diag.FunctionFailure, tooLarge},
		{"a longer literal", set + "i = " + strings.Repeat("7", 15<<20) + row, nil, diag.Invalid, tooLarge},
		{"a longer value", set + "d = ?" + row, bytes.Repeat([]byte{7}, 15<<20), diag.Invalid, tooLarge},
		{"a longer JSON number", "INSERT INTO k.t JSON ?", []byte(`{"p": 1, "c": 1, "i": ` + strings.Repeat("7", 15<<20) + "}"), diag.Invalid, tooLarge},
		{name: "a huge exponent", text: "SELECT d + 1, cast(d AS varint), cast(d AS text), cast(d AS double), to_json(d), log(d)" + stored},
		{name: "comparing it", text: "SELECT p" + stored + " AND d > 1e-2000000000 ALLOW FILTERING"},
		{"rounding it", "SELECT round(d)" + stored, nil, diag.Invalid, tooLarge},
		{"dividing it", "SELECT d % 7" + stored, nil, diag.FunctionFailure, tooLarge},
		{"adding it up", "SELECT sum(d)" + stored, nil, diag.Invalid, tooLarge},
		{"a power of it", "SELECT exp(d)" + stored, nil, diag.Invalid, tooLarge},
		{"an exponent of 33 bits", set + "d = 1e5000000000" + row, nil, diag.Invalid, "BigDecimal"},
	})
}

func TestWhatMultiplies(t *testing.T) {
	const expressions = "expressions of this statement"
	in := func(n int) string { return " IN (" + list("#", n) + ")" }
	longKeys := " IN (" + list("'#"+strings.Repeat("x", 20_000)+"'", 300) + ")"
	try(t, []trial{
		{name: "IN lists", text: "SELECT p FROM k.t WHERE p" + in(1000) + " AND c" + in(100)},
		{"longer ones", "SELECT p FROM k.t WHERE p" + in(20_000) + " AND c" + in(20_000), nil, diag.Invalid, "100000 keys"},
		{name: "a table with text keys", text: "CREATE TABLE k.named (a text, b text, PRIMARY KEY ((a, b)))"},
		{"IN lists of long keys", "SELECT a FROM k.named WHERE a" + longKeys + " AND b" + longKeys, nil, diag.Invalid, "MiB of keys"},
		{"a value for each key", set + "v = ? WHERE c = 1 AND p" + in(50_000), make([]byte, 1<<20), diag.Invalid, "write is too large"},
		{
			"a batch of IN lists", "BEGIN BATCH " + series("DELETE FROM k.t WHERE p"+in(300)+" AND c"+in(300), ";", 100) + " APPLY BATCH",
			nil, diag.Invalid, "write is too large",
		},
		{"a batch over partitions", "BEGIN BATCH " + series(set+"s = '' WHERE c = 1 AND p = #", ";", 5000) + " APPLY BATCH", nil, diag.Invalid, "Batch too large"},
		{"a row of repeats", "SELECT " + list("v", 10_000) + stored, nil, diag.Invalid, "result is larger"},
		{"the same as JSON", "SELECT JSON " + list("v AS v#", 10_000) + stored, nil, diag.Invalid, expressions},
		{"the same as a list", "SELECT [" + list("v", 10_000) + "]" + stored, nil, diag.Invalid, expressions},
		{"the same aggregated", "SELECT " + list("max(v)", 10_000) + stored, nil, diag.Invalid, expressions},
		{"a text that doubles", "SELECT " + nest("to_json(", "s", ")", 100) + stored, nil, diag.Invalid, expressions},
	})
}

func TestResultWithoutPaging(t *testing.T) {
	t.Parallel()
	f := serve(t)
	c := f.dial(client.Options{Version: 4})
	for i := range 10 {
		f.exec(c, "INSERT INTO k.t (p, c, v) VALUES (1, ?, ?)", types.Int32(int32(i)), make([]byte, 1<<20))
	}
	wide := "SELECT " + list("v", 30) + " FROM k.t"
	for _, text := range []string{wide, wide + " WHERE p IN (1, 2) ORDER BY c"} {
		_, err := c.Query(text, client.Params{})
		wantRefusal(t, err, diag.Invalid, "result is larger than the 255 MiB")
	}
	_, err := c.Query(wide, client.Params{PageSize: 1<<31 - 1})
	wantRefusal(t, err, diag.Invalid, "smaller pages")
	if page, err := c.Query(wide, client.Params{PageSize: 2}); err != nil || len(page.Rows) != 2 {
		t.Errorf("a smaller page gave %v", err)
	}
}

func TestDecompressedSize(t *testing.T) {
	t.Parallel()
	f := serve(t)
	for _, options := range []client.Options{
		{Version: 4, Compression: protocol.LZ4}, {Version: 4, Compression: protocol.Snappy}, {Version: 5, Compression: protocol.LZ4},
	} {
		c := f.dial(options)
		_, err := c.Exec(set+"v = ?"+row, make([]byte, 64<<20))
		wantRefusal(t, err, diag.Invalid, "Request is too big")
		f.exec(c, set+"v = ?"+row, make([]byte, 1<<20))
	}
}

func TestPreparedStatements(t *testing.T) {
	t.Parallel()
	f := serve(t)
	c := f.dial(client.Options{})
	_, err := c.Prepare(set + "s = '" + strings.Repeat("x", 4<<20) + "'" + row)
	wantRefusal(t, err, diag.Invalid, "larger than allowed maximum")
	first, err := c.Prepare(set + "s = ?" + row)
	check(t, err)
	entries := make([]client.BatchEntry, 65_535)
	for i := range entries {
		entries[i] = client.BatchEntry{ID: first.ID, Values: [][]byte{{'x'}}}
	}
	_, err = c.Batch(syntax.Unlogged, entries, client.Params{})
	check(t, err)

	for i := range 16 {
		_, err := c.Prepare(fmt.Sprintf("%ss = '%d%s'%s", set, i, strings.Repeat("x", 1<<20), row))
		check(t, err)
	}
	_, err = c.Execute(first, client.Params{Values: [][]byte{nil}})
	wantRefusal(t, err, diag.Unprepared, "prepare it again")
}
