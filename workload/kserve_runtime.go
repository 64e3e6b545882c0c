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
	var found *stored
	at := m.at
	if m.Runtime == "" {
		found = cmp.Or(
			bestRuntime(b.reader.list(servingRuntime, b.namespace), m, multiNode),
			bestRuntime(b.reader.list(clusterServingRuntime, ""), m, multiNode))
	} else {
		at = at.Child("runtime")
		found = cmp.Or(
			b.reader.find(servingRuntime, m.Runtime, b.namespace),
			b.reader.find(clusterServingRuntime, m.Runtime))
	}
	if found == nil {
		b.Missing = append(b.Missing, Reference{servingRuntime.Kind, b.namespace, m.Runtime, b.path(at)})
	} else if found.spec.(*runtimeSpec).Disabled {
		b.refuse(field.Invalid(b.path(at), m.Runtime, "the runtime is disabled"))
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
		speaksProtocol := len(spec.Protocols) == 0 || slices.Contains(spec.Protocols, protocol)
		hasWorkers := spec.WorkerSpec != nil
		if spec.Disabled || spec.MultiModel || hasWorkers != multiNode || !speaksProtocol {
			continue
		}
		for _, format := range spec.Formats {
			hasVersion := m.Format.Version == "" || format.Version == m.Format.Version
			if format.AutoSelect && format.Name == m.Format.Name && hasVersion {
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
