package workload

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/text"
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
	Formats     []runtimeFormat   `json:"supportedModelFormats"`
}

type modelFormat struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (f modelFormat) String() string { return strings.TrimSpace(f.Name + " " + f.Version) }

type runtimeFormat struct {
	modelFormat
	AutoSelect bool  `json:"autoSelect"`
	Priority   int32 `json:"priority"`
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
	} else {
		b.checkRuntime(found.spec.(*runtimeSpec), found.name, m, at)
	}
	return found
}

// checkRuntime refuses a runtime, which is chosen at the location, that KServe makes no pod from.
func (b *builder) checkRuntime(spec *runtimeSpec, name string, m *model, at Location) {
	if spec.Disabled {
		b.refuse(field.Invalid(b.path(at), name, "the runtime is disabled"))
	}
	if spec.MultiModel { // it is ModelMesh's, which has rules of its own
		return
	}
	if len(spec.Containers) > 0 && indexOf(spec.Containers, kserveContainer) < 0 {
		b.refuse(field.Invalid(b.path(at), name, "the runtime has no container named "+kserveContainer))
	}
	if m.Protocol != "" && !spec.speaks(m.Protocol) {
		detail := "the runtime " + name + " speaks only " + strings.Join(spec.Protocols, ", ")
		b.refuse(field.Invalid(b.path(m.at.Child("protocolVersion")), m.Protocol, detail))
	}
	if m.Format.Name != "" && len(spec.Formats) > 0 && !slices.ContainsFunc(spec.Formats, m.hasFormat) {
		formats := text.Each(spec.Formats, runtimeFormat.String)
		detail := "the runtime " + name + " serves only " + strings.Join(formats, ", ")
		b.refuse(field.Invalid(b.path(m.at.Child("modelFormat")), m.Format.String(), detail))
	}
}

func (r *runtimeSpec) speaks(protocol string) bool {
	return len(r.Protocols) == 0 || slices.Contains(r.Protocols, protocol)
}

func (m *model) hasFormat(f runtimeFormat) bool {
	return f.Name == m.Format.Name && (m.Format.Version == "" || f.Version == m.Format.Version)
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
		hasWorkers := spec.WorkerSpec != nil
		if spec.Disabled || spec.MultiModel || hasWorkers != multiNode || !spec.speaks(protocol) {
			continue
		}
		for _, format := range spec.Formats {
			if format.AutoSelect && m.hasFormat(format) {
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
