package workload_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/workload"
)

// BenchmarkRead times each form of an object beside the decoding of its JSON.
func BenchmarkRead(b *testing.B) {
	r := new(workload.Reader)
	if err := r.Set(parse(b, servingRuntime)); err != nil {
		b.Fatal(err)
	}
	read := func(name string, obj runtime.Object) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := r.Read(obj, ""); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	jobSet := func(entries int) string {
		var text strings.Builder
		for i := range entries {
			fmt.Fprintf(&text, "{name: j%d, template: {spec: {template: {spec: {containers: [{name: c}]}}}}},", i)
		}
		return "{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, spec: {replicatedJobs: [" + text.String() + "]}}"
	}

	read("Deployment/typed", typedDeployment(b))
	for _, input := range [][2]string{
		{"Deployment", deployment}, {"InferenceService", inferenceService},
		{"JobSet10", jobSet(10)}, {"JobSet1000", jobSet(1000)},
	} {
		object := parse(b, input[1])
		raw := asJSON(b, object.Object)
		raw.APIVersion, raw.Kind = object.GetAPIVersion(), object.GetKind()
		read(input[0]+"/unstructured", object)
		read(input[0]+"/JSON", raw)
		b.Run(input[0]+"/json.Unmarshal", func(b *testing.B) {
			for b.Loop() {
				if err := json.Unmarshal(raw.Raw, new(map[string]any)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
