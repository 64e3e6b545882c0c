package live

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Short is a running workload that has not created all its pods.
type Short struct {
	Key     Key
	Sample  *corev1.Pod // for reading
	Missing int
}

// Short returns, by name, the Deployments that lack pods and are in no rollout.
func (x *Index) Short() (short []Short) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for key, controller := range x.controllers {
		o, replicas := x.owners[key], controller.Spec.Replicas
		if key.Kind != "Deployment" || o == nil || len(o.revisions) != 1 || replicas == nil {
			continue
		}
		for _, r := range o.revisions {
			if missing := int(*replicas) - o.active; missing > 0 {
				short = append(short, Short{key, r.sample, missing})
			}
		}
	}
	slices.SortFunc(short, func(a, b Short) int {
		return cmp.Or(cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
	})
	return short
}
