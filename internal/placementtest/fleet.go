package placementtest

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

const (
	product = "nvidia.com/gpu.product"
	gpus    = "nvidia.com/gpu.count"

	podsPerApp = 30 // on average
)

var pools = []struct {
	product     string
	cpus, gibs  int64
	gpus, share int64
}{
	{"", 64, 256, 0, 8},
	{"NVIDIA-H100-80GB-HBM3", 192, 2048, 8, 4},
	{"NVIDIA-A100-SXM4-80GB", 96, 1024, 8, 3},
	{"NVIDIA-L40S", 64, 512, 4, 3},
	{"NVIDIA-L4", 48, 192, 2, 2},
}

// A Fleet is a large cluster, the same on every run: a CPU pool and four
// tainted GPU pools mixed over three zones, with an app for every 30 pods. Apps
// differ in size and nodes in load. A tenth of the apps have anti-affinity, and
// the pods of a fifth each have labels of their own.
type Fleet struct {
	Nodes []*corev1.Node
	Pods  []*corev1.Pod
	apps  int
}

// NewFleet makes a fleet.
func NewFleet(nodes, pods int) *Fleet {
	random := rand.New(rand.NewPCG(1, uint64(nodes)))
	f := &Fleet{apps: max(pods/podsPerApp, 1)}
	for i := range nodes {
		f.Nodes = append(f.Nodes, fleetNode(random, i))
	}
	podsOn, gpusOn, ordinals := make([]int, nodes), make([]int64, nodes), make([]int, f.apps)
	for len(f.Pods) < pods {
		// The product of two draws favours the low numbers.
		n := int(float64(nodes) * random.Float64() * (0.5 + random.Float64()/2))
		app := int(float64(f.apps) * random.Float64() * (0.2 + 0.8*random.Float64()))
		podsOn[n]++
		if podsOn[n] > 100 && pods <= 50*nodes {
			continue
		}
		pod := appPod(app)
		pod.Name = fmt.Sprintf("app-%d-%d", app, ordinals[app])
		pod.UID, pod.Spec.NodeName, pod.Status.Phase = types.UID(pod.Name), f.Nodes[n].Name, corev1.PodRunning
		if app%5 == 1 {
			pod.Labels["statefulset.kubernetes.io/pod-name"] = pod.Name
			pod.Labels["apps.kubernetes.io/pod-index"] = strconv.Itoa(ordinals[app])
		}
		if app%10 == 0 {
			pod.Spec.Affinity = apart(pod)
		}
		if offered := f.Nodes[n].Status.Allocatable[GPU]; app%8 == 3 && gpusOn[n] < offered.Value() {
			gpusOn[n]++
			askForGPUs(pod, 1)
		}
		ordinals[app]++
		f.Pods = append(f.Pods, pod)
	}
	return f
}

// Objects returns the nodes and then the pods.
func (f *Fleet) Objects() (objects []runtime.Object) {
	for _, node := range f.Nodes {
		objects = append(objects, node)
	}
	for _, pod := range f.Pods {
		objects = append(objects, pod)
	}
	return objects
}

func fleetNode(random *rand.Rand, i int) *corev1.Node {
	p := 0
	for draw := random.Int64N(20); draw >= pools[p].share; p++ {
		draw -= pools[p].share
	}
	pool, name := pools[p], fmt.Sprintf("node-%08x", random.Uint32()&^0xfffff|uint32(i))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
		Host: name, Zone: fmt.Sprint("zone-", random.IntN(3)), Rack: fmt.Sprint("rack-", i/20),
		corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelTopologyRegion: "region",
		corev1.LabelInstanceTypeStable: fmt.Sprint("type-", p),
	}}}
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(pool.cpus*1000-190, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity((pool.gibs-3)<<30, resource.BinarySI),
		corev1.ResourceEphemeralStorage: resource.MustParse("500Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	if pool.gpus > 0 {
		node.Labels[product], node.Labels[gpus] = pool.product, fmt.Sprint(pool.gpus)
		node.Spec.Taints = []corev1.Taint{{Key: string(GPU), Value: "present", Effect: corev1.TaintEffectNoSchedule}}
		node.Status.Allocatable[GPU] = *resource.NewQuantity(pool.gpus, resource.DecimalSI)
	}
	return node
}

func appPod(app int) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: fmt.Sprint("team-", app%47),
		Labels: map[string]string{
			"app": fmt.Sprint("app-", app), "pod-template-hash": fmt.Sprintf("%x", app*2654435761),
			"tier": fmt.Sprint("tier-", app%3),
		},
	}}
	pod.Spec.Containers = []corev1.Container{{Name: "main", Image: fmt.Sprintf("app-%d:1", app)}}
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(100+app%9*100), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(1+app%13)<<28, resource.BinarySI),
	}
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
			Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute,
			TolerationSeconds: new(int64(300)),
		})
	}
	return pod
}

func askForGPUs(pod *corev1.Pod, n int64) {
	r, amount := &pod.Spec.Containers[0].Resources, *resource.NewQuantity(n, resource.DecimalSI)
	r.Requests[GPU], r.Limits = amount, corev1.ResourceList{GPU: amount}
	toleration := corev1.Toleration{Key: string(GPU), Operator: corev1.TolerationOpExists}
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
}

func sameApp(pod *corev1.Pod) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pod.Labels["app"]}}
}

func apart(pod *corev1.Pod) *corev1.Affinity {
	terms := []corev1.PodAffinityTerm{{TopologyKey: Host, LabelSelector: sameApp(pod)}}
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: terms,
	}}
}

// Shapes are the kinds of query that [Fleet.Query] makes.
var Shapes = []string{"selector", "affinity", "spread", "anti-affinity", "no-fit"}

// Query returns a new GPU pod of one of the fleet's apps. No two values of i
// give the same pod.
func (f *Fleet) Query(shape string, i int) *corev1.Pod {
	pod := appPod(i * 7919 % f.apps)
	pod.Name = fmt.Sprint("query-", i)
	pod.UID = types.UID(pod.Name)
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(1000+i%4001), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(4<<30+int64(i)<<12, resource.BinarySI),
	}
	askForGPUs(pod, int64(1+i%2))
	one, another := pools[1+i%4].product, pools[1+(i+1+i/4%3)%4].product
	switch shape {
	case "selector":
		pod.Spec.NodeSelector = map[string]string{product: one, corev1.LabelOSStable: "linux"}
	case "affinity":
		required := []corev1.NodeSelectorTerm{{MatchExpressions: []requirement{
			{Key: product, Operator: corev1.NodeSelectorOpIn, Values: []string{one, another}},
			{Key: gpus, Operator: corev1.NodeSelectorOpGt, Values: []string{"1"}},
			{Key: Zone, Operator: corev1.NodeSelectorOpNotIn, Values: []string{fmt.Sprint("zone-", i%3)}},
		}}}
		preferred := []corev1.PreferredSchedulingTerm{{Weight: 10, Preference: corev1.NodeSelectorTerm{
			MatchExpressions: []requirement{{Key: product, Operator: corev1.NodeSelectorOpIn, Values: []string{one}}},
		}}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  &corev1.NodeSelector{NodeSelectorTerms: required},
			PreferredDuringSchedulingIgnoredDuringExecution: preferred,
		}}
	case "spread":
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{TopologyKey: Zone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: sameApp(pod)},
			{TopologyKey: Host, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: sameApp(pod)},
		}
	case "anti-affinity":
		pod.Spec.Affinity = apart(pod)
	case "no-fit":
		pod.Spec.NodeSelector = map[string]string{product: one}
		pod.Spec.Tolerations = pod.Spec.Tolerations[:2]
		askForGPUs(pod, 16)
	}
	return pod
}
