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
	_, snippet, _ := strings.Cut(string(manual), "```yaml")
	snippet, _, _ = strings.Cut(snippet, "```")
	var kind workload.Kind
	if unknown, errs := decode.Strict(parse(t, snippet).Object, &kind, nil); unknown != nil || errs != nil {
		t.Fatal(unknown, errs)
	}
	r, err := workload.NewReader(kind)
	if err != nil {
		t.Fatal(err)
	}
	fleet := `{apiVersion: example.com/v1, kind: Fleet,
		spec: {roles: [{name: a, size: 2, template: {spec: {containers: [{name: engine}]}}}]}}`
	expect(t, "summary", summary(r.Read(parse(t, fleet), "")),
		"2 a [] spec.roles[name=a].template.spec.containers[name=engine].resources\n")
}
