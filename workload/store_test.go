package workload_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/workload"
)

const (
	servingRuntime = `{apiVersion: serving.kserve.io/v1alpha1, kind: ServingRuntime, metadata: {name: vllm}, spec: {
  containers: [{name: metrics},
	{name: kserve-container, env: [{name: TOKEN, value: secret}], resources: {limits: {cpu: 2}}}]}}`
	inferenceService = `{apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, metadata: {name: a},
		spec: {predictor: {
  containers: [{name: logs}], model: {runtime: vllm, args: [--fast], resources: {limits: {nvidia.com/gpu: 1}}}}}}`
)

func indexOf(pod *corev1.PodSpec, name string) int {
	return slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name })
}

func TestFieldPath(t *testing.T) {
	r := new(workload.Reader)
	if err := r.Set(parse(t, servingRuntime)); err != nil {
		t.Fatal(err)
	}
	w, err := r.Read(parse(t, inferenceService), "")
	if err != nil {
		t.Fatal(err)
	}
	s := &w.PodSets[0]
	container := func(name, rest string) string {
		return fmt.Sprintf("spec.containers[%d]%s", indexOf(&s.Template.Spec, name), rest)
	}
	for podField, want := range map[string]string{
		"spec":                    "spec.predictor",
		"spec.tolerations[1].key": "spec.predictor.tolerations[1].key",
		"metadata.labels[a]":      "spec.predictor.labels[a]",
		"spec.containers[99]":     "spec.predictor",
		container("kserve-container", ".resources.limits[cpu]"): "spec.predictor.model.resources.limits[cpu]",
		container("kserve-container", ".ports[0]"):              "spec.predictor.model.ports[0]",
		container("logs", ".resources"):                         "spec.predictor.containers[0].resources",
		container("metrics", ".resources"):                      "spec.predictor.containers[1].resources",
	} {
		expect(t, podField, s.FieldPath(podField), want)
	}
	plain := mustRead(t, deployment).PodSets[0]
	expect(t, "in a Deployment", plain.FieldPath("metadata.labels"), "spec.template.metadata.labels")

	main := s.Declared.Containers[s.Main]
	expect(t, "the object's own args", main.Args, []string{"--fast"})
	expect(t, "the runtime's environment", main.Env, nil)
}

func TestSetAndDelete(t *testing.T) {
	r, service := new(workload.Reader), parse(t, inferenceService)
	resolves := func(r *workload.Reader) bool {
		w, err := r.Read(service, "")
		return err == nil && len(w.Missing) == 0
	}
	given := parse(t, servingRuntime)
	if err := errors.Join(r.Set(given), r.Set(new(corev1.Node)), r.Delete(service)); err != nil {
		t.Fatal(err)
	}
	clear(given.Object["spec"].(map[string]any))
	w, _ := r.Read(service, "")
	expect(t, "containers after the caller changed the runtime", len(w.PodSets[0].Declared.Containers), 3)

	clone := r.Clone()
	if err := r.Delete(given); err != nil || resolves(r) || !resolves(clone) {
		t.Errorf("after Delete: %v, resolves %v, clone resolves %v", err, resolves(r), resolves(clone))
	}
	err := clone.Set(parse(t, strings.Replace(servingRuntime, "cpu: 2", "cpu: lots", 1)))
	if err == nil || !strings.Contains(err.Error(), "spec.containers[1].resources.limits[cpu]") || resolves(clone) {
		t.Errorf("a broken runtime: %v, resolves %v", err, resolves(clone))
	}

	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 50 {
				if err := r.Set(given); err != nil || !resolves(r.Clone()) || !resolves(r) {
					t.Errorf("concurrent use: %v", err)
				}
			}
		})
	}
	wg.Wait()
}

func TestLongListsAreNotMerged(t *testing.T) {
	r := new(workload.Reader)
	if err := r.Set(parse(t, servingRuntime)); err != nil {
		t.Fatal(err)
	}
	many := strings.Repeat("{name: logs},", 501)
	_, err := r.Read(parse(t, strings.Replace(inferenceService, "{name: logs}", many, 1)), "")
	if err == nil || !strings.Contains(err.Error(), "at most 500") {
		t.Errorf("got %v", err)
	}
}

func TestWrittenZeroWinsAndNullDoesNot(t *testing.T) {
	r := new(workload.Reader)
	spec := "spec: {hostNetwork: true, schedulerName: own, nodeSelector: {a: b, c: d},"
	if err := r.Set(parse(t, strings.Replace(servingRuntime, "spec: {", spec, 1))); err != nil {
		t.Fatal(err)
	}
	declared := func(text string) *corev1.PodSpec {
		w, err := r.Read(parse(t, text), "")
		if err != nil {
			t.Fatal(err)
		}
		return w.PodSets[0].Declared
	}
	before := declared(inferenceService).DeepCopy()
	pod := declared(strings.NewReplacer(
		"predictor: {", `predictor: {hostNetwork: false, nodeSelector: {a: "", c: null, e: null},`,
		"nvidia.com/gpu: 1", "cpu: null, memory: null").Replace(inferenceService))
	expect(t, "hostNetwork", pod.HostNetwork, false)
	expect(t, "schedulerName", pod.SchedulerName, "own")
	expect(t, "nodeSelector", pod.NodeSelector, map[string]string{"a": "", "c": "d"})
	limits := pod.Containers[indexOf(pod, "kserve-container")].Resources.Limits
	expect(t, "limits", fmt.Sprint(len(limits), " ", limits.Cpu()), "1 2")
	expect(t, "the next service's pod", declared(inferenceService), before)
}

func TestReadSharesNothingWithAReference(t *testing.T) {
	var reader workload.Reader
	formats := strings.Repeat("{name: a}, ", 501) // no list of the pod, so past no limit
	if err := reader.Set(parse(t, `{apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceServiceConfig,
		metadata: {name: base},
		spec: {template: {nodeSelector: {pool: a}, future: [`+formats+`]}}}`)); err != nil {
		t.Fatal(err)
	}
	for _, own := range []string{"", "", "template: {containers: [{name: main}]}"} {
		w, err := reader.Read(parse(t, `{apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceService,
			spec: {baseRefs: [{name: base}], `+own+`}}`), "")
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "pool", w.PodSets[0].Declared.NodeSelector["pool"], "a")
		w.PodSets[0].Declared.NodeSelector["pool"] = "changed"
	}
}
