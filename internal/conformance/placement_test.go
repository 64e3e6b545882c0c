package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

var queries = flag.Int("queries", 10_000, "how many random pods to put to both the scheduler and placement")

const queriesPerCluster = 10

// A trial is a cluster and pods to place on it.
type trial struct {
	Objects []runtime.Object
	Pods    []*corev1.Pod
	Counts  []int
}

func drawTrial(t *rapid.T) (tr trial) {
	tr.Objects = placementtest.Cluster(t)
	for range queriesPerCluster {
		tr.Pods = append(tr.Pods, placementtest.Pod(t))
		tr.Counts = append(tr.Counts, rapid.IntRange(1, 8).Draw(t, "count"))
	}
	return tr
}

// coverage counts what was compared, to show that the cases are not trivial.
type coverage struct{ queries, feasible, choices, steps int }

// compare puts each pod to both sides alone, and then places the pods in pairs.
// It returns the first difference.
func (tr trial) compare(k *kubeScheduler, seen *coverage, options ...placement.Option) error {
	stored := asStored(tr.Objects)
	k.fill(stored)
	// placement applies the defaults itself, except what happens to a pod's
	// selectors once, when it is created.
	objects := slices.Clone(tr.Objects)
	for i, obj := range objects {
		if pod, ok := obj.(*corev1.Pod); ok {
			pod = pod.DeepCopy()
			pod.Spec.Affinity = stored[i].(*corev1.Pod).Spec.Affinity
			objects[i] = pod
		}
	}
	cluster, err := placement.NewCluster(objects...)
	if err != nil {
		return err
	}

	var sets []placement.PodSet
	var pods []*corev1.Pod
	for i, pod := range tr.Pods {
		q, err := placement.Compile(pod, options...)
		if err != nil {
			return err
		}
		sets = append(sets, placement.PodSet{Query: q, Count: tr.Counts[i]})
		pods = append(pods, created(pod))
		feasible, top := k.answer(pods[i])
		if got := cluster.Feasible(q).Names(); !slices.Equal(got, feasible) {
			return fmt.Errorf("pod %d: Feasible = %v, the scheduler has %v", i, got, feasible)
		}
		if got := cluster.Explain(q).Feasible.Names(); !slices.Equal(got, feasible) {
			return fmt.Errorf("pod %d: Explain has %v, the scheduler has %v", i, got, feasible)
		}
		if got, _ := cluster.Best(q); got != firstOf(top) {
			return fmt.Errorf("pod %d: Best = %q, the scheduler's top nodes are %v", i, got, top)
		}
		seen.queries++
		seen.feasible += min(len(feasible), 1)
		if len(top) < len(feasible) {
			seen.choices++
		}
	}
	for i := 0; i+1 < len(sets); i += 2 {
		if err := replay(k, cluster.Place(sets[i:i+2]...), tr.Counts[i:i+2], pods[i:i+2], seen); err != nil {
			return fmt.Errorf("placing pods %d and %d: %w", i, i+1, err)
		}
	}
	return nil
}

// replay checks every step of a plan, and that a set ends only where no pod fits.
func replay(k *kubeScheduler, plan placement.Plan, counts []int, pods []*corev1.Pod, seen *coverage) error {
	for i, count := range counts {
		for step := range min(len(plan.Nodes[i])+1, count) {
			got := firstOf(plan.Nodes[i][step:])
			if _, top := k.answer(pods[i]); got != firstOf(top) {
				return fmt.Errorf("plan %v, set %d, step %d: the scheduler's top nodes are %v",
					plan.Nodes, i, step, top)
			}
			seen.steps++
			if got != "" {
				defer k.bind(pods[i], got)()
			}
		}
	}
	return nil
}

func firstOf(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

// agree compares so many queries, and fails with the smallest trial that differs.
func agree(t *testing.T, queries int, draw func(*rapid.T) trial, k *kubeScheduler, options ...placement.Option) {
	checks := flag.Lookup("rapid.checks").Value
	old := checks.String()
	defer func() { must(checks.Set(old)) }()
	must(checks.Set(fmt.Sprint(queries / queriesPerCluster)))

	var seen coverage
	rapid.Check(t, func(t *rapid.T) {
		tr := draw(t)
		if err := tr.compare(k, &seen, options...); err != nil {
			text, _ := json.Marshal(tr)
			t.Fatalf("%v\n%s", err, text)
		}
	})
	t.Logf("%d queries: %d fit somewhere, %d had better and worse nodes; %d steps of plans",
		seen.queries, seen.feasible, seen.choices, seen.steps)
	if !t.Failed() && (seen.queries < queries || seen.choices < seen.queries/5) {
		t.Error("too few queries, or too few that the scores decide")
	}
}

func TestPlacementAgreesWithScheduler(t *testing.T) {
	agree(t, *queries, drawTrial, newKubeScheduler(t, configv1.KubeSchedulerProfile{}))
}

func TestPackingAgreesWithScheduler(t *testing.T) {
	weights := map[corev1.ResourceName]int{"cpu": 1, "memory": 2, placementtest.GPU: 5, "ephemeral-storage": 3}
	agree(t, *queries/5, drawTrial, newKubeScheduler(t, packing(weights)), placement.WithPacking(weights))
}

func packing(weights map[corev1.ResourceName]int) configv1.KubeSchedulerProfile {
	strategy := &configv1.ScoringStrategy{Type: configv1.MostAllocated}
	for name, weight := range weights {
		spec := configv1.ResourceSpec{Name: string(name), Weight: int64(weight)}
		strategy.Resources = append(strategy.Resources, spec)
	}
	args := &configv1.NodeResourcesFitArgs{ScoringStrategy: strategy}
	return configv1.KubeSchedulerProfile{PluginConfig: []configv1.PluginConfig{{
		Name: "NodeResourcesFit", Args: runtime.RawExtension{Object: args},
	}}}
}

// The small trials have few ties and short heaps. This one has many of both.
func TestPlacementAgreesOnAFleet(t *testing.T) {
	fleet := placementtest.NewFleet(300, 6000)
	tr := trial{Objects: fleet.Objects()}
	for i := range 2 * len(placementtest.Shapes) {
		tr.Pods = append(tr.Pods, fleet.Query(placementtest.Shapes[i%len(placementtest.Shapes)], i))
		tr.Counts = append(tr.Counts, 120)
	}
	if err := tr.compare(newKubeScheduler(t, configv1.KubeSchedulerProfile{}), new(coverage)); err != nil {
		t.Error(err)
	}
}
