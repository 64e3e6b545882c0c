package profile

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

// Each kind of edit here can undo itself, and a nil one is no edit. In all of
// them, Created counts the fields that did not exist before: the map or list
// itself, and then its parents. Undoing removes them again if they are empty.

// A mapEdit sets some keys of a map.
type mapEdit struct {
	Set      pairs             `json:"set"`
	Replaced map[string]string `json:"replaced,omitempty"`
	Created  int               `json:"created,omitempty"`
}

// A slot is a field of the object at a location, neither of which need exist.
type slot struct {
	obj    map[string]any
	at     workload.Location
	name   string
	holder map[string]any // the object at that location, or nil
}

func slotAt(obj map[string]any, at workload.Location, name string) slot {
	value, _ := at.Get(obj)
	holder, _ := value.(map[string]any)
	return slot{obj, at, name, holder}
}

func (s slot) get() any { return s.holder[s.name] }

func (s slot) location() workload.Location { return s.at.Child(s.name) }

// set returns the number of fields that it created.
func (s slot) set(value any) (created int, err error) {
	if s.holder == nil {
		parents, err := s.location().Set(s.obj, value)
		return parents + 1, err
	}
	if s.get() == nil {
		created = 1
	}
	s.holder[s.name] = value
	return created, nil
}

// setKeys writes values into the map in a slot.
func (r *rules) setKeys(in slot, values pairs) (edit *mapEdit, err error) {
	if values == "" {
		return nil, nil
	}
	edit = &mapEdit{Set: values}
	m, _ := in.get().(map[string]any)
	if m == nil {
		edit.Created, err = in.set(r.object(values))
		return edit, err
	}
	for key, text := range values.all {
		if before, ok := m[key].(string); ok {
			if edit.Replaced == nil {
				edit.Replaced = map[string]string{}
			}
			edit.Replaced[key] = before
		}
		m[key] = text
	}
	return edit, nil
}

func (e *mapEdit) undo(obj map[string]any, at workload.Location, same func(now any, written string) bool) {
	if e == nil {
		return
	}
	value, _ := at.Get(obj)
	m, _ := value.(map[string]any)
	for key, written := range e.Set.all {
		if !same(m[key], written) {
			continue
		}
		if before, ok := e.Replaced[key]; ok {
			m[key] = before
		} else {
			delete(m, key)
		}
	}
	if (value == nil || m != nil) && len(m) == 0 && e.Created > 0 {
		at.Remove(obj, e.Created-1)
	}
}

func sameText(now any, written string) bool {
	text, ok := now.(string)
	return ok && text == written
}

// sameQuantity sees through the API server's respelling of 1024Mi as 1Gi.
func sameQuantity(now any, written string) bool {
	if now == nil || sameText(now, written) {
		return now != nil
	}
	var a, b resource.Quantity
	return decode.Value(now, &a, nil) == nil && decode.Value(written, &b, nil) == nil && milli(a) == milli(b)
}

// A listEdit appends to a list.
type listEdit[T any] struct {
	Added []int `json:"added"` // indexes into the profile's list
	// Inherited are the items of a runtime or template. A list in the workload
	// hides them, so we had to copy them into it.
	Inherited []T `json:"inherited,omitempty"`
	Created   int `json:"created,omitempty"`
}

// appendItems adds those of ours that the pod does not yet have. Raw is ours, unstructured.
func appendItems[T any](in slot, declared, ours []T, raw []stamp, same func(a, b T) bool) (*listEdit[T], error) {
	var added []int
	for i, item := range ours {
		isItem := func(other T) bool { return same(item, other) }
		if !slices.ContainsFunc(declared, isItem) && !slices.ContainsFunc(ours[:i], isItem) {
			added = append(added, i)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	list, inherited, err := effectiveList(in, declared)
	if err != nil {
		return nil, err
	}
	edit := &listEdit[T]{Added: added}
	if inherited {
		edit.Inherited = declared
	}
	for _, i := range added {
		list = append(list, raw[i]())
	}
	edit.Created, err = in.set(list)
	return edit, err
}

func (e *listEdit[T]) within(ours []T) bool {
	return e == nil || len(e.Added) <= len(ours) && within(e.Added, ours)
}

func (e *listEdit[T]) undo(obj map[string]any, at workload.Location, ours []T, same func(a, b T) bool) {
	if e == nil {
		return
	}
	list, items, ok := typedList[T](obj, at)
	if !ok {
		return
	}
	for _, added := range e.Added {
		for i, item := range slices.Backward(items) {
			if same(item, ours[added]) {
				list, items = slices.Delete(list, i, i+1), slices.Delete(items, i, i+1)
				break
			}
		}
	}
	if slices.EqualFunc(items, e.Inherited, same) {
		list = nil
	}
	restoreList(obj, at, list, e.Created)
}

// effectiveList returns the object's own list or, if that is empty, what it inherits.
func effectiveList[T any](in slot, declared []T) (list []any, inherited bool, err error) {
	if list, _ = in.get().([]any); len(list) > 0 {
		return list, false, nil
	}
	for i := range declared {
		item, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&declared[i])
		if err != nil {
			return nil, false, err
		}
		list = append(list, item)
	}
	return list, len(list) > 0, nil
}

// typedList returns the list at a location in both forms. An absent list is
// empty. One that is malformed is the user's, and is refused when it is read.
func typedList[T any](obj map[string]any, at workload.Location) (list []any, items []T, ok bool) {
	value, _ := at.Get(obj)
	list, _ = value.([]any)
	ok = decode.Value(value, &items, nil) == nil && len(items) == len(list)
	return list, items, ok
}

func restoreList(obj map[string]any, at workload.Location, list []any, created int) {
	if len(list) == 0 && created > 0 {
		at.Remove(obj, created-1)
	} else if _, exists := at.Get(obj); exists {
		_, _ = at.Set(obj, append([]any{}, list...)) // cannot fail where Get has succeeded
	}
}

func sameToleration(a, b corev1.Toleration) bool {
	seconds := a.TolerationSeconds == b.TolerationSeconds ||
		a.TolerationSeconds != nil && b.TolerationSeconds != nil && *a.TolerationSeconds == *b.TolerationSeconds
	return seconds && a.Key == b.Key && a.Value == b.Value && a.Effect == b.Effect &&
		cmp.Or(a.Operator, corev1.TolerationOpEqual) == cmp.Or(b.Operator, corev1.TolerationOpEqual)
}

func samePreference(a, b corev1.PreferredSchedulingTerm) bool {
	return a.Weight == b.Weight && sameTerm(a.Preference, b.Preference)
}
