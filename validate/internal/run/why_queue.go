package run

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// takeHeld returns the Workloads that wait in a queue, and takes the pods of their groups from the view's pending ones.
// It leaves out a Workload that a single pod or a short controller tells of, as their paths are the user's own.
func takeHeld(view *state.View, short []*live.Waiting) (held []*live.Waiting) {
	isTold, groups := map[live.Key]bool{}, map[live.Key][]*live.Pending{}
	for _, w := range short {
		isTold[w.Workload] = true
	}
	for _, p := range view.Pending {
		if group, ok := groupOf(p); ok {
			groups[group] = append(groups[group], p)
		} else {
			isTold[holderOf(p)] = true
		}
	}
	isTaken := map[live.Key]bool{}
	for _, queued := range view.Queues.Waiting() {
		key := live.Key(queued.Ref)
		isTaken[key] = true
		if w := heldOf(queued, groups[key]); !isTold[w.Workload] {
			held = append(held, w)
		}
	}
	view.Pending = slices.DeleteFunc(slices.Clone(view.Pending), func(p *live.Pending) bool {
		group, _ := groupOf(p)
		return isTaken[group]
	})
	return held
}

// takeReserved returns the workloads that wait for admission checks, and takes their pods from the view's pending ones.
func takeReserved(view *state.View) (all []*live.Waiting) {
	held := map[live.Key][]*live.Pending{} // by the Workload of their group, or else by themselves
	for _, p := range view.Pending {
		if prepare.IsGated(p) {
			held[holderOf(p)] = append(held[holderOf(p)], p)
		}
	}
	found, isTaken := map[live.Key]*live.Waiting{}, map[live.Key]bool{}
	for _, queued := range view.Queues.InChecks() {
		key := live.Key(queued.Ref)
		if held[key] == nil && len(queued.Owners) == 1 {
			key = live.Key(queued.Owners[0])
		}
		isTaken[key] = true
		w := heldOf(queued, held[key])
		if found[w.Workload] == nil {
			w.Stage, found[w.Workload] = live.Reserved, w
			all = append(all, w)
		} else {
			found[w.Workload].Pods = append(found[w.Workload].Pods, w.Pods...)
		}
		w = found[w.Workload]
		for _, check := range queued.Unpassed {
			w.Checks = text.Distinct(append(w.Checks, check.Name+" ("+check.State+")"))
		}
	}
	view.Pending = slices.DeleteFunc(slices.Clone(view.Pending), func(p *live.Pending) bool {
		return prepare.IsGated(p) && isTaken[holderOf(p)]
	})
	return all
}

// holderOf returns the Workload of a pod's group, or else the pod, which owns its Workload.
func holderOf(p *live.Pending) live.Key {
	if group, ok := groupOf(p); ok {
		return group
	}
	return live.Key{Kind: "Pod", Namespace: p.Namespace, Name: p.Name}
}

// groupOf returns the Workload of a pod that Kueue holds with others.
func groupOf(p *live.Pending) (live.Key, bool) {
	name := p.Labels[kueue.PodGroupLabel]
	if name == "" || !prepare.IsGated(p) {
		return live.Key{}, false
	}
	return live.Key{Kind: "Workload", Namespace: p.Namespace, Name: name}, true
}

// heldOf names a Workload after what people know: its owner, or else the controller of its pods.
func heldOf(queued *kueue.Workload, pods []*live.Pending) *live.Waiting {
	w := &live.Waiting{Workload: live.Key(queued.Ref), Stage: live.Held, Controller: objectOf(queued)}
	for _, p := range pods {
		w.Pods = append(w.Pods, p.Pod)
	}
	switch {
	case len(queued.Owners) == 1 && (len(pods) == 0 || queued.Owners[0].Kind != "Pod"):
		w.Workload = live.Key(queued.Owners[0])
	case len(pods) > 0 && (pods[0].Owner.Kind != "" || pods[0].Labels[kueue.PodGroupLabel] == ""):
		w.Workload = live.WorkloadOf(pods[0].Pod)
	}
	return w
}

func objectOf(queued *kueue.Workload) *unstructured.Unstructured {
	spec, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct { // it was decoded from such a map
		Queue    string                 `json:"queueName"`
		Priority int32                  `json:"priority"`
		PodSets  []kueue.WorkloadPodSet `json:"podSets"`
	}{queued.Queue, queued.Priority, queued.PodSets})
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetAPIVersion(kinds.KueueGroup + "/v1beta2")
	object.SetKind(queued.Kind)
	object.SetNamespace(queued.Namespace)
	object.SetName(queued.Name)
	return object
}
