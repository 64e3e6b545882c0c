package profile

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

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

// valueAt returns the value at a location, or the zero T if there is none of that type.
func valueAt[T map[string]any | []any](obj map[string]any, at workload.Location) T {
	value, _ := at.Get(obj)
	typed, _ := value.(T)
	return typed
}

// put stores a value at a location, and returns the number of fields that it created.
func put(obj map[string]any, at workload.Location, value any) (created int, err error) {
	_, existed := at.Get(obj)
	created, err = at.Set(obj, value)
	if !existed {
		created++
	}
	return created, err
}

// setKeys writes values into the map at a location.
func setKeys(obj map[string]any, at workload.Location, values pairs) (edit *mapEdit, err error) {
	if len(values) == 0 {
		return nil, nil
	}
	edit = &mapEdit{Set: values, Replaced: map[string]string{}}
	m := valueAt[map[string]any](obj, at)
	if m == nil {
		m = map[string]any{}
		edit.Created, err = put(obj, at, m)
	}
	for key, text := range values {
		if before, ok := m[key].(string); ok {
			edit.Replaced[key] = before
		}
		m[key] = text
	}
	return edit, err
}

func (e *mapEdit) undo(obj map[string]any, at workload.Location, same func(now any, written string) bool) {
	if e == nil {
		return
	}
	value, _ := at.Get(obj)
	m, _ := value.(map[string]any)
	for key, written := range e.Set {
		if !same(m[key], written) {
			continue
		}
		if before, ok := e.Replaced[key]; ok {
			m[key] = before
		} else {
			delete(m, key)
		}
	}
	nothingLeft := value == nil || m != nil && len(m) == 0
	if nothingLeft && e.Created > 0 {
		at.Remove(obj, e.Created-1)
	}
}

func sameText(now any, written string) bool { return now == written }

// sameQuantity sees through the API server's respelling of 1024Mi as 1Gi.
func sameQuantity(now any, written string) bool {
	if now == nil {
		return false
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

// appendItems adds those of ours that the pod does not yet have.
func appendItems[T any](
	obj map[string]any, at workload.Location, declared, ours []T, same func(a, b T) bool,
) (*listEdit[T], error) {
	edit := &listEdit[T]{}
	var added []T
	for i, item := range ours {
		isItem := func(other T) bool { return same(item, other) }
		if !slices.ContainsFunc(declared, isItem) && !slices.ContainsFunc(added, isItem) {
			edit.Added = append(edit.Added, i)
			added = append(added, item)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	list, inherited := effectiveList(obj, at, declared)
	if inherited {
		edit.Inherited = declared
	}
	var err error
	edit.Created, err = put(obj, at, append(list, toUnstructured(added)...))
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
func effectiveList[T any](obj map[string]any, at workload.Location, declared []T) (list []any, inherited bool) {
	if own := valueAt[[]any](obj, at); len(own) > 0 {
		return own, false
	}
	return toUnstructured(declared), len(declared) > 0
}

// toUnstructured converts tolerations, terms or claims, which cannot fail: they hold only strings and integers.
func toUnstructured[T any](items []T) []any {
	return each(items, func(item T) any {
		object, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&item)
		return object
	})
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
	a.Operator, b.Operator = cmp.Or(a.Operator, corev1.TolerationOpEqual), cmp.Or(b.Operator, corev1.TolerationOpEqual)
	return a.MatchToleration(&b) && reflect.DeepEqual(a.TolerationSeconds, b.TolerationSeconds)
}

func samePreference(a, b corev1.PreferredSchedulingTerm) bool {
	return a.Weight == b.Weight && sameTerm(a.Preference, b.Preference)
}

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
