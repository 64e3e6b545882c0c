package manifest

import (
	"bytes"
	"fmt"
)

// The limits on input, all far above what an API server would store.
const (
	maxSize   = 8 << 20   // bytes of one document or list item, as written and as JSON
	maxValues = 1_000_000 // in one of those, where each takes some 200 bytes once parsed
	maxDepth  = 200       // levels of nesting

	// Aliases may make a text this many times larger, on top of an allowance.
	maxExpansion       = 100
	expansionAllowance = 64 << 10

	// A long YAML list is parsed in runs of items, and a run with an anchor grows to this many bytes.
	maxRun = 6 << 20
)

var (
	errTooLarge = fmt.Errorf("a document or list item must be at most %d MiB", maxSize>>20)
	errTooMany  = fmt.Errorf("a document or list item must have at most %d values, "+
		"counted by its commas, brackets, dashes and lines", maxValues)
	errTooDeep = fmt.Errorf("a document must be nested at most %d levels deep", maxDepth)
	errAliases = fmt.Errorf("aliases must not make a document more than %d times larger", maxExpansion)
)

// tooMany reports whether a text may have more than maxValues values. Only a
// parser could count them, and it would have used the memory by then.
func tooMany(text []byte) bool {
	if len(text) <= maxValues {
		return false
	}
	n := 0
	for _, mark := range []string{",", "[", "{", "- ", "? ", "\n", "\r"} {
		n += bytes.Count(text, []byte(mark))
	}
	return n-bytes.Count(text, []byte("\r\n")) > maxValues
}
