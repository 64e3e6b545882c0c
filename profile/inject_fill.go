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
	f := fill{pairs{}, pairs{}}
	for name, value := range r.Defaults {
		request, hasRequest := have.Requests[name]
		limit, hasLimit := have.Limits[name]
		switch {
		case hasLimit && !hasRequest && (isExact(name) || milli(limit) < milli(value)):
			value = limit
		case hasRequest && !hasLimit && (isExact(name) || milli(request) > milli(value)):
			value = request
		}
		if !hasRequest {
			f.requests[string(name)] = value.String()
		}
		if !hasLimit {
			f.limits[string(name)] = value.String()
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
		for name, text := range more {
			out[corev1.ResourceName(name)], _ = quantity.Parse(text) // we printed it
		}
		return out
	}
	main := &pod.Spec.Containers[set.Main].Resources
	main.Requests, main.Limits = add(main.Requests, f.requests), add(main.Limits, f.limits)
	return pod
}
