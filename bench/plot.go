package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

// The plot's measures, in pixels.
const (
	plotLeft, plotTop = 400, 64
	plotDoubling      = 64
	plotLine          = 22
	plotWidth         = plotLeft + 7*plotDoubling + 24
)

var shapeColours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7"}

// plotX places a ratio on a logarithmic scale from a half to 64.
func plotX(ratio float64) float64 {
	return plotLeft + plotDoubling*(min(max(math.Log2(ratio), -1), 6)+1)
}

// plot draws a line for each workload, with a dot for each shape at the ratio of
// work per CPU second.
func plot(c *config, ours, theirs *results) []byte {
	var svg bytes.Buffer
	text := func(x float64, y int, anchor, words string) {
		fmt.Fprintf(&svg, "<text x='%.0f' y='%d' text-anchor='%s'>%s</text>\n", x, y+4, anchor, html.EscapeString(words))
	}
	dot := func(x float64, y, shape int) {
		fmt.Fprintf(&svg, "<circle cx='%.0f' cy='%d' r='5' fill='%s' fill-opacity='.85'/>\n", x, y, shapeColours[shape%len(shapeColours)])
	}
	line := func(x1 float64, y1 int, x2 float64, y2 int, colour string) {
		fmt.Fprintf(&svg, "<path d='M%.0f %dL%.0f %d' stroke='%s'/>\n", x1, y1, x2, y2, colour)
	}

	bottom := plotTop + plotLine*len(c.workloads)
	fmt.Fprintf(&svg, "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='13'>\n", plotWidth, bottom+24)
	svg.WriteString("<rect width='100%' height='100%' fill='#fff'/>\n")
	text(12, 16, "start", "Work per server CPU second: Partita's, as a multiple of Cassandra's")
	for i, s := range c.shapes {
		dot(float64(18+200*i), 38, i)
		text(float64(30+200*i), 38, "start", s.title)
	}
	for ratio := 0.5; ratio <= 64; ratio *= 2 {
		line(plotX(ratio), plotTop-10, plotX(ratio), bottom-10, "#ddd")
		text(plotX(ratio), bottom+4, "middle", fmt.Sprintf("%gx", ratio))
	}
	line(plotX(1), plotTop-10, plotX(1), bottom-10, "#000")
	for i, w := range c.workloads {
		text(plotLeft-12, plotTop+i*plotLine, "end", w.title)
		line(plotX(0.5), plotTop+i*plotLine, plotX(64), plotTop+i*plotLine, "#eee")
	}
	for _, t := range c.trials() {
		if a, b := ours.trials[t].perCPUSecond, theirs.trials[t].perCPUSecond; a != 0 && b != 0 {
			dot(plotX(a/b), plotTop+plotLine*slices.Index(c.workloads, t.workload), slices.Index(c.shapes, t.shape))
		}
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
