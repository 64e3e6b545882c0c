package rules

import (
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// checkBlueprint reports the pods of a workflow template that could never be placed.
func checkBlueprint(c *Context) {
	if !c.Trial.Ran() || !c.Trial.MakesNoPod || !c.Object.Workload.Blueprint || !c.View.HasNodes() {
		return
	}
	instance := c.Trial.Instance()
	explainer := explain.New(instance)
	for i, v := range verdict.Judge(instance, explainer).Failures {
		if v == verdict.Never {
			why := explainer.Explain(instance.Failures[i])
			c.report(why.Path, text.Lines("once a workflow runs this template, "+why.Headline, why.Evidence), why.Fix)
		}
	}
}
