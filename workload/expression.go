package workload

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// dropExpressions takes out of Template the scheduling fields and labels that
// hold a Go template expression, which only the controller can expand.
func (b *builder) dropExpressions(s *PodSet) {
	isExpression := func(text string) bool { return strings.Contains(text, "{{") }
	drop := func(name string, value any) bool {
		// JSON cannot hold two opening braces in a row outside a string.
		if text, _ := json.Marshal(value); !isExpression(string(text)) {
			return false
		}
		b.caveat(s.Spec.Child(name), name+" holds a template expression, which the controller expands")
		return true
	}
	spec := &s.Template.Spec
	if len(spec.NodeSelector) > 0 && drop("nodeSelector", spec.NodeSelector) {
		spec.NodeSelector = maps.Clone(spec.NodeSelector)
		maps.DeleteFunc(spec.NodeSelector, func(k, v string) bool { return isExpression(k) || isExpression(v) })
	}
	if spec.Affinity != nil && drop("affinity", spec.Affinity) {
		spec.Affinity = nil
	}
	if len(spec.Tolerations) > 0 && drop("tolerations", spec.Tolerations) {
		spec.Tolerations = nil
	}
	if len(spec.TopologySpreadConstraints) > 0 && drop("topologySpreadConstraints", spec.TopologySpreadConstraints) {
		spec.TopologySpreadConstraints = nil
	}
	for _, key := range slices.Sorted(maps.Keys(s.Template.Labels)) {
		if isExpression(s.Template.Labels[key]) {
			s.vary(key)
		}
	}
}
