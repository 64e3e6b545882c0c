package prepare

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// inRunningDialects returns the profile's result in the label dialects that the workload's
// running pods have, if those differ from the cluster's and the need is the same. The
// webhook keeps them, so the manifest must not pass for an update that replaces every pod.
func (o *Object) inRunningDialects(view *state.View, obj runtime.Object) profile.Result {
	if !o.HasNeed() || o.Meta.Annotations[profile.RecordAnnotation] != "" { // a rendered one says what it has
		return o.Profile
	}
	running := o.runningTerms(view)
	if len(running) == 0 || hasTerms(view, o.Profile, running) {
		return o.Profile
	}
	profiles := view.Profiles.Clone(view.Reader)
	for _, dialects := range [][]string{nil, view.Catalog.DialectsIn(running)} {
		profiles.SetDialects(dialects...)
		if result := profiles.Apply(obj); hasTerms(view, result, running) {
			return result
		}
	}
	return o.Profile
}

// runningTerms returns the required node affinity of one of the workload's pods that has any.
func (o *Object) runningTerms(view *state.View) []corev1.NodeSelectorTerm {
	samples := view.Live.PodsOf(o.Key()).Samples
	if o.Input.ID.Row == nil { // the pods of a custom kind belong to its children
		samples = slices.DeleteFunc(view.Live.Neighbours(o.Key()), func(pod *corev1.Pod) bool {
			return !o.Workload.Owns(o.Meta.Namespace, pod.Name, pod.Labels)
		})
	}
	for _, pod := range samples {
		if required, _ := podspec.NodeAffinity(pod); len(required) > 0 {
			return required
		}
	}
	return nil
}

// hasTerms reports whether some pod of a result requires just these terms.
func hasTerms(view *state.View, result profile.Result, terms []corev1.NodeSelectorTerm) bool {
	if result.Object == nil {
		return false
	}
	w, err := view.Reader.Read(result.Object, view.Namespace)
	if err != nil {
		return false
	}
	for i := range w.PodSets {
		if required, _ := podspec.NodeAffinity(w.PodSets[i].Pod()); equality.Semantic.DeepEqual(required, terms) {
			return true
		}
	}
	return false
}
