package prepare

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// heldReader finds the pods in a Workload of Kueue's. No other reader does, as a Workload makes none itself.
var heldReader = sync.OnceValue(func() *workload.Reader {
	pods := workload.Pods{Template: "spec.podSets[].template", Count: "spec.podSets[].count"}
	kind := workload.Kind{Group: kinds.KueueGroup, Kind: "Workload", Whole: true, Pods: []workload.Pods{pods}}
	reader, _ := workload.NewReader(kind) // the declaration is valid
	return reader
})

// readHeld reads a Workload that waits in its queue. It tells of the pods whatever kind its owner is.
func readHeld(view *state.View, w *live.Waiting) *Object {
	in := inputOf(view, w.Controller)
	o := &Object{Input: in, Name: w.Workload.String(), Kind: in.ID.Kind, Waiting: w}
	o.findLive(view)
	var err error
	o.Workload, err = heldReader().Read(w.Controller, view.Namespace)
	if err != nil {
		return readPlain(w)
	}
	o.Meta = &o.Workload.Meta
	for i := range o.Workload.PodSets {
		o.Workload.PodSets[i].CountPath = nil // it is the owner's to change
	}
	o.Workload.Queue, _, _ = unstructured.NestedString(w.Controller.Object, "spec", "queueName")
	priority, _, _ := unstructured.NestedInt64(w.Controller.Object, "spec", "priority")
	o.Queue = Queue{Meta: o.Meta, Priority: new(int32(priority))}
	if !view.Queues.IsEmpty() {
		o.Queue.Management = kueue.Management{Unit: kueue.Whole, Queue: o.Workload.Queue}
	}
	o.makeSets(view)
	return o
}

// IsGated reports whether Kueue holds a pod that exists.
func IsGated(p *live.Pending) bool {
	gate := corev1.PodSchedulingGate{Name: kinds.KueueGroup + "/admission"}
	return slices.Contains(p.Object.Spec.SchedulingGates, gate)
}

// queueGated puts pods that Kueue holds one by one in their queue. Those of a group go by their Workload.
func (o *Object) queueGated(view *state.View) {
	first, set := o.Waiting.Pending[0], &o.Workload.PodSets[0]
	if !IsGated(first) || first.Labels[kueue.PodGroupLabel] != "" {
		return
	}
	o.Workload.Queue = first.Labels[kueue.QueueLabel]
	if !view.Queues.IsEmpty() {
		o.Queue = Queue{Meta: &set.Template.ObjectMeta, Path: set.FieldPath("metadata")}
		o.Queue.Management = kueue.Management{Unit: kueue.EachPod, Queue: o.Workload.Queue, OnPods: true}
	}
}

// WaitingPods returns the cluster's pods that the object stands for. They have no node.
func (o *Object) WaitingPods() []placement.Pod {
	if !o.PodsExist() {
		return nil
	}
	return o.Waiting.Pods
}
