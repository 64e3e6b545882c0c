package profile

import (
	"maps"
	"slices"
)

// clone copies the maps and lists of an unstructured value. Unlike
// apimachinery's copy, it does not panic on an int.
func clone(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return cloneMap(v)
	case []any:
		if v == nil {
			return value
		}
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = clone(item)
		}
		return out
	}
	return value
}

func cloneMap(m map[string]any) map[string]any {
	out := maps.Clone(m)
	for key, value := range m {
		if isNested(value) {
			out[key] = clone(value)
		}
	}
	return out
}

func isNested(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// A stamp is [clone] for an object that is copied again and again. It is
// quicker, as it need not search for what is nested.
type stamp func() map[string]any

func stampOf(object map[string]any) stamp {
	type nested struct {
		key  string
		copy func() any
	}
	var all []nested
	for key, value := range object {
		list, isList := value.([]any)
		switch {
		case isList && !slices.ContainsFunc(list, isNested):
			all = append(all, nested{key, func() any { return slices.Clone(list) }})
		case isList:
			stamps := stampsOf(list)
			all = append(all, nested{key, func() any { return each(stamps, stamp.value) }})
		case isNested(value):
			all = append(all, nested{key, stampOf(value.(map[string]any)).value})
		}
	}
	return func() map[string]any {
		out := maps.Clone(object)
		for _, n := range all {
			out[n.key] = n.copy()
		}
		return out
	}
}

// stampsOf takes a list of objects.
func stampsOf(value any) []stamp {
	list, _ := value.([]any)
	return each(list, func(item any) stamp { return stampOf(item.(map[string]any)) })
}

func (s stamp) value() any { return s() }
