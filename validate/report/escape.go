package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape makes text safe to print on one line of a terminal. Control characters,
// newlines among them, invisible format characters such as direction overrides,
// and bytes that are not UTF-8 become Go escapes such as \x1b. All else is kept.
func Escape(s string) string { return escape(s, false, goEscape) }

// EscapeLines is like [Escape], but keeps newlines.
func EscapeLines(s string) string { return escape(s, true, goEscape) }

func goEscape(char string) string {
	quoted := strconv.QuoteToASCII(char)
	return quoted[1 : len(quoted)-1]
}

// escape calls replace for each unsafe character.
func escape(s string, keepNewlines bool, replace func(char string) string) string {
	var b strings.Builder
	b.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		notUTF8 := r == utf8.RuneError && size == 1
		if unicode.IsGraphic(r) && !notUTF8 || r == '\n' && keepNewlines {
			b.WriteRune(r)
		} else {
			b.WriteString(replace(s[:size]))
		}
		s = s[size:]
	}
	return b.String()
}
