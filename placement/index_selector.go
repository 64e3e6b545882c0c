package placement

import (
	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/selector"
)

// A selectorIndex finds the few selectors that may match a pod, among many.
// Each is filed under the values of one of its requirements.
type selectorIndex[T comparable] struct {
	inOne, inAny shelf[T] // by the namespaces that they look in
}

// A shelf is keyed by label, which is empty for selectors that need no particular value.
type shelf[T comparable] = cow.Map[string, cow.Map[anchor, set[T]]]

func (x *selectorIndex[T]) shelfOf(namespace string) *shelf[T] {
	if namespace == "" {
		return &x.inAny
	}
	return &x.inOne
}

// An anchor is a label's value in a namespace, which is empty for any.
type anchor struct{ namespace, value string }

// add files an item under the least crowded of its selector's requirements.
func (x *selectorIndex[T]) add(o *cow.Owner, namespace string, s selector.Selector, item T) {
	best, least := &selector.Requirement{Values: []string{""}}, -1
	for i := range s {
		if r := &s[i]; r.Test == selector.OneOf && !r.Negate {
			crowd := 0
			for _, value := range r.Values {
				crowd += x.shelfOf(namespace).At(r.Key).At(anchor{namespace, value}).Len()
			}
			if least < 0 || crowd < least {
				best, least = r, crowd
			}
		}
	}
	for _, value := range best.Values {
		x.shelfOf(namespace).Edit(o, best.Key).Edit(o, anchor{namespace, value}).Edit(o, item)
	}
}

// remove undoes add, wherever that filed the item.
func (x *selectorIndex[T]) remove(o *cow.Owner, namespace string, s selector.Selector, item T) {
	from := func(key, value string) {
		x.shelfOf(namespace).Shrink(o, key, func(anchors *cow.Map[anchor, set[T]]) bool {
			deleteNested(o, anchors, anchor{namespace, value}, item)
			return anchors.Len() == 0
		})
	}
	from("", "")
	for i := range s {
		for _, value := range s[i].Values {
			from(s[i].Key, value)
		}
	}
}

// candidates appends, once each, the items that may match a pod.
func (x *selectorIndex[T]) candidates(items []T, namespace string, labels selector.Labels) []T {
	for _, namespace := range [...]string{namespace, ""} {
		shelf := x.shelfOf(namespace)
		if shelf.Len() == 0 {
			continue
		}
		collect := func(key, value string) {
			if found := shelf.At(key).Find(anchor{namespace, value}); found != nil {
				for item := range found.All() {
					items = append(items, item)
				}
			}
		}
		collect("", "")
		for key, value := range labels.All() {
			if key != "" {
				collect(key, value)
			}
		}
	}
	return items
}
