package store

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// keyList is an IN on part of a write's key. Such a write is a batch of one for
// each row that it names.
type keyList struct {
	operand
	slot int
}

func (c *writeCompiler) list(column string, r syntax.Relation) {
	l := keyList{slot: c.entity.Table.Column(column).Position}
	l.spec = c.entity.spec(l.slot)
	var err error
	l.list, err = c.scope.TermList(r, l.spec)
	c.lists = append(c.lists, l)
	c.note(err)
}

// maxListedRows bounds the product of a write's IN lists.
const maxListedRows = 100_000

// appendBound appends the write with a request's values, once for each of its rows.
func (w *write) appendBound(dst []boundWrite, values [][]byte) ([]boundWrite, error) {
	one := boundWrite{write: w, env: eval.Env{Values: values}}
	if w.lists == nil {
		return append(dst, one), nil
	}
	env, keys := &eval.Env{Values: values, Now: w.entity.home.options.Clock()}, [][][]byte{nil}
	for _, l := range w.lists {
		choices, err := l.eval(env, nil)
		if err != nil {
			return dst, err
		}
		if len(keys)*len(choices) > maxListedRows {
			return dst, diag.Invalidf("the IN lists of this write combine to more than %d rows", maxListedRows).Hintf("Split it into several writes.")
		}
		var longer [][][]byte
		for _, key := range keys {
			for _, v := range choices {
				longer = append(longer, append(slices.Clip(key), v))
			}
		}
		keys = longer
	}
	for _, one.chosen = range keys {
		dst = append(dst, one)
	}
	return dst, nil
}
