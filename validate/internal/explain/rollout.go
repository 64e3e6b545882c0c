package explain

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// NoRoomToSurge says why a cluster has no room for a pod of a set's next revision, or returns "".
func NoRoomToSurge(view *state.View, o *prepare.Object, surge simulate.Surge, w simulate.World) string {
	s, c := o.Sets[surge.Set], w.Cluster
	if c.Feasible(s.Query).Len() > 0 {
		return ""
	}
	next := *s.Pod
	next.Labels = maps.Clone(next.Labels)
	if _, ok := next.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; ok {
		next.Labels[appsv1.DefaultDeploymentUniqueLabelKey] += "-next"
	}
	query, err := o.Compile(s, &next)
	if err != nil {
		return ""
	}
	if plan, _ := c.Preempt(placement.PodSet{Query: query, Count: 1}); len(plan.Nodes[0]) > 0 {
		return ""
	}
	nextSet := *s
	nextSet.Pod, nextSet.Query = &next, query
	return withRefusals(view.Fleet, s, NoRoom(view, o, &nextSet, c, surge.Pods), w.Refusals(s.Pod))
}

// NoRoom says why a cluster that holds some pods of a set takes no other.
func NoRoom(view *state.View, o *prepare.Object, s *prepare.Set, c *placement.Cluster, placed int) string {
	d := &diagnosis{
		view: view, catalog: view.Catalog, object: o, set: s, written: s.Written, pod: s.Pod, query: s.Query,
		stuck: c, placed: placed, wanted: placed + 1,
	}
	d.findCandidates()
	d.candidates = d.candidates[:min(len(d.candidates), 1)]
	return d.evidence()
}
