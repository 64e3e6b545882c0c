package placement_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/placement"
)

func Example() {
	cluster, err := placement.NewCluster(gpuNode("gpu-1", 8), gpuNode("gpu-2", 8), gpuPod("trainer", 6, on("gpu-1")))
	if err != nil {
		log.Fatal(err)
	}
	query, err := placement.Compile(gpuPod("llm", 4))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cluster.Feasible(query).Names())
	fmt.Println(cluster.Best(query))
	fmt.Println(cluster.Place(placement.PodSet{Query: query, Count: 3}).Nodes)
	// Output:
	// [gpu-2]
	// gpu-2 true
	// [[gpu-2 gpu-2]]
}

func ExampleCluster_Explain() {
	cluster := newCluster(gpuNode("gpu-1", 8, "model=h100"), gpuNode("gpu-2", 8, "model=a100"),
		gpuPod("trainer", 6, on("gpu-1")))
	explanation := cluster.Explain(compile(gpuPod("llm", 4, "nodeSelector: {model: h100}")))
	fmt.Println(explanation)
	for _, reason := range explanation.Reasons("gpu-1") {
		fmt.Printf("%s: %s missing, held by %s\n", reason.Key, &reason.Missing, reason.Pods[0].Name)
	}
	// Output:
	// 2 nodes
	// 1 matches nodeSelector model=h100
	// 0 of those have room for 4 nvidia.com/gpu (gpu-1)
	// nvidia.com/gpu: 2 missing, held by trainer
}

func ExampleCluster_Capacity() {
	cluster := newCluster(gpuNode("gpu-1", 8), gpuNode("gpu-2", 8),
		gpuPod("a", 5, on("gpu-1")), gpuPod("b", 6, on("gpu-2")))
	capacity := cluster.Capacity(compile(gpuPod("llm", 4)))
	gpus := capacity.Resources[0]
	fmt.Printf("%d fit; %s GPUs free, at most %s on one node; busy: %v\n",
		capacity.Pods, &gpus.Free, &gpus.MostFree, capacity.Busy.Names())
	// Output: 0 fit; 5 GPUs free, at most 3 on one node; busy: [gpu-1 gpu-2]
}

func ExampleCluster_PlaceGroups() {
	cluster := newCluster(gpuNode("gpu-1", 8), gpuNode("gpu-2", 8))
	plan := cluster.PlaceGroups(placement.Group{Count: 1, Sets: []placement.PodSet{
		{Query: compile(gpuPod("prefill", 2)), Count: 2},
		{Query: compile(gpuPod("decode", 8)), Count: 1},
	}})
	fmt.Println("as the scheduler would:", plan.Groups)
	fmt.Println("rearranged:", plan.Rearranged.Nodes)
	// Output:
	// as the scheduler would: 0
	// rearranged: [[gpu-1 gpu-1] [gpu-2]]
}

func ExampleCluster_Preempt() {
	cluster := newCluster(gpuNode("gpu-1", 8), gpuPod("batch", 8, on("gpu-1")))
	plan, victims := cluster.Preempt(placement.PodSet{Query: compile(gpuPod("llm", 4, "priority: 1000")), Count: 1})
	fmt.Println(plan.Nodes[0], "without", victims[0].Name)
	// Output: [gpu-1] without batch
}

func ExampleCluster_Fork() {
	cluster, query := newCluster(gpuNode("gpu-1", 8)), compile(gpuPod("llm", 4))
	grown := cluster.Fork()
	if err := grown.Set(gpuNode("gpu-2", 8)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(cluster.Capacity(query).Pods, grown.Capacity(query).Pods)
	// Output: 2 4
}

func ExampleWithPacking() {
	cluster := newCluster(gpuNode("gpu-1", 8), gpuNode("gpu-2", 8))
	query := compile(gpuPod("llm", 2), placement.WithPacking(map[corev1.ResourceName]int{"nvidia.com/gpu": 1}))
	fmt.Println(cluster.Place(placement.PodSet{Query: query, Count: 5}).Nodes[0])
	// Output: [gpu-1 gpu-1 gpu-1 gpu-1 gpu-2]
}

func ExampleCluster_Allocate() {
	cluster := newCluster(gpuNode("a", 0), gpuClass(""), devicesOn("a", roots(1, 1, 2, 2)...),
		heldBy("trainer-gpu", "trainer", "a", "d0"),
		newTemplate("pair", requesting(exactly("gpus", "count: 2"))+sameRoot))
	cluster.SetSelectorCompiler(dra.Compile)
	claims, ok, err := cluster.Allocate(compile(claiming("llm", "pair")), "a")
	if err != nil || !ok {
		log.Fatal("no devices: ", err)
	}
	for _, result := range claims[0].Devices.Results {
		fmt.Println(result.Request, result.Device)
	}
	// Output:
	// gpus d2
	// gpus d3
}
