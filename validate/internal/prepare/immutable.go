package prepare

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/validate/internal/state"
)

func (o *Object) findImmutable() {
	u := &o.Update
	changes := func(path, was, is string) {
		if was != is {
			u.Immutable = append(u.Immutable, ImmutableChange{path, fmt.Sprintf("the cluster has %q", was)})
		}
	}
	if u.Live == nil || u.Live.Selector == "" {
		o.findLostPods()
	} else if o.Workload.Selector != nil {
		changes("spec.selector", u.Live.Selector, u.New.Selector)
	}
	if u.Live == nil || u.Live.Template == "" {
		return // an older snapshot has nothing but the selector
	}
	was, is := &u.Live.Spec, &u.New.Spec
	switch o.Kind.Kind {
	case "StatefulSet":
		const byDefault = "OrderedReady"
		changes("spec.serviceName", was.ServiceName, is.ServiceName)
		changes("spec.podManagementPolicy",
			cmp.Or(was.PodManagementPolicy, byDefault), cmp.Or(is.PodManagementPolicy, byDefault))
		if u.Live.Claims != u.New.Claims {
			u.Immutable = append(u.Immutable, ImmutableChange{"spec.volumeClaimTemplates", "the cluster's differ"})
		}
	case "Job":
		const byDefault = "NonIndexed"
		changes("spec.completionMode", cmp.Or(was.CompletionMode, byDefault), cmp.Or(is.CompletionMode, byDefault))
		if was.Completions != nil && is.Completions != nil && is.CompletionMode != "Indexed" {
			changes("spec.completions", fmt.Sprint(*was.Completions), fmt.Sprint(*is.Completions))
		}
		// A queue suspends a Job in order to edit its template.
		isSettled := !was.Suspend && o.Workload.Queue == "" && !o.ProfileUnknown
		if u.Live.Template != u.New.Template && isSettled {
			u.Immutable = append(u.Immutable, ImmutableChange{"spec.template", "the cluster's differs"})
		}
	}
}

// findPodChange refuses a Pod that asks for other resources or nodes than it was created with.
func (o *Object) findPodChange(view *state.View) {
	edit := view.Live.EditOf(o.Sets[0].Written)
	if edit.Path != "" {
		o.Update.Immutable = []ImmutableChange{{edit.Path, "the cluster's pod has another value for " + edit.What}}
		return
	}
	refusesUpdate := func(r admission.Refusal) bool { return r.OnUpdate }
	if edit.Images && slices.ContainsFunc(o.Sets[0].Admission.Refusals, refusesUpdate) {
		o.refused = true
	}
	name, _ := view.Live.Pod(o.Meta.Namespace, o.Meta.Name)
	node, _ := view.Cluster.Node(name)
	for _, pod := range node.Pods {
		if pod.Namespace == o.Meta.Namespace && pod.Name == o.Meta.Name && !o.Sets[0].HasSameDevices(pod) {
			change := ImmutableChange{"spec.containers", "the running pod has other extended resources"}
			o.Update.Immutable = append(o.Update.Immutable, change)
		}
	}
}

// findLostPods tells a new selector by the running pods that it does not select.
func (o *Object) findLostPods() {
	if o.Workload.Selector == nil || o.Kind.Kind == "Job" || o.Kind.Kind == "ReplicationController" {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(o.Workload.Selector)
	samples := o.Update.Pods.Samples
	isLost := func(pod *corev1.Pod) bool { return err == nil && !selector.Matches(labels.Set(pod.Labels)) }
	if i := slices.IndexFunc(samples, isLost); i >= 0 {
		evidence := "the workload's pod " + samples[i].Name + " does not match it, so the cluster has another"
		o.Update.Immutable = append(o.Update.Immutable, ImmutableChange{"spec.selector", evidence})
	}
}

// findJobChange goes by the pods of a Job whose own template is not known.
func (o *Object) findJobChange() {
	u, w := &o.Update, o.Workload
	isKnown := u.Live != nil && u.Live.Template != ""
	if !isKnown && !w.Suspended && w.Queue == "" && len(u.Pods.Samples) > 0 {
		if sample := u.Pods.Samples[0]; !o.Resembles(o.Sets[0], sample) {
			evidence := "the pod " + sample.Name + " has another"
			u.Immutable = append(u.Immutable, ImmutableChange{"spec.template", evidence})
		}
	}
}
