package workload

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// runtimeSpec is that of a ServingRuntime or a ClusterServingRuntime.
type runtimeSpec struct {
	corev1.PodSpec
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Disabled    bool              `json:"disabled"`
	MultiModel  bool              `json:"multiModel"`
	Protocols   []string          `json:"protocolVersions"`
	WorkerSpec  *workerSpec       `json:"workerSpec"`
	Formats     []struct {
		Name       string `json:"name"`
		Version    string `json:"version"`
		AutoSelect bool   `json:"autoSelect"`
		Priority   int32  `json:"priority"`
	} `json:"supportedModelFormats"`
}

type workerSpec struct {
	corev1.PodSpec
	Labels   map[string]string `json:"labels"` // only in a runtime
	Tensor   *int32            `json:"tensorParallelSize"`
	Pipeline *int32            `json:"pipelineParallelSize"`
}

// servingRuntime returns the runtime of a model. It returns nil for no model,
// and for a missing runtime, which it records.
func (b *builder) servingRuntime(m *model, multiNode bool) *stored {
	if m == nil {
		return nil
	}
	missing := Reference{Kind: servingRuntime.Kind, Namespace: b.namespace, Name: m.Runtime}
	var found *stored
	if m.Runtime == "" {
		room := make([]*stored, 0, 32)
		found = cmp.Or(
			bestRuntime(b.reader.list(room, servingRuntime, b.namespace), m, multiNode),
			bestRuntime(b.reader.list(room, clusterServingRuntime, ""), m, multiNode))
	} else {
		found = cmp.Or(b.reader.find(servingRuntime, m.Runtime, b.namespace), b.reader.find(clusterServingRuntime, m.Runtime))
	}
	switch {
	case found == nil && m.Runtime == "":
		missing.Path = b.path(m.at)
	case found == nil:
		missing.Path = b.path(m.at.Child("runtime"))
	case found.spec.(*runtimeSpec).Disabled:
		b.refuse(field.Invalid(b.path(m.at.Child("runtime")), m.Runtime, "the runtime is disabled"))
	}
	if found == nil {
		b.Missing = append(b.Missing, missing)
	}
	return found
}

// protocol returns the version that the model names, or else KServe's default.
func (m *model) protocol() string {
	switch field := m.at.last.field; {
	case m.Protocol != "":
		return m.Protocol
	case field == "onnx", field == "huggingface", m.Format.Name == "triton", m.Format.Name == "vLLM":
		return "v2"
	}
	return "v1"
}

// bestRuntime returns the runtime that KServe would select, or nil.
func bestRuntime(runtimes []*stored, m *model, multiNode bool) *stored {
	protocol := m.protocol()
	type candidate struct {
		*stored
		priority int32
		protocol int
	}
	var candidates []candidate
	for _, r := range runtimes {
		spec := r.spec.(*runtimeSpec)
		if spec.Disabled || spec.MultiModel || (spec.WorkerSpec != nil) != multiNode ||
			len(spec.Protocols) > 0 && !slices.Contains(spec.Protocols, protocol) {
			continue
		}
		for _, format := range spec.Formats {
			if format.AutoSelect && format.Name == m.Format.Name && (m.Format.Version == "" || format.Version == m.Format.Version) {
				candidates = append(candidates, candidate{r, format.Priority, protocolRank(spec.Protocols)})
			}
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.protocol, b.protocol),
			b.created.Compare(a.created), strings.Compare(a.name, b.name), strings.Compare(b.namespace, a.namespace))
	}).stored
}

func protocolRank(protocols []string) int {
	for rank, protocol := range [...]string{"v1", "v2", "grpc-v1", "grpc-v2"} {
		if slices.Contains(protocols, protocol) {
			return rank
		}
	}
	return math.MaxInt
}
