package profile

import (
	"maps"
	"slices"
	"strings"
)

// pairs are keys and values, as in "cpu=2,memory=4Gi". Neither separator can
// occur in a label, a resource name or a quantity.
type pairs string

func (p pairs) with(key, value string) pairs {
	if p == "" {
		return pairs(key + "=" + value)
	}
	return p + pairs(","+key+"="+value)
}

func (p pairs) all(yield func(key, value string) bool) {
	for rest := string(p); rest != ""; {
		var pair string
		pair, rest, _ = strings.Cut(rest, ",")
		if key, value, _ := strings.Cut(pair, "="); !yield(key, value) {
			return
		}
	}
}

func (p pairs) object() map[string]any {
	object := map[string]any{}
	for key, value := range p.all {
		object[key] = value
	}
	return object
}

// filter returns the pairs for which keep is true.
func (p pairs) filter(keep func(key, value string) bool) (kept pairs) {
	for key, value := range p.all {
		if keep(key, value) {
			kept = kept.with(key, value)
		}
	}
	return kept
}

func pairsOf(m map[string]string) (p pairs) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		p = p.with(key, m[key])
	}
	return p
}
