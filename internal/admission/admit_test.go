package admission_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/admission"
)

func newPolicies(t testing.TB, objects ...runtime.Object) *admission.Policies {
	t.Helper()
	p := new(admission.Policies)
	for _, obj := range objects {
		if err := p.Set(obj); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func limitRange(t testing.TB, item string) *corev1.LimitRange {
	return parse[corev1.LimitRange](t, "{metadata: {name: caps, namespace: ml}, spec: {limits: [{"+item+"}]}}")
}

func quota(t testing.TB, rest string) *corev1.ResourceQuota {
	return parse[corev1.ResourceQuota](t, "{metadata: {name: budget, namespace: ml}, "+rest+"}")
}

// outcome lists all but the default tolerations, which every pod gets.
func outcome(r admission.Result) (lines []string) {
	for _, c := range r.Changes {
		if c.Source.Kind != admission.KindDefaultTolerations {
			lines = append(lines, fmt.Sprintf("%s sets %s = %s", c.Source, c.Field, c.Value))
		}
	}
	for _, refusal := range r.Refusals {
		lines = append(lines, refusal.Field+": "+refusal.Message)
	}
	for _, unknown := range r.Unknown {
		lines = append(lines, "unknown: "+unknown.Message)
	}
	return lines
}

func TestAdmit(t *testing.T) {
	const resources = "spec.containers[0].resources"
	namespace := func(annotations string) *corev1.Namespace {
		return parse[corev1.Namespace](t, "metadata: {name: ml, annotations: {"+annotations+"}}")
	}
	kata := parse[nodev1.RuntimeClass](t,
		"{metadata: {name: kata}, overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {vm: a}}}")
	for _, test := range []struct {
		name    string
		policy  runtime.Object
		spec    string
		options admission.Options
		want    []string
	}{
		{
			name: "a maximum becomes the default", policy: limitRange(t, "type: Container, max: {a.io/gpu: 4}"),
			want: []string{
				"LimitRange ml/caps sets " + resources + ".limits[a.io/gpu] = 4",
				"LimitRange ml/caps sets " + resources + ".requests[a.io/gpu] = 4",
			},
		},
		{
			name: "above the maximum", policy: limitRange(t, "type: Container, max: {memory: 8Gi}"),
			spec: withResources("limits: {memory: 16Gi}"),
			want: []string{
				resources + ".limits[memory]: LimitRange ml/caps allows at most 8Gi memory for each container, " +
					"but container main has a limit of 16Gi",
			},
		},
		{
			name: "a pod without the limit", policy: limitRange(t, "type: Pod, max: {cpu: 2}"),
			want: []string{
				"spec.containers: LimitRange ml/caps allows at most 2 cpu for each pod, but the pod has no limit",
			},
		},
		{
			name: "a default limit below the request", policy: limitRange(t, "type: Container, default: {cpu: 1}"),
			spec: withResources("requests: {cpu: 4}"),
			want: []string{
				"LimitRange ml/caps sets " + resources + ".limits[cpu] = 1",
				resources + `.requests[cpu]: LimitRange ml/caps sets limits[cpu] to 1 by default, ` +
					`which makes the pod invalid: Invalid value: "4": must be at most the limit of 1`,
			},
		},
		{
			name: "a quota needs a limit", policy: quota(t, "spec: {hard: {limits.cpu: 8, requests.cpu: 8}}"),
			spec: withResources("requests: {cpu: 1}"),
			want: []string{
				resources + ".limits[cpu]: ResourceQuota ml/budget counts limits.cpu, " +
					"so container main must have a cpu limit",
			},
		},
		{
			name:   "a quota of another scope is left alone",
			policy: quota(t, "spec: {hard: {cpu: 8}, scopes: [Terminating]}"),
		},
		{
			name: "a runtime class", policy: kata, spec: "runtimeClassName: kata, nodeSelector: {vm: b}",
			want: []string{
				"RuntimeClass kata sets spec.overhead[cpu] = 250m",
				"spec.nodeSelector[vm]: RuntimeClass kata selects nodes with vm=a, but the pod selects vm=b",
			},
		},
		{
			name: "a class is missing only among others of its kind", policy: kata,
			spec: "runtimeClassName: nvidia, priorityClassName: high",
			want: []string{
				"spec.runtimeClassName: RuntimeClass nvidia does not exist; the cluster has kata",
				"unknown: PriorityClass high may not exist: no PriorityClass was supplied",
			},
		},
		{
			name: "a system class needs no object", policy: kata, spec: "priorityClassName: system-node-critical",
			want: []string{"PriorityClass system-node-critical sets spec.priority = 2000001000"},
		},
		{
			name:   "the default priority",
			policy: parse[schedulingv1.PriorityClass](t, "{metadata: {name: usual}, value: 5, globalDefault: true}"),
			want:   []string{"PriorityClass usual sets spec.priority = 5"},
		},
		{
			name: "OpenShift's project",
			policy: namespace(`openshift.io/node-selector: pool=gpu, ` +
				`scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "pool", "value": "gpu"}]'`),
			want: []string{
				"Namespace ml sets spec.nodeSelector[pool] = gpu",
				"Namespace ml sets spec.tolerations[2] = pool=gpu",
			},
		},
		{
			name: "a toleration that is not allowed", spec: "tolerations: [{key: a}]",
			policy: namespace(`scheduler.alpha.kubernetes.io/tolerationsWhitelist: ` +
				`'[{"operator": "Exists", "effect": "NoExecute"}]'`),
			want: []string{
				"spec.tolerations[0]: Namespace ml does not list the toleration a in its annotation " +
					"scheduler.alpha.kubernetes.io/tolerationsWhitelist",
			},
		},
		{
			name: "a toleration for each device", policy: namespace(""),
			spec:    withResources("limits: {a.io/gpu: 1, cpu: 1}"),
			options: admission.Options{ExtendedResourceTolerations: true},
			want:    []string{"ExtendedResourceToleration sets spec.tolerations[2] = a.io/gpu:NoSchedule"},
		},
		{
			name: "a DaemonSet", policy: namespace(""), spec: "tolerations: [{operator: Exists, effect: NoSchedule}]",
			options: admission.Options{DaemonSet: true},
			want: []string{
				"DaemonSet controller sets spec.tolerations[1] = node.kubernetes.io/not-ready:NoExecute",
				"DaemonSet controller sets spec.tolerations[2] = node.kubernetes.io/unreachable:NoExecute",
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			p, pod := newPolicies(t, test.policy), newPod(t, test.spec)
			expect(t, "outcome", outcome(p.Admit(pod, test.options)), test.want)
			expect(t, "the pod afterwards", pod, newPod(t, test.spec))

			clone := p.Clone()
			if err := p.Delete(test.policy); err != nil {
				t.Fatal(err)
			}
			without := outcome(new(admission.Policies).Admit(pod, test.options))
			expect(t, "after Delete", outcome(p.Admit(pod, test.options)), without)
			expect(t, "in a clone", outcome(clone.Admit(pod, test.options)), test.want)
		})
	}
}

func TestSetRefuses(t *testing.T) {
	for want, obj := range map[string]runtime.Object{
		"nil":                        (*corev1.Pod)(nil),
		"spec.limits[0].max[memory]": limitRange(t, "type: Container, max: {memory: 100Ei}"),
		"spec.hard[cpu]":             quota(t, "spec: {hard: {cpu: -1}}"),
		"overhead.podFixed[cpu]":     parse[nodev1.RuntimeClass](t, "overhead: {podFixed: {cpu: -1}}"),
		"limits[cpu]":                newPod(t, withResources("limits: {cpu: -1}")),
	} {
		if err := new(admission.Policies).Set(obj); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLedger(t *testing.T) {
	pod := newPod(t, withResources("limits: {a.io/gpu: 2}"))
	running := func(name string, phase corev1.PodPhase) *corev1.Pod {
		p := pod.DeepCopy()
		p.Name, p.Status.Phase = name, phase
		return p
	}
	p := newPolicies(t, running("a", "Running"), running("b", "Running"),
		running("b", "Pending"), running("c", "Succeeded"),
		quota(t, "spec: {hard: {requests.a.io/gpu: 8, limits.a.io/gpu: 0, pods: 100Ei}}"))
	room := func(l *admission.Ledger) int { n, _ := l.Check(pod, math.MaxInt32); return n }

	ledger := p.Ledger()
	admitted, short := ledger.Check(pod, 3)
	expect(t, "shortfall", fmt.Sprint(admitted, short, short[0].Never),
		"2 [ResourceQuota ml/budget allows 8 of requests.a.io/gpu, of which 4 is used, and each pod needs 2] false")
	_, short = ledger.Check(pod, 5)
	expect(t, "never", short[0].Never, true)

	ledger.Charge(pod, 1)
	expect(t, "room after a charge", room(ledger), 1)
	whatIf := ledger.Clone()
	for _, name := range []string{"a", "a", "c", "unknown"} {
		whatIf.Release("ml", name)
	}
	expect(t, "room after a release", room(whatIf), 2)
	expect(t, "users", ledger.Users("ml", "requests.a.io/gpu"), []string{"a", "b"})
	expect(t, "users after a release", whatIf.Users("ml", "requests.a.io/gpu"), []string{"b"})
	expect(t, "room in the original", room(ledger), 1)
	ledger.Charge(pod, math.MaxInt)
	ledger.Charge(pod, math.MaxInt)
	expect(t, "room after huge charges", room(ledger), 0)

	if err := p.Delete(running("a", "")); err != nil {
		t.Fatal(err)
	}
	expect(t, "room after a pod is deleted", room(p.Ledger()), 3)
	reported := quota(t, "spec: {hard: {requests.a.io/gpu: 8}}, status: {used: {requests.a.io/gpu: 6}}")
	if err := p.Set(reported); err != nil {
		t.Fatal(err)
	}
	expect(t, "room by the quota's status", room(p.Ledger()), 1)
}

func TestScopedQuota(t *testing.T) {
	high := newPod(t, withResources("limits: {a.io/gpu: 2}"))
	low := high.DeepCopy()
	high.Spec.PriorityClassName, low.Name = "high", "running"
	ledger := newPolicies(t, low, quota(t, `spec: {hard: {requests.a.io/gpu: 4},
		scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}`)).Ledger()
	room := func(pod *corev1.Pod) int { n, _ := ledger.Check(pod, 10); return n }
	expect(t, "room in and outside the scope", []int{room(high), room(low)}, []int{2, 10})
	ledger.Charge(low, 5)
	ledger.Charge(high, 1)
	ledger.Release("ml", "running")
	expect(t, "room after pods outside the scope come and go", room(high), 1)
	expect(t, "users", len(ledger.Users("ml", "requests.a.io/gpu")), 0)
}

func TestIgnoredLimits(t *testing.T) {
	q := quota(t, `spec: {hard: {limits.nvidia.com/gpu: 1, amd.com/gpu: 1, limits.hugepages-2Mi: 1,
		requests.nvidia.com/gpu: 1, limits.cpu: 1, count/pods: 1,
		gold.storageclass.storage.k8s.io/requests.storage: 1}}`)
	expect(t, "entries", admission.IgnoredLimits(q), []corev1.ResourceName{
		"amd.com/gpu",
		"limits.hugepages-2Mi",
		"limits.nvidia.com/gpu",
	})
}

func TestConcurrentUse(t *testing.T) {
	p, budget := new(admission.Policies), quota(t, "spec: {hard: {pods: 100}}")
	var wg sync.WaitGroup
	for i := range 4 {
		pod := newPod(t, "")
		wg.Go(func() {
			for j := range 20 {
				pod.Name = fmt.Sprint(i, "-", j)
				if p.Set(budget) != nil || p.Set(pod) != nil {
					t.Error("Set failed")
				}
				p.Clone().Ledger().Check(p.Admit(pod, admission.Options{}).Pod, 1)
			}
		})
	}
	wg.Wait()
	admitted, _ := p.Ledger().Check(newPod(t, ""), 100)
	expect(t, "room", admitted, 20)
}

func BenchmarkAdmit(b *testing.B) {
	pod := newPod(b, gpuPod)
	for name, p := range map[string]*admission.Policies{
		"none":       newPolicies(b),
		"LimitRange": newPolicies(b, limitRange(b, "type: Container, max: {cpu: 8, memory: 64Gi}")),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if r := p.Admit(pod, admission.Options{}); r.Refusals != nil {
					b.Fatal(r.Refusals)
				}
			}
		})
	}
}

func BenchmarkSetPod(b *testing.B) {
	p, pod := new(admission.Policies), newPod(b, gpuPod)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		pod.Name = strconv.Itoa(i % 150000)
		if p.Set(pod) != nil {
			b.Fatal("Set failed")
		}
	}
}
