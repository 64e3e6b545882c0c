package resources

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestTotals(t *testing.T) {
	for name, tc := range map[string]struct{ pod, requests, held, limits string }{
		"a limit fills a missing request": {
			`spec: {containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 1Gi}}},
			  {resources: {limits: {cpu: 500m}}}]}`,
			"[cpu=1500m memory=1Gi]", "[cpu=1500m memory=1Gi]", "[cpu=2500m memory=1Gi]",
		},
		"an init container runs beside the earlier sidecars only": {
			`spec: {initContainers: [{restartPolicy: Always, resources: {limits: {cpu: 1}}},
			  {resources: {limits: {cpu: 8}}},
			  {restartPolicy: Always, resources: {limits: {cpu: 2}}}]}`,
			"[cpu=9]", "[cpu=9]", "[cpu=9]",
		},
		"pod-level resources replace the total, and overhead comes last": {
			`spec: {resources: {requests: {cpu: 4}, limits: {memory: 8Gi}}, overhead: {cpu: 1, memory: 1Gi},
			  containers: [{resources: {requests: {cpu: 1}}}]}`,
			"[cpu=5 memory=9Gi]", "[cpu=5 memory=9Gi]", "[memory=9Gi]",
		},
		"a resize holds the largest total, not the largest of each container": {
			`{spec: {containers: [{name: a, resources: {requests: {cpu: 1}}},
			  {name: b, resources: {requests: {cpu: 3}}}]},
			  status: {containerStatuses: [{name: a, allocatedResources: {cpu: 4}},
			  {name: b, allocatedResources: {cpu: 1}}]}}`,
			"[cpu=4]", "[cpu=5]", "[]",
		},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(tc.pod), &pod); err != nil {
			t.Fatal(err)
		}
		got := [...]string{written(Requests(&pod.Spec)), written(Held(&pod)), written(Limits(&pod.Spec))}
		if want := [...]string{tc.requests, tc.held, tc.limits}; got != want {
			t.Errorf("%s: requests, held and limits are %v, want %v", name, got, want)
		}
	}
}

func written(l List, err error) string {
	if err != nil {
		return err.Error()
	}
	list := l.ResourceList()
	var words []string
	for _, name := range slices.Sorted(maps.Keys(list)) {
		words = append(words, fmt.Sprint(name, "=", new(list[name])))
	}
	return fmt.Sprint(words)
}
