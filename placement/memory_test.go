package placement_test

import (
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
)

func heapInUse() float64 {
	runtime.GC()
	runtime.GC() // the first only ages the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// churn keeps 500 nodes with a pod each, and replaces the oldest with ones whose
// names, labels, taints, images, resources, ports and terms are all new.
func churn(c *placement.Cluster, next *int, steps int) {
	const kept = 500
	for range steps {
		i := *next
		*next++
		id, old := fmt.Sprint("x", i), fmt.Sprint("x", i-kept)
		unique := map[string]string{"id": id, id: "set"}
		device := corev1.ResourceList{corev1.ResourceName("example.com/" + id): resource.MustParse("1")}
		terms := []corev1.PodAffinityTerm{{TopologyKey: id, LabelSelector: &metav1.LabelSelector{MatchLabels: unique}}}
		apart := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
		check(c.Set(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: id, Name: id, Labels: unique},
			Spec: corev1.PodSpec{
				NodeName: id, Priority: new(int32(i)), Affinity: &corev1.Affinity{PodAntiAffinity: apart},
				Containers: []corev1.Container{{
					Resources: corev1.ResourceRequirements{Limits: device},
					Ports:     []corev1.ContainerPort{{HostPort: int32(i + 1)}},
				}},
			},
		}))
		check(c.Set(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: id, Labels: unique},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: id, Effect: "NoSchedule"}}},
			Status: corev1.NodeStatus{
				Allocatable: device, DeclaredFeatures: []string{id},
				Images: []corev1.ContainerImage{{Names: []string{id}}},
			},
		}))
		check(c.Delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: old}}))
		check(c.Delete(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: old, Name: old}}))
		if i%16 == 0 {
			c.Fork()
		}
	}
}

func TestMemoryStaysFlat(t *testing.T) {
	const steps = 20_000
	c, next := new(placement.Cluster), 0
	churn(c, &next, 3000)
	before := heapInUse()
	churn(c, &next, steps)
	// The smallest entry that could leak is 16 bytes.
	if grown := heapInUse() - before; grown > steps*12 {
		t.Errorf("%d replacements left %.0f bytes behind", steps, grown)
	}
	equal(t, "nodes and pods", []int{c.Nodes().Len(), c.PodCount()}, []int{500, 500})
}

func TestAQuestionCostsTheNextWriteNothing(t *testing.T) {
	c, pod := newCluster(gpuNode("a", 8)), gpuPod("p", 1, on("a"))
	write := func() { check(c.Set(pod)) }
	alone := testing.AllocsPerRun(100, write)
	afterQuestion := testing.AllocsPerRun(100, func() {
		c.PodCount()
		write()
	})
	equal(t, "allocations", afterQuestion, alone)
}
