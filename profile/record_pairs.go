package profile

import (
	"maps"
	"slices"
	"strings"
)

// pairs are keys and values, which a record holds as in "cpu=2,memory=4Gi".
// Neither separator can occur in a label, a resource name or a quantity.
type pairs map[string]string

func (p pairs) MarshalText() ([]byte, error) { return []byte(strings.Join(p.sorted(), ",")), nil }

func (p *pairs) UnmarshalText(text []byte) error {
	*p = pairs{}
	for pair := range strings.FieldsFuncSeq(string(text), isComma) {
		key, value, _ := strings.Cut(pair, "=")
		(*p)[key] = value
	}
	return nil
}

func isComma(c rune) bool { return c == ',' }

// sorted returns each pair as "key=value", by key.
func (p pairs) sorted() []string {
	return each(slices.Sorted(maps.Keys(p)), func(key string) string { return key + "=" + p[key] })
}

// without returns the pairs for which drop is false.
func (p pairs) without(drop func(key, value string) bool) pairs {
	rest := maps.Clone(p)
	maps.DeleteFunc(rest, drop)
	return rest
}
