package explain

import (
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

func nodeNameEvidence(d *diagnosis, _ candidate, _ rejection) []string {
	if d.view.Fleet.Node(d.pod.Spec.NodeName) == nil {
		return []string{"no node is named " + d.pod.Spec.NodeName}
	}
	return nil
}

// unmet returns the requirements that a node fails: those of the selector, and those
// of the required term that comes nearest.
func (d *diagnosis) unmet(n *fleet.Node) (unmet []podspec.Requirement) {
	required, _ := podspec.NodeAffinity(d.pod)
	terms, distance := make([][]podspec.Requirement, len(required)), make([]int, len(required))
	for _, r := range podspec.Requirements(d.pod) {
		switch {
		case r.Site == podspec.InPreferred || r.Matches(n.Node):
		case r.Site == podspec.InSelector:
			unmet = append(unmet, r)
		case !d.view.Fleet.HasLabel(r.Key):
			distance[r.Term] += 2 // perhaps a dialect that the cluster does not speak
			fallthrough
		default:
			terms[r.Term] = append(terms[r.Term], r)
			distance[r.Term]++
		}
	}
	if len(required) > 0 {
		unmet = append(unmet, terms[slices.Index(distance, slices.Min(distance))]...)
	}
	return unmet
}

func selectorEvidence(d *diagnosis, c candidate, _ rejection) (lines []string) {
	unmet := d.unmet(c.nodes.First())
	if len(unmet) == 0 {
		return []string{d.termEvidence()}
	}
	if need := d.needBehind(unmet[0]); need != nil {
		applied := d.object.Profile.Profile
		line := fmt.Sprintf("the profile %s needs %s, which the labels of %s do not show", applied, need, c.nodes)
		return []string{line, fleet.GroupsText(c.nodes.GroupBy((*fleet.Node).ModelLabel))}
	}
	for _, r := range unmet[:min(len(unmet), 3)] {
		lines = append(lines, d.requirementEvidence(r, c.nodes), d.sourceOf(r), d.contradiction(r, c.nodes.First()))
	}
	return lines
}

// termEvidence is for a node affinity that fails on something else than a label.
func (d *diagnosis) termEvidence() string {
	if required, _ := podspec.NodeAffinity(d.pod); slices.ContainsFunc(required, podspec.IsEmpty) {
		return "an empty term of a node affinity matches no node"
	}
	exists := func(name string) bool { return d.view.Fleet.Node(name) != nil }
	if gone := slices.DeleteFunc(podspec.NamedNodes(d.pod), exists); len(gone) > 0 {
		return "no node is named " + text.Names(gone)
	}
	return ""
}

func (d *diagnosis) requirementEvidence(r podspec.Requirement, nodes fleet.Nodes) string {
	switch {
	case !r.NeedsKey():
		return fmt.Sprintf("%s rules out %s", r, nodes)
	case r.Compares() && !podspec.IsInteger(r.Values[0]):
		return fmt.Sprintf("%s matches no node, as %s is not an integer", r, r.Values[0])
	}
	if values, commonest := nodes.ValuesText(r.Key); values != "" {
		line := fmt.Sprintf("the pod requires %s, and the nodes have %s", r, values)
		if r.Compares() && !podspec.IsInteger(commonest) {
			line += ", which is not an integer"
		}
		return line
	}
	line := fmt.Sprintf("%s no label %s", nodes.Have(), r.Key)
	if !d.view.Fleet.HasLabel(r.Key) {
		line = "no node has the label " + r.Key
	}
	mayNameGPU := d.set.Request.Any && !podspec.IsPlatformKey(r.Key)
	seeksGPUs := d.catalog.Vendor(r) != "" || podspec.IsPoolKey(r.Key) || mayNameGPU
	if hardware := nodes.GroupBy((*fleet.Node).ModelLabel); len(hardware) > 0 && seeksGPUs {
		line += "; the GPU nodes have " + fleet.GroupsText(hardware)
	}
	return line
}

// sourceOf says who gave the pod a requirement that its author did not write.
func (d *diagnosis) sourceOf(r podspec.Requirement) string {
	for _, c := range d.set.Admission.Changes {
		if c.Field != r.Path() {
			continue
		}
		line := fmt.Sprintf("%s adds %s to the pod", c.Source, r)
		if c.Source.Kind == "Namespace" {
			line += ", by its annotation openshift.io/node-selector or scheduler.alpha.kubernetes.io/node-selector"
		}
		return line
	}
	if d.isFromProfile(r) {
		return fmt.Sprintf("the profile %s adds %s to the pod", d.object.Profile.Profile, r)
	}
	return ""
}

// needBehind returns the profile's accelerator need, if r is one of the many requirements that it turns into.
func (d *diagnosis) needBehind(r podspec.Requirement) *accel.Need {
	if r.Site != podspec.InRequired || !d.isFromProfile(r) {
		return nil
	}
	return d.object.Profile.Profile.Spec().Accelerator
}

func (d *diagnosis) isFromProfile(r podspec.Requirement) bool { return isFromProfile(d.object, r) }

func isFromProfile(o *prepare.Object, r podspec.Requirement) bool {
	applied := o.Profile.Profile
	isSame := func(own podspec.Requirement) bool {
		return own.Site == r.Site && own.Key == r.Key && slices.Equal(own.Values, r.Values)
	}
	return applied != nil && slices.ContainsFunc(podspec.Requirements(applied.Pod()), isSame)
}

// contradiction names a requirement of the same key that the node does meet, or returns "".
func (d *diagnosis) contradiction(r podspec.Requirement, n *fleet.Node) string {
	for _, other := range podspec.Requirements(d.pod) {
		sameTerm := r.Site == podspec.InSelector || other.Term == r.Term
		bothBind := other.Site == podspec.InSelector || other.Site == podspec.InRequired && sameTerm
		if bothBind && other.Key == r.Key && other.IsIn() && other.Matches(n.Node) {
			return fmt.Sprintf("the pod also requires %s in its %s, and one node must meet both", other, other.Site)
		}
	}
	return ""
}
