package rules

import (
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

func checkOpenDataHub(c *Context) {
	o := c.Object
	if o.Workload == nil || o.Meta.Annotations[profile.NameAnnotation] == "" {
		return
	}
	profiles := c.View.Profiles
	p, _ := profiles.Lookup(o.Meta)
	if p == nil || !p.IsOpenDataHub() {
		return // and the object need not be decoded again
	}
	obj, err := state.Decoded(state.ObjectOf(o.Input.Document))
	if err != nil {
		return
	}
	differences := profiles.CompareWithOpenDataHub(obj)
	if len(differences) == 0 {
		return
	}
	sentences := text.Each(differences, func(d string) string { return "Open Data Hub's own webhook " + d })
	fix := "ignore this rule if that webhook does not run in your cluster"
	rendered := profiles.ApplyNamed(obj, p.String()).Object
	if rendered != nil && len(profiles.CompareWithOpenDataHub(rendered)) == 0 {
		fix = "deploy the output of hwfit apply --profile " + p.String() + ", on which both agree; " + fix
	}
	c.report(prepare.ProfilePath, text.Lines(sentences...), fix)
}
