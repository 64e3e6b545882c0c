package live

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"
)

var speedNodes = flag.Int("nodes", 1000, "time --live beside kubectl on this many nodes, with 30 pods on each")

const podsPerNode, teams = 30, 50

// BenchmarkBesideKubectl times why --live and kubectl get -o json, in turn. kubectl is
// asked only for nodes and pods. Most of its own time goes into filling the cluster.
//
//	go test ./live -run '^$' -bench BesideKubectl -benchtime 1x -timeout 30m
func BenchmarkBesideKubectl(b *testing.B) {
	c := startAPIServer(b)
	c.fill(b, *speedNodes)
	contains(b, c.expect(b, 0, "", "hwfit why --live").stdout,
		fmt.Sprintf("%d nodes and %d running pods", *speedNodes, *speedNodes*podsPerNode))

	var ours, theirs cost
	for b.Loop() {
		ours = ours.least(c.measure(b, "hwfit why --live"))
		theirs = theirs.least(c.measure(b, "get nodes,pods -A -o json"))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "times-faster")
	b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "times-less-cpu")
	b.ReportMetric(float64(theirs.megabytes)/float64(ours.megabytes), "times-less-memory")
}

type cost struct {
	wall, cpu time.Duration
	megabytes int64
}

func (c cost) String() string {
	return fmt.Sprintf("%.1f s, %.1f s of CPU, %d MB", c.wall.Seconds(), c.cpu.Seconds(), c.megabytes)
}

func (c cost) least(other cost) cost {
	if c == (cost{}) {
		return other
	}
	return cost{min(c.wall, other.wall), min(c.cpu, other.cpu), min(c.megabytes, other.megabytes)}
}

func (c *controlPlane) measure(t testing.TB, line string) cost {
	cmd := c.command(t.Context(), "kubectl", strings.Fields(line)...)
	cmd.Stdout = io.Discard
	start := time.Now()
	must(t, cmd.Run())
	state := cmd.ProcessState
	megabytes := state.SysUsage().(*syscall.Rusage).Maxrss >> 10
	measured := cost{time.Since(start), state.UserTime() + state.SystemTime(), megabytes}
	t.Logf("%s: %v", line, measured)
	return measured
}

// fill creates the nodes and pods of the command's own benchmarks.
func (c *controlPlane) fill(t testing.TB, nodes int) {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	must(t, err)
	config.QPS, config.ContentType = -1, runtime.ContentTypeProtobuf
	core, err := client.NewForConfig(config)
	must(t, err)
	for i := range teams {
		team := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team-" + strconv.Itoa(i)}}
		_, err := core.Namespaces().Create(t.Context(), team, metav1.CreateOptions{})
		must(t, err)
	}
	const templates = "../../../cmd/hwfit/testdata/bench/"
	nodeText, podText := read(t, templates+"node.yaml"), read(t, templates+"pod.yaml")
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(16)
	for i := range nodes {
		group.Go(func() error { return create(ctx, core.Nodes(), stamp(nodeText, i, nodes), new(corev1.Node)) })
	}
	for i := range nodes * podsPerNode {
		pods := core.Pods("team-" + strconv.Itoa(i%teams))
		group.Go(func() error { return create(ctx, pods, stamp(podText, i, nodes), new(corev1.Pod)) })
	}
	must(t, group.Wait())
}

func stamp(template string, i, nodes int) string {
	app := i % 5000
	return strings.NewReplacer(
		"XIDX", fmt.Sprintf("%06d", i), "XNODEX", fmt.Sprintf("%06d", i%nodes), "XAPPX", strconv.Itoa(app),
		"XTEAMX", strconv.Itoa(app%teams), "XPRODUCTX", "NVIDIA-L40S", "XCPUX", strconv.Itoa(50*(1+app%19))+"m",
	).Replace(template)
}

type creator[T metav1.Object] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	UpdateStatus(context.Context, T, metav1.UpdateOptions) (T, error)
}

// create also writes the object's status, as a kubelet would.
func create[T metav1.Object](ctx context.Context, objects creator[T], text string, obj T) error {
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		return err
	}
	obj.SetResourceVersion("")
	obj.SetUID("")
	if _, err := objects.Create(ctx, obj, metav1.CreateOptions{}); err != nil {
		return err
	}
	_, err := objects.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
	return err
}
