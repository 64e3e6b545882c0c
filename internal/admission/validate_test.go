package admission_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/admission"
)

func parse[T any](t testing.TB, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

// newPod makes a pod in the namespace ml, with a container unless spec has one.
func newPod(t testing.TB, spec string) *corev1.Pod {
	t.Helper()
	if !strings.Contains(spec, "containers:") {
		spec = "containers: [{name: main}], " + spec
	}
	return parse[corev1.Pod](t, "{metadata: {name: pod, namespace: ml, labels: {app: a}}, spec: {"+spec+"}}")
}

func withResources(text string) string {
	return "containers: [{name: main, resources: {" + text + "}}]"
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Whether a pod is valid is compared with Kubernetes in the conformance module.
// These cases fix where each error points, and its origin.
func TestValidate(t *testing.T) {
	const (
		resources = "spec.containers[0].resources"
		required  = "requiredDuringSchedulingIgnoredDuringExecution"
	)
	for _, c := range []struct{ spec, want string }{
		{`containers: []`, "pod spec.containers"},
		{`containers: [{name: a}, {name: a}]`, "pod spec.containers[1].name"},
		{`runtimeClassName: NVIDIA`, "pod spec.runtimeClassName"},
		{`nodeSelector: {gpu: NVIDIA H100}`, "nodeSelector spec.nodeSelector[gpu]"},
		{`tolerations: [{value: a}]`, "toleration spec.tolerations[0].key"},
		{`tolerations: [{key: a, effect: Yes1}]`, "toleration spec.tolerations[0].effect"},
		{`tolerations: [{key: a, operator: Exists, value: b}]`, "valueWithExists spec.tolerations[0].value"},
		{`tolerations: [{key: a, tolerationSeconds: 5}]`, "toleration spec.tolerations[0].tolerationSeconds"},
		{
			`affinity: {nodeAffinity: {` + required + `: {}}}`,
			"affinity spec.affinity.nodeAffinity." + required + ".nodeSelectorTerms",
		},
		{
			`affinity: {podAntiAffinity: {` + required + `: [{}]}}`,
			"affinity spec.affinity.podAntiAffinity." + required + "[0].topologyKey",
		},
		{
			`topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, ` +
				`labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [app]}]`,
			"spread spec.topologySpreadConstraints[0].matchLabelKeys[0]",
		},
		{
			`hostNetwork: true, containers: [{name: a, ports: [{containerPort: 1}]}, ` +
				`{name: b, ports: [{containerPort: 1}]}]`,
			"ports spec.containers[1].ports[0].hostPort",
		},
		{`containers: [{name: a, resources: {claims: [{name: gpu}]}}]`, "pod " + resources + ".claims[0].name"},
		{withResources(`limits: {gpu: 1}, requests: {gpu: 1}`), "resourceName " + resources + ".limits[gpu]"},
		{
			withResources(`limits: {a.io/gpu: 0.5}, requests: {a.io/gpu: 0.5}`),
			"fractional " + resources + ".limits[a.io/gpu]",
		},
		{withResources(`requests: {a.io/gpu: 1}`), "unequal " + resources + ".limits[a.io/gpu]"},
		{
			withResources(`limits: {a.io/gpu: 2}, requests: {a.io/gpu: 1}`),
			"unequal " + resources + ".requests[a.io/gpu]",
		},
		{withResources(`limits: {cpu: 1}, requests: {cpu: 1001m}`), "aboveLimit " + resources + ".requests[cpu]"},
		{withResources(`limits: {memory: 100Ei}`), "quantity " + resources + ".limits[memory]"},
		{withResources(`limits: {cpu: 1, hugepages-2Mi: 3Mi}`), "quantity " + resources + ".limits[hugepages-2Mi]"},
		{
			withResources(`limits: {cpu: 1, hugepages-1e-1000000000: 1}`),
			"resourceName " + resources + ".limits[hugepages-1e-1000000000]",
		},
		{`resources: {limits: {a.io/gpu: 1}}`, "podResources spec.resources.limits[a.io/gpu]"},
		{
			`resources: {requests: {cpu: 1}}, ` + withResources(`limits: {cpu: 2}`),
			"podResources spec.resources.requests[cpu]",
		},
		{withResources(`limits: {a.io/gpu: 1}, requests: {cpu: 1}`), ""},
	} {
		var got []string
		for _, err := range admission.Validate(newPod(t, c.spec)) {
			got = append(got, err.Origin+" "+err.Field)
		}
		expect(t, c.spec, strings.Join(got, "; "), c.want)
	}
}

func TestPartOfAHugePageSaysWhatWasMeant(t *testing.T) {
	for _, c := range []struct{ size, amount, want string }{
		{"2Mi", "256", "write 256Mi if that was meant, or 512Mi for 256 pages"},
		{"1Gi", "4", "write 4Gi for 4 pages"},
		{"1Gi", "512Mi", "the least is 1Gi"},
		{"2Mi", "3Mi", "the next such amount is 4Mi"},
	} {
		limits := corev1.ResourceList{"cpu": resource.MustParse("1")}
		limits[corev1.ResourceName("hugepages-"+c.size)] = resource.MustParse(c.amount)
		container := corev1.Container{Name: "main", Resources: corev1.ResourceRequirements{Limits: limits}}
		errs := admission.Validate(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}})
		if len(errs) != 1 || !strings.HasSuffix(errs[0].Detail, c.want) {
			t.Errorf("%s in pages of %s: got %v, want %q", c.amount, c.size, errs, c.want)
		}
	}
}

func TestValidateBadArguments(t *testing.T) {
	pod := newPod(t, withResources("requests: {cpu: 1}, limits: {cpu: 1}"))
	pod.Spec.Containers[0].Resources.Requests["cpu"] = resource.MustParse("1e1000000000")
	expect(t, "errors for a huge quantity", len(admission.Validate(pod)), 1)
	expect(t, "errors for nil", len(admission.Validate(nil)), 1)
}

const gpuPod = `nodeSelector: {nvidia.com/gpu.product: NVIDIA-L40S},
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}],
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: zone, labelSelector: {matchLabels: {app: a}}}]}},
  containers: [{name: main, ports: [{containerPort: 8000}],
    resources: {requests: {cpu: 4, memory: 16Gi}, limits: {memory: 16Gi, nvidia.com/gpu: 1}}}]`

// A valid pod costs only the paths of the fields that it has.
func TestValidPodAllocatesLittle(t *testing.T) {
	pod := newPod(t, gpuPod)
	if n := testing.AllocsPerRun(10, func() { admission.Validate(pod) }); n > 30 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkValidate(b *testing.B) {
	pod := newPod(b, gpuPod)
	for b.Loop() {
		if errs := admission.Validate(pod); errs != nil {
			b.Fatal(errs)
		}
	}
}
