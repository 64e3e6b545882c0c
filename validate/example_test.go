package validate_test

import (
	"fmt"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

func ExampleChecker_Check() {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = checker.Set(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   "gpu-1",
			Labels: map[string]string{"nvidia.com/gpu.product": "NVIDIA-L40S"},
		},
		Spec: corev1.NodeSpec{
			Taints: []corev1.Taint{{Key: "nvidia.com/gpu", Effect: corev1.TaintEffectNoSchedule}},
		},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			"pods": resource.MustParse("110"), "nvidia.com/gpu": resource.MustParse("4"),
		}},
	})
	if err != nil {
		log.Fatal(err)
	}

	result := checker.Check(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "llm"},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{"nvidia.com/gpu.product": "l40s"},
			Containers: []corev1.Container{
				{
					Name: "server",
					Resources: corev1.ResourceRequirements{
						Limits: corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("1")},
					},
				},
			},
		},
	})
	for _, f := range result.Findings {
		fmt.Println(f.Rule, f.Path)
		fmt.Println(f.Fix)
	}
	// Output:
	// never-fits spec.nodeSelector[nvidia.com/gpu.product]
	// use the value that the nodes have and add this toleration, and the pod fits
	// under spec.nodeSelector:
	// nvidia.com/gpu.product: NVIDIA-L40S
	// under spec.tolerations:
	// - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
}

// Two pods that each fit alone compete for one GPU when they are applied together.
func ExampleChecker_CheckAll() {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = checker.SetDocument(validate.Document{JSON: []byte(`{"apiVersion": "v1", "kind": "Node",
		"metadata": {"name": "gpu-1"}, "status": {"allocatable": {"pods": 110, "nvidia.com/gpu": 1}}}`)})
	if err != nil {
		log.Fatal(err)
	}
	var docs []validate.Document
	for _, name := range []string{"chat", "embed"} {
		docs = append(docs, validate.Document{JSON: fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Pod",
			"metadata": {"name": %q},
			"spec": {"containers": [{"name": "server", "resources": {"limits": {"nvidia.com/gpu": 1}}}]}}`, name)})
	}

	for _, p := range checker.CheckAll(docs...).Placements {
		fmt.Println("together:", p.Object, p.Verdict, p.Nodes)
	}
	for _, p := range checker.CheckEach(docs...).Placements {
		fmt.Println("alone:", p.Object, p.Verdict, p.Nodes)
	}
	// Output:
	// together: Pod/default/chat fits map[gpu-1:1]
	// together: Pod/default/embed busy map[]
	// alone: Pod/default/chat fits map[gpu-1:1]
	// alone: Pod/default/embed fits map[gpu-1:1]
}

func ExampleRule() {
	pinned := validate.Rule{
		ID: "floating-image", Severity: validate.Warning,
		Reason: "Replicas that start at different times may run different code.",
		Check: func(p *validate.Pass) {
			for _, set := range p.PodSets {
				for i, c := range set.Pod.Spec.Containers {
					if strings.HasSuffix(c.Image, ":latest") {
						p.Report(validate.Finding{
							Path:    set.Path(fmt.Sprintf("spec.containers[%d].image", i)),
							Message: c.Image + " can change",
							Fix:     "name a version",
						})
					}
				}
			}
		},
	}
	checker, err := validate.New(validate.Options{Rules: []validate.Rule{pinned}})
	if err != nil {
		log.Fatal(err)
	}

	result := checker.CheckAll(validate.Document{JSON: []byte(`{"apiVersion": "batch/v1", "kind": "Job",
		"metadata": {"name": "train"}, "spec": {"template": {"spec": {"restartPolicy": "Never",
		"containers": [{"name": "main", "image": "trainer:latest"}]}}}}`)})
	for _, f := range result.Findings {
		fmt.Printf("%s: %s: %s: %s\n", f.Severity, f.Object, f.Path, f.Message)
	}
	// Output:
	// warning: Job/default/train: spec.template.spec.containers[0].image: trainer:latest can change
}

// One checker applies a profile, and says how many pods fit with it.
func ExampleChecker_Capacity() {
	const objects = `
apiVersion: v1
kind: Node
metadata: {name: gpu, annotations: {hwfit.io/count: "3"}, labels: {cloud.google.com/gke-nodepool: gpu}}
spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
status: {allocatable: {nvidia.com/gpu: 4}}
---
apiVersion: hwfit.io/v1alpha1
kind: HardwareProfile
metadata: {name: two-gpus}
spec: {identifiers: [{identifier: nvidia.com/gpu, displayName: GPU, minCount: 1, defaultCount: 2}]}
`
	checker, err := validate.New(validate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range manifest.ReadAll(manifest.Stream("cluster.yaml", strings.NewReader(objects))) {
		if err := checker.SetDocument(d); err != nil {
			log.Fatal(err)
		}
	}

	applied := checker.ApplyNamed(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "llm"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "server"}}},
	}, "two-gpus")
	if err := applied.Err(); err != nil {
		log.Fatal(err)
	}
	sets, err := checker.Capacity(applied.Object)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sets[0].Pods, "pods, limited by", sets[0].LimitedBy)
	// Output:
	// 6 pods, limited by nvidia.com/gpu
}
