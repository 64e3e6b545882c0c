package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

// sizes draws amounts that are often round, since the scores round at their edges.
type sizes struct{ *rand.Rand }

func (r sizes) upTo(most int64) int64 {
	n := most * r.Int64N(21) / 20
	if r.IntN(3) == 0 {
		n += r.Int64N(3) - 1
	}
	return max(n, 0)
}

func (r sizes) list(millis, bytes, gpus int64) corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(r.upTo(millis), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(r.upTo(bytes), resource.BinarySI),
		placementtest.GPU:     *resource.NewQuantity(r.Int64N(gpus+1), resource.DecimalSI),
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if r.IntN(15) == 0 {
			delete(list, name)
		}
	}
	return list
}

func (r sizes) pod(name string, millis, bytes int64) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for range 1 + r.IntN(2) {
		requests := corev1.ResourceRequirements{Requests: r.list(millis, bytes, r.Int64N(2))}
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Resources: requests})
	}
	if r.IntN(8) == 0 {
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: r.list(3*millis, 3*bytes, 0)}
	}
	return pod
}

var strategies = []placement.Option{
	{}, {}, placement.WithPacking(nil),
	placement.WithPacking(map[corev1.ResourceName]int{"cpu": 3, "memory": 100, placementtest.GPU: 7}),
}

// manyPods returns more pods than it could pay to scan for.
func manyPods(cluster *placement.Cluster) int { return 10 + cluster.Nodes().Len()/16 }

// agreedBest holds Best and a plan of a few pods, which pass over most nodes by
// bounds on their scores, against a plan of many, which scores them all.
func agreedBest(t *testing.T, cluster *placement.Cluster, query *placement.Query) string {
	t.Helper()
	const few = 3
	many := manyPods(cluster)
	want := cluster.Place(placement.PodSet{Query: query, Count: many}).Nodes[0]
	got := cluster.Place(placement.PodSet{Query: query, Count: few}).Nodes[0]
	best, _ := cluster.Best(query)
	if !slices.Equal(got, want[:min(len(want), few)]) || best != append(want, "")[0] {
		t.Fatalf("Best gives %q, a short plan %v, and scoring every node %v", best, got, want)
	}
	return best
}

func TestBoundsPassOverNoBestNode(t *testing.T) {
	for seed := range uint64(40) {
		r := sizes{rand.New(rand.NewPCG(seed, 0))}
		millis, bytes := int64(500)<<r.IntN(10), int64(1<<30)<<r.IntN(14)
		cluster := new(placement.Cluster)
		for i := range 150 {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(r.IntN(100), "-", i)}}
			node.Status.Allocatable = r.list(millis, bytes, 8)
			node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("110")
			check(cluster.Set(node))
		}
		for i := range 600 {
			pod := r.pod(fmt.Sprint("pod-", i), millis/20, bytes/20)
			query := compile(pod, strategies[r.IntN(len(strategies))])
			pod.Spec.NodeName = agreedBest(t, cluster, query)
			check(cluster.Set(pod))
		}
	}
}

// Real clusters have many nodes of a few sizes, give or take some bytes, and pods of a few sizes.
func TestLaddersPassOverNoBestNode(t *testing.T) {
	for seed := range uint64(12) {
		r := sizes{rand.New(rand.NewPCG(seed, 1))}
		millis, bytes := int64(4000)<<r.IntN(6), int64(1<<33)<<r.IntN(8)
		kinds := []corev1.ResourceList{r.list(millis, bytes, 8), r.list(millis, bytes, 8), r.list(millis, bytes, 0)}
		var pods []*corev1.Pod
		for range 6 {
			pods = append(pods, r.pod("", millis/5, bytes/5))
		}
		nodes := []int{100, 300, 2500}[seed%3]
		drawNode := func(i int) *corev1.Node {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i*7%10, "-", i)}}
			node.Status.Allocatable = r.blurred(kinds[r.IntN(len(kinds))])
			return node
		}
		cluster := new(placement.Cluster)
		for i := range nodes {
			check(cluster.Set(drawNode(i)))
		}
		earlier := cluster.Fork()
		for i := range 800 {
			pod := pods[r.IntN(len(pods))]
			query := compile(pod, strategies[r.IntN(len(strategies))])
			agreedBest(t, earlier, query)
			pod.Spec.NodeName, pod.Name = agreedBest(t, cluster, query), fmt.Sprint("pod-", r.IntN(i+1))
			check(cluster.Set(pod))
			pod.Spec.NodeName = ""
			switch r.IntN(40) {
			case 0, 1, 2:
				check(cluster.Set(drawNode(r.IntN(nodes))))
			case 3, 4:
				check(cluster.Delete(drawNode(r.IntN(nodes))))
			case 5:
				earlier = cluster.Fork()
			case 6:
				earlier = cluster.Vacated()
				check(earlier.Set(drawNode(r.IntN(nodes))))
			}
		}
	}
}

// blurred returns a node's amounts with a difference too small for a float32.
func (r sizes) blurred(kind corev1.ResourceList) corev1.ResourceList {
	list := kind.DeepCopy()
	list[corev1.ResourcePods] = resource.MustParse("110")
	if memory := list.Memory().Value(); memory > 0 {
		list[corev1.ResourceMemory] = *resource.NewQuantity(memory+r.Int64N(9)-4, resource.BinarySI)
	}
	return list
}

// Rules between pods move nodes from class to class, whether they were scored or not.
func TestShortPlansBeginAsLongOnes(t *testing.T) {
	fleet := placementtest.NewFleet(3000, 20_000)
	cluster := newCluster(fleet.Objects()...)
	keys := []string{corev1.LabelTopologyZone, placementtest.Rack, placementtest.Host}
	actions := []corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway}
	for i := range 24 {
		for _, shape := range placementtest.Shapes {
			pod := fleet.Query(shape, i)
			for j := range pod.Spec.TopologySpreadConstraints {
				rule := &pod.Spec.TopologySpreadConstraints[j]
				rule.TopologyKey, rule.WhenUnsatisfiable = keys[i%len(keys)], actions[i%len(actions)]
			}
			query := compile(pod, strategies[i/6])
			agreedBest(t, cluster, query)

			sets := []placement.PodSet{{Query: query, Count: 2}, {Query: compile(fleet.Query("selector", i)), Count: 1}}
			got := cluster.PlaceGroups(placement.Group{Sets: sets, Count: 3}).Nodes[0]
			want := cluster.PlaceGroups(placement.Group{Sets: sets, Count: manyPods(cluster)}).Nodes[0]
			if !slices.Equal(got, want[:min(len(want), 6)]) {
				t.Fatalf("%s %d: three groups go to %v, and many to %v", shape, i, got, want)
			}
		}
	}
}

// The placers of a group go on from one domain to the next, and scan each afresh.
func TestGroupsInTurnMatchPlansInEachDomain(t *testing.T) {
	fleet := placementtest.NewFleet(3000, 20_000)
	cluster := newCluster(fleet.Objects()...)
	for _, shape := range []string{"selector", "affinity", "anti-affinity"} {
		pod := fleet.Query(shape, 0)
		sets := []placement.PodSet{{Query: compile(pod), Count: 3}}
		plan := cluster.PlaceGroups(placement.Group{
			Sets: sets, Count: 2, TopologyKey: corev1.LabelTopologyZone, Exclusive: true,
		})
		var want []string
		for _, zone := range plan.Domains {
			pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, labels.Set{corev1.LabelTopologyZone: zone})
			inZone := cluster.Place(placement.PodSet{Query: compile(pod), Count: manyPods(cluster)})
			want = append(want, inZone.Nodes[0][:3]...)
		}
		if plan.Groups != 2 || !slices.Equal(plan.Nodes[0], want) {
			t.Errorf("%s: %d groups go to %v, want 2 on %v", shape, plan.Groups, plan.Nodes[0], want)
		}
	}
}
