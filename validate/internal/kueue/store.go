// Package kueue decides what Kueue does with a workload: whether it is admitted,
// on which flavors, and at whose cost. It follows Kueue 0.19 and imports none of it.
//
// A [Store] follows the objects, and [Queues] are those of one moment. A [Ledger] has
// the quota that is in use, and [Ledger.Decide] answers for one more workload.
package kueue

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/kinds"
)

// A Ref names an object. Only LocalQueues, Workloads and their owners have a namespace.
type Ref struct{ Kind, Namespace, Name string }

// String returns a phrase such as "LocalQueue ml/gpus".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// objects are copied in constant time. What they point to is never changed.
type objects struct {
	localQueues   cow.Map[Ref, *localQueue]
	workloads     cow.Map[Ref, *Workload]
	clusterQueues cow.Map[string, *clusterQueue]
	cohorts       cow.Map[string, *cohort]
	flavors       cow.Map[string, *Flavor]
	topologies    cow.Map[string, *topology]
	checks        cow.Map[string, *admissionCheck]
	priorities    cow.Map[string, *priorityClass]
	namespaces    cow.Map[string, *labels.Set]
	config        *config // nil if it was not supplied

	// unreadable has the objects of which a field could not be read.
	unreadable cow.Map[Ref, *field.ErrorList]
}

// A Store holds Kueue's objects, and the labels of namespaces. The zero value
// holds none. It is safe for concurrent use.
type Store struct {
	mu sync.Mutex
	objects
	owner  *cow.Owner
	queues *Queues // nil after a change
}

// Queues are the objects at one moment. They never change, and are safe for concurrent use.
type Queues struct {
	objects
	// Ledger returns the quota that is in use, which is worked out on the first call.
	Ledger func() *Ledger
}

// Queues returns the objects as they are now, in constant time.
func (s *Store) Queues() *Queues {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues == nil {
		q := &Queues{objects: s.objects}
		q.Ledger = sync.OnceValue(q.newLedger)
		s.queues = q
		s.owner = nil
	}
	return s.queues
}

// Edit returns a store that starts with these objects.
func (q *Queues) Edit() *Store { return &Store{objects: q.objects} }

// Reads reports whether a store takes the objects of a kind.
func Reads(row *kinds.Kind) bool { return row.Role == kinds.Queue || row.Kind == "Namespace" }

// Set adds or replaces an object, and keeps no pointer into it. One with
// a field that cannot be read is kept as such: see [Queues.Faults].
func (s *Store) Set(obj runtime.Object) error { return s.update(obj, true) }

// Delete forgets an object. For an unknown one nothing happens.
func (s *Store) Delete(obj runtime.Object) error { return s.update(obj, false) }

func (s *Store) update(obj runtime.Object, keep bool) error {
	row := kinds.Of(obj)
	meta, isNamed := obj.(metav1.Object)
	if row == nil || !isNamed || !Reads(row) {
		return nil
	}
	d := &document{ref: Ref{Kind: row.Kind, Name: meta.GetName()}}
	if !row.ClusterScoped {
		d.ref.Namespace = meta.GetNamespace()
	}
	if keep {
		if err := d.open(row, obj); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(d)
	if len(d.faults) > 0 {
		put(s, &s.unreadable, d.ref, &d.faults)
	} else {
		put(s, &s.unreadable, d.ref, nil)
	}
	return nil
}

func (s *Store) put(d *document) {
	switch name := d.ref.Name; d.ref.Kind {
	case "LocalQueue":
		put(s, &s.localQueues, d.ref, read[localQueue](d))
	case "ClusterQueue":
		put(s, &s.clusterQueues, name, readClusterQueue(d))
	case "Cohort":
		put(s, &s.cohorts, name, readCohort(d))
	case "ResourceFlavor":
		put(s, &s.flavors, name, readFlavor(d))
	case "Topology":
		put(s, &s.topologies, name, read[topology](d))
	case "AdmissionCheck":
		put(s, &s.checks, name, read[admissionCheck](d))
	case "WorkloadPriorityClass":
		put(s, &s.priorities, name, read[priorityClass](d))
	case "Workload":
		put(s, &s.workloads, d.ref, readWorkload(d))
	case "Namespace":
		put(s, &s.namespaces, name, readLabels(d))
	case "ConfigMap":
		s.config = readConfig(d)
	}
}

// put sets an entry of one of the store's maps, or with a nil value deletes it.
func put[K comparable, V any](s *Store, m *cow.Map[K, *V], key K, value *V) {
	if s.owner == nil {
		s.owner = new(cow.Owner)
	}
	s.queues = nil
	if value == nil {
		m.Delete(s.owner, key)
	} else {
		*m.Edit(s.owner, key) = value
	}
}

// namespaceLabels returns those of a namespace, and whether it was supplied.
func (q *Queues) namespaceLabels(name string) (labels.Set, bool) {
	if all := q.namespaces.At(name); all != nil {
		return *all, true
	}
	return labels.Set{corev1.LabelMetadataName: name}, false
}
