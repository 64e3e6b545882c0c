package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// neighbours names the pods that are behind a rejection on the first few nodes.
func (d *diagnosis) neighbours(c candidate, r rejection) string {
	var names []string
	for _, n := range c.nodes.Head(3) {
		names = append(names, text.Each(d.reason(r, n).Pods, d.object.PodName)...)
	}
	return text.Names(text.Distinct(names))
}

func portEvidence(d *diagnosis, c candidate, r rejection) []string {
	lines := []string{fmt.Sprintf("the host port %s is taken on %s, by %s", r.Key, c.nodes, d.neighbours(c, r))}
	if d.pod.Spec.HostNetwork {
		lines = append(lines, "with hostNetwork, every container port is a host port")
	}
	return lines
}

func portRemedies(_ *diagnosis, _ candidate, r rejection) []fix.Edit {
	release := fix.EachContainer(func(c podspec.Container) {
		for i, port := range c.Ports {
			if strings.HasPrefix(r.Key, fmt.Sprintf("%d/", port.HostPort)) {
				c.Ports[i].HostPort = 0
			}
		}
	})
	const loss = "the node's address then no longer reaches the pod"
	return []fix.Edit{fix.OfPod(fix.Drastic, "remove the hostPort "+r.Key, release).GivingUp(loss)}
}

func affinityEvidence(d *diagnosis, c candidate, r rejection) []string {
	line := "the pod requires " + r.Rule
	switch passing := d.passing(r); {
	case r.Key != "" && !d.view.Fleet.HasLabel(r.Key):
		line += ", and no node has the label " + r.Key
	case len(passing) == 0:
		line += ", and no such pod runs; unless a term names namespaces, only " + d.pod.Namespace + " is searched"
	default:
		line += fmt.Sprintf(", which holds on %s but not on %s", passing, c.nodes)
	}
	return []string{line}
}

func antiAffinityEvidence(d *diagnosis, c candidate, r rejection) []string {
	return []string{fmt.Sprintf("the pod's %s keeps it off %s, because of %s", r.Rule, c.nodes, d.neighbours(c, r))}
}

func affinityRemedies(_ *diagnosis, _ candidate, r rejection) []fix.Edit {
	name, terms := "podAffinity", func(a *corev1.Affinity) *corev1.PodAffinity { return a.PodAffinity }
	loss := "the pod may then run apart from those that it seeks"
	if r.Kind == placement.PodAntiAffinity {
		name, loss = "podAntiAffinity", "the pod may then run beside those that it avoids"
		terms = func(a *corev1.Affinity) *corev1.PodAffinity { return (*corev1.PodAffinity)(a.PodAntiAffinity) }
	}
	e := fix.OfPod(fix.Modest, "make the "+name+" preferred, not required", func(pod *corev1.Pod) {
		soften(terms(cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})))
	})
	return []fix.Edit{e.GivingUp(loss)}
}

// soften makes the required terms of an affinity, which may be nil, preferred.
func soften(a *corev1.PodAffinity) {
	if a == nil {
		return
	}
	preferred := &a.PreferredDuringSchedulingIgnoredDuringExecution
	for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		*preferred = append(*preferred, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: term})
	}
	a.RequiredDuringSchedulingIgnoredDuringExecution = nil
}

func repelledEvidence(d *diagnosis, c candidate, r rejection) []string {
	return []string{fmt.Sprintf("the pod's labels match a rule of %s, which keeps it off %s: %s",
		d.neighbours(c, r), c.nodes, text.Few(d.reason(r, c.nodes.First()).Unmet, 2))}
}

// repelledRemedies take from the pod a label by which others repel it.
func repelledRemedies(d *diagnosis, c candidate, r rejection) (edits []fix.Edit) {
	rules := strings.Join(d.reason(r, c.nodes.First()).Unmet, " ")
	selector := d.object.Workload.Selector
	for _, key := range slices.Sorted(maps.Keys(d.written.Labels)) {
		selectsItsPods := selector != nil && selector.MatchLabels[key] != ""
		if strings.Contains(rules, key) && !selectsItsPods {
			sentence := "narrow that anti-affinity to leave this pod out, or drop the pod's label " + key
			edits = append(edits, fix.OfPod(fix.Modest, sentence, func(pod *corev1.Pod) { delete(pod.Labels, key) }))
		}
	}
	return edits
}
