package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// constraintEvidence is for a claim of which each request could be met alone.
func (d *diagnosis) constraintEvidence(claim placement.DeviceClaim) string {
	var rules []string
	for _, constraint := range claim.Spec.Constraints {
		name, rule := constrained(constraint)
		if class := d.classLacking(claim, constraint); class != "" {
			const format = "the claim has a constraint on the attribute %s, which no device of the class %s has"
			return fmt.Sprintf(format, name, class)
		}
		rules = appendNew(rules, rule+" "+name)
	}
	switch {
	case len(rules) > 0:
		return "no node has enough free devices that " + strings.Join(rules, " and ")
	case len(claim.Requests) > 1:
		return "each request can be met alone, but no node has devices for all of them"
	case len(claim.Requests) == 1 && claim.Requests[0].Count > 1:
		return "the free devices of a node draw on the same counters, so not that many can be had at once"
	}
	return ""
}

// constrained returns the attribute of a constraint, and what the devices must do in it.
func constrained(c resourcev1.DeviceConstraint) (attribute, rule string) {
	if c.MatchAttribute != nil {
		return string(*c.MatchAttribute), "agree in"
	}
	return string(*cmp.Or(c.DistinctAttribute, new(resourcev1.FullyQualifiedName))), "differ in"
}

// classLacking returns the class of a request under a constraint, if none of its devices has the attribute.
func (d *diagnosis) classLacking(claim placement.DeviceClaim, c resourcev1.DeviceConstraint) string {
	attribute, _ := constrained(c)
	for _, r := range claim.Requests {
		names := func(name string) bool { return name == r.Name || strings.HasPrefix(r.Name, name+"/") }
		applies := len(c.Requests) == 0 || slices.ContainsFunc(c.Requests, names)
		if applies && d.view.InventoryOf(r.Class).Attributes[attribute] == nil {
			return r.Class
		}
	}
	return ""
}

func (d *diagnosis) constraintRemedies(claim placement.DeviceClaim) (edits []fix.Edit) {
	for i, constraint := range claim.Spec.Constraints {
		name, _ := constrained(constraint)
		var near string
		if class := d.classLacking(claim, constraint); class != "" {
			near = spelling.NearKey(name, d.view.InventoryOf(class).Attributes.Names())
		}
		if near != "" {
			sentence := "constrain " + near + ", as the driver names it"
			edits = append(edits, d.editClaim(claim, fix.Correction, sentence, func(devices *resourcev1.DeviceClaim) {
				c := &devices.Constraints[i]
				*cmp.Or(c.MatchAttribute, c.DistinctAttribute) = resourcev1.FullyQualifiedName(near)
			}))
		}
		sentence := "remove the constraint on " + name
		remove := d.editClaim(claim, fix.Drastic, sentence, func(devices *resourcev1.DeviceClaim) {
			devices.Constraints = slices.Delete(devices.Constraints, i, i+1)
		})
		edits = append(edits, remove.GivingUp("the pod may then get any of a node's devices"))
	}
	return edits
}
