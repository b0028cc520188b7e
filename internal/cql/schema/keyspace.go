package schema

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// DataCenter is the name of the one node's data centre.
const DataCenter = "datacenter1"

const (
	locatorPackage = "org.apache.cassandra.locator."

	simpleStrategy   = locatorPackage + "SimpleStrategy"
	topologyStrategy = locatorPackage + "NetworkTopologyStrategy"

	replicationFactor = "replication_factor"
)

func (c *Catalog) createKeyspace(s *syntax.CreateKeyspace) (Outcome, error) {
	name := s.Name.Name
	props := readProperties(s.With)
	if isLocalSystem(name) {
		return Outcome{}, errSystemKeyspace(name).At(s.Name)
	}
	if err := cmp.Or(diag.Locate(checkKeyspaceName(name), s.Name), checkKeyspaceProperties(props)); err != nil {
		return Outcome{}, err
	}
	if props.find("replication") == nil {
		return Outcome{}, errNoReplication("Missing mandatory option 'replication'")
	}
	if c.Keyspaces[name] != nil || IsSystemKeyspace(name) {
		err := diag.Errorf(diag.AlreadyExists, "Cannot add existing keyspace \"%s\"", name).At(s.Name)
		err.Keyspace = name
		return unless(s.IfNotExists, err)
	}
	k := (&Keyspace{Name: name, DurableWrites: true}).clone()
	if err := k.configure(props); err != nil {
		return Outcome{}, err
	}
	if k.Replication == nil {
		return Outcome{}, errNoReplication("Missing replication strategy class")
	}
	out := c.changed(k, Change{Created, syntax.KeyspaceObject, name, ""})
	out.Warnings = k.replicationWarnings()
	return out, nil
}

func errNoReplication(message string) *diag.Error {
	return diag.Invalidf("%s", message).
		Hintf("Write WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 3}")
}

func (c *Catalog) alterKeyspace(s *syntax.AlterKeyspace) (Outcome, error) {
	name := s.Name.Name
	props := readProperties(s.With)
	if IsSystemKeyspace(name) && !isLocalSystem(name) {
		// Scripts for a cluster raise the replication of system_auth and its
		// like. One node has nothing to do about that.
		return Outcome{}, cmp.Or(checkKeyspaceProperties(props), (&Keyspace{Name: name}).configure(props))
	}
	if err := cmp.Or(checkModifiable("ALTER", name), checkKeyspaceProperties(props)); err != nil {
		return Outcome{}, err
	}
	old := c.Keyspaces[name]
	if old == nil {
		return unless(s.IfExists, c.errMissingKeyspace(name).At(s.Name))
	}
	k := *old
	if err := k.configure(props); err != nil {
		return Outcome{}, err
	}
	var out Outcome
	if k.DurableWrites != old.DurableWrites || !maps.Equal(k.Replication, old.Replication) {
		out = c.changed(&k, Change{Updated, syntax.KeyspaceObject, name, ""})
	}
	out.Warnings = k.replicationWarnings()
	if k.replicas() > old.replicas() {
		out.Warnings = append(out.Warnings,
			"When increasing replication factor you need to run a full (-full) repair to distribute the data.")
	}
	return out, nil
}

func (c *Catalog) dropKeyspace(s *syntax.Drop) (Outcome, error) {
	name := s.Name.Name
	if err := checkModifiable("DROP", name); err != nil {
		return Outcome{}, err
	}
	k := c.Keyspaces[name]
	if k == nil {
		return unless(s.IfExists, c.errMissingKeyspace(name).At(s.Name))
	}
	var effects []Change
	for _, table := range sortedKeys(k.Tables) {
		effects = append(effects, Change{Dropped, syntax.TableObject, name, table})
	}
	for _, userType := range sortedKeys(k.Types) {
		effects = append(effects, Change{Dropped, syntax.TypeObject, name, userType})
	}
	return c.changed(nil, Change{Dropped, syntax.KeyspaceObject, name, ""}, effects...), nil
}

func checkKeyspaceProperties(props properties) error {
	if err := props.only("replication", "durable_writes"); err != nil {
		return err
	}
	p := props.find("replication")
	replication, err := p.asMap()
	if _, ok := replication["class"]; !ok && len(replication) > 0 {
		return configf("Missing replication strategy class").At(p)
	}
	return err
}

// configure sets what the properties give, once they have been checked.
func (k *Keyspace) configure(props properties) (err error) {
	if p := props.find("durable_writes"); p != nil {
		if k.DurableWrites, err = p.asBool(); err != nil {
			return err
		}
	}
	if p := props.find("replication"); p != nil && len(p.entries) > 0 {
		k.Replication, err = k.replicate(maps.Clone(p.entries))
		return diag.Locate(err, p)
	}
	return nil
}

// replicate completes m, whose defaults come from the keyspace's present
// settings. Unlike Cassandra it takes any name for a data centre, so that a
// cluster's schema loads unchanged.
func (k *Keyspace) replicate(m map[string]string) (map[string]string, error) {
	class, _ := take(m, "class")
	class = className(locatorPackage, class)
	var err error
	switch class {
	case simpleStrategy:
		err = k.completeSimple(m)
	case topologyStrategy:
		err = k.completeTopology(m)
	case locatorPackage + "LocalStrategy":
		err = diag.Invalidf("Unable to use given strategy class: LocalStrategy is reserved for internal use.")
	default:
		err = configf("Unable to find replication strategy class '%s'", class).
			Hintf("Use NetworkTopologyStrategy or SimpleStrategy")
	}
	if err != nil {
		return nil, err
	}
	for _, key := range sortedKeys(m) {
		if _, err := parseFactor(m[key]); err != nil {
			return nil, err
		}
	}
	m["class"] = class
	return m, nil
}

func (k *Keyspace) completeSimple(m map[string]string) error {
	for _, key := range sortedKeys(m) {
		if key != replicationFactor {
			return k.errStrategyOption(key, "SimpleStrategy")
		}
	}
	if len(m) == 0 {
		m[replicationFactor] = cmp.Or(k.Replication[replicationFactor], "1")
	}
	return nil
}

func (k *Keyspace) completeTopology(m map[string]string) error {
	if len(m) == 0 {
		m[replicationFactor] = cmp.Or(k.Replication[replicationFactor], "1")
	}
	if text, ok := take(m, replicationFactor); ok {
		factor, err := parseFactor(text)
		if err != nil {
			return err
		}
		// The factor is for data centres that have none, now or from before.
		defaults := map[string]string{DataCenter: strconv.FormatInt(factor, 10)}
		if k.Replication["class"] == topologyStrategy {
			maps.Copy(defaults, k.Replication)
			delete(defaults, "class")
		}
		maps.Copy(defaults, m)
		maps.Copy(m, defaults)
	}
	maps.DeleteFunc(m, func(_, factor string) bool { return factor == "0" })
	if len(m) == 0 {
		return configf("Configuration for at least one datacenter must be present")
	}
	for name := range m {
		if name == "" || isOneOf(name, replicationFactor) {
			return k.errStrategyOption(name, "NetworkTopologyStrategy")
		}
	}
	return nil
}

func (k *Keyspace) errStrategyOption(option, strategy string) error {
	err := configf("Unrecognized strategy option {%s} passed to %s for keyspace %s", option, strategy, k.Name)
	return syntax.Suggest(err, option, []string{replicationFactor})
}

// parseFactor reads replicas or replicas/transient.
func parseFactor(text string) (int64, error) {
	total, transient, hasTransient := strings.Cut(text, "/")
	n, ok := parseInt(total)
	if !ok {
		return 0, configf("Replication factor must be an integer. For input string: \"%s\"", text)
	}
	if t, ok := parseInt(transient); hasTransient && (!ok || t != 0) {
		return 0, configf("Transient replication is not enabled on this node (got %s)", text)
	}
	if n < 0 {
		return 0, configf("Replication factor must be non-negative, found %d", n)
	}
	return n, nil
}

// replicas returns the number of copies that a cluster would keep.
func (k *Keyspace) replicas() (total int64) {
	for _, text := range k.Replication {
		n, _ := parseFactor(text) // the class counts for none
		total += n
	}
	return total
}

func (k *Keyspace) replicationWarnings() []string {
	key, place := replicationFactor, ""
	if k.Replication["class"] == topologyStrategy {
		key, place = DataCenter, " for datacenter "+DataCenter
	}
	if n, _ := parseFactor(k.Replication[key]); n > 1 {
		return []string{fmt.Sprintf("Your replication factor %d for keyspace %s is higher than the number of nodes 1%s", n, k.Name, place)}
	}
	return nil
}
