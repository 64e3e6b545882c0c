package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/plural"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
)

func (d *diagnosis) resourceEvidence(m miss, b block) []string {
	name, asked := corev1.ResourceName(b.Key), milli(b.Request)
	switch {
	case name == corev1.ResourcePods && b.lack != held:
		return []string{have(m.nodes) + " no allocatable pods"}
	case name == corev1.ResourcePods:
		return []string{fmt.Sprintf("%s no room for more than %s pods", have(m.nodes), amount(name, m.nodes.first().offers[name]))}
	case b.lack == held:
		return append([]string{d.breakdown(name, asked), d.scattered(name, asked)}, d.holdersEvidence(m, b)...)
	case b.lack == small:
		largest := slices.MaxFunc(m.nodes.samples(), func(a, b *node) int { return cmp.Compare(a.offers[name], b.offers[name]) })
		line := fmt.Sprintf("the pod asks for %s %s, and %s at most %s", amount(name, asked), name, have(m.nodes), amount(name, largest.offers[name]))
		var total int64
		for _, p := range m.nodes {
			total = quantity.Add(total, quantity.Mul(p.nodes[0].offers[name], int64(len(p.nodes))))
		}
		if resources.IsExtended(name) && total >= asked {
			line += fmt.Sprintf(" each; that makes %s, but a pod cannot span nodes", amount(name, total))
		}
		return []string{line, d.breakdown(name, asked), lostText(largest, name), reservedText(largest, name, asked)}
	}
	return append(d.absenceEvidence(m, name), d.breakdown(name, asked))
}

// breakdown says how the request comes about, unless one container states it.
func (d *diagnosis) breakdown(name corev1.ResourceName, asked int64) string {
	var parts, notes []string
	for c := range containers(d.pod) {
		n := c.asks(name)
		if n == 0 {
			continue
		}
		parts = append(parts, fmt.Sprintf("%s for container %s", amount(name, n), c.Name))
		_, requested := c.Resources.Requests[name]
		if source, ok := d.defaulted(c, name); ok {
			notes = append(notes, fmt.Sprintf("container %s asks for no %s, so %s gives it %s by default", c.Name, name, source, amount(name, n)))
		} else if !requested && !strings.Contains(string(name), "/") && !resources.IsHugePages(name) && n > asked/4 {
			notes = append(notes, fmt.Sprintf("container %s has no %s request, so its limit is its request", c.Name, name))
		} else if !c.lasts() && n == asked {
			notes = append(notes, fmt.Sprintf("the init container %s asks for that much, and the pod holds it for as long as it runs", c.Name))
		}
		if !c.lasts() {
			parts = parts[:len(parts)-1]
		}
	}
	if q, ok := d.pod.Spec.Overhead[name]; ok && d.pod.Spec.RuntimeClassName != nil {
		parts = append(parts, fmt.Sprintf("%s as the overhead of RuntimeClass %s", amount(name, milli(q)), *d.pod.Spec.RuntimeClassName))
	}
	if notes = notes[:min(len(notes), 3)]; len(parts) > 1 {
		notes = slices.Insert(notes, 0, fmt.Sprintf("%s adds up: %s", name, few(parts, 5)))
	}
	if applied := d.profile.Profile; applied != nil {
		for _, id := range applied.Spec().Identifiers {
			if id.Identifier == name {
				notes = append(notes, fmt.Sprintf("the profile %s allows %s %s, and gives %s by default", applied, id.Range(), name, &id.DefaultCount))
			}
		}
	}
	return lines(notes...)
}

// defaulted returns the policy that gave a container its request.
func (d *diagnosis) defaulted(c container, name corev1.ResourceName) (admission.Source, bool) {
	for own := range containers(d.written) {
		if own.Name == c.Name && own.mentions(name) {
			return admission.Source{}, false
		}
	}
	return d.set.defaultedBy(c, name)
}

func (s *PodSet) defaultedBy(c container, name corev1.ResourceName) (admission.Source, bool) {
	for _, change := range s.admitted.Changes {
		if change.Source.Kind == "LimitRange" && strings.HasPrefix(change.Field, c.path()+".") && strings.HasSuffix(change.Field, "["+string(name)+"]") {
			return change.Source, true
		}
	}
	return admission.Source{}, false
}

// scattered says so if enough devices are free, though on no one node.
func (d *diagnosis) scattered(name corev1.ResourceName, asked int64) string {
	if !resources.IsExtended(name) || asked <= unit {
		return ""
	}
	for _, room := range d.stuck.Capacity(d.query).Resources {
		if free := milli(room.Free); room.Name == name && free >= asked && milli(room.MostFree) < asked {
			return fmt.Sprintf("%s %s are free in all, but at most %s on one node, and the pod needs %s on one",
				amount(name, free), name, amount(name, milli(room.MostFree)), amount(name, asked))
		}
	}
	return ""
}

// holdersEvidence says, for a few nodes, which pods have the resource.
func (d *diagnosis) holdersEvidence(m miss, b block) []string {
	const most = 3
	name := corev1.ResourceName(b.Key)
	var out []string
	var policy string
	shown := m.nodes.head(most)
	for _, n := range shown {
		r := d.reason(b, n)
		if spec := &d.pod.Spec; spec.PreemptionPolicy != nil && *spec.PreemptionPolicy == corev1.PreemptNever && spec.Priority != nil &&
			slices.ContainsFunc(r.Pods, func(pod placement.Pod) bool { return pod.Priority < *spec.Priority }) {
			policy = fmt.Sprintf("PriorityClass %s has preemptionPolicy: Never, so pods of lower priority stay", spec.PriorityClassName)
		}
		out = append(out, fmt.Sprintf("%s has %s of %s %s free: %s", n.Name,
			amount(name, milli(r.Free)), amount(name, n.offers[name]), name, d.holdingText(r.Pods, name)), lostText(n, name))
	}
	if rest := m.nodes.after(shown[len(shown)-1]); len(rest) > 0 {
		out = append(out, fmt.Sprintf("too little %s is free on %s too (%s)", name, plural.Count(rest.size(), "more node"), namesOf(rest)))
	}
	return append(out, policy)
}

// holdingText says how much of a resource each of pods has, the most first.
func (p *Pass) holdingText(pods []placement.Pod, name corev1.ResourceName) string {
	holds, notes := map[string]int64{}, map[string]string{}
	var who []string
	for _, pod := range pods {
		text, n := p.podName(pod), milli(pod.Requests[name])
		if holds[text] == 0 && n > 0 {
			who = append(who, text)
		}
		if pod.Terminating {
			notes[text] = " until it has terminated"
		}
		holds[text] = quantity.Add(holds[text], n)
	}
	slices.SortFunc(who, func(a, b string) int { return cmp.Or(cmp.Compare(holds[b], holds[a]), cmp.Compare(a, b)) })
	for i, text := range who[:min(len(who), 5)] {
		who[i] = text + " holds " + amount(name, holds[text]) + notes[text]
	}
	return few(who, 4)
}

func lostText(n *node, name corev1.ResourceName) string {
	capacity := milli(n.Status.Capacity[name])
	if !resources.IsExtended(name) || capacity <= n.offers[name] {
		return ""
	}
	return fmt.Sprintf("%s has a capacity of %s %s but only %s allocatable: its device plugin reports the rest as unhealthy",
		n.Name, amount(name, capacity), name, amount(name, n.offers[name]))
}

// reservedText is for the pod that was sized by the machine.
func reservedText(n *node, name corev1.ResourceName, asked int64) string {
	capacity := milli(n.Status.Capacity[name])
	if resources.IsExtended(name) || capacity < asked {
		return ""
	}
	return fmt.Sprintf("%s has a capacity of %s %s, of which the system keeps a part", n.Name, amount(name, capacity), name)
}

// absenceEvidence says what nodes that have none of a resource have instead.
func (d *diagnosis) absenceEvidence(m miss, name corev1.ResourceName) []string {
	line := "no node offers " + string(name)
	if others := d.fleet.offering()[name]; len(others) > 0 {
		line = fmt.Sprintf("%s no %s, which only %s", have(m.nodes), name, subject(others, "offers", "offer"))
	}
	if resources.IsHugePages(name) {
		line += "; huge pages are set aside on the node, before the kubelet starts"
	} else if !strings.Contains(string(name), "/") {
		return []string{line + "; a real node lists it, so add it to the allocatable of one written by hand"}
	}
	out := []string{line}
	instead := m.nodes.groupBy(func(n *node) string { return few(n.alternatives(name), 5) })
	for _, g := range instead[:min(len(instead), 3)] {
		out = append(out, fmt.Sprintf("%s %s", subject(g.nodes, "offers", "offer"), g.key))
	}
	if barren := m.nodes.where((*node).barren); len(barren) > 0 && isAccelerator(name) {
		out = append(out, barrenText(barren))
	} else if classify(name).Kind == accel.Portion && len(d.fleet.offering()[name]) == 0 {
		out = append(out, "it is a part of a GPU, which only the GPU-sharing plugin and scheduler of its domain hand out")
	} else if len(instead) == 0 && len(d.fleet.offering()[name]) == 0 && !resources.IsHugePages(name) {
		out = append(out, "a node offers it only while a device plugin for it runs there")
	}
	return out
}

// alternatives returns the resources of the node that could be meant by one it lacks.
func (n *node) alternatives(name corev1.ResourceName) []string {
	var out []string
	wanted := isAccelerator(name)
	for other := range n.offers {
		if resources.IsHugePages(name) && resources.IsHugePages(other) || !resources.IsHugePages(name) && resources.IsExtended(other) &&
			(isAccelerator(other) == wanted || closest(string(name), []string{string(other)}) != "") {
			out = append(out, string(other))
		}
	}
	slices.Sort(out)
	return out
}

// barrenText describes nodes that show signs of GPUs and offer none.
func barrenText(nodes pools) string {
	n, who := nodes.first(), have(nodes)
	if name := n.lost(); name != "" {
		return fmt.Sprintf("%s a capacity of %s %s but 0 allocatable: the device plugin has stopped, or finds no healthy GPU",
			who, amount(name, milli(n.Status.Capacity[name])), name)
	}
	sign := cmp.Or(n.modelLabel(), string(n.device.Vendor))
	if sign == "" {
		return who + " a GPU taint but no allocatable GPU: no device plugin runs there"
	}
	if n.device.Sharing == accel.Unusable {
		return fmt.Sprintf("%s GPU labels (%s) but no allocatable GPU: the MIG layout is invalid", who, sign)
	}
	return fmt.Sprintf("%s GPU labels (%s) but no allocatable GPU: the driver or the device plugin does not run there", who, sign)
}
