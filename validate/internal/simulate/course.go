package simulate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// A course follows the pods of one set through an update, as its controller would take them.
type course struct {
	trial *Trial
	set   *prepare.Set
	world *World

	kept, old []placement.Pod // running from the new template; and the others
	nodes     []string        // of the pods that count as updated, kept ones included
	created   int             // pods made so far
	waiting   int             // those of them without a node
	hasWaited bool            // some of those were Pending before
	short     []admission.Shortfall
	scaledTo  int // the pods that run, if the written count is only a minimum
}

// sortOwn gives each set its own pods. It fails if a pod is of no set.
func (t *Trial) sortOwn(own []placement.Pod) ([]*course, bool) {
	sets := t.Object.Sets
	courses := make([]*course, len(sets))
	for i, s := range sets {
		courses[i] = &course{trial: t, set: s}
	}
	for _, pod := range own {
		i := 0
		if len(sets) > 1 {
			i = slices.IndexFunc(courses, func(c *course) bool { return c.takes(pod) })
		}
		if i < 0 {
			i = slices.IndexFunc(sets, func(s *prepare.Set) bool { return t.Object.HasLabels(s, pod.Labels) })
		}
		if i < 0 {
			return nil, false
		}
		if c := courses[i]; t.isCurrent(c.set, pod) {
			c.kept = append(c.kept, pod)
		} else {
			c.old = append(c.old, pod)
		}
	}
	for _, c := range courses {
		if strings.HasSuffix(c.set.CountPath(), ".minReplicas") {
			c.scaledTo = len(c.kept) + len(c.old) - countPending(c.kept) - countPending(c.old)
		}
	}
	return courses, true
}

// takes tells apart sets whose pods have the same labels.
func (c *course) takes(pod placement.Pod) bool {
	return len(c.kept) < c.set.Count && c.trial.Object.HasLabels(c.set, pod.Labels) && c.trial.isCurrent(c.set, pod)
}

func isPending(pod placement.Pod) bool { return pod.Node == "" }

// runsAsItIs reports whether the set has all its pods, and none to replace.
func (c *course) runsAsItIs() bool {
	if len(c.old) > 0 || slices.ContainsFunc(c.kept, isPending) {
		return false
	}
	if c.set.Source.PerNode {
		return c.world.coversNodes(c.set, c.kept)
	}
	return len(c.kept) >= c.set.Count
}

func (c *course) isComplete() bool { return len(c.nodes) >= c.wanted() }

func (c *course) wanted() int {
	if c.set.Source.PerNode {
		return len(c.kept)
	}
	return max(c.set.Count, c.scaledTo)
}

// play takes the set as far as it gets.
func (c *course) play() {
	switch rollout := c.set.Source.Rollout; {
	case c.trial.Object.Kind == statefulSet:
		c.playStatefulSet()
	case c.trial.ReplacesNoPod(c.set) && !c.trial.Object.IsRecreated():
		surplus := min(max(len(c.kept)+len(c.old)-c.wanted(), 0), len(c.old))
		c.world.stop(c.old[:surplus])
		c.old = c.old[surplus:]
		c.keep()
		c.grow(c.wanted() - len(c.old))
	case rollout != nil && len(c.old) > 0:
		c.keep()
		c.roll(*rollout)
	default:
		c.keep()
		c.world.stop(c.old)
		c.old = nil
		c.grow(c.wanted())
	}
}

// keep counts the running pods of the new template, and stops those past the count.
// Those that wait are made again, so that they are explained like new ones.
func (c *course) keep() {
	c.kept = inOrderOfDeletion(c.kept)
	pending := countPending(c.kept)
	if c.set.Query == nil {
		pending = 0 // admission would not let them in again, so they wait on
	}
	gone := max(pending, len(c.kept)-c.wanted())
	for _, pod := range c.kept[:pending] {
		if c.world.Quota.AwaitsClaims(pod.Namespace, pod.Name) {
			pending-- // it meets the quotas as a new pod does
		}
	}
	c.world.stop(c.kept[:gone])
	c.kept = c.kept[gone:]
	c.waiting = min(pending, c.wanted()-len(c.kept))
	c.created = c.waiting
	c.world.Quota.Charge(c.set.Pod, c.waiting) // it has let them in before
	c.hasWaited = c.waiting > 0
	for _, pod := range c.kept[countPending(c.kept):] {
		c.nodes = append(c.nodes, pod.Node)
	}
}

func countPending(pods []placement.Pod) int {
	return len(pods) - len(slices.DeleteFunc(slices.Clone(pods), isPending))
}

// inOrderOfDeletion sorts as a ReplicaSet does: first those that wait, then those on the nodes that have the most.
func inOrderOfDeletion(pods []placement.Pod) []placement.Pod {
	onNode := map[string]int{}
	for _, pod := range pods {
		onNode[pod.Node]++
	}
	onNode[""] = len(pods) + 1
	return slices.SortedStableFunc(slices.Values(pods), func(a, b placement.Pod) int {
		return cmp.Or(onNode[b.Node]-onNode[a.Node], cmp.Compare(b.Name, a.Name))
	})
}

// grow creates pods up to a total, as far as the quotas allow, and places those that wait.
func (c *course) grow(total int) { c.create(total-len(c.nodes)-c.waiting, len(c.nodes)) }

// create makes more pods, and places all that wait. The first of them has an ordinal.
func (c *course) create(more, ordinal int) {
	if c.set.Query == nil {
		return // admission refuses them
	}
	c.short = nil
	if more > 0 {
		more, c.short = c.world.Quota.Check(c.set.Pod, more)
		c.world.Quota.Charge(c.set.Pod, more)
		c.created += more
		c.waiting += more
	}
	if c.waiting == 0 {
		return
	}
	t := c.trial
	pods := t.PodSets(c.set.Index, t.part(c.set), ordinal, c.waiting)
	plan := t.placePreferringToday(c.world.Cluster, pods)
	if len(slices.Concat(plan.Nodes...)) < c.waiting {
		var victims []placement.Pod
		plan, victims = c.world.Cluster.Preempt(pods...)
		c.evict(victims)
	}
	for i, nodes := range plan.Nodes {
		t.assume(c.world, pods[i].Query, nodes)
		c.nodes = append(c.nodes, nodes...)
		c.waiting -= len(nodes)
	}
	t.Plan.Unknown = append(t.Plan.Unknown, plan.NotEvaluated...)
}

func (c *course) evict(victims []placement.Pod) {
	for _, victim := range victims {
		isVictim := func(pod placement.Pod) bool { return pod.Name == victim.Name && pod.Namespace == victim.Namespace }
		if slices.ContainsFunc(c.old, isVictim) {
			c.old = slices.DeleteFunc(slices.Clone(c.old), isVictim)
			c.world.remove([]placement.Pod{victim})
		} else {
			c.world.evict([]placement.Pod{victim})
			c.trial.Plan.Victims = append(c.trial.Plan.Victims, victim)
		}
	}
}

// roll plays a Deployment's rolling update. It adds pods up to the surge, and
// stops old ones while enough are available.
func (c *course) roll(limits workload.Rollout) {
	wanted := c.wanted()
	c.scaleOld(wanted)
	leastAvailable := wanted - limits.MaxUnavailable
	for {
		c.refreshOld()
		c.grow(min(wanted, wanted+limits.MaxSurge-len(c.old)))

		// Old pods that wait go first. They are no loss, and yet count against maxUnavailable.
		stopped := min(len(c.old)+len(c.nodes)-leastAvailable, len(c.old))
		if stopped <= 0 {
			return
		}
		c.world.stop(c.old[:stopped])
		c.old = c.old[stopped:]
	}
}

// scaleOld gives the old pods the new count, as the controller does before it begins a rollout.
func (c *course) scaleOld(wanted int) {
	u := &c.trial.Object.Update
	if c.trial.isRetry || len(u.Pods.Samples) != 1 || len(c.kept) > 0 {
		return
	}
	c.old = inOrderOfDeletion(c.old)
	if surplus := len(c.old) - wanted; surplus > 0 {
		c.world.stop(c.old[:surplus])
		c.old = c.old[surplus:]
	}
	c.old = append(c.old, c.world.copyPod(u.Pods.Samples[0], wanted-len(c.old))...)
}

// refreshOld finds the nodes that old pods have been given meanwhile, and puts them in order.
func (c *course) refreshOld() {
	if slices.ContainsFunc(c.old, isPending) {
		nodes := map[string]string{}
		for _, pod := range OwnPods(c.trial.View, c.trial.Object, *c.world) {
			nodes[pod.Name] = pod.Node
		}
		c.old = slices.Clone(c.old)
		for i := range c.old {
			c.old[i].Node = nodes[c.old[i].Name]
		}
	}
	c.old = inOrderOfDeletion(c.old)
}
