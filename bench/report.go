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
)

// printReport takes Partita's results and then, unless it ran alone, Cassandra's.
func printReport(out io.Writer, c *config, results []map[*workload]figures) {
	header := []string{"Work", "Per CPU second", "Per second", "p99"}
	if !c.alone {
		header = []string{
			"Work", "Per CPU second: Partita", "Cassandra", "Ratio",
			"Per second: Partita", "Cassandra", "Ratio", "p99: Partita", "Cassandra",
		}
	}
	printRow(out, header...)
	fmt.Fprintf(out, "|---|%s\n", strings.Repeat("--:|", len(header)-1))
	for _, w := range c.workloads {
		ours := results[0][w]
		if c.alone {
			printRow(out, w.title, rate(ours.perCPUSecond), rate(ours.perSecond), latency(ours.p99))
			continue
		}
		theirs := results[1][w]
		printRow(out, w.title,
			rate(ours.perCPUSecond), rate(theirs.perCPUSecond), ratio(ours.perCPUSecond, theirs.perCPUSecond),
			rate(ours.perSecond), rate(theirs.perSecond), ratio(ours.perSecond, theirs.perSecond),
			latency(ours.p99), latency(theirs.p99))
	}
	fmt.Fprintf(out, "\nRows: %s of 100 bytes. In flight: %d. Connections: %d. Protocol: v%d. Warm-up: %v. Measured: %v. Cores: %d (%s).\n",
		rate(float64(c.rows)), c.inFlight, c.connections, c.version, c.warm, c.measure, runtime.NumCPU(), processor())
}

func printRow(out io.Writer, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

// rate writes a whole number with commas between its thousands.
func rate(x float64) string {
	text := strconv.FormatFloat(x, 'f', 0, 64)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func ratio(a, b float64) string { return fmt.Sprintf("%.1fx", a/b) }

func latency(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
