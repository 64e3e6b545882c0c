// Package labelsyntax tells valid label keys and values from invalid ones.
//
// apimachinery's regular expressions cost more than a whole placement query, so
// callers ask here first, and ask apimachinery only to word an error.
package labelsyntax

import "strings"

const (
	maxName   = 63
	maxPrefix = 253
)

// IsKey reports whether s is a valid label key, taint key or resource name.
func IsKey(s string) bool {
	prefix, name, ok := strings.Cut(s, "/")
	if !ok {
		return s != "" && IsValue(s)
	}
	return isSubdomain(prefix) && name != "" && IsValue(name)
}

// IsValue reports whether s is a valid label value. The empty string is.
func IsValue(s string) bool {
	if s == "" {
		return true
	}
	var all class
	for i := range len(s) {
		all |= classes[s[i]]
	}
	ends := classes[s[0]] | classes[s[len(s)-1]]
	return all&other == 0 && ends&^(lowerOrDigit|upper) == 0 && len(s) <= maxName
}

func isSubdomain(s string) bool {
	last := dot
	for i := range len(s) {
		c := classes[s[i]]
		allowed := c == lowerOrDigit || c == dash && last != dot || c == dot && last == lowerOrDigit
		if !allowed {
			return false
		}
		last = c
	}
	return last == lowerOrDigit && len(s) <= maxPrefix
}

// A class is one kind of character, or several.
type class uint8

const (
	lowerOrDigit class = 1 << iota
	upper
	dash
	dot
	underscore
	other
)

var classes = func() (table [256]class) {
	for c := range table {
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			table[c] = lowerOrDigit
		case 'A' <= c && c <= 'Z':
			table[c] = upper
		default:
			table[c] = other
		}
	}
	table['-'], table['.'], table['_'] = dash, dot, underscore
	return table
}()
