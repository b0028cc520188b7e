package codegen

import (
	"slices"
	"strings"
)

// method is a method of Queries, with the declarations that are its alone.
type method struct {
	Name, Doc      string
	Statement, CQL string
	Structs        []*structure
	Value          *valueScanner

	parameters []string // each with its type
	args       []string // the expression for each marker
	// function is the one of package partita that runs the statement, and extras are
	// what it takes between that and the args.
	function string
	extras   []string
	row      string // the Go type of a result row, if there is one
}

// valueScanner decodes a row of one column.
type valueScanner struct {
	field
	Scan string
}

// newMethod adds a method that runs a write and returns only an error, until it is
// given a result.
func (g *generator) newMethod(name, doc, cql string) *method {
	name = g.methodNames.claim(name)
	m := &method{Name: name, Doc: name + " " + doc, CQL: plainEndings(cql), function: "Exec"}
	m.Statement = g.names.claim(unexported(name) + "Statement")
	g.Methods = append(g.Methods, m)
	return m
}

// takes gives the method a parameter for each column, and returns their encodings.
func (g *generator) takes(m *method, locals scope, columns []column) []string {
	fields := make([]field, len(columns))
	for i, c := range columns { // before any parameter is named, so that none hides a codec
		fields[i] = field{base: g.goType(c.typ), presence: c.presence}
	}
	args := make([]string, len(columns))
	for i, f := range fields {
		name := g.parameter(locals, exported(columns[i].name))
		m.parameters, args[i] = append(m.parameters, name+" "+f.Type()), f.Encode(name)
	}
	return args
}

// takesStruct gives the method one parameter, and returns its fields' encodings.
func (m *method) takesStruct(name string, s *structure) []string {
	m.parameters = append(m.parameters, name+" "+s.Name)
	args := make([]string, len(s.Fields))
	for i, f := range s.Fields {
		args[i] = f.Encode(name + "." + f.Name)
	}
	return args
}

// ownStruct declares a struct beside the method.
func (g *generator) ownStruct(m *method, name, doc string, columns []column) *structure {
	s := g.newStruct(g.names.claim(name), doc, columns)
	m.Structs = append(m.Structs, s)
	return s
}

func (m *method) returnsStruct(function string, s *structure) {
	m.function, m.row, m.extras = function, s.Name, append(m.extras, s.Scan)
}

// returns gives the method its result: one of the given tables' rows if it has just
// those columns, the value of a lone column, or else a struct of its own.
func (g *generator) returns(m *method, function string, columns []column, tables []*table) {
	if i := slices.IndexFunc(tables, func(t *table) bool { return slices.EqualFunc(t.columns, columns, column.equal) }); i >= 0 {
		m.returnsStruct(function, tables[i].row)
		return
	}
	if len(columns) > 1 {
		s := g.ownStruct(m, m.Name+"Row", "is what "+m.Name+" returns.", columns)
		s.Scan = g.names.claim("scan" + s.Name)
		m.returnsStruct(function, s)
		return
	}
	m.Value = &valueScanner{field{base: g.goType(columns[0].typ), presence: columns[0].presence}, g.names.claim("scan" + m.Name)}
	m.function, m.row, m.extras = function, m.Value.Type(), append(m.extras, m.Value.Scan)
}

// isList reports a method that reads nothing itself, and so takes no context.
func (m *method) isList() bool { return m.function == "Many" }

// Parameters returns the method's list of parameters.
func (m *method) Parameters() string {
	if m.isList() {
		return strings.Join(m.parameters, ", ")
	}
	return strings.Join(append([]string{"ctx context.Context"}, m.parameters...), ", ")
}

// Results returns the method's result types.
func (m *method) Results() string {
	switch {
	case m.isList():
		return "partita.List[" + m.row + "]"
	case m.row == "":
		return "error"
	}
	return "(" + m.row + ", error)"
}

// Call returns the expression that is the method's body.
func (m *method) Call() string {
	head := slices.Concat([]string{"ctx", "q.db", m.Statement}, m.extras)
	if m.isList() {
		head = head[1:]
	}
	if len(m.args) < 2 {
		return "partita." + m.function + "(" + strings.Join(append(head, m.args...), ", ") + ")"
	}
	return "partita." + m.function + "(" + strings.Join(head, ", ") + ",\n" + strings.Join(m.args, ",\n") + ",\n)"
}
