package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

const shopModel = `
CREATE ENTITY items (id int PRIMARY KEY, name text, kind text, added date, UNIQUE (name));
CREATE ENTITY notes (id uuid PRIMARY KEY DEFAULT uuid(), body text);
CREATE QUERY of_kind AS SELECT * FROM items WHERE kind = ?;
CREATE TABLE lines (p text, c int, s int STATIC, l list<int>, PRIMARY KEY (p, c));
CREATE TABLE hits (p int, c int, total counter STATIC, n counter, PRIMARY KEY (p, c));`

// inShop moves to a folder that has the model's database.
func inShop(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "shop.cql", shopModel)
	invocation{args: words("shell shop.cql -e ;")}.verify(t)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func expectFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestRejectedRowsCanBeMendedAndLoaded(t *testing.T) {
	inShop(t)
	write(t, "in.csv", "Stock\r\nName;ID;Added;Kind\r\nold;1;13/02/2024;a\r\n\"two\nlines\";x;01/02/2024;b\r\nnew;1;;c\r\nnew;2;;c\r\nlost;;;c\r\n")
	write(t, "in.rejected.csv", "mine")
	invocation{args: words("load --into items in.csv"), code: 3, stdout: "Loaded 2 rows into shop.items.", stderr: `in.csv:4: column id: "x" is not a valid int`}.verify(t)
	expectFile(t, "in.rejected.csv", "mine")
	expectFile(t, "in.rejected-2.csv", "Name;ID;Added;Kind\n\"two\nlines\";x;01/02/2024;b\nnew;2;;c\nlost;;;c\n")
	for _, i := range []invocation{
		{args: words("load --into items in.csv"), code: 3, stderr: "in.csv:7: items has UNIQUE (name)"},
		{args: words("load --into items in.csv"), code: 3, stderr: "in.csv:8: column id: the value is missing"},
		{args: words("load --into items in.csv --rejects r.csv"), code: 3, stderr: "partita load --dates=dmy --into=items r.csv"},
		{args: words("load --into items in.csv --rejects r.csv"), code: 1, stderr: "r.csv exists already"},
		{args: words("load --into items in.csv --max-errors 1"), code: 1, stderr: "Stopped before line 9"},
		{args: words("load --dates=dmy --into items -"), stdin: "Name;ID;Added;Kind\n\"two\nlines\";2;01/02/2024;b\n", stdout: "Loaded 1 row "},
		{args: words("dump --from items"), stdout: "\"id\",name,kind,added\n1,new,c,\n2,\"two\nlines\",b,2024-02-01\n"},
		{args: words("shell --format csv -e", "SELECT count(*) FROM shop.items WHERE kind = 'a'"), stdout: "count\n0\n"},
	} {
		i.verify(t)
	}
}

func TestLoadAndDump(t *testing.T) {
	inShop(t)
	const lines = "\"p\",c,s,l\na,1,7,[3]\nb,,8,\n"
	for _, i := range []invocation{
		{args: words("load --into lines -"), stdin: "p,c,s,l\na,1,6,\"[1, 2]\"\nb,,8,\na,1,7,[3]\n", stdout: "Loaded 3 rows"},
		{args: words("dump --from lines --out out.jsonl"), stderr: "Dumped 2 rows"},
		{args: words("shell -e", "TRUNCATE shop.lines")},
		{args: words("dump shop.cql --from lines --out none.jsonl"), stderr: "Dumped 0 rows"},
		{args: words("load --into lines none.jsonl"), stdout: "Loaded 0 rows"},
		{args: words("load shop.cql --into lines out.jsonl"), stdout: "Loaded 2 rows"},
		{args: words("dump --from shop.lines"), stdout: lines},
		{args: words("dump --from lines --out out.jsonl"), code: 1, stderr: "--force"},
		{args: words("dump --from lines --out out.jsonl --force --columns q"), code: 1, stderr: "Undefined column name q"},
		{args: words("load --into lines out.jsonl"), stdout: "Loaded 2 rows"},
		{args: words("dump --from lines --out out.jsonl --force --format csv"), stderr: "Dumped 2 rows"},

		// As cqlsh writes it, with no header.
		{args: words("load --into lines -"), stdin: " '=x ,1,[4],9\r\n", stdout: "Loaded 1 row", stderr: "taken to be p, c, l, s.\nstdin: Spaces around the text of column p are kept"},
		{args: words("dump --from lines"), stdout: "\"' '=x \",1,9,[4]\n"},
		{args: words("load --into items - --columns name,id"), stdin: "kind,5\n", stdout: "Loaded 1 row"},
		{args: words("dump --from items --columns id,name"), stdout: "5,kind\n"},

		{args: words("load --into hits -"), stdin: "p,c,n,total\n1,1,5,20\n1,2,,30\n1,1,3,40\n", stdout: "Loaded 3 rows"},
		{args: words("load --into hits -"), stdin: "p,c,n\n1,1,3\n", stdout: "Loaded 1 row"},
		{args: words("dump --from hits"), stdout: "total,n\n1,1,40,3\n"},
		{args: words("load --into notes -"), stdin: "id,body\n,a\n,a\n", stdout: "Loaded 2 rows"},
		{args: words("dump --from notes --out notes.csv"), stderr: "Dumped 2 rows"},

		{args: words("load --into items -"), stdin: "id,nane\n1,a\n", code: 1, stderr: `no column "nane". If it is name, rename it`},
		{args: words("load --into items - --skip-unknown"), stdin: "id,nane\n1,a\n", stdout: "Loaded 1 row", stderr: "ignored"},
		{args: words("load --into items -"), stdin: "name,kind\na,b\n", code: 1, stderr: "no column id, which is part of the key"},
		{args: words("load --into items -"), stdin: "id,name\n8,x\n9,\"y\n", code: 1, stderr: "stdin:3: a quote is never closed"},
		{args: words("load --into lines -"), stdin: "p,c\na,1\nTotal,1\n", code: 3, stderr: "the last row may hold totals"},
		{args: words("load --into items -"), stdin: "{\"id\": 1}\n{\"id\": \"x\"}\n", code: 3, stderr: "kept in stdin.rejected.jsonl"},
		{args: words("dump --from itmes"), code: 1, stderr: "did you mean items?"},
		{args: words("dump --from items --data absent"), code: 1, stderr: "no data folder absent"},
		{args: words("dump shop.cql --from items --data absent"), code: 1, stderr: "no data folder absent"},
		{args: words("load shop.cql out.jsonl"), code: 2, stderr: `"into" not set`},
		{args: words("load shop.cql --into items"), code: 2, stderr: "name the file"},
		{args: words("dump --from items new.csv"), code: 2, stderr: "put --out before it"},
		{args: words("dump --from items --format json --columns id"), stdout: "{\"id\": 5}\n"},
	} {
		i.verify(t)
	}
	expectFile(t, "out.jsonl", lines)
	expectFile(t, "stdin.rejected.jsonl", "{\"id\": \"x\"}\n")
}

func TestAggregationAcrossAnEntity(t *testing.T) {
	inShop(t)
	file, want := "id,added\n", "added,count,total\n"
	for id := range 1500 {
		file += fmt.Sprintf("%d,2024-01-%02d\n", id, 1+id%5)
	}
	for day := range 5 {
		want += fmt.Sprintf("2024-01-%02d,300,%d\n", 1+day, 5*299*300/2+300*day)
	}
	const query = "PAGING 2; SELECT added, count(*), sum(id) AS total FROM items GROUP BY added ALLOW FILTERING"
	invocation{args: words("load --into items -"), stdin: file, stdout: "Loaded 1,500 rows"}.verify(t)
	invocation{args: words("shell shop.cql --format csv -e", query), stdout: want, stderr: "page size"}.verify(t)
	invocation{args: words("shell shop.cql --format csv -e", "SELECT count_rows() FROM items"), stdout: "count\n1500\n"}.verify(t)
}

func TestExplainOnEntities(t *testing.T) {
	inShop(t)
	for statement, want := range map[string]string{
		"SELECT * FROM items WHERE id IN (1, 2, 3)":                        " Partitions  3\n",
		"SELECT added, count(*) FROM items GROUP BY added ALLOW FILTERING": "several ranges of tokens at a time.\n Step 2      Group by added",
		"UPDATE items SET name = ? WHERE id = ?":                           "Claim any new value",
	} {
		invocation{args: words("shell shop.cql -e", "EXPLAIN "+statement), stdout: want}.verify(t)
	}
	invocation{args: words("shell shop.cql -e", "EXPLAIN SELECT * FROM items WHERE added = ?"), code: 1, stderr: "Declare it"}.verify(t)
}

func TestEveryCommandHasAnExample(t *testing.T) {
	root := newRootCommand()
	for _, cmd := range append(root.Commands(), root) {
		path := strings.Fields(cmd.CommandPath())[1:]
		invocation{args: append(path, "--help"), stdout: "Examples:\n"}.verify(t)
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("no example runs %s", cmd.CommandPath())
		}
		for word := range strings.FieldsSeq(regexp.MustCompile(`\|.*`).ReplaceAllString(cmd.Example, "")) {
			name, isFlag := strings.CutPrefix(word, "--")
			name, _, _ = strings.Cut(name, "=")
			if isFlag && cmd != root && cmd.Flag(name) == nil {
				t.Errorf("an example of %s has %s, which it does not take", cmd.CommandPath(), word)
			}
		}
	}
}
