package workload_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

func TestDeclaredKinds(t *testing.T) {
	kind := func(pods workload.Pods) workload.Kind {
		return workload.Kind{Group: "example.com", Kind: "Fleet", Pods: []workload.Pods{pods}}
	}
	good := kind(workload.Pods{Template: "spec.template", Labels: map[string]string{"fleet": "$(name)"}})
	for want, kinds := range map[string][]workload.Kind{
		"kind: Required":    {{}},
		"without a version": {{Group: "example.com/v1"}},
		"exactly one":       {kind(workload.Pods{})},
		"pods[0].template":  {kind(workload.Pods{Template: "spec.roles[*].template"})},
		"pods[0].count":     {kind(workload.Pods{Template: "spec.template", Count: "spec.roles[].size"})},
		"pods[0].when":      {kind(workload.Pods{Fields: "spec.a.*", When: "spec.b.*.on"})},
		"pods[0].spec":      {kind(workload.Pods{Spec: "spec.roles[0]"})},
		"pods[0].metadata":  {kind(workload.Pods{Template: "spec.template", Metadata: "spec"})},
		"factors[0].paths":  {kind(workload.Pods{Spec: "spec", Factors: []workload.Factor{{}}})},
		"twice":             {good, good},
	} {
		if _, err := workload.NewReader(kinds...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	r, err := workload.NewReader(good)
	if err != nil {
		t.Fatal(err)
	}
	name := schema.GroupKind{Group: "example.com", Kind: "Fleet"}
	if !r.Knows(name) || !slices.Contains(r.Kinds(), name) || new(workload.Reader).Knows(name) {
		t.Error("only the reader that declares a kind must know it")
	}
	fleet := parse(t, "{apiVersion: example.com/v1, kind: Fleet, metadata: {name: a}, spec: {template: {}}}")
	w, err := r.Read(fleet, "")
	if err != nil || !w.Owns("default", "pod", map[string]string{"fleet": "a"}) {
		t.Errorf("the labels do not identify the pods: %v", err)
	}
}

func TestFindContainers(t *testing.T) {
	const head = "{apiVersion: example.com/v1, kind: A, "
	for text, want := range map[string]string{
		head + "spec: {b: [{}, {pod: {containers: [{name: c}]}}]}}": "spec.b[1].pod.containers",
		head + "spec: {containers: [blobs, logs]}}":                 "<nil>",
		head + "status: {containers: [{name: c}]}}":                 "<nil>",
		servingRuntime: "<nil>",
	} {
		expect(t, text, workload.FindContainers(parse(t, text)).String(), want)
		expect(t, text, workload.FindContainers(asJSON(t, parse(t, text).Object)).String(), want)
	}
}

func TestTheManualsKind(t *testing.T) {
	manual, err := os.ReadFile("../docs/workloads.md")
	if err != nil {
		t.Fatal(err)
	}
	var kinds []workload.Kind
	for _, rest := range strings.Split(string(manual), "```yaml\ngroup:")[1:] {
		snippet, _, _ := strings.Cut(rest, "```")
		var kind workload.Kind
		unknown, errs := decode.Strict(parse(t, "group:"+snippet).Object, &kind, nil)
		if unknown != nil || errs != nil {
			t.Fatal(unknown, errs)
		}
		kinds = append(kinds, kind)
	}
	r, err := workload.NewReader(kinds...)
	if err != nil {
		t.Fatal(err)
	}
	fleet := `{apiVersion: example.com/v1, kind: Fleet,
		spec: {roles: [{name: a, size: 2, template: {spec: {containers: [{name: engine}]}}}]}}`
	expect(t, "summary", summary(r.Read(parse(t, fleet), "")),
		"2 a [] spec.roles[name=a].template.spec.containers[name=engine].resources\n")
	graph := `{apiVersion: example.com/v1, kind: Graph, spec: {services: {a: {enabled: true, replicas: 2}}}}`
	expect(t, "summary", summary(r.Read(parse(t, graph), "")), "2 a [] spec.services.a.resources\n")
}
