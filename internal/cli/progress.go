package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/prose"
)

// progress keeps one line of a terminal up to date, and elsewhere prints nothing.
type progress struct {
	out            io.Writer
	started, drawn time.Time
}

func newProgress(out io.Writer) *progress {
	if !isTerminal(out) {
		out = io.Discard
	}
	return &progress{out: out, started: time.Now()}
}

// show draws the bar. A share below zero is unknown.
func (p *progress) show(rows int64, share float64) {
	const cells = 24
	if time.Since(p.drawn) < 100*time.Millisecond {
		return
	}
	p.drawn = time.Now()
	bar := ""
	if share >= 0 {
		bar = fmt.Sprintf("[%-*s] %3.0f%%  ", cells, strings.Repeat("#", int(share*cells)), 100*share)
	}
	rate := int64(float64(rows) / time.Since(p.started).Seconds())
	fmt.Fprintf(p.out, "\r%s%s, %s a second\x1b[K", bar, countRows(rows), countRows(rate))
}

func (p *progress) clear() {
	if !p.drawn.IsZero() {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

func countRows(n int64) string { return prose.Count(float64(n), "row") }

// printable keeps a message that quotes a file from acting on the terminal.
func printable(text string) string {
	text, _ = diag.Printable(text)
	return text
}

// meter tells how much of a file has been read.
type meter struct {
	io.Reader
	size int64 // 0 if unknown
	read atomic.Int64
}

func newMeter(file *os.File) *meter {
	m := &meter{Reader: file}
	if info, err := file.Stat(); err == nil {
		m.size = info.Size()
	}
	return m
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.read.Add(int64(n))
	return n, err
}

func (m *meter) share() float64 {
	if m.size == 0 {
		return -1
	}
	return min(float64(m.read.Load())/float64(m.size), 1)
}
