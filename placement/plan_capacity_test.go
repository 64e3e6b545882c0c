package placement_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
)

func TestCapacity(t *testing.T) {
	c := newCluster(gpuNode("a", 8), gpuNode("b", 8), gpuNode("c", 8), gpuNode("cpu", 0),
		gpuPod("db", 5, on("a")), gpuPod("x", 6, on("b")), gpuPod("z", 6, on("c"), "overhead: {cpu: 60}"))
	for _, tc := range []struct {
		pod  *corev1.Pod
		want string
	}{
		{gpuPod("p", 1), "6 fit, never false, busy [], limits [{Resource nvidia.com/gpu 2} {Resource cpu 1}]"},
		{gpuPod("p", 4), "0 fit, never false, busy [a b c], limits [{Resource nvidia.com/gpu 3}]"},
		{gpuPod("p", 9), "0 fit, never true, busy [], limits []"},
		{
			gpuPod("p", 4, podAffinity("podAffinity", "db", corev1.LabelHostname)),
			"0 fit, never false, busy [a], limits [{Resource nvidia.com/gpu 1}]",
		},
		{
			gpuPod("p", 1, podAffinity("podAntiAffinity", "p", corev1.LabelHostname)),
			"3 fit, never false, busy [], limits [{PodAntiAffinity kubernetes.io/hostname 2} {Resource cpu 1}]",
		},
	} {
		got := c.Capacity(compile(tc.pod))
		text := fmt.Sprintf("%d fit, never %t, busy %v, limits %v", got.Pods, got.Never, got.Busy.Names(), got.Limits)
		equal(t, "capacity", text, tc.want)
	}
	room := c.Capacity(compile(gpuPod("p", 4))).Resources[0]
	gpus := []int64{room.Free.Value(), room.MostFree.Value(), room.MostAllocatable.Value()}
	equal(t, "GPUs free, most free and most in all", gpus, []int64{7, 3, 8})
}

func TestPreempt(t *testing.T) {
	c := newCluster(gpuNode("a", 8), gpuNode("b", 8),
		gpuPod("vip", 6, on("a"), "priority: 100"), gpuPod("batch-0", 2, on("a")),
		gpuPod("batch-1", 4, on("b"), "priority: 5"), gpuPod("batch-2", 4, on("b")),
		gpuPod("logs", 0, on("b"), "priority: -1"))
	const urgent = "priority: 10"
	loner := gpuPod("p", 0, "nodeSelector: {kubernetes.io/hostname: b}",
		podAffinity("podAntiAffinity", "logs", corev1.LabelHostname))
	for _, tc := range []struct {
		name           string
		set            placement.PodSet
		nodes, victims []string
	}{
		{"the least important pod that is enough", set(gpuPod("p", 4, urgent), 1), []string{"b"}, []string{"batch-2"}},
		{"as many as can be", set(gpuPod("p", 4, urgent), 3), []string{"b", "b"}, []string{"batch-2", "batch-1"}},
		{"not its equals", set(gpuPod("p", 4), 1), nil, nil},
		{"not if it may not", set(gpuPod("p", 4, urgent, "preemptionPolicy: Never"), 1), nil, nil},
		{"none where it fits", set(gpuPod("p", 0, urgent), 1), []string{"a"}, nil},
		{"to be rid of a neighbour", set(loner, 1), []string{"b"}, []string{"logs"}},
	} {
		plan, victims := c.Preempt(tc.set)
		equal(t, tc.name, [][]string{plan.Nodes[0], podNames(victims)}, [][]string{tc.nodes, tc.victims})
	}
	equal(t, "pods afterwards", c.PodCount(), 5)
}

func TestPreemptEvictsNoMoreThanItMust(t *testing.T) {
	c := newCluster(gpuNode("a", 2, "zone=a"), gpuNode("b", 8, "zone=b"),
		gpuPod("low-1", 1, on("a")), gpuPod("low-2", 1, on("a")))
	plan, victims := c.Preempt(set(gpuPod("x", 1, "priority: 1", zoneSpread("x", 1)), 3))
	equal(t, "spread", [][]string{plan.Nodes[0], podNames(victims)}, [][]string{{"b", "a", "b"}, {"low-2"}})

	plan, victims = c.Preempt(set(gpuPod("first", 8), 1), set(gpuPod("second", 8, "priority: 1"), 1))
	equal(t, "own pods", append(plan.Nodes, podNames(victims)), [][]string{{"b"}, nil, nil})

	unscorable := set(gpuPod("p", 0, "priority: 1",
		`affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
  [{weight: 1, preference: {matchExpressions: [{key: memory, operator: Gt, values: [16Gi]}]}}]}}`), 1)
	plan, _ = c.Preempt(unscorable)
	equal(t, "a pod that cannot be scored", plan.Nodes[0], nil)
	limits := c.Capacity(unscorable.Query).Limits
	equal(t, "its limits", limits, []placement.Limit{{Kind: placement.InvalidPreference, Nodes: 2}})

	check(c.Set(gpuPod("filler", 8, on("b"), "priority: -5")))
	_, victims = c.Preempt(set(gpuPod("p", 2, "priority: 1"), 1))
	equal(t, "the least important victim", podNames(victims), []string{"filler"})
	plan, _ = c.Preempt(set(gpuPod("p", 9, "priorityClassName: high"), 1))
	equal(t, "not evaluated", plan.NotEvaluated, []placement.Unknown{{Kind: placement.PriorityClass, Name: "high"}})
}
