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

func goEscape(b *strings.Builder, char string) {
	quoted := strconv.QuoteToASCII(char)
	b.WriteString(quoted[1 : len(quoted)-1])
}

// escape calls replace for each unsafe character. It returns s itself if there
// is none.
func escape(s string, keepNewlines bool, replace func(b *strings.Builder, char string)) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c <= '~' || c == '\n' && keepNewlines {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size == 1 || !unicode.IsGraphic(r) {
			b.WriteString(s[done:i])
			replace(&b, s[i:i+size])
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}
