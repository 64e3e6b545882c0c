package workload

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Set stores value at l, changing obj in place. It makes the parents that are
// missing, and returns their number for [Location.Remove]. If a parent has the
// wrong type it changes nothing.
func (l Location) Set(obj map[string]any, value any) (created int, err error) {
	if l.IsZero() || obj == nil {
		return 0, errors.New("nowhere to set a value: the location is zero or the object is nil")
	}
	parent, holder := l.parent().reach(obj)
	if object, ok := holder.(map[string]any); ok && object == nil {
		// A nil map is replaced, though it does not count as created.
		parent, holder = parent.parent().reach(obj)
		created--
	}
	// Wrap the value in the parents that are missing, from the inside out.
	for ; l.parent() != parent; l = l.parent() {
		switch s, above := l.last, l.parent().last; {
		case s.index >= 0:
			return 0, field.Required(l.Path(obj), "")
		case s.value != nil:
			value = []any{value}
		case above.value != nil:
			value = map[string]any{above.field: runtime.DeepCopyJSONValue(above.value), s.field: value}
		default:
			value = map[string]any{s.field: value}
		}
		created++
	}

	s := l.last
	if !s.inList() {
		object, ok := holder.(map[string]any)
		if !ok {
			return 0, field.TypeInvalid(parent.Path(obj), field.OmitValueType{}, "must be an object")
		}
		object[s.field] = value
		return created, nil
	}
	list, ok := holder.([]any)
	switch i := s.find(list); {
	case !ok:
		return 0, field.TypeInvalid(parent.Path(obj), field.OmitValueType{}, "must be a list")
	case i >= 0:
		list[i] = value
	case s.value == nil:
		return 0, field.Required(l.Path(obj), "")
	default:
		_, _ = parent.Set(obj, append(slices.Clip(list), value)) // cannot fail: the list is there
	}
	return created, nil
}

// Remove deletes the value at l, changing obj in place, and then up to created
// parents while they are empty. Removing what was set, in reverse order,
// restores the object, except that a null that Set filled is now absent.
func (l Location) Remove(obj map[string]any, created int) {
	if l.IsZero() {
		return
	}
	s, parent := l.last, l.parent()
	empty := false
	switch holder, _ := parent.Get(obj); holder := holder.(type) {
	case map[string]any:
		if s.inList() {
			return
		}
		delete(holder, s.field)
		onlyName := len(holder) == 1 && !parent.IsZero() && parent.last.value != nil
		empty = len(holder) == 0 || onlyName
	case []any:
		if i := s.find(holder); i >= 0 {
			holder = slices.Delete(slices.Clone(holder), i, i+1)
			_, _ = parent.Set(obj, holder) // cannot fail: Get has just found it
		}
		empty = len(holder) == 0
	case nil:
		empty = true
	}
	if empty && created > 0 {
		parent.Remove(obj, created-1)
	}
}
