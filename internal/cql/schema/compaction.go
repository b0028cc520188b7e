package schema

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

const (
	compactionPackage = "org.apache.cassandra.db.compaction."

	sizeTiered = compactionPackage + "SizeTieredCompactionStrategy"
	leveled    = compactionPackage + "LeveledCompactionStrategy"
	timeWindow = compactionPackage + "TimeWindowCompactionStrategy"
	unified    = compactionPackage + "UnifiedCompactionStrategy"
)

var (
	commonCompaction = subOptions{
		"class":                          anything,
		"enabled":                        boolean,
		"log_all":                        boolean,
		"only_purge_repaired_tombstones": anything,
		"provide_overlapping_tombstones": anything,
		"tombstone_compaction_interval":  integer(0, math.MaxInt64),
		"tombstone_threshold":            number(0),
		"unchecked_tombstone_compaction": boolean,
	}
	tieredCompaction = commonCompaction.and(subOptions{
		"bucket_high":      number(math.Inf(-1)),
		"bucket_low":       number(math.Inf(-1)),
		"max_threshold":    threshold,
		"min_sstable_size": integer(0, math.MaxInt64),
		"min_threshold":    threshold,
	})

	compactionStrategies = map[string]subOptions{
		sizeTiered: tieredCompaction,
		leveled: tieredCompaction.and(subOptions{
			"fanout_size":            integer(1, math.MaxInt32),
			"single_sstable_uplevel": anything,
			"sstable_size_in_mb":     integer(1, math.MaxInt32),
		}),
		timeWindow: tieredCompaction.and(subOptions{
			"compaction_window_size":                  integer(1, math.MaxInt32),
			"compaction_window_unit":                  exactly("MINUTES", "HOURS", "DAYS"),
			"expired_sstable_check_frequency_seconds": integer(0, math.MaxInt64),
			"timestamp_resolution":                    exactly("SECONDS", "MILLISECONDS", "MICROSECONDS", "NANOSECONDS"),
			"unsafe_aggressive_sstable_expiration":    anyCase("FALSE"),
		}),
		unified: commonCompaction.and(subOptions{
			"base_shard_count":                        integer(1, math.MaxInt32),
			"expired_sstable_check_frequency_seconds": integer(1, math.MaxInt64),
			"flush_size_override":                     byteSize(1 << 20),
			"max_sstables_to_compact":                 integer(math.MinInt32, math.MaxInt32),
			"min_sstable_size":                        byteSize(0),
			"overlap_inclusion_method":                anyCase("NONE", "SINGLE", "TRANSITIVE"),
			"scaling_parameters":                      scalingParameters,
			"sstable_growth":                          fraction,
			"target_sstable_size":                     byteSize(1 << 20),
			"unsafe_aggressive_sstable_expiration":    boolean,
		}),
	}
)

func normalizeCompaction(m map[string]string) (map[string]string, error) {
	class, ok := m["class"]
	if !ok {
		return nil, configf("Missing sub-option 'class' for the 'compaction' option")
	}
	class = className(compactionPackage, class)
	if compactionStrategies[class] == nil {
		return nil, configf("Unable to find compaction strategy class '%s'", class).
			Hintf("The strategies are %s", shortNames(compactionPackage, sortedKeys(compactionStrategies)))
	}
	if v, ok := m["provide_overlapping_tombstones"]; ok && !isOneOf(v, "NONE", "ROW", "CELL") {
		return nil, configf("Invalid value %s for 'provide_overlapping_tombstones' compaction sub-option - "+
			"must be one of the following [NONE, ROW, CELL].", strings.ToUpper(v))
	}
	compaction := map[string]string{}
	if class != unified {
		maps.Copy(compaction, defaultOptions.Compaction) // for the thresholds
	}
	maps.Copy(compaction, m)
	compaction["class"] = class
	return compaction, nil
}

func checkCompaction(m map[string]string) error {
	class := m["class"]
	unknown, err := compactionStrategies[class].check(m)
	switch {
	case err != nil:
		return err
	case len(unknown) > 0:
		err := errNotUnderstood(unknown, strings.TrimPrefix(class, compactionPackage))
		return syntax.Suggest(err, unknown[0], sortedKeys(compactionStrategies[class]))
	case class == unified:
		return checkUnifiedSizes(m)
	case class == leveled:
		const levels = 8
		if numberOr(m, "sstable_size_in_mb", 1)*(1<<20)*math.Pow(numberOr(m, "fanout_size", 10), levels) > math.MaxInt64 {
			return configf("At most %d bytes may be in a compaction level", int64(math.MaxInt64)).
				Hintf("Lower sstable_size_in_mb or fanout_size")
		}
	}
	return checkTiers(m)
}

func errNotUnderstood(names []string, class string) *diag.Error {
	return configf("Properties specified [%s] are not understood by %s", strings.Join(names, ", "), class)
}

func checkTiers(m map[string]string) error {
	low, high := numberOr(m, "bucket_low", 0.5), numberOr(m, "bucket_high", 1.5)
	least, _ := parseInt(m["min_threshold"])
	most, _ := parseInt(m["max_threshold"])
	switch {
	case high <= low:
		return configf("bucket_high value (%s) is less than or equal to the bucket_low value (%s)",
			formatDouble(high), formatDouble(low))
	case least == 0 || most == 0:
		return configf("Disabling compaction by setting compaction thresholds to 0 has been removed").
			Hintf("Set the compaction option 'enabled' to false instead")
	case least < 2:
		return configf("Min compaction threshold cannot be less than 2 (got %d)", least)
	case least > most:
		return configf("Min compaction threshold (got %d) cannot be greater than max compaction threshold (got %d)", least, most)
	}
	return nil
}

func checkUnifiedSizes(m map[string]string) error {
	least, given := parseByteSize(m["min_sstable_size"])
	target, _ := parseByteSize(cmp.Or(m["target_sstable_size"], "1GiB"))
	if given && least >= math.Ceil(target/math.Sqrt2) {
		return configf("Invalid configuration, min_sstable_size (%s) should be less than 70%% of target_sstable_size",
			m["min_sstable_size"])
	}
	return nil
}

func numberOr(m map[string]string, name string, otherwise float64) float64 {
	if n, ok := parseDouble(m[name]); ok {
		return n
	}
	return otherwise
}

func threshold(name, value string) error {
	if _, ok := parseInt(value); !ok || !isDigits(value) {
		return configf("Invalid value %s for '%s' compaction sub-option - must be an integer", value, name)
	}
	return nil
}

var scalingParameter = regexp.MustCompile(`^(N|[LT]0*([2-9]|[1-9]\d{1,8})|[+-]?\d{1,9})$`)

func scalingParameters(_, value string) error {
	for p := range strings.SplitSeq(strings.TrimRight(value, ","), ",") {
		if !scalingParameter.MatchString(strings.TrimSpace(p)) {
			return configf("Scaling parameter %s must match N|L[0-9]+|T[0-9]+|[+-]?[0-9]+, with a fan factor of at least 2", p)
		}
	}
	return nil
}

func fraction(name, value string) error {
	text, percent := strings.CutSuffix(strings.TrimSpace(value), "%")
	n, ok := parseDouble(text)
	if percent {
		n /= 100
	}
	if !ok || n < 0 || n > 1 {
		return configf("%s %s must be between 0 and 1", name, value)
	}
	return nil
}

func byteSize(least float64) rule {
	return func(name, value string) error {
		switch n, ok := parseByteSize(value); {
		case !ok || n >= math.MaxInt64:
			return configf("%s %s is not a valid size in bytes", name, value).Hintf("Write a size such as '100MiB'")
		case n < least:
			return configf("%s %s is not acceptable, size must be at least %.0fB", name, value, least)
		}
		return nil
	}
}

var sizeWithUnit = regexp.MustCompile(`^([+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)\s*(?:([KMGTPE])(i?))?B$`)

func parseByteSize(text string) (float64, bool) {
	m := sizeWithUnit.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	n, ok := parseDouble(m[1])
	base := 1000.0
	if m[3] == "i" {
		base = 1024
	}
	return n * math.Pow(base, float64(strings.Index(" KMGTPE", m[2]))), ok
}
