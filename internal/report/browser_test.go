//go:build external

package report_test

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/report"
)

// inspect lays pages out in Chromium at each width, and returns their faults.
func inspect(t *testing.T, widths []int, pages ...string) string {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so the page's layout is not tested")
	}
	script, err := os.ReadFile("testdata/layout.js")
	if err != nil {
		t.Fatal(err)
	}
	frames := fmt.Sprintf("<!DOCTYPE html><meta charset=utf-8><script>%s</script><body>", script)
	for _, page := range pages {
		for _, width := range widths {
			frames += fmt.Sprintf(`<iframe width="%d" srcdoc="%s"></iframe>`, width, html.EscapeString(page))
		}
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "frames.html")
	if err := os.WriteFile(path, []byte(frames), 0o644); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + dir, "--dump-dom", "file://" + path,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it will not start
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(string(dom), "<body>")
	body, _, _ = strings.Cut(body, "</body>")
	return body
}

func TestNothingOverlapsOrOverflows(t *testing.T) {
	var pages []string
	for _, path := range []string{example("rubis"), example("hotel"), "testdata/library.cql", awkward} {
		pages = append(pages, render(t, path, report.HTML))
	}
	if faults := inspect(t, []int{390, 800, 1400}, pages...); faults != "no faults" {
		t.Errorf("%.3000s", faults)
	}
}

func TestTheInspectionFindsFaults(t *testing.T) {
	broken := render(t, awkward, report.HTML) + "<style>.code { white-space: nowrap } .arrows { margin-right: 9px }</style>"
	faults := inspect(t, []int{800}, broken)
	for _, want := range []string{"overlaps", "overflows", "misses its table"} {
		if !strings.Contains(faults, want) {
			t.Errorf("nothing %s in a page where that was provoked", want)
		}
	}
}
