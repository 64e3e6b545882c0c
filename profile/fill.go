package profile

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/workload"
)

// A fill holds the requests and limits that a container lacks.
type fill struct{ requests, limits pairs }

func (r *rules) fill(have *corev1.ResourceRequirements) fill {
	if len(have.Requests)+len(have.Limits) == 0 {
		return fill{r.amounts, r.amounts}
	}
	var f fill
	for _, value := range r.defaults {
		request, hasRequest := have.Requests[value.name]
		limit, hasLimit := have.Limits[value.name]
		switch {
		case hasLimit && !hasRequest && (isExact(value.name) || milli(limit) < value.milli):
			value = amountOf(value.name, limit)
		case hasRequest && !hasLimit && (isExact(value.name) || milli(request) > value.milli):
			value = amountOf(value.name, request)
		}
		if !hasRequest {
			f.requests = f.requests.with(string(value.name), value.text)
		}
		if !hasLimit {
			f.limits = f.limits.with(string(value.name), value.text)
		}
	}
	return f
}

// into returns the set's pod with f in its main container. It shares memory with the set.
func (f fill) into(set *workload.PodSet) *corev1.Pod {
	pod := &corev1.Pod{Spec: *set.Declared}
	pod.Spec.Containers = slices.Clone(pod.Spec.Containers)
	add := func(have corev1.ResourceList, more pairs) corev1.ResourceList {
		out := corev1.ResourceList{}
		maps.Copy(out, have)
		for name, text := range more.all {
			out[corev1.ResourceName(name)], _ = quantity.Parse(text) // we printed it
		}
		return out
	}
	main := &pod.Spec.Containers[set.Main].Resources
	main.Requests, main.Limits = add(main.Requests, f.requests), add(main.Limits, f.limits)
	return pod
}
