package main

import "slices"

// shape is a size of data and a way to send the load. Each has a table in the report.
type shape struct {
	key, title                  string
	rows, inFlight, connections int
	// goal is the ratio wanted of every workload. Where it is zero each has its own,
	// and the extremes run too.
	goal float64
}

func standardShapes(largeRows int) []*shape {
	const rows = 400_000
	return []*shape{
		{key: "base", title: "128 requests in flight", rows: rows, inFlight: 128, connections: 1},
		{key: "single", title: "One request in flight", rows: rows, inFlight: 1, connections: 1, goal: 2},
		{key: "many", title: "500 connections", rows: rows, inFlight: 500, connections: 500, goal: 2},
		{key: "large", title: rate(float64(largeRows)) + " rows", rows: largeRows, inFlight: 128, connections: 1, goal: 2},
	}
}

// trial is a workload in a shape.
type trial struct {
	shape    *shape
	workload *workload
}

func (t trial) goal() float64 {
	if t.shape.goal != 0 {
		return t.shape.goal
	}
	return max(t.workload.goal, 1)
}

// trials lists what to measure, in the order of the report.
func (c *config) trials() (all []trial) {
	for _, s := range c.shapes {
		for _, w := range c.workloads {
			if s.goal == 0 || !slices.Contains(extremes, w) {
				all = append(all, trial{s, w})
			}
		}
	}
	return all
}
