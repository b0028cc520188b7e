package shell

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/peterh/liner"
)

func TestTheHistoryFileHoldsNoValues(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	t.Setenv(historyVariable, path)
	h := openHistory(new(liner.State), io.Discard)
	want := ""
	for _, line := range [][2]string{
		{"CREATE TABLE t (k int PRIMARY KEY, v vector<float, 3>) WITH comment = 'kept';", "CREATE TABLE t (k int PRIMARY KEY, v vector<float, 3>) WITH comment = 'kept';\n"},
		{"PAGING 10", "PAGING 10\n"},
		{"SELECT * FROM t -- 'a'\nWHERE k IN (-1, 2.5, 0xff, $$a$$) LIMIT 5;", "SELECT * FROM t WHERE k IN (?, ?, ?, ?) LIMIT 5;\n"},
		{"DELETE FROM t WHERE k = a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11;", "DELETE FROM t WHERE k = ?;\n"},
		{"INSRT INTO t (k, v) VALUES (1, 'two\nlines');", "INSRT INTO t (k, v) VALUES (?, ?);\n"},
		{"CREATE USER someone IDENTIFIED BY 'secret';", "CREATE USER someone IDENTIFIED BY ?;\n"},
		{"ALTER ROLE someone WITH Password = secret;", ""},
	} {
		h.add(line[0] + "\n")
		want += line[1]
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds\n%s%v", got, err)
	}
}
