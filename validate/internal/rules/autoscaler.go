package rules

import (
	"fmt"

	"github.com/hwfit/hwfit/internal/text"
)

func checkMinimum(c *Context) {
	a, short := c.Object.Input.Scales, c.Trial.Unscaled
	if short == nil {
		return
	}
	message := fmt.Sprintf("%s adds %s to %s %s, and there is room or quota for %d",
		a.MinField, text.Count(short.Wanted, "pod"), a.Target.Kind, a.Target.Name, short.Added)
	c.report("spec."+a.MinField, message,
		fmt.Sprintf("lower it to %d, or check the %s too for the cause", a.Min-short.Wanted+short.Added, a.Target.Kind))
}

func checkMaximum(c *Context) {
	a := c.Object.Update.Autoscaler
	if a == nil || len(c.Object.Sets) != 1 || !c.View.HasNodes() {
		return
	}
	s := c.Object.Sets[0]
	if !c.outcome(s).Verdict.Runs() || s.Query == nil || !c.Trial.Ran() || a.Max <= c.Trial.Wanted(s) {
		return
	}
	if most, limit := c.Trial.CapacityAlone(s, a.Max); most < a.Max && !c.Trial.MayOutgrow(s, limit) {
		message := text.Lines(
			fmt.Sprintf("%s of %s is %d, and at most %s could ever run", a.MaxField, a, a.Max, text.Count(most, "pod")),
			"they are limited by "+limit)
		c.report(s.CountPath(), message, fmt.Sprintf("lower %s to %d, or make room for more", a.MaxField, most))
	}
}
