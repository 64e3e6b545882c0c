package placementtest

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// A Trace is an empty cluster, and the pods that come to it in turn.
type Trace struct {
	Nodes []runtime.Object
	Pods  []*corev1.Pod
}

// A size is a line of a trace: a node with its model of GPU, or a pod with those
// that it accepts.
type size struct {
	name               string
	millis, mibs, gpus int64
	models             []string
}

// DrawTrace returns a trace that is the same on every run. Its nodes are of a
// dozen kinds, and its pods of some hundred sizes. They fill it, and the last
// ones find no room.
func DrawTrace(nodes int) *Trace {
	random := rand.New(rand.NewPCG(2, uint64(nodes)))
	pick := func(values ...int64) int64 { return values[random.IntN(len(values))] }
	t := new(Trace)
	for i := range nodes {
		pool := pools[random.IntN(len(pools))]
		node := size{
			name: fmt.Sprintf("node-%04x-%d", random.IntN(1<<16), i), gpus: pool.gpus, models: []string{pool.product},
			millis: pool.cpus * pick(500, 1000, 1000), mibs: pool.gibs*pick(512, 1024) - random.Int64N(64),
		}
		t.Nodes = append(t.Nodes, node.node())
	}
	for i := range 5 * nodes {
		pod := size{name: fmt.Sprint("pod-", i), gpus: pick(0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 8)}
		pod.millis = max(pod.gpus, 1) * pick(1000, 3150, 4000, 6000, 8000, 11300, 12000, 16000)
		pod.mibs = pod.millis * pick(1, 2, 3, 4, 6, 8)
		for pod.gpus > 0 && random.IntN(5) == 0 {
			pod.models = append(pod.models, pools[1+random.IntN(len(pools)-1)].product)
		}
		t.Pods = append(t.Pods, pod.pod())
	}
	return t
}

// ReadTrace reads nodes.csv and pods.csv. After a heading, each line has a name,
// thousandths of a CPU, MiB of memory, GPUs, and GPU models with | between them.
func ReadTrace(folder fs.FS) (*Trace, error) {
	nodes, err := readSizes(folder, "nodes.csv")
	if err != nil {
		return nil, err
	}
	pods, err := readSizes(folder, "pods.csv")
	if err != nil {
		return nil, err
	}
	t := new(Trace)
	for _, s := range nodes {
		t.Nodes = append(t.Nodes, s.node())
	}
	for _, s := range pods {
		t.Pods = append(t.Pods, s.pod())
	}
	return t, nil
}

func readSizes(folder fs.FS, name string) (sizes []size, err error) {
	text, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.FieldsPerRecord = 5
	lines, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, line := range lines[min(len(lines), 1):] {
		s := size{name: line[0], models: strings.FieldsFunc(line[4], func(r rune) bool { return r == '|' })}
		for i, number := range []*int64{&s.millis, &s.mibs, &s.gpus} {
			*number, err = strconv.ParseInt(line[i+1], 10, 64)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", name, s.name, err)
			}
		}
		sizes = append(sizes, s)
	}
	return sizes, nil
}

func (s size) resources() corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(s.millis, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(s.mibs<<20, resource.BinarySI),
	}
	if s.gpus > 0 {
		list[GPU] = *resource.NewQuantity(s.gpus, resource.DecimalSI)
	}
	return list
}

func (s size) node() *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{Host: s.name}}}
	node.Status.Allocatable = s.resources()
	node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("110")
	if s.gpus > 0 && len(s.models) > 0 {
		node.Labels[product] = s.models[0]
	}
	return node
}

func (s size) pod() *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "trace", Name: s.name, UID: types.UID(s.name)}}
	pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "task:1"}}
	pod.Spec.Containers[0].Resources.Requests = s.resources()
	if s.gpus > 0 {
		askForGPUs(pod, s.gpus)
	}
	if len(s.models) > 0 {
		terms := []corev1.NodeSelectorTerm{{MatchExpressions: []requirement{
			{Key: product, Operator: corev1.NodeSelectorOpIn, Values: s.models},
		}}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
		}}
	}
	return pod
}
