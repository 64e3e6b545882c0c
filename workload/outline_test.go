package workload_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/workload"
)

// outlined lists what an outline promises of the pods that run the model.
func outlined(w *workload.Workload, err error) (lines []string) {
	if err != nil {
		return []string{err.Error()}
	}
	for _, s := range w.PodSets {
		if s.Auxiliary {
			continue
		}
		pod := s.Declared
		lines = append(lines, fmt.Sprint(s.Name, s.Count, s.Main, s.Rivals, s.Spec, s.Resources, pod.NodeSelector, pod.Tolerations, pod.Resources))
		if pod.Affinity != nil && pod.Affinity.NodeAffinity != nil {
			lines = append(lines, pod.Affinity.NodeAffinity.String())
		}
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			lines = append(lines, fmt.Sprint(c.Name, c.Resources.String(), c.RestartPolicy != nil))
		}
	}
	return append(lines, fmt.Sprint(w.Missing, w.Immutable, w.Suspended))
}

func TestOutlineAgreesWithRead(t *testing.T) {
	var scratch workload.Scratch
	for _, s := range scenarios(t) {
		scratch.Reset()
		obj := &unstructured.Unstructured{Object: s.Object}
		expect(t, s.Name, outlined(s.reader.Outline(obj, "", &scratch)), outlined(s.reader.Read(obj, "")))
	}
}

// drawTemplate draws from few names and values, so that one layer often covers another.
func drawTemplate(t *rapid.T) string {
	oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	fields := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
	}
	seldom := func(part string) string { return oneOf("", "", "", part) }
	amounts := func() string {
		return fields(oneOf("", "cpu: 1", "cpu: 2", `cpu: "1"`, "cpu: null"), seldom("amd.com/gpu: 1"))
	}
	container := func(name string) string {
		return "{" + fields("name: "+name, seldom("image: a"), seldom("restartPolicy: Always"), seldom("ports: [{containerPort: 80}]"),
			oneOf("", "resources: {"+fields(oneOf("", "requests: {"+amounts()+"}"), seldom("limits: {"+amounts()+"}"))+"}")) + "}"
	}
	term := "{matchExpressions: [{key: " + oneOf("a", "b") + ", operator: Exists}]}"
	return "{" + fields(
		seldom("metadata: {"+oneOf("labels: {a: b}", "annotations: {kubectl.kubernetes.io/default-container: "+oneOf("main", "side")+"}")+"}"),
		"spec: {"+fields(
			"containers: ["+fields(seldom(container("side")), oneOf(container("main"), container("main"), ""), seldom(container("last")))+"]",
			seldom("initContainers: ["+container("init")+"]"),
			seldom("nodeSelector: {"+oneOf("pool: a", "pool: b", "name: a", "containers: a", "pool: null", "$patch: replace")+"}"),
			seldom("tolerations: ["+oneOf("", "{key: a}", "{key: b}", "null")+"]"),
			seldom("resources: {limits: {cpu: "+oneOf("4", "8")+"}}"),
			seldom("volumes: [{name: a}]"),
			seldom("affinity: {"+oneOf("podAffinity: {}", "nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["+term+"]}}")+"}"),
		)+"}") + "}"
}

// An outline merges less, and at times not at all. Read always merges.
func TestOutlineAgreesWithReadOnAnyLayers(t *testing.T) {
	var scratch workload.Scratch
	rapid.Check(t, func(rt *rapid.T) {
		for range 10 {
			var reader workload.Reader
			var refs []string
			for i := range rapid.IntRange(1, 2).Draw(rt, "templates") {
				refs = append(refs, fmt.Sprintf("{name: t%d}", i))
				if err := reader.Set(parse(t, fmt.Sprintf("{apiVersion: odin.moreh.io/v1alpha1, kind: InferenceServiceTemplate, metadata: %s, spec: {template: %s}}",
					refs[i], drawTemplate(rt)))); err != nil {
					rt.Fatal(err)
				}
			}
			obj := parse(t, fmt.Sprintf("{apiVersion: odin.moreh.io/v1alpha1, kind: InferenceService, spec: {templateRefs: [%s], template: %s}}",
				strings.Join(refs, ", "), drawTemplate(rt)))
			scratch.Reset()
			if got, want := outlined(reader.Outline(obj, "", &scratch)), outlined(reader.Read(obj, "")); !slices.Equal(got, want) {
				rt.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	})
}

func TestReadSharesNothingWithAReference(t *testing.T) {
	var reader workload.Reader
	formats := strings.Repeat("{name: a}, ", 501) // no list of the pod, so past no limit
	if err := reader.Set(parse(t, `{apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceServiceConfig, metadata: {name: base},
		spec: {template: {nodeSelector: {pool: a}, future: [`+formats+`]}}}`)); err != nil {
		t.Fatal(err)
	}
	for _, own := range []string{"", "", "template: {containers: [{name: main}]}"} {
		w, err := reader.Read(parse(t, `{apiVersion: serving.kserve.io/v1alpha2, kind: LLMInferenceService, spec: {baseRefs: [{name: base}], `+own+`}}`), "")
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "pool", w.PodSets[0].Declared.NodeSelector["pool"], "a")
		w.PodSets[0].Declared.NodeSelector["pool"] = "changed"
	}
}
