package accel_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
)

// BenchmarkIdentify times Identify beside the decoding of the same nodes.
func BenchmarkIdentify(b *testing.B) {
	// The label sets hold nothing but accelerator keys, which is the worst case.
	var bare, full []*corev1.Node
	for _, s := range labelSets(b) {
		bare = append(bare, s.node())
		n := s.node().DeepCopy()
		for i := range 80 {
			n.Labels[fmt.Sprintf("feature.node.kubernetes.io/cpu-cpuid.F%d", i)] = "true"
		}
		full = append(full, n)
	}
	hami := node("gpu=on nvidia.com/gpu:80")
	const device = `{"id":"GPU-00000000-0000-0000-0000-000000000000","index":1,"count":10,"devmem":81559,` +
		`"devcore":100,"type":"NVIDIA H100 80GB HBM3","mode":"hami-core","health":true}`
	hami.Annotations = map[string]string{accel.AnnotationKeys()[0]: "[" + strings.Repeat(device+",", 7) + device + "]"}

	for _, input := range []struct {
		name  string
		nodes []*corev1.Node
	}{{"bare", bare}, {"with-NFD-labels", full}, {"HAMi", []*corev1.Node{hami}}} {
		b.Run(input.name+"/identify", func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				accel.Identify(input.nodes[i%len(input.nodes)])
			}
		})
		b.Run(input.name+"/decode", func(b *testing.B) { benchmarkDecode(b, input.nodes) })
	}
}

func benchmarkDecode(b *testing.B, nodes []*corev1.Node) {
	var texts [][]byte
	for _, n := range nodes {
		text, err := json.Marshal(n)
		if err != nil {
			b.Fatal(err)
		}
		texts = append(texts, text)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if err := json.Unmarshal(texts[i%len(texts)], new(corev1.Node)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSelect(b *testing.B) {
	for b.Loop() {
		if _, errs := accel.Default().Select(accel.Need{Vendor: accel.NVIDIA, MinMemory: "80Gi"}, nil); errs != nil {
			b.Fatal(errs)
		}
	}
}

// BenchmarkWith is about what the first use of the default catalog costs.
func BenchmarkWith(b *testing.B) {
	for b.Loop() {
		if _, err := accel.Default().With(nil, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkResource(b *testing.B) {
	names := []corev1.ResourceName{"cpu", "memory", "nvidia.com/gpu", "example.com/widget"}
	for i := 0; b.Loop(); i++ {
		accel.Default().Resource(names[i%len(names)])
	}
}
