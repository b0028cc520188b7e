package store_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// judge holds a simulated schedule to the promises. It reads the tables directly,
// and believes only the entities' own columns in their source rows.
type judge struct {
	sim *simulator
	workload
	histories    map[string]map[string]*rowHistory // by entity and key
	operations   []*operation
	acknowledged int
	reset        *operation // of the plain counter
	settled      bool       // no write is under way
	problem      string
	log          []string
}

// record is a row's columns that are not null. A row that is gone is nil.
type record map[string]string

// rowHistory is each state that a source row has had, starting with none.
type rowHistory struct {
	states []record
	stored string // the version of the last
	since  int    // the state that the latest acknowledged write made
}

func newJudge(s *simulator, w workload) *judge {
	j := &judge{sim: s, workload: w, histories: map[string]map[string]*rowHistory{}}
	for _, e := range s.layout.Model.Entities {
		j.histories[e.Name] = map[string]*rowHistory{}
	}
	return j
}

func (j *judge) failf(format string, args ...any) {
	if j.problem == "" {
		j.problem = fmt.Sprintf(format, args...)
		j.log = append(j.log, "\nthe problem shows")
	}
}

// exec runs a statement on the engine itself.
func (s *simulator) exec(text string) *backend.Table {
	if s.quiet.statements["engine "+text] == nil {
		s.quiet.statements["engine "+text] = must(s.engine.Prepare(s.t.Context(), scheduleKeyspace, must(syntax.Parse(text))))
	}
	table := &backend.Table{}
	requests := []backend.Request{{Statement: s.quiet.statements["engine "+text], Consistency: backend.One, Sink: table}}
	s.engine.Run(s.t.Context(), requests)
	table.Columns = requests[0].Result.Columns
	return must(table, requests[0].Err)
}

func (s *simulator) dump(t *layout.Table) []record {
	table := s.exec("SELECT * FROM " + t.Name)
	return each(table.Rows, func(row [][]byte) record {
		r := record{}
		for i, v := range row {
			if v != nil {
				r[table.Columns[i].Name] = string(v[:min(len(v), 16)])
			}
		}
		return r
	})
}

func (r record) live(t *layout.Table) bool {
	return t.Regular(layout.Live) == nil || r["partita_live"] != ""
}

// observe notes what a write did to a source table.
func (j *judge) observe(t *layout.Table, by *operation) {
	if t.Regular(layout.Live) == nil {
		return
	}
	claimed := map[string]bool{}
	for _, r := range j.sim.dump(t) {
		key, h := r["id"], j.history(t.Entity.Name, r["id"])
		if version := r[layout.VersionColumn]; version != h.stored {
			if h.stored, h.states = version, append(h.states, r); !r.live(t) {
				h.states[len(h.states)-1] = nil
			}
			j.log = append(j.log, fmt.Sprintf("\n%p commits %s %q", by, t.Name, r))
			birth := types.TimeUUID.Compare([]byte(r[layout.IntentColumn]), types.MinTimeUUID(0)) < 0 // which any writer may replay
			if by != nil && by.entity == t.Entity.Name && by.key == key && !birth {
				by.commits, by.version = by.commits+1, len(h.states)-1
			}
		}
		for _, u := range t.Entity.Uniques {
			name := u.Columns[0].Name
			if claimed[name+r[name]] {
				j.failf("two rows have one value of %s", name)
			}
			claimed[name+r[name]] = r[name] != ""
		}
	}
}

func (j *judge) history(entity, key string) *rowHistory {
	if j.histories[entity][key] == nil {
		j.histories[entity][key] = &rowHistory{states: []record{nil}}
	}
	return j.histories[entity][key]
}

// acknowledge checks that every copy now shows a write, or something later.
func (j *judge) acknowledge(op *operation) {
	j.acknowledged, op.acknowledged = j.acknowledged+1, len(j.log)
	if op.key == "" {
		return
	}
	h := j.history(op.entity, op.key)
	if op.commits != 1 || op.version >= len(h.states) {
		j.failf("an acknowledged write was committed %d times", op.commits)
		return
	}
	if h.since = max(h.since, op.version); j.expires {
		return // while rows expire, only the outcome is judged
	}
	j.checkCopies(func(e *model.Entity) map[string][]record {
		states := map[string][]record{}
		for key, h := range j.histories[e.Name] {
			states[key] = h.states[h.since:]
		}
		return states
	}, op.entity)
}

// checkCopies compares copies with the states that each row may be in. A row of
// a copy must come from some choice of states, and one that every choice gives
// must be there.
func (j *judge) checkCopies(statesOf func(*model.Entity) map[string][]record, written string) {
	states := map[*model.Entity]map[string][]record{}
	for _, t := range j.sim.layout.Tables {
		if t.Role != layout.Copy || t.Entity.Name != written && (t.Entity.Name != "users" || written == "posts" || written == "pairs") {
			continue
		}
		for e := t.Entity; states[e] == nil; e = e.References[0].Parent {
			if states[e] = statesOf(e); len(e.References) == 0 {
				break
			}
		}
		born := only(j.sim.dump(t), func(r record) bool { // a new post may show in its copy first
			return j.settled || t.Entity.Name != "posts" || j.histories["posts"][r["id"]] != nil
		})
		rows := each(born, func(r record) string { return spell(t, func(c layout.Column) string { return r[c.Name] }) })
		var allowed []string
		for _, own := range states[t.Entity] {
			possible := images(t, states, t.Entity, own, nil)
			if allowed = append(allowed, possible...); len(slices.Compact(possible)) == 1 && possible[0] != "" && !slices.Contains(rows, possible[0]) {
				j.failf("%s lacks %s, and has %v", t.Name, possible[0], rows)
			}
		}
		for _, row := range rows {
			if !slices.Contains(allowed, row) {
				j.failf("%s has %s, which is none of %v", t.Name, row, allowed)
			}
		}
	}
}

// images returns a table's row for each choice of states of a row and its
// ancestors; "" stands for no row.
func images(t *layout.Table, states map[*model.Entity]map[string][]record, e *model.Entity, choices, chain []record) (all []string) {
	if choices == nil {
		choices = []record{nil}
	}
	for _, r := range choices {
		chain := append(slices.Clip(chain), r)
		if r != nil && len(e.References) > 0 {
			ref := e.References[0]
			all = append(all, images(t, states, ref.Parent, states[ref.Parent][r[ref.Columns[0].Name]], chain)...)
			continue
		}
		value := func(c layout.Column) string {
			if depth := len(c.Field.Path.References()); depth < len(chain) {
				return chain[depth][c.Field.Column.Name]
			}
			return ""
		}
		if chain[0] == nil || value(t.Partition[0]) == "" {
			all = append(all, "")
		} else {
			all = append(all, spell(t, value))
		}
	}
	return all
}

func spell(t *layout.Table, value func(layout.Column) string) string {
	return fmt.Sprintf("%x", each(only(t.All(), func(c layout.Column) bool { return c.Kind == layout.Value }), value))
}

// current returns the one state that each of an entity's rows is in.
func (j *judge) current(e *model.Entity) map[string][]record {
	source, states := j.sim.layout.Source(e), map[string][]record{}
	for _, r := range j.sim.dump(source) {
		if r.live(source) {
			states[r["id"]+r["x"]] = []record{r}
		}
	}
	return states
}

// conclude judges what a schedule has left, once all is swept. It looks again
// when every TTL has run out, and with them all that was to outlast a row.
func (j *judge) conclude() {
	s := j.sim
	for _, op := range j.operations {
		if op.commits > 1 || op.failed && op.commits > 0 {
			j.failf("%p was committed %d times", op, op.commits)
		}
	}
	j.settled = true
	j.checkCounter()
	s.now = s.now.Add(time.Hour)
	j.checkOutcome()
	if j.expires {
		s.now = s.now.Add(20 * 24 * time.Hour)
		j.checkOutcome()
	}
	j.expires = true // from here on, rows may have gone without a write
	j.checkLinks()
	j.checkClaims()
}

// checkCounter holds the plain counter to some order of its additions and its reset.
func (j *judge) checkCounter() {
	var n int
	var wasReset bool
	if rows := j.current(j.sim.layout.Model.Entity("pairs"))[string(number(9))]; rows != nil && rows[0]["n"] != "" {
		n, wasReset = int(types.AsInt([]byte(rows[0]["n"]))), rows[0]["a"] != ""
	}
	sent := only(j.operations, func(op *operation) bool { return op.text == countPair })
	certain := only(sent, func(op *operation) bool { return op.acknowledged > 0 })
	if reset := j.reset; wasReset || reset != nil && reset.acknowledged > 0 {
		n -= 1000
		certain = only(certain, func(op *operation) bool { return reset.acknowledged > 0 && op.began >= reset.acknowledged })
		sent = only(sent, func(op *operation) bool { return op.acknowledged == 0 || op.acknowledged > reset.began })
	}
	if !between(n, len(certain), len(sent)) {
		j.failf("the counter shows %d additions, where there were %d to %d", n, len(certain), len(sent))
	}
}

func between(n, low, high int) bool { return low <= n && n <= high }

func (j *judge) checkOutcome() { j.checkCopies(j.current, j.entities[len(j.entities)-1]) }

// checkLinks changes each ancestor, which must reach every copy.
func (j *judge) checkLinks() {
	if !j.join {
		return
	}
	for _, entity := range []string{"regions", "teams"} {
		for id := 1; id <= 2; id++ {
			if err := j.sim.write(entity, id, "name = ?", 7+id); err != nil {
				j.failf("renaming: %v", err)
			}
		}
		j.checkOutcome()
	}
}

// checkClaims has a new row ask for each unique value, which it must get exactly
// when no other has it.
func (j *judge) checkClaims() {
	if !j.unique {
		return
	}
	rows := slices.Collect(maps.Values(j.current(j.sim.layout.Model.Entity("users"))))
	for _, column := range []string{"u", "v"} {
		for value := 1; value <= 2; value++ {
			held := slices.ContainsFunc(rows, func(r []record) bool { return r[0][column] == string(number(value)) })
			if err := j.sim.write("users", 9, column+" = ?", value); (err != nil) != held {
				j.failf("%s = %d is held: %t, but asking for it gave %v", column, value, held, err)
			}
		}
	}
}
