// Package kueue decides what Kueue does with a workload: whether it is admitted,
// on which flavors, and at whose cost. It follows Kueue 0.19 and imports none of it.
//
// A [Store] follows the objects, and [Queues] are those of one moment. A [Ledger] has
// the quota that is in use, and [Ledger.Decide] answers for one more workload.
package kueue

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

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
	accounts      cow.Map[string, *account] // by ClusterQueue; those that wait are under no name
	clusterQueues cow.Map[string, *clusterQueue]
	cohorts       cow.Map[string, *cohort]
	flavors       cow.Map[string, *Flavor]
	topologies    cow.Map[string, *topology]
	checks        cow.Map[string, *admissionCheck]
	provisioners  cow.Map[string, *provisioner]
	priorities    cow.Map[string, *priorityClass]
	namespaces    cow.Map[string, *labels.Set]
	config        *config // nil if it was not supplied

	// unreadable has the objects of which a field could not be read.
	unreadable cow.Map[Ref, *field.ErrorList]
	// opened is shared for as long as the objects make the same tree: see [Queues.openAccounts].
	opened *atomic.Pointer[Ledger]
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
		if s.opened == nil {
			s.opened = new(atomic.Pointer[Ledger])
		}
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
func (s *Store) Set(obj runtime.Object) error { return s.update(obj, &document{}) }

// Apply is [Store.Set] for a manifest. A ClusterQueue keeps the usage that its status shows.
func (s *Store) Apply(obj runtime.Object) error { return s.update(obj, &document{isManifest: true}) }

// Delete forgets an object. For an unknown one nothing happens.
func (s *Store) Delete(obj runtime.Object) error { return s.update(obj, &document{isDeleted: true}) }

func (s *Store) update(obj runtime.Object, d *document) error {
	row := kinds.Of(obj)
	meta, isNamed := obj.(metav1.Object)
	if row == nil || !isNamed || !Reads(row) {
		return nil
	}
	d.ref = Ref{Kind: row.Kind, Name: meta.GetName()}
	if !row.ClusterScoped {
		d.ref.Namespace = meta.GetNamespace()
	}
	if err := d.open(row, obj); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	opened, old, wasReadable := s.opened, s.clusterQueues.At(d.ref.Name), s.unreadable.At(d.ref) == nil
	s.put(d)
	if len(d.faults) > 0 {
		put(s, &s.unreadable, d.ref, &d.faults)
	} else {
		put(s, &s.unreadable, d.ref, nil)
	}
	isReadable := wasReadable && len(d.faults) == 0
	isUsage := row.Kind == "ClusterQueue" && isReadable && old.isLike(s.clusterQueues.At(d.ref.Name))
	if isUsage || slices.Contains([]string{"Workload", "LocalQueue", "Namespace"}, row.Kind) {
		s.opened = opened // the tree is the same
	}
	return nil
}

// isLike reports whether two versions of a ClusterQueue differ in usage alone. Either may be nil.
func (q *clusterQueue) isLike(other *clusterQueue) bool {
	return q != nil && other != nil && q.Metadata == other.Metadata &&
		reflect.DeepEqual(q.Spec, other.Spec) && reflect.DeepEqual(q.Status.Conditions, other.Status.Conditions)
}

func (s *Store) put(d *document) {
	switch name := d.ref.Name; d.ref.Kind {
	case "LocalQueue":
		put(s, &s.localQueues, d.ref, read[localQueue](d))
	case "ClusterQueue":
		put(s, &s.clusterQueues, name, readClusterQueue(d, s.clusterQueues.At(name)))
	case "Cohort":
		put(s, &s.cohorts, name, readCohort(d))
	case "ResourceFlavor":
		put(s, &s.flavors, name, readFlavor(d))
	case "Topology":
		put(s, &s.topologies, name, read[topology](d))
	case "AdmissionCheck":
		put(s, &s.checks, name, read[admissionCheck](d))
	case "ProvisioningRequestConfig":
		put(s, &s.provisioners, name, read[provisioner](d))
	case "WorkloadPriorityClass":
		put(s, &s.priorities, name, read[priorityClass](d))
	case "Workload":
		s.putWorkload(d.ref, readWorkload(d))
	case "Namespace":
		put(s, &s.namespaces, name, readLabels(d))
	case "ConfigMap":
		s.setConfig(readConfig(d))
	}
}

// put sets an entry of one of the store's maps, or with a nil value deletes it.
func put[K comparable, V any](s *Store, m *cow.Map[K, *V], key K, value *V) {
	if s.owner == nil {
		s.owner = new(cow.Owner)
	}
	s.queues, s.opened = nil, nil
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
