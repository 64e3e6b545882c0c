package workload_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

func asJSON(t testing.TB, object map[string]any) *runtime.Unknown {
	t.Helper()
	data, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	return &runtime.Unknown{Raw: data}
}

func TestScenarios(t *testing.T) {
	for _, s := range scenarios(t) {
		t.Run(s.Name, func(t *testing.T) {
			before := runtime.DeepCopyJSON(s.Object)
			expect(t, "unstructured", summary(s.reader.Read(&unstructured.Unstructured{Object: s.Object}, "")), s.Want)
			expect(t, "JSON", summary(s.reader.Read(asJSON(t, s.Object), "")), s.Want)
			expect(t, "the object afterwards", s.Object, before)
		})
	}
}

// damage replaces one value somewhere inside another.
func damage(t *rapid.T, value any) any {
	deeper := rapid.IntRange(0, 9).Draw(t, "depth") > 0
	switch value := value.(type) {
	case map[string]any:
		if keys := slices.Sorted(maps.Keys(value)); deeper && len(keys) > 0 {
			key := rapid.SampledFrom(keys).Draw(t, "key")
			value[key] = damage(t, value[key])
			return value
		}
	case []any:
		if deeper && len(value) > 0 {
			i := rapid.IntRange(0, len(value)-1).Draw(t, "index")
			value[i] = damage(t, value[i])
			return value
		}
	}
	return runtime.DeepCopyJSONValue(rapid.SampledFrom([]any{
		nil, "", "1e999999999", true, int64(0), int64(-1), int64(1<<31 - 1), int64(1 << 40), 0.5,
		[]any{}, []any{nil}, []any{map[string]any{}}, map[string]any{},
	}).Draw(t, "value"))
}

func TestDamagedObjectsAreReadOrRefused(t *testing.T) {
	all := scenarios(t)
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range all {
			object := runtime.DeepCopyJSON(s.Object)
			object["spec"] = damage(t, object["spec"])
			w, err := s.reader.Read(&unstructured.Unstructured{Object: object}, "")
			_, invalid := errors.AsType[*workload.InvalidError](err)
			if invalid || errors.Is(err, workload.ErrUnknownKind) {
				continue
			} else if err != nil {
				t.Fatal(s.Name, err)
			}
			for _, set := range w.PodSets {
				hasMain, hasResources := set.Main >= 0, !set.Resources.IsZero()
				if set.Count < 0 || set.Main >= len(set.Declared.Containers) || hasMain != hasResources {
					t.Fatalf("%s: set %s has count %d and main %d", s.Name, set.Name, set.Count, set.Main)
				}
			}
		}
	})
}

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: llm}
spec:
  replicas: 10
  selector: {matchLabels: {app: llm}}
  template:
    metadata: {labels: {app: llm}}
    spec:
      nodeSelector: {nvidia.com/gpu.product: NVIDIA-L40S}
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
      - name: server
        image: example.com/server:1
        args: [--port, "8000"]
        env: [{name: MODEL, value: small}]
        ports: [{containerPort: 8000}]
        resources: {requests: {cpu: 4, memory: 16Gi}, limits: {nvidia.com/gpu: 1}}
`

func typedDeployment(t testing.TB) *appsv1.Deployment {
	t.Helper()
	d := new(appsv1.Deployment)
	if errs := decode.Value(parse(t, deployment).Object, d, nil); errs != nil {
		t.Fatal(errs)
	}
	d.APIVersion, d.Kind = "", "" // as an informer gives it
	return d
}

func TestTypedObjectIsReadInPlace(t *testing.T) {
	d := typedDeployment(t)
	before := d.DeepCopy()
	w, err := (*workload.Reader)(nil).Read(d, "ml")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "summary", summary(w, nil), summary(mustRead(t, deployment), nil))
	expect(t, "the object afterwards", d, before)
	expect(t, "namespace", w.PodSets[0].Pod().Namespace, "ml")
	if w.PodSets[0].Declared != &d.Spec.Template.Spec {
		t.Error("the pod spec was copied")
	}
}

func TestRollout(t *testing.T) {
	for strategy, want := range map[string]string{
		`{}`:               "surge 3, unavailable 2",
		`{type: Recreate}`: "",
		`{rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}`:    "surge 1, unavailable 0",
		`{rollingUpdate: {maxSurge: 0, maxUnavailable: 5%}}`:   "surge 0, unavailable 1",
		`{rollingUpdate: {maxSurge: 0%, maxUnavailable: 0}}`:   "spec.strategy.rollingUpdate.maxUnavailable",
		`{rollingUpdate: {maxSurge: "1"}}`:                     "spec.strategy.rollingUpdate.maxSurge",
		`{rollingUpdate: {maxSurge: +5%}}`:                     "spec.strategy.rollingUpdate.maxSurge",
		`{rollingUpdate: {maxSurge: -1}}`:                      "spec.strategy.rollingUpdate.maxSurge",
		`{type: Recreate, rollingUpdate: {maxUnavailable: 1}}`: "spec.strategy.rollingUpdate",
		`{type: recreate}`:                                     "spec.strategy.type",
	} {
		w, got := mustRead(t, deployment+"  strategy: "+strategy), ""
		if r := w.PodSets[0].Rollout; len(w.Refusals) > 0 {
			got = w.Refusals[0].Field
		} else if r != nil {
			got = fmt.Sprintf("surge %d, unavailable %d", r.MaxSurge, r.MaxUnavailable)
		}
		expect(t, strategy, got, want)
	}
}

func TestMainContainer(t *testing.T) {
	const gpu = "resources: {limits: {amd.com/gpu: 1}}"
	for pod, want := range map[string]int{
		`spec: {containers: [{name: a}, {name: b}]}`:                      0,
		`spec: {containers: [{name: istio-proxy}, {name: b}]}`:            1,
		`spec: {containers: [{name: a}, {name: b, ` + gpu + `}]}`:         1,
		`spec: {containers: [{name: a, ` + gpu + `}, {name: main}]}`:      1,
		`spec: {containers: [{name: a}, {name: b}]}, metadata: {name: b}`: 1,
		`spec: {containers: [{name: a-proxy}, {name: b-proxy}]}`:          0,
		`spec: {containers: [{name: main}, {name: b}]},
			metadata: {annotations: {kubectl.kubernetes.io/default-container: b}}`: 1,
		`spec: {containers: [{name: ui}, {name: vllm-server}]}`:                  1,
		`spec: {containers: [{name: vault-agent}, {name: modelcar}, {name: c}]}`: 2,
		`spec: {}`: -1,
	} {
		expect(t, pod, mustRead(t, "{apiVersion: v1, kind: Pod, "+pod+"}").PodSets[0].Main, want)
	}
}

func TestRivalsAreOnlyOfAGuess(t *testing.T) {
	const pod = `spec: {containers: [{name: node}, {name: a-proxy}, {name: b}]}`
	guessed := mustRead(t, `{apiVersion: v1, kind: Pod, `+pod+`}`).PodSets[0]
	expect(t, "rivals", guessed.Rivals, []int{2})
	expect(t, "the rival's resources", guessed.WithMain(2).Resources.String(), "spec.containers[name=b].resources")
	named := mustRead(t, `{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob,
		spec: {podTemplateOverrides: [{targetJobs: [{name: node}], `+pod+`}]}}`)
	expect(t, "rivals where the kind names the container", named.PodSets[0].Rivals, nil)
}

func TestStatefulSetClaimsBecomeVolumes(t *testing.T) {
	statefulSet := strings.Replace(deployment, "Deployment", "StatefulSet", 1)
	w := mustRead(t, statefulSet+"  volumeClaimTemplates: [{metadata: {name: cache}}]")
	s := w.PodSets[0]
	if v := s.Template.Spec.Volumes; len(v) != 1 || v[0].Ephemeral == nil || s.Declared.Volumes != nil || !w.Ordered {
		t.Errorf("volumes %v, declared %v, ordered %v", v, s.Declared.Volumes, w.Ordered)
	}
}

func TestLabels(t *testing.T) {
	want := map[string]map[string]string{
		"kserve/custom components get stock defaults and inherit nothing": {
			"serving.kserve.io/inferenceservice": "a", "component": "predictor",
		},
		"kserve-llm/configs add pods, and later ones win": {
			"llm-d.ai/role": "decode", "app.kubernetes.io/component": "llminferenceservice-workload",
		},
		"kserve-llm/no template at all": {
			"llm-d.ai/role": "both", "app.kubernetes.io/name": "a",
		},
		"leaderworkerset/subgroups divide the size": {
			"leaderworkerset.sigs.k8s.io/name": "a", "leaderworkerset.sigs.k8s.io/worker-index": "0",
		},
		"jobs/job set placed by selector": {
			"jobset.sigs.k8s.io/replicatedjob-name": "w", "batch.kubernetes.io/job-name": "a-w-0",
		},
		"jobs/PyTorchJob with keys in any case": {
			"training.kubeflow.org/replica-type": "master", "training.kubeflow.org/job-role": "master",
		},
		"ray/a head alone runs the model": {
			"ray.io/node-type": "head", "ray.io/group": "headgroup",
		},
	}
	for _, s := range scenarios(t) {
		w, err := s.reader.Read(&unstructured.Unstructured{Object: s.Object}, "")
		if err != nil {
			continue
		}
		for key, value := range want[s.Name] {
			expect(t, s.Name+": "+key, w.PodSets[0].Template.Labels[key], value)
		}
		delete(want, s.Name)
		for _, set := range w.PodSets {
			if w.Selector != nil && len(w.Refusals) == 0 && !w.Owns(w.Meta.Namespace, "pod", set.Template.Labels) {
				t.Errorf("%s does not own its pods of %s", s.Name, set.Name)
			}
		}
	}
	expect(t, "cases not found", len(want), 0)
}

func TestOwns(t *testing.T) {
	const hash = "pod-template-hash"
	type labels = map[string]string
	named := func(apiVersion, kind string) string {
		return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: llm}}"
	}
	statefulSet := strings.Replace(deployment, "Deployment", "StatefulSet", 1)
	for _, test := range []struct {
		object, pod string
		labels      labels
		want        bool
	}{
		{deployment, "llm-5d9c-abcde", labels{"app": "llm", hash: "5d9c"}, true},
		{deployment, "written-by-hand", labels{"app": "llm"}, true},
		{deployment, "llm-canary-5d9c-abcde", labels{"app": "llm", hash: "5d9c"}, false},
		{deployment, "llm-5d9c-abcde", labels{"app": "other"}, false},
		{strings.Replace(deployment, "{name: llm}", "{generateName: llm-}", 1), "llm-1", labels{"app": "llm"}, false},
		{statefulSet, "llm-0", labels{"app": "llm", appsv1.StatefulSetPodNameLabel: "llm-0"}, true},
		{statefulSet, "llm-b-0", labels{"app": "llm", appsv1.StatefulSetPodNameLabel: "llm-b-0"}, false},
		{named("v1", "Pod"), "llm", nil, true},
		{named("v1", "Pod"), "llm-2", nil, false},
		{named("batch/v1", "Job"), "a", labels{"job-name": "llm"}, true},
		{named("batch/v1", "CronJob"), "a", labels{"batch.kubernetes.io/job-name": "llm-29001234"}, true},
		{named("batch/v1", "CronJob"), "a", labels{"batch.kubernetes.io/job-name": "llm-nightly"}, false},
		{named("ray.io/v1", "RayService"), "a", labels{"ray.io/cluster": "llm-x7k2p"}, true},
		{named("ray.io/v1", "RayService"), "a", labels{"ray.io/cluster": "llm-big-x7k2p"}, false},
		{named("ray.io/v1", "RayJob"), "a", labels{"job-name": "llm"}, true},
	} {
		w := mustRead(t, test.object)
		if got := w.Owns("default", test.pod, test.labels); got != test.want || w.Owns("other", test.pod, test.labels) {
			t.Errorf("%s owns %s %v: got %v", w.Kind.Kind, test.pod, test.labels, got)
		}
	}
}

func TestBadArguments(t *testing.T) {
	r := new(workload.Reader)
	for _, obj := range []runtime.Object{
		nil, (*appsv1.Deployment)(nil), (*unstructured.Unstructured)(nil), &runtime.Unknown{Raw: []byte("{")},
	} {
		_, err := r.Read(obj, "")
		if err == nil || errors.Is(err, workload.ErrUnknownKind) || r.Set(obj) == nil || r.Delete(obj) == nil {
			t.Errorf("%T: got %v", obj, err)
		}
	}
	if (*workload.Reader)(nil).Set(parse(t, servingRuntime)) == nil {
		t.Error("a nil reader took a runtime")
	}
}
