package explain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

func (r rejection) isCordon() bool {
	return r.Kind == placement.Cordon || r.Kind == placement.Taint && r.Taint.Key == corev1.TaintNodeUnschedulable
}

func taintEvidence(d *diagnosis, c candidate, r rejection) []string {
	if r.isCordon() {
		return []string{c.nodes.Subject("is", "are") + " cordoned (" + corev1.TaintNodeUnschedulable + ")"}
	}
	line := fmt.Sprintf("%s the taint %s", c.nodes.Have(), r.Taint.ToString())
	switch {
	case podspec.IsTransient(r.Taint):
		return []string{line + ", which marks a node that is not ready for work"}
	case podspec.IsSystem(r.Taint):
		return []string{line + ", which keeps a node for the cluster's own pods"}
	}
	if _, why := d.catalog.NearToleration(d.written.Spec.Tolerations, r.Taint); why != "" {
		return []string{line, why}
	}
	var note string
	switch device := d.set.Request.Device; {
	case device != "" && d.view.AddsTolerations():
		note = fmt.Sprintf("this platform adds a toleration only for the key %s with the effect NoSchedule", device)
	case string(device) == r.Taint.Key:
		note = fmt.Sprintf("asking for %s adds no toleration here, as it does on GKE, EKS and AKS", device)
	}
	return []string{line + ", which the pod does not tolerate", note}
}

func taintRemedies(d *diagnosis, c candidate, _ rejection) []fix.Edit {
	if c.nodes.First().IsDrained() {
		return nil // the question is how to do without it
	}
	edits := []fix.Edit{d.passTaints(c)}
	// On some platforms, the request that a pod on GPU nodes lacks would bring the toleration.
	r, selectsGPUs := d.catalog.GPURequirement(d.written)
	if selectsGPUs && !d.set.Source.PerNode && len(d.fix.Draft.Groups) == 0 && !d.catalog.Request(d.pod).Any {
		edits = append(edits, fix.AskForGPU(d.view, d.set, d.catalog.Vendor(r)))
	}
	return edits
}

// passTaints tolerates the taints of some nodes, or else has them removed.
func (d *diagnosis) passTaints(c candidate) fix.Edit {
	var taints []corev1.Taint
	for _, r := range c.rejections {
		switch {
		case r.isCordon(), r.Kind == placement.Taint && !podspec.IsTolerable(r.Taint):
			return untaint(c.nodes, r)
		case r.Kind == placement.Taint:
			taints = append(taints, r.Taint)
		}
	}
	e := fix.Tolerate(d.catalog, taints)
	switch {
	case !c.nodes.First().IsGPU:
		e.Cost = fix.Modest
	case !d.catalog.Request(d.pod).Any && !d.set.Source.PerNode:
		e.Cost = fix.LastResort // it takes room from the pods that need the GPUs
	}
	return e
}

// untaint returns the edit to nodes whose taint no workload should tolerate.
func untaint(nodes fleet.Nodes, r rejection) fix.Edit {
	e := fix.Edit{Cost: fix.Modest, Text: fmt.Sprintf("bring %s back into service", nodes)}
	goes := podspec.IsTransient
	switch {
	case r.isCordon():
		e.Text, e.Snippet = "uncordon "+nodes.String(), nodes.Command("uncordon", "")
		if label := maintenanceAmong(nodes); label != "" {
			e.Text, e.Snippet = awaitText(nodes, label), ""
		}
		goes = func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable }
	case podspec.IsSystem(r.Taint):
		e.Cost, e.Text = fix.LastResort, fmt.Sprintf("if %s should run workloads, remove that taint", nodes)
		goes = podspec.IsSystem
	}
	e.Draft = fix.EachNode(nodes, func(_ *fleet.Node, n *corev1.Node) {
		n.Spec.Unschedulable = n.Spec.Unschedulable && !r.isCordon()
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, goes)
	})
	return e
}
