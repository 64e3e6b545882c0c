// Capacity asks how many replicas of a model server a cluster has room for, and
// then what would change if it gained a node or lost one. Each question is put to a
// fork, which leaves the cluster as it is.
//
//	go run ./examples/capacity
package main

import (
	"cmp"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
)

func main() {
	// Eight GPUs are free, but no node has four.
	cluster, err := placement.NewCluster(
		node("gpu-1"), pod("chat-a", "gpu-1", 5),
		node("gpu-2"), pod("chat-b", "gpu-2", 5),
		node("gpu-3"), pod("embed", "gpu-3", 3), pod("rerank", "gpu-3", 3),
	)
	must(err)
	server, err := placement.Compile(pod("server", "", 4))
	must(err)
	report("Now", cluster, server)

	grown := cluster.Fork()
	must(grown.Set(node("gpu-4")))
	report("With one more node", grown, server)

	for _, name := range []string{"gpu-3", "gpu-1"} {
		drained := cluster.Fork()
		moves, err := drained.Drain(name)
		must(err)
		report("With "+name+" drained", drained, server)
		for _, move := range moves {
			fmt.Printf("  %s moves to %s\n", move.Pod.Name, cmp.Or(move.To, "no node"))
		}
	}
}

func report(when string, cluster *placement.Cluster, query *placement.Query) {
	capacity := cluster.Capacity(query)
	fmt.Printf("%s: room for %d replicas\n", when, capacity.Pods)
	for _, room := range capacity.Resources {
		if room.Name == gpu {
			fmt.Printf("  each needs %s GPUs; %s are free, at most %s on one node\n",
				&room.Request, &room.Free, &room.MostFree)
		}
	}
}

const gpu = "nvidia.com/gpu"

func node(name string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			"pods": resource.MustParse("110"),
			gpu:    resource.MustParse("8"),
		}},
	}
}

// pod returns a pod with a controller, which would replace it after a drain.
func pod(name, node string, gpus int64) *corev1.Pod {
	limits := corev1.ResourceList{gpu: *resource.NewQuantity(gpus, resource.DecimalSI)}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: name, Controller: new(true)}},
		},
		Spec: corev1.PodSpec{
			NodeName: node,
			Containers: []corev1.Container{{
				Name:      "main",
				Resources: corev1.ResourceRequirements{Limits: limits},
			}},
		},
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
