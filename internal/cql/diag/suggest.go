package diag

import "strings"

// Longer names get no suggestion, which bounds the work.
const maxSuggested = 128

// Suggest returns the candidate that name most likely misspells, or "" if none
// is close. Case is ignored. Ties go to the first in alphabetical order, so the
// order of the candidates does not matter.
func Suggest(name string, candidates []string) string {
	if len(name) > maxSuggested {
		return ""
	}
	typed := []rune(strings.ToLower(name))
	best, least := "", (len(typed)+1)/3
	if len(typed) < 3 {
		least = 0
	}
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(meant)-len(typed), len(typed)-len(meant)) > least {
			continue
		}
		if d := editDistance(typed, meant); d < least || d == least && (best == "" || candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// editDistance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
