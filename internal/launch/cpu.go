package launch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
)

const (
	// A server counts as idle once it uses under idleCPU in an idleWindow.
	idleWindow = 500 * time.Millisecond
	idleCPU    = 25 * time.Millisecond
	maxSettle  = 10 * time.Minute
	clockTick  = 10 * time.Millisecond // of /proc, on every Linux
)

// SettledCPU waits for a process to go idle, and returns the CPU time that it
// had used by then. It works on Linux.
func SettledCPU(ctx context.Context, pid int) (time.Duration, error) {
	last := -time.Hour
	for range maxSettle / idleWindow {
		now, err := cpuTime(pid)
		if err != nil || now-last < idleCPU {
			return last, err
		}
		last = now
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(idleWindow):
		}
	}
	return 0, fmt.Errorf("the server is still busy %v after its last request", maxSettle)
}

// cpuTime returns the user and system time of all a process's threads.
func cpuTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	return cpuIn(stat)
}

// cpuIn reads the stat file of a process or a thread.
func cpuIn(stat []byte) (time.Duration, error) {
	// The fields are counted from the end of the name, which may hold spaces.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	user, err1 := strconv.Atoi(string(fields[11]))
	system, err2 := strconv.Atoi(string(fields[12]))
	return time.Duration(user+system) * clockTick, errors.Join(err1, err2)
}
