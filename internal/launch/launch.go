// Package launch builds partita and runs it as a process of its own, for the
// benchmark and for tests that must see the real program.
package launch

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// Root returns the top folder of the checkout that holds the working directory.
func Root(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/partita-db/partita").Output()
	if err != nil {
		return "", fmt.Errorf("run this inside Partita's source tree: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// Build compiles the program into dir, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "partita")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/partita-db/partita/cmd/partita")
	build.Env = append(build.Environ(), "CGO_ENABLED=0") // Pebble would otherwise use C where it finds a compiler
	out, err := build.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building partita: %w\n%s", err, out)
	}
	return program, nil
}

// Server is a running `partita serve`.
type Server struct {
	Address string
	Banner  string // all that it printed before it was ready
	cmd     *exec.Cmd
	stderr  bytes.Buffer
}

var listening = regexp.MustCompile(`^Listening on (\S+:\d+)`)

// Start starts cmd, which is a `partita serve`, and waits until it is ready.
func Start(cmd *exec.Cmd) (*Server, error) {
	s := &Server{cmd: cmd}
	cmd.Stderr = &s.stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		s.Banner += lines.Text() + "\n"
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			s.Address = match[1]
			return s, nil
		}
	}
	return nil, fmt.Errorf("partita serve did not start: %w\n%s", cmd.Wait(), &s.stderr)
}

// PID returns the process id.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Stop sends SIGTERM and waits. It is an error if the server then fails, or if
// it ever logged anything, which a healthy one does not.
func (s *Server) Stop() error {
	if err := s.end(syscall.SIGTERM); err != nil {
		return fmt.Errorf("partita serve: %w\n%s", err, &s.stderr)
	}
	if s.stderr.Len() > 0 {
		return fmt.Errorf("partita serve logged:\n%s", &s.stderr)
	}
	return nil
}

// Kill ends the server as kill -9 does, if it is still running.
func (s *Server) Kill() { _ = s.end(os.Kill) }

func (s *Server) end(signal os.Signal) error {
	if err := s.cmd.Process.Signal(signal); err != nil {
		return err
	}
	return s.cmd.Wait()
}
