package accel

import (
	"slices"
	"strings"
)

// A vocabulary holds the values that one kind of labeller writes.
type vocabulary struct {
	exact    map[string]reading
	folded   map[string]reading // the same, in lower case
	patterns []listedPattern
}

type listedPattern struct {
	pattern // in lower case
	reading
}

func (v *vocabulary) add(value string, r *row) {
	found := reading{fit: fitListed, rows: []*row{r}, vendor: r.Vendor}
	if strings.Contains(value, "*") {
		v.patterns = append(v.patterns, listedPattern{newPattern(strings.ToLower(value)), found})
		return
	}
	value, lookalike := strings.CutPrefix(value, "?")
	if lookalike {
		found.fit = fitLookalike
	}
	found.rows = slices.Concat(v.exact[value].rows, found.rows)
	v.exact[value], v.folded[strings.ToLower(value)] = found, found
}

func (v *vocabulary) find(value string) reading {
	if v == nil {
		return reading{}
	}
	if r, ok := v.exact[value]; ok || v.patterns == nil {
		return r
	}
	// A vocabulary with patterns ignores case, as Azure does in its sizes.
	value = strings.ToLower(value)
	if r, ok := v.folded[value]; ok {
		return r
	}
	for i := range v.patterns {
		if _, ok := v.patterns[i].match(value); ok {
			return v.patterns[i].reading
		}
	}
	return reading{}
}

// A pattern is text with at most one *.
type pattern struct {
	prefix, suffix string
	wild           bool
}

func newPattern(s string) pattern {
	prefix, suffix, wild := strings.Cut(s, "*")
	return pattern{prefix, suffix, wild}
}

// match returns the text that the * stands for.
func (p pattern) match(s string) (middle string, ok bool) {
	rest, hasPrefix := strings.CutPrefix(s, p.prefix)
	middle, hasSuffix := strings.CutSuffix(rest, p.suffix)
	return middle, hasPrefix && hasSuffix && (p.wild || middle == "")
}
