package store

import (
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
)

// ranker folds the groups of a query that sorts them by an aggregate, and hands
// each to the sorter when it is complete. If the reads keep groups together only
// one is open at a time. Otherwise all are, since any might yet come first.
type ranker struct {
	sorter *sorter
	open   map[string]rankedGroup // by the key of its GROUP BY values
	key    []byte
	held   holding
}

// rankedGroup is a group's selectors, and the terms that it is sorted by.
type rankedGroup struct{ result, rank *eval.Projector }

func (k *ranker) begin(s *sorter) { k.sorter, k.open, k.held = s, map[string]rankedGroup{}, 0 }

func (k *ranker) add(row *eval.Row) error {
	r := k.sorter.output.run
	k.key = appendSortKey(k.key[:0], r.sortBy, row.Values)
	group, known := k.open[string(k.key)]
	if !known {
		if !r.plan.Sort {
			if err := k.closeGroups(); err != nil {
				return err
			}
		}
		if k.held.add(len(k.key)+2*groupOverhead) != nil {
			return diag.Invalidf("this query has too many groups to sort them by an aggregate: %d did not fit in memory", len(k.open)).
				Hintf("Narrow its WHERE, or sort it by its GROUP BY columns.")
		}
		group = rankedGroup{r.selection.NewProjector(), r.rank.NewProjector()}
		k.open[string(k.key)] = group
	}
	if err := group.rank.Add(&r.env, row); err != nil {
		return err
	}
	return group.result.Add(&r.env, row)
}

func (k *ranker) closeGroups() error {
	s, r := k.sorter, k.sorter.output.run
	k.held = 0
	defer clear(k.open)
	for key, group := range k.open {
		rank, err := group.rank.Finish(&r.env)
		if err != nil {
			return err
		}
		if s.key = append(appendSortKey(s.key[:0], r.rankBy, rank), key...); !s.wantsKey() {
			continue
		}
		if err := s.keep(sorted{group: group.result}); err != nil {
			return err
		}
	}
	return nil
}
