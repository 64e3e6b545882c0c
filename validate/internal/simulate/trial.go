// Package simulate plays what the scheduler and the quotas do with the pods of
// a prepared object. It states what happened; package verdict says what that means.
package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// A World is a cluster with some workloads placed. It is never changed: each
// step returns the next one.
type World struct {
	Cluster *placement.Cluster
	Quota   *admission.Ledger
	holds   []hold
}

// Start returns the world in which nothing has been placed yet.
func Start(view *state.View) World {
	return World{Cluster: view.Cluster, Quota: view.Policies.Ledger()}
}

// A Trial is one object, tried in a world.
type Trial struct {
	View   *state.View
	Object *prepare.Object
	// Before is the world without the workload's running pods, which are replaced
	// and not counted twice. It is zero, like the rest, if the object is not placeable.
	Before   World
	Plan     Plan
	Failures []*Failure
	Quota    []Quota // by set
	// Refusals are the quotas that do not let the object itself be created.
	Refusals []admission.Shortfall
}

// Try places the pods of an object.
func Try(view *state.View, o *prepare.Object, world World) *Trial {
	t := &Trial{View: view, Object: o}
	world.Quota, t.Refusals = create(view, o, world.Quota)
	if !o.IsPlaceable() {
		return t
	}
	world.Cluster = t.withClaims(world.Cluster)
	t.Before = world.without(OwnPods(view, o, world.Cluster))
	draft := t.draft(t.Before.Cluster)
	t.Plan = t.placeWithSpare(draft)
	if !t.Plan.IsComplete() && view.HasNodes() {
		if plan, ok := t.preempt(draft); ok {
			t.Plan = plan
		} else {
			t.Failures = t.findFailures()
		}
	}
	t.Quota = t.checkQuota()
	return t
}

// OwnPods returns the pods that a workload has running.
func OwnPods(view *state.View, o *prepare.Object, c *placement.Cluster) []placement.Pod {
	var pods, own []placement.Pod
	switch {
	case view.Cluster.PodCount() == 0 || o.Input.ID.Generated:
	case o.Kind == schema.GroupKind{Kind: "Pod"}:
		pods = []placement.Pod{{Namespace: o.Meta.Namespace, Name: o.Meta.Name}}
	case o.Workload.Selector != nil:
		pods, _ = c.Pods(o.Meta.Namespace, o.Workload.Selector) // a bad selector has been reported, and selects none
	default:
		pods = view.PodsIn(o.Meta.Namespace)
	}
	for _, pod := range pods {
		if !pod.Assumed && o.Workload.Owns(pod.Namespace, pod.Name, pod.Labels) {
			own = append(own, pod)
		}
	}
	return own
}

// without returns the world after some running pods have given up their room and their quota.
func (w World) without(pods []placement.Pod) World {
	if len(pods) == 0 {
		return w
	}
	w.Cluster, w.Quota = w.Cluster.Fork(), w.Quota.Clone()
	Remove(w.Cluster, pods...)
	for _, pod := range pods {
		w.Quota.Release(pod.Namespace, pod.Name)
	}
	return w
}

// Remove takes pods out of a cluster.
func Remove(c *placement.Cluster, pods ...placement.Pod) {
	for _, pod := range pods {
		name := metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}
		_ = c.Delete(&corev1.Pod{ObjectMeta: name}) // a pod is always accepted
	}
}

// Ran reports whether the object had pods to place.
func (t *Trial) Ran() bool { return t.Before.Cluster != nil }

// Wanted returns how many pods of a set are to run. For a DaemonSet it takes the plan to tell.
func (t *Trial) Wanted(s *prepare.Set) int {
	if t.Plan.Wanted == nil || s.Query == nil {
		return s.Count
	}
	return t.Plan.Wanted[s.Index]
}

// Placed returns the node of each pod of a set that has both a node and quota.
func (t *Trial) Placed(s *prepare.Set) []string {
	if !t.Ran() {
		return nil
	}
	nodes := t.Plan.Nodes[s.Index]
	return nodes[:min(len(nodes), t.Quota[s.Index].Admitted)]
}

// After returns the world in which the placed pods hold their room and their quota.
func (t *Trial) After() World {
	w := World{t.Before.Cluster.Fork(), t.Before.Quota.Clone(), t.Before.holds}
	Remove(w.Cluster, t.Plan.Victims...)
	for _, s := range t.Object.Sets {
		if nodes := t.Placed(s); len(nodes) > 0 {
			_ = w.Cluster.Assume(s.Query, nodes...) // the nodes came from this cluster
			w.Quota.Charge(s.Pod, len(nodes))
		}
	}
	w.holds = append(slices.Clip(w.holds), t.Plan.holds...)
	return w
}

// groupOf returns the group of a set, or nil.
func (t *Trial) groupOf(set int) *workload.Group {
	groups := t.Object.Workload.Groups
	for i := range groups {
		if slices.ContainsFunc(groups[i].Members, func(m workload.Member) bool { return m.Set == set }) {
			return &groups[i]
		}
	}
	return nil
}

func setsOf(g workload.Group) (sets []int) {
	for _, m := range g.Members {
		sets = append(sets, m.Set)
	}
	return sets
}

// A Surge is a placed pod set whose rollout stops no pod until a new one runs,
// and so needs room for one more. It holds little, as a run keeps it to the end.
type Surge struct {
	Set   int
	Query *placement.Query
	Pods  int
}

// Surges reports whether a set is to be a [Surge] once it is placed.
func (t *Trial) Surges(s *prepare.Set) bool {
	rollout := s.Source.Rollout
	return rollout != nil && rollout.MaxUnavailable == 0 && t.Wanted(s) > 0
}
