package manifest

import (
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/kinds"
)

// programs spares a dump the reading of what each pod runs, which would double the time
// that it takes to load. The pods of a revision all get the digest of the first.
type programs struct {
	mu      sync.Mutex
	readers map[kinds.Revision]int // the earliest piece so far with a pod of each

	first map[kinds.Revision]map[string]string // annotations; only for share
}

func newPrograms() *programs {
	return &programs{readers: map[kinds.Revision]int{}, first: map[kinds.Revision]map[string]string{}}
}

// mustRead reports whether a pod may be the first of its revision, as pieces are
// parsed in any order. A nil receiver has every pod read.
func (ps *programs) mustRead(pod *corev1.Pod, in *piece) bool {
	revision, ok := kinds.RevisionOf(pod)
	if ps == nil || !ok {
		return true
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if reader, found := ps.readers[revision]; found && reader <= in.number {
		return false
	}
	ps.readers[revision] = in.number
	return true
}

// share is called for each pod in the order of the input.
func (ps *programs) share(pod *corev1.Pod) {
	revision, ok := kinds.RevisionOf(pod)
	if !ok {
		return
	}
	if annotations, found := ps.first[revision]; found {
		pod.Annotations = maps.Clone(annotations)
	} else {
		ps.first[revision] = maps.Clone(pod.Annotations)
	}
}
