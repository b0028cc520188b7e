package diag_test

import (
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
)

// render reports an error at the first "model" in text.
func render(text string) string {
	start := strings.Index(text, "model")
	err := diag.Invalidf("no").At(diag.Span{Start: start, End: start + len("model")})
	return diag.File{Name: "f", Text: text}.Render("error", err)
}

func TestRender(t *testing.T) {
	text := strings.Repeat("\n", 13) + "  WHERE id = ? AND color = ? AND body_type = ? AND model = ?\n"
	start := strings.Index(text, "model")
	err := diag.Invalidf("model cannot be restricted while year is not").At(diag.Span{Start: start, End: start + 5}).
		Hintf("The rows are sorted by year first.\nRestrict year too.")
	want := `app.cql:14:52: error: model cannot be restricted while year is not
   14 |   WHERE id = ? AND color = ? AND body_type = ? AND model = ?
      |                                                    ^^^^^
  The rows are sorted by year first.
  Restrict year too.
`
	if got := (diag.File{Name: "app.cql", Text: text}).Render("error", err); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got := (diag.File{Name: "f"}).Render("warning", diag.Invalidf("no")); got != "f: warning: no\n" {
		t.Errorf("without a span: %q", got)
	}
}

func TestCarets(t *testing.T) {
	for _, c := range []struct{ text, place, line, indent string }{
		{"\uFEFFa model", "1:3", "a model", "  "},
		{"a\r\nb model\r\nc", "2:3", "b model", "  "},
		{"a\rmodel\r", "2:1", "model", ""},
		{"\ta\tmodel", "1:4", "    a    model", "         "},
		{"é model", "1:3", "é model", "  "},
		{"e\u0301 model", "1:4", "e\u0301 model", "  "},
		{"名前 model", "1:4", "名前 model", "     "},
		{"\x1b\xff model", "1:4", "\uFFFD\uFFFD model", "   "},
	} {
		want := "f:" + c.place + ": error: no\n    " + c.place[:1] + " | " + c.line + "\n      | " + c.indent + "^^^^^\n"
		if got := render(c.text); got != want {
			t.Errorf("%q: got\n%swant\n%s", c.text, got, want)
		}
	}
}

func TestLongLineIsCut(t *testing.T) {
	lines := strings.Split(render(strings.Repeat("é", 5000)+"model"+strings.Repeat("é", 5000)), "\n")
	before, _, _ := strings.Cut(lines[1], "model")
	if len(lines[1]) > 300 || len([]rune(before)) != strings.Index(lines[2], "^") || strings.Contains(lines[1], "\uFFFD") {
		t.Errorf("got\n%s\n%s", lines[1], lines[2])
	}
}

func TestSuggest(t *testing.T) {
	candidates := []string{"username", "email", "id", "joined", "cat", "bat", "Total"}
	for name, want := range map[string]string{
		"usrname": "username", "user_name": "username", "emial": "email", "ID": "id", "total": "Total",
		"hat": "bat", "x": "", "is": "", "phone": "", "email": "", "": "",
	} {
		if got := diag.Suggest(name, candidates); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", name, got, want)
		}
	}
}
