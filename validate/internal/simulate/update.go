package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/placement"
)

// update plays what becomes of the pods that the workload has. It reports false
// where they are simply replaced, all at once.
func (t *Trial) update() bool {
	// A pod that is on its way out, or whose node is, counts for nothing.
	var present, leaving []placement.Pod
	for _, pod := range t.Own {
		if pod.Terminating || !isPending(pod) && t.View.Fleet.Node(pod.Node) == nil {
			leaving = append(leaving, pod)
		} else {
			present = append(present, pod)
		}
	}
	if len(present) == 0 || !t.View.HasNodes() || t.Object.Kind.Kind == "CronJob" {
		return false
	}
	courses, sorted := t.sortOwn(present)
	world := t.start.fork()
	world.stop(leaving)
	for _, c := range courses {
		c.world = &world
	}
	switch {
	case sorted && t.canPlay(courses):
		for _, c := range courses {
			c.play()
		}
	case sorted && t.addGroups(courses, &world):
	default:
		t.replaceAll(courses)
		return false
	}
	t.finish(courses, world)
	return true
}

// canPlay reports whether the sets can be taken through an update one by one.
func (t *Trial) canPlay(courses []*course) bool {
	w := t.Object.Workload
	needsPlan := len(w.Groups) > 0 || len(w.Stages) > 1 || t.Object.Sets[0].Source.PerNode
	return !needsPlan || !slices.ContainsFunc(courses, func(c *course) bool { return !c.runsAsItIs() })
}

// addGroups places the groups that a workload lacks beside those that run as they are written.
// It reports false, and changes nothing, if there is more to the update than that.
func (t *Trial) addGroups(courses []*course, w *World) bool {
	if workload := t.Object.Workload; len(workload.Groups) == 0 || len(workload.Stages) > 1 {
		return false
	}
	d, quota := t.draft(w.Cluster), w.Quota.Clone()
	for i, c := range courses {
		more := c.wanted() - len(c.kept)
		if len(c.old)+countPending(c.kept) > 0 || more < 0 || c.set.Query == nil {
			return false
		}
		if _, short := quota.Check(c.set.Pod, more); len(short) > 0 {
			return false
		}
		quota.Charge(c.set.Pod, more)
		d.Parts[i].Count = more
	}
	plan := t.Place(d)
	if !plan.IsComplete() && (plan.Reorderable || len(t.preempt(d).Victims) > 0) {
		return false
	}
	w.Quota, w.holds = quota, slices.Concat(w.holds, plan.holds)
	t.Plan.Unknown = plan.Unknown
	for i, c := range courses {
		c.keep()
		t.assume(w, c.set.Query, plan.Nodes[i])
		c.nodes = append(c.nodes, plan.Nodes[i]...)
		c.created = d.Parts[i].Count
		c.waiting = c.created - len(plan.Nodes[i])
	}
	return true
}

// replaceAll lets the pods that wait have the room of old ones, before the new ones come.
func (t *Trial) replaceAll(courses []*course) {
	hasOld := slices.ContainsFunc(courses, func(c *course) bool { return len(c.old) > 0 })
	if !hasOld || t.Object.Workload.Finite {
		return
	}
	t.Before = t.Before.fork()
	t.Before.schedule()
	if c := courses[0]; c.set.Source.PerNode {
		t.Stalls = c.stallOfDaemon()
	} else {
		t.Stalls = t.stallOfGroups(courses)
	}
}

// finish records the courses, and explains one that is short by placing all pods anew.
func (t *Trial) finish(courses []*course, end World) {
	t.end, t.MakesNoPod = &end, true
	played := Plan{Unknown: t.Plan.Unknown, Victims: t.Plan.Victims, haveLeft: true}
	for _, c := range courses {
		t.running = append(t.running, c.nodes)
		t.created[c.set.Index] = c.created
		t.MakesNoPod = t.MakesNoPod && c.created == 0 && c.isComplete()
		t.Quota = append(t.Quota, Quota{Admitted: c.wanted()})
		t.leaveWaiting(t.end, c.set, c.waiting, c.hasWaited)
		played.Wanted = append(played.Wanted, c.wanted())
	}
	played.Nodes = t.running
	t.Plan = played
	if played.IsComplete() {
		return
	}

	t.Before = t.withdraw(end)
	t.Before = t.Before.without(OwnPods(t.View, t.Object, t.Before))
	t.Quota = t.checkQuota()
	anew := t.Place(t.draft(t.Before.Cluster))
	for i, c := range courses {
		if len(c.old) == 0 && len(c.nodes)+c.waiting >= c.wanted() { // every pod exists
			t.Quota[i] = Quota{Admitted: c.wanted()}
		}
		isBlocked := anew.isShort(i) || len(t.Quota[i].Shortfalls) > 0 || c.set.Query == nil
		switch {
		case c.isComplete():
		case len(c.old) > 0 && !isBlocked:
			t.Stalls = append(t.Stalls, Stall{Set: i, Old: c.old, Quota: c.short, World: end})
			fallthrough
		case len(c.old) > 0 || c.waiting == 0:
			t.Plan.Nodes = slices.Replace(slices.Clone(t.Plan.Nodes), i, i+1, anew.Nodes[i])
			t.Plan.Wanted[i] = anew.Wanted[i]
		}
	}
	t.Plan.Unknown = append(t.Plan.Unknown, anew.Unknown...)
	t.Failures = t.findFailures()
}
