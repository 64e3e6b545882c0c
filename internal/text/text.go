// Package text writes the numbers and lists of messages.
package text

import (
	"slices"
	"strconv"
	"strings"
)

// Pick returns the form of a word that agrees with n.
func Pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Plural returns a regular noun as it stands after n.
func Plural(n int, noun string) string { return noun + Pick(n, "", "s") }

// Count returns n with its noun, as in "1 node" and "3 nodes".
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + Plural(n, noun) }

// Few writes the first of items, and counts those past the most: "a, b, +2".
// It names one more rather than write "+1".
func Few(items []string, most int) string { return Abridge(items, len(items), most) }

// Abridge is [Few] for n items, of which it needs only the first most+1.
func Abridge(first []string, n, most int) string {
	if n == most+1 {
		most++
	}
	return AtMost(first, n, most)
}

// AtMost is [Abridge] that never names more than most.
func AtMost(first []string, n, most int) string {
	if n <= most {
		return strings.Join(first, ", ")
	}
	return strings.Join(first[:most], ", ") + ", +" + strconv.Itoa(n-most)
}

// Choices writes the names that a reader may choose from: the first ten, "and 2 more".
func Choices(names []string) string {
	return ChoicesOf(names, func(name string) string { return name })
}

// ChoicesOf is [Choices] for items that have names.
func ChoicesOf[T any](items []T, name func(T) string) string {
	const shown = 10
	if len(items) <= shown {
		return strings.Join(Each(items, name), ", ")
	}
	return strings.Join(Each(items[:shown], name), ", ") + " and " + strconv.Itoa(len(items)-shown) + " more"
}

// FewNames is how many names a message shows of a long list.
const FewNames = 3

// Names writes the first few of a list of names.
func Names(items []string) string { return Few(items, FewNames) }

// Distinct sorts items in place and drops repeats.
func Distinct(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

// Lines joins the parts that are not empty.
func Lines(parts ...string) string {
	isEmpty := func(s string) bool { return s == "" }
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), isEmpty), "\n")
}

// Each returns the text of each item.
func Each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
