package differential

import (
	"maps"
	"slices"
	"strings"
)

// choices holds the values to try for each option, parted by |. Those before
// the ! are valid, at least on their own.
type choices map[string]string

var (
	plainOptions = choices{
		"additional_write_policy":     "'ALWAYS'|'none'|'5MS'!'x'|1",
		"allow_auto_snapshot":         "true|'NO'|1!2|{}",
		"bloom_filter_fp_chance":      "1|0.5|'1e-4'|'0.1f'!0|6.71e-5|2|'x'|true",
		"comment":                     "''|'it''s'|5|0xAb|word|1h!{}|null",
		"crc_check_chance":            "0|1|0.25|1e-9|-0.0!-1|1.5|''",
		"default_time_to_live":        "0|1|'+5'|630720000!-1|630720001|1.0|'1 '",
		"extensions":                  "{}|{'a': 0x01}|'x'",
		"gc_grace_seconds":            "0|2147483647!-1|2147483648",
		"incremental_backups":         "false|'yes'!'on'",
		"max_index_interval":          "128|4096!127|0",
		"memtable":                    "'default'!'Default'|''|{}",
		"memtable_flush_period_in_ms": "0|3600000!-1",
		"min_index_interval":          "1|128!0|4096",
		"read_repair":                 "'NONE'|'blocking'!{}",
		"speculative_retry": "'never'|'99.999p'|'0.5PERCENTILE'|'.5p'|'1.9ms'|'99999999999ms'|'min(1p,2ms)'|'MAX(3ms , 4percentile)'" +
			"!'0p'|'100p'|'1.2.3ms'|'5'|'5s'|'MIN(1p,2p)'|'MIN(1p,200p)'|' 99p'",
	}
	cachingOptions = choices{
		"keys":               "'ALL'|'none'!1|''",
		"rows_per_partition": "'all'|'NONE'|0|10|'010'|2147483647!-1|'+1'|1.5",
	}
	compressionOptions = choices{
		"chunk_length_in_kb":        "1|64|'+4'!0|-4|5|'x'|2097152",
		"compression_level":         "1|22|-5!23|'x'",
		"enabled":                   "true|'TRUE'!false|'x'",
		"lz4_compressor_type":       "'fast'|'high'!'HIGH'",
		"lz4_high_compressor_level": "1|17!0|18",
		"min_compress_ratio":        "0|1|1.5|1e10!0.5|-1",
	}
	compactionOptions = choices{
		"enabled":                        "false|'TRUE'!1",
		"log_all":                        "false!'x'",
		"only_purge_repaired_tombstones": "true|'x'",
		"provide_overlapping_tombstones": "'row'|'NONE'!'x'",
		"tombstone_compaction_interval":  "0|9999999999!-1|0.5",
		"tombstone_threshold":            "0|0.5|7!-0.1|'x'",
		"unchecked_tombstone_compaction": "true!'yes'",
	}
	tieredOptions = choices{
		"bucket_high":      "1|9!0.5|'x'",
		"bucket_low":       "0|-1!1.5",
		"max_threshold":    "4|100!3|0|'x'",
		"min_sstable_size": "0|1000!-1|'1MiB'",
		"min_threshold":    "2|'032'!33|1|0|'+4'",
	}
	strategyOptions = map[string]choices{
		"SizeTieredCompactionStrategy": tieredOptions,
		"LeveledCompactionStrategy": {
			"fanout_size": "1|20!0|50", "single_sstable_uplevel": "true|'x'", "sstable_size_in_mb": "1|160!0|100000|1.5",
		},
		"TimeWindowCompactionStrategy": {
			"compaction_window_size":                  "1|30!0|'x'",
			"compaction_window_unit":                  "'MINUTES'|'DAYS'!'SECONDS'|'hours'",
			"expired_sstable_check_frequency_seconds": "0|600!-1",
			"timestamp_resolution":                    "'SECONDS'|'NANOSECONDS'!'DAYS'",
			"unsafe_aggressive_sstable_expiration":    "false!true|1",
		},
		"UnifiedCompactionStrategy": {
			"base_shard_count":         "1|8!0",
			"flush_size_override":      "'1MiB'!'1MB'",
			"max_sstables_to_compact":  "0|-1|32!'x'",
			"min_sstable_size":         "'0B'|'100 MiB'|'1e3KB'!'1GiB'|'-1B'|100",
			"overlap_inclusion_method": "'single'|'NONE'!'x'",
			"scaling_parameters":       "'T4'|'L10, N'|-3|'T2,'!'t4'|'L1'|''",
			"sstable_growth":           "0|0.5|'50 %'!2|'x'",
			"target_sstable_size":      "'1GiB'|'500MB'!'1KiB'|'1G'|'100EiB'",
		},
	}
	indexOptions = choices{
		"ascii": "true!1", "case_sensitive": "false|'TRUE'!''", "normalize": "true!'x'",
		"optimize_for": "'recall'!'x'", "similarity_function": "'euclidean'|'DOT_PRODUCT'!'x'",
	}
)

// choose returns one of the options and a value for it.
func (g *gen) choose(c choices) (name, value string) {
	name = pick(g, slices.Sorted(maps.Keys(c))...)
	values, invalid, _ := strings.Cut(c[name], "!")
	if invalid != "" && g.mistake(200) {
		values = invalid
	}
	if g.mistake(15) {
		name = "colour"
	}
	return name, pick(g, strings.Split(values, "|")...)
}

func (g *gen) entry(c choices) string {
	name, value := g.choose(c)
	return "'" + name + "': " + value
}

// entries writes a map with n of the options, after those given.
func (g *gen) entries(c choices, n int, first ...string) string {
	return "{" + list(append(first, times(n, func() string { return g.entry(c) })...)) + "}"
}

func (g *gen) tableOption() string {
	switch g.IntN(8) {
	case 0:
		return "caching = " + g.entries(cachingOptions, g.IntN(3))
	case 1:
		var class []string
		if g.chance(85) {
			class = []string{"'class': '" + pick(g, "LZ4", "LZ4", "Zstd", "Snappy", "Deflate", "Gzip") + "Compressor'"}
		}
		return "compression = " + g.entries(compressionOptions, g.IntN(3), class...)
	case 2, 3, 4:
		class := pick(g, slices.Sorted(maps.Keys(strategyOptions))...)
		entries := []string{"'class': '" + g.maybe(20, "org.apache.cassandra.db.compaction.") + class + "'"}
		if g.chance(40) {
			entries = append(entries, g.entry(pick(g, compactionOptions, tieredOptions)))
		}
		return "compaction = " + g.entries(strategyOptions[class], g.IntN(3), entries...)
	}
	name, value := g.choose(plainOptions)
	return name + " = " + value
}

// optionRound sets the options of a table and of a keyspace.
func optionRound(g *gen, size int) {
	g.emit("CREATE TABLE a (k int PRIMARY KEY, v %s) WITH %s", pick(g, "int", "counter"), g.tableOption())
	g.emit("CREATE TABLE IF NOT EXISTS a (k int PRIMARY KEY)")
	for size /= 2; len(g.steps) < size; {
		if g.chance(20) {
			g.configureKeyspace()
			continue
		}
		g.emit("ALTER TABLE a WITH %s", strings.Join(times(pick(g, 1, 1, 2), g.tableOption), " AND "))
		if g.chance(60) {
			g.emit("DESCRIBE TABLE a")
		}
	}
}

// On purpose, NetworkTopologyStrategy takes any name for a data centre here, and
// refuses a malformed replication_factor that Cassandra may overlook.
var (
	simpleReplication   = choices{"datacenter1": "1", "replication_factor": "1|'2'|0|'+3'!-1|1.0|''"}
	topologyReplication = choices{"datacenter1": "1|3|0|'02'|'2/0'!-1|'x'|'2/1'|'1/'", "replication_factor": "1|0|'+3'"}
)

func (g *gen) configureKeyspace() {
	class := pick(g, "SimpleStrategy", "NetworkTopologyStrategy", "org.apache.cassandra.locator.NetworkTopologyStrategy")
	if g.mistake(50) {
		class = pick(g, "LocalStrategy", "EverywhereStrategy")
	}
	options := topologyReplication
	if class == "SimpleStrategy" {
		options = simpleReplication
	}
	replication := strings.ReplaceAll(g.entries(options, g.IntN(3), "'class': '"+class+"'"), "colour", "class")
	with := some(g, 1+g.IntN(2), []string{"replication = " + replication, "durable_writes = " + pick(g, "true", "false", "'no'", "5")})
	if g.chance(10) {
		g.emit("DROP KEYSPACE %s$ks_k", g.maybe(30, "IF EXISTS "))
	}
	verb := pick(g, "CREATE KEYSPACE", "CREATE KEYSPACE IF NOT EXISTS", "ALTER KEYSPACE", "ALTER KEYSPACE", "ALTER KEYSPACE IF EXISTS")
	g.emit("%s $ks_k WITH %s", verb, strings.Join(with, " AND "))
	g.emit("SELECT * FROM system_schema.keyspaces WHERE keyspace_name = '$ks_k'")
}
