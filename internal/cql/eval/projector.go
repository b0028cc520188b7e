package eval

import (
	"github.com/partita-db/partita/internal/cql/types"
)

// Projector turns stored rows into result rows. It can be used for one run
// after another, by one goroutine at a time. A result is borrowed until the
// next call, and may share bytes with the row that it came from.
type Projector struct {
	sel   *Selection
	frame frame
	out   [][]byte
	text  []byte // the object of SELECT JSON

	// A group's first row, which the selectors outside aggregates see.
	first      Row
	firstBytes []byte
	started    bool
}

// NewProjector returns a projector with no rows added.
func (sel *Selection) NewProjector() *Projector {
	p := &Projector{sel: sel, out: make([][]byte, len(sel.nodes))}
	for _, a := range sel.aggregations {
		p.frame.aggregates = append(p.frame.aggregates, a.fn.NewAggregate())
	}
	return p
}

// Project returns the result for one row, where nothing is aggregated.
func (p *Projector) Project(env *Env, row *Row) ([][]byte, error) {
	for i, position := range p.sel.positions {
		p.out[i] = row.Values[position]
	}
	if p.sel.positions == nil {
		if err := p.compute(env, row); err != nil {
			return nil, err
		}
	}
	if p.sel.json != nil {
		return p.asJSON()
	}
	return p.out, nil
}

func (p *Projector) compute(env *Env, row *Row) error {
	p.frame.begin(env, row)
	for i, n := range p.sel.nodes {
		v, err := n.eval(&p.frame)
		if err != nil {
			return err
		}
		if types.IsUnset(v) {
			v = []byte{}
		}
		p.out[i] = v
	}
	return nil
}

func (p *Projector) asJSON() ([][]byte, error) {
	p.text = p.text[:0]
	operands := 0
	for i, m := range p.sel.json {
		if operands += len(p.out[i]); operands > maxOperands {
			return nil, errTooMuch()
		}
		p.text = m.typ.AppendJSON(append(p.text, m.prefix...), p.out[i])
	}
	p.text = append(p.text, '}')
	p.out[0] = p.text
	return p.out[:1], nil
}

// Add adds a row to the current group. It copies what it keeps.
func (p *Projector) Add(env *Env, row *Row) error {
	if !p.started {
		p.keep(row)
	}
	operands := 0
	for i, a := range p.sel.aggregations {
		v := []byte{} // to count(*), every row is a value
		if a.arg != nil {
			p.frame.begin(env, row)
			var err error
			if v, err = a.arg.eval(&p.frame); err != nil {
				return err
			}
			if types.IsUnset(v) {
				return unsetArgument(a.fn)
			}
			if operands += len(v); operands > maxOperands {
				return errTooMuch()
			}
		}
		if v != nil {
			if err := p.frame.aggregates[i].Add(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep copies row as the group's first; nil stands for a row of nulls.
func (p *Projector) keep(row *Row) {
	if p.first.Values == nil {
		p.first = Row{make([][]byte, p.sel.width), make([][]Stamp, p.sel.width)}
		p.firstBytes = []byte{}
	}
	kept := p.firstBytes[:0]
	for _, c := range p.sel.Reads {
		p.first.Values[c.Position] = nil
		if row != nil && row.Values[c.Position] != nil {
			start := len(kept)
			kept = append(kept, row.Values[c.Position]...)
			p.first.Values[c.Position] = kept[start:len(kept):len(kept)]
		}
	}
	for _, c := range p.sel.Stamped {
		stamps := p.first.Stamps[c.Position][:0]
		if row != nil {
			stamps = append(stamps, row.Stamps[c.Position]...)
		}
		p.first.Stamps[c.Position] = stamps
	}
	p.firstBytes, p.started = kept, row != nil
}

// Finish returns the result for the rows added since the last Reset, which may
// be none.
func (p *Projector) Finish(env *Env) ([][]byte, error) {
	if !p.started {
		p.keep(nil)
	}
	return p.Project(env, &p.first)
}

// Reset starts a new group.
func (p *Projector) Reset() {
	p.started = false
	for _, a := range p.frame.aggregates {
		a.Reset()
	}
}
