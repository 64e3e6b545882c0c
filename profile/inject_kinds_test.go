package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func custom(apiVersion, kind, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: llm, namespace: ml}, spec: {%s}}",
		apiVersion, kind, spec)
}

func inferenceService(spec string) string {
	return custom("serving.kserve.io/v1beta1", "InferenceService", spec)
}

func servingRuntime(spec string) string {
	return custom("serving.kserve.io/v1alpha1", "ServingRuntime", spec)
}

const model = `modelFormat: {name: vllm}, runtime: llm`

func TestKinds(t *testing.T) {
	const template = `{spec: {` + bare + `}}`
	trainingRuntime := custom("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", `
		template: {spec: {replicatedJobs: [{name: node, template: {
		metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}},
			spec: {template: {spec: {containers: [{name: node}]}}}}}]}}`)
	set := newSet(t, green, red, trainingRuntime)
	for text, pods := range map[string]int{
		custom("v1", "Pod", bare):                                                 1,
		custom("apps/v1", "DaemonSet", `template: `+template):                     1,
		custom("apps/v1", "StatefulSet", `replicas: 0, template: `+template):      1,
		custom("batch/v1", "Job", `suspend: true, template: `+template):           1,
		inferenceService(`predictor: {sklearn: {}}, transformer: {` + bare + `}`): 1,
		inferenceService(`predictor: {containers: [{image: unnamed}]}`):           1,
		inferenceService(`predictor: {model: {` + model + `}, workerSpec: {}}`):   2,
		custom("serving.kserve.io/v1alpha2", "LLMInferenceService",
			`prefill: {}, router: {scheduler: {}}`): 2,
		custom("odin.moreh.io/v1alpha1", "InferenceService",
			`parallelism: {pipeline: 2}, workerTemplate: `+template): 1,
		custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
			`leaderWorkerTemplate: {size: 1, workerTemplate: `+template+`}`): 1,
		custom("jobset.x-k8s.io/v1alpha2", "JobSet",
			`replicatedJobs: [{name: a, template: {spec: {template: `+template+`}}}]`): 1,
		custom("kubeflow.org/v1", "PyTorchJob",
			`pytorchReplicaSpecs: {Master: {template: `+template+`}, Worker: {template: `+template+`}}`): 2,
		custom("trainer.kubeflow.org/v1alpha1", "TrainJob",
			`runtimeRef: {kind: TrainingRuntime, name: llm}`): 1,
		custom("ray.io/v1", "RayCluster", `headGroupSpec: {template: `+template+`},
			workerGroupSpecs: [{groupName: a, template: `+template+`},
				{groupName: b, replicas: 2, template: `+template+`}]`): 2,
	} {
		obj := parse(t, text)
		t.Run(obj.GetKind(), func(t *testing.T) {
			got := accepted(t, set.ApplyNamed(obj, "green"))
			spec := fmt.Sprint(got.Object["spec"])
			wantSame(t, "selectors in "+spec, pods, strings.Count(spec, "pool:green"))
			wantSame(t, "requests and limits in "+spec, 2*pods, strings.Count(spec, "nvidia.com/gpu:1"))
			wantSame(t, "applied again", got, accepted(t, set.Apply(got)))
			wantSame(t, "switched", accepted(t, set.ApplyNamed(obj, "red")), accepted(t, set.ApplyNamed(got, "red")))
			wantSame(t, "removed", obj, accepted(t, set.ApplyNamed(got, "")))
		})
	}
}

func TestWhatARuntimeSetsStays(t *testing.T) {
	both := strings.Replace(green, "node: {", "node: {nodeAffinity: {"+required(terms("p"))+"}, ", 1)
	set := newSet(t, both, servingRuntime(`tolerations: [{key: inherited}], `+requiring("a")+`,
		containers: [{name: kserve-container, resources: {requests: {cpu: 4}, limits: {nvidia.com/gpu: 2}}}]`))
	obj := parse(t, inferenceService(`predictor: {model: {`+model+`}}`))
	r := set.ApplyNamed(obj, "green")
	wantAt(t, accepted(t, r), "spec.predictor", `model: {`+model+`,
		resources: {requests: {nvidia.com/gpu: "2"}, limits: {cpu: "4"}}},
		nodeSelector: {pool: green}, tolerations: [{key: inherited}, {key: gpu, operator: Exists}], `+requiring("a p"))
	wantSame(t, "warnings", nil, r.Warnings)
	wantSame(t, "applied again", r.Object, accepted(t, set.Apply(r.Object)))
	wantSame(t, "removed", obj, accepted(t, set.ApplyNamed(r.Object, "")))
}

func TestWhatARuntimeSetsIsChecked(t *testing.T) {
	obj := parse(t, inferenceService(`predictor: {model: {`+model+`}}`))
	sized := servingRuntime(`containers: [{name: kserve-container, resources: {limits: {nvidia.com/gpu: 8}}}]`)
	set := newSet(t, green, sized)
	wantRefused(t, set.ApplyNamed(obj, "green"), profile.OriginBounds,
		"spec.predictor.model.resources.limits[nvidia.com/gpu]: maximum...comes from a runtime")

	wantWords(t, fmt.Sprint(newSet(t, green).ApplyNamed(obj, "green").Warnings), "ServingRuntime", "not supplied")
}

func TestParallelismIsNoWayRoundTheMaximum(t *testing.T) {
	set := newSet(t, green, servingRuntime(`annotations: {multinode/executor-backend: mp},
		containers: [{name: kserve-container}], workerSpec: {containers: [{name: worker-container}]}`))
	sized := func(tensor string) *object {
		return parse(t, inferenceService(`predictor: {model: {`+model+`},
			workerSpec: {pipelineParallelSize: 2, tensorParallelSize: `+tensor+`}}`))
	}
	running := accepted(t, set.ApplyNamed(sized("4"), "green"))
	want := []string{
		`spec.predictor.model.resources.limits[nvidia.com/gpu]: "8"...parallelism`,
		`spec.predictor.workerSpec.containers[0].resources.limits[nvidia.com/gpu]: "8"`,
	}
	wantRefused(t, set.ApplyNamed(sized("8"), "green"), profile.OriginBounds, want...)
	raised := replacing(t, running, `"tensorParallelSize":4`, `"tensorParallelSize":8`)
	wantRefused(t, set.Admit(running, raised), profile.OriginBounds, want...)
}

func TestKServeRewritesTheFrameworkKey(t *testing.T) {
	set := newSet(t, green)
	service := parse(t, inferenceService(`predictor: {sklearn: {storageUri: x}}`))
	injected := accepted(t, set.ApplyNamed(service, "green"))
	rewritten := replacing(t, injected, `"sklearn":{`, `"model":{"modelFormat":{"name":"sklearn"},`)
	wantAt(t, accepted(t, set.ApplyNamed(rewritten, "")), "spec.predictor",
		`model: {modelFormat: {name: sklearn}, storageUri: x}`)
}
