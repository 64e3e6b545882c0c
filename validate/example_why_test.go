package validate_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

// twoNodes has a pod of 6 GPUs on the first, and a Pending one that asks for a model which neither has.
func twoNodes() *validate.Checker {
	const dump = `
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-1, labels: {nvidia.com/gpu.product: NVIDIA-L40S}}
  status: {allocatable: {nvidia.com/gpu: 8}}
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-2, labels: {nvidia.com/gpu.product: NVIDIA-L40S}}
  status: {allocatable: {nvidia.com/gpu: 4}}
- apiVersion: v1
  kind: Pod
  metadata: {name: chat-0, namespace: ml, ownerReferences: [{kind: StatefulSet, name: chat, controller: true}]}
  spec:
    nodeName: gpu-1
    containers: [{name: main, image: server, resources: {limits: {nvidia.com/gpu: 6}}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: notebook, namespace: research}
  spec:
    nodeSelector: {nvidia.com/gpu.product: l40s}
    containers: [{name: main, image: jupyter, resources: {limits: {nvidia.com/gpu: 1}}}]
`
	checker, err := validate.New(validate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for d := range manifest.ReadCluster(manifest.Stream("cluster.yaml", strings.NewReader(dump))) {
		if err := checker.SetDocument(d.Content); err != nil {
			log.Fatal(err)
		}
	}
	return checker
}

func ExampleChecker_Why() {
	result, err := twoNodes().Why("research")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Findings {
		fmt.Println(f.Object, f.Rule)
		fmt.Println(f.Fix)
	}
	// Output:
	// Pod/research/notebook never-fits
	// use the value that the nodes have, and the pod fits
	// under spec.nodeSelector:
	// nvidia.com/gpu.product: NVIDIA-L40S
}

func ExampleChecker_WhatIf() {
	for _, change := range []validate.Change{
		{Drain: []string{"gpu-1"}},
		{Drain: []string{"gpu-1"}, Add: map[string]int{"gpu-1": 1}},
	} {
		after, err := twoNodes().WhatIf(change)
		if err != nil {
			log.Fatal(err)
		}
		result, err := after.Why("ml")
		if err != nil {
			log.Fatal(err)
		}
		for _, p := range result.Placements {
			fmt.Println(p.Object, p.Verdict, "placed:", p.Nodes, "pending:", p.Pending)
		}
	}
	// Output:
	// StatefulSet/ml/chat busy placed: map[] pending: [chat-0]
	// StatefulSet/ml/chat fits placed: map[gpu-1-new-1:1] pending: []
}

func ExampleChecker_CapacityEach() {
	const pod = `
apiVersion: v1
kind: Pod
metadata: {name: rank}
spec:
  containers: [{name: main, image: server, resources: {limits: {nvidia.com/gpu: 2}}}]
`
	sets, _ := twoNodes().CapacityEach(manifest.ReadAll(manifest.Stream("rank.yaml", strings.NewReader(pod)))...)
	fmt.Println(sets[0].Pods, "pods, limited by", sets[0].LimitedBy)
	// Output: 3 pods, limited by nvidia.com/gpu
}
