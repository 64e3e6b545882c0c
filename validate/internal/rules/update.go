package rules

import (
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/prepare"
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
