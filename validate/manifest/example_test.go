package manifest_test

import (
	"fmt"
	"log"
	"os"
	"strings"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/manifest"
)

func ExampleRead() {
	repository := fstest.MapFS{
		"chart/Chart.yaml":         {Data: []byte("apiVersion: v2\nname: llm\n")},
		"chart/templates/llm.yaml": {Data: []byte("replicas: {{ .Values.replicas }}\n")},
		"pods.yaml": {Data: []byte(`apiVersion: v1
kind: Pod
spec:
  nodeSelector:
    nvidia.com/gpu.product: NVIDIA-L4
---
apiVersion: v1
Kind: Pod
`)},
	}
	for d := range manifest.Read(manifest.Path(repository, ".")) {
		switch {
		case d.Err != nil:
			fmt.Printf("%s:%d: %v\n", d.File, d.Line, d.Err)
		case d.Skipped != "":
			fmt.Printf("%s: %s\n", d.File, d.Skipped)
		default:
			line, column := d.Locate("spec.nodeSelector[nvidia.com/gpu.product]")
			fmt.Printf("%s:%d:%d: the %s names its GPU here\n", d.File, line, column, d.Kind)
		}
	}
	// Output:
	// chart/Chart.yaml: not a Kubernetes object
	// chart/templates/llm.yaml: a Helm template; render it with: helm template chart
	// pods.yaml:5:5: the Pod names its GPU here
	// pods.yaml:8: the object has no kind: write "kind" in place of "Kind"
}

func ExampleReadCluster() {
	const pool = `
apiVersion: v1
kind: Node
metadata:
  name: mi300x
  annotations: {hwfit.io/count: "2"}
status:
  allocatable: {cpu: 96, memory: 1Ti, amd.com/gpu: 8}
`
	for d := range manifest.ReadCluster(manifest.Stream("pool.yaml", strings.NewReader(pool))) {
		if node, ok := d.Object.(*corev1.Node); ok {
			fmt.Println(node.Name, "has room for", node.Status.Allocatable.Pods(), "pods")
		}
	}
	// Output:
	// mi300x-1 has room for 110 pods
	// mi300x-2 has room for 110 pods
}

func ExampleObjects() {
	const file = `
{apiVersion: v1, kind: Namespace, metadata: {name: serving}}
---
replicas: 2 # not a Kubernetes object
---
{apiVersion: v1, kind: Pod, metadata: {name: llm}}
`
	objects, err := manifest.Objects(manifest.Read(manifest.Stream("llm.yaml", strings.NewReader(file))))
	for _, object := range objects {
		fmt.Printf("%s as %T\n", object.GetObjectKind().GroupVersionKind().Kind, object)
	}
	fmt.Println(err)

	bad := manifest.Stream("bad.yaml", strings.NewReader("apiVersion: v1\nKind: Pod"))
	_, err = manifest.Objects(manifest.Read(bad))
	fmt.Println(err)
	// Output:
	// Namespace as *unstructured.Unstructured
	// Pod as *unstructured.Unstructured
	// <nil>
	// bad.yaml:2: the object has no kind: write "kind" in place of "Kind"
}

func ExampleWriteSnapshot() {
	const dump = `
apiVersion: v1
kind: Pod
metadata: {name: llm}
spec:
  nodeName: gpu-1
  containers:
  - name: main
    env: [{name: TOKEN, value: hunter2}]
    resources: {limits: {nvidia.com/gpu: 1}}
`
	input := manifest.Stream("dump.yaml", strings.NewReader(dump))
	err := manifest.WriteSnapshot(os.Stdout, manifest.SnapshotOptions{}, input)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// # hwfit snapshot, format 2
	// ---
	// apiVersion: hwfit.io/v1alpha1
	// kind: Snapshot
	// metadata:
	//   name: contents
	// spec:
	//   format: 2
	//   supplied:
	//   - Pod
	// ---
	// apiVersion: v1
	// kind: Pod
	// metadata:
	//   name: llm
	// spec:
	//   containers:
	//   - name: main
	//     resources:
	//       limits:
	//         nvidia.com/gpu: "1"
	//   nodeName: gpu-1
}
