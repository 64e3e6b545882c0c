package conformance

import (
	"flag"
	"fmt"
	"math"
	goruntime "runtime"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

var (
	fleetNodes = flag.Int("nodes", 5000, "nodes in BenchmarkVersusScheduler")
	fleetPods  = flag.Int("pods", 150_000, "running pods in BenchmarkVersusScheduler")
)

const replicas = 50

// BenchmarkVersusScheduler times both sides on one fleet. ns/op is hwfit's time,
// Compile included, and "times" is the scheduler's time divided by it. Every
// query is a different pod.
func BenchmarkVersusScheduler(b *testing.B) {
	fleet := placementtest.NewFleet(*fleetNodes, *fleetPods)
	objects := fleet.Objects()
	k := newKubeScheduler(b, configv1.KubeSchedulerProfile{})
	cluster, err := placement.NewCluster(objects...)
	must(err)

	b.Run("NewCluster", func(b *testing.B) {
		k.fill(nil)
		before := heapInUse()
		var fresh *placement.Cluster
		for b.Loop() {
			fresh, err = placement.NewCluster(objects...)
			must(err)
		}
		b.ReportMetric(float64(heapInUse()-before)/1e6, "MB-held")
		goruntime.KeepAlive(fresh)
		start := time.Now()
		k.fill(objects)
		report(b, time.Since(start))
	})
	k.fill(objects)

	filter := func(pod *corev1.Pod) { k.filter(framework.NewCycleState(), pod) }
	place := func(q *placement.Query) { cluster.Place(placement.PodSet{Query: q, Count: replicas}) }
	for _, op := range []struct {
		name   string
		ours   func(*placement.Query)
		theirs func(*corev1.Pod)
	}{
		{"Feasible", func(q *placement.Query) { cluster.Feasible(q) }, filter},
		{"Explain", func(q *placement.Query) { cluster.Explain(q) }, filter},
		{"Best", func(q *placement.Query) { cluster.Best(q) }, func(pod *corev1.Pod) { k.cycle(pod) }},
		{"Place", place, func(pod *corev1.Pod) {
			// Like Place, stop at the first pod that does not fit.
			for range replicas {
				node := k.cycle(pod)
				if node == "" {
					break
				}
				defer k.bind(pod, node)()
			}
		}},
	} {
		logSum, shapes := 0.0, 0.0
		for _, shape := range placementtest.Shapes {
			b.Run(op.name+"/"+shape, func(b *testing.B) {
				timeOurs(b, fleet, shape, op.ours)
				logSum += math.Log(report(b, timeTheirs(fleet, shape, op.theirs)))
				shapes++
			})
		}
		if shapes > 0 {
			fmt.Printf("%s: %.0f times, as the geometric mean of the shapes\n", op.name, math.Exp(logSum/shapes))
		}
	}
}

func timeOurs(b *testing.B, fleet *placementtest.Fleet, shape string, ask func(*placement.Query)) {
	goruntime.GC()
	pods := make([]*corev1.Pod, 256)
	for i := 0; b.Loop(); i++ {
		if i%len(pods) == 0 {
			b.StopTimer()
			for j := range pods {
				pods[j] = fleet.Query(shape, i+j)
			}
			b.StartTimer()
		}
		q, err := placement.Compile(pods[i%len(pods)])
		must(err)
		ask(q)
	}
}

// timeTheirs returns the mean time over the first queries, for at least a second.
func timeTheirs(fleet *placementtest.Fleet, shape string, ask func(*corev1.Pod)) time.Duration {
	goruntime.GC()
	var total time.Duration
	n := 0
	for ; total < time.Second || n < 4; n++ {
		pod := created(fleet.Query(shape, n))
		start := time.Now()
		ask(pod)
		total += time.Since(start)
	}
	return total / time.Duration(n)
}

func report(b *testing.B, theirs time.Duration) (times float64) {
	times = float64(theirs) * float64(b.N) / float64(b.Elapsed())
	b.ReportMetric(float64(theirs), "scheduler-ns/op")
	b.ReportMetric(times, "times")
	return times
}

func heapInUse() int64 {
	goruntime.GC()
	var stats goruntime.MemStats
	goruntime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
