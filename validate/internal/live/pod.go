package live

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

type podName struct{ namespace, name string }

type podEntry struct {
	node, job string
	revision  *revision // nil without a controller
	bare      *barePod  // nil with one
	stuck     *Stuck    // nil for nearly all
	mounts    []mount   // those that are its own

	finished, succeeded, terminating bool
}

// An owner is the pods of one workload.
type owner struct {
	revisions                map[string]*revision
	active, bound, succeeded int
}

// A revision is the pods that come from one version of a template.
type revision struct {
	owner  Key
	name   string
	sample *corev1.Pod // one of them, trimmed
	pods   int
}

// revisionOf returns the workload of a pod that has a controller, and the version of its template.
func revisionOf(pod placement.Pod) (Key, string) {
	key := Key{pod.Owner.Kind, pod.Namespace, pod.Owner.Name}
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; hash != "" && key.Kind == "ReplicaSet" {
		if name, ok := strings.CutSuffix(key.Name, "-"+hash); ok {
			return Key{"Deployment", pod.Namespace, name}, hash
		}
	}
	return key, pod.Labels[appsv1.ControllerRevisionHashLabelKey]
}

// describe returns a pod as placement would, but for its requests. It shares the labels.
func describe(pod *corev1.Pod) placement.Pod {
	out := placement.Pod{
		Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Labels: pod.Labels,
		Priority: *cmp.Or(pod.Spec.Priority, new(int32)), Terminating: pod.DeletionTimestamp != nil,
	}
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil {
		out.Owner = placement.Owner{Kind: ref.Kind, Name: ref.Name}
	}
	return out
}

// trimmed returns a private copy of what is read of a pod.
func trimmed(pod *corev1.Pod) *corev1.Pod {
	out := kinds.AsRunning(pod).DeepCopy()
	out.Spec.NodeName = ""
	out.Status = corev1.PodStatus{NominatedNodeName: pod.Status.NominatedNodeName}
	return out
}

// A Pending is a pod that exists and has no node. It is never changed.
type Pending struct {
	placement.Pod
	Object *corev1.Pod
	Query  *placement.Query // nil if no scheduler takes it up
}

// NewPending keeps pod.
func NewPending(pod *corev1.Pod) *Pending {
	p := &Pending{Pod: describe(pod), Object: pod}
	if len(pod.Spec.SchedulingGates) == 0 {
		p.Query, _ = placement.Compile(pod) // a malformed one waits for good
	}
	return p
}

// Compare orders pods as the scheduler's queue does, but by name in place of age.
func (p *Pending) Compare(other *Pending) int {
	return cmp.Or(cmp.Compare(other.Priority, p.Priority),
		cmp.Compare(p.Namespace, other.Namespace), cmp.Compare(p.Name, other.Name))
}

// SetPod adds or replaces a pod, and keeps no pointer into it.
func (x *Index) SetPod(pod *corev1.Pod) {
	name, described := podName{pod.Namespace, pod.Name}, describe(pod)
	entry := podEntry{
		node: pod.Spec.NodeName, job: jobOf(pod.Labels), finished: resources.IsFinished(pod),
		succeeded: pod.Status.Phase == corev1.PodSucceeded, terminating: described.Terminating,
	}
	if described.Owner.Kind == "" {
		entry.bare = newBarePod(pod)
	}
	if !entry.finished {
		entry.stuck = stuckOf(pod, described)
	}
	var pending *Pending
	if entry.node == "" && !entry.finished && !described.Terminating {
		own := trimmed(pod)
		own.Status.ResourceClaimStatuses = pod.DeepCopy().Status.ResourceClaimStatuses
		pending = NewPending(own)
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	if described.Owner.Kind != "" {
		entry.revision = x.revisionFor(described, pod)
		entry.mounts = ownMounts(pod, entry.revision.sample)
		x.count(entry, 1)
	}
	x.removePod(name) // last, so that what the two versions share stays
	x.pods[name] = entry
	x.countRun(pod.Namespace, entry.job, 1)
	x.lowestPriority = min(x.lowestPriority, described.Priority)
	if pending != nil {
		x.pending[name] = pending
		x.queue = nil
	}
}

// DeletePod forgets a pod.
func (x *Index) DeletePod(pod *corev1.Pod) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.removePod(podName{pod.Namespace, pod.Name})
}

func (x *Index) removePod(name podName) {
	old := x.pods[name]
	x.countRun(name.namespace, old.job, -1)
	if old.revision != nil {
		x.count(old, -1)
	}
	if x.pending[name] != nil {
		delete(x.pending, name)
		x.queue = nil
	}
	delete(x.pods, name)
}

func (x *Index) revisionFor(described placement.Pod, pod *corev1.Pod) *revision {
	key, name := revisionOf(described)
	if name == "" && key.Kind != "Job" {
		name = shapeOf(pod) // a custom controller may own pods of several templates
	}
	if x.owners[key] == nil {
		x.owners[key] = &owner{revisions: map[string]*revision{}}
	}
	revisions := x.owners[key].revisions
	if revisions[name] == nil {
		revisions[name] = &revision{owner: key, name: name, sample: trimmed(pod)}
		x.noteRevision(key)
	}
	return revisions[name]
}

func shapeOf(pod *corev1.Pod) string {
	var parts []string
	for c := range podspec.Containers(pod) {
		parts = append(parts, c.Name, c.Image)
	}
	settingsOf(pod, func(s setting) { parts = append(parts, s.key+"="+s.text+strconv.FormatInt(s.amount, 10)) })
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

func (x *Index) count(entry podEntry, delta int) {
	r := entry.revision
	o := x.owners[r.owner]
	switch {
	case entry.succeeded:
		o.succeeded += delta
	case entry.finished, entry.terminating:
	case entry.node == "":
		o.active += delta
	default:
		o.active += delta
		o.bound += delta
	}
	r.pods += delta
	if r.pods == 0 {
		delete(o.revisions, r.name)
		x.noteRevision(r.owner)
	}
	if len(o.revisions) == 0 {
		delete(x.owners, r.owner)
	}
}

// Pending returns the pods that wait, in order, for reading.
func (x *Index) Pending() []*Pending {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.queue == nil && len(x.pending) > 0 {
		x.queue = slices.SortedFunc(maps.Values(x.pending), (*Pending).Compare)
	}
	return x.queue
}

// MayOutrank reports whether there could be a pod that one of some priority may evict.
func (x *Index) MayOutrank(priority int32) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return priority > x.lowestPriority
}

// Pod returns the node of a pod, and whether it has finished.
func (x *Index) Pod(namespace, name string) (node string, finished bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	entry := x.pods[podName{namespace, name}]
	return entry.node, entry.finished
}

// Sample returns, for reading, a pod of the same template as one that has a controller, or nil.
func (x *Index) Sample(pod placement.Pod) *corev1.Pod {
	key, name := revisionOf(pod)
	x.mu.RLock()
	defer x.mu.RUnlock()
	if r := x.pods[podName{pod.Namespace, pod.Name}].revision; r != nil {
		return r.sample
	}
	if o := x.owners[key]; o != nil && o.revisions[name] != nil { // for a copy, which the cluster lacks
		return o.revisions[name].sample
	}
	return nil
}

// Neighbours returns, for reading, a pod of each revision of the other workloads in a workload's namespace.
func (x *Index) Neighbours(key Key) (samples []*corev1.Pod) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for other, o := range x.owners {
		if other.Namespace == key.Namespace && other != key {
			for _, r := range o.revisions {
				samples = append(samples, r.sample)
			}
		}
	}
	return samples
}

// Pods is what the pods of a workload show of it.
type Pods struct {
	Active, Succeeded int
	Replicas          int           // the count that they most likely stand for
	Samples           []*corev1.Pod // one of each revision, for reading
}

// PodsOf returns what the pods of a workload show.
func (x *Index) PodsOf(key Key) (pods Pods) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if o := x.owners[key]; o != nil {
		pods.Active, pods.Succeeded = o.active, o.succeeded
		pods.Replicas = o.active
		if key.Kind == "Deployment" && len(o.revisions) > 1 && o.bound > 0 {
			pods.Replicas = o.bound // those that wait are the surge of a rollout
		}
		for _, name := range slices.Sorted(maps.Keys(o.revisions)) {
			pods.Samples = append(pods.Samples, o.revisions[name].sample)
		}
	}
	return pods
}
