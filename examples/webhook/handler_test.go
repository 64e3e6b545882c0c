package main

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"
)

func raw(t testing.TB, manifest string) runtime.RawExtension {
	data, err := yaml.YAMLToJSON([]byte(manifest))
	must(t, err)
	return runtime.RawExtension{Raw: data}
}

// handlerOf returns a handler that knows the sample profile and a cluster with 30 pods a node.
func handlerOf(t testing.TB, nodes int) *handler {
	h, err := newHandler([]string{"hwfit"})
	must(t, err)
	largeGPU, _ := sample(t)
	obj, err := decode(raw(t, largeGPU))
	must(t, err)
	must(t, h.checker.Set(obj))

	products := []string{"NVIDIA-H100-80GB-HBM3", "NVIDIA-L4", "NVIDIA-A100-SXM4-80GB", ""}
	for i := range nodes {
		product := products[i%len(products)]
		n := node(fmt.Sprint("node-", i), product, 96, int64(min(len(product), 8)))
		must(t, h.checker.Set(n))
		for j := range 30 {
			asked := corev1.ResourceList{"cpu": *resource.NewMilliQuantity(int64(100+i*j%900), resource.DecimalSI)}
			if product != "" && j < i%7 {
				asked["nvidia.com/gpu"] = resource.MustParse("1")
			}
			labels := map[string]string{"app": fmt.Sprint((i*30 + j*7) % nodes)}
			container := corev1.Container{Name: "main", Resources: corev1.ResourceRequirements{Limits: asked}}
			must(t, h.checker.Set(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: fmt.Sprint("pod-", i, "-", j), Labels: labels},
				Spec:       corev1.PodSpec{NodeName: n.Name, Containers: []corev1.Container{container}},
			}))
		}
	}
	return h
}

func creating(t testing.TB, manifest string) admission.Request {
	request := admissionv1.AdmissionRequest{Operation: admissionv1.Create, Object: raw(t, manifest)}
	return admission.Request{AdmissionRequest: request}
}

// BenchmarkHandler times a request from its JSON to its patch and warnings.
func BenchmarkHandler(b *testing.B) {
	_, llm := sample(b)
	asking := func(resources string) string {
		return strings.Replace(llm, "name: server,", "name: server, resources: {limits: {"+resources+"}},", 1)
	}
	for _, nodes := range []int{50, 5000} {
		h := handlerOf(b, nodes)
		for _, c := range []struct {
			name, manifest string
			allowed, warns bool
		}{
			{"fits", llm, true, false},
			{"50 replicas", strings.Replace(llm, "  selector:", "  replicas: 50\n  selector:", 1), true, false},
			{"does not fit", asking("memory: 4Ti"), true, true},
			{"refused", asking("nvidia.com/gpu: 8"), false, false},
		} {
			req := creating(b, strings.Replace(c.manifest, "limits: {memory", "requests: {memory", 1))
			b.Run(fmt.Sprint(nodes, " nodes/", c.name), func(b *testing.B) {
				h.admitWorkload(b.Context(), req) // the first check after a node has changed builds the fleet
				for b.Loop() {
					r := h.admitWorkload(b.Context(), req)
					if warns := len(r.Warnings) > 0; r.Allowed != c.allowed || warns != c.warns {
						b.Fatal(r.Result, r.Warnings)
					}
				}
			})
		}
	}
}

func TestHandlerRefusesWhatItCannotJudge(t *testing.T) {
	h := handlerOf(t, 4)
	_, llm := sample(t)
	if r := h.admitWorkload(t.Context(), creating(t, llm)); !r.Allowed || len(r.Patches) == 0 || len(r.Warnings) > 0 {
		t.Errorf("the sample: %+v", r)
	}
	for _, admit := range []admission.HandlerFunc{h.admitWorkload, h.admitProfile} {
		for _, req := range []admission.Request{{}, creating(t, "[]"), creating(t, "spec: {}")} {
			if r := admit(t.Context(), req); r.Allowed || r.Result.Code != 400 {
				t.Errorf("%s: %+v", req.Object.Raw, r)
			}
		}
	}
	h.synced = []func() bool{func() bool { return false }}
	if r := h.admitWorkload(t.Context(), creating(t, llm)); r.Allowed || r.Result.Code != 503 {
		t.Errorf("before the informers have synced: %+v", r)
	}
}
