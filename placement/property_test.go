package placement_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

// filterKinds returns the kinds of filter among some reasons, sorted.
func filterKinds(reasons []placement.Reason) (kinds []placement.Kind) {
	for _, reason := range reasons {
		if reason.Kind != placement.InvalidPreference {
			kinds = append(kinds, reason.Kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func TestFiltersMatchReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := placementtest.Cluster(t)
		c, ref := newCluster(objects...), newReference(objects)
		for range 10 {
			pod := placementtest.Pod(t)
			pod.Spec.Volumes = nil
			q := compile(pod)
			x := c.Explain(q)
			var feasible []string
			for _, node := range ref.nodes {
				want := ref.failures(pod, node)
				if len(want) == 0 {
					feasible = append(feasible, node.Name)
				}
				equal(t, "reasons for "+node.Name, filterKinds(x.Reasons(node.Name)), want)
				equal(t, "Selects", q.Selects(node), selects(pod, node))
				equal(t, "Untolerated", q.Untolerated(node) != nil, slices.Contains(want, placement.Taint))
				for _, taint := range node.Spec.Taints {
					equal(t, "Tolerates", placement.Tolerates(pod.Spec.Tolerations, taint), tolerates(pod, taint))
				}
			}
			equal(t, "Feasible", c.Feasible(q).Names(), feasible)
			equal(t, "Explain", x.Feasible.Names(), feasible)
		}
	})
}

func TestNodeScoresMatchReference(t *testing.T) {
	withoutPodRules := func(pod *corev1.Pod) {
		pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{}
		pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
		pod.Labels, pod.OwnerReferences, pod.Spec.Volumes, pod.Spec.TopologySpreadConstraints = nil, nil, nil, nil
	}
	rapid.Check(t, func(t *rapid.T) {
		objects := placementtest.Cluster(t)
		for _, obj := range objects {
			if pod, ok := obj.(*corev1.Pod); ok {
				withoutPodRules(pod)
			}
		}
		c, ref := newCluster(objects...), newReference(objects)
		for range 10 {
			pod := placementtest.Pod(t)
			withoutPodRules(pod)
			rejected := func(n *corev1.Node) bool { return len(ref.failures(pod, n)) > 0 }
			feasible := slices.DeleteFunc(slices.Clone(ref.nodes), rejected)
			want := ref.best(pod, feasible)
			preferred := pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
			if len(feasible) > 1 && strings.Contains(fmt.Sprint(preferred), "16Gi") {
				want = ""
			}
			got, _ := c.Best(compile(pod))
			equal(t, "Best", got, want)
		}
	})
}

func TestPlaceIsBestAgainAndAgain(t *testing.T) {
	t.Run("any pods", func(t *testing.T) { placeIsBestAgainAndAgain(t, placementtest.Pod) })
	t.Run("unbound claims", func(t *testing.T) { placeIsBestAgainAndAgain(t, placementtest.PodWithClaims) })
}

func placeIsBestAgainAndAgain(t *testing.T, pod func(*rapid.T) *corev1.Pod) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCluster(append(placementtest.Cluster(t), placementtest.Storage(t)...)...)
		sets := []placement.PodSet{set(pod(t), 30), set(pod(t), 5), set(pod(t), 30)}
		fork, want := c.Fork(), make([][]string, len(sets))
		for i, s := range sets {
			for node, ok := fork.Best(s.Query); ok && len(want[i]) < s.Count; node, ok = fork.Best(s.Query) {
				want[i] = append(want[i], node)
				check(fork.Assume(s.Query, node))
			}
		}
		equal(t, "plan", c.Place(sets...).Nodes, want)
		for _, s := range sets {
			fork.Forget(s.Query)
		}
		equal(t, "plan after Forget", fork.Place(sets...).Nodes, want)

		q := sets[0].Query
		capacity := c.Capacity(q)
		equal(t, "capacity", capacity.Pods, len(c.Place(placement.PodSet{Query: q, Count: 2e9}).Nodes[0]))
		if capacity.Never && capacity.Pods > 0 {
			t.Fatalf("%d pods fit, yet never", capacity.Pods)
		}
	})
}

// answers is all that a cluster says about itself and some queries.
type answers struct {
	Nodes        []placement.Node
	Pods         int
	Explanations []string
	Plans        []placement.Plan
}

func ask(c *placement.Cluster, queries []*placement.Query) (a answers) {
	for _, name := range c.Nodes().Names() {
		node, _ := c.Node(name)
		a.Nodes = append(a.Nodes, node)
	}
	a.Pods = c.PodCount()
	for _, q := range queries {
		x := c.Explain(q)
		a.Explanations = append(a.Explanations, fmt.Sprint(x, x.Feasible.Names()))
		a.Plans = append(a.Plans, c.Place(placement.PodSet{Query: q, Count: 4}))
	}
	return a
}

func idOf(obj runtime.Object) string {
	meta := obj.(metav1.Object)
	return fmt.Sprintf("%T %s/%s", obj, meta.GetNamespace(), meta.GetName())
}

func TestAnyHistoryEqualsAFreshCluster(t *testing.T) {
	type branch struct {
		cluster *placement.Cluster
		objects map[string]runtime.Object
	}
	rapid.Check(t, func(t *rapid.T) {
		queries := []*placement.Query{
			compile(placementtest.Pod(t)), compile(placementtest.Pod(t)), compile(placementtest.Pod(t)),
			compile(placementtest.PodWithClaims(t)),
		}
		branches := []branch{{new(placement.Cluster), map[string]runtime.Object{}}}
		anyBranch := func(t *rapid.T) branch { return branches[rapid.IntRange(0, len(branches)-1).Draw(t, "branch")] }
		anyNode := func(t *rapid.T) string { return placementtest.NodeName(rapid.IntRange(0, 4).Draw(t, "node")) }
		put := func(t *rapid.T, obj runtime.Object) {
			b := anyBranch(t)
			b.objects[idOf(obj)] = obj
			if rapid.Bool().Draw(t, "trimmed") {
				obj = placement.Trim(obj)
			}
			check(b.cluster.Set(obj))
		}
		compare := func(t *rapid.T) {
			for _, b := range branches {
				fresh := newCluster(slices.Collect(maps.Values(b.objects))...)
				equal(t, "answers", ask(b.cluster, queries), ask(fresh, queries))
			}
		}
		var early placement.NodeSet
		var earlyNames []string
		t.Repeat(map[string]func(*rapid.T){
			"set node":  func(t *rapid.T) { put(t, placementtest.Node(t, anyNode(t))) },
			"set other": func(t *rapid.T) { put(t, placementtest.Other(t)) },
			"set storage": func(t *rapid.T) {
				for _, obj := range placementtest.Storage(t) {
					put(t, obj)
				}
			},
			"set pods": func(t *rapid.T) {
				for range 3 {
					name := fmt.Sprint("p", rapid.IntRange(0, 5).Draw(t, "pod"))
					put(t, placementtest.RunningPod(t, name, anyNode(t)))
				}
			},
			"delete": func(t *rapid.T) {
				b := anyBranch(t)
				if len(b.objects) == 0 {
					t.Skip()
				}
				id := rapid.SampledFrom(slices.Sorted(maps.Keys(b.objects))).Draw(t, "object")
				check(b.cluster.Delete(b.objects[id]))
				delete(b.objects, id)
			},
			"fork": func(t *rapid.T) {
				b := anyBranch(t)
				branches = append(branches[max(len(branches)-2, 0):], branch{b.cluster.Fork(), maps.Clone(b.objects)})
			},
			"keep an answer": func(t *rapid.T) {
				equal(t, "an earlier answer", early.Names(), earlyNames)
				now := anyBranch(t).cluster.Nodes()
				both := slices.DeleteFunc(now.Names(), func(n string) bool { return !slices.Contains(earlyNames, n) })
				equal(t, "Intersect", now.Intersect(early).Names(), both)
				early, earlyNames = now, now.Names()
			},
			// Not after every step, since a read changes how the next write is done.
			"compare": compare,
		})
		compare(t)
	})
}

// Each writer moves one pod between two nodes, so that at every moment exactly
// one of the two is full.
func TestReadersSeeWholeWrites(t *testing.T) {
	const writers, rounds = 3, 300
	c, q := new(placement.Cluster), compile(gpuPod("probe", 8))
	name := func(w, side int) string { return fmt.Sprintf("node-%d-%d", w, side%2) }
	move := func(w, side int) { check(c.Set(gpuPod(fmt.Sprint("pod-", w), 8, on(name(w, side))))) }
	for w := range writers {
		check(c.Set(gpuNode(name(w, 0), 8)))
		check(c.Set(gpuNode(name(w, 1), 8)))
		move(w, 0)
	}
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range rounds {
				move(w, i)
				check(c.Set(gpuNode(name(w, i), 8, fmt.Sprint("round=", i))))
				check(c.Set(gpuNode(fmt.Sprint("cpu-", w, i), 0)))
				check(c.Delete(gpuNode(fmt.Sprint("cpu-", w, i), 0)))
			}
		})
		wg.Go(func() {
			for range rounds {
				fork := c.Fork()
				plan := fork.Place(placement.PodSet{Query: q, Count: 10}).Nodes[0]
				check(fork.Assume(q, plan...))
				got := []int{
					len(c.Feasible(q).Names()), c.Explain(q).Feasible.Len(), c.Capacity(q).Pods,
					len(plan), writers - fork.Feasible(q).Len(),
				}
				if slices.Min(got) != writers || slices.Max(got) != writers {
					t.Errorf("saw %v free nodes, want %d each time", got, writers)
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestClusterKeepsNoPointer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects, pod := append(placementtest.Cluster(t), placementtest.Storage(t)...), placementtest.Pod(t)
		if rapid.Bool().Draw(t, "claims") {
			pod = placementtest.PodWithClaims(t)
		}
		before := pod.DeepCopy()
		c, queries := newCluster(objects...), []*placement.Query{compile(pod)}
		equal(t, "the compiled pod", pod, before)
		want := ask(c, queries)
		for _, obj := range append(objects, pod) {
			scribble(reflect.ValueOf(obj))
		}
		equal(t, "answers", ask(c, queries), want)
	})
}

// scribble overwrites every string, number and map that v leads to.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			scribble(v.Elem())
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				scribble(value)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			scribble(v.Index(i))
		}
	case reflect.Map:
		v.Clear()
	default:
		v.SetZero()
	}
}

func TestNewClusterIsSetAfterSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The second cluster's objects replace many of the first's.
		objects := slices.Concat(placementtest.Cluster(t), placementtest.Cluster(t))
		one, queries := new(placement.Cluster), []*placement.Query{compile(placementtest.Pod(t))}
		for _, obj := range objects {
			check(one.Set(obj))
		}
		equal(t, "answers", ask(newCluster(objects...), queries), ask(one, queries))
	})
}

func TestSettingAFleetTwiceChangesNothing(t *testing.T) {
	fleet := placementtest.NewFleet(400, 20_000)
	queries := []*placement.Query{compile(fleet.Query("spread", 1)), compile(fleet.Query("anti-affinity", 0))}
	twice := newCluster(slices.Concat(fleet.Objects(), fleet.Objects())...)
	once := newCluster(fleet.Objects()...)
	equal(t, "pods", []int{once.PodCount(), twice.PodCount()}, []int{20_000, 20_000})
	for _, q := range queries {
		many := placement.PodSet{Query: q, Count: 500}
		equal(t, "plan", twice.Place(many), once.Place(many))
	}
}
