// Package lists has what package slices lacks for working with short lists, and
// for treating them as sets that keep their order.
package lists

import "slices"

// Map returns f of each item, in a list that is never nil.
func Map[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

// Filter returns a new list of the items to keep.
func Filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches, or nil.
func Find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// Every reports whether all the items pass.
func Every[T any](list []T, pass func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !pass(item) })
}

// AppendNew appends those of the items that the list lacks.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Without returns a new list of the items that are not unwanted.
func Without[T comparable](list, unwanted []T) []T {
	return Filter(list, func(item T) bool { return !slices.Contains(unwanted, item) })
}

// Subset reports whether whole has every item of part.
func Subset[T comparable](part, whole []T) bool {
	return Every(part, func(item T) bool { return slices.Contains(whole, item) })
}

// SameSet reports whether two lists have the same items, in any order and number.
func SameSet[T comparable](a, b []T) bool { return Subset(a, b) && Subset(b, a) }
