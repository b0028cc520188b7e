package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/partita-db/partita/bench/entities"
)

// printReport leaves empty the cells of what was not measured.
func printReport(out io.Writer, c *config, ours, theirs *results) {
	var current *shape
	for _, t := range c.trials() {
		if t.shape != current {
			current = t.shape
			printHeader(out, current.title, "Work", "Per CPU second: Partita", "Cassandra", "Ratio", "Goal",
				"Per second: Partita", "Cassandra", "Ratio", "p99: Partita", "Cassandra")
		}
		a, b := ours.trials[t], theirs.trials[t]
		printRow(out, t.workload.title,
			rate(a.perCPUSecond), rate(b.perCPUSecond), ratio(a.perCPUSecond, b.perCPUSecond), fmt.Sprintf("%gx", t.goal()),
			rate(a.perSecond), rate(b.perSecond), ratio(a.perSecond, b.perSecond), latency(a.p99), latency(b.p99))
	}

	printHeader(out, "Starting, and single jobs", "Job", "Partita", "Cassandra", "Ratio")
	timed := func(title string, a, b time.Duration) {
		printRow(out, title, latency(a), latency(b), ratio(b.Seconds(), a.Seconds()))
	}
	timed("From the start of the process to its first answer", ours.start, theirs.start)
	printRow(out, "Resident memory then, in MB", rate(float64(ours.memory)/1e6), rate(float64(theirs.memory)/1e6),
		ratio(float64(theirs.memory), float64(ours.memory)))
	for _, j := range jobs {
		if c.jobs {
			timed(j.title, ours.jobs[j], theirs.jobs[j])
		}
	}
	if len(theirs.entityRows) > 0 {
		fmt.Fprint(out, "\n### Entities\n\n")
		entities.Print(out, theirs.entityRows)
	}
	fmt.Fprintf(out, "\nProtocol: v%d. Warm-up: up to %v. Measured: %v. Cores: %d (%s).\n", c.version, c.warm, c.measure, runtime.NumCPU(), processor())
}

func printHeader(out io.Writer, title string, columns ...string) {
	fmt.Fprintf(out, "\n### %s\n\n", title)
	printRow(out, columns...)
	fmt.Fprintf(out, "|---|%s\n", strings.Repeat("--:|", len(columns)-1))
}

func printRow(out io.Writer, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

// rate writes a whole number with commas between its thousands.
func rate(x float64) string {
	if x == 0 {
		return ""
	}
	text := strconv.FormatFloat(x, 'f', 0, 64)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func ratio(a, b float64) string {
	switch {
	case a == 0 || b == 0:
		return ""
	case a < b:
		return fmt.Sprintf("%.2gx", a/b)
	}
	return fmt.Sprintf("%.1fx", a/b)
}

func latency(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
