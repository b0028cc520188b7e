package prose

import "strings"

// endings turn an English plural into its singular. The first that fits is used.
var endings = [][2]string{
	{"people", "person"}, {"children", "child"}, {"series", "series"}, {"species", "species"}, {"news", "news"},
	{"movies", "movie"}, {"cookies", "cookie"}, {"caches", "cache"}, {"statuses", "status"}, {"aliases", "alias"},
	{"alias", "alias"}, {"menus", "menu"}, {"skus", "sku"}, {"indices", "index"}, {"analyses", "analysis"},
	{"ies", "y"}, {"sses", "ss"}, {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"},
	{"ss", "ss"}, {"us", "us"}, {"sis", "sis"}, {"s", ""},
}

// Singular guesses the singular of a name whose last word is an English plural.
// It leaves at least three letters.
func Singular(name string) string {
	for _, ending := range endings {
		if stem, ok := strings.CutSuffix(name, ending[0]); ok && len(stem+ending[1]) > 2 {
			return stem + ending[1]
		}
	}
	return name
}
