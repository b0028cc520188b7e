// Package harness plays CQL statements to a server, Partita's or Cassandra's,
// and writes down the answers in a form that can be compared.
//
// A transcript is a text file of statements, each with its answer below it:
//
//	# A comment.
//	SELECT c, v FROM t
//	  WHERE p = ?;
//	@ bind 1
//	> c int | v text
//	> 1 | 'a'
//	SELECT * FROM t WHERE v = 'a';
//	! Invalid: ALLOW FILTERING
//
// A statement starts in the first column, and its other lines are indented. It
// runs in a fresh keyspace, for which $ks stands; more can be made with names
// that start so. With no answer below it, it must succeed and return no rows.
//
//	> TEXT            the columns, then each row; "> --" parts pages
//	! CODE[: PHRASE]  an error, whose message holds the phrase
//	~ PHRASE          a warning holds the phrase
//
// Lines that start with @ say how to run the statement above them:
//
//	@ bind A | B      prepare it and bind values: JSON, null, unset, or raw bytes as 0x..
//	@ batch           send BEGIN BATCH as the protocol's own batch; each ";" ends a statement
//	@ page N          fetch N rows at a time
//	@ timestamp N     send this default timestamp
//	@ wait N          first move the clock by which cells expire N seconds on
//	@ after ACTION    first flush, sweep or restart the server, if it is Partita
//	@ unordered       sort the rows, whose order is undefined
//	@ metadata        also show the markers, and what a change of schema reports
package harness

import (
	"fmt"
	"strconv"
	"strings"
)

// Action is upkeep that must not change any answer.
type Action string

// The actions.
const (
	Flush   Action = "flush"
	Sweep   Action = "sweep"
	Restart Action = "restart"
)

// Step is a statement, how to run it, and the answer that is expected.
type Step struct {
	Line     int      // of the statement in its file
	Comments []string // the comments and blank lines above it
	CQL      string

	Prepare   bool
	Values    []string
	Batch     bool
	PageSize  int
	Timestamp int // 0 leaves it to the server
	Wait      int
	After     Action
	Unordered bool
	Metadata  bool

	Want    []string // as Answer.Lines
	Phrase  string   // in the error's message
	Warning string   // in one of the warnings
}

const separator = " | "

// Parse reads a transcript. Comments after the last statement are dropped.
func Parse(text string) ([]Step, error) {
	var steps []Step
	var comments []string
	for i, line := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		switch {
		case line == "" || line[0] == '#':
			comments = append(comments, line)
		case !strings.ContainsAny(line[:1], " @>!~"):
			steps = append(steps, Step{Line: i + 1, Comments: comments, CQL: line})
			comments = nil
		case len(steps) == 0:
			return nil, fmt.Errorf("line %d: no statement comes before it", i+1)
		default:
			if err := steps[len(steps)-1].add(line); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
		}
	}
	return steps, nil
}

func (s *Step) add(line string) error {
	rest := strings.TrimSpace(line[1:])
	switch line[0] {
	case ' ':
		s.CQL += "\n" + line
	case '>':
		s.Want = append(s.Want, line)
	case '!':
		line, s.Phrase, _ = strings.Cut(line, ": ")
		s.Want = append(s.Want, line)
	case '~':
		s.Warning = rest
	default:
		name, argument, _ := strings.Cut(rest, " ")
		return s.direct(name, argument)
	}
	return nil
}

func (s *Step) direct(name, argument string) (err error) {
	switch name {
	case "bind":
		if s.Prepare = true; argument != "" {
			s.Values = strings.Split(argument, separator)
		}
	case "batch":
		s.Batch = true
	case "page":
		s.PageSize, err = strconv.Atoi(argument)
	case "timestamp":
		s.Timestamp, err = strconv.Atoi(argument)
	case "wait":
		s.Wait, err = strconv.Atoi(argument)
	case "after":
		s.After = Action(argument)
	case "unordered":
		s.Unordered = true
	case "metadata":
		s.Metadata = true
	default:
		err = fmt.Errorf("unknown directive %q", name)
	}
	return err
}

// Format is the reverse of Parse.
func Format(steps ...Step) string {
	var b strings.Builder
	line := func(present bool, parts ...any) {
		if present {
			b.WriteString(strings.TrimRight(fmt.Sprint(parts...), " ") + "\n")
		}
	}
	for _, s := range steps {
		for _, comment := range s.Comments {
			line(true, comment)
		}
		line(true, s.CQL)
		line(s.Wait != 0, "@ wait ", s.Wait)
		line(s.After != "", "@ after ", string(s.After))
		line(s.Prepare, "@ bind ", strings.Join(s.Values, separator))
		line(s.Batch, "@ batch")
		line(s.PageSize != 0, "@ page ", s.PageSize)
		line(s.Timestamp != 0, "@ timestamp ", s.Timestamp)
		line(s.Unordered, "@ unordered")
		line(s.Metadata, "@ metadata")
		for _, want := range s.Want {
			if want[0] == '!' && s.Phrase != "" {
				want += ": " + s.Phrase
			}
			line(true, want)
		}
		line(s.Warning != "", "~ ", s.Warning)
	}
	return b.String()
}
