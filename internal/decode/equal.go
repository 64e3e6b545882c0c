package decode

import (
	"maps"
	"reflect"
	"slices"
)

// Equal is [reflect.DeepEqual] for unstructured values, in a fraction of its time.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case string:
		return a == b
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (a == nil) == (b == nil) && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && (a == nil) == (b == nil) && slices.EqualFunc(a, b, Equal)
	}
	return reflect.DeepEqual(a, b)
}
