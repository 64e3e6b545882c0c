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
	for i := range len(s) {
		c := s[i]
		if isLowerOrDigit(c) || 'A' <= c && c <= 'Z' {
			continue
		}
		if innerMark := (c == '-' || c == '_' || c == '.') && i > 0 && i < len(s)-1; !innerMark {
			return false
		}
	}
	return len(s) <= maxName
}

func isSubdomain(s string) bool {
	last := byte('.')
	for i := range len(s) {
		c := s[i]
		allowed := isLowerOrDigit(c) || c == '-' && last != '.' || c == '.' && isLowerOrDigit(last)
		if !allowed {
			return false
		}
		last = c
	}
	return isLowerOrDigit(last) && len(s) <= maxPrefix
}

func isLowerOrDigit(c byte) bool {
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9'
}
