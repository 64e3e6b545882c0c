package validate

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/plural"
	"github.com/hwfit/hwfit/placement"
)

func (d *diagnosis) spreadEvidence(m miss, b block) []string {
	if _, ok := m.nodes.first().Labels[b.Key]; !ok {
		return []string{fmt.Sprintf("%s no label %s, which the spread constraint requires", have(m.nodes), b.Key)}
	}
	dead, live := d.deadDomains(b)
	text := func(domains []placement.Domain) string {
		texts := make([]string, len(domains))
		for i, domain := range domains {
			texts[i] = fmt.Sprintf("%s (%s)", domain.Name, plural.Count(domain.Pods, "pod"))
		}
		return few(texts, 4)
	}
	for _, c := range d.pod.Spec.TopologySpreadConstraints {
		if c.TopologyKey == b.Key && c.MinDomains != nil && int(*c.MinDomains) > len(dead)+len(live) {
			return []string{fmt.Sprintf("the spread over %s asks for minDomains %d and finds only %s, so each takes at most %s",
				b.Key, *c.MinDomains, text(append(live, dead...)), plural.Count(int(c.MaxSkew), "pod"))}
		}
	}
	if len(dead) == 0 {
		return []string{fmt.Sprintf("the spread over %s stands at %s", b.Key, text(live))}
	}
	slices.SortStableFunc(dead, func(a, b placement.Domain) int { return a.Pods - b.Pods })
	return []string{fmt.Sprintf("the spread over %s counts %s, where no node can take the pod, and that holds back %s", b.Key, text(dead), text(live))}
}

// deadDomains returns the domains that a spread constraint counts although
// none of their nodes can take the pod, and the other domains.
func (d *diagnosis) deadDomains(b block) (dead, live []placement.Domain) {
	alive := map[string]bool{}
	for n := range d.in(passing(d.filters, func(kind placement.Kind) bool { return kind != placement.Spread })).witnesses(b.Key) {
		alive[n.Labels[b.Key]] = true
	}
	for _, domain := range d.filters.Domains(*b.Cause) {
		if alive[domain.Name] {
			live = append(live, domain)
		} else {
			dead = append(dead, domain)
		}
	}
	return dead, live
}

func (d *diagnosis) spreadRemedies(m miss, b block) []edit {
	// A modest change says which nodes count, and so is made to every constraint.
	change := func(cost int, say, code string, do func(*corev1.TopologySpreadConstraint)) edit {
		return edit{cost: cost, say: say, code: code, pod: func(pod *corev1.Pod) {
			for i := range pod.Spec.TopologySpreadConstraints {
				if c := &pod.Spec.TopologySpreadConstraints[i]; (c.TopologyKey == b.Key || cost == modest) && c.WhenUnsatisfiable == corev1.DoNotSchedule {
					do(c)
				}
			}
		}}
	}
	var edits []edit
	if _, ok := m.nodes.first().Labels[b.Key]; !ok {
		if key := nearKey(b.Key, slices.Sorted(maps.Keys(m.nodes.first().Labels))); key != "" {
			edits = append(edits, change(slip, "spread over the label that the nodes have", pair("topologyKey", key),
				func(c *corev1.TopologySpreadConstraint) { c.TopologyKey = key }))
		}
	} else {
		ever := d.draft.cluster.Vacated().Feasible(d.query)
		takers := d.in(ever)
		avoid := d.in(d.filters.Nodes.Without(ever))
		edits = append(edits, change(modest, "leave the tainted nodes out of the spread", "nodeTaintsPolicy: Honor",
			func(c *corev1.TopologySpreadConstraint) { c.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor) }))
		edits = append(edits, selectOnly(takers, avoid, "leave the other nodes out of the spread with this nodeSelector")...)
		edits = append(edits,
			change(modest, "leave the nodes that the pod does not select out of the spread", "nodeAffinityPolicy: Honor",
				func(c *corev1.TopologySpreadConstraint) { c.NodeAffinityPolicy = nil }),
			change(modest, "remove minDomains", "", func(c *corev1.TopologySpreadConstraint) { c.MinDomains = nil }))
	}
	return append(edits, change(modest+1, "make the spread a preference", "whenUnsatisfiable: ScheduleAnyway",
		func(c *corev1.TopologySpreadConstraint) {
			c.WhenUnsatisfiable, c.MinDomains = corev1.ScheduleAnyway, nil
		}))
}
