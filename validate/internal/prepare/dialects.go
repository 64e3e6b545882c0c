package prepare

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// inRunningDialects returns the profile's result in the label dialects that the workload's running
// pods have. The webhook keeps them, so the manifest must not pass for an update that replaces every pod.
func (o *Object) inRunningDialects(view *state.View, obj runtime.Object) profile.Result {
	if !o.HasNeed() {
		return o.Profile
	}
	samples := view.Live.PodsOf(o.Key()).Samples
	if o.Input.ID.Row == nil { // the pods of a custom kind belong to its children
		samples = slices.DeleteFunc(view.Live.Neighbours(o.Key()), func(pod *corev1.Pod) bool {
			return !o.Workload.Owns(o.Meta.Namespace, pod.Name, pod.Labels)
		})
	}
	for _, pod := range samples {
		if required, _ := podspec.NodeAffinity(pod); len(required) == 0 {
			continue
		}
		if result := view.Profiles.Reapply(obj, &pod.Spec); result.Object != nil {
			return result
		}
	}
	return o.Profile
}
