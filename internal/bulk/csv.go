package bulk

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// mostTitleRows is how far down a header is looked for.
const mostTitleRows = 20

// csvLayout is how a CSV file is arranged.
type csvLayout struct {
	separator byte
	skipped   int   // records before the data
	targets   []int // for each field, the index of its column or -1
	quotesAll bool  // so "" is only a blank cell
	padded    bool  // so spaces around a text are not part of it
}

// csvRecords reads CSV.
type csvRecords struct {
	csvLayout
	file     *file
	splitter splitter
}

// sniffCSV finds the separator and the header in the start of a file.
func (f *file) sniffCSV(start []byte) (func(*bufio.Reader) records, error) {
	switch {
	case len(bytes.TrimSpace(start)) == 0:
		return nil, fault("Export it again.", "the file is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte("\x1f\x8b")), bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		return nil, fault("Save it, or unpack it, as CSV.", "the file is a workbook or an archive")
	}
	layout, header := f.findHeader(start)
	var err error
	switch {
	case f.Fields != nil && (len(header) != len(f.Fields) || slices.Contains(layout.targets, -1)):
		layout, err = f.withFields(start)
	case header == nil:
		layout, err = f.withoutHeader(start)
	default:
		err = f.checkHeader(layout, header)
		f.learnFrom(header, &layout)
	}
	if err == nil {
		err = f.checkKeys(layout)
	}
	if layout.skipped == 0 && err == nil { // as cqlsh writes it
		f.Apostrophe = cmp.Or(f.Apostrophe, Kept)
		for _, i := range layout.targets {
			f.header = append(appendQuoted(f.header, []byte(f.columns[i].Name), false), layout.separator)
		}
		f.header = f.header[:len(f.header)-1]
	}
	f.semicolons = layout.separator == ';'
	return func(in *bufio.Reader) records { return f.openCSV(in, layout) }, err
}

func (f *file) openCSV(in *bufio.Reader, layout csvLayout) *csvRecords {
	return &csvRecords{layout, f, splitter{in: in, line: 1, habits: &f.habits, separator: layout.separator}}
}

const separators = ",;\t|"

// findHeader returns the early record that names the most columns, if any does.
func (f *file) findHeader(start []byte) (best csvLayout, header []field) {
	most := 0
	for _, separator := range []byte(separators) {
		s := splitter{in: rereader(start), habits: &habits{}, separator: separator}
		for row := range mostTitleRows {
			fields, _, err := s.record()
			if err != nil {
				break
			}
			layout, named := csvLayout{separator: separator, skipped: row + 1}, map[int]bool{}
			for _, name := range fields {
				i := f.find(name.text)
				layout.targets, named[i] = append(layout.targets, i), true
			}
			delete(named, -1)
			// Further down, one name among other cells is more likely a value.
			if len(named) > most && (row == 0 || len(named) > 1 || len(fields) == 1) {
				best, header, most = layout, slices.Clone(fields), len(named)
				f.header = bytes.Clone(bytes.TrimRight(s.raw, "\r\n"))
			}
		}
	}
	return best, header
}

// learnFrom tells a file's habits from the way its header is written. Quotes that
// a name does not need rule out cqlsh. Around the first name alone, they are the
// mark of a Writer.
func (f *file) learnFrom(header []field, layout *csvLayout) {
	needless := func(name field) bool { return name.quoted && !needsQuotes([]byte(name.text)) }
	f.dumped = header[0].quoted && layout.separator == ',' && !slices.ContainsFunc(header[1:], needless)
	layout.quotesAll = !f.dumped && !slices.ContainsFunc(header, func(name field) bool { return !name.quoted })
	layout.padded = slices.ContainsFunc(header, func(name field) bool { return !name.quoted && name.padded != name.text })
	if f.dumped {
		f.Backslash, f.Apostrophe = cmp.Or(f.Backslash, Literal), cmp.Or(f.Apostrophe, Guard)
	}
}

func (f *file) checkKeys(layout csvLayout) error {
	for i, c := range f.columns {
		if c.Key && !slices.Contains(layout.targets, i) {
			return fault("Add it, or correct its name in the header.", "the file has no column %s, which is part of the key", c.Name)
		}
	}
	return nil
}

// withFields finds the separator of a file whose fields the caller has named.
func (f *file) withFields(start []byte) (csvLayout, error) {
	f.header = nil
	layout := csvLayout{separator: ','}
	for _, name := range f.Fields {
		i := f.find(name)
		if i < 0 || slices.Contains(layout.targets, i) {
			return layout, fault("Name each once, out of "+strings.Join(f.names(), ", ")+".", "--columns cannot have %s there", quote(name))
		}
		layout.targets = append(layout.targets, i)
	}
	for _, separator := range []byte(separators) {
		s := splitter{in: rereader(start), habits: &habits{}, separator: separator}
		if fields, _, _ := s.record(); len(fields) == len(f.Fields) {
			layout.separator = separator
			break
		}
	}
	return layout, nil
}

func (f *file) checkHeader(layout csvLayout, header []field) error {
	for i, target := range layout.targets {
		switch first := slices.Index(layout.targets, target); {
		case target >= 0 && first < i:
			return fault("Remove or rename one.", "the header names %s twice, as %s and %s",
				f.columns[target].Name, quote(header[first].text), quote(header[i].text))
		case target < 0 && header[i].text != "":
			if err := f.unknown(header[i].text); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutHeader finds the one order of columns that the first record fits.
func (f *file) withoutHeader(start []byte) (csvLayout, error) {
	var fitting []csvLayout
	for _, separator := range []byte(separators) {
		for _, order := range f.Orders {
			layout := csvLayout{separator: separator}
			for _, name := range order {
				layout.targets = append(layout.targets, f.find(name))
			}
			known := slices.ContainsFunc(fitting, func(other csvLayout) bool { return slices.Equal(other.targets, layout.targets) })
			if !known && f.fits(start, layout) {
				fitting = append(fitting, layout)
				f.note("The file has no header, so its columns are taken to be %s.", strings.Join(order, ", "))
			}
		}
	}
	if len(fitting) != 1 {
		return csvLayout{}, fault("Start the file with a line of their names: "+strings.Join(f.names(), ", ")+
			". In cqlsh, use COPY ... WITH HEADER = true.", "no header says which column is which")
	}
	return fitting[0], nil
}

// fits reports whether the first record has values of the right types. Text fits
// anything, a header of unknown names included, so there must be something else.
func (f *file) fits(start []byte, layout csvLayout) bool {
	trial := &file{Options: f.Options, columns: f.columns}
	values := make([][]byte, len(f.columns))
	if _, err := trial.openCSV(rereader(start), layout).next(values); err != nil {
		return false
	}
	return slices.ContainsFunc(layout.targets, func(i int) bool { return values[i] != nil && !f.columns[i].Type.IsText() })
}

var totalsWord = regexp.MustCompile(`(?i)^(grand )?(totals?|sum):?$`)

func (c *csvRecords) next(values [][]byte) (int, error) {
	fields, line, err := c.splitter.record()
	belowHeader := c.skipped > 0
	for ; c.skipped > 0 && err == nil; c.skipped-- {
		fields, line, err = c.splitter.record()
	}
	if err != nil {
		return line, err
	}
	if label := c.totalsLabel(fields); label >= 0 {
		if i := c.targets[label]; i >= 0 && c.file.columns[i].Key && c.file.columns[i].Type.IsText() {
			return line, inColumn(fault("Remove the line, or put quotes around the word if it is a key.",
				"%s is ambiguous: the last row may hold totals", quote(fields[label].text)), c.file.columns[i])
		}
		c.file.note("Line %d is ignored, as a row of totals.", line)
		return line, io.EOF
	}
	filled := func(f field) bool { return f.text != "" }
	if n := min(len(fields), len(c.targets)); slices.ContainsFunc(fields[n:], filled) {
		return line, fault("Put quotes around a value that holds the separator, "+quote(string(c.separator))+".",
			"the row has %d fields, and the file has %d columns", len(fields), len(c.targets))
	} else if slices.ContainsFunc(c.targets[n:], func(i int) bool { return i >= 0 }) {
		return line, fault("Give every column a field, even an empty one, or remove a line that is not a row.",
			"the row has only %d of the file's %d fields", len(fields), len(c.targets))
	}
	var first error
	for at, i := range c.targets {
		if i < 0 {
			continue
		}
		// The later values are read despite an error, for the habits that they show.
		f := fields[at]
		if column := c.file.columns[i]; !c.padded && len(f.padded) > len(f.text) && column.Type.IsText() {
			f.text = f.padded
			c.file.note("Spaces around the text of column %s are kept, as part of it.", column.Name)
		}
		if values[i] = nil; f.text != "" || f.quoted && !c.quotesAll {
			if values[i], err = c.file.value(i, c.file.unguard(f.text)); first == nil {
				first = err
			}
		}
	}
	if e, ok := errors.AsType[*Error](first); ok && belowHeader && !slices.ContainsFunc(fields, hasDigit) {
		e.Fix = "If this line gives units, remove it. " + e.Fix
	}
	return line, first
}

func hasDigit(f field) bool { return strings.ContainsAny(f.text, "0123456789") }

func (c *csvRecords) source() []byte { return c.splitter.raw }

// totalsLabel returns which field has the label, if a record is the sums that end
// a spreadsheet, or else -1.
func (c *csvRecords) totalsLabel(fields []field) int {
	label := slices.IndexFunc(fields, func(f field) bool { return f.text != "" })
	if c.file.dumped || label >= len(c.targets) || fields[label].quoted && !c.quotesAll ||
		len(fields[label].text) > len("grand totals:") || !totalsWord.MatchString(fields[label].text) {
		return -1
	}
	rest, err := c.splitter.in.Peek(min(c.splitter.in.Size(), 4096))
	numbers := !slices.ContainsFunc(fields[label+1:], func(f field) bool { return f.text != "" && !numberShape.MatchString(f.text) })
	if numbers && errors.Is(err, io.EOF) && len(bytes.Trim(rest, separators+" \r\n`\"")) == 0 {
		return label
	}
	return -1
}
