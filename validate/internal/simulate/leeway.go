package simulate

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// Leeway is the most that something unknown could do for pods that are not placed.
type Leeway struct {
	Outrank bool // give them the highest priority that a class can
	Vacate  bool // have other pods leave, or wait until they have
	Steer   bool // add tolerations and selectors
	Default bool // fill in the requests that are not written, as low as it likes

	Serve []corev1.ResourceName // provide these from elsewhere than the nodes' allocatable
}

// IsNone reports whether there is no leeway.
func (l Leeway) IsNone() bool {
	return !l.Outrank && !l.Vacate && !l.Steer && !l.Default && len(l.Serve) == 0
}

// With returns the leeway of two things together.
func (l Leeway) With(other Leeway) Leeway {
	return Leeway{
		Outrank: l.Outrank || other.Outrank, Vacate: l.Vacate || other.Vacate,
		Steer: l.Steer || other.Steer, Default: l.Default || other.Default,
		Serve: slices.Concat(l.Serve, other.Serve),
	}
}

// CouldMend reports whether the pods of a failure could run if all of a leeway were used in their favour.
func (t *Trial) CouldMend(f *Failure, l Leeway) bool {
	if l.IsNone() || t.IsBoundless() {
		return false
	}
	d := t.draft(t.Before.Cluster)
	if l.Vacate {
		d.Cluster = d.Cluster.Bare()
		d.vacant = true
	}
	for i, s := range t.Object.Sets {
		if s.Query == nil {
			continue
		}
		if s.Source.PerNode && l.Steer && len(t.Plan.Nodes[i]) > 0 {
			return true // a selector could keep it to the nodes that take it
		}
		pod := t.favoured(s, l)
		query, err := t.Object.Compile(s, pod)
		if err != nil {
			return true
		}
		d.Parts[i].Query, d.Parts[i].Admitted = query, pod
	}
	plan := t.Growing(t.Before.Pools).Place(d)
	// A job that can run in waves needs room for no more than one pod.
	inWaves := t.Object.Kind.Group == batchv1.GroupName && !mustMeet(t.Object.Sets[0])
	lacksRoom := func(set int) bool { return plan.isShort(set) && (!inWaves || len(plan.Nodes[set]) == 0) }
	if plan.Reorderable || !slices.ContainsFunc(f.Sets, lacksRoom) {
		return true
	}
	if !l.Outrank {
		return false
	}
	plan = t.preempt(d)
	return len(plan.Victims) > 0 && plan.IsComplete()
}

// favoured returns the pod of a set as a leeway would make it at best.
func (t *Trial) favoured(s *prepare.Set, l Leeway) *corev1.Pod {
	const highestUserPriority = 1_000_000_000
	pod := podspec.Without(s.Pod, l.Serve...).DeepCopy()
	if l.Outrank {
		pod.Spec.Priority = new(int32(highestUserPriority))
	}
	if l.Steer && !s.Source.PerNode {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, t.lastingTolerations()...)
		pod.Spec.TopologySpreadConstraints = nil // a selector changes the domains that count
	}
	if l.Default {
		dropUnwritten(pod, s.Written)
	}
	return pod
}

// lastingTolerations tolerate every taint of the nodes but those that take one out of service.
func (t *Trial) lastingTolerations() (all []corev1.Toleration) {
	seen := map[string]bool{}
	for _, alike := range t.View.Fleet.All() {
		for _, taint := range alike.Sample().Spec.Taints {
			if !seen[taint.Key] && !podspec.IsTransient(taint) {
				all = append(all, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
			}
			seen[taint.Key] = true
		}
	}
	for _, taint := range t.Before.Pools.Taints() {
		all = append(all, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
	}
	return all
}

// dropUnwritten takes from an admitted pod the requests that came from a default or, where
// a request may be lower than its limit, from the limit.
func dropUnwritten(pod, written *corev1.Pod) {
	for c := range podspec.Containers(pod) {
		own, ok := podspec.Named(written, c.Name)
		if !ok {
			continue
		}
		for _, name := range slices.Collect(c.ResourceNames) {
			_, requested := own.Resources.Requests[name]
			equalsLimit := resources.IsExtended(name) || resources.IsHugePages(name)
			if isWritten := requested || equalsLimit && own.Mentions(name); !isWritten {
				c.Drop(name)
			}
		}
	}
}
