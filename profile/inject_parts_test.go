package profile_test

import (
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func trainingRuntime(policy, jobs string) string {
	return custom("trainer.kubeflow.org/v1alpha1", "TrainingRuntime",
		`mlPolicy: {`+policy+`}, template: {spec: {replicatedJobs: [`+jobs+`]}}`)
}

const (
	trainerLabel = `metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}`
	trainerJob   = `spec: {template: {spec: {containers: [{name: node, resources: {limits: {nvidia.com/gpu: 2}}}]}}}`
)

var trainJob = custom("trainer.kubeflow.org/v1alpha1", "TrainJob", `runtimeRef: {kind: TrainingRuntime, name: llm}`)

func TestResourcesThatAWriteWouldHideAreCopied(t *testing.T) {
	set := newSet(t, green, trainingRuntime("", `{name: node, template: {`+trainerLabel+`, `+trainerJob+`}}`))
	obj := parse(t, trainJob)
	got := accepted(t, set.ApplyNamed(obj, "green"))
	wantAt(t, got, "spec.trainer.resourcesPerNode.limits", `cpu: "2", nvidia.com/gpu: "2"`)
	wantSame(t, "applied again", got, accepted(t, set.Apply(got)))
	wantSame(t, "removed", obj, accepted(t, set.ApplyNamed(got, "")))
}

func TestAPartWithNoPlaceIsRefused(t *testing.T) {
	set := newSet(t, green, trainingRuntime("mpi: {}",
		`{name: launcher, template: {`+trainerLabel+`, `+trainerJob+`}}, {name: node, template: {`+trainerJob+`}}`))
	wantRefused(t, set.ApplyNamed(parse(t, trainJob), "green"), profile.OriginConflict,
		"metadata.annotations["+profile.NameAnnotation+"]: cannot set the resources of the pod set node")
}
