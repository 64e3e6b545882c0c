package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/text"
)

// What a TrainJob may override in a pod of its runtime, in one version of Trainer or another.
var (
	overridablePodFields = []string{
		"affinity", "containers", "imagePullSecrets", "initContainers", "nodeSelector", "schedulingGates",
		"securityContext", "serviceAccountName", "targetJobs", "terminationGracePeriodSeconds",
		"tolerations", "volumes",
	}
	overridableContainerFields = []string{"env", "name", "securityContext", "volumeMounts"}
)

// An override is a part of a TrainJob that changes the pod spec of an entry of its runtime.
type override struct {
	entry   string
	entryAt Location // of the name
	pod     *corev1.PodSpec
	podAt   Location
}

// checkOverrides refuses the overrides that Trainer would, given the entries of the runtime.
func (b *builder) checkOverrides(spec *trainJobSpec, jobs []replicatedJob) {
	check := func(pod *corev1.PodSpec, podAt Location, targets []named, targetAt func(int) Location) {
		b.checkOverriddenFields(pod, podAt)
		for i, target := range targets {
			if len(b.Missing) == 0 {
				b.checkTarget(override{target.Name, targetAt(i).Child("name"), pod, podAt}, jobs)
			}
		}
	}
	for i := range spec.SpecOverrides {
		o, at := &spec.SpecOverrides[i], specAt.Child("podSpecOverrides").index(i)
		check(&o.PodSpec, at, o.Targets, at.Child("targetJobs").index)
	}
	for i := range spec.TemplateOverrides {
		o, at := &spec.TemplateOverrides[i], specAt.Child("podTemplateOverrides").index(i)
		check(&o.Spec, at.Child("spec"), o.Targets, at.Child("targetJobs").index)
	}
	for i := range spec.Patches {
		patched := spec.Patches[i].Runtime.Template.Spec.Jobs
		for j := range patched {
			at := jobsIn(patchesAt.index(i).Child("trainingRuntimeSpec")).index(j)
			pod, itself := &patched[j].Template.Spec.Template.Spec, func(int) Location { return at }
			check(pod, podIn(at).Child("spec"), []named{{patched[j].Name}}, itself)
		}
	}
}

func (b *builder) checkOverriddenFields(pod *corev1.PodSpec, podAt Location) {
	allowOnly := func(at Location, allowed []string) {
		object := at.object(b.object)
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if object[name] != nil && !slices.Contains(allowed, name) {
				const detail = "a TrainJob cannot override this field: set it in the runtime or in spec.trainer"
				b.refuse(field.Forbidden(b.path(at.Child(name)), detail))
			}
		}
	}
	allowOnly(podAt, overridablePodFields)
	for i := range pod.Containers {
		allowOnly(podAt.Child("containers").index(i), overridableContainerFields)
	}
	for i := range pod.InitContainers {
		allowOnly(podAt.Child("initContainers").index(i), overridableContainerFields)
	}
}

// checkTarget refuses an override of an entry or a container that the runtime lacks.
func (b *builder) checkTarget(o override, jobs []replicatedJob) {
	i := slices.IndexFunc(jobs, func(job replicatedJob) bool { return job.Name == o.entry })
	if i < 0 {
		names := text.Each(jobs, func(job replicatedJob) string { return job.Name })
		b.refuse(field.NotSupported(b.path(o.entryAt), o.entry, names))
		return
	}
	base := &jobs[i].Template.Spec.Template.Spec
	checkList := func(list string, containers []corev1.Container) {
		for j := range containers {
			name := containers[j].Name
			if indexOf(base.Containers, name) < 0 && indexOf(base.InitContainers, name) < 0 {
				path := b.path(o.podAt.Child(list).index(j).Child("name"))
				b.refuse(field.Invalid(path, name, "must name a container of the runtime's job "+o.entry))
			}
		}
	}
	checkList("containers", o.pod.Containers)
	checkList("initContainers", o.pod.InitContainers)
}
