package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/workload"
)

// groupEvidence says what the pods' group asks for, beyond a node for each.
func (d *diagnosis) groupEvidence() string {
	g := d.failure.Group
	if g == nil {
		return ""
	}
	var lines []string
	if size := sizeOf(*g); size > 1 {
		lines = append(lines, fmt.Sprintf("pods run in groups of %d, each useless unless whole", size))
		if len(d.candidates) > 0 {
			lines[0] += fmt.Sprintf("; the next group has no node for a %s pod", d.set.Source.Name)
		}
	}
	lines = append(lines, d.topologyEvidence(*g, "each group"))
	if n := len(g.Subgroups); n > 0 {
		last := g.Subgroups[n-1]
		lines = append(lines, d.topologyEvidence(last, fmt.Sprintf("each subgroup of %d", sizeOf(last))))
		if len(g.Subgroups[0].Members) > 1 && len(d.candidates) == 0 {
			lines = append(lines, "the leader is in the first subgroup, unless subGroupPolicyType is LeaderExcluded")
		}
	}
	if pods := d.inNextDomain(); slices.ContainsFunc(pods, func(pod placement.Pod) bool { return !pod.Assumed }) {
		device := d.set.Request.Device
		holders := d.holding(pods, device)
		lines = append(lines, fmt.Sprintf("where the next group would go, %s is in use: %s", device, holders))
	}
	return text.Lines(lines...)
}

func sizeOf(g workload.Group) (size int) {
	for _, m := range g.Members {
		size += m.Count
	}
	return size
}

func (d *diagnosis) topologyEvidence(g workload.Group, who string) string {
	line := fmt.Sprintf("%s must fit within one value of %s, and have it to itself", who, g.Topology)
	switch {
	case g.Topology == "":
		return ""
	case !d.view.Fleet.HasLabel(g.Topology):
		return line + "; no node has that label"
	case len(d.candidates) > 0:
		return line
	}
	before := d.prover.Trial.Before.Cluster
	var taken []string
	for domain, by := range d.prover.Trial.DomainHolders(before, g) {
		taken = append(taken, g.Topology+"="+domain+" is taken by "+by)
	}
	unusable := before.Nodes()
	for _, m := range g.Members {
		if q := d.fix.Draft.Parts[m.Set].Query; q != nil {
			unusable = unusable.Without(before.Vacated().Feasible(q))
		}
	}
	domains, _ := d.view.NodesIn(before.Nodes().Without(unusable)).ValuesText(g.Topology)
	line += "; the nodes that take its pods have " + cmp.Or(domains, "none")
	return text.Lines(line, text.Names(text.Distinct(taken)))
}

// inNextDomain returns the pods with GPUs on the nodes that one more group would
// take if they were empty, where only the group's topology is at fault.
func (d *diagnosis) inNextDomain() (pods []placement.Pod) {
	const most = 16
	t, f, device := d.prover.Trial, d.failure, d.set.Request.Device
	if len(d.candidates) > 0 || !f.FitsEmpty || device == "" {
		return nil
	}
	seen := map[string]bool{}
	for _, m := range f.Group.Members {
		for _, name := range t.Plan.Nodes[m.Set] {
			seen[name] = true
		}
	}
	for _, m := range f.Group.Members {
		next := slices.DeleteFunc(slices.Clone(f.Empty.Nodes[m.Set]), func(name string) bool { return seen[name] })
		for _, name := range text.Distinct(next[:min(len(next), m.Count, most)]) {
			node, _ := t.Before.Cluster.Node(name)
			pods = append(pods, node.Pods...)
			seen[name] = true
		}
	}
	return slices.DeleteFunc(pods, func(pod placement.Pod) bool { return podspec.Milli(pod.Requests[device]) == 0 })
}

// topologyRemedies are for a group whose pods have room, but not together.
func (d *diagnosis) topologyRemedies() (edits []fix.Edit) {
	g := d.failure.Group
	if g == nil || len(d.candidates) > 0 {
		return nil
	}
	if pods := d.inNextDomain(); len(pods) > 0 && len(pods) <= maxEvicted && !slices.ContainsFunc(pods, cannotStop) {
		edits = append(edits, d.evict(pods))
	}
	if len(g.Subgroups) > 0 {
		edits = append(edits, loosen("subgroup-exclusive-topology", func(g *workload.Group) { g.Subgroups = nil }))
	}
	if g.Topology != "" {
		edits = append(edits, loosen("exclusive-topology", func(g *workload.Group) { g.Topology = "" }))
	}
	return edits
}

func loosen(annotation string, change func(*workload.Group)) fix.Edit {
	sentence := "remove the " + annotation + " annotation"
	e := fix.Edit{Cost: fix.Drastic, Text: sentence, Draft: func(d *simulate.Draft) {
		d.Groups = slices.Clone(d.Groups)
		for i := range d.Groups {
			change(&d.Groups[i])
		}
	}}
	return e.GivingUp("pods that work together may then be far apart")
}
