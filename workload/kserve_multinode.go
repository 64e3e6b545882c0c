package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
)

const workerContainer = "worker-container"

var firstContainerAt = At("containers").index(0)

// multiNode adds the workers of a predictor, and gives them and the head the
// GPUs that the controller computes.
func (b *builder) multiNode(head *PodSet, p *predictor, m *model, runtime *stored) {
	at := head.Spec.Child("workerSpec")
	inherited, byProcess := &workerSpec{}, false
	var base layer
	if runtime != nil {
		spec := runtime.spec.(*runtimeSpec)
		byProcess = spec.Annotations["multinode/executor-backend"] == "mp"
		if spec.WorkerSpec == nil {
			b.refuse(field.Forbidden(b.path(at), "the runtime "+runtime.name+" has no workerSpec"))
		} else {
			inherited = spec.WorkerSpec
			base = workerLayer(runtimePod(specAt.Child("workerSpec").object(runtime.object)))
		}
	}
	b.checkWorkerSpec(p.WorkerSpec, at)
	worker := b.add("worker", &b.merge(at, base, workerLayer(at.object(b.object))).Spec, at)
	worker.merged = true
	worker.needMain(workerContainer)
	if own := p.WorkerSpec.Containers; len(own) > 0 && own[0].Name != workerContainer {
		worker.Resources = at.Child("containers").index(0).Child("resources")
	}
	if m != nil {
		b.checkMultiNodeModel(m)
		b.attachModel(worker, m.uri(), m.at.Child("storageUri"))
	}
	b.scale(worker, 0, at.Child("pipelineParallelSize"))
	b.componentLabels(worker, &p.component, "predictor", p.Name, "-worker", inherited.Labels)
	head.Rollout = nil
	b.Whole = true
	if head.Main < 0 {
		return
	}

	tensor := max(b.count(cmp.Or(p.WorkerSpec.Tensor, inherited.Tensor), 1, at, "tensorParallelSize"), 1)
	pipeline := max(b.count(cmp.Or(p.WorkerSpec.Pipeline, inherited.Pipeline), 1, at, "pipelineParallelSize"), 1)
	names := b.gpuNames()
	headName, h := gpuRequest(head, names)
	workerName, w := gpuRequest(worker, names)
	total := times(tensor, pipeline)
	switch {
	case byProcess:
		worker.Count, h, w = pipeline-1, tensor, tensor
	case w > 0 && max(h, w) >= total:
		h = total
	case w > 0:
		worker.Count = (total - 1) / w
		if rest := total - w*worker.Count; h == 0 {
			h = rest
		} else if h < rest {
			const format = "the head and %d workers of %d GPUs must hold the %d GPUs of the parallelism"
			path := b.path(head.Resources.Child("requests", string(headName)))
			b.refuse(field.Invalid(path, h, fmt.Sprintf(format, worker.Count, w, total)))
		}
	default:
		h, w = max(h, 1), 1
		worker.Count = max(total-h, 0)
	}
	head.setGPUs(headName, h)
	worker.setGPUs(workerName, w)
}

func (b *builder) checkWorkerSpec(spec *workerSpec, at Location) {
	if n := len(spec.Containers); n > 1 {
		b.refuse(field.TooMany(b.path(at.Child("containers")), n, 1))
	}
	b.refuseZero(spec.Tensor, at, "tensorParallelSize")
	b.refuseZero(spec.Pipeline, at, "pipelineParallelSize")
}

// checkMultiNodeModel refuses what every version of KServe does in a service with workers.
func (b *builder) checkMultiNodeModel(m *model) {
	if scheme, _, _ := strings.Cut(m.StorageURI, "://"); scheme != "pvc" && scheme != "oci" {
		const detail = "must start with pvc:// or oci:// in a service with a workerSpec"
		b.refuse(field.Invalid(b.path(m.at.Child("storageUri")), field.OmitValueType{}, detail))
	}
	const autoscaler = kserveGroup + "/autoscalerClass"
	if class := b.Meta.Annotations[autoscaler]; class != "none" && class != "external" {
		const detail = "must be none in a service with a workerSpec, or external up to KServe 0.15.0"
		b.refuse(field.Invalid(b.path(annotationsAt.Child(autoscaler)), class, detail))
	}
	for i, variable := range m.Env {
		if variable.Name == "TENSOR_PARALLEL_SIZE" || variable.Name == "PIPELINE_PARALLEL_SIZE" {
			detail := variable.Name + " is set by KServe, from the workerSpec"
			b.refuse(field.Forbidden(b.path(m.at.Child("env").index(i)), detail))
		}
	}
}

// workerLayer makes a layer of a workerSpec, whose one container may have any name.
func workerLayer(spec map[string]any) layer {
	if first := firstContainerAt.object(spec); first != nil {
		spec = withField(spec, "containers", []any{withField(first, "name", workerContainer)})
	}
	return layer{spec: spec}
}

// gpuNames returns the resources that KServe takes for GPUs, the default first.
func (b *builder) gpuNames() []corev1.ResourceName {
	const annotation = kserveGroup + "/gpu-resource-types"
	var extra []corev1.ResourceName
	if text := b.Meta.Annotations[annotation]; text != "" && json.Unmarshal([]byte(text), &extra) != nil {
		b.refuse(field.Invalid(b.path(annotationsAt.Child(annotation)), text, "must be a JSON list of resource names"))
	}
	return append([]corev1.ResourceName{nvidiaGPU, "amd.com/gpu", "intel.com/gpu", "habana.ai/gaudi"}, extra...)
}

// gpuRequest returns the GPU that the main container uses and its request. A
// limit names the GPU, but is not counted.
func gpuRequest(s *PodSet, names []corev1.ResourceName) (corev1.ResourceName, int) {
	asked := &s.Declared.Containers[s.Main].Resources
	for _, name := range names {
		if n, _ := quantity.Units(asked.Requests[name]); n > 0 {
			return name, saturate(n)
		}
	}
	for _, name := range names {
		if limit := asked.Limits[name]; !limit.IsZero() {
			return name, 0
		}
	}
	return names[0], 0
}

func (s *PodSet) setGPUs(name corev1.ResourceName, n int) {
	own, q := s.editMain(), *resource.NewQuantity(int64(n), resource.DecimalSI)
	own.Requests[name], own.Limits[name] = q, q
}
