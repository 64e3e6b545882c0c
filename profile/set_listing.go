package profile

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hwfit/hwfit/internal/text"
)

// A listing says which profiles a set has, until the set changes. With it, a workload
// that names a missing profile is told of the others without a pass over them all.
type listing struct {
	names      map[string][]string // by namespace
	namespaces map[string][]string // by name, sorted

	selectable sync.Map // a []*Profile for each search
}

// A search is where a reference looks, but for namespaces without a profile, of which there is no end.
type search struct {
	namespaces string
	count      int // as the name of one may be empty
	anywhere   bool
}

// listed needs the lock held.
func (s *Set) listed() *listing {
	if l := s.listing.Load(); l != nil {
		return l
	}
	l := &listing{names: map[string][]string{}, namespaces: map[string][]string{}}
	for name, byNamespace := range s.byName {
		l.namespaces[name] = slices.Sorted(maps.Keys(byNamespace))
		for namespace := range byNamespace {
			l.names[namespace] = append(l.names[namespace], name)
		}
	}
	s.listing.Store(l)
	return l
}

// selectable returns, for reading, the enabled profiles that ref finds under any name, sorted. It needs the lock held.
func (s *Set) selectable(ref reference) []*Profile {
	l := s.listed()
	namespaces := slices.DeleteFunc(s.searched(ref), func(namespace string) bool { return l.names[namespace] == nil })
	key := search{strings.Join(namespaces, "/"), len(namespaces), s.looksAnywhere(ref)}
	if known, ok := l.selectable.Load(key); ok {
		return known.([]*Profile)
	}

	var names []string
	for _, namespace := range namespaces {
		names = append(names, l.names[namespace]...)
	}
	if key.anywhere {
		names = slices.Collect(maps.Keys(s.byName))
	}
	var list []*Profile
	for _, name := range text.Distinct(names) {
		ref.name = name
		if p := s.find(ref).profile; p != nil && p.Enabled() {
			list = append(list, p)
		}
	}
	l.selectable.Store(key, list)
	return list
}
