package explain

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

type constraint = corev1.TopologySpreadConstraint

func spreadEvidence(d *diagnosis, c candidate, r rejection) []string {
	if !c.nodes.First().HasLabel(r.Key) {
		return []string{fmt.Sprintf("%s no label %s, which the spread constraint requires", c.nodes.Have(), r.Key)}
	}
	usable, unusable := d.domains(r)
	for _, s := range d.pod.Spec.TopologySpreadConstraints {
		if s.TopologyKey == r.Key && s.MinDomains != nil && int(*s.MinDomains) > len(usable)+len(unusable) {
			return []string{fmt.Sprintf(
				"the spread over %s asks for minDomains %d and finds only %s, so each takes at most %s",
				r.Key, *s.MinDomains, domainsText(append(usable, unusable...)), text.Count(int(s.MaxSkew), "pod"))}
		}
	}
	if len(unusable) == 0 {
		return []string{fmt.Sprintf("the spread over %s stands at %s", r.Key, domainsText(usable))}
	}
	slices.SortStableFunc(unusable, func(a, b placement.Domain) int { return a.Pods - b.Pods })
	return []string{fmt.Sprintf("the spread over %s counts %s, where no node can take the pod, and that holds back %s",
		r.Key, domainsText(unusable), domainsText(usable))}
}

func domainsText(domains []placement.Domain) string {
	withPods := func(d placement.Domain) string { return d.Name + " (" + text.Count(d.Pods, "pod") + ")" }
	return text.Few(text.Each(domains, withPods), 4)
}

// domains splits those that a spread constraint counts by whether any of their nodes can take the pod.
func (d *diagnosis) domains(r rejection) (usable, unusable []placement.Domain) {
	takers := simulate.Passing(d.filters, func(kind placement.Kind) bool { return kind != placement.Spread })
	hasTaker := map[string]bool{}
	for _, n := range d.view.NodesIn(takers).Witnesses(r.Key) {
		hasTaker[n.Labels[r.Key]] = true
	}
	for _, domain := range d.filters.Domains(*r.Cause) {
		if hasTaker[domain.Name] {
			usable = append(usable, domain)
		} else {
			unusable = append(unusable, domain)
		}
	}
	return usable, unusable
}

// eachConstraint changes the hard constraints of a pod over a key, or for "", all of them.
func eachConstraint(key string, change func(*constraint)) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		for i := range pod.Spec.TopologySpreadConstraints {
			c := &pod.Spec.TopologySpreadConstraints[i]
			if (key == "" || c.TopologyKey == key) && c.WhenUnsatisfiable == corev1.DoNotSchedule {
				change(c)
			}
		}
	}
}

func spreadRemedies(d *diagnosis, c candidate, r rejection) (edits []fix.Edit) {
	if n := c.nodes.First(); n.HasLabel(r.Key) {
		edits = d.narrowSpread()
	} else if key := spelling.NearKey(r.Key, slices.Sorted(maps.Keys(n.Labels))); key != "" {
		edits = append(edits, fix.Edit{
			Cost: fix.Correction, Text: "spread over the label that the nodes have",
			Snippet: podspec.EntryYAML("topologyKey", key),
			Pod:     eachConstraint(r.Key, func(c *constraint) { c.TopologyKey = key }),
		})
	}
	return append(edits, fix.Edit{
		Cost: fix.Large, Text: "make the spread a preference", Snippet: "whenUnsatisfiable: ScheduleAnyway",
		Pod: eachConstraint(r.Key, func(c *constraint) {
			c.WhenUnsatisfiable = corev1.ScheduleAnyway
			c.MinDomains = nil
		}),
	}.GivingUp("the pods may then be spread unevenly"))
}

// narrowSpread changes which nodes count, and so is made to every constraint.
func (d *diagnosis) narrowSpread() []fix.Edit {
	all := func(sentence, snippet string, change func(*constraint)) []fix.Edit {
		return []fix.Edit{{Cost: fix.Modest, Text: sentence, Snippet: snippet, Pod: eachConstraint("", change)}}
	}
	ever := d.fix.Draft.Cluster.Vacated().Feasible(d.query)
	takers, others := d.view.NodesIn(ever), d.view.NodesIn(d.filters.Nodes.Without(ever))
	return slices.Concat(
		all("leave the tainted nodes out of the spread", "nodeTaintsPolicy: Honor",
			func(c *constraint) { c.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor) }),
		fix.SelectOnly(takers, others, "leave the other nodes out of the spread with this nodeSelector"),
		all("leave the nodes that the pod does not select out of the spread", "nodeAffinityPolicy: Honor",
			func(c *constraint) { c.NodeAffinityPolicy = nil }),
		all("remove minDomains", "", func(c *constraint) { c.MinDomains = nil }),
	)
}
