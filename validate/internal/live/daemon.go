package live

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
)

// A Daemon is the pod that a DaemonSet gives each node which it selects. It is never changed.
type Daemon struct {
	Key   Key
	Pod   *corev1.Pod
	Query *placement.Query
	// HasNoPods says that the cluster's nodes were supplied without its pods.
	HasNoPods bool
}

// OwnedByDaemonSet returns the references that make a pod one of a DaemonSet.
func OwnedByDaemonSet(name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: name, Controller: new(true)}}
}

// newDaemon returns nil for a malformed pod.
func newDaemon(key Key, labels map[string]string, spec corev1.PodSpec) *Daemon {
	pod := &corev1.Pod{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Kind + "/" + key.Namespace + "/" + key.Name,
		Labels: labels, OwnerReferences: OwnedByDaemonSet(key.Name),
	}}
	query := DaemonQuery(pod)
	if query == nil {
		return nil
	}
	return &Daemon{Key: key, Pod: pod, Query: query}
}

// DaemonQuery compiles a DaemonSet's pod with the tolerations that its controller adds. It is nil for a malformed pod.
func DaemonQuery(pod *corev1.Pod) *placement.Query {
	admitted := new(admission.Policies).Admit(pod, admission.Options{DaemonSet: true})
	query, _ := placement.Compile(cmp.Or(admitted.Pod, pod))
	return query
}

func (x *Index) setDaemon(key Key, obj runtime.Object) {
	if set, ok := obj.(*appsv1.DaemonSet); ok && len(set.Spec.Template.Spec.Containers) > 0 {
		template := set.Spec.Template.DeepCopy()
		if daemon := newDaemon(key, template.Labels, template.Spec); daemon != nil {
			x.daemons[key] = daemon
			x.allDaemons = nil
		}
	}
}

// noteRevision is called when a workload gains or loses one.
func (x *Index) noteRevision(key Key) {
	if key.Kind == "DaemonSet" {
		x.allDaemons = nil
	}
}

// Daemons returns those of the cluster by name, for reading.
func (x *Index) Daemons() []*Daemon {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.allDaemons != nil {
		return x.allDaemons
	}
	x.allDaemons = []*Daemon{}
	for key, daemon := range x.daemons {
		x.allDaemons = append(x.allDaemons, &Daemon{key, daemon.Pod, daemon.Query, x.owners[key] == nil})
	}
	for key, o := range x.owners {
		if key.Kind != "DaemonSet" || x.daemons[key] != nil {
			continue
		}
		sample := o.revisions[slices.Min(slices.Collect(maps.Keys(o.revisions)))].sample.DeepCopy()
		if sample.Spec.Affinity != nil {
			sample.Spec.Affinity.NodeAffinity = nil // the controller has replaced it by the name of one node
		}
		if daemon := newDaemon(key, sample.Labels, sample.Spec); daemon != nil {
			x.allDaemons = append(x.allDaemons, daemon)
		}
	}
	slices.SortFunc(x.allDaemons, func(a, b *Daemon) int {
		return cmp.Or(cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	return x.allDaemons
}
