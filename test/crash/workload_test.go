package crash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

var plainSchema = []string{
	"CREATE KEYSPACE IF NOT EXISTS plain WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
	"CREATE TABLE IF NOT EXISTS plain.rows (p int, c int, v int, tags set<int>, brief text, PRIMARY KEY (p, c)) WITH gc_grace_seconds = 0",
	"CREATE INDEX IF NOT EXISTS ON plain.rows (v)",
	"CREATE TABLE IF NOT EXISTS plain.counts (k int PRIMARY KEY, n counter)",
}

func runAll(s session, statements []string) error {
	for _, cql := range statements {
		if _, err := s(cql); err != nil {
			return err
		}
	}
	return nil
}

// gather adds a fact for each row: its first columns are the name, and the rest
// the value.
func (f facts) gather(s session, prefix string, nameColumns int, cql string) error {
	rows, err := s(cql)
	for _, row := range rows {
		f[prefix+strings.Join(row[:nameColumns], " ")] = strings.Join(row[nameColumns:], " ")
	}
	return err
}

func (f facts) deleteAll(prefix string) {
	maps.DeleteFunc(f, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
}

// agrees fails unless a query returns just these rows, in any order.
func agrees(s session, want []string, format string, args ...any) error {
	cql := fmt.Sprintf(format, args...)
	rows, err := s(cql)
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join(row, " "))
	}
	if slices.Sort(got); err == nil && !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("%w: %s gives %q, and the rows call for %q", errHalfDone, cql, got, want)
	}
	return err
}

const allRows = "SELECT p, c, v, tags FROM plain.rows"

// rowWork has the facts "p c": "v tags". The column brief is for sweeps to remove,
// and is sometimes long enough for its record to span blocks of the log.
var rowWork = workload{name: "rows", step: stepRows, glance: glanceAtRows, observe: func(s session) (facts, error) {
	f := facts{}
	err := f.gather(s, "", 2, allRows)
	for v := 0; v < 3 && err == nil; v++ {
		var want []string
		for key, value := range f {
			if strings.HasPrefix(value, fmt.Sprint(v, " ")) {
				want = append(want, key)
			}
		}
		err = agrees(s, want, "SELECT p, c FROM plain.rows WHERE v = %d", v)
	}
	return f, err
}}

func glanceAtRows(s session, rng *rand.Rand) (facts, string, error) {
	f, p, c := facts{}, rng.IntN(3), rng.IntN(4)
	scopes := [][2]string{
		{"", ""},
		{fmt.Sprint(p, " "), fmt.Sprintf(" WHERE p = %d", p)},
		{fmt.Sprint(p, " "), fmt.Sprintf(" WHERE p = %d ORDER BY c DESC", p)},
		{fmt.Sprint(p, c), fmt.Sprintf(" WHERE p = %d AND c = %d", p, c)},
	}
	scope := scopes[rng.IntN(len(scopes))]
	return f, scope[0], f.gather(s, "", 2, allRows+scope[1])
}

func stepRows(rng *rand.Rand, f facts) string {
	insert := func(p, c int) string {
		v, tag := rng.IntN(3), rng.IntN(1000)
		f[fmt.Sprint(p, c)] = fmt.Sprintf("%d {%d}", v, tag)
		return fmt.Sprintf("INSERT INTO plain.rows (p, c, v, tags) VALUES (%d, %d, %d, {%d})", p, c, v, tag)
	}
	p, c := rng.IntN(3), rng.IntN(4)
	key, where := fmt.Sprint(p, c), fmt.Sprintf("WHERE p = %d AND c = %d", p, c)
	old, exists := f[key]
	switch n := rng.IntN(12); {
	case n < 4:
		brief := strings.Repeat("x", []int{10, 10, 5000, 40000}[rng.IntN(4)])
		return fmt.Sprintf("BEGIN BATCH %s; %s; UPDATE plain.rows USING TTL 1 SET brief = '%s' %s; APPLY BATCH",
			insert(p, c), insert((p+1)%3, rng.IntN(4)), brief, where)
	case n < 6 && exists:
		v := rng.IntN(3)
		f[key] = fmt.Sprint(v) + old[1:]
		return fmt.Sprintf("UPDATE plain.rows SET v = %d %s IF v = %s", v, where, old[:1])
	case n < 6:
		return insert(p, c) + " IF NOT EXISTS"
	case n == 6:
		delete(f, key)
		return "DELETE FROM plain.rows " + where
	case n == 7:
		for from := c; from < 4; from++ {
			delete(f, fmt.Sprint(p, from))
		}
		return fmt.Sprintf("DELETE FROM plain.rows WHERE p = %d AND c >= %d", p, c)
	case n == 8:
		f.deleteAll(fmt.Sprint(p, " "))
		return fmt.Sprintf("BEGIN BATCH DELETE FROM plain.rows WHERE p = %d; %s; APPLY BATCH", p, insert((p+1)%3, c))
	}
	return insert(p, c)
}

// counterWork has the facts "k": "n". An increment that recovery repeats shows.
var counterWork = workload{name: "counters", glance: glanceAtCounters, observe: observeCounters, step: func(rng *rand.Rand, f facts) string {
	add := func(k int) string {
		by := 1 + rng.IntN(9)
		n, _ := strconv.Atoi(f[fmt.Sprint(k)])
		f[fmt.Sprint(k)] = fmt.Sprint(n + by)
		return fmt.Sprintf("UPDATE plain.counts SET n = n + %d WHERE k = %d", by, k)
	}
	if rng.IntN(2) == 0 {
		return add(rng.IntN(2))
	}
	return fmt.Sprintf("BEGIN COUNTER BATCH %s; %s; APPLY BATCH", add(0), add(1))
}}

func glanceAtCounters(s session, rng *rand.Rand) (facts, string, error) {
	f, k := facts{}, fmt.Sprint(rng.IntN(2))
	return f, k, f.gather(s, "", 1, "SELECT k, n FROM plain.counts WHERE k = "+k)
}

func observeCounters(s session) (facts, error) {
	f := facts{}
	return f, f.gather(s, "", 1, "SELECT k, n FROM plain.counts")
}

// bulkRows is enough for an index to be built in two commits, and for a table to
// be deleted as a range.
const bulkRows = 1100

var bulkInsert = func() string {
	var text strings.Builder
	for k := range bulkRows {
		fmt.Fprintf(&text, "%d, ", k)
	}
	return "UPDATE plain.shape SET v = 7 WHERE p = 1 AND k IN (" + strings.TrimSuffix(text.String(), ", ") + ")"
}()

// schemaWork has the facts "table", "index" and "column" for what exists, "row k":
// "v", "row extra k": its extra column, and "row count": the rows of partition 1.
var schemaWork = workload{name: "schema", step: stepSchema, observe: observeSchema, glance: glanceAtSchema}

const ofShape = " WHERE keyspace_name = 'plain' AND table_name = 'shape'"

func glanceAtSchema(s session, rng *rand.Rand) (facts, string, error) {
	f, i := facts{}, rng.IntN(2)
	name := []string{"table", "index"}[i]
	rows, err := s("SELECT table_name FROM system_schema." + []string{"tables", "indexes"}[i] + ofShape)
	if len(rows) > 0 {
		f[name] = "1"
	}
	return f, name, err
}

func stepSchema(rng *rand.Rand, f facts) string {
	toggle := func(name, create, drop string) string {
		if f[name] == "" {
			f[name] = "1"
			return create
		}
		delete(f, name)
		return drop
	}
	k, v := rng.IntN(3), rng.IntN(1000)
	switch n := rng.IntN(60); {
	case f["table"] == "":
		f["table"] = "1"
		return "CREATE TABLE plain.shape (p int, k int, v int, PRIMARY KEY (p, k))"
	case n < 4:
		clear(f)
		return "DROP TABLE plain.shape"
	case n < 10:
		f.deleteAll("row ")
		return "TRUNCATE plain.shape"
	case n < 20:
		return toggle("index", "CREATE INDEX shape_v ON plain.shape (v)", "DROP INDEX plain.shape_v")
	case n < 30:
		f.deleteAll("row extra ")
		return toggle("column", "ALTER TABLE plain.shape ADD extra int", "ALTER TABLE plain.shape DROP extra")
	case n == 30:
		f["row count"] = fmt.Sprint(bulkRows)
		return bulkInsert
	case f["column"] != "":
		f[fmt.Sprint("row ", k)], f[fmt.Sprint("row extra ", k)] = "7", fmt.Sprint(v)
		return fmt.Sprintf("INSERT INTO plain.shape (p, k, v, extra) VALUES (0, %d, 7, %d)", k, v)
	}
	f[fmt.Sprint("row ", k)] = fmt.Sprint(v % 8)
	return fmt.Sprintf("INSERT INTO plain.shape (p, k, v) VALUES (0, %d, %d)", k, v%8)
}

func observeSchema(s session) (facts, error) {
	f := facts{}
	for _, q := range []struct {
		needs, name string
		nameColumns int
		cql         string
	}{
		{"", "table", 0, "SELECT count(*) FROM system_schema.tables" + ofShape},
		{"", "index", 0, "SELECT count(*) FROM system_schema.indexes" + ofShape},
		{"", "column", 0, "SELECT count(*) FROM system_schema.columns" + ofShape + " AND column_name = 'extra'"},
		{"table", "row count", 0, "SELECT count(*) FROM plain.shape WHERE p = 1"},
		{"table", "row ", 1, "SELECT k, v FROM plain.shape WHERE p = 0"},
		{"column", "row extra ", 1, "SELECT k, extra FROM plain.shape WHERE p = 0"},
	} {
		if q.needs != "" && f[q.needs] == "" {
			continue
		}
		if err := f.gather(s, q.name, q.nameColumns, q.cql); err != nil {
			return nil, err
		}
		if f[q.name] == "0" {
			delete(f, q.name)
		}
	}
	maps.DeleteFunc(f, func(_, value string) bool { return value == "null" })
	if f["index"] == "" {
		return f, nil
	}
	sevens, _ := strconv.Atoi(f["row count"])
	for k := range 3 {
		if f[fmt.Sprint("row ", k)] == "7" {
			sevens++
		}
	}
	return f, agrees(s, []string{fmt.Sprint(sevens)}, "SELECT count(*) FROM plain.shape WHERE v = 7")
}

// models are the two that migrations go between. The second needs one more table.
var models = [2]string{smallModel, smallModel + `
CREATE QUERY liked_with AS SELECT user_id, item FROM likes WHERE stars = ?;`}

const smallModel = `CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE ENTITY users (id int PRIMARY KEY, name text UNIQUE, team int);
CREATE ENTITY likes (user_id int REFERENCES users, item int, stars int, PRIMARY KEY (user_id, item));
CREATE QUERY by_name AS SELECT id FROM users WHERE name = ?;
CREATE QUERY in_team AS SELECT id, name FROM users WHERE team = ?;
CREATE QUERY fans WITH layout = 'copy' AS SELECT u.id, u.name FROM likes l JOIN users u ON l.user_id = u.id WHERE l.item = ?;`

const userNames = 6

// entityWork has the facts "user id": "name team" and "like user item": "stars".
var entityWork = workload{name: "entities", step: stepEntities, glance: glanceAtUser, observe: func(s session) (facts, error) {
	f := facts{}
	if err := f.gather(s, "user ", 1, "SELECT id, name, team FROM app.users ALLOW FILTERING"); err != nil {
		return nil, err
	}
	if err := f.gather(s, "like ", 2, "SELECT user_id, item, stars FROM app.likes ALLOW FILTERING"); err != nil {
		return nil, err
	}
	return f, checkCopies(s, f)
}}

func glanceAtUser(s session, rng *rand.Rand) (facts, string, error) {
	f, id := facts{}, fmt.Sprint(rng.IntN(4))
	return f, "user " + id, f.gather(s, "user ", 1, "SELECT id, name, team FROM app.users WHERE id = "+id)
}

func stepEntities(rng *rand.Rand, f facts) string {
	id, item := rng.IntN(4), rng.IntN(2)
	user, like := fmt.Sprint("user ", id), fmt.Sprint("like ", id, item)
	switch n := rng.IntN(30); {
	case n == 0:
		f.deleteAll("like ")
		return "TRUNCATE app.likes"
	case n < 4:
		delete(f, user)
		return fmt.Sprint("DELETE FROM app.users WHERE id = ", id)
	case n < 7:
		delete(f, like)
		return fmt.Sprintf("DELETE FROM app.likes WHERE user_id = %d AND item = %d", id, item)
	case n < 18:
		f[like] = fmt.Sprint(rng.IntN(2))
		return fmt.Sprintf("INSERT INTO app.likes (user_id, item, stars) VALUES (%d, %d, %s)", id, item, f[like])
	}
	// The name is a free one, so a claim that outlived its row gets this refused.
	taken := strings.Join(slices.Collect(maps.Values(f)), " ")
	name := "'n0'"
	for first := true; first || strings.Contains(taken, name); first = false {
		name = fmt.Sprintf("'n%d'", rng.IntN(userNames))
	}
	team := rng.IntN(2)
	f[user] = fmt.Sprint(name, " ", team)
	return fmt.Sprintf("INSERT INTO app.users (id, name, team) VALUES (%d, %s, %d)", id, name, team)
}

func checkCopies(s session, f facts) error {
	want := map[string][]string{}
	for key, value := range f {
		words := strings.Fields(key + " " + value)
		if id := words[1]; words[0] == "user" {
			want[words[2]] = []string{id}
			want["team "+words[3]] = append(want["team "+words[3]], id+" "+words[2])
		} else if name, _, exists := strings.Cut(f["user "+id], " "); exists {
			want["item "+words[2]] = append(want["item "+words[2]], id+" "+name)
		}
	}
	for n := range userNames {
		if err := agrees(s, want[fmt.Sprintf("'n%d'", n)], "SELECT id FROM app.users WHERE name = 'n%d'", n); err != nil {
			return err
		}
	}
	for n := range 2 {
		if err := agrees(s, want[fmt.Sprint("team ", n)], "SELECT id, name FROM app.users WHERE team = %d", n); err != nil {
			return err
		}
		if err := agrees(s, want[fmt.Sprint("item ", n)],
			"SELECT u.id, u.name FROM app.likes l JOIN app.users u ON l.user_id = u.id WHERE l.item = %d", n); err != nil {
			return err
		}
	}
	return nil
}

// checkAddedTable reads the table of the second model, if reads have switched to
// it, and reports whether they have.
func checkAddedTable(s session) (switched bool, err error) {
	for stars := range 2 {
		rows, err := s("SELECT user_id, item, stars FROM app.likes ALLOW FILTERING")
		if err != nil {
			return false, err
		}
		var want []string
		for _, row := range rows {
			if row[2] == fmt.Sprint(stars) {
				want = append(want, row[0]+" "+row[1])
			}
		}
		if err := agrees(s, want, "SELECT user_id, item FROM app.likes WHERE stars = %d", stars); err != nil {
			if strings.Contains(err.Error(), "CREATE QUERY") {
				return false, nil
			}
			return false, err
		}
	}
	return true, nil
}
