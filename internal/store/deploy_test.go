package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cluster"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/store"
)

const people = `
CREATE TYPE place (city text);
CREATE TABLE log (id int PRIMARY KEY, line text);
CREATE INDEX ON log (line);
CREATE ENTITY people (id int PRIMARY KEY, team text DISTINCT 1000, age int, home frozen<place>) WITH rows = 50000;
CREATE QUERY by_team AS SELECT id FROM people WHERE team = ?;
`

func tablesOf(l *layout.Layout) string {
	return strings.Join(each(l.Tables, func(t *layout.Table) string { return t.CQL("ks") }), "\n")
}

func TestEditsThatKeepTheTables(t *testing.T) {
	for name, edit := range map[string]*strings.Replacer{
		"figures":       strings.NewReplacer("rows = 50000", "rows = 5000000000"),
		"column order":  strings.NewReplacer("id int PRIMARY KEY, team", "age int, id int PRIMARY KEY, team", ", age int, home", ", home"),
		"renamed query": strings.NewReplacer("by_team", "members"),
		"no query":      strings.NewReplacer("CREATE QUERY", "-- CREATE QUERY"),
		"another query": strings.NewReplacer("= ?;", "= ?; CREATE QUERY one AS SELECT age FROM people WHERE id = ?;"),
		"a rule":        strings.NewReplacer("age int", "age int DEFAULT 1"),
		"a plain table": strings.NewReplacer("= ?;", "= ?; CREATE TABLE more (id int PRIMARY KEY);"),
	} {
		t.Run(name, func(t *testing.T) {
			db := startEmbedded(t)
			first, edited := db.design(people), edit.Replace(people)
			db.deploy(first).do("INSERT INTO people (id, team, age) VALUES (1, 'red', 30)")
			for _, l := range []*layout.Layout{db.design(edited), nil} {
				db.deploy(l).expect("SELECT id, age FROM people WHERE team = 'red'", "1 30")
				if got := db.Layouts()[0]; got.Model.Text != edited || tablesOf(got) != tablesOf(first) {
					t.Errorf("runs\n%s\non\n%s", got.Model.Text, tablesOf(got))
				}
			}
		})
	}
}

func TestEditsThatNeedOtherTables(t *testing.T) {
	for want, edit := range map[string]*strings.Replacer{
		"no deployed table answers query by_age":   strings.NewReplacer("= ?;", "= ?; CREATE QUERY by_age AS SELECT id FROM people WHERE age = ?;"),
		"entity people now has column age bigint":  strings.NewReplacer("age int", "age bigint"),
		"entity people now has UNIQUE (age)":       strings.NewReplacer("age int", "age int UNIQUE"),
		"entity people now has NOT NULL on age":    strings.NewReplacer("age int", "age int NOT NULL"),
		"now has default_time_to_live = 5":         strings.NewReplacer("50000", "50000 AND default_time_to_live = 5"),
		"entity pets is new":                       strings.NewReplacer("= ?;", "= ?; CREATE ENTITY pets (id int PRIMARY KEY);"),
		"type place now has":                       strings.NewReplacer("city text", "city text, zip int"),
		"query by_team is pinned":                  strings.NewReplacer("by_team AS", "by_team WITH bucket = 7 AS"),
		"table log exists with other columns or a": strings.NewReplacer("line text", "line int"),
	} {
		t.Run(want, func(t *testing.T) {
			db := startEmbedded(t)
			db.deploy(db.design(people)).do("INSERT INTO people (id, team) VALUES (1, 'red')")
			before := db.inner.Catalog()
			if _, err := db.open(db.design(edit.Replace(people))); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			db.deploy(nil).expect("SELECT id FROM people WHERE team = 'red'", "1")
			if db.inner.Catalog() != before || db.Layouts()[0].Model.Text != people {
				t.Error("the refused model changed the database")
			}
		})
	}
}

// dying is a database whose process is killed after so many calls.
type dying struct {
	backend.Backend
	left *int
}

var errKilled = errors.New("killed")

func (d dying) Begin() backend.Session { return d.Backend.(backend.Local).Begin() }

func (d dying) Run(ctx context.Context, requests []backend.Request) {
	if *d.left--; *d.left >= 0 {
		d.Backend.Run(ctx, requests)
		return
	}
	for i := range requests {
		requests[i].Err = errKilled
	}
}

func TestDeploymentResumes(t *testing.T) {
	edited := strings.Replace(people, "age int", "age bigint", 1)
	for calls, done := 0, false; !done; calls++ {
		for _, next := range []string{people, edited} {
			db, left := startEmbedded(t), calls
			_, err := store.Open(t.Context(), dying{db.inner, &left}, db.design(people), store.Options{})
			if done = err == nil; done {
				break
			} else if !errors.Is(err, errKilled) {
				t.Fatal(err)
			}
			db.deploy(db.design(next)).do("INSERT INTO people (id, team, age) VALUES (1, 'red', 30)")
			db.expect("SELECT id, age FROM people WHERE team = 'red'", "1 30")
			db.expect("SELECT id FROM log WHERE line = 'x'", "")
		}
	}
}

// lagging is a cluster whose nodes at first cannot use a table that they list.
type lagging struct {
	backend.Backend
	prefix string // of the statements that fail
	errors *[]error
}

func (l lagging) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	if left := *l.errors; len(left) > 0 && strings.HasPrefix(parsed.Source, l.prefix) {
		*l.errors = left[1:]
		return nil, left[0]
	}
	return l.Backend.Prepare(ctx, keyspace, parsed)
}

func TestDeploymentWaitsForNodesToLearnOfTheDesignTable(t *testing.T) {
	for _, prefix := range []string{"SELECT name, value", "UPDATE " + layout.DesignTable} {
		db := startProtocol(t)
		l := db.design(people)
		db.deploy(nil).do(l.Preamble()[0])
		db.do("CREATE TABLE " + layout.DesignTable + " (name text PRIMARY KEY, value text)") // as another process would
		left := []error{diag.Errorf(diag.Server, "Unknown CF"), diag.Invalidf("table does not exist"), diag.Errorf(diag.Unauthorized, "no")}
		db.inner = lagging{db.inner, prefix, &left}
		if _, err := db.open(l); err == nil || diag.From(err).Code != diag.Unauthorized {
			t.Fatalf("%s: got %v, where only the last error is final", prefix, err)
		}
		db.deploy(l).expect("SELECT count(*) FROM people", "0")
	}
}

func TestFirstDeploymentLeavesOtherTablesAlone(t *testing.T) {
	db := startEmbedded(t)
	l := db.design(people)
	db.deploy(nil).do(l.Preamble()[0])
	db.do("CREATE TYPE place (city text)")
	for _, table := range l.Tables {
		db.do(table.CQL(db.keyspace))
	}
	db.do("INSERT INTO people_by_id (id) VALUES (1)")
	if _, err := db.open(l); err == nil || !strings.Contains(err.Error(), "table people_by_id has the name of a designed table") {
		t.Errorf("over a table with rows: %v", err)
	}
	db.do("TRUNCATE people_by_id")
	db.deploy(l).expect("SELECT count(*) FROM people", "0")
}

func TestModelsShareADatabase(t *testing.T) {
	db := startEmbedded(t)
	first := db.keyspace
	db.deploy(db.design(people)).do("INSERT INTO people (id, team) VALUES (1, 'red')")
	db.keyspace = newKeyspace()
	db.deploy(db.design(people)).expect("SELECT id FROM people WHERE team = 'red'", "")
	db.expect("SELECT id FROM "+first+".people WHERE team = 'red'", "1")
}

func TestWritesOutliveAClockSetBack(t *testing.T) {
	db := startEmbedded(t)
	db.deploy(db.design(people)).do("INSERT INTO people (id, team) VALUES (1, 'red')")
	db.do("DELETE FROM people WHERE id = 1")
	db.wait(-int(time.Hour.Seconds()))
	db.deploy(nil).do("INSERT INTO people (id, team) VALUES (1, 'red')")
	db.expect("SELECT id FROM people WHERE team = 'red'", "1")
}

// TestFirstFormatStillOpens must never be changed to pass: its file and rows are
// what the first release stored.
func TestFirstFormatStillOpens(t *testing.T) {
	db := startEmbedded(t)
	db.keyspace = "first"
	statements, faults := syntax.ParseFile(string(must(os.ReadFile("testdata/format1.dump"))))
	if len(faults) > 0 {
		t.Fatal(faults)
	}
	for _, s := range statements {
		must(backend.Exec(t.Context(), db.inner, db.keyspace, s.Text()))
	}
	const ofShop = "SELECT s.id, s.day FROM sales s JOIN shops p ON s.shop_id = p.id WHERE p.name = '%s' ORDER BY s.day DESC"
	db.deploy(nil).expect(fmt.Sprintf(ofShop, ""), "2 '2024-03-01', 1 null")
	db.expect("SELECT id, price FROM sales WHERE price = 1.5", "2 1.50")
	db.do("UPDATE shops SET name = 'renamed' WHERE id = 7")
	db.expect(fmt.Sprintf(ofShop, "renamed"), "2 '2024-03-01', 1 null")
	db.expect(fmt.Sprintf(ofShop, ""), "")
	db.do("DELETE FROM sales WHERE id = 2")
	db.expect("SELECT id FROM sales WHERE price = 1.5", "")
	if _, err := backend.Exec(t.Context(), db, db.keyspace, "INSERT INTO shops (id, name) VALUES (8, 'renamed')"); !errors.Is(err, diag.ErrNotUnique) {
		t.Errorf("a claimed name: %v", err)
	}
}

// A server without the model stands in for a cluster, also once it has restarted.
func TestServerStandsInForACluster(t *testing.T) {
	db := startEmbedded(t)
	l, node := db.design(people), &served{database: db.deploy(nil)}
	node.start()
	for id := range 2 {
		connection := must(cluster.Open(t.Context(), cluster.Options{Hosts: []string{node.Address()}}))
		client := *db
		client.Store = must(store.Open(t.Context(), connection, l, store.Options{}))
		client.do(fmt.Sprintf("INSERT INTO people (id, team) VALUES (%d, 'red')", id))
		client.expect("SELECT count(*) FROM people WHERE team = 'red'", fmt.Sprint(id+1))
		if err := errors.Join(client.Close(), node.Do("")); err != nil {
			t.Error(err)
		}
	}
	node.server.Close()
}

// A cluster that was deployed before there were fences and permits gains them.
func TestClusterGainsWhatItsProtocolLacks(t *testing.T) {
	db := startProtocol(t)
	db.deploy(db.design("CREATE ENTITY tallies (id int PRIMARY KEY, n int);")).do("INSERT INTO tallies (id, n) VALUES (1, 1)")
	for _, text := range []string{
		"DROP TABLE partita_writers", "DROP TABLE partita_turns",
		"CREATE TABLE partita_turns (entity text, hash bigint, version bigint, history blob, row blob, PRIMARY KEY ((entity, hash)))",
	} {
		must(backend.Exec(t.Context(), db.inner, db.keyspace, text))
	}
	db.deploy(nil).do("UPDATE tallies SET n = n + 1 WHERE id = 1")
	db.expect("SELECT n FROM tallies WHERE id = 1", "2")
}
