package rules

import (
	"fmt"
	"slices"
	"sort"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

func checkPreemption(c *Context) {
	victims := c.Trial.Plan.Victims
	if len(victims) == 0 {
		return
	}
	who := text.Each(victims, func(pod placement.Pod) string {
		return fmt.Sprintf("%s on %s (priority %d)", c.Object.PodName(pod), pod.Node, pod.Priority)
	})
	headline := "there is room only after evicting " + text.Count(len(victims), "pod") + " of lower priority"
	message := text.Lines(headline, text.Few(slices.Compact(who), 6))
	c.report(c.Object.Sets[0].Path("spec.priorityClassName"), message, "")
}

func checkImmutable(c *Context) {
	for _, change := range c.Object.Update.Immutable {
		headline := change.Path + " is immutable, so the API server refuses this update"
		advice := "keep the cluster's value, delete the " + c.Object.Kind.Kind + " first, or give this one a new name"
		c.report(change.Path, text.Lines(headline, change.Evidence), advice)
	}
}

func checkStalls(c *Context) {
	for _, stall := range c.Trial.Stalls {
		s := c.Object.Sets[stall.Set]
		switch {
		case c.outcome(s).Verdict == verdict.Unknown:
		case c.Trial.ReplacesNoPod(s):
			names := text.Few(text.Each(stall.Old, func(pod placement.Pod) string { return pod.Name }), 6)
			message := text.Lines("the new template does not reach the old pods that are Pending: "+names,
				"this "+c.Object.Kind.Kind+" replaces no pod by itself")
			c.report(s.Path("spec"), message, "after applying this, delete those pods")
		case s.Source.PerNode:
			c.reportDaemonStall(stall)
		case s.Source.Rollout != nil:
			c.reportRolloutStall(s, stall)
		case len(c.Object.Workload.Groups) > 0:
			c.reportGroupStall(s, stall)
			return // once, for all the sets of the group
		default:
			c.reportOrderedStall(s, stall)
		}
	}
}

func (c *Context) reportDaemonStall(stall simulate.Stall) {
	nodes := text.Each(stall.Old, func(pod placement.Pod) string { return pod.Node })
	why := "there is no room for both on " + text.Few(nodes, 6)
	if len(stall.Quota) > 0 {
		why = stall.Quota[0].String()
	}
	c.report("spec.updateStrategy",
		text.Lines("the update stalls, as maxSurge starts a node's new pod beside its old one", why),
		text.Lines("stop the old pod first", "rollingUpdate: {maxSurge: 0, maxUnavailable: 1}"))
}

func (c *Context) reportRolloutStall(s *prepare.Set, stall simulate.Stall) {
	limits := *s.Source.Rollout
	updated, wanted := len(c.Trial.Placed(s)), c.Trial.Wanted(s)
	message := text.Lines(
		fmt.Sprintf("the rolling update stalls with %d of %d pods updated", updated, wanted),
		fmt.Sprintf("maxUnavailable comes to %d, so %s until another new pod runs",
			limits.MaxUnavailable, text.Count(len(stall.Old), "old pod")+text.Pick(len(stall.Old), " stays", " stay")),
		c.obstacle(s, stall))

	advice := text.Lines("stop the old pods first, and the new ones fit", "strategy: {type: Recreate}")
	limits.MaxSurge = 0
	limits.MaxUnavailable = 1 + sort.Search(wanted, func(n int) bool {
		limits.MaxUnavailable = n + 1
		return c.Trial.Completes(stall, limits)
	})
	if limits.MaxUnavailable <= wanted {
		advice = text.Lines("let old pods stop first, and the update goes through",
			fmt.Sprintf("rollingUpdate: {maxSurge: 0, maxUnavailable: %d}", limits.MaxUnavailable))
	}
	c.report(prepare.PathOr(limits.Path, s.Path("spec")), message, advice)
}

func (c *Context) reportGroupStall(s *prepare.Set, stall simulate.Stall) {
	const headline = "the rolling update stalls, as there is no room for one more group"
	c.report(c.Object.Workload.Groups[0].Rollout.Path.String(),
		text.Lines(headline, "maxUnavailable comes to 0, so no old group stops until a new one runs",
			c.obstacle(s, stall)),
		text.Lines("let an old group stop first", "rollingUpdateConfiguration: {maxSurge: 0, maxUnavailable: 1}"))
}

// obstacle says what keeps the next new pod from running beside the old ones.
func (c *Context) obstacle(s *prepare.Set, stall simulate.Stall) string {
	if len(stall.Quota) > 0 {
		return stall.Quota[0].String()
	}
	return explain.NoRoom(c.View, c.Object, s, stall.World.Cluster, len(c.Trial.Updated(s)))
}

func (c *Context) reportOrderedStall(s *prepare.Set, stall simulate.Stall) {
	var waiting, running []string
	for _, pod := range stall.Old {
		if pod.Node == "" {
			waiting = append(waiting, pod.Name)
		} else {
			running = append(running, pod.Name)
		}
	}
	if len(waiting) > 0 {
		message := text.Lines("the update does not start, as "+text.Names(waiting)+" of the old template is Pending",
			"a StatefulSet waits for such a pod to run before it replaces any")
		c.report(s.Path("spec"), message, "after applying this, delete the pod "+text.Names(waiting))
		return
	}
	message := text.Lines("the update stalls, as a StatefulSet replaces no old pod while a new one waits",
		c.obstacle(s, stall))
	c.report(s.Path("spec"), message, "after applying this, delete the old pods: "+text.Few(running, 6))
}

func checkNextPod(c *Context) {
	checkBlueprint(c)
	if !c.Trial.MakesNoPod || !c.Object.IsComplete() || c.Object.Update.IsFinished() {
		return
	}
	const headline = "no pod is made now, but the next one would not run"
	for _, s := range c.Object.Sets {
		for _, r := range s.Admission.Refusals {
			c.report(s.Path(r.Field), text.Lines(headline, r.Message), r.Fix)
		}
	}
	if len(c.Reports) > 0 || c.Object.Workload.Finite {
		return
	}
	anew := c.Trial.Anew()
	if anew == nil {
		return
	}
	for i, quota := range anew.Quota {
		if len(quota.Shortfalls) > 0 {
			c.report(c.Object.Sets[i].CountPath(), text.Lines(headline, quota.Shortfalls[0].String()), "")
		}
	}
	explainer := explain.New(anew)
	for i, v := range verdict.Judge(anew, explainer).Failures {
		if v != verdict.Unknown {
			why := explainer.Explain(anew.Failures[i])
			c.report(why.Path, text.Lines(headline, why.Evidence), why.Fix)
		}
	}
}

func checkWaves(c *Context) {
	waves := c.Trial.Waves
	if waves == nil {
		return
	}
	s := c.Object.Sets[0]
	headline := fmt.Sprintf("%d of %d pods run at once, and the rest as those finish", waves.Size, c.Trial.Wanted(s))
	_, limit := c.Trial.Capacity(s)
	if limit != "" {
		limit = "they are limited by " + limit
	}
	c.report(s.CountPath(), text.Lines(headline, limit, "if the pods must all run together, the Job hangs"),
		fmt.Sprintf("set %s to %d, and no pod waits", s.CountField(), waves.Size))
}

func checkRollout(c *Context) {
	for _, surge := range c.Surges {
		s := c.Object.Sets[surge.Set]
		var why string
		if _, short := c.Final.Quota.Check(s.Pod, 1); len(short) > 0 {
			why = short[0].String()
		} else if !c.Final.MayGetNode(s.Pod) {
			why = explain.NoRoomToSurge(c.View, c.Object, surge, c.Final)
		}
		if why != "" {
			c.report(prepare.PathOr(s.Source.Rollout.Path, s.Path("spec")),
				text.Lines("a rolling update will stall, as there is no room for one more pod",
					"maxUnavailable comes to 0, so no old pod stops until a new one runs", why),
				text.Lines("stop an old pod first, with type: Recreate or with this strategy",
					"rollingUpdate: {maxSurge: 0, maxUnavailable: 1}"))
		}
	}
}
