// Package spelling finds the word that was meant among those that exist.
package spelling

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Fold drops case and punctuation, which people get wrong most often.
func Fold(s string) string {
	return strings.Map(func(r rune) rune {
		if isPunctuation(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Closest returns the candidate that word is most likely a misspelling of, or
// "" if none is near. Of equally near ones it returns the first.
func Closest(word string, candidates []string) string {
	folded := Fold(word)
	best, least := "", min(len(folded)/4, 2)+1
	isSwap := func(c string) bool { return swapped(folded, Fold(c)) }
	if len(folded) >= 5 && least < 3 && slices.ContainsFunc(candidates, isSwap) {
		least = 3 // two letters that changed places count as two edits
	}
	for _, c := range candidates {
		other := Fold(c)
		if c == word || len(other) >= len(folded)+least || len(folded) >= len(other)+least {
			continue
		}
		if d := levenshtein.ComputeDistance(folded, other); d < least {
			best, least = c, d
		}
	}
	return best
}

// IsNear reports whether word may be a misspelling of other.
func IsNear(word, other string) bool { return Closest(word, []string{other}) != "" }

// swapped reports whether b is a with two neighbouring characters exchanged.
func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Designations returns the words of s that hold a digit, in lower case. They
// tell one model, size or zone from the next, so they are never misspellings
// of each other: a10 is not a100, nor l40 l40s.
func Designations(s string) []string {
	words := strings.FieldsFunc(strings.ToLower(s), isPunctuation)
	return slices.DeleteFunc(words, func(w string) bool { return !strings.ContainsFunc(w, unicode.IsDigit) })
}

// A Form is a word with what is compared of it, for one that is compared often.
type Form struct {
	Word, Folded string
	designations string
}

// FormsOf returns the form of each word.
func FormsOf(words []string) []Form {
	forms := make([]Form, len(words))
	for i, word := range words {
		forms[i] = Form{word, Fold(word), strings.Join(Designations(word), " ")}
	}
	return forms
}

// MayMean reports whether two words could designate the same thing.
func (f Form) MayMean(other Form) bool {
	return f.designations == other.designations || f.Folded == other.Folded
}

// Respell is like Closest, but never returns a candidate that designates
// another thing than word does.
func Respell(word string, candidates []string) string {
	own := FormsOf([]string{word})[0]
	var alike []string
	for _, c := range FormsOf(candidates) {
		if own.MayMean(c) {
			alike = append(alike, c.Word)
		}
	}
	return Closest(word, alike)
}

// NearKey returns the one of keys that key is a misspelling or an older name of, or "".
func NearKey(key string, keys []string) string {
	local := func(key string) string { return Fold(key[strings.LastIndex(key, "/")+1:]) }
	for _, other := range keys {
		if other != key && Fold(other) == Fold(key) {
			return other
		}
	}
	// The domain is the same in many keys, so it must not hide a difference in the rest.
	alike := slices.DeleteFunc(slices.Clone(keys), func(other string) bool {
		return other == key || local(other) != local(key) && !IsNear(local(key), local(other))
	})
	if near := Respell(key, alike); near != "" {
		return near
	}
	for _, other := range alike {
		if local(other) == local(key) {
			return other
		}
	}
	return ""
}
