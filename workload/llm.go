package workload

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// What KServe's LLMInferenceService and Moreh's InferenceService have in common: they
// refer to presets by name, size their groups by parallelism, and expand Go templates.

type named struct {
	Name string `json:"name"`
}

// parallelism holds the fields that decide the size of a leader-worker group.
type parallelism struct {
	Data      *int32 `json:"data"`
	DataLocal *int32 `json:"dataLocal"`
	Pipeline  *int32 `json:"pipeline"`
}

func (p parallelism) over(base parallelism) parallelism {
	p.Data, p.DataLocal = cmp.Or(p.Data, base.Data), cmp.Or(p.DataLocal, base.DataLocal)
	p.Pipeline = cmp.Or(p.Pipeline, base.Pipeline)
	return p
}

func (p parallelism) isData() bool     { return p.Data != nil || p.DataLocal != nil }
func (p parallelism) isPipeline() bool { return p.Pipeline != nil && *p.Pipeline != 0 }

// groupSize returns the pods in a group, the leader included.
func (b *builder) groupSize(p parallelism, at Location) int {
	data := b.count(p.Data, 1, at, "data")
	local := b.count(p.DataLocal, data, at, "dataLocal")
	pipeline := b.count(p.Pipeline, 1, at, "pipeline")
	if !p.isData() {
		return max(pipeline, 1)
	}
	if p.isPipeline() {
		b.refuse(field.Forbidden(b.path(at), "data and pipeline parallelism cannot be combined"))
	}
	return max(data/max(local, 1), 1)
}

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
