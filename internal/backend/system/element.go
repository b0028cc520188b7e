package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// element is one row of DESCRIBE. Its text is made only if its page is sent.
type element struct {
	keyspace, kind, name string
	cql                  func() string
}

// compareNames is the order of DESCRIBE, which ignores case.
func compareNames(a, b string) int {
	return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
}

// elements returns what the statement describes, and whether it only lists their
// names.
func (d description) elements() (elements []element, listing bool, err error) {
	switch d.Kind {
	case syntax.DescribeKeyspaces:
		for _, name := range d.keyspaceNames() {
			elements = append(elements, keyspaceElement(d.keyspace(name)))
		}
		return elements, true, nil
	case syntax.DescribeTables, syntax.DescribeTypes, syntax.DescribeFunctions, syntax.DescribeAggregates:
		elements, err = d.list()
		return elements, true, err
	case syntax.DescribeSchema:
		for _, name := range d.keyspaceNames() {
			if d.Full || !schema.IsSystemKeyspace(name) {
				elements = append(elements, d.wholeKeyspace(d.keyspace(name))...)
			}
		}
		return elements, false, nil
	}
	elements, err = d.named()
	return elements, false, err
}

// list names the objects of one kind, in the current keyspace or else in all.
func (d description) list() ([]element, error) {
	names := []string{d.current}
	if d.current == "" {
		names = d.keyspaceNames()
	}
	var elements []element
	for _, name := range names {
		k, err := d.findKeyspace(name)
		if err != nil {
			return nil, err
		}
		switch d.Kind {
		case syntax.DescribeTables:
			for _, name := range sortedNames(k.Tables) {
				elements = append(elements, d.tableElement(k.Tables[name]))
			}
		case syntax.DescribeTypes:
			for _, name := range sortedNames(k.Types) {
				elements = append(elements, typeElement(k.Types[name]))
			}
		}
	}
	return elements, nil
}

// findKeyspace returns the named keyspace, or with no name the current one.
func (d description) findKeyspace(name string) (*schema.Keyspace, error) {
	if name = cmp.Or(name, d.current); name == "" {
		return nil, diag.Invalidf("No keyspace specified and no current keyspace").Hintf("Name one, or USE one first.")
	}
	if k := d.keyspace(name); k != nil {
		return k, nil
	}
	return nil, syntax.Suggest(diag.Invalidf("'%s' not found in keyspaces", name), name, d.keyspaceNames())
}

// named describes the one object that the statement names.
func (d description) named() ([]element, error) {
	name := d.Name.Name
	bare := d.Kind == syntax.DescribeName && d.Name.Keyspace == ""
	if d.Kind != syntax.DescribeKeyspace && (!bare || d.current != "" && d.keyspace(name) == nil) {
		k, err := d.findKeyspace(d.Name.Keyspace)
		if err != nil {
			return nil, err
		}
		return d.member(k, name)
	}
	k, err := d.findKeyspace(name)
	if err != nil {
		return nil, err
	}
	if d.Only {
		return []element{keyspaceElement(k)}, nil
	}
	return d.wholeKeyspace(k), nil
}

var missingMessages = map[syntax.DescribeKind]string{
	syntax.DescribeName:      "'%s' not found in keyspace '%s'",
	syntax.DescribeTable:     "Table '%s' not found in keyspace '%s'",
	syntax.DescribeIndex:     "Table for existing index '%s' not found in '%s'",
	syntax.DescribeType:      "User defined type '%s' not found in '%s'",
	syntax.DescribeView:      "Materialized view '%s' not found in '%s'",
	syntax.DescribeFunction:  "User defined function '%s' not found in '%s'",
	syntax.DescribeAggregate: "User defined aggregate '%s' not found in '%s'",
}

// member describes an object inside a keyspace.
func (d description) member(k *schema.Keyspace, name string) ([]element, error) {
	var candidates []string
	if d.Kind == syntax.DescribeTable || d.Kind == syntax.DescribeName {
		if t := k.Tables[name]; t != nil {
			return d.wholeTable(t), nil
		}
		candidates = sortedNames(k.Tables)
	}
	if d.Kind == syntax.DescribeIndex || d.Kind == syntax.DescribeName {
		for _, t := range k.Tables {
			for _, index := range t.Indexes {
				if index.Name == name {
					return []element{indexElement(t, index)}, nil
				}
				candidates = append(candidates, index.Name)
			}
		}
	}
	if d.Kind == syntax.DescribeType {
		if u := k.Types[name]; u != nil {
			return []element{typeElement(u)}, nil
		}
		candidates = sortedNames(k.Types)
	}
	return nil, syntax.Suggest(diag.Invalidf(missingMessages[d.Kind], name, k.Name).At(d.Name), name, candidates)
}

// wholeKeyspace describes k in an order in which it can be created again.
func (d description) wholeKeyspace(k *schema.Keyspace) []element {
	elements := []element{keyspaceElement(k)}
	for _, u := range k.OrderedTypes() {
		elements = append(elements, typeElement(u))
	}
	for _, name := range sortedNames(k.Tables) {
		elements = append(elements, d.wholeTable(k.Tables[name])...)
	}
	return elements
}

func (d description) wholeTable(t *schema.Table) []element {
	elements := []element{d.tableElement(t)}
	for _, index := range t.Indexes {
		elements = append(elements, indexElement(t, index))
	}
	slices.SortFunc(elements[1:], func(a, b element) int { return compareNames(a.name, b.name) })
	return elements
}

func keyspaceElement(k *schema.Keyspace) element {
	e := element{k.Name, "keyspace", k.Name, k.CQL}
	if isVirtual(k.Name) {
		e.cql = func() string {
			return "/*\nWarning: Keyspace " + k.Name + " is a virtual keyspace and cannot be recreated with CQL.\n" +
				"Structure, for reference:\nVIRTUAL KEYSPACE " + k.Name + ";\n*/"
		}
	}
	return e
}

func (d description) tableElement(t *schema.Table) element {
	e := element{t.Keyspace, "table", t.Name, t.CQL}
	if isVirtual(t.Keyspace) {
		e.cql = t.VirtualCQL
	} else if d.Internals {
		e.cql = t.InternalCQL
	}
	return e
}

func typeElement(u *types.Type) element {
	return element{u.Keyspace, "type", u.Name, func() string { return schema.TypeCQL(u) }}
}

func indexElement(t *schema.Table, index *schema.Index) element {
	return element{t.Keyspace, "index", index.Name, func() string { return index.CQL(t) }}
}
