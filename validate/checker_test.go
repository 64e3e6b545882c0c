package validate_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/validate"
)

const h100 = "NVIDIA-H100-80GB-HBM3"

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func ruleIDs(result validate.Result) string {
	var ids []string
	for _, f := range result.Findings {
		ids = append(ids, f.Rule)
	}
	return strings.Join(ids, " ")
}

func TestBadOptions(t *testing.T) {
	check := func(*validate.Pass) {}
	twice := validate.Rule{ID: "never-fits", Reason: "Why.", Severity: validate.Error, Check: check}
	for want, options := range map[string]validate.Options{
		`did you mean "never-fits"`:  {Severities: map[string]validate.Severity{"never-fit": validate.Off}},
		`unknown severity "fatal"`:   {Severities: map[string]validate.Severity{"never-fits": "fatal"}},
		`ignore: unknown rule "zzz"`: {Ignore: []validate.Ignore{{Rule: "zzz"}}},
		`needs a rule or an object`:  {Ignore: []validate.Ignore{{}}},
		`unknown platform "GKE"`:     {Platform: "GKE"},
		`words joined by dashes`:     {Rules: []validate.Rule{{ID: "a,b"}}},
		`needs a reason and a check`: {Rules: []validate.Rule{{ID: "own", Check: check}}},
		`want error or warning`:      {Rules: []validate.Rule{{ID: "own", Reason: "Why.", Check: check}}},
		`is defined twice`:           {Rules: []validate.Rule{twice}},
	} {
		if _, err := validate.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSeveritiesAndCoverage(t *testing.T) {
	checker := newChecker(t, validate.Options{
		Severities: map[string]validate.Severity{"never-fits": validate.Warning},
		Ignore:     []validate.Ignore{{Object: "Deployment/serving/model-1"}},
	})
	must(t, checker.Set(gpuNode("gpu-1", h100)))
	must(
		t,
		checker.Set(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.PodSpec{NodeName: "gpu-1"}}),
	)
	docs := append(shapes[1].documents(2),
		validate.Document{JSON: []byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}`)},
		validate.Document{Err: errors.New("broken"), File: "b.yaml", Line: 7})
	result := checker.CheckAll(docs...)

	want := validate.Coverage{Objects: 3, Workloads: 2, Nodes: 1, Pods: 1, Ignored: 1}
	if diff := cmp.Diff(want, result.Coverage); diff != "" {
		t.Error(diff)
	}
	if got := ruleIDs(
		result,
	); got != "never-fits malformed-document" || result.Count(validate.Warning) != 1 ||
		result.Findings[1].Line != 7 {
		t.Errorf("got %+v", result.Findings)
	}
}

func TestSpreadOverZones(t *testing.T) {
	obj := shape{product: h100, taint: "nvidia.com/gpu", gpus: 2, replicas: 6}.typed(t)
	p := largeChecker(t, 12).Check(obj).Placements[0]
	if diff := cmp.Diff(map[string]int{"zone-0": 2, "zone-1": 2, "zone-2": 2}, p.Zones); diff != "" {
		t.Error(diff)
	}
}

func TestSetAndDelete(t *testing.T) {
	checker, obj := newChecker(t, validate.Options{}), shapes[0].typed(t)
	obj.Spec.Template.Spec.RuntimeClassName = new("nvidia")
	expect := func(step, want string, verdict validate.Verdict) {
		t.Helper()
		if result := checker.Check(obj); ruleIDs(result) != want || result.Placements[0].Verdict != verdict {
			t.Errorf("%s: want %q and %s, got %+v", step, want, verdict, result)
		}
	}
	class := func(name string) *nodev1.RuntimeClass {
		return &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	holder := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "holder"},
		Spec: corev1.PodSpec{NodeName: "gpu-1", Containers: []corev1.Container{
			{
				Resources: corev1.ResourceRequirements{
					Limits: corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("8")},
				},
			},
		}},
	}

	expect("nothing known", "", validate.Unknown)
	n := gpuNode("gpu-1", h100)
	must(t, checker.Set(&corev1.NodeList{Items: []corev1.Node{*n}}))
	n.Labels["nvidia.com/gpu.product"] = "NVIDIA-L4" // the checker has its own copy
	expect("a node", "not-evaluated", validate.Unknown)
	must(t, checker.Set(class("kata")))
	expect("another class", "missing-class", validate.Never)
	must(t, checker.Delete(class("kata")))
	expect("no class again", "not-evaluated", validate.Unknown)
	must(t, checker.Set(class("nvidia")))
	expect("its class", "", validate.Fits)
	must(t, checker.Set(holder))
	expect("a pod", "cluster-busy", validate.Busy)
	must(t, checker.Delete(holder))
	must(t, checker.Delete(holder))
	expect("the pod has gone", "", validate.Fits)
	must(t, checker.Set(n))
	expect("the node has changed", "never-fits", validate.Never)
	must(t, checker.Delete(n))
	must(t, checker.Set(&corev1.Secret{}))
	expect("the node has gone", "", validate.Unknown)
}

func TestACheckLeavesNoTrace(t *testing.T) {
	checker := largeChecker(t, 4)
	quota := validate.Document{JSON: []byte(`{"apiVersion":"v1","kind":"ResourceQuota",
		"metadata":{"name":"q","namespace":"serving"},"spec":{"hard":{"pods":0}}}`)}
	for _, s := range shapes {
		obj := s.typed(t)
		before := checker.Check(obj)
		checker.CheckAll(shapes[0].documents(8)...)
		checker.CheckAll(append(s.documents(1), quota)...)
		if diff := cmp.Diff(before, checker.Check(obj)); diff != "" {
			t.Errorf("%s: the checker has changed:\n%s", s.name, diff)
		}
		if diff := cmp.Diff(s.typed(t), obj); diff != "" {
			t.Errorf("%s: the object has changed:\n%s", s.name, diff)
		}
	}
}

func TestEveryFormOfAnObjectGivesTheSameResult(t *testing.T) {
	checker := largeChecker(t, 8)
	for _, s := range shapes {
		want := checker.CheckEach(s.documents(1)...)
		s.verify(t, want)
		typed := s.typed(t)
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		must(t, err)
		typed.TypeMeta = metav1.TypeMeta{} // as an informer gives it
		for _, obj := range []runtime.Object{typed, &unstructured.Unstructured{Object: content}} {
			if diff := cmp.Diff(want, checker.Check(obj)); diff != "" {
				t.Errorf("%s as %T:\n%s", s.name, obj, diff)
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	checker := largeChecker(t, 4)
	huge := corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("1e999999999")}}
	for _, obj := range []runtime.Object{
		nil, (*corev1.Pod)(nil), (*appsv1.Deployment)(nil), (*unstructured.Unstructured)(nil),
		&unstructured.Unstructured{},
		&runtime.Unknown{Raw: []byte(`[`)}, &runtime.Unknown{Raw: []byte(`{"kind": 1}`)},
		&runtime.Unknown{Raw: []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},
			"spec":{"nodeName":"b","overhead":{"cpu":"1e-999999999"}}}`)},
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.PodSpec{
			NodeName: "node-00000", Containers: []corev1.Container{{Name: "a", Resources: huge}},
		}},
	} {
		if result := checker.Check(obj); result.Count(validate.Error) == 0 {
			t.Errorf("Check(%T) found no error: %+v", obj, result)
		}
		if checker.Set(obj) == nil {
			t.Errorf("Set(%T) gave no error", obj)
		}
	}
	if got := ruleIDs(checker.CheckAll(validate.Document{})); got != "malformed-document" {
		t.Errorf("an empty document: got %q", got)
	}
}

// Runs use several goroutines once they are large enough.
func TestLargeRunsKeepTheirOrder(t *testing.T) {
	checker := largeChecker(t, 8)
	untainted := gpuNode("untainted", h100)
	untainted.Spec.Taints = nil
	must(t, checker.Set(untainted))
	docs := shapes[0].documents(600)
	for i := range docs {
		docs[i].File, docs[i].Line = "app.yaml", i+1
	}
	for _, check := range []func(...validate.Document) validate.Result{checker.CheckAll, checker.CheckEach} {
		result := check(docs...)
		for i, p := range result.Placements {
			if want := fmt.Sprint("Deployment/serving/model-", i); p.Object != want {
				t.Fatalf("placement %d is of %s", i, p.Object)
			}
		}
		if last := result.Findings[len(result.Findings)-1]; last.Rule != "untainted-gpu-node" || last.Line != 1 ||
			strings.Count(ruleIDs(result), last.Rule) != 1 {
			t.Errorf("want the pool once, at the first workload; got %+v", last)
		}
		if !cmp.Equal(result, check(docs...)) {
			t.Error("two runs differ")
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	checker := largeChecker(t, 8)
	var wg sync.WaitGroup
	wg.Go(func() {
		for i := range 200 {
			n := gpuNode(fmt.Sprint("extra-", i%3), "NVIDIA-L4")
			limits := &corev1.LimitRange{ObjectMeta: n.ObjectMeta}
			if err := errors.Join(checker.Set(n), checker.Set(limits), checker.Delete(n)); err != nil {
				t.Error(err)
			}
		}
	})
	for _, s := range shapes {
		obj := s.typed(t)
		wg.Go(func() {
			for range 20 {
				if got := ruleIDs(checker.Check(obj)); got != s.rule {
					t.Errorf("%s: got %q, want %q", s.name, got, s.rule)
				}
			}
		})
	}
	wg.Wait()
}

// The path of an object that fits must not grow with the cluster, or build messages.
func TestFittingAllocatesLittle(t *testing.T) {
	obj := shapes[0].typed(t)
	allocations := func(nodes int) float64 {
		checker := largeChecker(t, nodes)
		return testing.AllocsPerRun(20, func() { checker.Check(obj) })
	}
	if small, large := allocations(8), allocations(400); small > 250 || large > 250 {
		t.Errorf("%v allocations on a small cluster and %v on a large one", small, large)
	}
}

func TestMoreReplicasThanAnyClusterTakes(t *testing.T) {
	obj := shape{product: h100, taint: "nvidia.com/gpu", replicas: 2e9}.typed(t)
	obj.Spec.Template.Spec.Containers[0].Resources = corev1.ResourceRequirements{}
	result := largeChecker(t, 400).Check(obj) // 100 such nodes, with room for 100 pods each
	if p := result.Placements[0]; p.Verdict != validate.Never || p.Placed != 10_000 ||
		!strings.Contains(result.Findings[0].Fix, "spec.replicas to run the 10000 pods") {
		t.Errorf("%s, %d placed: %+v", p.Verdict, p.Placed, result.Findings)
	}
}

func TestAnObjectWithManyFaults(t *testing.T) {
	const sets = 500
	var jobs []string
	for i := range sets {
		jobs = append(jobs, fmt.Sprintf(`{"name":"job-%d","template":{"spec":{"template":{"spec":{
			"containers":[{"name":"a","resources":{"limits":{"nvidia.com/gpu":1}}}]}}}}}`, i))
	}
	result := largeChecker(t, 4).CheckAll(validate.Document{JSON: []byte(
		`{"apiVersion":"jobset.x-k8s.io/v1alpha2","kind":"JobSet","metadata":{"name":"a"},
		"spec":{"replicatedJobs":[` + strings.Join(jobs, ",") + `]}}`)})
	if len(result.Placements) != sets || result.Count(validate.Error) == 0 || result.Findings[0].Fix == "" {
		t.Errorf("%d placements, %d errors", len(result.Placements), result.Count(validate.Error))
	}
	if last := result.Findings[len(result.Findings)-1]; !strings.Contains(last.Message, "only the first 32") {
		t.Errorf("a failure that was not diagnosed does not say so: %s", last.Message)
	}
}
