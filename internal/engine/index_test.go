package engine

import (
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

func TestAnIndexTellsApartValuesThatShareATerm(t *testing.T) {
	text, digits := "'"+strings.Repeat("x", maxAttachedValue), strings.Repeat("7", 3*maxTerm)
	f := open(t, Options{},
		"CREATE TABLE t (p int, c int, v text, n varint, PRIMARY KEY (p, c))",
		"CREATE INDEX ON t (v) USING 'sai'",
		"CREATE INDEX ON t (n) USING 'sai'")
	for _, last := range []string{"1", "2", "3"} {
		f.do("INSERT INTO t (p, c, v, n) VALUES (0, " + last + ", " + text + last + "', " + digits + last + ")")
	}
	if err := f.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.expect("SELECT c FROM t WHERE v = "+text+"2'", "2")
	f.expect("SELECT c FROM t WHERE n > "+digits+"1 AND n < "+digits+"3", "2")
}

func TestAnIndexFindsValuesFromBeforeTheirTypeGrew(t *testing.T) {
	f := open(t, Options{},
		"CREATE TYPE u (a int)",
		"CREATE TABLE t (p int PRIMARY KEY, v frozen<u>)",
		"CREATE INDEX ON t (v)",
		"INSERT INTO t (p, v) VALUES (1, {a: 1})",
		"ALTER TYPE u ADD b int")
	f.expect("SELECT p FROM t WHERE v = {a: 1}", "1")
}

// Cassandra fails on these too, but without saying why.
func TestAVectorIndexRefusesWhatItCannotRank(t *testing.T) {
	f := open(t, Options{},
		"CREATE TABLE t (p int PRIMARY KEY, v vector<float, 2>)",
		"CREATE INDEX ON t (v) USING 'sai'")
	for vector, why := range map[string]string{"[0, -0.0]": "Zero vectors", "[1, NaN]": "non-finite", "[1e18, 1]": "Out-of-bounds"} {
		for _, text := range []string{
			"INSERT INTO t (p, v) VALUES (1, " + vector + ")",
			"SELECT p FROM t ORDER BY v ANN OF " + vector + " LIMIT 1",
		} {
			_, err := backend.Exec(t.Context(), f, "ks", text)
			if err == nil || diag.From(err).Code != diag.Invalid || !strings.Contains(err.Error(), why) {
				t.Errorf("%s: got %v", text, err)
			}
		}
	}
	f.expect("SELECT p FROM t", "")
}
