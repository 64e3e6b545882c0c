package placement_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func ownedBy(kind string, pod *corev1.Pod) *corev1.Pod {
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: "owner", Controller: new(true)}}
	return pod
}

func TestDrain(t *testing.T) {
	c := newCluster(gpuNode("a", 8, "model=h100"), gpuNode("b", 8), gpuNode("c", 4, "model=h100"),
		ownedBy("ReplicaSet", gpuPod("low", 3, on("a"), "nodeSelector: {model: h100}")),
		ownedBy("ReplicaSet", gpuPod("urgent", 3, on("a"), "nodeSelector: {model: h100}", "priority: 1")),
		ownedBy("Job", gpuPod("roaming", 2, on("a"), "schedulerName: volcano")), gpuPod("bare", 0, on("a")),
		ownedBy("DaemonSet", gpuPod("exporter", 0, on("a"))), ownedBy("Node", gpuPod("static", 0, on("a"))))
	fork := c.Fork()
	var got []string
	for _, move := range must(fork.Drain("a")) {
		got = append(got, fmt.Sprint(move.Pod.Name, ">", move.To, move.NotEvaluated))
	}
	equal(t, "moves", got, []string{"urgent>c[]", "bare>[]", "low>[]", "roaming>b[scheduler volcano]"})
	drained, _ := fork.Node("a")
	equal(t, "pods left", podNames(drained.Pods), []string{"exporter", "static"})
	q := compile(gpuPod("p", 0))
	equal(t, "feasible before and after", []int{c.Feasible(q).Len(), fork.Feasible(q).Len()}, []int{3, 2})
	if _, err := fork.Drain("absent"); err == nil {
		t.Error("drained a node that is not there")
	}
}

func TestTaint(t *testing.T) {
	c := newCluster(gpuNode("a", 8), gpuPod("intolerant", 1, on("a")),
		gpuPod("brief", 1, on("a"),
			"tolerations: [{key: upgrade, operator: Exists, tolerationSeconds: 300}, {operator: Exists}]"),
		gpuPod("forever", 1, on("a"),
			"tolerations: [{operator: Exists}, {key: upgrade, operator: Exists, tolerationSeconds: 1}]"),
		gpuPod("wrong-value", 1, on("a"), "tolerations: [{key: upgrade, value: later}]"))
	equal(t, "NoSchedule evictions", must(c.Fork().Taint("a", corev1.Taint{Key: "upgrade", Effect: "NoSchedule"})), nil)

	var got []string
	for _, e := range must(c.Taint("a", corev1.Taint{Key: "upgrade", Effect: "NoExecute"})) {
		got = append(got, fmt.Sprint(e.Pod.Name, " ", e.After))
	}
	equal(t, "evictions", got, []string{"intolerant 0s", "wrong-value 0s", "brief 5m0s"})
	must(c.Taint("a", corev1.Taint{Key: "upgrade", Value: "later", Effect: "NoExecute"}))
	tolerant := compile(gpuPod("p", 1, "tolerations: [{key: upgrade, value: later}]"))
	equal(t, "room for a pod that tolerates the new value", c.Capacity(tolerant).Pods, 7)
	if _, err := c.Taint("a", corev1.Taint{Key: "upgrade"}); err == nil {
		t.Error("took a taint with no effect")
	}
}

func TestReplaceAWorkload(t *testing.T) {
	elsewhere := gpuPod("llm-3", 0, on("a"))
	elsewhere.Namespace = "other"
	c := newCluster(gpuNode("a", 8), gpuPod("llm-1", 4, on("a")), gpuPod("llm-2", 4, on("a")), elsewhere)
	fork, next := c.Fork(), set(gpuPod("llm", 8), 1)
	deleted := must(fork.DeletePods("", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "llm"}}))
	before, after := c.Requested("a", gpu), fork.Requested("a", gpu)
	equal(t, "GPUs requested", []int64{before.Value(), after.Value()}, []int64{8, 0})
	equal(t, "deleted", podNames(deleted), []string{"llm-1", "llm-2"})
	equal(t, "plans", [][]string{c.Place(next).Nodes[0], fork.Place(next).Nodes[0]}, [][]string{nil, {"a"}})
}
