package kinds

import (
	"maps"
	"strings"
)

// A filter returns what is kept of an unstructured value, which it leaves as it is.
type filter interface{ keep(value any) any }

// A shape keeps some fields of an object, or of each object in a list.
type shape map[string]filter

// only returns the shape that keeps all of some fields, named with spaces between them.
func only(names string) shape {
	s := shape{}
	for name := range strings.FieldsSeq(names) {
		s[name] = rewrite(func(value any) any { return value })
	}
	return s
}

func (s shape) with(more shape) shape {
	all := maps.Clone(s)
	maps.Copy(all, more)
	return all
}

func (s shape) and(names string) shape { return s.with(only(names)) }

func (s shape) keep(value any) any {
	switch v := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, field := range v {
			if f := s[name]; f != nil && field != nil {
				kept[name] = f.keep(field)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = s.keep(item)
		}
		return kept
	case string:
		return "" // as wrong in this place as the text was
	}
	return value
}

type rewrite func(value any) any

func (r rewrite) keep(value any) any { return r(value) }

// prefixed keeps the annotations whose keys start in one of these ways. Agents that
// inject secrets or scrape metrics take commands and passwords from others.
type prefixed []string

func (p prefixed) keep(value any) any {
	all, ok := value.(map[string]any)
	if !ok {
		return shape{}.keep(value)
	}
	kept := maps.Clone(all)
	keepPrefixed(kept, p)
	return kept
}
