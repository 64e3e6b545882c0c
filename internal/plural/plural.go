// Package plural makes a regular English noun agree with a number.
package plural

import "strconv"

// Of returns the noun as it stands after n.
func Of(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// Count returns n with its noun, as in "1 node" and "3 nodes".
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + Of(n, noun) }
