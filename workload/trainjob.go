package workload

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	trainerNode = "node" // names both the container and the usual entry
	stepLabel   = trainerGroup + "/trainjob-ancestor-step"

	// patchManager owns the entry of runtimePatches that edits are written to.
	patchManager = "hwfit.io/profile"
)

var (
	runtimeRefAt  = specAt.Child("runtimeRef")
	runtimeJobsAt = jobsIn(specAt)
	patchesAt     = specAt.Child("runtimePatches")
	nodesAt       = specAt.Child("trainer", "numNodes")
	resourcesAt   = specAt.Child("trainer", "resourcesPerNode")
)

type trainJobSpec struct {
	Suspend     bool              `json:"suspend"`
	Annotations map[string]string `json:"annotations"`
	RuntimeRef  struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
	} `json:"runtimeRef"`
	Trainer struct {
		NumNodes  *int32                       `json:"numNodes"`
		Resources *corev1.ResourceRequirements `json:"resourcesPerNode"`
	} `json:"trainer"`
	Patches []struct {
		Runtime trainingRuntimeSpec `json:"trainingRuntimeSpec"`
	} `json:"runtimePatches"`

	// What Trainer 2.1 and 2.0 have in place of runtimePatches.
	TemplateOverrides []struct {
		corev1.PodTemplateSpec
		Targets []named `json:"targetJobs"`
	} `json:"podTemplateOverrides"`
	SpecOverrides []struct {
		corev1.PodSpec
		Targets []named `json:"targetJobs"`
	} `json:"podSpecOverrides"`
}

// trainingRuntimeSpec is that of a TrainingRuntime or a ClusterTrainingRuntime.
type trainingRuntimeSpec struct {
	Policy struct {
		NumNodes *int32 `json:"numNodes"`
		MPI      *struct {
			LauncherIsNode bool `json:"runLauncherAsNode"`
		} `json:"mpi"`
	} `json:"mlPolicy"`
	Template struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     jobSetSpec        `json:"spec"`
	} `json:"template"`
}

// jobsIn returns the location of the entries, given that of a runtime's spec.
func jobsIn(runtimeAt Location) Location {
	return runtimeAt.Child("template", "spec", "replicatedJobs")
}

// podIn returns the location of the pod template, given that of an entry.
func podIn(jobAt Location) Location { return jobAt.Child("template", "spec", "template") }

func readTrainJob(b *builder, spec *trainJobSpec) {
	runtime, object := b.trainingRuntime(spec)
	annotations := spec.jobSetAnnotations(runtime)

	nodes := b.trainingNodes(spec, runtime)
	mpi, jobs := runtime.Policy.MPI, runtime.Template.Spec.Jobs
	isTrainer := func(job replicatedJob) bool { return job.Template.Labels[stepLabel] == "trainer" }
	labelled := slices.ContainsFunc(jobs, isTrainer)

	for i, job := range jobs {
		scaled := isTrainer(job)
		if mpi != nil || !labelled {
			scaled = job.Name == trainerNode
		}
		// A launcher that is no node takes resourcesPerNode all the same, and the nodes do not.
		bothTrain := mpi != nil && mpi.LauncherIsNode
		trains := scaled || isTrainer(job) && bothTrain
		sized := isTrainer(job) || scaled && (bothTrain || !labelled)

		base := templateLayer(podIn(runtimeJobsAt.index(i)).object(object))
		layers, podAt := b.trainJobLayers([]layer{base}, spec, job.Name)
		if resources := resourcesAt.object(b.object); sized && resources != nil {
			node := map[string]any{"name": trainerNode, "resources": resources}
			layers = append(layers, layer{spec: map[string]any{"containers": []any{node}}})
		}
		job.Template.Spec.Template = *b.merge(podAt, layers...)
		runtime.countPods(&job, isTrainer(job) || sized && !labelled, scaled, nodes)

		s := b.replicatedJob(&job, runtimeRefAt, annotations)
		b.mountSharedClaims(s, runtime.Template.Spec.Claims, runtimeRefAt)
		s.Spec, s.metadata = podAt, podAt.parent().Child("metadata")
		s.CountPath, s.PerJob = nil, 0
		s.merged, s.Auxiliary = true, !trains
		s.setMain(s.Main)
		s.editTrainJob(spec, sized)
		if scaled {
			b.scale(s, s.Count, nodesAt)
		}
	}
	b.Suspended = spec.Suspend
	b.jobSet(jobs, runtimeRefAt)
	b.checkOverrides(spec, jobs)
}

// trainingNodes returns the pods that a job asks of the entry that it scales, or nil.
func (b *builder) trainingNodes(spec *trainJobSpec, runtime *trainingRuntimeSpec) *int32 {
	if spec.Trainer.NumNodes == nil {
		return nil
	}
	nodes := b.count(spec.Trainer.NumNodes, 1, nodesAt)
	if mpi := runtime.Policy.MPI; mpi != nil && mpi.LauncherIsNode {
		nodes = max(nodes-1, 1)
	}
	return new(int32(nodes))
}

// countPods sets the pods of a copy of an entry. The runtime's numNodes goes to the
// trainer's, even if that is a launcher, and then the job's nodes to the scaled one.
func (r *trainingRuntimeSpec) countPods(job *replicatedJob, isTrainer, scaled bool, nodes *int32) {
	pods := job.Template.Spec.Parallelism
	if isTrainer {
		pods, job.Replicas = r.Policy.NumNodes, nil
	}
	if scaled {
		pods = cmp.Or(nodes, pods)
	}
	pods = cmp.Or(pods, new(int32(1)))
	job.Template.Spec.Parallelism, job.Template.Spec.Completions = pods, pods
}

// editTrainJob says what a TrainJob can change of one entry of its runtime. A
// sized entry is one that takes resourcesPerNode.
func (s *PodSet) editTrainJob(spec *trainJobSpec, sized bool) {
	if sized {
		s.needMain(trainerNode)
		s.Resources = resourcesAt
		s.Replaced = []Part{PartResources} // before Trainer 2.3
	} else {
		s.setReadOnly("Trainer does not give resourcesPerNode to this job; set them in the runtime", PartResources)
	}
	s.setReadOnly("a TrainJob cannot hold resource claims; set them in the runtime", PartResourceClaims)
	if len(spec.SpecOverrides) > 0 && len(spec.TemplateOverrides) == 0 {
		s.setReadOnly("podSpecOverrides cannot hold an affinity", PartAffinity)
	}
}

func (spec *trainJobSpec) jobSetAnnotations(runtime *trainingRuntimeSpec) map[string]string {
	annotations := cloned(runtime.Template.Metadata.Annotations)
	maps.Copy(annotations, spec.Annotations)
	for _, patch := range spec.Patches {
		maps.Copy(annotations, patch.Runtime.Template.Metadata.Annotations)
	}
	return annotations
}

// trainingRuntime returns the runtime of a job, typed and unstructured. For one
// that is missing it returns the least that a runtime holds.
func (b *builder) trainingRuntime(spec *trainJobSpec) (*trainingRuntimeSpec, map[string]any) {
	kind, namespace := clusterTrainingRuntime, ""
	if spec.RuntimeRef.Kind == trainingRuntime.Kind {
		kind, namespace = trainingRuntime, b.namespace
	}
	if found := b.reader.find(kind, spec.RuntimeRef.Name, namespace); found != nil {
		return found.spec.(*trainingRuntimeSpec), found.object
	}
	b.Missing = append(b.Missing, Reference{kind.Kind, namespace, spec.RuntimeRef.Name, b.path(runtimeRefAt)})
	least := new(trainingRuntimeSpec)
	least.Template.Spec.Jobs = []replicatedJob{{Name: trainerNode}}
	return least, nil
}

// trainJobLayers appends the overrides of one entry of the runtime, and says
// where that entry's pod spec is edited: in the style of the job's own overrides.
func (b *builder) trainJobLayers(layers []layer, spec *trainJobSpec, entry string) (_ []layer, podAt Location) {
	inPatch := func(patchAt Location) Location {
		return podIn(jobsIn(patchAt.Child("trainingRuntimeSpec")).item("name", entry))
	}
	podAt = inPatch(patchesAt.item("manager", patchManager)).Child("spec")
	targeting := func(list Location) Location { return list.item("targetJobs", []any{map[string]any{"name": entry}}) }

	for i := range spec.SpecOverrides {
		override, list := &spec.SpecOverrides[i], specAt.Child("podSpecOverrides")
		podAt = targeting(list)
		if slices.Contains(override.Targets, named{entry}) {
			layers = append(layers, layer{spec: list.index(i).object(b.object)})
		}
	}
	for i := range spec.TemplateOverrides {
		override, list := &spec.TemplateOverrides[i], specAt.Child("podTemplateOverrides")
		podAt = targeting(list).Child("spec")
		if slices.Contains(override.Targets, named{entry}) {
			layers = append(layers, templateLayer(list.index(i).object(b.object)))
		}
	}
	for i := range spec.Patches {
		layers = append(layers, templateLayer(inPatch(patchesAt.index(i)).object(b.object)))
	}
	return layers, podAt
}
