package simulate

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// OwnPods returns the pods that a workload has in a world. Those that wait have no node.
func OwnPods(view *state.View, o *prepare.Object, w World) []placement.Pod {
	var pods []placement.Pod
	switch {
	case o.PodsExist():
		return o.Waiting.Siblings
	case o.Input.ID.Generated:
		return nil
	case w.Cluster.PodCount() == 0:
	case o.Input.ID.Row == kinds.Pod:
		pods = podNamed(view, w.Cluster, o.Meta.Namespace, o.Meta.Name)
	case o.Workload.Selector != nil:
		pods, _ = w.Cluster.Pods(o.Meta.Namespace, o.Workload.Selector) // a bad selector selects none
	case o.Kind == cronJobKind:
		pods = podsOfRuns(view, w.Cluster, o.Key())
	default:
		pods, _ = w.Cluster.Pods(o.Meta.Namespace, &metav1.LabelSelector{}) // the empty selector is valid
	}
	var own []placement.Pod
	for _, pod := range pods {
		if !pod.Assumed && owns(o, pod) {
			own = append(own, pod)
		}
	}
	for _, p := range w.pending {
		if owns(o, p.Pod) {
			own = append(own, p.Pod)
		}
	}
	return own
}

// podsOfRuns finds those of a CronJob, which no one selector does.
func podsOfRuns(view *state.View, c *placement.Cluster, cronJob live.Key) []placement.Pod {
	jobs := view.Live.Runs(cronJob)
	if len(jobs) == 0 {
		return nil
	}
	label, legacy := live.JobLabels[0], live.JobLabels[1]
	selected := func(terms ...metav1.LabelSelectorRequirement) []placement.Pod {
		pods, _ := c.Pods(cronJob.Namespace, &metav1.LabelSelector{MatchExpressions: terms}) // the values are of labels
		return pods
	}
	return slices.Concat(
		selected(metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpIn, Values: jobs}),
		selected(metav1.LabelSelectorRequirement{Key: legacy, Operator: metav1.LabelSelectorOpIn, Values: jobs},
			metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpDoesNotExist}))
}

func podNamed(view *state.View, c *placement.Cluster, namespace, name string) []placement.Pod {
	key := live.Key{Kind: "Pod", Namespace: namespace, Name: name}
	if !view.Live.Has(key) {
		return nil
	}
	if nodeName, _ := view.Live.Pod(namespace, name); nodeName != "" {
		node, _ := c.Node(nodeName)
		return node.Pods
	}
	pods, _ := c.Pods(namespace, &metav1.LabelSelector{}) // it waited, and may have found a node since
	return pods
}

// owns goes by a pod's controller. Only the labels of a custom kind's pods name
// the object, as other controllers stand between the two.
func owns(o *prepare.Object, pod placement.Pod) bool {
	if !o.Workload.Owns(pod.Namespace, pod.Name, pod.Labels) {
		return false
	}
	kind, name := o.Kind.Kind, o.Meta.Name
	switch hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; {
	case !o.Input.ID.Is(kinds.Controller):
		return true
	case pod.Owner == placement.Owner{}:
		return adopts(kind, name, pod)
	case kind != "Deployment":
		return pod.Owner == placement.Owner{Kind: kind, Name: name}
	case hash != "":
		return pod.Owner == placement.Owner{Kind: "ReplicaSet", Name: name + "-" + hash}
	}
	return pod.Owner.Kind == "ReplicaSet" // without the hash it has no Deployment, so this one adopts it
}

// adopts is for a pod that a controller selects, and that has no owner.
func adopts(kind, name string, pod placement.Pod) bool {
	suffix, isNamed := strings.CutPrefix(pod.Name, name+"-")
	switch kind {
	case "StatefulSet":
		_, err := strconv.ParseUint(suffix, 10, 31)
		return isNamed && err == nil
	case "Deployment": // it adopts no pod, but a dump that is written by hand may leave out the owners
		return isNamed && (pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != "" || strings.Contains(suffix, "-"))
	}
	return true
}

// isCurrent reports whether a pod of the workload comes from a set's template as it is now.
func (t *Trial) isCurrent(s *prepare.Set, pod placement.Pod) bool {
	o, u := t.Object, &t.Object.Update
	switch {
	case o.PodsExist():
		return true
	case o.IsRecreated():
		return false
	case o.Input.ID.Row == kinds.Pod, o.Input.ID.Row != nil && o.Kind.Kind == "Job":
		return true // their templates cannot change
	case t.ReplacesNoPod(s):
		return !isPending(pod) || t.looksCurrent(s, pod) // an old one that runs will do
	case u.New == nil || o.ProfileUnknown:
		return t.looksCurrent(s, pod)
	}
	replicaSet := t.View.Live.Controller(live.Key{Kind: "ReplicaSet", Namespace: pod.Namespace, Name: pod.Owner.Name})
	switch {
	case pod.Owner.Kind == "ReplicaSet" && replicaSet != nil && replicaSet.Template != "":
		return replicaSet.Template == u.New.Template
	case t.isAmbiguous(s):
		return isPending(pod)
	case u.Live == nil || u.Live.Template == "" || len(u.Pods.Samples) > 1:
		return t.looksCurrent(s, pod)
	case u.Live.Template != u.New.Template && u.Live.Status.UpdatedReplicas == 0 && u.Live.Status.Replicas > 0:
		return t.looksCurrent(s, pod) // the last update reached no pod, and this may take it back
	}
	return u.Live.Template == u.New.Template && (u.Live.IsRolledOut() || t.looksCurrent(s, pod))
}

// ReplacesNoPod reports whether a set's controller leaves the pods of an old template as they are.
func (t *Trial) ReplacesNoPod(s *prepare.Set) bool {
	if slices.Contains([]string{"ReplicaSet", "ReplicationController", "RayCluster"}, t.Object.Kind.Kind) {
		return true
	}
	controller := t.Object.Update.New
	return controller != nil && (controller.Spec.Paused || s.Source.PerNode && controller.IsOnDelete())
}

// isAmbiguous reports whether the pods of several revisions look like the template, of which only one can be it.
func (t *Trial) isAmbiguous(s *prepare.Set) bool {
	samples, alike := t.Object.Update.Pods.Samples, 0
	if len(samples) < 2 {
		return false
	}
	for _, sample := range samples {
		if t.Object.HasLabels(s, sample.Labels) && t.Object.Resembles(s, sample) {
			alike++
		}
	}
	return alike > 1
}

// looksCurrent goes by what a pod shows, but for what admission may have added to it.
func (t *Trial) looksCurrent(s *prepare.Set, pod placement.Pod) bool {
	sample := t.View.Live.Sample(pod)
	if sample == nil {
		node := t.View.Fleet.Node(pod.Node)
		return node == nil || s.HasSameDevices(pod) && (s.Query == nil || s.Query.Selects(node.Node))
	}
	return t.Object.HasLabels(s, pod.Labels) && t.Object.Resembles(s, sample)
}
