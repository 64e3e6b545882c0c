package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// A Stall is an update that stops for good, though its pods would fit once the old ones were gone.
type Stall struct {
	Set   int
	Old   []placement.Pod       // those that stay; one without a node is in the way itself
	Quota []admission.Shortfall // if that is what refuses the next pod
	World World                 // as the update leaves it
}

// StallOf returns the stall of a set, or nil.
func (t *Trial) StallOf(s *prepare.Set) *Stall {
	if i := slices.IndexFunc(t.Stalls, func(stall Stall) bool { return stall.Set == s.Index }); i >= 0 {
		return &t.Stalls[i]
	}
	return nil
}

// Updated is [Trial.Placed], but for the nodes on which the old pods of a DaemonSet or a group stay.
func (t *Trial) Updated(s *prepare.Set) []string {
	stall := t.StallOf(s)
	switch {
	case stall == nil || t.running != nil:
		return t.Placed(s)
	case !s.Source.PerNode:
		return nil
	case t.ReplacesNoPod(s): // the old pods wait, and so name no node
		return t.Placed(s)[:max(len(t.Placed(s))-len(stall.Old), 0)]
	}
	stuck := map[string]bool{}
	for _, pod := range stall.Old {
		stuck[pod.Node] = true
	}
	return slices.DeleteFunc(slices.Clone(t.Placed(s)), func(node string) bool { return stuck[node] })
}

// stallOfDaemon finds the old pods that wait for a new one beside them, for which their node has no room.
func (c *course) stallOfDaemon() []Stall {
	controller, query := c.trial.Object.Update.New, c.set.Query
	switch {
	case controller == nil || query == nil:
		return nil
	case controller.IsOnDelete():
		return c.stallBehind(c.oldOnWantedNodes())
	case !controller.Surges():
		return nil
	}
	if _, short := c.world.Quota.Check(c.set.Pod, 1); len(short) > 0 && c.trial.Before.admits(c.set, len(c.old)) {
		return []Stall{{Set: c.set.Index, Old: c.old, Quota: short, World: *c.world}}
	}
	alone, beside := c.trial.Before.Cluster.Feasible(query), c.world.Cluster.Feasible(query)
	stuck := slices.DeleteFunc(slices.Clone(c.old), func(old placement.Pod) bool {
		if !alone.Has(old.Node) || beside.Has(old.Node) {
			return true
		}
		next, err := placement.Compile(pinned(c.set.Pod, old.Node))
		if err != nil {
			return true
		}
		plan, _ := c.world.Cluster.Preempt(placement.PodSet{Query: next, Count: 1})
		return len(plan.Nodes[0]) > 0
	})
	return c.stallBehind(stuck)
}

func (c *course) stallBehind(old []placement.Pod) []Stall {
	if len(old) == 0 {
		return nil
	}
	return []Stall{{Set: c.set.Index, Old: old, World: *c.world}}
}

// oldOnWantedNodes leaves out the old pods that wait for a node on which the DaemonSet would make no new one.
func (c *course) oldOnWantedNodes() []placement.Pod {
	wanted, isSpare := DaemonNodes(c.world.Cluster.Explain(c.set.Query)), map[string]bool{}
	for _, p := range c.trial.View.Pending {
		if node := p.PinnedTo(); node != "" && p.Namespace == c.trial.Object.Meta.Namespace {
			isSpare[p.Name] = !wanted.Has(node)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.old), func(old placement.Pod) bool { return isSpare[old.Name] })
}

// stallOfGroups finds a rollout that stops no old group until a new one runs, and has no room for that one.
func (t *Trial) stallOfGroups(courses []*course) []Stall {
	groups := t.Object.Workload.Groups
	if len(groups) != 1 || groups[0].Rollout == nil || groups[0].Rollout.MaxUnavailable > 0 {
		return nil
	}
	group, world := groups[0], courses[0].world
	one, quota := t.draft(world.Cluster), world.Quota.Clone()
	stall := Stall{World: *world}
	for _, m := range group.Members {
		c := courses[m.Set]
		isScaledDown := len(c.old)+len(c.kept) > c.wanted() && countPending(c.old)+countPending(c.kept) == 0
		if c.set.Query == nil || isScaledDown || !t.Before.admits(c.set, c.wanted()) {
			return nil
		}
		one.Parts[m.Set].Count = m.Count
		stall.Old = append(stall.Old, c.old...)
		if _, short := quota.Check(c.set.Pod, m.Count); len(short) > 0 {
			stall.Quota = short
		}
		quota.Charge(c.set.Pod, m.Count)
	}
	plan := t.Place(one)
	hasRoom := plan.IsComplete() || plan.Reorderable || len(t.preempt(one).Victims) > 0
	if hasRoom && len(stall.Quota) == 0 || !t.Place(t.draft(t.Before.Cluster)).IsComplete() {
		return nil
	}
	var stalls []Stall
	for _, m := range group.Members {
		stall.Set = m.Set
		stalls = append(stalls, stall)
	}
	return stalls
}
