package prepare

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// ReadWaiting prepares some of the cluster's own pods that do not run. Those that are
// not to be placed make an object that is no workload.
func ReadWaiting(view *state.View, w *live.Waiting) (o *Object) {
	switch w.Stage {
	case live.Unscheduled:
		o = readPending(view, w)
	case live.Uncreated:
		o = Read(view, inputOf(view, w.Controller))
	case live.Held:
		o = readHeld(view, w)
	default:
		o = readPlain(w)
	}
	o.Name, o.Waiting = w.Workload.String(), w
	return o
}

func readPlain(w *live.Waiting) *Object {
	meta := &metav1.ObjectMeta{Namespace: w.Workload.Namespace, Name: w.Workload.Name}
	return &Object{Input: &Input{Document: new(state.Document)}, Meta: meta}
}

func inputOf(view *state.View, obj runtime.Object) *Input {
	return new(Identify(view, []state.Document{{Object: obj}}, 0))
}

// readPending makes a new workload of pods that exist, and so have passed admission.
func readPending(view *state.View, w *live.Waiting) *Object {
	in := inputOf(view, standIn(w))
	in.ID.Generated = true // so that it is no update of the live one
	o := &Object{Input: in, Name: w.Workload.String(), Kind: in.ID.Kind, Waiting: w}
	o.findLive(view)
	o.readWorkload(view)
	o.Meta = &o.Workload.Meta
	o.Workload.Finite, o.Workload.Queue = false, ""
	if len(o.Faults.Errors) > 0 {
		return o
	}
	set := &o.Workload.PodSets[0]
	if !set.PerNode {
		set.Count = len(w.Pods) + len(w.Siblings)
	}
	if !w.IsReplicated() || set.Count != view.Live.PodsOf(w.Workload).Active {
		set.CountPath = nil // the workload's count takes in other pods
	}
	o.queueGated(view)
	o.makeSets(view)
	for _, s := range o.Sets {
		s.findMissingClaims(view)
	}
	return o
}

// findMissingClaims is only for pods that exist. The claims of a manifest may be yet to come.
func (s *Set) findMissingClaims(view *state.View) {
	if s.Query == nil || !view.KnowsAll("PersistentVolumeClaim") {
		return
	}
	for _, claim := range view.Cluster.Claims(s.Query) {
		if claim.Missing {
			s.MissingClaims = append(s.MissingClaims, claim.Name)
		}
	}
	if len(s.MissingClaims) > 0 {
		s.Query = nil
	}
}

// standIn returns an object that has the pods' spec where their workload has it, so that
// paths lead there. Of a custom kind that is not known, and they lead into the pod.
func standIn(w *live.Waiting) runtime.Object {
	pod := w.Pending[0].Object
	meta := metav1.ObjectMeta{Namespace: pod.Namespace, Name: w.Workload.Name}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
	selector := &metav1.LabelSelector{MatchLabels: pod.Labels}
	switch kind := w.Workload.Kind; {
	case kind == "DaemonSet" && w.Pending[0].PinnedTo() != "":
		template.Spec.Affinity = onNodesOf(w.Pending)
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case w.IsReplicated(), kind == "Job":
		return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}}
	}
	meta.Name, meta.Labels = pod.Name, pod.Labels
	return &corev1.Pod{ObjectMeta: meta, Spec: pod.Spec}
}

// onNodesOf joins the affinities by which a DaemonSet holds each of its pods to one node.
func onNodesOf(pods []*live.Pending) *corev1.Affinity {
	var terms []corev1.NodeSelectorTerm
	for _, p := range pods {
		terms = append(terms, p.RequiredTerms()...)
	}
	joined := *pods[0].Object.Spec.Affinity
	joined.NodeAffinity = podspec.Requiring(terms...)
	return &joined
}

// PodsExist reports whether the object stands for pods that have been admitted already.
func (o *Object) PodsExist() bool { return o.Waiting != nil && o.Waiting.Stage == live.Unscheduled }
