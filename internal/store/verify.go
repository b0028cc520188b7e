package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/scan"
)

// Verification scans every table of an entity. Each source row is compared with
// its parents, and with each row that it should have elsewhere; and each of
// those rows is looked up in the source. What differs may only be a write that is
// under way. So a local database is asked again with writers held off. On a
// cluster the same difference must be seen several times over some seconds, while
// the row and its parents stay as they are and have no write in the journal.

// Fault is a way in which a table's row can be wrong.
type Fault string

// The faults.
const (
	Missing  Fault = "missing"
	Stale    Fault = "stale"
	Orphaned Fault = "orphaned"
	// Leftover is a claim or link on a cluster that no row uses, as a refused write
	// or an expired row leaves. It does no harm, and is no mismatch.
	Leftover Fault = "left over"
)

// TableReport is what verification found in one table.
type TableReport struct {
	*layout.Table
	Rows   int // scanned, with any markers of deleted rows
	Faults map[Fault]int
	// Busy counts the rows that were written too often to be judged.
	Busy int
	// Examples describe the first few mismatches.
	Examples []string
}

const maxExamples = 3

// Mismatches counts the rows that are wrong.
func (r *TableReport) Mismatches() int {
	return r.Faults[Missing] + r.Faults[Stale] + r.Faults[Orphaned]
}

// Mismatches counts the rows that are wrong in any of the tables.
func Mismatches(reports []*TableReport) (n int) {
	for _, r := range reports {
		n += r.Mismatches()
	}
	return n
}

// Verify compares each of a keyspace's designed tables with its entity's source.
// With repair it also mends what it finds, and reports what it found.
func (s *Store) Verify(ctx context.Context, keyspace string, repair bool) (reports []*TableReport, err error) {
	d, err := s.deployed(keyspace)
	if err != nil {
		return nil, err
	}
	k := d.current.Load()
	if k.stored.Next != nil {
		return nil, diag.Invalidf("a migration of keyspace %s is under way, so its new tables are not yet full", keyspace).
			Hintf("If it was stopped, run partita migrate again. It ends by verifying them.")
	}
	for _, e := range k.layout.Model.Entities {
		found, err := k.entities[e.Name].verify(ctx, repair)
		if err != nil {
			return nil, err
		}
		reports = append(reports, found...)
	}
	return reports, nil
}

// mendAll returns nil once the entity's tables are found to agree.
func (e *entity) mendAll(ctx context.Context) error {
	reports, err := e.verify(ctx, true)
	if err == nil && Mismatches(reports) > 0 {
		reports, err = e.verify(ctx, false)
	}
	for _, r := range reports {
		if r.Mismatches() > 0 {
			return fmt.Errorf("table %s still has %d wrong rows after a repair, so reads have not switched: %s", r.Name, r.Mismatches(), r.Examples[0])
		}
	}
	return err
}

// verifyRanges is how many ranges of tokens a table is verified in.
const verifyRanges = 32

func (e *entity) verify(ctx context.Context, repair bool) ([]*TableReport, error) {
	a, err := newAudit(ctx, e)
	if err != nil {
		return nil, err
	}
	v := &verifier{audit: a, repair: repair}
	for _, t := range e.tables {
		v.reports = append(v.reports, &TableReport{Table: t.Table, Faults: map[Fault]int{}})
	}
	// The source goes last, to fill any gap that the removal of an orphan leaves.
	others := slices.DeleteFunc(slices.Clone(e.tables), func(t *table) bool { return t == e.source })
	for _, t := range append(others, e.source) {
		err := a.eachSubject(ctx, t, scan.Split(verifyRanges), func(page []*subject) error {
			v.tally(t, func(r *TableReport) { r.Rows += len(page) })
			if t.Purpose == layout.Directory {
				return nil // an entry may outlive its bucket's rows
			}
			return v.judge(ctx, page)
		})
		if err != nil {
			return nil, fmt.Errorf("verifying table %s: %w", t.Name, err)
		}
	}
	return v.reports, nil
}

// verifier is one verification of one entity.
type verifier struct {
	*audit
	repair bool

	mu      sync.Mutex
	reports []*TableReport  // beside the entity's tables
	entries map[string]bool // the missing entries of directories, which many rows share
}

func (v *verifier) tally(t *table, note func(*TableReport)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	note(v.reports[slices.Index(v.tables, t)])
}

const (
	// sightings is how often a difference must be seen on a cluster.
	sightings = 4
	// maxLooks is how often a row is examined before it is called busy.
	maxLooks = 5 * sightings
)

// judge reports, and perhaps mends, those of the subjects that are truly wrong.
func (v *verifier) judge(ctx context.Context, suspects []*subject) error {
	for look := 0; len(suspects) > 0; look++ {
		if look == maxLooks {
			v.tally(cmp.Or(suspects[0].stray.table, v.source), func(r *TableReport) { r.Busy += len(suspects) })
			return nil
		}
		within, needed := v.concurrently, sightings
		if v.home.protocol == nil && look > 0 {
			within, needed = v.exclusively, 1
		} else if look > 0 {
			sleep(ctx, v.home.options.settle/(sightings-1))
		}
		err := within(ctx, func(t *txn) error {
			if err := v.examine(t, suspects, look > 0); err != nil {
				return err
			}
			var wrong []*subject
			suspects = slices.DeleteFunc(suspects, func(s *subject) bool {
				if len(s.faults) > 0 && s.seen >= needed {
					wrong = append(wrong, s)
				}
				return len(s.faults) == 0 || s.seen >= needed
			})
			return v.convict(t, wrong)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) convict(t *txn, wrong []*subject) error {
	for _, s := range wrong {
		for _, f := range s.faults {
			v.tally(f.table, func(r *TableReport) {
				if f.table.Purpose == layout.Directory && !v.isNewEntry(f) {
					return
				}
				if r.Faults[f.Fault]++; f.Fault != Leftover && len(r.Examples) < maxExamples {
					r.Examples = append(r.Examples, fmt.Sprintf("%s for %s %s", f.Fault, v.Name, v.spell(s.key)))
				}
			})
		}
	}
	if !v.repair {
		return nil
	}
	return v.eachRow(t, wrong, v.mend)
}

// isNewEntry reports whether a missing directory entry has yet to be counted. It
// remembers only so many, and past that may count one twice.
func (v *verifier) isNewEntry(f finding) bool {
	if v.entries == nil || len(v.entries) == maxEnlisted {
		v.entries = map[string]bool{}
	}
	name := f.table.nameOf(f.key)
	known := v.entries[name]
	v.entries[name] = true
	return !known
}
