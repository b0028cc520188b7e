package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// subOptions holds a rule for each entry that a map-valued option may have.
type subOptions map[string]rule

// rule checks the value of one entry.
type rule func(name, value string) error

// check applies the rules, and returns the entries of m that have none.
func (s subOptions) check(m map[string]string) (unknown []string, err error) {
	for _, name := range sortedKeys(m) {
		if check := s[name]; check == nil {
			unknown = append(unknown, name)
		} else if err := check(name, m[name]); err != nil {
			return nil, err
		}
	}
	return unknown, nil
}

func (s subOptions) and(more subOptions) subOptions {
	all := maps.Clone(s)
	maps.Copy(all, more)
	return all
}

func anything(_, _ string) error { return nil }

func boolean(name, value string) error {
	if !isBool(value) {
		return configf("'%s' should either be 'true' or 'false', not %s", name, value)
	}
	return nil
}

func exactly(words ...string) rule {
	return func(name, value string) error {
		if !slices.Contains(words, value) {
			return configf("%s is not valid for %s", value, name).Hintf("Use one of %s", strings.Join(words, ", "))
		}
		return nil
	}
}

func anyCase(words ...string) rule {
	return func(name, value string) error { return exactly(words...)(name, strings.ToUpper(value)) }
}

func integer(least, most int64) rule {
	return func(name, value string) error {
		switch n, err := strconv.ParseInt(value, 10, 64); {
		case err != nil:
			return configf("%s is not a parsable int (base10) for %s", value, name)
		case n < 0 && least == 0:
			return configf("%s must be non negative: %d", name, n)
		case n < least:
			return configf("%s must be larger than %d, but was %d", name, least-1, n)
		case n > most:
			return configf("%s must be at most %d, but was %d", name, most, n)
		}
		return nil
	}
}

func number(least float64) rule {
	return func(name, value string) error {
		switch n, ok := parseDouble(value); {
		case !ok:
			return configf("%s is not a parsable float for %s", value, name)
		case n < least:
			return configf("%s must be greater than %v, but was %s", name, least, value)
		}
		return nil
	}
}

// shortNames lists Java classes without their package.
func shortNames(pkg string, classes []string) string {
	return strings.ReplaceAll(strings.Join(classes, ", "), pkg, "")
}
