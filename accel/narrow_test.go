package accel_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
)

func TestDialectsOf(t *testing.T) {
	for spec, want := range map[string][]string{
		"node.kubernetes.io/instance-type=m5.large accelerator=a100":       nil,
		"node.kubernetes.io/instance-type=Standard_ND96isr_H100_v5":        {"aks"},
		"gfd.product=NVIDIA-L4 cloud.google.com/gke-accelerator=nvidia-l4": {"gfd", "gke"},
		"gfd.product=NVIDIA-L4-SHARED gfd.replicas=4":                      {"gfd"},
		"gfd.product=NVIDIA-L4 gfd.replicas=4":                             {"gfd", "gfd-replicas"},
	} {
		if diff := cmp.Diff(want, accel.Default().DialectsOf(node(spec).Labels)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", spec, diff)
		}
	}
}

// In a cluster of any two of the nodes, the short terms match those that the long ones do.
func TestNarrowMatchesTheSameNodes(t *testing.T) {
	catalog := accel.Default()
	nodes := []*corev1.Node{
		node("gfd.product=NVIDIA-H200 gfd.replicas=4"), node("gfd.product=NVIDIA-H200 gfd.replicas=0"),
		node("gfd.product=NVIDIA-H200 cloud.google.com/gke-gpu-sharing-strategy=mps"),
		node("gfd.product=NVIDIA-A10 node.kubernetes.io/instance-type=Standard_NV6ads_A10_v5"),
		node("cloud.google.com/gke-accelerator=nvidia-h100-80gb gfd.replicas=2"),
	}
	for _, set := range labelSets(t) {
		nodes = append(nodes, set.node())
	}
	for _, need := range []accel.Need{
		{Vendor: "nvidia"}, {Vendor: "nvidia", MinMemory: "16Gi"}, {Vendor: "nvidia", MinMemory: "80Gi"},
		{Vendor: "amd"}, {Vendor: "amd", MinMemory: "64Gi"}, {Models: []string{"l4"}},
	} {
		whole, _ := catalog.Select(need, nil)
		want := matcher(t, whole.Terms)
		for i, n := range nodes {
			for _, other := range nodes[:min(i+1, 12)] {
				wantNarrowed(t, whole.Terms, want, n.Labels, other.Labels)
			}
		}
	}
}

type nodeLabels = map[string]string

func wantNarrowed(t *testing.T, whole []corev1.NodeSelectorTerm, want func(nodeLabels) bool, a, b nodeLabels) {
	t.Helper()
	catalog := accel.Default()
	dialects := slices.Concat(catalog.DialectsOf(a), catalog.DialectsOf(b))
	short := catalog.Narrow(whole, dialects)
	if got := matcher(t, short); got(a) != want(a) || got(b) != want(b) {
		t.Fatalf("in %v, the terms %v differ for %v or %v", dialects, short, a, b)
	}
	if again := catalog.Narrow(whole, catalog.DialectsIn(short)); !reflect.DeepEqual(short, again) {
		t.Fatalf("in %v, the terms %v are narrowed again to %v", dialects, short, again)
	}
}
