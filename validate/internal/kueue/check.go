package kueue

import (
	"fmt"
	"slices"
)

// checksBy returns the rules of a queue whose admission checks have a controller.
func (t *tree) checksBy(q *queue, controller string) []checkRule {
	return slices.DeleteFunc(slices.Clone(q.Spec.ChecksStrategy.Rules), func(rule checkRule) bool {
		check := t.checks.At(rule.Name)
		return check == nil || check.Spec.Controller != controller
	})
}

func (r checkRule) appliesTo(flavor string) bool {
	return len(r.OnFlavors) == 0 || slices.Contains(r.OnFlavors, flavor)
}

func (t *tree) checkFaults(q *queue) (all []Obstacle) {
	for _, rule := range q.Spec.ChecksStrategy.Rules {
		ref := Ref{Kind: "AdmissionCheck", Name: rule.Name}
		obstacle := &Obstacle{Message: "its " + ref.String() + " is not active"}
		if check := t.checks.At(rule.Name); check == nil {
			obstacle = missing(ref, "it")
		} else if !check.Status.Conditions.find("Active").isFalse() {
			continue
		}
		obstacle.Edits = []Edit{dropCheck(q.name, rule.Name)}
		all = append(all, *obstacle)
	}
	remote := t.checksBy(q, multiKueue)
	if len(remote) == 0 {
		return all
	}
	isAlone := len(remote) == 1 && len(t.checksBy(q, provisioning)) == 0
	for o := range q.offers {
		if !isAlone || !remote[0].appliesTo(o.Name) {
			const why = "a MultiKueue check must apply to all flavors, beside no other and no provisioning check"
			return append(all, Obstacle{Message: why})
		}
	}
	return all
}

// putsOffTopology reports whether quota on a flavor is reserved before there are nodes to place the pods on.
func (t *tree) putsOffTopology(q *queue, flavor string) bool {
	applies := func(rule checkRule) bool { return rule.appliesTo(flavor) }
	return len(t.checksBy(q, multiKueue)) > 0 || slices.ContainsFunc(t.checksBy(q, provisioning), applies)
}

// A Check is an admission check that an admitted workload has yet to pass, and whose outcome is not known.
type Check struct {
	What     string // a phrase
	IsRemote bool   // the pods run in another cluster
}

// Checks returns those of a decision. One that asks the autoscaler for nodes passes
// if the pods get some, so it is listed only if a topology waits for those.
func (d *Decision) Checks() (all []Check) {
	for _, rule := range d.queue.Spec.ChecksStrategy.Rules {
		check := d.ledger.checks.At(rule.Name)
		if check == nil || !d.usesFlavor(func(_ int, f *Flavor) bool { return rule.appliesTo(f.Name) }) {
			continue
		}
		waitsForNodes := func(set int, f *Flavor) bool {
			asks := &d.request.Sets[set].topology
			return rule.appliesTo(f.Name) && (asks.isRequired() || len(asks.layers) > 0)
		}
		switch controller := check.Spec.Controller; {
		case controller == multiKueue:
			what := "the MultiKueue check " + rule.Name + ", which runs the workload in another cluster"
			all = append(all, Check{What: what, IsRemote: true})
		case controller != provisioning:
			all = append(all, Check{What: fmt.Sprintf("AdmissionCheck %s, which %s decides", rule.Name, controller)})
		case d.usesFlavor(waitsForNodes):
			all = append(all, Check{What: "the topology of the nodes that AdmissionCheck " + rule.Name + " asks for"})
		}
	}
	return all
}

// StartsNoNode reports whether the pods are only let go once the nodes that there are have room for them.
func (d *Decision) StartsNoNode() bool {
	return slices.ContainsFunc(d.ledger.checksBy(d.queue, provisioning), func(rule checkRule) bool {
		config := d.ledger.provisioners.At(d.ledger.checks.At(rule.Name).Spec.Parameters.Name)
		applies := func(_ int, f *Flavor) bool { return rule.appliesTo(f.Name) }
		return config != nil && config.Spec.Class == "check-capacity.autoscaling.x-k8s.io" && d.usesFlavor(applies)
	})
}

func (d *Decision) usesFlavor(test func(set int, f *Flavor) bool) bool {
	for i := range d.Sets {
		if slices.ContainsFunc(d.Sets[i].Flavors, func(f *Flavor) bool { return test(i, f) }) {
			return true
		}
	}
	return false
}
