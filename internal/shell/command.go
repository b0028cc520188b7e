package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

// commands are those of the shell itself, by their first word. Each checks the
// words after that, which are in upper case, and returns what to do.
var commands = map[string]func(arguments []string) (func(*Shell) error, *diag.Error){
	"consistency": consistency,
	"serial":      serialConsistency,
	"paging":      paging,
	"help":        func([]string) (func(*Shell) error, *diag.Error) { return (*Shell).help, nil },
	"exit":        exit,
	"quit":        exit,
}

// levelNames is indexed by backend.Consistency.
var levelNames = []string{
	"ANY", "ONE", "TWO", "THREE", "QUORUM", "ALL", "LOCAL_QUORUM", "EACH_QUORUM", "SERIAL", "LOCAL_SERIAL", "LOCAL_ONE",
}

const helpText = `End each CQL statement with a semicolon; it may take several lines.

  DESCRIBE TABLES;  DESCRIBE name;   list the tables, or show how one is defined
  USE keyspace;                      choose the keyspace of names without one
  EXPLAIN statement;                 show its tables, partitions and steps, without running it
  CONSISTENCY [level]                show or set the consistency level
  SERIAL CONSISTENCY [level]         the same, for statements with IF
  PAGING [rows|ON|OFF]               show or set how many rows come before a pause
  EXIT                               leave, as Ctrl-D does

Tab completes a word, Up and Ctrl-R recall statements, and Ctrl-C cancels one.`

func (s *Shell) help() error { return s.say("%s", helpText) }

// say answers a command, apart from the rows, which may be going to a file.
func (s *Shell) say(format string, args ...any) error {
	_, err := fmt.Fprintf(s.Messages, format+"\n", args...)
	return err
}

func exit(arguments []string) (func(*Shell) error, *diag.Error) {
	if len(arguments) > 0 {
		return nil, diag.Invalidf("nothing may follow this command")
	}
	return func(s *Shell) error {
		s.exited = true
		return nil
	}, nil
}

// level reads the words that may name a level, and returns nil if there are none.
func level(arguments []string, allowed ...string) (*backend.Consistency, *diag.Error) {
	switch name := strings.Join(arguments, " "); {
	case name == "":
		return nil, nil
	case slices.Contains(allowed, name):
		return new(backend.Consistency(slices.Index(levelNames, name))), nil
	default:
		return nil, diag.Invalidf("%s is not a level that can be set here", name).Hintf("Choose one of %s.", strings.Join(allowed, ", "))
	}
}

func consistency(arguments []string) (func(*Shell) error, *diag.Error) {
	chosen, mistake := level(arguments, levelNames...)
	return func(s *Shell) error {
		if chosen != nil {
			s.Reads, s.Writes = *chosen, *chosen
		}
		if s.Reads != s.Writes {
			return s.say("The consistency level is %s for reads, and %s for writes.", levelNames[s.Reads], levelNames[s.Writes])
		}
		return s.say("The consistency level is %s.", levelNames[s.Reads])
	}, mistake
}

func serialConsistency(arguments []string) (func(*Shell) error, *diag.Error) {
	if len(arguments) == 0 || arguments[0] != "CONSISTENCY" {
		return nil, diag.Invalidf("expected CONSISTENCY after SERIAL")
	}
	chosen, mistake := level(arguments[1:], "SERIAL", "LOCAL_SERIAL")
	return func(s *Shell) error {
		if chosen != nil {
			s.serial = *chosen
		}
		if s.serial == backend.Any {
			return s.say("The serial consistency level is left to the database.")
		}
		return s.say("The serial consistency level is %s.", levelNames[s.serial])
	}, mistake
}

const defaultPaging = 100

func paging(arguments []string) (func(*Shell) error, *diag.Error) {
	word := strings.Join(arguments, "")
	rows, known := map[string]int{"": -1, "ON": defaultPaging, "OFF": 0}[word]
	if n, err := strconv.ParseUint(word, 10, 31); err == nil {
		rows = int(n)
	} else if !known {
		return nil, diag.Invalidf("PAGING takes a number of rows, ON or OFF")
	}
	return func(s *Shell) error {
		if rows >= 0 {
			s.paging = rows
		}
		if s.paging == 0 {
			return s.say("Paging is off.")
		}
		return s.say("The page size is %d.", s.paging)
	}, nil
}
