package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"
)

// Describe returns p as lines of text for people. The layout may change;
// programs read [Profile.Spec]. The profile's own words are not escaped.
func (p *Profile) Describe() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(title string, values ...string) {
		for _, value := range values {
			for line := range strings.Lines(value) {
				fmt.Fprintf(w, "%s\t%s\n", title, strings.Join(strings.Fields(line), " "))
				title = ""
			}
		}
	}
	spec, node := &p.doc.Spec, p.doc.Spec.nodeRules()

	row("Name:", p.String())
	row("Display name:", spec.DisplayName)
	row("Description:", spec.Description)
	if !p.Enabled() {
		row("Status:", "disabled")
	}
	row("Resources:", each(spec.Identifiers, describeIdentifier)...)
	if spec.Accelerator != nil {
		row("Accelerator:", spec.Accelerator.String())
	}
	row("Claim template:", p.rules.ClaimTemplate)
	row("Node selector:", pairs(node.NodeSelector).sorted()...)
	own := &corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: node.NodeAffinity}}
	row("Required nodes:", strings.Join(each(requiredTerms(own), describeTerm), "\nor "))
	row("Preferred nodes:", each(preferredTerms(own), describePreference)...)
	row("Tolerations:", slices.Compact(each(p.rules.Tolerations, describeToleration))...)
	row("Queue:", p.Queue())
	row("Priority class:", p.rules.Labels[priorityLabel])

	_ = w.Flush() // a strings.Builder takes every write
	return text.String()
}

func each[T, U any](list []T, convert func(T) U) []U {
	out := slices.Grow([]U(nil), len(list))
	for _, item := range list {
		out = append(out, convert(item))
	}
	return out
}

func describeIdentifier(id Identifier) string {
	name := string(id.Identifier)
	if !strings.EqualFold(id.DisplayName, name) {
		name += " (" + id.DisplayName + ")"
	}
	return fmt.Sprintf("%s: default %s, %s", name, id.DefaultCount.String(), id.Range())
}

func describeTerm(t term) string {
	return strings.Join(each(slices.Concat(t.MatchExpressions, t.MatchFields), func(r requirement) string {
		return strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Key, r.Operator, strings.Join(r.Values, ",")))
	}), " and ")
}

func describePreference(t corev1.PreferredSchedulingTerm) string {
	return fmt.Sprintf("%s (weight %d)", describeTerm(t.Preference), t.Weight)
}

func describeToleration(t corev1.Toleration) string {
	text := cmp.Or(t.Key, "every taint")
	switch t.Operator {
	case corev1.TolerationOpExists:
	case "", corev1.TolerationOpEqual:
		text += "=" + t.Value
	default:
		text += " " + string(t.Operator) + " " + t.Value
	}
	if t.Effect != "" {
		text += ":" + string(t.Effect)
	}
	if t.TolerationSeconds != nil {
		text += fmt.Sprintf(" for %ds", *t.TolerationSeconds)
	}
	return text
}
