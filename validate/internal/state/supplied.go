package state

import (
	"maps"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/kinds"
)

// supply follows which kinds the store has been given. A kind stays given when
// its last object is deleted: the cluster is then known to have none.
type supply struct {
	classes map[string]map[string]bool // by kind, the names of the objects whose mere presence matters
	given   map[string]bool            // by kind; views share it, so it is replaced and never changed
	pods    atomic.Bool                // those of workloads, which are set without the store's lock
	holders atomic.Bool                // some pod has been seen to run with a resource claim
}

// note is called, with the store's lock held, for each object but nodes and most pods.
func (s *supply) note(op operation, id ID, obj runtime.Object) {
	if id.Is(kinds.Class) {
		s.noteClass(op, id)
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		s.notePod(op, pod)
		return
	}
	if op == remove {
		return
	}
	s.give(id.Kind.Kind)
	if record, ok := obj.(runtime.Unstructured); ok && id.Is(kinds.Record) {
		contents, _ := kinds.ContentsOf(record.UnstructuredContent()) // convert has refused a bad one
		for _, kind := range contents.Supplied {
			s.give(kind)
		}
	}
}

func (s *supply) noteClass(op operation, id ID) {
	if s.classes == nil {
		s.classes = map[string]map[string]bool{}
	}
	switch kind := id.Kind.Kind; {
	case op == remove:
		delete(s.classes[kind], id.Name)
	case s.classes[kind] == nil:
		s.classes[kind] = map[string]bool{id.Name: true}
	default:
		s.classes[kind][id.Name] = true
	}
}

// notePod needs no lock.
func (s *supply) notePod(op operation, pod *corev1.Pod) {
	if op == set && !s.pods.Load() && !kinds.BelongsToNode(pod) {
		s.pods.Store(true)
	}
	if op == set && holdsDevices(pod) {
		s.holders.Store(true)
	}
}

// noteList takes a typed list for all there is of its kind, even if it is empty.
func (s *Store) noteList(op operation, list ID) {
	if row := itemsOf(list); row != nil && op == set {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.supply.give(row.Kind)
	}
}

func itemsOf(list ID) *kinds.Kind {
	if list.APIVersion != "" {
		return kinds.OfItems(list.Kind)
	}
	for _, row := range kinds.All { // a client's typed list has no TypeMeta
		if row.Type != nil && row.Kind+"List" == list.Kind.Kind {
			return row
		}
	}
	return nil
}

func (s *supply) give(kind string) {
	if !s.given[kind] {
		given := map[string]bool{kind: true}
		maps.Copy(given, s.given)
		s.given = given
	}
}

// supplied is a supply at one moment.
type supplied struct {
	hasAny, given map[string]bool
	pods, holders bool
}

func (s *supply) now() supplied {
	now := supplied{hasAny: map[string]bool{}, given: s.given, pods: s.pods.Load(), holders: s.holders.Load()}
	for kind, names := range s.classes {
		now.hasAny[kind] = len(names) > 0
	}
	return now
}

// HasAny reports whether the cluster has any class of a kind, such as "RuntimeClass".
func (v *View) HasAny(kind string) bool { return v.supplied.hasAny[kind] }

// HasNone reports whether the store was told that the cluster has no class of a kind, and has had none since.
func (v *View) HasNone(kind string) bool {
	_, hadAny := v.supplied.hasAny[kind]
	return v.supplied.given[kind] && !hadAny
}

// KnowsAll reports whether an object of a kind that was not supplied does not exist. That is so
// once the store has had an object of the kind, a typed list of it, or a snapshot's record that
// names it. The pods of DaemonSets and static pods do not count for the kind Pod.
func (v *View) KnowsAll(kind string) bool {
	switch {
	case v.supplied.given[kind]:
		return true
	case kind == kinds.Pod.Kind:
		return v.supplied.pods
	}
	return kind == kinds.Node.Kind && len(v.Fleet.List) > 0
}
