package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
)

// Answer is all that a server said to a step.
type Answer struct {
	Signature *backend.Signature // if the statement was prepared
	Pages     []*client.Result
	Err       *diag.Error
	Keyspace  string // the session's, which is shown as $ks
}

// Lines returns the answer as a transcript holds it below the step.
func (a *Answer) Lines(step Step) []string {
	var lines []string
	if step.Metadata && a.Signature != nil {
		lines = append(lines,
			"> markers: "+header(a.Signature.Params),
			fmt.Sprint("> partition key: ", a.Signature.PartitionKey),
			"> returns: "+header(a.Signature.Columns))
	}
	switch {
	case a.Err != nil:
		lines = append(lines, "! "+a.Err.Code.String())
	case a.Pages[0].Kind == backend.Rows:
		lines = append(append(lines, "> "+header(a.Pages[0].Columns)), a.rows(step)...)
	case a.Pages[0].Kind == backend.SchemaChanged && step.Metadata:
		change := a.Pages[0].Change
		lines = append(lines, fmt.Sprintf("> %s %s %s %s", change.Action, objectNames[change.Kind], change.Keyspace, change.Name))
	}
	var flat []string
	for _, line := range lines {
		line = strings.ReplaceAll(strings.ReplaceAll(line, a.Keyspace, keyspaceVariable), "\n", "\n>   ")
		for part := range strings.SplitSeq(line, "\n") {
			flat = append(flat, strings.TrimRight(part, " "))
		}
	}
	return flat
}

var objectNames = map[syntax.ObjectKind]string{
	syntax.KeyspaceObject: "KEYSPACE", syntax.TableObject: "TABLE", syntax.TypeObject: "TYPE",
}

func header(columns []schema.ColumnSpec) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name + " " + c.Type.String()
	}
	return strings.Join(names, separator)
}

// rows leaves out empty pages: a server may or may not know that a full page
// was the last.
func (a *Answer) rows(step Step) []string {
	var lines []string
	for _, page := range a.Pages {
		if len(lines) > 0 && len(page.Rows) > 0 && !step.Unordered {
			lines = append(lines, "> --")
		}
		for _, row := range page.Rows {
			line := []byte("> ")
			for i, v := range row {
				if i > 0 {
					line = append(line, separator...)
				}
				line = appendValue(line, page.Columns[i].Type, v)
			}
			lines = append(lines, string(line))
		}
	}
	if step.Unordered {
		slices.Sort(lines)
	}
	return lines
}

func appendValue(dst []byte, t *types.Type, v []byte) []byte {
	if t.Validate(v) != nil {
		return types.Blob.AppendLiteral(append(dst, "malformed "...), v)
	}
	return t.AppendLiteral(dst, v)
}

// Message returns the text of the error, or "".
func (a *Answer) Message() string {
	if a.Err == nil {
		return ""
	}
	return strings.ReplaceAll(a.Err.Error(), a.Keyspace, keyspaceVariable)
}

// Check returns an error unless this is the answer that the step expects.
func (a *Answer) Check(step Step) error {
	if got := a.Lines(step); !slices.Equal(got, step.Want) {
		return fmt.Errorf("got:\n%s", strings.TrimSpace(strings.Join(got, "\n")+" "+a.Message()))
	}
	if !strings.Contains(a.Message(), step.Phrase) {
		return fmt.Errorf("the message is: %s", a.Message())
	}
	var warnings []string
	for _, page := range a.Pages {
		warnings = append(warnings, page.Warnings...)
	}
	if !strings.Contains(strings.Join(warnings, "\n"), step.Warning) {
		return fmt.Errorf("the warnings are: %q", warnings)
	}
	return nil
}
