package model

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must[T any](t testing.TB) func(T, error) T {
	return func(v T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func compile(t *testing.T, text string) *Model {
	t.Helper()
	m, errs := Compile("test.cql", text)
	if errs != nil {
		t.Fatal(errs)
	}
	return m
}

func TestEveryMistakeIsReportedInOneRun(t *testing.T) {
	for _, name := range []string{"entities", "queries"} {
		path := filepath.Join("testdata", name)
		file := diag.File{Name: name + ".cql", Text: string(must[[]byte](t)(os.ReadFile(path + ".cql")))}
		m, errs := Compile(file.Name, file.Text)
		var got strings.Builder
		for _, e := range errs {
			line, column := file.Position(e.Span.Start)
			fmt.Fprintf(&got, "%d:%d: %s\n    %s\n", line, column, e.Message, e.Hint)
		}
		if *update {
			must[bool](t)(true, os.WriteFile(path+".golden", []byte(got.String()), 0o644))
		}
		if want := must[[]byte](t)(os.ReadFile(path + ".golden")); m != nil || got.String() != string(want) {
			t.Errorf("the errors differ from %s.golden:\n%s", path, &got)
		}
	}
}

const library = `
CREATE QUERY early AS SELECT title FROM books WHERE id = ?;
CREATE ENTITY loans (book int REFERENCES books, reader int REFERENCES people, due date, PRIMARY KEY (book, reader));
CREATE ENTITY books (id int PRIMARY KEY, title text, author int REFERENCES people, shelf frozen<place>, tags map<text, int>);
CREATE ENTITY people (id int PRIMARY KEY, name text);
CREATE TYPE place (room int);`

func describeField(f Field) string {
	var steps []string
	for _, r := range f.Path.References() {
		steps = append(steps, r.Columns[0].Name)
	}
	return strings.Join(append(steps, f.Column.Name), ">")
}

func describeSelect(s *Select) string {
	text := s.Root.Name + ":"
	for _, selector := range s.Flat.Selectors {
		text += " " + syntax.Format(selector.X)
		if selector.Alias.Name != "" {
			text += "/" + selector.Alias.Name
		}
	}
	for _, p := range s.Where {
		text += fmt.Sprintf("; %s %s", describeField(p.Field), p.Op)
	}
	for _, f := range s.GroupBy {
		text += "; group " + describeField(f)
	}
	for _, o := range s.OrderBy {
		text += fmt.Sprintf("; order %s %t", describeField(o.Field), o.Descending)
	}
	return text
}

func TestSelect(t *testing.T) {
	m := compile(t, library)
	for text, want := range map[string]string{
		"SELECT * FROM people WHERE name IN ('a', ?)": "people: id name; name IN",
		// The root is the child, whichever way round the join is written, and a
		// parent's key is the child's column.
		"SELECT b.id, due FROM books b JOIN loans l ON b.id = l.book WHERE b.id = 1":              "loans: book/id due; book =",
		"SELECT p.* FROM test.people p JOIN books ON author = p.id JOIN loans ON book = books.id": "loans: author/id name",
		"SELECT r.name, a.name FROM loans JOIN people r ON reader = r.id JOIN books b ON book = b.id " +
			"JOIN people a ON b.author = a.id WHERE a.name = ? ORDER BY r.name DESC": "loans: name people_name/name; book>author>name =; order reader>name true",
		"SELECT shelf.room, b.shelf.room, tags['x'] FROM books b WHERE tags CONTAINS KEY ?":           "books: shelf.room shelf.room tags['x']; tags CONTAINS KEY",
		"SELECT title AS t FROM books WHERE author = ? ORDER BY author, t, title DESC":                "books: title/t; author =; order title false",
		"SELECT DISTINCT author FROM books":                                                           "books: author; group author",
		"SELECT name, count(*) FROM books JOIN people p ON author = p.id GROUP BY p.id ORDER BY name": "books: name count(*); group author; group author>name; order author>name false",
	} {
		s := must[*Select](t)(m.Select(must[*syntax.Parsed](t)(syntax.Parse(text))))
		if got := describeSelect(s); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
		for i, f := range s.Fields {
			if c := s.View.Columns[i]; !strings.HasSuffix(c.Name, f.Column.Name) || c.Type != f.Column.Type {
				t.Errorf("%s: the view has %s where the fields have %s", text, c.Name, f)
			}
		}
	}
}

func TestAdHocMistakesAreErrors(t *testing.T) {
	m := compile(t, library)
	if s, err := m.Select(must[*syntax.Parsed](t)(syntax.Parse("SELECT x FROM books"))); s != nil || diag.From(err).Code != diag.Invalid {
		t.Errorf("got %v, %v", s, err)
	}
	if w, err := m.Write(must[*syntax.Parsed](t)(syntax.Parse("DELETE FROM loans WHERE book = 1"))); w != nil || diag.From(err).Code != diag.Invalid {
		t.Errorf("got %v, %v", w, err)
	}
}

func TestDeclarationCompiles(t *testing.T) {
	parsed := must[*syntax.Parsed](t)(syntax.Parse("SELECT id FROM books WHERE title = 'It''s' ALLOW FILTERING;"))
	declaration := must[*Select](t)(compile(t, library).Select(parsed)).Declaration("Select")
	if s := compile(t, library+declaration).Query("Select").Select; s.AllowFiltering || len(s.Where) != 1 {
		t.Errorf("%s gives %+v", declaration, s)
	}
}

func TestWrite(t *testing.T) {
	m := compile(t, "CREATE ENTITY e (id uuid PRIMARY KEY DEFAULT uuid(), n int, tags set<text>, m map<int, int>)")
	for text, want := range map[string]string{
		"INSERT INTO e (n) VALUES (1)":                      "INSERT [n] generates",
		"INSERT INTO e (id, n) VALUES (?, 1) IF NOT EXISTS": "INSERT [n] conditional",
		"INSERT INTO e JSON ?":                              "INSERT [n tags m]",
		"UPDATE e USING TTL ? SET n = ? WHERE id = ?":       "UPDATE [n]",
		"UPDATE e SET n = n + 1 WHERE id = ? IF n < 9":      "UPDATE [n] conditional reads",
		"UPDATE e SET tags += {'a'}, m[1] = 2 WHERE id = ?": "UPDATE [tags m] reads",
		"DELETE n FROM e WHERE id = ?":                      "UPDATE [n]",
		"DELETE FROM e WHERE id = ?":                        "DELETE []",
	} {
		w := must[*Write](t)(m.Write(must[*syntax.Parsed](t)(syntax.Parse(text))))
		got := fmt.Sprint(w.Kind, " ", names(w.Sets))
		for i, set := range []bool{w.GeneratesKey, w.Conditional, w.ReadsRow} {
			if set {
				got += []string{" generates", " conditional", " reads"}[i]
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestKeyspaceFor(t *testing.T) {
	for file, want := range map[string]string{
		"models/shop.cql":        "shop",
		"My Shop (2).v1.CQL":     "my_shop_2_v1",
		"2024.cql":               "model_2024",
		"table.cql":              "model_table",
		"system_auth.cql":        "model_system_auth",
		"商店.cql":                 "model",
		"-":                      "model",
		"":                       "model",
		strings.Repeat("ab", 40): strings.Repeat("ab", 24),
	} {
		if m, errs := Compile(file, "CREATE TABLE t (k int PRIMARY KEY)"); errs != nil || m.Keyspace != want {
			t.Errorf("%q: got %q and %v, want %q", file, KeyspaceFor(file), errs, want)
		}
	}
}

func TestAssumedFigures(t *testing.T) {
	m := compile(t, `
		CREATE ENTITY regions (code text PRIMARY KEY BYTES 2);
		CREATE ENTITY users (id uuid PRIMARY KEY, region text REFERENCES regions, status text, city text) WITH rows = 5000000;
		CREATE ENTITY posts (id timeuuid PRIMARY KEY, author uuid REFERENCES users);
		CREATE ENTITY clicks (id timeuuid PRIMARY KEY) WITH default_time_to_live = 86400;
		CREATE QUERY all_regions AS SELECT * FROM regions;
		CREATE QUERY click WITH per_second = 10 AS INSERT INTO clicks (id) VALUES (?);
		CREATE QUERY recent WITH span = 1h30m AS SELECT * FROM clicks WHERE id > ?;`)
	users := m.Entity("users")
	assumed := func(v float64) Figure { return Figure{Value: v, Assumed: true} }
	for name, c := range map[string][2]Figure{
		"a list is short":                 {m.Entity("regions").Rows, assumed(1000)},
		"stated rows do not grow":         {users.RowsPerDay, assumed(0)},
		"children outnumber parents":      {m.Entity("posts").Rows, assumed(50_000_000)},
		"inserts and expiry give rows":    {m.Entity("clicks").Rows, assumed(864_000)},
		"a reference has its parent's":    {users.Column("region").Distinct, assumed(1000)},
		"and the size of its key":         {users.Column("region").Bytes, {Value: 2}},
		"a status has few values":         {users.Column("status").Distinct, assumed(10)},
		"the commonest is above the mean": {users.Column("city").Largest, assumed(1000)},
		"a key is known to be unique":     {users.Column("id").Largest, {Value: 1}},
		"a span is in seconds":            {m.Query("recent").Width, {Value: 5400}},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %+v, want %+v", name, c[0], c[1])
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	saved := "\ufeff" + strings.NewReplacer("\n", "\r\n", " ", "\t").Replace(strings.TrimSuffix(library, ";"))
	if m := compile(t, saved); len(m.Entities) != 3 || len(m.Queries) != 1 {
		t.Errorf("got %d entities and %d queries", len(m.Entities), len(m.Queries))
	}
}

// Each word of the test models is dropped, or swapped for another, in turn.
func TestDamagedModelsNeverPanic(t *testing.T) {
	for _, name := range []string{"entities.cql", "queries.cql"} {
		statements := strings.SplitAfter(string(must[[]byte](t)(os.ReadFile(filepath.Join("testdata", name)))), ";")
		for n, statement := range statements {
			before, words := strings.Join(statements[:min(n, 4)], ""), strings.Fields(statement)
			for i := range words {
				for _, other := range []string{"", words[(i*7+3)%len(words)]} {
					text := before + strings.Join(slices.Replace(slices.Clone(words), i, i+1, other), " ")
					if m, errs := Compile(name, text); (m == nil) == (errs == nil) {
						t.Fatalf("got %v and %v from\n%s", m, errs, text)
					}
				}
			}
		}
	}
}
