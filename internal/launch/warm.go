package launch

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	fullTurn  = 4 * time.Second
	lightTurn = 500 * time.Millisecond
	// A compiler counts as done once it runs for under one part in quietShare of a turn.
	quietShare = 30
)

// Load keeps a server at work for a time: with all its requests in flight, or just one.
type Load func(d time.Duration, light bool) error

// Warm loads a server until its JVM, if it has one, has nothing left to compile, or
// the limit has passed. Among a hundred busy threads the compiler gets a tenth of a
// core, and would take minutes, so the load is lightened whenever it has work. It
// works on Linux.
func Warm(pid int, limit time.Duration, load Load) error {
	end := time.Now().Add(limit)
	compiles := func(d time.Duration, light bool) (bool, error) {
		before := compilerCPU(pid)
		err := load(d, light)
		return err == nil && compilerCPU(pid)-before > d/quietShare && time.Until(end) > 0, err
	}
	for {
		busy, err := compiles(min(fullTurn, limit), false)
		if !busy {
			return err
		}
		for busy {
			if busy, err = compiles(lightTurn, true); err != nil {
				return err
			}
		}
	}
}

// compilerCPU returns the time of a JVM's compiler threads. Threads may end at any
// moment, and those that have are left out.
func compilerCPU(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, thread := range threads {
		if stat, _ := os.ReadFile(thread); bytes.Contains(stat, []byte("CompilerThre")) {
			used, _ := cpuIn(stat)
			total += used
		}
	}
	return total
}
