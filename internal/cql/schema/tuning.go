package schema

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// This file puts the smaller tuning options of a table into their usual form.

func normalizeCaching(m map[string]string) (map[string]string, error) {
	caching := map[string]string{"keys": "NONE", "rows_per_partition": "NONE"}
	if keys, ok := take(m, "keys"); ok {
		if !isOneOf(keys, "ALL", "NONE") {
			return nil, configf("Invalid value '%s' for caching sub-option 'keys': only 'ALL' and 'NONE' are allowed", keys)
		}
		caching["keys"] = strings.ToUpper(keys)
	}
	if rows, ok := take(m, "rows_per_partition"); ok {
		switch n, isInt := parseInt(rows); {
		case isOneOf(rows, "ALL", "NONE"):
			caching["rows_per_partition"] = strings.ToUpper(rows)
		case !isInt || !isDigits(rows):
			return nil, configf("Invalid value '%s' for caching sub-option 'rows_per_partition': "+
				"only 'ALL', 'NONE', and integer values are allowed", rows)
		case n == math.MaxInt32:
			caching["rows_per_partition"] = "ALL"
		case n > 0:
			caching["rows_per_partition"] = strconv.FormatInt(n, 10)
		}
	}
	if len(m) > 0 {
		return nil, configf("Invalid caching sub-options %s: only 'keys' and 'rows_per_partition' are allowed", keyList(m))
	}
	return caching, nil
}

// normalizeMemtable accepts the configurations of the cassandra.yaml that
// Cassandra ships.
func normalizeMemtable(name string) (string, error) {
	if name != "default" && name != "skiplist" && name != "trie" {
		return "", configf("Memtable configuration \"%s\" not found", name).Hintf("Use 'default', 'skiplist' or 'trie'")
	}
	return name, nil
}

func normalizeReadRepair(strategy string) (string, error) {
	if !isOneOf(strategy, "BLOCKING", "NONE") {
		return "", diag.Invalidf("Invalid value %s for option 'read_repair'", strategy).Hintf("Use 'BLOCKING' or 'NONE'")
	}
	return strings.ToUpper(strategy), nil
}

var (
	simpleRetry = regexp.MustCompile(`^(?i)([0-9.]+)(ms|p|percentile)$`)
	hybridRetry = regexp.MustCompile(`^(?i)(MIN|MAX)\(([0-9.]+[a-z]+)\s*,\s*([0-9.]+[a-z]+)\)$`)
)

// normalizeRetry reads a speculative_retry or an additional_write_policy.
func normalizeRetry(policy string) (string, error) {
	switch {
	case isOneOf(policy, "ALWAYS"):
		return "ALWAYS", nil
	case isOneOf(policy, "NEVER", "NONE"):
		return "NEVER", nil
	}
	m := hybridRetry.FindStringSubmatch(policy)
	if m == nil {
		return normalizeThreshold(policy)
	}
	percentile, err1 := normalizeThreshold(m[2])
	fixed, err2 := normalizeThreshold(m[3])
	if err1 != nil || err2 != nil {
		return "", errRetry(policy)
	}
	if strings.HasSuffix(percentile, "ms") {
		percentile, fixed = fixed, percentile
	}
	if strings.HasSuffix(percentile, "ms") || !strings.HasSuffix(fixed, "ms") {
		return "", errRetry(policy).Hintf("MIN()/MAX() arguments should be of different types: a percentile and a time")
	}
	return strings.ToUpper(m[1]) + "(" + percentile + "," + fixed + ")", nil
}

// normalizeThreshold reads a time or a percentile.
func normalizeThreshold(policy string) (string, error) {
	m := simpleRetry.FindStringSubmatch(policy)
	if m == nil {
		return "", errRetry(policy)
	}
	n, ok := parseDouble(m[1])
	switch {
	case !ok:
		return "", errRetry(policy)
	case isOneOf(m[2], "ms"):
		return strconv.Itoa(int(min(n, math.MaxInt32))) + "ms", nil
	case n <= 0 || n >= 100:
		return "", configf("Invalid value %s for PERCENTILE option 'speculative_retry': must be between (0.0 and 100.0)", policy)
	}
	digits := strings.TrimRight(strconv.FormatFloat(n, 'f', 4, 64), "0")
	return strings.TrimSuffix(digits, ".") + "p", nil
}

func errRetry(policy string) *diag.Error {
	return configf("Invalid value %s for option 'speculative_retry'", policy).
		Hintf("It and additional_write_policy take 'ALWAYS', 'NEVER', '99p', '50ms' or 'MIN(99p,50ms)'")
}
