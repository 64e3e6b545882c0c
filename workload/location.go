package workload

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// A Location is the address of a value in an unstructured object. It finds a
// list item by name where the item has one, so it survives reordering. It is
// immutable, and the zero Location is the object itself.
//
// It is stored as text such as "/spec/containers/name=main/resources".
type Location struct{ last *step }

// A step is a field, a list item by index, or the last list item whose field
// has a given value.
type step struct {
	from  Location
	field string
	index int32 // -1 unless the step is by index
	hint  int32 // where that item was when read, counted from 1; 0 if unknown
	value any   // nil unless the step is by value
}

// At returns the location of nested fields.
func At(fields ...string) Location { return Location{}.Child(fields...) }

// Child returns the location of nested fields inside l.
func (l Location) Child(fields ...string) Location {
	steps := make([]step, len(fields))
	for i, name := range fields {
		steps[i] = step{from: l, field: name, index: -1}
		l = Location{&steps[i]}
	}
	return l
}

func (l Location) index(i int) Location { return Location{&step{from: l, index: int32(i)}} }

func (l Location) item(key string, value any) Location {
	return Location{&step{from: l, field: key, index: -1, value: value}}
}

// itemAt returns the location of the item at an index: by name if that is unique.
func itemAt(list Location, key, name string, i int, unique bool) Location {
	if name == "" || !unique {
		return list.index(i)
	}
	at := list.item(key, name)
	at.last.hint = int32(i + 1)
	return at
}

// itemsAt is itemAt for each item of a list.
func itemsAt[T any](list Location, key string, items []T, nameOf func(*T) string) []Location {
	uses := map[string]int{}
	for i := range items {
		uses[nameOf(&items[i])]++
	}
	at := make([]Location, len(items))
	for i := range items {
		name := nameOf(&items[i])
		at[i] = itemAt(list, key, name, i, uses[name] == 1)
	}
	return at
}

func (l Location) parent() Location { return l.last.from }

// under returns the location that l has once its object is written at root.
func (l Location) under(root Location) Location {
	if l.IsZero() {
		return root
	}
	moved := *l.last
	moved.from = l.parent().under(root)
	return Location{&moved}
}

func (s *step) inList() bool { return s.index >= 0 || s.value != nil }

// find returns the index of the step's item, or -1.
func (s *step) find(list []any) int {
	if s.value == nil {
		if i := int(s.index); i < len(list) {
			return i
		}
		return -1
	}
	if hint := int(s.hint); hint > 0 && hint <= len(list) && s.matches(list[hint-1]) {
		return hint - 1
	}
	for i, item := range slices.Backward(list) {
		if s.matches(item) {
			return i
		}
	}
	return -1
}

func (s *step) matches(item any) bool {
	object, _ := item.(map[string]any)
	return decode.Equal(object[s.field], s.value)
}

// IsZero reports whether l has no steps.
func (l Location) IsZero() bool { return l.last == nil }

// Equal reports whether two locations have the same steps.
func (l Location) Equal(other Location) bool {
	a, b := l.last, other.last
	if a == nil || b == nil {
		return a == b
	}
	return a.field == b.field && a.index == b.index && decode.Equal(a.value, b.value) && a.from.Equal(b.from)
}

// Get returns the value at l. A null counts as absent.
func (l Location) Get(obj map[string]any) (any, bool) {
	if l.IsZero() {
		return obj, obj != nil
	}
	if reached, value := l.reach(obj); reached == l {
		return value, true
	}
	return nil, false
}

// reach follows l as far as obj has a value.
func (l Location) reach(obj map[string]any) (Location, any) {
	if l.IsZero() {
		return l, obj
	}
	reached, holder := l.parent().reach(obj)
	if reached != l.parent() {
		return reached, holder
	}
	var value any
	switch holder := holder.(type) {
	case map[string]any:
		if !l.last.inList() {
			value = holder[l.last.field]
		}
	case []any:
		if i := l.last.find(holder); i >= 0 {
			value = holder[i]
		}
	}
	if value == nil {
		return reached, holder
	}
	return l, value
}

// object returns the object at l, or nil.
func (l Location) object(obj map[string]any) map[string]any {
	value, _ := l.Get(obj)
	object, _ := value.(map[string]any)
	return object
}

// Path returns l as a field path into obj. An item that obj lacks gets the
// index that [Location.Set] would give it.
func (l Location) Path(obj map[string]any) *field.Path {
	if l.IsZero() {
		return nil
	}
	s, above := l.last, l.parent().Path(obj)
	if s.index >= 0 {
		return above.Index(int(s.index))
	}
	if s.value != nil {
		holder, _ := l.parent().Get(obj)
		list, _ := holder.([]any)
		if i := s.find(list); i >= 0 {
			return above.Index(i)
		}
		return above.Index(len(list))
	}
	if p := l.parent().last; p != nil && !p.inList() {
		switch p.field {
		case "labels", "annotations", "nodeSelector", "requests", "limits":
			return above.Key(s.field)
		}
	}
	return above.Child(s.field)
}

// String returns text such as "spec.containers[name=main].resources".
func (l Location) String() string {
	switch s := l.last; {
	case s == nil:
		return ""
	case s.index >= 0:
		return fmt.Sprintf("%v[%d]", s.from, s.index)
	case s.value != nil:
		return fmt.Sprintf("%v[%s=%v]", s.from, s.field, s.value)
	case s.from.IsZero():
		return s.field
	default:
		return s.from.String() + "." + s.field
	}
}
