package shell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/partita-db/partita/internal/cql/syntax"
)

// historyVariable names the history's file. Set to nothing, it turns that off.
const historyVariable = "PARTITA_HISTORY"

// history keeps statements for later sessions, in a file that only its owner can
// read. Each is appended at once, so that shells side by side lose none. Only this
// session recalls their values.
type history struct {
	editor   *liner.State
	messages io.Writer
	path     string // empty if there is no file
}

func openHistory(editor *liner.State, messages io.Writer) *history {
	h := &history{editor: editor, messages: messages}
	var named bool
	if h.path, named = os.LookupEnv(historyVariable); !named {
		if home, err := os.UserHomeDir(); err == nil {
			h.path = filepath.Join(home, ".partita_history")
		}
	}
	text, err := os.ReadFile(h.path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			h.giveUp(err)
		}
		return h
	}
	lines := slices.Collect(strings.Lines(string(text)))
	recent := lines[max(0, len(lines)-liner.HistoryLimit):]
	for _, line := range recent {
		editor.AppendHistory(strings.TrimSuffix(line, "\n"))
	}
	if len(lines) > 2*liner.HistoryLimit {
		h.write(os.O_TRUNC, strings.Join(recent, ""))
	}
	return h
}

// add recalls a statement of several lines as one, so that it can be edited whole.
func (h *history) add(typed string) {
	entry, ok := oneLine(typed)
	if !ok {
		entry = strings.TrimSuffix(typed, "\n")
	}
	if entry == "" {
		return
	}
	for line := range strings.SplitSeq(entry, "\n") {
		h.editor.AppendHistory(line)
	}
	if !strings.Contains(strings.ToLower(entry), "password") { // which may have been typed without quotes
		h.write(os.O_APPEND, withoutValues(entry)+"\n")
	}
}

// withoutValues leaves a text whole only if it is sure to say nothing of any row.
func withoutValues(entry string) string {
	steps, mistakes := parseScript(entry)
	if len(mistakes) == 0 && !slices.ContainsFunc(steps, step.mayHoldValues) {
		return entry
	}
	return syntax.WithoutValues(entry)
}

func (s step) mayHoldValues() bool {
	if s.statement == nil {
		return false
	}
	_, isDDL := s.statement.Statement.(syntax.DDL)
	return !isDDL
}

func (h *history) write(how int, text string) {
	if h.path == "" {
		return
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|how, 0o600)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		h.giveUp(err)
	}
}

func (h *history) giveUp(err error) {
	fmt.Fprintf(h.messages, "warning: this session's history will not be kept: %v\n", err)
	h.path = ""
}
