// Package report presents a design: as text, as CQL, as JSON and as a web page.
//
// The text and the page say the same things, so both are drawn from one document
// that holds every sentence.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/prose"
)

// Format is a form of the report.
type Format string

// The formats.
const (
	Text Format = "text"
	CQL  Format = "cql"
	JSON Format = "json"
	HTML Format = "html"
)

// Report is a design, and how any samples gave its figures.
type Report struct {
	*design.Result
	Samples []string // a paragraph on each
}

// Write writes the report in a format.
func (r Report) Write(w io.Writer, format Format) error {
	switch format {
	case CQL:
		_, err := io.WriteString(w, r.cql())
		return err
	case JSON:
		return r.writeJSON(w)
	case HTML:
		return writePage(w, r.document())
	}
	_, err := io.WriteString(w, r.document().text())
	return err
}

// cql returns a script that creates the keyspace and all its tables.
func (r Report) cql() string {
	var b strings.Builder
	comment := func(paragraph string) {
		for _, line := range prose.Wrap(paragraph, textWidth-len("-- ")) {
			fmt.Fprintf(&b, "-- %s\n", line)
		}
	}
	for _, paragraph := range r.Samples {
		comment(paragraph)
	}
	for _, statement := range r.Layout.Preamble() {
		fmt.Fprintf(&b, "%s\n\n", strings.ReplaceAll(statement, "\r\n", "\n"))
	}
	for _, t := range r.Tables {
		comment(purpose(t) + readers(t))
		fmt.Fprintf(&b, "%s\n\n", t.CQL(r.Model.Keyspace))
	}
	return strings.TrimSuffix(b.String(), "\n")
}
