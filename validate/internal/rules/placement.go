package rules

import (
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// explained returns the explanations of the failures that have a verdict.
func (c *Context) explained(v verdict.Verdict) (all []explain.Explanation) {
	for i, f := range c.Trial.Failures {
		if c.Outcome.Failures[i] == v {
			all = append(all, c.Explainer.Explain(f))
		}
	}
	return all
}

func checkNever(c *Context) {
	const hint = "if a pool scales from zero, write it as one Node annotated " + nodepool.CountAnnotation
	for _, why := range c.explained(verdict.Never) {
		c.report(why.Path, text.Lines(why.Headline, why.Evidence, hint), why.Fix)
	}
}

func checkBusy(c *Context) {
	for _, why := range c.explained(verdict.Busy) {
		c.report(why.Path, text.Lines(why.Headline, why.Evidence), why.Fix)
	}
}

func checkUnknown(c *Context) {
	var path string
	var message, fixes []string
	for _, s := range c.Outcome.Sets {
		decides := c.View.HasNodes() && s.Verdict == verdict.Unknown
		for _, u := range s.Unknowns {
			line := "not evaluated: " + u.What
			if !u.Always && !decides || slices.Contains(message, line) {
				continue
			}
			if message == nil {
				path = u.Path
			}
			message = append(message, line)
			if !slices.Contains(fixes, u.Fix) {
				fixes = append(fixes, u.Fix)
			}
		}
	}
	if message == nil {
		return
	}
	for _, why := range c.explained(verdict.Unknown) {
		message = append(message, "as things stand, "+why.Headline, why.Evidence)
		fixes = append(fixes, why.Fix)
	}
	c.report(path, text.Lines(message...), text.Lines(fixes...))
}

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

func checkRollout(c *Context) {
	for _, surge := range c.Surges {
		s := c.Object.Sets[surge.Set]
		var why string
		if _, short := c.Final.Quota.Check(s.Pod, 1); len(short) > 0 {
			why = short[0].String()
		} else {
			why = explain.NoRoomToSurge(c.View, c.Object, surge, c.Final.Cluster)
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
