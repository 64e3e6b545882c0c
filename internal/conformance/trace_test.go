package conformance

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

var traceFolder = flag.String("replay", "", "a folder with the nodes.csv and pods.csv of BenchmarkTrace")

// replayTrace follows a trace as a controller does, and returns the node of each pod.
func replayTrace(cluster *placement.Cluster, pods []*corev1.Pod) []string {
	nodes := make([]string, len(pods))
	for i, pod := range pods {
		query, err := placement.Compile(pod)
		must(err)
		node, ok := cluster.Best(query)
		if !ok {
			continue
		}
		nodes[i], pod.Spec.NodeName = node, node
		must(cluster.Set(pod))
		pod.Spec.NodeName = ""
	}
	return nodes
}

// follow asks about each pod, and then binds it to its given node, if it has one.
func (k *kubeScheduler) follow(pods []*corev1.Pod, nodes []string, ask func(pod *corev1.Pod, node string)) {
	for i, pod := range pods {
		ask(pod, nodes[i])
		if nodes[i] != "" {
			bound := *pod
			bound.Spec.NodeName = nodes[i]
			must(k.Cache.AddPod(logr.Discard(), &bound))
			k.refresh()
		}
	}
}

// begin returns both sides with the trace's nodes, and gives its pods the API server's defaults.
func begin(tb testing.TB, trace *placementtest.Trace) (*placement.Cluster, *kubeScheduler) {
	for i, pod := range trace.Pods {
		trace.Pods[i] = created(pod)
	}
	k := newKubeScheduler(tb, configv1.KubeSchedulerProfile{})
	k.fill(trace.Nodes)
	cluster, err := placement.NewCluster(trace.Nodes...)
	must(err)
	return cluster, k
}

// traceOf returns the trace that the flag names, or else a drawn one.
func traceOf(nodes int) *placementtest.Trace {
	if *traceFolder == "" {
		return placementtest.DrawTrace(nodes)
	}
	trace, err := placementtest.ReadTrace(os.DirFS(*traceFolder))
	must(err)
	return trace
}

func TestTrace(t *testing.T) {
	trace := traceOf(200)
	cluster, k := begin(t, trace)
	k.follow(trace.Pods, replayTrace(cluster, trace.Pods), func(pod *corev1.Pod, node string) {
		_, top := k.answer(pod)
		if want := append(top, "")[0]; node != want {
			t.Fatalf("%s went to %q, and the scheduler's top nodes are %v", pod.Name, node, top)
		}
	})
}

// BenchmarkTrace replays a trace on both sides. ns/op is hwfit's time for all of it.
func BenchmarkTrace(b *testing.B) {
	trace := traceOf(1500)
	_, k := begin(b, trace)
	var nodes []string
	for b.Loop() {
		b.StopTimer()
		cluster, err := placement.NewCluster(trace.Nodes...)
		must(err)
		b.StartTimer()
		nodes = replayTrace(cluster, trace.Pods)
	}
	start := time.Now()
	k.follow(trace.Pods, nodes, func(pod *corev1.Pod, _ string) { k.cycle(pod) })
	report(b, time.Since(start))
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(nodes)), "ns/pod")
	b.ReportMetric(float64(len(slices.DeleteFunc(nodes, func(node string) bool { return node == "" }))), "pods-placed")
}
