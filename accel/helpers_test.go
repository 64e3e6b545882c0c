package accel_test

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/proptest"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	os.Exit(m.Run())
}

// labellers has the dialect of each vendor's own labeller.
var labellers = map[accel.Vendor]string{accel.NVIDIA: "gfd", accel.AMD: "amd"}

// node builds a node from words: key=value is a label, and name:n a resource.
// "gfd." and "amd." stand for the prefixes of the vendors' labellers.
func node(spec string) *corev1.Node {
	n := &corev1.Node{}
	n.Labels, n.Status.Allocatable = map[string]string{}, corev1.ResourceList{}
	for word := range strings.FieldsSeq(spec) {
		if rest, ok := strings.CutPrefix(word, "gfd."); ok {
			word = "nvidia.com/gpu." + rest
		} else if rest, ok := strings.CutPrefix(word, "amd."); ok && !strings.HasPrefix(rest, "com/") {
			word = "amd.com/gpu." + rest
		}
		if key, value, ok := strings.Cut(word, "="); ok {
			n.Labels[key] = value
		} else {
			name, amount, _ := strings.Cut(word, ":")
			n.Status.Allocatable[corev1.ResourceName(name)] = resource.MustParse(amount)
		}
	}
	return n
}

type labelSet struct {
	Name, Source string
	Labels       map[string]string
	Allocatable  corev1.ResourceList
	Expect       struct{ Vendor, Model string }
}

func (s labelSet) node() *corev1.Node {
	n := &corev1.Node{}
	n.Name, n.Labels, n.Status.Allocatable = s.Name, s.Labels, s.Allocatable
	return n
}

func labelSets(t testing.TB) []labelSet {
	t.Helper()
	data, err := os.ReadFile("testdata/node-labels.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var sets []labelSet
	if err := yaml.UnmarshalStrict(data, &sets); err != nil || len(sets) == 0 {
		t.Fatalf("read %d label sets: %v", len(sets), err)
	}
	return sets
}
