package manifest

import (
	"slices"
	"testing"
)

func TestLocate(t *testing.T) {
	const yamlFile = `# first
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace}
- apiVersion: v1
  kind: Pod
  spec:
    nodeSelector: {é: a, a: b, a.b/c: d}
    containers:
    - &main
      name: main
      resources:
        limits:
          nvidia.com/gpu: 1
    - <<: *main
      name: second
`
	jsonFile := jsonPod("a") + ` {"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Pod",
	"spec": {"a": "\ud83d\ude00\/",
		"containers": [{}, {"name": "b"}]}}]}`

	for _, c := range []struct {
		file, path string
		want       position
	}{
		{yamlFile, "", position{7, 3}},
		{yamlFile, "status.phase", position{7, 3}},
		{yamlFile, "spec", position{9, 3}},
		{yamlFile, "spec.tolerations[0]", position{9, 3}},
		{yamlFile, "spec.nodeSelector[a]", position{10, 26}},
		{yamlFile, "spec.nodeSelector[a.b/c]", position{10, 32}},
		{yamlFile, "spec.nodeSelector.a.b/c", position{10, 32}},
		{yamlFile, "spec.containers[0].resources.limits[nvidia.com/gpu]", position{16, 11}},
		{yamlFile, "spec.containers[1].name", position{18, 7}},
		{yamlFile, "spec.containers[1].resources.limits[cpu]", position{15, 9}},
		{yamlFile, "spec.containers[2]", position{11, 5}},
		{yamlFile, "spec.containers[-1]", position{11, 5}},
		{yamlFile, "spec.containers[", position{11, 5}},
		{jsonFile, "", position{1, 111}},
		{jsonFile, "kind", position{1, 132}},
		{jsonFile, "spec.containers[1].name", position{3, 23}},
	} {
		for _, input := range []Input{text(c.file), cutEarly(c.file)} {
			var got position
			got.line, got.column = slices.Collect(Read(input))[1].Locate(c.path)
			if got != c.want {
				t.Errorf("%q is at %v, want %v", c.path, got, c.want)
			}
		}
	}
}
