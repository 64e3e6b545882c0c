package workload

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// What KServe's LLMInferenceService and Moreh's InferenceService have in common:
// they refer to presets by name, and size their groups by parallelism.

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
