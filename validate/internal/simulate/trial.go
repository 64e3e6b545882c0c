// Package simulate plays what the controllers, the quotas and the scheduler do with
// the pods of a prepared object. It states what happened; package verdict says what that means.
package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// A Trial is one object, tried in a world.
type Trial struct {
	View   *state.View
	Object *prepare.Object
	// Refusals are the quotas that do not let the object itself be created.
	// Those in MayRefuse have room only if it exists already, which the dump cannot tell.
	Refusals, MayRefuse []admission.Shortfall

	// Before is the world without any pod of the workload, in which fixes are
	// tried. It is zero, like the rest, if the object is not placeable.
	Before   World
	Own      []placement.Pod // those that it had
	Plan     Plan
	Failures []*Failure
	Quota    []Quota // by set
	Stalls   []Stall
	Growth   Growth

	// Queue, if set, says what Kueue does with the object. Object is then one batch of its pods.
	Queue *Queueing

	// MakesNoPod says that the workload runs already as it is written, or wants no pod.
	MakesNoPod bool
	// Waves, if set, says that a Job's pods do not all run at once, and need not.
	Waves *Waves

	// Unscaled, if set, says that the target of an autoscaler does not reach its minimum.
	Unscaled *Unscaled

	start   World      // as the trial found it
	end     *World     // nil until it is asked for, unless an update was played
	running [][]string // by set, if an update was played
	isRetry bool
	pools   *autoscale.Pools // see [Trial.Growing]

	// What the trial has added to the world at its end:
	assumed []*placement.Query
	created []int // by set
}

// Try applies an object to a world.
func Try(view *state.View, o *prepare.Object, world World) *Trial {
	t := &Trial{View: view, Object: o}
	world.Quota = t.chargeObject(world.Quota)
	t.start = world
	if id := o.Input.ID; id.Row == kinds.ResourceClaim && len(t.Refusals) > 0 {
		t.start = world.withoutResourceClaim(id.Namespace, id.Name)
	}
	if o.IsPlaceable() && len(t.Refusals) == 0 {
		t.start.Cluster = t.withClaims(world.Cluster)
		t.enter()
	}
	if a := o.Input.Scales; a != nil && view.HasNodes() {
		t.scale(a)
	}
	return t
}

// Again takes the workload's new pods out of a later world, and tries once more.
// It goes on from where an update stopped.
func (t *Trial) Again(world World) *Trial {
	if t.Queue != nil {
		return t.againInQueue(world)
	}
	again := &Trial{View: t.View, Object: t.Object, MayRefuse: t.MayRefuse, start: t.withdraw(world), isRetry: true}
	again.run()
	again.Plan.Victims = slices.Concat(t.Plan.Victims, again.Plan.Victims)
	return again
}

// attempt applies the object to the nodes that there are.
func (t *Trial) attempt() {
	t.created = make([]int, len(t.Object.Sets))
	t.Own = OwnPods(t.View, t.Object, t.start)
	t.Before = t.start.without(t.Own).withoutDaemon(t.Object)
	if !t.update() {
		t.placeAll()
	}
	t.findWaves()
	if w := t.Object.Workload; len(w.Missing) == 0 && !slices.ContainsFunc(t.Object.Sets, t.wantsPods) {
		t.MakesNoPod = true
	}
}

func (t *Trial) wantsPods(s *prepare.Set) bool {
	if !s.Source.PerNode {
		return s.Count > 0
	}
	return s.Query != nil || !t.View.HasNodes() || !t.start.coversNodes(s, nil)
}

// placeAll places every pod as a new one.
func (t *Trial) placeAll() {
	draft := t.draft(t.Before.Cluster)
	t.Plan = t.placeWithSpare(draft)
	t.preferToday(draft)
	if !t.Plan.IsComplete() && t.View.HasNodes() {
		t.tryPreemption(draft)
	}
	t.Quota = t.checkQuota()
}

// tryPreemption adopts a plan with evictions if that places more. Pods preempt
// one by one, so victims leave even for a workload that does not fit in the end.
func (t *Trial) tryPreemption(draft *Draft) {
	plan := t.preempt(draft)
	helps := plan.Placed() > t.Plan.Placed() && len(draft.Groups) == 0
	switch {
	case len(plan.Victims) > 0 && plan.IsComplete():
		t.Plan = plan
		return
	case len(plan.Victims) > 0 && helps:
		t.Plan = plan
		t.Before = t.Before.fork()
		t.Before.evict(plan.Victims)
		t.Plan.haveLeft = true
	}
	t.Failures = t.findFailures()
}

// Ran reports whether the object had pods to place.
func (t *Trial) Ran() bool { return t.Before.Cluster != nil }

// Wanted returns how many pods of a set are to run. For a DaemonSet it takes the plan to tell.
func (t *Trial) Wanted(s *prepare.Set) int {
	if t.Plan.Wanted == nil || s.Query == nil && !t.MakesNoPod {
		return s.Count
	}
	return t.Plan.Wanted[s.Index]
}

// Placed returns the node of each pod of a set that runs in the end.
func (t *Trial) Placed(s *prepare.Set) []string {
	switch {
	case !t.Ran():
		return nil
	case t.running != nil:
		return t.running[s.Index]
	}
	nodes := t.Plan.Nodes[s.Index]
	return nodes[:min(len(nodes), t.Quota[s.Index].Admitted)]
}

// After returns the world with the object applied. The pods of a job end, and so hold no room.
func (t *Trial) After() World {
	switch {
	case t.Queue != nil:
		return t.Queue.after()
	case !t.Ran():
		return t.start
	case t.Object.Workload.Finite:
		return t.afterJob()
	case t.end != nil:
		return *t.end
	}
	w := t.Before.fork()
	if !t.Plan.haveLeft {
		w.evict(t.Plan.Victims)
	}
	for _, s := range t.Object.Sets {
		nodes := t.Placed(s)
		rest := nodes
		runs, _ := t.placedPods(w.Cluster, s.Index, t.part(s), len(nodes))
		for _, pods := range runs {
			t.assume(&w, pods.Query, rest[:pods.Count])
			rest = rest[pods.Count:]
		}
		t.created[s.Index] = t.Quota[s.Index].Admitted
		if t.Object.Workload.Ordered {
			t.created[s.Index] = min(t.created[s.Index], len(nodes)+1)
		}
		w.Quota.Charge(s.Pod, t.created[s.Index])
		t.leaveWaiting(&w, s, t.created[s.Index]-len(nodes), false)
	}
	if len(t.Plan.Victims) > 0 {
		w.schedule()
	}
	w.holds = append(slices.Clip(w.holds), t.Plan.holds...)
	w.addDaemon(t.Object)
	t.end = &w
	return w
}

func (t *Trial) assume(w *World, q *placement.Query, nodes []string) {
	if len(nodes) > 0 {
		_ = w.Cluster.Assume(q, nodes...) // the nodes came from this cluster
		t.assumed = append(t.assumed, q)
	}
}

// leaveWaiting has the replicas that found no node compete for the room that later objects free.
func (t *Trial) leaveWaiting(w *World, s *prepare.Set, pods int, isFirst bool) {
	isReplica := !s.Source.PerNode && t.groupOf(s.Index) == nil && (isFirst || t.Object.Kind != statefulSet)
	if pods > 0 && isReplica && t.View.Cluster.PodCount() > 0 {
		turn := len(w.planned)
		if isFirst {
			turn = 0
		}
		w.planned = slices.Insert(slices.Clip(w.planned), turn, placement.PodSet{Query: s.Query, Count: pods})
		t.assumed = append(t.assumed, s.Query)
	}
}

// withdraw returns a world without the pods that the trial has created.
func (t *Trial) withdraw(w World) World {
	w = w.fork()
	for _, q := range slices.Compact(t.assumed) {
		w.Cluster.Forget(q)
	}
	for _, s := range t.Object.Sets {
		w.Quota.Refund(s.Pod, t.created[s.Index])
	}
	isOwn := func(set placement.PodSet) bool { return slices.Contains(t.assumed, set.Query) }
	w.planned = slices.DeleteFunc(slices.Clone(w.planned), isOwn)
	w.holds = slices.DeleteFunc(slices.Clone(w.holds), func(h hold) bool { return h.by == t.Object.Name })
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
