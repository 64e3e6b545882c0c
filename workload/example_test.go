package workload_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/workload"
)

func load(manifest string) *unstructured.Unstructured {
	obj := new(unstructured.Unstructured)
	if err := yaml.Unmarshal([]byte(manifest), obj); err != nil {
		log.Fatal(err)
	}
	return obj
}

func ExampleReader_Read() {
	service := load(`
apiVersion: serving.kserve.io/v1alpha2
kind: LLMInferenceService
metadata: {name: chat}
spec:
  replicas: 2
  baseRefs: [{name: eight-gpus}]
  parallelism: {pipeline: 4}
  router: {scheduler: {}}`)
	config := load(`
apiVersion: serving.kserve.io/v1alpha2
kind: LLMInferenceServiceConfig
metadata: {name: eight-gpus, namespace: kserve}
spec:
  worker:
    containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]`)

	var reader workload.Reader
	if err := reader.Set(config); err != nil {
		log.Fatal(err)
	}
	w, err := reader.Read(service, "serving")
	if err != nil {
		log.Fatal(err)
	}
	for _, set := range w.PodSets {
		gpus := set.Template.Spec.Containers[set.Main].Resources.Limits["nvidia.com/gpu"]
		fmt.Printf("%d %s pods with %s GPUs each\n", set.Count, set.Name, &gpus)
	}
	// Output:
	// 8 worker pods with 8 GPUs each
	// 1 scheduler pods with 0 GPUs each
}

func ExampleNewReader() {
	reader, err := workload.NewReader(workload.Kind{
		Group: "apps.kruise.io", Kind: "CloneSet",
		Pods: []workload.Pods{{Template: "spec.template", Count: "spec.replicas"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	w, err := reader.Read(load(`
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
spec:
  replicas: 3
  template: {spec: {containers: [{name: server}]}}`), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.PodSets[0].Count, w.PodSets[0].Resources)
	// Output: 3 spec.template.spec.containers[name=server].resources
}

func ExampleLocation_Set() {
	service := load(`
apiVersion: serving.kserve.io/v1alpha2
kind: LLMInferenceService
spec: {replicas: 2}`)
	w, err := new(workload.Reader).Read(service, "")
	if err != nil {
		log.Fatal(err)
	}

	edited := service.DeepCopy().Object
	gpus := w.PodSets[0].Resources.Child("limits", "amd.com/gpu")
	created, err := gpus.Set(edited, "1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(edited["spec"])

	gpus.Remove(edited, created)
	fmt.Println(edited["spec"])
	// Output:
	// map[replicas:2 template:map[containers:[map[name:main resources:map[limits:map[amd.com/gpu:1]]]]]]
	// map[replicas:2]
}
