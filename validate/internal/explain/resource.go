package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

func amount(name corev1.ResourceName, n int64) string { return podspec.Amount(name, n) }

func resourceEvidence(d *diagnosis, c candidate, r rejection) []string {
	name, asked := r.resource(), podspec.Milli(r.Request)
	switch {
	case name == corev1.ResourcePods && r.shortage > tooSmall:
		return []string{c.nodes.Have() + " no allocatable pods"}
	case name == corev1.ResourcePods:
		most := amount(name, c.nodes.First().Offers[name])
		return []string{fmt.Sprintf("%s no room for more than %s pods", c.nodes.Have(), most)}
	case r.shortage == held:
		return append([]string{d.breakdown(name, asked), d.fragmentation(name, asked)}, d.holdersEvidence(c, r)...)
	case r.shortage == tooSmall:
		return d.sizeEvidence(c.nodes, name, asked)
	}
	return append(d.absenceEvidence(c.nodes, name), d.breakdown(name, asked))
}

func resourceRemedies(d *diagnosis, c candidate, r rejection) []fix.Edit {
	name := r.resource()
	if name == corev1.ResourcePods {
		return nil
	}
	if driver := d.driverInstead(c.nodes, name); driver != "" && r.shortage > tooSmall {
		return d.serveByClass(name, driver)
	}
	edits := d.surplusRemedies(name)
	if r.shortage <= tooSmall {
		edits = append(edits, fix.Edit{Cost: fix.Modest, Later: func() []fix.Edit { return d.shrink(c) }})
	} else {
		edits = append(edits, d.otherNames(c.nodes, name)...)
	}
	return append(edits, d.repair(c.nodes, name, podspec.Milli(r.Request))...)
}

// sizeEvidence is for nodes that are too small even when empty.
func (d *diagnosis) sizeEvidence(nodes fleet.Nodes, name corev1.ResourceName, asked int64) []string {
	largest := nodes.Largest(1, name)[0]
	if largest.Offers[name] >= asked {
		return []string{d.daemonEvidence(largest, name, asked), d.breakdown(name, asked)}
	}
	line := fmt.Sprintf("the pod asks for %s %s, and %s at most %s",
		amount(name, asked), name, nodes.Have(), amount(name, largest.Offers[name]))
	var total int64
	for _, alike := range nodes {
		total = quantity.Add(total, quantity.Mul(alike.Sample().Offers[name], int64(len(alike.List))))
	}
	var reserved string
	switch extended := resources.IsExtended(name); {
	case extended && total >= asked:
		line += fmt.Sprintf(" each; that makes %s, but a pod cannot span nodes", amount(name, total))
	case !extended && largest.Capacity(name) >= asked: // the pod was sized by the machine
		reserved = fmt.Sprintf("%s has a capacity of %s %s, of which the system keeps a part",
			largest.Name, amount(name, largest.Capacity(name)), name)
	}
	return []string{line, d.breakdown(name, asked), largest.LostText(name), reserved}
}

// daemonEvidence is for a node that would be large enough but for the pods that never leave it.
func (d *diagnosis) daemonEvidence(n *fleet.Node, name corev1.ResourceName, asked int64) string {
	bare, _ := d.stuck.Bare().Node(n.Name)
	left := podspec.Milli(bare.Free[name])
	line := fmt.Sprintf("the pod asks for %s %s, and DaemonSets hold %s of the %s on %s, which leaves %s",
		amount(name, asked), name, amount(name, n.Offers[name]-left), amount(name, n.Offers[name]), n.Name,
		amount(name, left))
	live, _ := d.view.Cluster.Node(n.Name)
	if holders := d.holding(slices.DeleteFunc(live.Pods, mayLeave), name); holders != "" {
		line += ": " + holders
	}
	return line
}

// breakdown says how the request comes about, unless one container states it.
func (d *diagnosis) breakdown(name corev1.ResourceName, asked int64) string {
	var parts, notes []string
	for c := range podspec.Containers(d.pod) {
		if c.Request(name) == 0 {
			continue
		}
		if c.IsLongRunning() {
			parts = append(parts, fmt.Sprintf("%s for container %s", amount(name, c.Request(name)), c.Name))
		}
		notes = appendNew(notes, d.requestNote(c, name, asked))
	}
	if q, ok := d.pod.Spec.Overhead[name]; ok && d.pod.Spec.RuntimeClassName != nil {
		overhead := amount(name, podspec.Milli(q))
		parts = append(parts, overhead+" as the overhead of RuntimeClass "+*d.pod.Spec.RuntimeClassName)
	}
	notes = notes[:min(len(notes), 3)]
	if len(parts) > 1 {
		notes = slices.Insert(notes, 0, fmt.Sprintf("%s adds up: %s", name, text.Few(parts, 5)))
	}
	if applied := d.object.Profile.Profile; applied != nil {
		for _, id := range applied.Spec().Identifiers {
			if id.Identifier == name {
				notes = append(notes, fmt.Sprintf("the profile %s allows %s %s, and gives %s by default",
					applied, id.Range(), name, &id.DefaultCount))
			}
		}
	}
	return text.Lines(notes...)
}

// requestNote says what may surprise in a container's share of the pod's request, or nothing.
func (d *diagnosis) requestNote(c podspec.Container, name corev1.ResourceName, asked int64) string {
	n := c.Request(name)
	_, requested := c.Resources.Requests[name]
	mayBurst := !strings.Contains(string(name), "/") && !resources.IsHugePages(name)
	switch source, defaulted := d.defaultedBy(c, name); {
	case defaulted:
		given := amount(name, n)
		return fmt.Sprintf("container %s asks for no %s, so %s gives it %s by default", c.Name, name, source, given)
	case c.IsSidecar() && (!mayBurst || n > asked/4):
		return fmt.Sprintf(
			"the init container %s has restartPolicy: Always, so it keeps its %s %s while the others run",
			c.Name, amount(name, n), name)
	case !requested && mayBurst && n > asked/4:
		return fmt.Sprintf("container %s has no %s request, so its limit is its request", c.Name, name)
	case !c.IsLongRunning() && n == asked:
		return "the init container " + c.Name + " asks for that much, and the pod holds it for as long as it runs"
	}
	return ""
}

// defaultedBy returns the policy that gave a container its request, unless an edit has since written one.
func (d *diagnosis) defaultedBy(c podspec.Container, name corev1.ResourceName) (admission.Source, bool) {
	if own, ok := podspec.Named(d.written, c.Name); ok && own.Mentions(name) {
		return admission.Source{}, false
	}
	return d.set.DefaultedBy(c, name)
}

// fragmentation says so if enough devices are free, though on no one node.
func (d *diagnosis) fragmentation(name corev1.ResourceName, asked int64) string {
	if !resources.IsExtended(name) || asked <= podspec.Unit {
		return ""
	}
	for _, room := range d.stuck.Capacity(d.query).Resources {
		free, mostFree := podspec.Milli(room.Free), podspec.Milli(room.MostFree)
		if room.Name == name && free >= asked && mostFree < asked {
			return fmt.Sprintf("%s %s are free in all, but at most %s on one node, and the pod needs %s on one",
				amount(name, free), name, amount(name, mostFree), amount(name, asked))
		}
	}
	return ""
}

// holdersEvidence says, for a few nodes, which pods have the resource.
func (d *diagnosis) holdersEvidence(c candidate, r rejection) (lines []string) {
	name, spec := r.resource(), &d.pod.Spec
	neverPreempts := spec.PreemptionPolicy != nil && *spec.PreemptionPolicy == corev1.PreemptNever
	isLower := func(pod placement.Pod) bool { return spec.Priority != nil && pod.Priority < *spec.Priority }
	const stays = " has preemptionPolicy: Never, so pods of lower priority stay"
	var policy string
	shown := c.nodes.Head(3)
	for _, n := range shown {
		reason := d.reason(r, n)
		if neverPreempts && slices.ContainsFunc(reason.Pods, isLower) {
			policy = "PriorityClass " + spec.PriorityClassName + stays
		}
		free, all := amount(name, podspec.Milli(reason.Free)), amount(name, n.Offers[name])
		line := fmt.Sprintf("%s has %s of %s %s free: %s", n.Name, free, all, name, d.holding(reason.Pods, name))
		lines = append(lines, line, n.LostText(name))
	}
	if rest := c.nodes.After(shown[len(shown)-1]); len(rest) > 0 {
		more := text.Count(rest.Size(), "more node")
		lines = append(lines, fmt.Sprintf("too little %s is free on %s too (%s)", name, more, rest))
	}
	return append(lines, policy)
}

// holding says how much of a resource each of pods has, the most first.
func (d *diagnosis) holding(pods []placement.Pod, name corev1.ResourceName) string {
	const most = 4
	holds, notes := map[string]int64{}, map[string]string{}
	var holders []string
	for _, pod := range pods {
		who, n := d.object.PodName(pod), podspec.Milli(pod.Requests[name])
		if holds[who] == 0 && n > 0 {
			holders = append(holders, who)
		}
		if pod.Terminating {
			notes[who] = " until it has terminated"
		}
		holds[who] = quantity.Add(holds[who], n)
	}
	mostFirst := func(a, b string) int { return cmp.Or(cmp.Compare(holds[b], holds[a]), cmp.Compare(a, b)) }
	slices.SortFunc(holders, mostFirst)
	for i, who := range holders[:min(len(holders), most+1)] {
		holders[i] = who + " holds " + amount(name, holds[who]) + notes[who]
	}
	return text.Few(holders, most)
}
