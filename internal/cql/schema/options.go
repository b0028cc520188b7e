package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Options are a table's WITH options, in the form that DESCRIBE prints. Only
// DefaultTTL and GCGrace affect the embedded engine; the rest are checked and
// kept, so that a schema which passes here passes on a cluster.
type Options struct {
	AdditionalWritePolicy string            `json:"additional_write_policy"`
	AllowAutoSnapshot     bool              `json:"allow_auto_snapshot"`
	BloomFilterFPChance   float64           `json:"bloom_filter_fp_chance"`
	Caching               map[string]string `json:"caching"`
	CDC                   bool              `json:"cdc"`
	Comment               string            `json:"comment"`
	Compaction            map[string]string `json:"compaction"`
	Compression           map[string]string `json:"compression"`
	CRCCheckChance        float64           `json:"crc_check_chance"`
	DefaultTTL            int32             `json:"default_time_to_live"` // seconds
	GCGrace               int32             `json:"gc_grace_seconds"`
	IncrementalBackups    bool              `json:"incremental_backups"`
	MaxIndexInterval      int32             `json:"max_index_interval"`
	Memtable              string            `json:"memtable"`
	MemtableFlushPeriod   int32             `json:"memtable_flush_period_in_ms"`
	MinIndexInterval      int32             `json:"min_index_interval"`
	ReadRepair            string            `json:"read_repair"`
	SpeculativeRetry      string            `json:"speculative_retry"`
}

// defaultOptions are Cassandra 5.0's. The stored form leaves them out, so they
// are part of that format.
var defaultOptions = Options{
	AdditionalWritePolicy: "99p",
	AllowAutoSnapshot:     true,
	BloomFilterFPChance:   0.01,
	Caching:               map[string]string{"keys": "ALL", "rows_per_partition": "NONE"},
	Compaction:            map[string]string{"class": sizeTiered, "min_threshold": "4", "max_threshold": "32"},
	Compression:           map[string]string{"class": compressionPackage + "LZ4Compressor", "chunk_length_in_kb": "16"},
	CRCCheckChance:        1,
	GCGrace:               864000,
	IncrementalBackups:    true,
	MaxIndexInterval:      2048,
	Memtable:              "default",
	MinIndexInterval:      128,
	ReadRepair:            "BLOCKING",
	SpeculativeRetry:      "99p",
}

// MaxTTL is the longest time to live, twenty years, in seconds.
const MaxTTL = 20 * 365 * 24 * 60 * 60

const (
	minBloomFilterFPChance     = 6.71e-5
	leveledBloomFilterFPChance = 0.1
)

// option is one field of an Options under its CQL name.
type option struct {
	name string
	optionField
}

type optionField interface {
	set(p *property) error
	cql() string
	bytes() []byte // as a value of its column in system_schema.tables
}

// list returns the options in the order that DESCRIBE prints them.
func (o *Options) list() []option {
	return []option{
		{"additional_write_policy", textField{&o.AdditionalWritePolicy, normalizeRetry}},
		{"allow_auto_snapshot", boolField{&o.AllowAutoSnapshot}},
		{"bloom_filter_fp_chance", doubleField{&o.BloomFilterFPChance}},
		{"caching", mapField{&o.Caching, normalizeCaching}},
		{"cdc", boolField{&o.CDC}},
		{"comment", textField{&o.Comment, func(s string) (string, error) { return s, nil }}},
		{"compaction", mapField{&o.Compaction, normalizeCompaction}},
		{"compression", mapField{&o.Compression, normalizeCompression}},
		{"memtable", textField{&o.Memtable, normalizeMemtable}},
		{"crc_check_chance", doubleField{&o.CRCCheckChance}},
		{"default_time_to_live", intField{&o.DefaultTTL}},
		{"extensions", extensionsField{}},
		{"gc_grace_seconds", intField{&o.GCGrace}},
		{"incremental_backups", boolField{&o.IncrementalBackups}},
		{"max_index_interval", intField{&o.MaxIndexInterval}},
		{"memtable_flush_period_in_ms", intField{&o.MemtableFlushPeriod}},
		{"min_index_interval", intField{&o.MinIndexInterval}},
		{"read_repair", textField{&o.ReadRepair, normalizeReadRepair}},
		{"speculative_retry", textField{&o.SpeculativeRetry, normalizeRetry}},
	}
}

// Row returns the options as the values of system_schema.tables, by column.
// Those that Cassandra leaves null are absent.
func (o Options) Row() map[string][]byte {
	row := map[string][]byte{"read_repair_chance": types.Float64(0), "dclocal_read_repair_chance": types.Float64(0)}
	for _, opt := range o.list() {
		row[opt.name] = opt.bytes()
	}
	delete(row, "cdc")
	if o.Memtable == defaultOptions.Memtable {
		delete(row, "memtable")
	}
	if o.AllowAutoSnapshot {
		delete(row, "allow_auto_snapshot")
	}
	if o.IncrementalBackups {
		delete(row, "incremental_backups")
	}
	return row
}

func (o Options) equal(other Options) bool { return reflect.DeepEqual(o, other) }

// with returns o changed by those properties that are options. It checks each
// value's form; check has the rest of the rules.
func (o Options) with(props properties) (Options, error) {
	for _, opt := range o.list() {
		if p := props.find(opt.name); p != nil {
			if err := opt.set(p); err != nil {
				return o, diag.Locate(err, p)
			}
		}
	}
	return o, nil
}

// check refuses unknown properties, and options that are out of range.
func (o Options) check(props properties) error {
	known := []string{"id", "auto_repair"}
	for _, opt := range o.list() {
		known = append(known, opt.name)
	}
	if err := props.only(known...); err != nil {
		return err
	}
	name, err := o.checkRanges()
	if props.find("auto_repair") != nil {
		name, err = "auto_repair", configf("auto_repair option is not supported unless auto-repair is enabled")
	}
	if p := props.find(name); p != nil {
		return diag.Locate(err, p)
	}
	return err
}

// checkRanges returns the first option that is out of range, and why.
func (o Options) checkRanges() (string, error) {
	if err := checkCompaction(o.Compaction); err != nil {
		return "compaction", err
	}
	bloom, crc := o.BloomFilterFPChance, o.CRCCheckChance
	for _, r := range []struct {
		name  string
		holds bool
		rule  string
	}{
		{"bloom_filter_fp_chance", bloom > minBloomFilterFPChance && bloom <= 1,
			"larger than " + formatDouble(minBloomFilterFPChance) + " and less than or equal to 1.0"},
		{"crc_check_chance", crc >= 0 && crc <= 1, "larger than or equal to 0 and smaller than or equal to 1.0"},
		{"default_time_to_live", o.DefaultTTL >= 0, "greater than or equal to 0"},
		{"default_time_to_live", o.DefaultTTL <= MaxTTL, "less than or equal to " + strconv.Itoa(MaxTTL)},
		{"gc_grace_seconds", o.GCGrace >= 0, "greater than or equal to 0"},
		{"min_index_interval", o.MinIndexInterval >= 1, "greater than or equal to 1"},
		{"max_index_interval", o.MaxIndexInterval >= o.MinIndexInterval,
			fmt.Sprintf("greater than or equal to min_index_interval (%d)", o.MinIndexInterval)},
		{"memtable_flush_period_in_ms", o.MemtableFlushPeriod >= 0, "greater than or equal to 0"},
	} {
		if !r.holds {
			all := o.list()
			got := all[slices.IndexFunc(all, func(opt option) bool { return opt.name == r.name })]
			return r.name, configf("%s must be %s (got %s)", r.name, r.rule, got.cql())
		}
	}
	return "", nil
}

type boolField struct{ v *bool }

func (f boolField) set(p *property) (err error) { *f.v, err = p.asBool(); return err }
func (f boolField) cql() string                 { return strconv.FormatBool(*f.v) }
func (f boolField) bytes() []byte               { return types.Bool(*f.v) }

type intField struct{ v *int32 }

func (f intField) set(p *property) (err error) { *f.v, err = p.asInt(); return err }
func (f intField) cql() string                 { return strconv.Itoa(int(*f.v)) }
func (f intField) bytes() []byte               { return types.Int32(*f.v) }

type doubleField struct{ v *float64 }

func (f doubleField) set(p *property) (err error) { *f.v, err = p.asDouble(); return err }
func (f doubleField) cql() string                 { return formatDouble(*f.v) }
func (f doubleField) bytes() []byte               { return types.Float64(*f.v) }

type textField struct {
	v         *string
	normalize func(string) (string, error)
}

func (f textField) set(p *property) error {
	text, err := p.asText()
	if err == nil {
		*f.v, err = f.normalize(text)
	}
	return err
}

func (f textField) cql() string   { return syntax.QuoteString(*f.v) }
func (f textField) bytes() []byte { return []byte(*f.v) }

type mapField struct {
	v         *map[string]string
	normalize func(map[string]string) (map[string]string, error) // may change its argument
}

func (f mapField) set(p *property) error {
	entries, err := p.asMap()
	if err == nil {
		*f.v, err = f.normalize(entries)
	}
	return err
}

func (f mapField) cql() string   { return mapCQL(*f.v) }
func (f mapField) bytes() []byte { return TextMap(*f.v) }

// extensionsField takes any value and keeps none, as in Cassandra.
type extensionsField struct{}

func (extensionsField) set(*property) error { return nil }
func (extensionsField) cql() string         { return "{}" }
func (extensionsField) bytes() []byte       { return TextMap(nil) }

// TextMap returns m as a value of type map<text, text>.
func TextMap(m map[string]string) []byte {
	parts := make([][]byte, 0, 2*len(m))
	for _, key := range sortedKeys(m) {
		parts = append(parts, []byte(key), []byte(m[key]))
	}
	return types.MapOf(types.Text, types.Text).Join(nil, parts)
}

func mapCQL(m map[string]string) string {
	entries := make([]string, 0, len(m))
	for _, key := range sortedKeys(m) {
		entries = append(entries, syntax.QuoteString(key)+": "+syntax.QuoteString(m[key]))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
