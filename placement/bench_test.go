package placement_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

// The benchmarks here show how each entry point scales. Those beside the real
// scheduler are in internal/conformance.

// eachSize runs a benchmark on fleets of 50, 5,000 and 50,000 nodes.
func eachSize(b *testing.B, run func(*testing.B, *placementtest.Fleet, *placement.Cluster)) {
	for _, size := range [][2]int{{50, 1500}, {5000, 150_000}, {50_000, 500_000}} {
		b.Run(fmt.Sprint("nodes=", size[0]), func(b *testing.B) {
			fleet := placementtest.NewFleet(size[0], size[1])
			c := newCluster(fleet.Objects()...)
			runtime.GC()
			run(b, fleet, c)
		})
	}
}

func BenchmarkQuery(b *testing.B) {
	type cluster = *placement.Cluster
	type query = *placement.Query
	eachSize(b, func(b *testing.B, fleet *placementtest.Fleet, c cluster) {
		groups := func(q query, topologyKey string) {
			sets := []placement.PodSet{{Query: q, Count: 1}, {Query: q, Count: 3}}
			c.PlaceGroups(placement.Group{Sets: sets, Count: 100, TopologyKey: topologyKey})
		}
		for _, op := range []struct {
			name string
			ask  func(query)
		}{
			{"Compile", func(query) {}},
			{"Feasible", func(q query) { c.Feasible(q) }},
			{"Explain", func(q query) { c.Explain(q) }},
			{"Best", func(q query) { c.Best(q) }},
			{"Place50", func(q query) { c.Place(placement.PodSet{Query: q, Count: 50}) }},
			{"Place10000", func(q query) { c.Place(placement.PodSet{Query: q, Count: 10_000}) }},
			{"Capacity", func(q query) { c.Capacity(q) }},
			{"Groups100", func(q query) { groups(q, "") }},
			{"RackGroups100", func(q query) { groups(q, placementtest.Rack) }},
		} {
			for _, shape := range placementtest.Shapes {
				b.Run(op.name+"/"+shape, func(b *testing.B) {
					pods := make([]*corev1.Pod, 1024)
					for i := range pods {
						pods[i] = fleet.Query(shape, i)
					}
					for i := 0; b.Loop(); i++ {
						op.ask(compile(pods[i%len(pods)]))
					}
				})
			}
		}
	})
}

// Racks are many small domains, where zones are a few large ones.
func BenchmarkRackSpread(b *testing.B) {
	eachSize(b, func(b *testing.B, fleet *placementtest.Fleet, c *placement.Cluster) {
		for _, action := range []corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway} {
			pod := fleet.Query("spread", 0)
			rule := &pod.Spec.TopologySpreadConstraints[0]
			rule.TopologyKey, rule.WhenUnsatisfiable, rule.MaxSkew = placementtest.Rack, action, 5
			for _, count := range []int{1, len(fleet.Nodes) / 5} {
				b.Run(fmt.Sprint(action, "/pods=", count), func(b *testing.B) {
					for b.Loop() {
						c.Place(set(pod, count))
					}
				})
			}
		}
	})
}

func BenchmarkWhatIf(b *testing.B) {
	eachSize(b, func(b *testing.B, fleet *placementtest.Fleet, c *placement.Cluster) {
		node := func(i int) string { return fleet.Nodes[i%len(fleet.Nodes)].Name }
		pod := gpuPod("urgent", 8, "priority: 10", "tolerations: [{operator: Exists}]", "overhead: {cpu: 189}")
		urgent := set(pod, 4)
		for _, op := range []struct {
			name string
			do   func(i int)
		}{
			{"Fork", func(int) { c.Fork() }},
			{"Vacated", func(int) { c.Vacated() }},
			{"Node", func(i int) { c.Node(node(i)) }},
			{"Assume", func(i int) { check(c.Fork().Assume(urgent.Query, node(i))) }},
			{"Drain", func(i int) { must(c.Fork().Drain(node(i))) }},
			{"Taint", func(i int) { must(c.Fork().Taint(node(i), corev1.Taint{Key: "a", Effect: "NoExecute"})) }},
			{"Preempt", func(int) { c.Preempt(urgent) }},
		} {
			b.Run(op.name, func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					op.do(i)
				}
			})
		}
	})
}

func BenchmarkNewCluster(b *testing.B) {
	eachSize(b, func(b *testing.B, fleet *placementtest.Fleet, _ *placement.Cluster) {
		objects := fleet.Objects()
		before := heapInUse()
		var c *placement.Cluster
		for b.Loop() {
			c = newCluster(objects...)
		}
		b.ReportMetric((heapInUse()-before)/1e6, "MB-held")
		runtime.KeepAlive([]any{c, objects})
	})
}

// One operation is a Delete and a Set of a pod.
func BenchmarkWrite(b *testing.B) {
	eachSize(b, func(b *testing.B, fleet *placementtest.Fleet, c *placement.Cluster) {
		replace := func(b *testing.B, between func()) {
			for i := 0; b.Loop(); i++ {
				pod := fleet.Pods[i%1500]
				check(c.Delete(pod))
				check(c.Set(pod))
				between()
			}
		}
		b.Run("alone", func(b *testing.B) { replace(b, func() {}) })
		b.Run("between-reads", func(b *testing.B) { replace(b, func() { c.Fork() }) })
		b.Run("beside-Place", func(b *testing.B) {
			ctx, stop := context.WithCancel(b.Context())
			var placing sync.WaitGroup
			placing.Go(func() {
				for many := set(gpuPod("many", 0, "tolerations: [{operator: Exists}]"), 10_000); ctx.Err() == nil; {
					c.Place(many)
				}
			})
			replace(b, func() {})
			stop()
			placing.Wait()
		})
	})
}

// One operation replaces a pod and a node by ones that share nothing with them.
// Run it with -benchtime 1000000x.
func BenchmarkChurn(b *testing.B) {
	c := new(placement.Cluster)
	next := 0
	churn(c, &next, 2000)
	before := heapInUse()
	for b.Loop() {
		churn(c, &next, 1)
	}
	b.ReportMetric((heapInUse()-before)/1e3, "kB-grown")
	runtime.KeepAlive(c)
}
