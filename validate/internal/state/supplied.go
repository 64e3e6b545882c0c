package state

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/kinds"
)

// supply follows which kinds the store has been given.
type supply struct {
	classes map[string]map[string]bool // by kind, the names of the objects whose mere presence matters
}

// note is called, with the store's lock held, for each object but nodes and pods.
func (s *supply) note(op operation, id ID, _ runtime.Object) {
	if !id.Is(kinds.Class) {
		return
	}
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

// supplied is a supply at one moment: the kinds of class that the cluster has any of.
type supplied map[string]bool

func (s *supply) now() supplied {
	now := supplied{}
	for kind, names := range s.classes {
		now[kind] = len(names) > 0
	}
	return now
}

// HasAny reports whether the cluster has any class of a kind, such as "RuntimeClass".
func (v *View) HasAny(kind string) bool { return v.supplied[kind] }

// KnowsAll reports whether an object of a kind that was not supplied does not exist.
func (v *View) KnowsAll(kind string) bool { return v.supplied[kind] }
