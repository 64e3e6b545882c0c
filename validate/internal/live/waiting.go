package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
)

// A Stage is how far some pods that do not run have come.
type Stage byte

// The stages.
const (
	Unscheduled Stage = iota // they exist, and have no node
	Unstarted                // they have a node, and are still Pending
	Reserved                 // a Workload of Kueue's has quota for them, and waits for admission checks
	Uncreated                // their controller wants them
	Held                     // a Workload of Kueue's stands for them, and waits in its queue
	Lost                     // a drain evicts them, and no controller replaces them
)

// A Waiting is some pods of one workload that do not run, and are alike.
type Waiting struct {
	Workload Key // or the pod, if it has no controller
	Stage    Stage
	Pods     []placement.Pod // by name; none if they are uncreated

	Pending    []*Pending                 // the same pods, if they are unscheduled
	Siblings   []placement.Pod            // replicas just like those, which run
	Controller *unstructured.Unstructured // if they are uncreated, or else Kueue's Workload; for reading
	Checks     []string                   // each with its state, if they are reserved
}

// String returns the name by which findings know the object.
func (k Key) String() string { return k.Kind + "/" + k.Namespace + "/" + k.Name }

// Compare orders keys by namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name),
		cmp.Compare(k.Kind, other.Kind))
}

// IsReplicated reports whether the workload keeps a count of pods running.
func (w *Waiting) IsReplicated() bool {
	replicated := []string{"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"}
	return slices.Contains(replicated, w.Workload.Kind)
}

// Compare orders by workload, and then by stage.
func (w *Waiting) Compare(other *Waiting) int {
	return cmp.Or(w.Workload.Compare(other.Workload), cmp.Compare(w.Stage, other.Stage))
}

// WorkloadOf returns the workload that a pod belongs to, or else the pod.
func WorkloadOf(pod placement.Pod) Key {
	if pod.Owner.Kind == "" || pod.Owner.Kind == "Node" {
		return Key{"Pod", pod.Namespace, pod.Name}
	}
	key, _ := revisionOf(pod)
	return key
}

// Alike groups pending pods by workload and spec, in the order of the first of each.
func Alike(pending []*Pending) (groups []*Waiting) {
	type likeness struct {
		workload Key
		spec     string
	}
	found := map[likeness]*Waiting{}
	for _, p := range pending {
		like := likeness{WorkloadOf(p.Pod), specOf(p)}
		if found[like] == nil {
			found[like] = &Waiting{Workload: like.workload}
			groups = append(groups, found[like])
		}
		found[like].Pods = append(found[like].Pods, p.Pod)
		found[like].Pending = append(found[like].Pending, p)
	}
	return groups
}

// FindSiblings gives unscheduled replicas those that run in a cluster, so that they are judged
// together, as a check of their workload would judge them.
func (x *Index) FindSiblings(w *Waiting, c *placement.Cluster) {
	if !w.IsReplicated() {
		return
	}
	first := w.Pending[0]
	shared := maps.Clone(first.Labels)
	delete(shared, appsv1.StatefulSetPodNameLabel)
	delete(shared, appsv1.PodIndexLabel)
	pods, _ := c.Pods(first.Namespace, &metav1.LabelSelector{MatchLabels: shared}) // bad labels select none
	spec := specOf(first)
	w.Siblings = slices.DeleteFunc(pods, func(pod placement.Pod) bool {
		if pod.Owner != first.Owner || pod.Assumed || pod.Terminating {
			return true
		}
		like := x.Replacement(pod)
		return like == nil || specOf(&Pending{Pod: pod, Object: like}) != spec
	})
}

// PinnedTo returns the node that a DaemonSet made its pod for, or "".
func (p *Pending) PinnedTo() string {
	for _, term := range p.RequiredTerms() {
		for _, field := range term.MatchFields {
			if field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// RequiredTerms returns those of the pod's node affinity.
func (p *Pending) RequiredTerms() []corev1.NodeSelectorTerm {
	a := p.Object.Spec.Affinity
	if a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}

// specOf returns a text that is the same for pods that have the same spec.
func specOf(p *Pending) string {
	spec := p.Object.Spec
	if p.Owner.Kind == "DaemonSet" && p.PinnedTo() != "" {
		spec.Affinity = nil
	}
	text, _ := spec.Marshal() // it cannot fail, and sorts the keys of maps
	return string(text)
}

// readLiveController also keeps what is read of a controller that lacks pods.
func readLiveController(row *kinds.Kind, content map[string]any) (*Controller, error) {
	c, err := ReadController(row.Kind, content)
	if err != nil || !kinds.IsShort(row.Kind, content) {
		return c, err
	}
	c.short, err = row.Fields.Select(content, row.Fields.Status...)
	if err == nil {
		c.short.SetGroupVersionKind(row.GroupKind().WithVersion("v1"))
	}
	return c, err
}

// Uncreated returns the controllers that lack pods by their own status. The ReplicaSets of a
// Deployment stand for it, as only they show that a rollout cannot create its new pods.
func (x *Index) Uncreated() (all []*Waiting) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	hasReplicaSet := map[Key]bool{}
	for key := range x.controllers {
		if end := strings.LastIndex(key.Name, "-"); key.Kind == "ReplicaSet" && end > 0 {
			hasReplicaSet[Key{"Deployment", key.Namespace, key.Name[:end]}] = true
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(x.controllers), Key.Compare) {
		if short := x.controllers[key].short; short != nil && !hasReplicaSet[key] {
			all = append(all, &Waiting{Workload: workloadAbove(key, short), Stage: Uncreated, Controller: short})
		}
	}
	return all
}

// workloadAbove returns the Deployment of a ReplicaSet that has one, and any other controller itself.
func workloadAbove(key Key, controller metav1.Object) Key {
	const hash = appsv1.DefaultDeploymentUniqueLabelKey
	return WorkloadOf(placement.Pod{
		Namespace: key.Namespace, Owner: placement.Owner{Kind: key.Kind, Name: key.Name},
		Labels: map[string]string{hash: controller.GetLabels()[hash]},
	})
}

// A Stuck is a pod that has a node, and a container that waits to start or to restart.
type Stuck struct {
	placement.Pod
	Reason    string // the kubelet's, such as ImagePullBackOff; may be empty
	IsPending bool
}

// stuckOf returns nil for any other pod.
func stuckOf(pod *corev1.Pod, described placement.Pod) *Stuck {
	var reason string
	lists := [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses}
	for _, statuses := range lists {
		for i := range statuses {
			if waiting := statuses[i].State.Waiting; waiting != nil {
				reason = cmp.Or(reason, waiting.Reason)
			}
		}
	}
	isPending := pod.Status.Phase == corev1.PodPending
	if described.Node == "" || described.Terminating || reason == "" && !isPending {
		return nil
	}
	described.Labels = maps.Clone(described.Labels)
	return &Stuck{described, reason, isPending}
}

// Stuck returns those of the cluster, by namespace and name, for reading.
func (x *Index) Stuck() (all []*Stuck) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, entry := range x.pods {
		if entry.stuck != nil {
			all = append(all, entry.stuck)
		}
	}
	slices.SortFunc(all, func(a, b *Stuck) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// Reason returns the kubelet's word for what a pod's container waits for, or "".
func (x *Index) Reason(pod placement.Pod) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if stuck := x.pods[podName{pod.Namespace, pod.Name}].stuck; stuck != nil {
		return stuck.Reason
	}
	return ""
}

// Objects returns the keys of all pods and of their workloads, in any order and with repeats.
func (x *Index) Objects() (keys []Key) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for name := range x.pods {
		keys = append(keys, Key{"Pod", name.namespace, name.name})
	}
	return slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(x.owners)), maps.Keys(x.controllers))
}
