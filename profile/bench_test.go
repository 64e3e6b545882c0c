package profile_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/profile"
)

// serverPod is a model server's pod with the given number of environment variables.
func serverPod(variables int) string {
	var env []string
	for i := range variables {
		env = append(env, fmt.Sprintf(`{name: SETTING_%d, value: "value number %[1]d"}`, i))
	}
	return `containers: [{name: main, image: "registry.example.com/serving/vllm:0.9.1",
		args: [--model, /models/llm, --max-model-len, "32768", --port, "8000"], env: [` + strings.Join(env, ", ") + `],
		ports: [{name: http, containerPort: 8000}], resources: {limits: {nvidia.com/gpu: 2}},
		readinessProbe: {httpGet: {path: /health, port: http}, initialDelaySeconds: 60, periodSeconds: 5},
		volumeMounts: [{name: models, mountPath: /models}, {name: shm, mountPath: /dev/shm}]}],
		volumes: [{name: models, persistentVolumeClaim: {claimName: models}},
			{name: shm, emptyDir: {medium: Memory, sizeLimit: 2Gi}}]`
}

func rayCluster(groups int) string {
	template := `template: {spec: {` + serverPod(5) + `}}`
	var workers []string
	for i := range groups {
		workers = append(workers, fmt.Sprintf(`{groupName: group-%d, replicas: 2, %s}`, i, template))
	}
	return custom("ray.io/v1", "RayCluster",
		`headGroupSpec: {`+template+`}, workerGroupSpecs: [`+strings.Join(workers, ", ")+`]`)
}

// besideDecoding times a call, and reports it as a multiple of the time that
// encoding/json takes to decode its input. The two take turns, so that a busy
// machine slows both.
func besideDecoding(b *testing.B, call func() profile.Result, inputs ...*object) {
	var texts [][]byte
	for _, obj := range inputs {
		text, _ := obj.MarshalJSON()
		texts = append(texts, text)
	}
	accepted(b, call())
	var calling, decoding time.Duration
	for b.Loop() {
		start := time.Now()
		call()
		middle := time.Now()
		for _, text := range texts {
			var content map[string]any
			if err := json.Unmarshal(text, &content); err != nil {
				b.Fatal(err)
			}
		}
		calling, decoding = calling+middle.Sub(start), decoding+time.Since(middle)
	}
	b.ReportMetric(float64(calling.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(calling)/float64(decoding), "decodings/op")
	b.ReportMetric(float64(len(texts[0])), "input-bytes")
}

func BenchmarkApply(b *testing.B) {
	servingRuntime := func(name, resources string) string {
		edit := strings.NewReplacer("name: main", "name: kserve-container", "limits: {nvidia.com/gpu: 2}", resources)
		return `{apiVersion: serving.kserve.io/v1alpha1, kind: ClusterServingRuntime, metadata: {name: ` + name + `},
			spec: {` + edit.Replace(serverPod(5)) + `}}`
	}
	service := func(more string) string {
		return custom("serving.kserve.io/v1beta1", "InferenceService",
			`predictor: {model: {modelFormat: {name: vLLM}, storageUri: "s3://models/llm",
				args: [--max-model-len, "32768"], `+more+`}}`)
	}
	need := func(name, more string) string {
		return document(name, `identifiers: [`+cpu+`], accelerator: {vendor: nvidia, minMemory: 80Gi, `+more+`}`)
	}
	set := newSet(b, green, need("need", ""), need("gke", "dialects: [gke]"),
		servingRuntime("vllm", "limits: {nvidia.com/gpu: 2}"),
		servingRuntime("sized", "requests: {cpu: 2, memory: 8Gi}, limits: {cpu: 4, memory: 8Gi}"))
	run := func(name string, obj runtime.Object, input *object) {
		b.Run(name, func(b *testing.B) { besideDecoding(b, func() profile.Result { return set.Apply(obj) }, input) })
	}
	pod := `{` + serverPod(5) + `}`
	for _, c := range []struct{ name, profile, text string }{
		{"bare", "green", deployment(bare)},
		{"deployment", "green", deployment(serverPod(5))},
		{"deployment with a need", "need", deployment(serverPod(5))},
		{"deployment with a need on GKE", "gke", deployment(serverPod(5))},
		{"1000 variables", "green", deployment(serverPod(1000))},
		{"prefill and decode", "green", custom("serving.kserve.io/v1alpha1", "LLMInferenceService",
			`template: `+pod+`, prefill: {template: `+pod+`}`)},
		{"service with a runtime", "green", service("runtime: vllm")},
		{"service merged with a runtime", "green", service("runtime: sized, resources: {limits: {nvidia.com/gpu: 1}}")},
		{"20 groups", "green", rayCluster(20)},
		{"200 groups", "green", rayCluster(200)},
	} {
		obj := naming(b, c.profile, c.text)
		injected := accepted(b, set.Apply(obj))
		run(c.name+"/first", obj, obj)
		run(c.name+"/again", injected, injected)
	}
	needy := naming(b, "need", deployment(serverPod(5)))
	result := accepted(b, set.Apply(needy))
	b.Run("deployment with a need/only copying the result", func(b *testing.B) {
		besideDecoding(b, func() profile.Result { return profile.Result{Object: result.DeepCopy()} }, needy)
	})
	manifest := naming(b, "green", deployment(serverPod(5)))
	lastApplied, _ := manifest.MarshalJSON()
	applied := with(b, manifest, string(lastApplied), "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	live := accepted(b, set.Apply(applied))
	run("deployment/from kubectl apply", live, live)
	for name, spec := range map[string]string{"bare": bare, "deployment": serverPod(5)} {
		obj, typed := naming(b, "green", deployment(spec)), new(appsv1.Deployment)
		if errs := decode.Value(obj.Object, typed, nil); errs != nil {
			b.Fatal(errs)
		}
		typed.APIVersion, typed.Kind = "", "" // as a client gives it
		run(name+"/typed", typed, obj)
	}
}

func BenchmarkAdmit(b *testing.B) {
	set, manifest := newSet(b, green), naming(b, "green", deployment(serverPod(5)))
	running := accepted(b, set.Apply(manifest))
	for _, c := range []struct {
		name string
		obj  *object
	}{
		{"relabel", with(b, running, "b", "metadata", "labels", "team")},
		{"scale", with(b, running, int64(3), "spec", "replicas")},
		{"edit", replacing(b, running, "0.9.1", "0.9.2")},
		{"replace", manifest},
	} {
		b.Run(c.name, func(b *testing.B) {
			besideDecoding(b, func() profile.Result { return set.Admit(running, c.obj) }, c.obj, running)
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, name := range []string{"opendatahub-v1", "hwfit-v1alpha1"} {
		obj := parse(b, readFile(b, "testdata/formats/"+name+".yaml"))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := profile.Load(obj); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	p := load(b, green)
	typed := p.Pod().Spec.Containers[0].Resources
	b.ReportAllocs()
	for b.Loop() {
		if errs := p.Check(typed, nil); errs != nil {
			b.Fatal(errs)
		}
	}
}
