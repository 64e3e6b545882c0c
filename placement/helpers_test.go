package placement_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/internal/proptest"
	"github.com/hwfit/hwfit/placement"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	os.Exit(m.Run())
}

const gpu = placementtest.GPU

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func newCluster(objects ...runtime.Object) *placement.Cluster {
	return must(placement.NewCluster(objects...))
}

func compile(pod *corev1.Pod, options ...placement.Option) *placement.Query {
	return must(placement.Compile(pod, options...))
}

// labelled adds labels written as key=value.
func labelled(meta metav1.ObjectMeta, labels ...string) metav1.ObjectMeta {
	meta.Labels = map[string]string{}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		meta.Labels[key] = value
	}
	return meta
}

func gpuNode(name string, gpus int, labels ...string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: labelled(metav1.ObjectMeta{Name: name}, append(labels, corev1.LabelHostname+"="+name)...),
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			"cpu": resource.MustParse("64"), "memory": resource.MustParse("256Gi"), "pods": resource.MustParse("110"),
			gpu: resource.MustParse(fmt.Sprint(gpus)),
		}},
	}
}

// gpuPod returns a pod of an app with the same name, with more of its spec in YAML.
func gpuPod(name string, gpus int, spec ...string) *corev1.Pod {
	app := strings.TrimRight(name, "-0123456789")
	pod := &corev1.Pod{ObjectMeta: labelled(metav1.ObjectMeta{Name: name}, "app="+app)}
	pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{
		Limits: corev1.ResourceList{"cpu": resource.MustParse("2"), gpu: resource.MustParse(fmt.Sprint(gpus))},
	}}}
	check(yaml.UnmarshalStrict([]byte(strings.Join(spec, "\n")), &pod.Spec))
	return pod
}

func on(node string) string { return "nodeName: " + node }

func podAffinity(kind, app, key string) string {
	term := fmt.Sprintf("{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}", key, app)
	return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}", kind, term)
}

func zoneSpread(app string, maxSkew int) string {
	return fmt.Sprintf(`topologySpreadConstraints: [{topologyKey: zone, maxSkew: %d, whenUnsatisfiable: DoNotSchedule,
  labelSelector: {matchLabels: {app: %s}}}]`, maxSkew, app)
}

func set(pod *corev1.Pod, count int) placement.PodSet {
	return placement.PodSet{Query: compile(pod), Count: count}
}

func podNames(pods []placement.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return names
}
